"""What `longtake doctor` checks. Each check says what it found, and how to mend it."""

import shutil
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Literal

from jobs.catalog.entries import Catalog, Model, find_model
from jobs.catalog.reading import load_catalog
from jobs.cli.local import machine
from jobs.cli.local.stack import NO_REDIS
from jobs.errors import LongtakeError, ModelUnavailable, describe
from jobs.gpu.machine import inspect_machine
from jobs.gpu.preflight import as_run_on, device_problem, dtype_problem, problems
from jobs.gpu.weights import sources
from jobs.gpu.weights.sources import GB
from jobs.ledger.db.schema import check_schema
from jobs.runtime.marker import check_in_step
from jobs.runtime.services import Services
from jobs.settings import Settings
from jobs.storage.keys import probe_key
from jobs.tasks.broker import Broker
from jobs.tasks.readiness import check_reconcile, check_workers

LOW_DISK_GB = 5

Status = Literal["ok", "warning", "failed", "skipped"]
Result = tuple[Status, str]


@dataclass(frozen=True)
class Finding:
    check: str
    status: Status
    message: str


class Checkup:
    def __init__(self, settings: Settings) -> None:
        # The timeout is short, because somebody is waiting for the answer.
        self._settings = settings.model_copy(update={"storage_timeout_seconds": 5})
        self._never_started = not settings.database_url and not (settings.data_dir / "longtake.db").exists()
        self._database_works = False

    def findings(self, model_ids: Sequence[str]) -> Iterator[Finding]:
        catalog = load_catalog(self._settings.models)
        models = [find_model(catalog, model_id) for model_id in model_ids]
        yield _finding("database", self._database, "Check LONGTAKE_DATABASE_URL, and that the server is up.")
        yield _finding("broker", self._broker, "Check LONGTAKE_REDIS_URL and its password, and that the server is up.")
        yield _finding("storage", self._storage, "Check LONGTAKE_STORAGE_URL, and for S3 the AWS_* variables.")
        yield _finding("processes", self._processes)
        yield _finding("disk", self._disk)
        yield _finding("device", self._device, "Check LONGTAKE_DEVICE, and that torch's build fits the driver.")
        for model in models:
            yield _finding(f"model {model.id}", partial(self._model, model, catalog))

    @cached_property
    def _services(self) -> Services:
        return Services(self._settings)

    def _database(self) -> Result:
        if self._never_started:
            return "ok", f"None yet. `longtake up` makes one in {self._settings.data_dir}."
        check_schema(self._services.db)
        self._database_works = True
        return "ok", f"{self._services.db.engine.dialect.name}, with the current schema."

    def _broker(self) -> Result:
        if self._settings.redis_url:
            with closing(Broker(self._settings)) as broker:
                if broker.is_redis_cluster():
                    advice = "Point LONGTAKE_REDIS_URL at a Redis without cluster mode; a small one is enough."
                    return "failed", f"This is Redis Cluster, which Longtake cannot use as its broker. {advice}"
                broker.check()
            return "ok", "Redis answers."
        if server := machine.redis_server():
            return "ok", f"`longtake up` starts its own {server}."
        return "warning", NO_REDIS

    def _storage(self) -> Result:
        if not self._database_works:
            return "skipped", "Needs the database."
        store, key = self._services.store, probe_key(self._services.installation, uuid.uuid4().hex)
        check_in_step(self._services)
        b"".join(store.read(store.write(key, [b"ok"])))
        store.delete([key])
        next(store.unfinished_uploads(key), None)
        if store.keeps_deleted_objects():
            advice = "Add a lifecycle rule that expires noncurrent versions under this prefix."
            return "warning", f"The bucket keeps old versions for ever, so deleting a job frees no room. {advice}"
        return "ok", f"{self._settings.storage} can be written, read and cleared."

    def _processes(self) -> Result:
        if not self._database_works:
            return "skipped", "Needs the database."
        try:
            check_reconcile(self._services)
            check_workers(self._services)
        except LongtakeError as error:
            return "warning", f"No job would finish now. {error} On one machine, `longtake up` starts them all."
        return "ok", "Beat, a control worker and a GPU worker are running."

    def _disk(self) -> Result:
        folder = next(path for path in (self._settings.data_dir, *self._settings.data_dir.parents) if path.exists())
        if not machine.can_write_in(folder):
            return "failed", f"{folder} is not a folder that you can write to. Change LONGTAKE_DATA_DIR."
        free = f"{(free_gb := shutil.disk_usage(folder).free / GB):.0f} GB free in {folder}."
        return (
            ("ok", free)
            if free_gb >= LOW_DISK_GB
            else ("warning", f"Only {free} Make room, or move LONGTAKE_DATA_DIR.")
        )

    def _device(self) -> Result:
        machine = inspect_machine(self._settings.device)
        if problem := device_problem(machine):
            return "failed", problem
        if machine.card:
            driver = f", driver {machine.driver}" if machine.driver else ""
            return "ok", f"{machine.card} with {machine.memory / GB:.0f} GB{driver}, torch {machine.torch}."
        found = f"{machine.device}, with {machine.ram / GB:.0f} GB of RAM, torch {machine.torch}."
        return ("ok", found) if machine.chosen else ("warning", f"{found} There is no GPU, so only `demo` is of use.")

    def _model(self, entry: Model, catalog: Catalog) -> Result:
        found, cannot_run = [], False
        # A device that torch cannot look at has a finding of its own, and must not hide what the files lack.
        with suppress(ModelUnavailable):
            machine = inspect_machine(self._settings.device)
            cannot_run = bool(device_problem(machine) or dtype_problem(machine, entry))
            for model in entry.with_successor:
                found += problems(machine, model, catalog, sources.sizes_if_downloaded(as_run_on(machine, model)))
        advice = " ".join(dict.fromkeys(found))
        try:
            folders = list(map(_check_files, entry.with_successor))
        except ModelUnavailable as error:
            return "failed", " ".join(filter(None, (advice, _lack_of_disk(entry), str(error))))
        if advice:
            # Jobs that are smaller than the entry's size may fit the memory all the same.
            return "failed" if cannot_run else "warning", advice
        return "ok", f"In {folders[0]}."


def _check_files(model: Model) -> Path:
    folder = sources.locate(model)
    sources.component_bytes(model, folder)
    for lora in (*model.own_loras.values(), *model.loras.values()):
        sources.locate_files(lora, model)
    return folder


def _lack_of_disk(entry: Model) -> str | None:
    """This goes by the catalog's figures, so that it needs no network. Weights take no less on disk than in memory."""
    missing = [model for model in entry.with_successor if not sources.sizes_if_downloaded(model)]
    sizes = (model.download_gb or sum(model.weights_gb.values()) for model in missing if isinstance(model.source, str))
    try:
        sources.check_disk(entry, int(sum(sizes) * GB))
    except ModelUnavailable as error:
        return str(error)
    return None


def _finding(name: str, check: Callable[[], Result], advice: str = "") -> Finding:
    try:
        return Finding(name, *check())
    except Exception as error:
        cause = describe(error).rstrip(".")
        advised = "`longtake " in cause or "LONGTAKE_" in cause or "Upgrade" in cause
        return Finding(name, "failed", f"{cause}." if advised else f"{cause}. {advice}".strip())
