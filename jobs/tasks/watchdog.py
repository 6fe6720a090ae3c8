"""Runs in a worker's parent process: enforces the deadlines that a hung child cannot, and reports a dead child."""

import logging
import time
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

import psutil

from jobs.attempt.flags import Activity, Flags
from jobs.errors import Bystander, LongtakeError, NoAnswer, ProcessLost
from jobs.ledger.jobs import transitions
from jobs.rules.verdicts import judge
from jobs.runtime.background import Errands, try_call
from jobs.runtime.services import Services
from jobs.tasks.dispatch import Dispatcher

ROUND_SECONDS = 0.1

log = logging.getLogger(__name__)


@dataclass
class _Clock:
    """Counts the seconds since an attempt last showed life, and since it was told to stop."""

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
        # The time is capped, so that a while in which the whole worker was frozen is not held against the child.
        elapsed, self._last_round = min(now - self._last_round, 10 * ROUND_SECONDS), now
        activities = self._flags.activities()
        self._clocks = {activity: self._clocks.get(activity, _Clock(stamp)) for activity, stamp in activities.items()}
        for activity, clock in self._clocks.items():
            clock.silent = clock.silent + elapsed if clock.stamp == activities[activity] else 0
            clock.stamp = activities[activity]
            clock.told_to_stop += elapsed if self._flags.stop_reason(activity.token) else 0
        for activity, clock in self._clocks.items():
            if not _is_alive(activity.pid):
                died = "The worker's process died. If it ran out of RAM, the system's log says so."
                self._settle(activity, ProcessLost(died))
            elif error := self._missed_deadline(activity, clock):
                self._give_up(activity, error)
                return

    def _missed_deadline(self, activity: Activity, clock: _Clock) -> LongtakeError | None:
        settings = self._services.settings
        if activity.doing == "loading" and self._flags.draining:
            return ProcessLost("The worker is shutting down.")
        if activity.doing in ("loading", "compiling") and not self._flags.draining:
            # A cancel does not cut these short, because the next job needs their result.
            too_long = ProcessLost(f"{activity.doing.capitalize()} took over {settings.load_seconds:g} s.")
            return too_long if clock.silent > settings.load_seconds else None
        if clock.told_to_stop > settings.stop_seconds:
            return ProcessLost(f"The worker's process did not stop within {settings.stop_seconds:g} s.")
        if clock.silent <= settings.step_seconds:
            return None
        if activity.doing == "waiting":
            return NoAnswer("database or the storage", f"it gave no answer for {settings.step_seconds:g} s.")
        return ProcessLost(f"A step hung for {settings.step_seconds:g} s.")

    def _give_up(self, activity: Activity, error: LongtakeError) -> None:
        """Takes the job from an attempt that hangs. A finisher that hangs is left behind, since the fence keeps its
        writes from landing, and killing the process would also end the job that is on the device."""
        if not activity.finishing:
            with suppress(psutil.NoSuchProcess):
                psutil.Process(activity.pid).kill()
            for other in self._flags.activities():
                if other.pid == activity.pid and other.token != activity.token:
                    self._settle(other, Bystander("The worker's process was killed because of another job."))
        self._settle(activity, error)

    def _settle(self, activity: Activity, error: LongtakeError) -> None:
        log.warning("Job %s: %s", activity.job_id, error)
        verdict = judge(error, activity.situation(self._services.settings, self._flags.stop_reason(activity.token)))
        if verdict.suspend_model:
            cause = f"Cannot load {activity.model}. {error}"
            verdict = replace(verdict, message=verdict.message and cause)
            try_call(partial(self._flags.suspend_model, activity.model, cause))
        self._flags.note_setback(activity, verdict)
        self._errands.add(partial(transitions.settle, self._services.db, activity.token, verdict), insist=True)
        self._errands.add(self._dispatcher.dispatch)
        self._flags.clear_attempt(activity.token)


def _is_alive(pid: int) -> bool:
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
