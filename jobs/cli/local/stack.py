"""The local stack: every role as a process on this machine, on loopback, one stack per data folder."""

import fcntl
import json
import os
import secrets
import shutil
import signal
import sys
import time
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import IO, Self

from jobs.catalog.entries import find_model
from jobs.catalog.reading import load_catalog
from jobs.cli.display.output import say
from jobs.cli.local import machine
from jobs.cli.local.advice import recommendation
from jobs.cli.local.downloads import download_models
from jobs.cli.local.machine import LOOPBACK
from jobs.cli.local.prepare import forget_workers, migrate_all
from jobs.cli.local.processes import Processes
from jobs.errors import LongtakeError
from jobs.runtime.reserve import release_if_full
from jobs.settings import Settings

START_SECONDS = 120
# After a crash a job waits one lease to resume. On one machine no network outage calls for a long one.
LOCAL_LEASE_SECONDS = 10
# On a full disk, the stack takes this much of the reserve for its logs and folders, so that jobs can be deleted.
PIECES_FOR_A_START = 48
# With -P, a `jobs` folder in the current directory cannot hide this package.
LONGTAKE = (sys.executable, "-P", "-m", "jobs")
NO_REDIS = (
    "No redis-server on PATH, so messages go through a folder, which adds a short delay to each job. "
    "To get Redis: `apt install redis-server` or `brew install redis`."
)


class StackBusy(LongtakeError):
    pass


@dataclass(frozen=True)
class StackInfo:
    url: str
    redis_url: str | None
    # This is empty for a stack without workers of its own.
    models: list[str]


def running_stack(settings: Settings) -> StackInfo | None:
    """Returns the stack that runs on this data folder, if any. Waits while one is starting or stopping."""
    while (info := read_stack_info(settings)) is None and _is_locked(settings):
        time.sleep(0.1)
    return info


def read_stack_info(settings: Settings) -> StackInfo | None:
    try:
        info = StackInfo(**json.loads(_info_path(settings).read_text()))
    except (FileNotFoundError, ValueError):
        return None
    return info if _is_locked(settings) else None


