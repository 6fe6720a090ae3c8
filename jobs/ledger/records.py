"""Rows, as the rest of the program sees them."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from pydantic import BaseModel
from sqlalchemy import Row

from jobs.planning.plan import Plan
from jobs.planning.request import Priority

ASSEMBLE_QUEUE = "assemble"
# 0 is the highest. Within a priority, a job that resumes goes two higher, and one that was passed over one higher.
BROKER_PRIORITIES = {"high": 2, "normal": 5, "low": 8}


def gpu_queue(model_id: str) -> str:
    return f"gpu.{model_id}"


class Status(StrEnum):
    QUEUED = "queued"  # Never claimed.
    IN_PROGRESS = "in_progress"  # Claimed at least once; also while it waits to resume.
    COMPLETED = "completed"
    FAILED = "failed"
    CANCELLED = "cancelled"


class Phase(StrEnum):
    WAITING = "waiting"
    PAUSED = "paused"
    LOADING = "loading"
    RENDERING = "rendering"
    ASSEMBLING = "assembling"


@dataclass(frozen=True)
class Job:
    # The order of submission.
    number: int
    id: str
    plan: Plan
    name: str | None
    metadata: dict[str, Any]
    priority: Priority
    request_digest: str
    webhook_url: str | None
    # The shot that it is, or was, from 1.
    batch_id: str | None
    position: int | None

    status: str
    phase: str | None
    wait_reason: str | None
    error_code: str | None
    error_message: str | None
    created_at: float
    completed_at: float | None

    # The queue is also the stage: the model's queue until the last segment commits, then ASSEMBLE_QUEUE.
    queue: str
    broker_priority: int
    # Names the one dispatch that may write to this job. Unset, the job waits to be dispatched, or has ended.
    token: str | None
    worker: str | None
    # A paused job is not dispatched.
    paused: bool
    # Why the current attempt is asked to give the job back: "paused" or "preempted".
    yield_reason: str | None

    attempts: int
    # Whether the current attempt has committed a segment or a checkpoint.
    progressed: bool
    # Since the last commit: attempts that crashed, and give-backs for a service or a model.
    crashes: int
    waits: int
    rewinds: int
    low_memory: bool

    segments_done: int
    progress: int
    segment: int | None
    step: int | None
    eta_seconds: float | None
    gpu_seconds: float

    @classmethod
    def from_row(cls, row: Row[Any]) -> "Job":
        columns = row._mapping
        values = {name: columns[name] for name in cls.__dataclass_fields__}
        values["plan"] = Plan.model_validate(row.plan)
        return cls(**values)

    @property
    def ended(self) -> bool:
        return self.completed_at is not None


@dataclass(frozen=True)
class Message:
    """What the broker carries. The token is the Celery task id."""

    job_id: str
    token: str
    queue: str
    broker_priority: int


@dataclass(frozen=True)
class Lease:
    must_yield: bool


class Usage(BaseModel):
    """Of a worker's device, since the worker started."""

    # Inside the pipeline, and its share of the last minute.
    busy_seconds: float = 0
    busy_share: float = 0
    # By model: the computed steps, and their seconds.
    steps: dict[str, tuple[int, float]] = {}


@dataclass(frozen=True)
class Progress:
    percent: int = 0
    segment: int | None = None
    step: int | None = None
    eta_seconds: float | None = None
    gpu_seconds: float = 0
