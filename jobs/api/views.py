"""A job, as clients see it."""

from collections.abc import Sequence
from typing import Any, Generic, Literal, Self, TypeVar

from pydantic import BaseModel, Field, create_model

from jobs.api.places import places_of, wait_reason_of
from jobs.ledger.forecast import Place
from jobs.ledger.records import Job, Phase, Status
from jobs.ledger.retention import expiries
from jobs.planning.fields import Shape
from jobs.planning.inputs import Input, Inputs, MediaType, Role
from jobs.planning.plan import Sampling, format_seconds
from jobs.planning.request import VIDEO_FIELDS, LoraChoice, Priority
from jobs.runtime.services import Services

T = TypeVar("T")

# The job object shows these request fields under another name.
SHOWN_AS = {"width": "size", "height": "size"}


class Page(BaseModel, Generic[T]):
    object: Literal["list"] = "list"
    data: list[T]
    has_more: bool
    first_id: str | None
    last_id: str | None

    @classmethod
    def of(cls, data: list[Any], *, has_more: bool) -> Self:
        first_id, last_id = (data[0].id, data[-1].id) if data else (None, None)
        return cls(data=data, has_more=has_more, first_id=first_id, last_id=last_id)


class InputView(BaseModel):
    type: MediaType
    size: str
    seconds: float | None
    sha256: str


class JobError(BaseModel):
    code: str
    message: str


class TimelineView(BaseModel):
    at: float
    prompt: str


class KeyframeView(BaseModel):
    at: float
    image: InputView


class _Summary(BaseModel):
    id: str
    object: Literal["video"] = "video"
    model: str
    prompt: str
    status: Status
    progress: int = Field(description="0 to 100; never falls")
    seconds: str
    size: str
    created_at: int
    completed_at: int | None
    expires_at: int | None = Field(
        description="When it will be deleted, if it has ended and the operator has set a time"
    )
    error: JobError | None
    phase: Phase | None
    wait_reason: str | None = Field(description="Why the job is held up, if a fault or a lack of workers is the cause")
    seed: int = Field(description="In a branch with a new seed, that one")
    fps: int
    num_frames: int


class _Details(BaseModel):
    branched_from: str | None
    from_seconds: float | None = Field(description="Where a branch leaves the old job, as it took effect")
    remixed_from_video_id: str | None = Field(description="`branched_from`, if nothing was kept")
    negative_prompt: str
    timeline: list[TimelineView] = Field(description="The changes of prompt, at the times in effect")
    keyframes: list[KeyframeView] = Field(description="In order, at the times in effect")
    loras: list[LoraChoice] = Field(description="All that the request chose. `lora` is set only if that is one")
    priority: Priority
    segments_done: int
    segments_total: int
    segment: int | None = Field(description="The segment being rendered, from 0")
    step: int | None = Field(description="Its finished steps")
    attempts: int
    queue_position: int | None = Field(description="From 1; null unless the job waits for a GPU, or far back")
    eta_seconds: float | None = Field(description="Until it ends, its wait included")
    gpu_seconds: float
    warnings: list[str]
    batch_id: str | None
    batch_position: int | None = Field(description="The shot that it is or was, from 1")
    name: str | None
    webhook_url: str | None
    metadata: dict[str, Any]


def _derived_fields() -> dict[str, Any]:
    """The types of the request's inputs and sampling settings, for those that are not declared above."""
    declared = {*_Summary.model_fields, *_Details.model_fields, *SHOWN_AS}
    types: dict[str, Any] = {}
    for name, field in VIDEO_FIELDS.items():
        if field.shape == Shape.INPUT:
            types[name] = list[InputView] if field.is_list else InputView | None
        elif name in Sampling.model_fields and name not in declared:
            types[name] = Sampling.model_fields[name].annotation
    return types


_Settings = create_model("_Settings", **_derived_fields())


# Pydantic lists the fields of the last base first, so a reply starts with the summary.
class Video(_Details, _Settings, _Summary):
    pass


_SHOWN = set(Video.model_fields)


def view_jobs(services: Services, jobs: Sequence[Job]) -> list[Video]:
    places = places_of(services, jobs)
    keep_seconds = services.settings.retention_seconds
    expiry = expiries(services.db, jobs, keep_seconds) if keep_seconds else {}
    return [_view(job, places.get(job.id), expiry.get(job.id), wait_reason_of(services, job)) for job in jobs]


def view_job(services: Services, job: Job) -> Video:
    return view_jobs(services, [job])[0]


def _view(job: Job, place: Place | None, expires_at: float | None, wait_reason: str | None) -> Video:
    eta_seconds = place.eta_seconds if place else job.eta_seconds
    plan, origin = job.plan, job.plan.origin
    return Video(
        id=job.id,
        model=plan.model,
        prompt=plan.prompts[0][1],
        status=Status(job.status),
        progress=job.progress,
        seconds=format_seconds(plan.num_frames / plan.fps),
        size=f"{plan.width}x{plan.height}",
        created_at=int(job.created_at),
        completed_at=None if job.completed_at is None else int(job.completed_at),
        expires_at=int(expires_at) if expires_at else None,
        error=JobError(code=job.error_code, message=job.error_message or "") if job.error_code else None,
        phase=Phase(job.phase) if job.phase else None,
        wait_reason=wait_reason,
        seed=plan.seeds[-1][1],
        num_frames=plan.num_frames,
        **plan.sampling.model_dump(include=_SHOWN - {"loras"}),
        loras=list(plan.sampling.all_loras),
        **_input_views(plan.inputs, plan.fps),
        branched_from=origin.job_id if origin else None,
        from_seconds=plan.start_of(origin.segment) / plan.fps if origin else None,
        remixed_from_video_id=origin.job_id if origin and not origin.segment else None,
        timeline=[TimelineView(at=plan.start_of(index) / plan.fps, prompt=text) for index, text in plan.prompts[1:]],
        priority=job.priority,
        segments_done=job.segments_done,
        segments_total=plan.segments_total,
        segment=job.segment,
        step=job.step,
        attempts=job.attempts,
        queue_position=place.position if place else None,
        eta_seconds=None if eta_seconds is None else round(eta_seconds, 1),
        gpu_seconds=round(job.gpu_seconds, 2),
        warnings=list(plan.warnings),
        batch_id=job.batch_id,
        batch_position=job.position,
        name=job.name,
        webhook_url=job.webhook_url,
        metadata=job.metadata,
    )


def _input_views(inputs: Inputs, fps: int) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for role in Role:
        views = [_input_view(given) for given in inputs.with_role(role)]
        fields[role.value] = views if VIDEO_FIELDS[role].is_list else next(iter(views), None)
    timed = sorted((entry for entry in inputs.root if entry.role == Role.KEYFRAME), key=lambda entry: entry.frame or 0)
    keyframes = [KeyframeView(at=(entry.frame or 0) / fps, image=_input_view(entry.input)) for entry in timed]
    return fields | {Role.KEYFRAME.value: keyframes}


def _input_view(given: Input) -> InputView:
    media = given.media
    seconds = round(media.seconds, 3) if media.type != "image" else None
    return InputView(type=media.type, size=f"{media.width}x{media.height}", seconds=seconds, sha256=given.item.sha256)