class Stack:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._cleanup = ExitStack()
        self._environment = os.environ | {"LONGTAKE_DATA_DIR": str(settings.data_dir)}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()

    def start_api_only(self) -> str:
        """Starts an API that only this command uses, so it takes no lock on the data folder."""
        release_if_full(self._settings, PIECES_FOR_A_START)
        migrate_all(self._settings)
        self._open_processes(lock=None)
        self._environment.setdefault("LONGTAKE_DEFAULT_MODEL", self._settings.default_model or "demo")
        return self._start_api("client-api", machine.free_port())

    def start_all(self, model_ids: Sequence[str], workers: int | None = None, port: int = 0) -> StackInfo:
        settings = self._settings
        release_if_full(settings, PIECES_FOR_A_START)
        lock = self._cleanup.enter_context(_lock(settings, fcntl.LOCK_EX))
        _info_path(settings).unlink(missing_ok=True)
        port = machine.free_port(port)
        gpus = machine.cuda_devices()
        has_gpu = bool(gpus) or machine.has_apple_gpu()
        if settings.device not in (None, "cuda"):
            gpus = []  # The device is chosen already, and hiding the other GPUs would renumber it.
        each = settings.gpus
        cards = [",".join(gpus[first : first + each]) for first in range(0, len(gpus) - each + 1, each)]
        workers = max(1, len(cards)) if workers is None else workers
        download_models(settings, model_ids if workers else [])
        if workers:
            _advise(model_ids, has_gpu)
        migrate_all(settings)
        self._open_processes(lock.fileno())
        self._environment["LONGTAKE_DEFAULT_MODEL"] = settings.default_model or _first_for_video(settings, model_ids)
        if "lease_seconds" not in settings.model_fields_set and not settings.database_url:
            self._environment["LONGTAKE_LEASE_SECONDS"] = str(LOCAL_LEASE_SECONDS)
        redis_url = settings.redis_url or self._start_broker()
        self._environment["LONGTAKE_REDIS_URL"] = redis_url or ""
        for number in range(workers):
            threads = {"OMP_NUM_THREADS": str(max(1, machine.spare_cores() // (workers * each)))}
            device = {"CUDA_VISIBLE_DEVICES": cards[number % len(cards)]} if cards else {}
            command = [*LONGTAKE, "worker", *(f"--model={model_id}" for model_id in model_ids)]
            self._processes.start(f"worker-{number}", command, threads | self._environment | device)
        self._processes.start("control", [*LONGTAKE, "worker", "--control"], self._environment)
        self._processes.start("beat", [*LONGTAKE, "beat"], self._environment)
        info = StackInfo(self._start_api("api", port), redis_url, list(model_ids) if workers else [])
        _write_private(_info_path(settings), json.dumps(asdict(info)))
        self._cleanup.callback(_info_path(settings).unlink, missing_ok=True)
        return info

    def supervise(self) -> None:
        self._processes.supervise()

    def _open_processes(self, lock: int | None) -> None:
        self._processes = Processes(self._settings.data_dir / "logs", lock)
        self._cleanup.callback(self._processes.close, self._settings.stop_seconds + 10, last="redis")
        if signal.getsignal(signal.SIGHUP) == signal.SIG_DFL:  # Under nohup, SIGHUP must stay ignored.
            signal.signal(signal.SIGHUP, signal.getsignal(signal.SIGTERM))

    def _start_api(self, name: str, port: int) -> str:
        self._processes.start(name, [*LONGTAKE, "api", f"--host={LOOPBACK}", f"--port={port}"], self._environment)
        self._wait_for(name, port)
        return f"http://{LOOPBACK}:{port}"

    def _start_broker(self) -> str | None:
        """The broker starts empty every time, since the database holds every waiting job."""
        folder = self._settings.broker_folder
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True, exist_ok=True)
        forget_workers(self._settings)
        server = machine.redis_server()
        if server is None:
            say(NO_REDIS, style="dim")
            return None
        port, password = machine.free_port(), secrets.token_hex(16)
        # The password goes into a file, since any user can read a command line.
        _write_private(folder / "redis.conf", f'bind {LOOPBACK}\nport {port}\nrequirepass {password}\nsave ""\n')
        self._processes.start("redis", [server, str(folder / "redis.conf"), "--dir", str(folder)], os.environ)
        self._wait_for("redis", port)
        return f"redis://:{password}@{LOOPBACK}:{port}/0"

    def _wait_for(self, name: str, port: int) -> None:
        deadline = time.monotonic() + START_SECONDS
        while not machine.accepts_connections(port):
            self.supervise()
            if time.monotonic() > deadline:
                raise LongtakeError(f"The {name} process did not start. See {self._settings.data_dir / 'logs'}.")
            time.sleep(0.05)


def _first_for_video(settings: Settings, model_ids: Sequence[str]) -> str:
    catalog = load_catalog(settings.models)
    return min(model_ids, key=lambda model_id: find_model(catalog, model_id).traits.only_stills)


def _advise(model_ids: Sequence[str], has_gpu: bool) -> None:
    if has_gpu and list(model_ids) == ["demo"]:
        say(recommendation(machine.smallest_card_gb()), style="yellow")
    elif not has_gpu and list(model_ids) != ["demo"]:
        say("No GPU was found. On a CPU, a full-size model takes hours for a few seconds of video.", style="yellow")


def _is_locked(settings: Settings) -> bool:
    try:
        _lock(settings, fcntl.LOCK_SH).close()
    except StackBusy:
        return True
    return False


def _lock(settings: Settings, mode: int) -> IO[bytes]:
    settings.data_dir.mkdir(parents=True, exist_ok=True)
    file = (settings.data_dir / "stack.lock").open("ab")
    try:
        fcntl.flock(file, mode | fcntl.LOCK_NB)
    except BlockingIOError:
        file.close()
        raise StackBusy(f"A stack is already running on {settings.data_dir}.") from None
    return file


def _info_path(settings: Settings) -> Path:
    return settings.data_dir / "stack.json"


def _write_private(path: Path, text: str) -> None:
    path.touch(mode=0o600)
    path.write_text(text)
