"""A batch, as clients see it."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, Literal

from pydantic import BaseModel, Field

from jobs.api.views.films import FilmPreview, preview_film, warnings_of_time
from jobs.api.views.money import Cost
from jobs.api.views.places import owner_named, recent_rivalry
from jobs.ledger.batches.queries import Batch
from jobs.ledger.fleet import forecast
from jobs.ledger.fleet.speeds import known_speeds
from jobs.ledger.jobs.records import Status
from jobs.planning.batch.board import Board
from jobs.planning.batch.manifest import file_names
from jobs.planning.batch.revision import ChangedShot, Revision, Summary
from jobs.planning.batch.rows import Planned
from jobs.planning.batch.shots import shot_id
from jobs.planning.inputs import InputRole
from jobs.planning.needs import is_still
from jobs.planning.still import StillPlan
from jobs.planning.video.plan import format_seconds
from jobs.runtime.services import Services

PREVIEWED_JOBS = 100


class VersionView(BaseModel):
    version: str
    id: str
    status: Status
    last_status: Status = Field(description="Differs if the last film was lost, and the one before is back")
    out_of_date: bool = Field(description="The shots or the cut have changed since the film was made")


class BatchView(BaseModel):
    id: str
    object: Literal["batch"] = "batch"
    owner: str
    name: str | None
    metadata: dict[str, Any]
    status: Literal["queued", "in_progress", "paused", "completed", "cancelled"] = Field(
        description="completed means that every job has ended; `counts` says how"
    )
    total: int
    counts: dict[str, int] = Field(description="Of the jobs that fill its shots, by status. Deleted jobs are in none.")
    take_counts: dict[str, int] = Field(description="Of its other takes, by status")
    take_gpu_seconds: float
    still_counts: dict[str, int] = Field(description="Of all takes of its stills, by status")
    still_gpu_seconds: float
    stills_only: bool = Field(description="Its stills render, and its shots wait for a resume")
    storyboard: bool
    out_of_date_shots: list[int] = Field(
        description="The shots that are made from a take or a still which is no longer picked"
    )
    out_of_date_stills: list[str] = Field(description="The same for its stills, by the ids that a redo takes")
    behind_shots: list[int] = Field(description="The shots whose new take was lost, so that an older one fills them")
    draft_shots: list[int] = Field(description="The shots that fall short of `finals`")
    finals: dict[str, Any] | None = Field(description="The settings that redos have given to most of the finals")
    to_retry: dict[str, int] = Field(description="The takes and the films that a retry would go on with, by status")
    revision: int = Field(description="The number of its last revision")
    films: list[VersionView] = Field(description="The film of each version. The next four fields repeat the first")
    film_id: str | None
    film_status: Status | None
    last_film_status: Status | None
    film_out_of_date: bool
    progress: int
    eta_seconds: float | None
    gpu_seconds: float
    # It covers all its takes and stills.
    cost: Cost
    models: list[str] = Field(description="Those that unfinished jobs need")
    warnings: list[str]
    schedule_id: str | None
    webhook_url: str | None
    created_at: int
    completed_at: int | None


class PreviewedJob(BaseModel):
    file: str
    prompt: str = Field(description="As the model will get it, with the cast's descriptions")
    prompt_times: list[float] = Field(description="When its changes of prompt take effect, in seconds")
    references: int = Field(description="The number of its reference images")
    model: str
    seconds: str
    size: str
    seed: int | None = Field(description="Null if one will be drawn")
    segments: int
    takes: int


class Preview(BaseModel):
    object: Literal["batch.preview"] = "batch.preview"
    total: int = Field(description="The shots that would render")
    takes: int = Field(description="Their takes, which the next three figures cover")
    segments: int
    seconds: float
    gpu_hours: float | None = Field(description="Null until every one of the models has been timed")
    cost: Cost
    models: list[str]
    warnings: list[str]
    kept_shots: int
    removed_shots: int
    film_seconds: float | None = Field(description="The length of the film that would be made")
    films: list[FilmPreview] = Field(description="That film, and any other versions that would be ordered again")
    jobs: list[PreviewedJob] = Field(description=f"The first {PREVIEWED_JOBS}")
    still_takes: int = Field(description="The takes of stills that would render. `gpu_hours` covers them too")
    stills: list[PreviewedJob] = Field(description=f"The first {PREVIEWED_JOBS} of those stills")
    revision: int = Field(description="The batch's last revision, which this is planned from. 0 for a new batch")
    changes: Summary
    losses: list[ChangedShot] = Field(
        description="The finished shots that would be set aside, and those whose unfinished takes would be cancelled"
    )


def view_batch(services: Services, batch: Batch) -> BatchView:
    unfinished, film = batch.unfinished, next(iter(batch.films), None)
    times = [None if batch.paused else _seconds_left(services, batch, model_id) for model_id in batch.last_to_start]
    known = [time for time in times if time is not None]
    return BatchView(
        id=batch.id,
        owner=batch.owner,
        name=batch.name,
        metadata=batch.metadata or {},
        status=_status(batch, unfinished),
        total=batch.total,
        counts=batch.counts,
        take_counts=batch.take_counts,
        take_gpu_seconds=round(batch.take_gpu_seconds, 2),
        still_counts=batch.still_counts,
        still_gpu_seconds=round(batch.still_gpu_seconds, 2),
        stills_only=batch.stills_only,
        storyboard=batch.storyboard,
        out_of_date_shots=batch.out_of_date_shots,
        out_of_date_stills=[shot_id(batch.id, key) for key in batch.out_of_date_stills],
        behind_shots=batch.review.behind,
        draft_shots=batch.review.drafts,
        finals=batch.review.finals,
        to_retry={
            status: takes + sum(each.last_status == status for each in batch.films)
            for status, takes in batch.review.to_retry.items()
        },
        revision=batch.revision,
        films=[VersionView(**vars(each)) for each in batch.films],
        film_id=film.id if film else None,
        film_status=Status(film.status) if film else None,
        last_film_status=Status(film.last_status) if film else None,
        film_out_of_date=bool(film and film.out_of_date),
        progress=min(99, int(100 * batch.progress)) if unfinished else 100,
        # One worker may serve them all, so the models' times add up.
        eta_seconds=round(sum(known), 1) if times and known == times else None,
        gpu_seconds=round(batch.gpu_seconds, 2),
        cost=batch.cost,
        models=sorted(batch.last_to_start),
        warnings=batch.warnings,
        schedule_id=batch.schedule_id,
        webhook_url=batch.webhook_url,
        created_at=int(batch.created_at),
        completed_at=None if unfinished else int(batch.last_ending or batch.created_at),
    )


def preview(services: Services, revision: Revision, board: Board | None = None) -> Preview:
    speeds, plans = known_speeds(services.db), [take.planned.plan for take in revision.takes]
    models, films = sorted({plan.model for plan in plans}), [film.planned.plan for film in revision.films]
    timed = all(model_id in speeds for model_id in models)
    known = ((plan, speeds[plan.model]) for plan in plans if timed)
    estimates = [(plan.work * speed.seconds_per_work / 3600, speed.price_per_hour) for plan, speed in known]
    new: defaultdict[int, list[Planned]] = defaultdict(list)
    for take in revision.takes:
        new[take.shot].append(take.planned)
    shots = {**(board.shots if board else {}), **{shot.key: shot for shot in revision.shots}}
    keys = [key for key in revision.positions if not is_still(key)]
    stills = [new[key] for key in revision.positions if is_still(key) and key in new][:PREVIEWED_JOBS]
    still_files = file_names([(takes[0].name, takes[0].plan.prompts[0][1]) for takes in stills], "png")
    videos = [plan for plan in plans if not isinstance(plan, StillPlan)]
    labels = [
        (new[key][0].name, new[key][0].plan.prompts[0][1]) if key in new else (shots[key].row.name, "") for key in keys
    ]
    rendered = [(file, new[key]) for file, key in zip(file_names(labels), keys, strict=True) if key in new]
    return Preview(
        total=len(rendered),
        takes=len(videos),
        segments=sum(plan.segments_total for plan in videos),
        seconds=round(sum(plan.seconds for plan in plans), 3),
        gpu_hours=sum(hours for hours, _ in estimates) if timed else None,
        cost=sum(hours * (price or 0) for hours, price in estimates) if timed else None,
        models=models,
        warnings=[*revision.warnings, *(warning for film in films for warning in warnings_of_time(film))],
        kept_shots=len(keys) - len(rendered),
        removed_shots=revision.summary.counts.get("set_aside", 0),
        film_seconds=round(films[0].seconds, 3) if films else None,
        films=list(map(preview_film, films)),
        jobs=[_previewed_job(file, takes) for file, takes in rendered[:PREVIEWED_JOBS]],
        still_takes=len(plans) - len(videos),
        stills=list(map(_previewed_job, still_files, stills)),
        revision=revision.based_on,
        changes=revision.summary,
        losses=list(revision.losses),
    )


def _previewed_job(file: str, takes: Sequence[Planned]) -> PreviewedJob:
    plan = takes[0].plan
    return PreviewedJob(
        file=file,
        prompt=plan.prompts[0][1],
        prompt_times=[plan.time_of(plan.start_of(index)) for index, _ in plan.prompts[1:]],
        references=len(plan.inputs.with_role(InputRole.REFERENCE)),
        model=plan.model,
        seconds=format_seconds(plan.seconds),
        size=f"{plan.width}x{plan.height}",
        seed=takes[0].given_seed,
        segments=plan.segments_total,
        takes=len(takes),
    )


def _seconds_left(services: Services, batch: Batch, model_id: str) -> float | None:
    """Jobs that wait for others come on top, and no more of them can run at once than there are chains."""
    db, owner = services.db, owner_named(services, batch.owner)
    pace, rivalry = forecast.pace_of(db, model_id, services.settings.lease_seconds), recent_rivalry(services, model_id)
    seconds = forecast.seconds_until_done(db, model_id, owner, batch.last_to_start[model_id], pace, rivalry)
    work, chains = batch.chained[model_id]
    if seconds is None or not work:
        return seconds
    return seconds + pace.speed * work / max(1, min(pace.workers, chains, owner.max_running or chains))


def _status(batch: Batch, unfinished: int) -> Literal["queued", "in_progress", "paused", "completed", "cancelled"]:
    if not unfinished:
        return "cancelled" if batch.cancelled else "completed"
    stills_left = batch.still_counts[Status.QUEUED] + batch.still_counts[Status.IN_PROGRESS]
    if batch.paused and not (batch.stills_only and stills_left):
        return "paused"
    is_untouched = batch.still_counts[Status.QUEUED] == sum(batch.still_counts.values())
    return "queued" if is_untouched and batch.counts[Status.QUEUED] == batch.total else "in_progress"
