"""Runs an attempt from its claim to its ending."""

import logging
import time
import uuid
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import partial
from typing import TypeVar

from jobs.attempt.attempt import Attempt
from jobs.attempt.flags import Flags
from jobs.attempt.heartbeat import heartbeat
from jobs.attempt.host import Host
from jobs.errors import DatabaseBehind, PlanTooNew, Rewind, ServiceError, Stopped, describe
from jobs.faults import fault_point
from jobs.ledger.fleet import workers
from jobs.ledger.jobs import transitions
from jobs.ledger.jobs.records import Job
from jobs.planning.kind import Stage
from jobs.rules.verdicts import Action, Verdict, judge
from jobs.runtime.background import try_call

T = TypeVar("T")
# A stage's work may return a function that waits for its last writes, which need no device.
LastWrites = Callable[[], None]
Work = Callable[[Attempt, Host], LastWrites | None]

# This is the verdict on a message whose token is void, or whose job is running already.
NOT_CLAIMED = Verdict(Action.CANCEL, "not_claimed")

log = logging.getLogger(__name__)


def run_attempt(host: Host, token: str, worker: str, work: Work) -> Verdict | None:
    """Returns as soon as the process can take another job. The result is None if nothing has gone wrong by then."""
    job = _claim(host, token, worker)
    if job is None:
        try_call(partial(workers.free_unclaimed_slot, host.services.db, token))
        try_call(host.dispatch)
        return NOT_CLAIMED
    attempt = Attempt(host.services, host.flags, job, token)
    log.info("Claimed to %s, with %d of %d segments done.", job.stage, job.segments_done, job.plan.segments_total)
    with ExitStack() as ending:
        ending.callback(_clear, attempt)
        ending.enter_context(heartbeat(attempt))
        verdict = _run_and_settle(attempt, partial(_work, attempt, host, work, ending))
    if verdict and verdict.replace_process:
        # The slot stays full, so that the next job goes to a worker that is ready. The parent frees it later.
        try_call(host.dispatch)
    elif not (attempt.finishing and attempt.asked_ahead):
        host.ask_for_next_job(attempt, prefer_others=bool(verdict and verdict.prefer_others))
    return verdict


def _claim(host: Host, token: str, worker: str) -> Job | None:
    services, settings, claimant = host.services, host.services.settings, uuid.uuid4().hex

    def claim() -> Job | None:
        job = transitions.claim(services.db, token, worker, claimant, settings.lease_seconds, settings.price_per_hour)
        fault_point("claim.committed", job=job and job.id)
        return job

    return _insist(host.flags, token, claim)


def _work(attempt: Attempt, host: Host, work: Work, ending: ExitStack) -> None:
    attempt.announce("working")
    attempt.check()
    attempt.job.check_plan_is_known()
    host.finished_before.check(attempt)
    if attempt.job.stage == Stage.RENDER:
        # This comes before the model is loaded, and a worker holds only one input on its disk at a time.
        attempt.need_disk(max((item.size for item in attempt.job.plan.items()), default=0))
    if attempt.job.crashes:
        host.finisher.wait_until_idle(attempt)
    last_writes = work(attempt, host)
    if last_writes and host.finisher.can_take(attempt):
        attempt.mark_finishing()
        host.finisher.start(attempt, partial(_finish, attempt, host, last_writes, ending.pop_all()))
    elif last_writes:
        last_writes()


def _finish(attempt: Attempt, host: Host, last_writes: LastWrites, ending: ExitStack) -> None:
    with ending:
        _run_and_settle(attempt, last_writes)
    # The job is now ready for its assembly, or for another attempt.
    try_call(host.dispatch)


def _clear(attempt: Attempt) -> None:
    attempt.over.set()
    # A failure's traceback refers to the job's tensors and to the attempt, so this cycle would keep them in memory.
    attempt.failure = None
    attempt.flags.clear_attempt(attempt.token)
    fault_point("attempt.ended", job=attempt.job.id)


def _run_and_settle(attempt: Attempt, call: Callable[[], None]) -> Verdict | None:
    """If the call raises, ends the attempt as the table of errors says, and returns that verdict."""
    try:
        call()
    except Exception as error:
        attempt.over.set()
        expected = isinstance(error, Stopped | Rewind | ServiceError | DatabaseBehind | PlanTooNew)
        log.log(
            logging.INFO if isinstance(error, Stopped) else logging.WARNING,
            "%s",
            describe(error),
            exc_info=not expected,
        )
        fault_point("attempt.failed", job=attempt.job.id, error=type(error).__name__)
        verdict = judge(error, attempt.activity.situation(attempt.services.settings, attempt.stop_reason()))
        with suppress(ServiceError):  # A full disk must not keep the job from being given back.
            attempt.announce("waiting")
            if verdict.suspend_model:
                attempt.flags.suspend_model(attempt.job.plan.label, describe(error))
        attempt.flags.note_setback(attempt.activity, verdict)
        settle = partial(transitions.settle, attempt.services.db, attempt.token, verdict, attempt.progress)
        _insist(attempt.flags, attempt.token, settle)
        return verdict
    return None


def _insist(flags: Flags, token: str, transition: Callable[[], T]) -> T | None:
    """Repeats the transition until the database answers, or the worker shuts down. Without the database a worker can
    do nothing else, and leaving the job to its lease would count as a crash."""
    while True:
        try:
            return transition()
        except ServiceError as error:
            log.warning("%s", error)
            if flags.draining:
                return None
        flags.show_life(token)
        time.sleep(0.5)
