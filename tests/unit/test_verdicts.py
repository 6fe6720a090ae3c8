"""The table of errors, row by row."""

import errno

import pytest

from jobs.errors import (
    Bystander,
    DatabaseBehind,
    DiskFault,
    EngineFault,
    FencedOut,
    JobFailed,
    ModelUnavailable,
    OutOfMemory,
    PlanTooNew,
    ProcessLost,
    Rewind,
    ServiceError,
    Stopped,
    StopReason,
    WorkerSilent,
)
from jobs.planning.kind import Stage
from jobs.rules.verdicts import Situation, judge

LOADING, LOW_MEMORY_LOAD = {"loading": True}, {"loading": True, "low_memory": True}
ASSEMBLING = {"stage": Stage.ASSEMBLE}
ELSEWHERE = "RESUME service_unavailable back_off prefer_others"


def load_error(cause):
    error = ModelUnavailable("Cannot load.")
    error.__cause__ = cause
    return error


def on_a_full_disk(error):
    error.__cause__ = ValueError()
    error.__cause__.__cause__ = OSError(errno.ENOSPC, "No space left on device")
    return error


def summary(error, situation):
    verdict = judge(error, Situation(**{"stage": Stage.RENDER, "max_crashes": 3} | situation))
    effects = [
        name for name in ("back_off", "replace_process", "suspend_model", "prefer_others") if vars(verdict)[name]
    ]
    limit = [f"fails_at_{verdict.crash_limit}"] if verdict.crash_limit else []
    return " ".join([verdict.action.name, verdict.reason, *limit, *effects])


@pytest.mark.parametrize(
    ("error", "situation", "expected"),
    [
        (JobFailed("invalid_output", "NaN."), {}, "FAIL invalid_output"),
        (OutOfMemory(), {}, "RESUME_IN_LOW_MEMORY out_of_memory"),
        (OutOfMemory(), {"low_memory": True}, "FAIL out_of_memory"),
        (Rewind(2, "Gone."), ASSEMBLING, "REWIND rewind"),
        (ServiceError("storage", "down"), {}, "RESUME service_unavailable back_off"),
        (PlanTooNew(["sound"]), {}, "RESUME worker_outdated back_off prefer_others"),
        (Stopped(StopReason.YIELD), {}, "RESUME yield"),
        (Stopped(StopReason.REVOKED), {}, "CANCEL yield"),
        (FencedOut(), {}, "RESUME yield"),
        (FencedOut(), {"stop": StopReason.REVOKED}, "CANCEL yield"),
        (DatabaseBehind(), {}, "RESUME service_unavailable back_off"),
        # A full disk is the worker's fault, however a library has reported it, unless it is the storage's disk.
        (DiskFault("worker", "full"), {}, ELSEWHERE),
        (OSError(errno.EDQUOT, "Disk quota exceeded"), {}, ELSEWHERE),
        (on_a_full_disk(JobFailed("unreadable_input", "Cut off.")), ASSEMBLING, ELSEWHERE),
        (on_a_full_disk(ServiceError("storage", "full")), {}, "RESUME service_unavailable back_off"),
        # It makes no difference whether the attempt, the watchdog or reconcile finds a crash.
        (EngineFault(), {}, "RESUME crash fails_at_3 replace_process"),
        (KeyError(), {}, "RESUME crash fails_at_3 replace_process"),
        (ProcessLost(), {}, "RESUME crash fails_at_3 replace_process"),
        (WorkerSilent(), {}, "RESUME lease_expired fails_at_3 replace_process"),
        # A load that fails is the worker's fault.
        (load_error(OSError()), LOADING, "RESUME model_unavailable back_off replace_process suspend_model"),
        (load_error(OutOfMemory()), LOADING, "RESUME model_unavailable back_off replace_process suspend_model"),
        (ProcessLost(), LOADING, "RESUME model_unavailable back_off replace_process suspend_model"),
        (EngineFault(), LOADING, "RESUME crash back_off replace_process"),
        (WorkerSilent(), LOADING, "RESUME lease_expired replace_process"),
        # In low-memory mode it is the job's fault, and the model stays on offer.
        (load_error(OSError()), LOW_MEMORY_LOAD, "RESUME crash fails_at_3 replace_process"),
        (load_error(OutOfMemory()), LOW_MEMORY_LOAD, "FAIL out_of_memory replace_process"),
        (ProcessLost(), LOW_MEMORY_LOAD, "RESUME crash fails_at_3 replace_process"),
        (WorkerSilent(), LOW_MEMORY_LOAD, "RESUME lease_expired fails_at_3 replace_process"),
        # A rendered job outlasts many deaths of control workers, but not a bug that it meets every time.
        (ProcessLost(), ASSEMBLING, "RESUME crash fails_at_30 back_off replace_process"),
        (WorkerSilent(), ASSEMBLING, "RESUME lease_expired fails_at_30 back_off replace_process"),
        (KeyError(), ASSEMBLING, "RESUME crash fails_at_3 replace_process"),
        # A job is not blamed for the other job in its process.
        (Bystander(), {}, "RESUME crash"),
        (ProcessLost(), {"finishing": True}, "RESUME crash"),
        (EngineFault(), {"finishing": True}, "RESUME crash"),
        # A stop decides the job's fate, and leaves the worker's as it was.
        (EngineFault(), {"stop": StopReason.REVOKED}, "CANCEL crash fails_at_3 replace_process"),
        (EngineFault(), {"stop": StopReason.YIELD}, "RESUME yield replace_process"),
        (ProcessLost(), {"stop": StopReason.YIELD}, "RESUME yield replace_process"),
        (JobFailed("invalid_output", "NaN."), {"stop": StopReason.YIELD}, "FAIL invalid_output"),
    ],
)
def test_the_table_of_errors(error, situation, expected):
    assert summary(error, situation) == expected
