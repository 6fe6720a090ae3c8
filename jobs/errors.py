"""Errors, sorted by whose fault they are. `attempt/outcome.py` says what each one does to a job."""

from collections.abc import Iterable
from dataclasses import dataclass

from jobs.redaction import redact


class LongtakeError(Exception):
    """An error whose message is written for the user."""


class ConfigurationError(LongtakeError):
    """The operator's settings, catalog or schema are wrong."""


class InvalidRequest(LongtakeError):
    """Refused at submit; nothing is stored."""

    def __init__(self, param: str | None, message: str, code: str = "invalid_value") -> None:
        super().__init__(message)
        self.param = param
        self.code = code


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

    def __init__(self, problems: Iterable[Problem]) -> None:
        """Of a row's problems in one column, keeps the first: the others follow from it."""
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


class QueueFull(LongtakeError):
    """Refused for now; nothing is stored."""


class UnreadableMedia(LongtakeError):
    """A user's file is no image or video that we read. The message goes on from "The file"."""

    def __init__(self, cause: str, code: str = "unreadable_input") -> None:
        super().__init__(cause)
        self.code = code


class JobFailed(LongtakeError):
    """The request's fault, found while rendering. Another try would end the same way."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code


class OutOfMemory(LongtakeError):
    """The device or the host could not hold a segment."""


class EngineFault(LongtakeError):
    """The process can no longer be trusted, as after a CUDA fault."""


class ModelUnavailable(LongtakeError):
    """This worker cannot download, load or run the model."""


class ServiceError(LongtakeError):
    """The database, the broker or the storage is down, full or refusing."""

    def __init__(self, service: str, cause: object) -> None:
        first_line = redact(str(cause)).strip().partition("\n")[0] or type(cause).__name__
        super().__init__(f"The {service} is unavailable: {first_line}")
        self.service = service


class DamagedObject(LongtakeError):
    """A committed object is missing, or is not what its row says."""


def describe(error: BaseException) -> str:
    """One bounded piece of text that any database accepts."""
    text = str(error) if isinstance(error, LongtakeError) else f"{type(error).__name__}: {error}"
    return redact(text).replace("\0", "").encode(errors="replace").decode()[:1000]
