"""A job, as clients see it."""

from collections.abc import Sequence
from typing import Any, Literal, get_origin

from pydantic import BaseModel, Field, create_model

from jobs.api.views.money import Cost
from jobs.api.views.places import places_of, wait_reason_of
from jobs.catalog.recipe import Recipe
from jobs.ledger.batches.takes import TakePlace, out_of_date_among, places_of_takes
from jobs.ledger.fleet.forecast import Place
from jobs.ledger.jobs.needs import Awaited, awaited_by
from jobs.ledger.jobs.records import Job, Phase, Status
from jobs.ledger.jobs.retention import expiries
from jobs.planning.batch.shots import shot_id
from jobs.planning.fields import Shape
from jobs.planning.film.rates import as_number
from jobs.planning.film.request import FilmFormat, Fit, Motion
from jobs.planning.inputs import MediaType
from jobs.planning.kind import Stage
from jobs.planning.kinds import KindName
from jobs.planning.request import VIDEO_FIELDS, LoraChoice, Priority
from jobs.planning.video.plan import Sampling, format_seconds
from jobs.runtime.services import Services

# The job object shows these request fields under another name.
SHOWN_AS = {"width": "size", "height": "size"}
AWAITED_SHOWN = 100


class InputView(BaseModel):
    type: MediaType
    size: str = Field(description="It is 0x0 while a still of its batch is unfinished")
    seconds: float | None
    sha256: str | None = Field(description="Null while the job that gives this video is unfinished")


class JobError(BaseModel):
    code: str
    message: str


class TimelineView(BaseModel):
    at: float
    prompt: str


class SeedView(BaseModel):
    at: float
    seed: int


class KeyframeView(BaseModel):
    at: float
    image: InputView


class FilmView(BaseModel):
    clips: int
    crossfade: float = Field(description="In seconds, as it took effect")
    soundtrack: InputView | None
    format: FilmFormat
    version: str
    rate: str = Field(description="The exact `fps`, such as 25 or 30000/1001")
    asked_size: str | None = Field(description="Null if the film follows its clips in this")
    asked_fps: int | str | None = Field(description="Null if the film follows its clips in this")
    fit: Fit
    motion: Motion
    soundtrack_gain_db: float
    loudness: float | None
    subtitles: InputView | None = Field(description="The uploaded file")
    has_subtitles: bool = Field(description="From that file, or from its clips")


class _Summary(BaseModel):
    id: str
    object: Literal["video"] = "video"
    kind: KindName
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
    wait_reason: str | None = Field(
        description="Why the job is held up, if a fault, a cap, another job or a lack of workers is the cause"
    )
    seed: int = Field(description="In a branch with a new seed, that one")
    fps: int | float = Field(description="Only a film's can be other than whole")
    num_frames: int


class _Details(BaseModel):
    branched_from: str | None
    from_seconds: float | None = Field(description="Where a branch leaves the old job, as it took effect")
    remixed_from_video_id: str | None = Field(description="`branched_from`, if nothing was kept")
    negative_prompt: str
    timeline: list[TimelineView] = Field(description="The changes of prompt, at the times in effect")
    seeds: list[SeedView] = Field(description="Each seed with the time from which it holds. A redo can add one")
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
    cost: Cost
    warnings: list[str]
    model_commits: dict[str, str] = Field(description="The commit of each model from the hub that has rendered it")
    recipe: Recipe | None = Field(
        description="How it is rendered, once it has started. The `speed` fast changes the picture."
    )
    batch_id: str | None
    batch_position: int | None = Field(description="Its shot's position, from 1. Null while that is set aside")
    shot_id: str | None = Field(description="The shot that it is a take of. This never changes")
    shot_name: str | None = Field(description="The `name` in its shot's row")
    take: int = Field(description="Its number among its shot's takes, or in its family of branches. This never changes")
    picked: bool = Field(description="Whether it fills a shot of its batch")
    out_of_date: bool = Field(
        description="Whether it was made from a take that no longer fills its shot, or from an older cut"
    )
    waits_for: list[str] = Field(description=f"The first {AWAITED_SHOWN} of the unfinished jobs whose videos it needs")
    film: FilmView | None
    name: str | None
    webhook_url: str | None
    owner: str
    user: str | None
    max_gpu_seconds: float | None
    pruned: bool = Field(description="Whether its segments have been dropped, so that no branch can keep them")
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


