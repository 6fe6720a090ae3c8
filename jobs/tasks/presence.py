"""Tells the database that this worker is alive, what it can run, and which of its slots are free again."""

import logging
import time
from collections.abc import Sequence
from contextlib import suppress
from importlib.metadata import version

from celery.worker import state as worker_state

from jobs.attempt.flags import Flags
from jobs.attempt.usage import RecentShare
from jobs.errors import ModelUnavailable
from jobs.gpu.machine import inspect_machine
from jobs.ledger.fleet import workers
from jobs.ledger.fleet.demand import has_work_for
from jobs.ledger.jobs.records import About
from jobs.rules.stages import WorkerRole
from jobs.runtime.services import Services
from jobs.settings import Settings
from jobs.tasks.departure import Departure
from jobs.tasks.dispatch import Dispatcher
from jobs.tasks.self_check import SelfCheck

log = logging.getLogger(__name__)


class Presence:
    def __init__(
        self,
        services: Services,
        dispatcher: Dispatcher,
        flags: Flags,
        checks: SelfCheck,
        name: str,
        model_ids: Sequence[str],
        departure: Departure,
    ) -> None:
        self._services = services
        self._dispatcher = dispatcher
        self._flags = flags
        self._name = name
        self._role: WorkerRole = "gpu" if model_ids else "control"
        self._checks = checks
        self._health = workers.Health()
        self._faults: dict[str, str | None] = dict.fromkeys(model_ids)
        self._share = RecentShare()
        self._about = _about(services.settings) if model_ids else About(version=version("longtake"))
        self._departure = departure

    def report(self) -> None:
        if self._flags.draining:
            return
        db = self._services.db
        # A worker that cannot reach the broker can take no job, so it must not look alive.
        self._dispatcher.broker.check()
        # A child frees its own slot, unless it has died or could not reach the database. Such slots are found
        # before the models are reported and freed afterwards, so that none gets a job for the model that just failed.
        abandoned = [token for token in workers.claimed_tokens(db, self._name) if not self._is_running(token)]
        self._update_faults()
        recovered = self._update_health()
        usage = self._share.added_to(self._flags.usage())
        about = About.model_validate(self._about.model_dump() | self._flags.last_load())
        new = workers.report_worker(db, self._name, self._role, dict(self._faults), usage, self._health, about)
        for token in abandoned:
            workers.free_slot(db, token, lost_model=True)
        if new or abandoned or recovered:
            self._dispatcher.dispatch()
        if not self._health.fault:
            self._services.show_health()
        asked_at = time.monotonic()
        if self._departure.is_planned and not has_work_for(db, list(self._faults)):
            self._departure.unneeded_at = asked_at

    def _is_running(self, token: str) -> bool:
        return token in worker_state.requests or self._flags.is_active(token)

    def _update_health(self) -> bool:
        """Returns True if the worker has just recovered."""
        before, self._health = self._health, self._checks.health()
        if bool(before.fault) != bool(self._health.fault):
            log.warning("%s", f"Taking no jobs. {self._health.fault}" if self._health.fault else "Taking jobs again.")
        return bool(before.fault) and not self._health.fault

    def _update_faults(self) -> None:
        for model_id, before in self._faults.items():
            fault = self._flags.why_suspended(model_id, self._services.settings.model_retry_seconds)
            if (fault is None) != (before is None):
                log.warning("%s jobs for %s. %s", "Not taking" if fault else "Again taking", model_id, fault or "")
            self._faults[model_id] = fault


def _about(settings: Settings) -> About:
    about = About(version=version("longtake"), **settings.model_dump(include={"gpus", "price_per_hour", "machine"}))
    # If torch cannot look at the device, the first load fails too, and reports why.
    with suppress(ModelUnavailable):
        if (machine := inspect_machine(settings.device)).card:
            about.card, about.memory_bytes = machine.card, machine.memory
    return about
