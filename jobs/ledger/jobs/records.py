"""Rows, as the rest of the program sees them."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Any, TypeVar

from pydantic import BaseModel, Field, ValidationError
from sqlalchemy import Row

from jobs.catalog.recipe import Recipe
from jobs.errors import InvalidRequest, PlanTooNew
from jobs.planning.kind import Plan, Stage
from jobs.planning.kinds import read_plan
from jobs.planning.request import Priority

P = TypeVar("P", bound=Plan)


class Status(StrEnum):
    QUEUED = "queued"  # No worker has claimed the job yet.
    IN_PROGRESS = "in_progress"  # A worker has claimed it at least once. It may be waiting to resume.
    COMPLETED = "completed"  # Its video can be downloaded. Like the two endings below, this never changes.
    FAILED = "failed"
    CANCELLED = "cancelled"


class Phase(StrEnum):
    """What an unfinished job is doing within its stage."""

    WAITING = "waiting"  # It waits for a worker, for another job, or for its back-off to pass.
    PAUSED = "paused"  # Its batch is paused, so it is not dispatched.
    LOADING = "loading"  # A GPU worker has claimed it, and gets the model ready.
    RENDERING = "rendering"  # The worker renders segments, or writes the last ones.
    ASSEMBLING = "assembling"  # A control worker has claimed it, and joins the segments, or makes the film.


@dataclass(frozen=True)
class Job:
    # Jobs are numbered in the order of their submission.
    number: int
    id: str
    owner: str
    plan: Plan
    # The stored plan has these fields too. Such a job can be shown and cancelled here, but not run or branched.
    unknown_fields: tuple[str, ...]
    name: str | None
    metadata: dict[str, Any]
    priority: Priority
    request_digest: str
    webhook_url: str | None
    # This is the client's own name for the person that the job is for.
    user: str | None
    batch_id: str | None
    # A take has the key of its shot.
    shot: int | None

    status: str
    phase: str | None
    wait_reason: str | None
    error_code: str | None
    error_message: str | None
    created_at: float
    completed_at: float | None
    take: int

    stage: Stage
    # The token names the one attempt that may write to this job. A job without one waits for a slot, or has ended.
    token: str | None
    # These are set while a worker holds the claim.
    worker: str | None
    claimant: str | None
    claimed_at: float | None
    # A paused job is not dispatched.
    paused: bool
    # This says why the current attempt is asked to give the job back: "paused" or "preempted".
    yield_reason: str | None

    attempts: int
    # This is true once the current attempt has committed a segment or a checkpoint.
    progressed: bool
    # These count, since the last commit, the attempts that crashed, that hung, and after which the job backed off.
    crashes: int
    hangs: int
    waits: int
    rewinds: int
    low_memory: bool

    segments_done: int
    progress: int
    segment: int | None
    step: int | None
    eta_seconds: float | None
    gpu_seconds: float
    charged_seconds: float
    # This is what the charged seconds have cost, and the price of the worker that rendered last.
    charged_cost: float
    price_per_hour: float | None
    # Its segments and carries have been dropped, and only its video and its inputs are left.
    pruned: bool
    # Workers have found these, beside the warnings in its plan.
    warnings: list[str] | None
    # For each model from the hub that has rendered a part of it, this has the commit that was loaded last.
    model_commits: dict[str, str] | None
    # A later attempt keeps to this, where its worker can.
    recipe: Recipe | None
    # Its first model has done its part, and it waits for a worker to go on with the second.
    handed_over: bool

    @classmethod
    def from_row(cls, row: Row[*tuple[Any, ...]], plan: dict[str, Any] | None = None) -> "Job":
        """`plan` is for a row that was read without it."""
        columns = row._mapping
        values = {name: columns[name] for name in cls.__dataclass_fields__ if name in columns}
        values["plan"], values["unknown_fields"] = _read_plan(plan or row.plan)
        values["recipe"] = row.recipe and Recipe.model_validate(row.recipe)
        values["stage"] = Stage(row.stage)
        return cls(**values)

    def plan_as(self, wanted: type[P]) -> P:
        """This is for code that serves only one kind of job."""
        if not isinstance(self.plan, wanted):
            raise InvalidRequest(
                None, f"{self.id} is a {self.plan.KIND.name}, and this is only for a {wanted.KIND.name}."
            )
        return self.plan

    def check_plan_is_known(self) -> None:
        """Call this before running or copying the plan, which would silently leave its unknown fields out."""
        if self.unknown_fields:
            raise PlanTooNew(self.unknown_fields)

    @property
    def ended(self) -> bool:
        return self.completed_at is not None

    @property
    def cost(self) -> float:
        return self.charged_cost + (self.gpu_seconds - self.charged_seconds) * (self.price_per_hour or 0) / 3600


def _read_plan(stored: dict[str, Any]) -> tuple[Plan, tuple[str, ...]]:
    try:
        return read_plan(stored), ()
    except ValidationError as error:
        unknown = tuple(".".join(map(str, problem["loc"])) for problem in error.errors())
        return read_plan(stored, extra="ignore"), unknown


@dataclass(frozen=True)
class State:
    """As much of a job as is needed to wait for it. Unlike the whole job, it is never large."""

    status: str
    phase: str | None
    error_code: str | None
    error_message: str | None
    owner: str
    batch_id: str | None = None

    @property
    def ended(self) -> bool:
        return self.status not in (Status.QUEUED, Status.IN_PROGRESS)


@dataclass(frozen=True)
class Message:
    """What the broker carries to one worker's inbox. The token is the Celery task id."""

    job_id: str
    token: str
    stage: Stage
    worker: str


@dataclass(frozen=True)
class Lease:
    must_yield: bool


class About(BaseModel):
    """What a worker runs on."""

    version: str | None = Field(None, description="Of Longtake")
    card: str | None = Field(None, description="Its GPU, if it has one")
    memory_bytes: int | None = Field(None, description="Of its GPU, in all")
    gpus: int = Field(1, description="How many such cards it has")
    price_per_hour: float | None = None
    machine: str | None = Field(None, description="The name that `longtake fleet` has given its machine")
    placement: str | None = Field(None, description="Of the model that it loaded last")
    commit: str | None = Field(None, description="Of that model, if it comes from the hub")
    recipe: Recipe | None = Field(None, description="How it runs that model")

    @property
    def hardware(self) -> str:
        """Workers with the same of this are taken to be equally fast."""
        return f"{self.gpus} × {self.card or 'CPU'}"


class Usage(BaseModel):
    """How much a worker's device has worked since the worker started."""

    # This is the time inside the pipeline, in all and as a share of the last minute.
    busy_seconds: float = 0
    busy_share: float = 0
    # This is the time that its jobs were charged for.
    job_seconds: float = 0
    # For each model, this holds the number of computed steps and their seconds.
    steps: dict[str, tuple[int, float]] = {}


@dataclass(frozen=True)
class Progress:
    percent: int = 0
    segment: int | None = None
    step: int | None = None
    eta_seconds: float | None = None
    gpu_seconds: float = 0