# A job has every field, because clients print them. One that its kind lacks is an empty value of the same type.
_EMPTY: dict[str, Any] = {
    name: plain()
    if (plain := get_origin(field.annotation) or field.annotation) in (str, int, float, bool, list)
    else None
    for name, field in Video.model_fields.items()
    if field.is_required()
}


def view_jobs(services: Services, jobs: Sequence[Job]) -> list[Video]:
    places = places_of(services, jobs)
    keep_seconds = services.settings.retention_seconds
    expiry = expiries(services.db, jobs, keep_seconds) if keep_seconds else {}
    waiting = [job.id for job in jobs if job.stage == Stage.WAIT and not job.ended]
    awaited = awaited_by(services.db, waiting) if waiting else {}
    takes, out_of_date = places_of_takes(services.db, jobs), out_of_date_among(services.db, jobs)
    return [
        Video.model_validate(
            _EMPTY
            | job.plan.described()
            | _progress(job, places.get(job.id))
            | _take_fields(job, takes.get(job.id, TakePlace()))
            | {
                "expires_at": int(expiry[job.id]) if job.id in expiry else None,
                "wait_reason": _waits_for(awaited[job.id]) if job.id in awaited else wait_reason_of(services, job),
                "waits_for": [each.id for each in awaited.get(job.id, [])[:AWAITED_SHOWN]],
                "out_of_date": job.id in out_of_date,
            }
        )
        for job in jobs
    ]


def view_job(services: Services, job: Job) -> Video:
    return view_jobs(services, [job])[0]


def _progress(job: Job, place: Place | None) -> dict[str, Any]:
    """Returns the fields that all kinds fill in alike."""
    eta_seconds = place.eta_seconds if place else job.eta_seconds
    plan, origin = job.plan, job.plan.origin
    as_stored = (
        "id",
        "progress",
        "priority",
        "segments_done",
        "segment",
        "step",
        "attempts",
        "batch_id",
        "name",
        "take",
    )
    return {name: getattr(job, name) for name in (*as_stored, "webhook_url", "owner", "user", "pruned", "metadata")} | {
        "kind": plan.KIND.name,
        "model": plan.label,
        "fps": as_number(plan.fps),
        "status": Status(job.status),
        "seconds": format_seconds(plan.seconds),
        "size": f"{plan.width}x{plan.height}",
        "created_at": int(job.created_at),
        "completed_at": None if job.completed_at is None else int(job.completed_at),
        "error": JobError(code=job.error_code, message=job.error_message or "") if job.error_code else None,
        "phase": Phase(job.phase) if job.phase else None,
        "num_frames": plan.num_frames,
        "branched_from": origin.job_id if origin else None,
        "from_seconds": plan.time_of(plan.start_of(origin.segment)) if origin else None,
        "remixed_from_video_id": origin.job_id if origin and not origin.segment else None,
        "segments_total": plan.segments_total,
        "queue_position": place.position if place else None,
        "eta_seconds": None if eta_seconds is None else round(eta_seconds, 1),
        "gpu_seconds": round(job.gpu_seconds, 2),
        "cost": job.cost,
        "recipe": job.recipe,
        "model_commits": job.model_commits or {},
        "warnings": [*plan.warnings, *(job.warnings or ())],
    }


def _take_fields(job: Job, place: TakePlace) -> dict[str, Any]:
    own = shot_id(job.batch_id, job.shot) if job.batch_id and job.shot else None
    return {"shot_id": own, "shot_name": place.shot_name, "batch_position": place.position, "picked": place.picked}


def _waits_for(awaited: Sequence[Awaited]) -> str:
    more = f", and for {len(awaited) - 1} more" * (len(awaited) > 1)
    return f"It waits for {awaited[0].label}{more}."
