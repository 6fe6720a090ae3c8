"""The table of errors: what each way of ending an attempt does to the job and to the worker.

The attempt itself, the worker's watchdog and reconcile all ask here, so they cannot disagree.
"""

from dataclasses import dataclass, replace
from enum import Enum, auto

from jobs.errors import (
    Bystander,
    DatabaseBehind,
    DiskFault,
    FencedOut,
    JobFailed,
    ModelUnavailable,
    NoAnswer,
    OutOfMemory,
    OutOfMemoryOnRanks,
    PlanTooNew,
    ProcessLost,
    Rewind,
    ServiceError,
    Stopped,
    StopReason,
    WorkerSilent,
    describe,
    full_disk_behind,
)
from jobs.planning.kind import Stage

# A job that is fully rendered has cost its GPU time, and a control worker seldom dies because of it. The limit on
# crashes is multiplied by this, so that only a job that kills every control worker for many minutes is failed.
PATIENCE_AFTER_RENDERING = 10
# Each attempt whose write hangs holds a GPU for minutes, and renders its segment in vain.
MAX_HANGS = 5


class Action(Enum):
    RESUME = auto()  # The job waits for another attempt.
    RESUME_IN_LOW_MEMORY = auto()  # The same, and the next attempts load the model in low-memory mode.
    REWIND = auto()  # The job drops a damaged segment and the later ones, and renders them again.
    FAIL = auto()
    CANCEL = auto()


@dataclass(frozen=True)
class Situation:
    """What an attempt was doing when the error came."""

    stage: Stage
    max_crashes: int
    loading: bool = False
    low_memory: bool = False
    # Only its last writes were left, and the device may have gone on to the next job.
    finishing: bool = False
    stop: StopReason | None = None
    # This is the room that the attempt needs on the worker's disk.
    disk_bytes: int = 0


@dataclass(frozen=True)
class Verdict:
    action: Action
    # This is the error's code for a job that fails, and otherwise the reason in its `attempt.ended` event.
    reason: str
    message: str | None = None
    # For a rewind, this is the first segment to drop.
    segment: int = 0
    # The job waits before its next attempt, for longer each time.
    back_off: bool = False
    # If this is set, the attempt counts as a crash, and so many in a row without progress fail the job.
    crash_limit: int | None = None
    # The same, for an attempt that a service has left without an answer.
    hang_limit: int | None = None
    # If this is set, the job goes only to a worker with this much free disk.
    disk_bytes: int = 0

    replace_process: bool = False
    # The worker takes no job for this model for a while, and says why.
    suspend_model: bool = False
    # For a while, the worker gets a job only if no other worker is free for it.
    prefer_others: bool = False


def judge(error: Exception, situation: Situation) -> Verdict:
    if not isinstance(error, ServiceError) and (cause := full_disk_behind(error)):
        error = DiskFault("worker", cause)
    verdict = _by_fault(error, situation)
    # A refused write is no cancel. The token is void as a rule, but a restored database may still hold it.
    stop = error.reason if isinstance(error, Stopped) and not isinstance(error, FencedOut) else situation.stop
    if stop == StopReason.REVOKED:
        # The token is usually void already. If it is not, the revoke came from Flower, and that means cancel.
        return replace(verdict, action=Action.CANCEL)
    if stop == StopReason.YIELD and verdict.action == Action.RESUME:
        # The job was about to be given back anyway, and a shutdown may well be what broke the attempt.
        return replace(verdict, reason="yield", message=None, back_off=False, crash_limit=None, hang_limit=None)
    return verdict


def _by_fault(error: Exception, situation: Situation) -> Verdict:
    cause = describe(error)
    match error:
        case Stopped():
            return Verdict(Action.RESUME, "yield")
        case JobFailed():
            return Verdict(Action.FAIL, error.code, cause)
        case Rewind():
            return Verdict(Action.REWIND, "rewind", cause, segment=error.segment)
        case DiskFault():
            elsewhere = Verdict(Action.RESUME, "service_unavailable", cause, back_off=True, prefer_others=True)
            return replace(elsewhere, disk_bytes=situation.disk_bytes)
        case NoAnswer():
            limit = MAX_HANGS * (1 if situation.stage == Stage.RENDER else PATIENCE_AFTER_RENDERING)
            return Verdict(Action.RESUME, "service_unavailable", cause, back_off=True, hang_limit=limit)
        case ServiceError() | DatabaseBehind():
            return Verdict(Action.RESUME, "service_unavailable", cause, back_off=True)
        case PlanTooNew():
            return Verdict(Action.RESUME, "worker_outdated", cause, back_off=True, prefer_others=True)
        case OutOfMemory():
            first_time = Verdict(Action.RESUME_IN_LOW_MEMORY, "out_of_memory", cause)
            verdict = _out_of_memory_again(cause) if situation.low_memory else first_time
            return replace(verdict, replace_process=isinstance(error, OutOfMemoryOnRanks))
        case ModelUnavailable() if situation.low_memory and isinstance(error.__cause__, OutOfMemory):
            return replace(_out_of_memory_again(cause), replace_process=True)
    return _crash(error, situation)


def _out_of_memory_again(cause: str) -> Verdict:
    advice = "Ask for a smaller size, or use a GPU with more memory."
    return Verdict(Action.FAIL, "out_of_memory", f"Out of memory, in low-memory mode too. {advice} ({cause})")


def _crash(error: Exception, situation: Situation) -> Verdict:
    """The process died, hung or can no longer be trusted. This decides whether the job is to blame."""
    silent, lost = isinstance(error, WorkerSilent), isinstance(error, ProcessLost)
    blameless = Verdict(Action.RESUME, "lease_expired" if silent else "crash", describe(error), replace_process=True)
    if situation.finishing or isinstance(error, Bystander):
        # The last writes do not touch the device, so the process is kept. If they are what crashes, that shows in
        # the next attempt, which makes them before the worker takes another job.
        return replace(blameless, replace_process=False)
    if situation.stage != Stage.RENDER and lost:
        return replace(blameless, back_off=True, crash_limit=situation.max_crashes * PATIENCE_AFTER_RENDERING)
    # One job asked for low-memory mode, so a load in that mode that fails does not mean that the model is broken.
    if (situation.loading or isinstance(error, ModelUnavailable)) and not situation.low_memory:
        if silent:
            return blameless
        if lost or isinstance(error, ModelUnavailable):
            return replace(blameless, reason="model_unavailable", back_off=True, suspend_model=True)
        return replace(blameless, back_off=True)
    return replace(blameless, crash_limit=situation.max_crashes)
