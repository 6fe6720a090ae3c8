"""Runs in a worker's parent process: enforces the deadlines that a hung child cannot, and reports a dead child."""

import logging
import time
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

import psutil

from jobs.attempt.flags import Activity, Flags, StopReason
from jobs.ledger import transitions
from jobs.runtime.background import Errands
from jobs.runtime.services import Services
from jobs.tasks.dispatch import Dispatcher

ROUND_SECONDS = 0.1

log = logging.getLogger(__name__)


@dataclass
class _Clock:
    stamp: int
    silent: float = 0
    told_to_stop: float = 0


class Watchdog:
    def __init__(self, services: Services, dispatcher: Dispatcher, flags: Flags, errands: Errands) -> None:
        self._services = services
        self._dispatcher = dispatcher
        self._flags = flags
        self._errands = errands
        self._clocks: dict[Activity, _Clock] = {}
        self._last_round = time.monotonic()

    def do_round(self) -> None:
        now = time.monotonic()
        # Capped, so that time for which the whole worker was frozen or asleep is not held against the child.
        elapsed, self._last_round = min(now - self._last_round, 10 * ROUND_SECONDS), now
        activities = self._flags.activities()
        self._clocks = {activity: self._clocks.get(activity, _Clock(stamp)) for activity, stamp in activities.items()}
        for activity, clock in self._clocks.items():
            stop = self._flags.stop_reason(activity.token)
            clock.silent = clock.silent + elapsed if clock.stamp == activities[activity] else 0
            clock.stamp = activities[activity]
            clock.told_to_stop += elapsed if stop else 0
            if not _is_alive(activity.pid):
                self._end(activity, "The worker's process died. If it ran out of RAM, the system's log says so.", stop)
            elif cause := self._missed_deadline(activity, clock):
                self._end(activity, cause, stop, services_fault=activity.doing == "waiting")

    def _missed_deadline(self, activity: Activity, clock: _Clock) -> str | None:
        settings = self._services.settings
        if activity.doing == "loading":
            # A cancel waits for the load, which the next job needs. A shutdown has no use for it.
            if self._flags.draining:
                return "The worker is shutting down."
            return f"Loading took over {settings.load_seconds:g} s." if clock.silent > settings.load_seconds else None
        if activity.doing == "compiling" and not self._flags.draining:
            return f"Compiling took over {settings.load_seconds:g} s." if clock.silent > settings.load_seconds else None
        if clock.told_to_stop > settings.stop_seconds:
            return f"The worker's process did not stop within {settings.stop_seconds:g} s."
        if clock.silent > settings.step_seconds:
            what = "The database or the storage gave no answer" if activity.doing == "waiting" else "A step hung"
            return f"{what} for {settings.step_seconds:g} s."
        return None

    def _end(self, activity: Activity, cause: str, stop: StopReason | None, *, services_fault: bool = False) -> None:
        log.warning("Job %s: %s", activity.job_id, cause)
        with suppress(psutil.NoSuchProcess):
            psutil.Process(activity.pid).kill()
        db, token = self._services.db, activity.token
        # A load in low-memory mode is one job's wish. If that kills the process, the other jobs keep their model.
        models_fault = activity.doing == "loading" and not activity.low_memory
        if models_fault and not self._flags.draining:
            cause = f"Cannot load {activity.model}. {cause}"
            self._flags.mark_unavailable(activity.model, cause)
        if stop == StopReason.REVOKED:
            transition = partial(transitions.cancel_by_token, db, token)
        elif stop == StopReason.YIELD:
            transition = partial(transitions.give_back, db, token, "yield")
        elif models_fault:
            transition = partial(transitions.give_back, db, token, "model_unavailable", cause, back_off=True)
        elif services_fault:
            transition = partial(transitions.give_back, db, token, "service_unavailable", cause, back_off=True)
        else:
            transition = partial(transitions.record_crash, db, token, cause, self._services.settings.max_crashes)
        self._errands.add(transition, insist=True)
        self._errands.add(partial(self._dispatcher.dispatch, activity.job_id))
        self._flags.clear_attempt(activity.token)


def _is_alive(pid: int) -> bool:
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
