"""Runs an attempt from its claim to its ending. `_transition_for` is the table of errors."""

import logging
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from enum import Enum, auto
from functools import partial
from typing import TypeVar

from jobs.attempt.attempt import Attempt, Rewind, Stopped
from jobs.attempt.flags import Flags, StopReason
from jobs.attempt.heartbeat import heartbeat
from jobs.attempt.tail import Tail, may_run_beside_next_job, outlast_tail, start_tail
from jobs.errors import EngineFault, JobFailed, LongtakeError, ModelUnavailable, OutOfMemory, ServiceError, describe
from jobs.faults import fault_point
from jobs.ledger import transitions
from jobs.ledger.records import Phase
from jobs.runtime.services import Services

T = TypeVar("T")
Work = Callable[[Attempt], Tail | None]

log = logging.getLogger(__name__)


class Outcome(Enum):
    NOT_CLAIMED = auto()
    ENDED = auto()
    STOPPED = auto()
    # The process must not take another job.
    POISONED = auto()


def run_attempt(
    services: Services, flags: Flags, token: str, worker: str, work: Work, send_on: Callable[[], object]
) -> Outcome:
    """Returns once the device is free. `send_on` is called when the attempt has ended, which may be later."""
    job = _insist(flags, token, lambda: transitions.claim(services.db, token, worker, services.settings.lease_seconds))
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
    with ExitStack() as ending:
        ending.callback(_clear, attempt, send_on)
        ending.enter_context(heartbeat(attempt))
        return _settled(attempt, partial(_work, attempt, work, ending))


def _work(attempt: Attempt, work: Work, ending: ExitStack) -> None:
    attempt.announce("loading" if attempt.job.phase == Phase.LOADING else "working")
    attempt.check()
    if attempt.job.crashes:
        outlast_tail(attempt)
    tail = work(attempt)
    if tail and may_run_beside_next_job(attempt):
        start_tail(attempt, partial(_finish, attempt, tail, ending.pop_all()))
    elif tail:
        tail()


def _finish(attempt: Attempt, tail: Tail, ending: ExitStack) -> None:
    """Whatever the outcome, the process stays: a tail does not touch the device."""
    with ending:
        _settled(attempt, tail)


def _clear(attempt: Attempt, send_on: Callable[[], object]) -> None:
    attempt.over.set()
    # A failure's traceback holds the job's tensors, and through this attribute itself.
    attempt.failure = None
    attempt.flags.clear_attempt(attempt.token)
    fault_point("attempt.ended", job=attempt.job.id)
    send_on()


def _settled(attempt: Attempt, call: Callable[[], None]) -> Outcome:
    try:
        call()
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
        _insist(attempt.flags, attempt.token, _transition_for(attempt, error))
        if isinstance(error, Stopped):
            return Outcome.STOPPED
        poisoned = isinstance(error, EngineFault | ModelUnavailable) or not isinstance(error, LongtakeError)
        return Outcome.POISONED if poisoned else Outcome.ENDED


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


def _insist(flags: Flags, token: str, transition: Callable[[], T]) -> T | None:
    """Without the database a worker can do nothing else, and leaving the job to its lease would count as a crash."""
    while True:
        try:
            return transition()
        except ServiceError as error:
            log.warning("%s", error)
            if flags.draining:
                return None
        flags.show_life(token)
        time.sleep(0.5)
