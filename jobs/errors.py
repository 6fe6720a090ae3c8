"""Errors, sorted by whose fault they are. `rules/verdicts.py` says what each one does to a job."""

import errno
from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum

from jobs.redaction import redact


class LongtakeError(Exception):
    """An error whose message is written for the user."""


class ConfigurationError(LongtakeError):
    """The operator's settings, catalog or schema are wrong."""


class InvalidRequest(LongtakeError):
    """The request is refused at submit, and nothing is stored."""

    def __init__(
        self, param: str | None, message: str, code: str = "invalid_value", *, entry: int | None = None
    ) -> None:
        """If the field is a list, `entry` is the one at fault, from 1."""
        super().__init__(message)
        self.param = param
        self.code = code
        self.entry = entry


@dataclass(frozen=True)
class Problem:
    """What is wrong with one row of a batch. `job` counts from 1; `line` is for rows that came from a file."""

    job: int | None
    line: int | None
    column: str | None
    message: str

    def __str__(self) -> str:
        place = f"Line {self.line}" if self.line else f"Job {self.job}"
        return f"{place}{f', column {self.column}' if self.column else ''}: {self.message}"


class InvalidBatch(InvalidRequest):
    QUOTED = 20

    def __init__(self, problems: Iterable[Problem], default: str | None = None) -> None:
        """Keeps only the first problem of each cell, because any others follow from it.

        `default` is the field of the batch's `defaults` that has caused them all, if one has.
        """
        self.default = default
        first: dict[object, Problem] = {}
        for problem in problems:
            first.setdefault((problem.line or -(problem.job or 0), problem.column), problem)
        self.problems = sorted(first.values(), key=lambda problem: problem.line or problem.job or 0)
        count = len(self.problems)
        lines = [
            f"Nothing was stored. The batch has {count} problem{'s' * (count > 1)}:",
            *self.problems[: self.QUOTED],
        ]
        lines += ["The error's `problems` has the rest."] if count > self.QUOTED else []
        super().__init__("jobs", "\n".join(map(str, lines)), "invalid_batch")


class BatchChanged(InvalidRequest):
    def __init__(self) -> None:
        super().__init__(None, "Another request has changed the batch meanwhile. Try again.", "batch_changed")


class QueueFull(LongtakeError):
    """The request is refused for now, and nothing is stored."""


class QuotaExceeded(QueueFull):
    """`seconds` is the time after which another try may help, or None if none will."""

    def __init__(self, quota: str, message: str, seconds: int | None) -> None:
        super().__init__(message)
        self.quota = quota
        self.seconds = seconds


class JobDeleted(InvalidRequest):
    def __init__(self, job_id: str) -> None:
        super().__init__(None, f"{job_id} has just been deleted.", "video_not_found")


class Pruned(InvalidRequest):
    def __init__(self, job_id: str) -> None:
        message = (
            f"{job_id} was pruned, so no branch can keep a part of it. You can still download it, put it into a film, "
            "continue it in a new job by giving its id as `input_reference`, or redo it whole with `from_seconds` 0."
        )
        super().__init__(None, message, "pruned")


class UnreadableMedia(LongtakeError):
    """A user's file is no image or video that we read. The message is written to follow "The file"."""

    def __init__(self, cause: str, code: str = "unreadable_input") -> None:
        super().__init__(cause)
        self.code = code


class JobFailed(LongtakeError):
    """Rendering showed that the request itself is at fault, so another try would end the same way."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code


class OutOfMemory(LongtakeError):
    """The device or the host could not hold a segment."""


class OutOfMemoryOnRanks(OutOfMemory):
    """The same, in the middle of a pass that several devices share. They cannot find each other again."""


class EngineFault(LongtakeError):
    """The process can no longer be trusted, as after a CUDA fault."""


class ModelUnavailable(LongtakeError):
    """This worker cannot download, load or run the model."""


class ProcessLost(LongtakeError):
    """The process that ran the attempt died, or hung past a deadline."""


class WorkerSilent(ProcessLost):
    """The attempt's lease ran out, because its worker is dead, frozen or cut off."""


class Bystander(ProcessLost):
    """The attempt's process was killed because of another job that ran in it."""


class PlanTooNew(LongtakeError):
    """A newer version of Longtake has stored settings in the job's plan that this process does not know."""

    def __init__(self, fields: Iterable[str]) -> None:
        super().__init__(
            f"The job has settings that this version of Longtake does not know: {', '.join(fields)}. "
            "Upgrade every worker and API process."
        )


class StopReason(StrEnum):
    REVOKED = "revoked"  # The attempt's token is void, or must become void.
    YIELD = "yield"  # The attempt must save what it has, and give the job back.


class Stopped(LongtakeError):
    """The attempt was told to stop."""

    def __init__(self, reason: StopReason) -> None:
        super().__init__(f"Stopped: {reason}.")
        self.reason = reason


class FencedOut(Stopped):
    """The database has refused one of the attempt's writes."""

    def __init__(self) -> None:
        super().__init__(StopReason.REVOKED)


class Rewind(LongtakeError):
    """This segment's objects are damaged, and those before it are good."""

    def __init__(self, segment: int, cause: str) -> None:
        super().__init__(cause)
        self.segment = segment


class ServiceError(LongtakeError):
    """The database, the broker or the storage is down, full or refusing."""

    def __init__(self, service: str, cause: object) -> None:
        first_line = redact(str(cause)).strip().partition("\n")[0] or type(cause).__name__
        super().__init__(f"The {service} is unavailable: {first_line}")
        self.service = service


class NoAnswer(ServiceError):
    """A service has taken a request, and has neither done nor refused it in time."""


class DiskFault(ServiceError):
    """This process's own disk is full or broken. Other processes may be well, so waiting here is of no use."""

    def __init__(self, whose: str, cause: object) -> None:
        super().__init__(f"{whose}'s disk", cause)


class DatabaseBehind(LongtakeError):
    """The storage's marker has a stamp that the database does not know."""

    def __init__(self, preface: str = "") -> None:
        super().__init__(
            f"{preface}The database is behind its storage, as it is after a restore from a backup, so nothing is "
            "deleted. If this is the live database, run `longtake recover`. If it is a copy, do not."
        )


class DamagedObject(LongtakeError):
    """A committed object is missing, or is not what its row says."""


def full_disk_behind(error: BaseException | None) -> OSError | None:
    """Finds a full disk among an error's causes. Libraries report one in many ways, often as damage to their input."""
    while error is not None:
        if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
            return error
        error = error.__cause__
    return None


def describe(error: BaseException) -> str:
    """Returns the error as text that has no secrets, is of bounded length, and fits into any database."""
    text = str(error) if isinstance(error, LongtakeError) else f"{type(error).__name__}: {error}"
    return redact(text).replace("\0", "").encode(errors="replace").decode()[:1000]
