"""Runs an attempt from its claim to its ending. `_transition_for` is the table of errors."""

import logging
import os
import time
from collections.abc import Callable
from contextlib import suppress
from enum import Enum, auto
from typing import TypeVar

from jobs.attempt.attempt import Attempt, Rewind, Stopped
from jobs.attempt.flags import Doing, Flags, StopReason
from jobs.attempt.heartbeat import heartbeat
from jobs.attempt.services import Services
from jobs.errors import EngineFault, JobFailed, LongtakeError, ModelUnavailable, OutOfMemory, ServiceError, describe
from jobs.faults import fault_point
from jobs.ledger import transitions
from jobs.ledger.records import Phase

T = TypeVar("T")

log = logging.getLogger(__name__)


class Outcome(Enum):
    NOT_CLAIMED = auto()
    ENDED = auto()
    STOPPED = auto()
    # The process must not take another job.
    POISONED = auto()


def run_attempt(services: Services, flags: Flags, token: str, worker: str, work: Callable[[Attempt], None]) -> Outcome:
    job = _insist(flags, lambda: transitions.claim(services.db, token, worker, services.settings.lease_seconds))
    if job is None:
        return Outcome.NOT_CLAIMED
    attempt = Attempt(services, flags, job, token)
    log.info(
        "Job %s: claimed from %s, %d of %d segments done.",
        job.id,
        job.queue,
        job.segments_done,
        job.plan.segments_total,
    )
    try:
        with heartbeat(attempt):
            return _work_and_settle(attempt, work, "loading" if job.phase == Phase.LOADING else "working")
    finally:
        # A failure's traceback holds the job's tensors, and through this attribute itself.
        attempt.failure = None
        flags.clear_child(os.getpid())
        fault_point("attempt.ended", job=job.id)


def _work_and_settle(attempt: Attempt, work: Callable[[Attempt], None], first: Doing) -> Outcome:
    try:
        attempt.announce(first)
        attempt.check()
        work(attempt)
        return Outcome.ENDED
    except Exception as error:
        attempt.over.set()
        expected = isinstance(error, Stopped | Rewind | ServiceError)
        log.warning("Job %s: %s", attempt.job.id, describe(error), exc_info=not expected)
        fault_point("attempt.failed", job=attempt.job.id, error=type(error).__name__)
        with suppress(ServiceError):  # A full disk must not keep the job from being given back.
            attempt.announce("waiting")
            if isinstance(error, ModelUnavailable):
                attempt.flags.mark_unavailable(attempt.job.plan.model, describe(error))
        _insist(attempt.flags, _transition_for(attempt, error))
        if isinstance(error, Stopped):
            return Outcome.STOPPED
        poisoned = isinstance(error, EngineFault | ModelUnavailable) or not isinstance(error, LongtakeError)
        return Outcome.POISONED if poisoned else Outcome.ENDED
    finally:
        attempt.over.set()


def _transition_for(attempt: Attempt, error: Exception) -> Callable[[], bool]:
    db, token, cause = attempt.services.db, attempt.token, describe(error)
    match error:
        case Stopped(reason=StopReason.REVOKED):
            # Usually the token is void already. If not, the revoke came from outside, which is a cancel.
            return lambda: transitions.cancel_by_token(db, token)
        case Stopped():
            return lambda: transitions.give_back(db, token, "yield")
        case JobFailed(code=code):
            return lambda: transitions.fail(db, token, code, cause)
        case OutOfMemory():
            return lambda: transitions.record_out_of_memory(db, token, cause)
        case Rewind(segment=segment):
            return lambda: transitions.rewind(db, token, segment, cause)
        case ModelUnavailable():
            return lambda: transitions.give_back(db, token, "model_unavailable", cause, back_off=True)
        case ServiceError():
            return lambda: transitions.give_back(db, token, "service_unavailable", cause, back_off=True)
        case _:
            return lambda: transitions.record_crash(db, token, cause, attempt.services.settings.max_crashes)


def _insist(flags: Flags, transition: Callable[[], T]) -> T | None:
    """Without the database a worker can do nothing else, and leaving the job to its lease would count as a crash."""
    while True:
        try:
            return transition()
        except ServiceError as error:
            log.warning("%s", error)
            if flags.draining:
                return None
        flags.show_life()
        time.sleep(0.5)
