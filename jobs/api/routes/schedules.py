"""Routes for schedules, each of which submits the same batch at every due time."""

import itertools
from dataclasses import replace
from functools import partial
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query
from pydantic import BaseModel, Field

from jobs.api.context import SCHEDULE_ID, Context, UseContext
from jobs.api.deletes import delete
from jobs.api.errors import ApiError
from jobs.api.intake.batch_requests import BatchOrder, take_turn_to_plan
from jobs.api.intake.bodies import Body, UseBody, body_schema
from jobs.api.intake.references import References
from jobs.api.intake.submit import IdempotencyKey, submit_batch_once
from jobs.api.parameters import OwnerFilter
from jobs.api.views.batches import BatchView, view_batch
from jobs.api.views.replies import Deleted, Page
from jobs.errors import InvalidRequest
from jobs.ledger.batches import schedules
from jobs.ledger.batches.queries import find_batch_by_key
from jobs.ledger.batches.schedules import Run, Schedule
from jobs.planning.batch.request import BatchRequest, over
from jobs.planning.cron import Cron
from jobs.planning.film.request import FILE_FIELDS, FilmOptions
from jobs.planning.request import parse_as
from jobs.planning.schedule import CatchUp, Overlap, ScheduleRequest, Snapshot
from jobs.tasks.schedules import plan_run

_OF_THE_FILE = ("file", "captions", "paragraphs", "attachments")
_OF_THE_BATCH = (*_OF_THE_FILE, *BatchRequest.model_fields.keys() - ScheduleRequest.model_fields.keys(), *FILE_FIELDS)
ROWS_SHOWN, PROMPT_CHARACTERS_SHOWN = 10, 500
DEFAULTS = {"timezone": "UTC", "catch_up": "skip", "overlap": "skip"}

router = APIRouter(prefix="/schedules", tags=["schedules"])


class ScheduledRow(BaseModel):
    name: str | None
    prompt: str | None = Field(description=f"Its first {PROMPT_CHARACTERS_SHOWN} characters")


class ScheduleView(BaseModel):
    id: str
    object: Literal["schedule"] = "schedule"
    owner: str
    name: str
    cron: str
    cron_in_words: str
    timezone: str
    catch_up: CatchUp
    overlap: Overlap
    enabled: bool
    total: int = Field(description="The number of shots in each run")
    models: list[str] = Field(description="Those that its shots ask for")
    rows: list[ScheduledRow] = Field(
        description=f"The first {ROWS_SHOWN} that are rendered, with a sweep's first values"
    )
    defaults: dict[str, Any]
    sweep: dict[str, list[Any]]
    takes: int | None
    storyboard: bool
    film: FilmOptions | None
    webhook_url: str | None
    warnings: list[str]
    next_runs: list[int] = Field(description="The next five due times")
    runs: list[Run] = Field(description="Past runs, the newest first")
    revision: int = Field(description="It rises with each change, and not with a run")
    created_at: int


class Times(BaseModel):
    cron_in_words: str
    next_runs: list[int] = Field(description="The next five due times")


@router.post("", openapi_extra=body_schema(ScheduleRequest))
def create_schedule(context: UseContext, body: UseBody) -> ScheduleView:
    request = parse_as(ScheduleRequest, _with_batch(body.fields))
    for name in ("name", "cron", "batch"):
        if getattr(request, name) is None:
            raise InvalidRequest(name, f"`{name}` is required.", "missing_field")
    values = DEFAULTS | request.model_dump(exclude={"batch", "enabled"}, exclude_none=True)
    values["next_run_at"] = _next_run(context, Cron(values["cron"], values["timezone"]), request.enabled is not False)
    values["owner"] = context.caller.owner
    snapshot, uploaded = _snapshot(context, context.caller.owner, body, request.batch or {})
    return get_schedule(context, schedules.add_schedule(context.services.db, values, snapshot, uploaded))


@router.get("")
def list_schedules(
    context: UseContext,
    after: Annotated[str | None, Query(pattern=SCHEDULE_ID)] = None,
    limit: Annotated[int, Query(ge=1, le=100)] = 20,
    owner: OwnerFilter = None,
) -> Page[ScheduleView]:
    found, has_more = schedules.list_schedules(
        context.services.db, limit=limit, after=after, owner=context.caller.narrowed_to(owner)
    )
    return Page[ScheduleView].of([_view(context, each, runs=1) for each in found], has_more=has_more)


@router.get("/times")
def preview_times(context: UseContext, cron: str, timezone: str = "UTC") -> Times:
    """Says when a schedule with these fields would run."""
    request = parse_as(ScheduleRequest, {"cron": cron, "timezone": timezone})
    times = Cron(request.cron or "", request.timezone or "")
    times.check(now := context.services.db.now())
    return Times(cron_in_words=times.in_words(), next_runs=_next_five(times, now))


@router.get("/{schedule_id}")
def get_schedule(
    context: UseContext, schedule_id: str, runs: Annotated[int, Query(ge=0, le=schedules.RUNS_KEPT)] = 20
) -> ScheduleView:
    return _view(context, context.schedule(schedule_id), runs)


@router.patch("/{schedule_id}", openapi_extra=body_schema(ScheduleRequest))
def change_schedule(
    context: UseContext,
    schedule_id: str,
    body: UseBody,
    revision: Annotated[int | None, Query(description="Refuse the change unless the schedule has this one")] = None,
) -> ScheduleView:
    """Changes the fields that are given, and keeps the others. A `batch` replaces the old one as a whole."""
    old, request = context.schedule(schedule_id), parse_as(ScheduleRequest, _with_batch(body.fields))
    values = request.model_dump(exclude={"batch", "enabled"}, exclude_none=True)
    times, was_enabled = Cron(request.cron or old.cron, request.timezone or old.timezone), old.next_run_at is not None
    enabled = was_enabled if request.enabled is None else request.enabled
    if (times, enabled) != (old.times, was_enabled):
        values["next_run_at"] = _next_run(context, times, enabled)
    snapshot, uploaded = (None, []) if request.batch is None else _snapshot(context, old.owner, body, request.batch)
    schedules.change_schedule(context.services.db, old.id, values, snapshot, uploaded, only_at=revision)
    return get_schedule(context, schedule_id)


@router.delete("/{schedule_id}")
def delete_schedule(context: UseContext, schedule_id: str) -> Deleted:
    """Deletes the schedule. The batches that it made are kept."""
    old = context.schedule(schedule_id)
    delete(context, partial(schedules.remove_schedule, context.services.db, old.id))
    return Deleted(id=old.id, object="schedule.deleted")


@router.post("/{schedule_id}/run")
def run_schedule(context: UseContext, schedule_id: str, idempotency_key: IdempotencyKey = None) -> BatchView:
    """Runs the schedule now, whatever its times and `overlap` say, and replies with the new batch."""
    db, digest = context.services.db, f"a run of {context.schedule(schedule_id).id}"

    def store() -> str:
        recorded = None
        while recorded is None:  # The loop repeats only if the schedule changed while we planned the run.
            schedule = context.schedule(schedule_id)
            if idempotency_key and (holder := find_batch_by_key(db, idempotency_key)):
                return holder.id
            context.check_room(schedule.owner, schedule.snapshot.batch.job_count + bool(schedule.snapshot.batch.film))
            take_turn_to_plan(schedule.snapshot.batch)
            run, batch = plan_run(context.services, schedule, db.now())
            batch = batch and replace(batch, idempotency_key=idempotency_key, request_digest=digest)
            recorded = schedules.record_runs(db, schedule, [run], batch, schedule.next_run_at)
        if recorded.batch_id is None:
            raise ApiError(409, "run_failed", recorded.message or "")
        return recorded.batch_id

    return view_batch(context.services, submit_batch_once(context, idempotency_key, digest, store))


def _with_batch(fields: dict[str, Any]) -> dict[str, Any]:
    """Moves the batch's fields under `batch`. A multipart form sends them beside the schedule's own fields."""
    beside = {name: fields[name] for name in _OF_THE_BATCH if fields.get(name) is not None}
    if not beside.keys() & {"file", "captions"} or fields.get("batch"):
        return fields
    return {name: value for name, value in fields.items() if name not in beside} | {"batch": beside}


def _next_run(context: Context, times: Cron, enabled: bool) -> float | None:
    times.check(now := context.services.db.now())
    return next(times.after(now)) if enabled else None


def _next_five(times: Cron, now: float) -> list[int]:
    return [int(due) for due in itertools.islice(times.after(now), 5)]


def _snapshot(context: Context, owner: str, body: Body, fields: dict[str, Any]) -> tuple[Snapshot, list[str]]:
    references = References(context, body, may_wait=False)
    order = BatchOrder(context, references, fields)
    context.check_priorities(owner, order.priorities)
    order.plan()  # Plan the jobs once, so that a bad row is refused now and not at the first run.
    snapshot = Snapshot(
        batch=order.batch,
        default_model=context.services.settings.default_model,
        inputs=references.found,
        names=references.names,
    )
    return snapshot, references.store_uploads()


def _text_in(row: dict[str, Any], name: str) -> str | None:
    """A storyboard's last row is never planned, so it may hold anything, even text that is not valid Unicode."""
    text = row.get(name)
    return text[:PROMPT_CHARACTERS_SHOWN].encode(errors="replace").decode() if isinstance(text, str) else None


def _view(context: Context, schedule: Schedule, runs: int) -> ScheduleView:
    db, batch = context.services.db, schedule.snapshot.batch
    swept = {name: values[0] for name, values in batch.sweep.items()}
    rows = [over(batch.defaults, batch.jobs[index]) | swept for index in batch.rendered_rows[:ROWS_SHOWN]]
    return ScheduleView(
        **{
            name: getattr(schedule, name) for name in ("id", "owner", "name", "cron", "timezone", "catch_up", "overlap")
        },
        cron_in_words=schedule.times.in_words(),
        enabled=schedule.next_run_at is not None,
        total=batch.total,
        models=schedule.snapshot.models(context.services.catalog),
        rows=[ScheduledRow(name=_text_in(row, "name"), prompt=_text_in(row, "prompt")) for row in rows],
        defaults=batch.defaults,
        sweep=batch.sweep,
        takes=batch.takes,
        storyboard=bool(batch.storyboard),
        film=batch.film,
        webhook_url=batch.webhook_url,
        warnings=batch.origin.warnings,
        next_runs=_next_five(schedule.times, db.now()) if schedule.next_run_at else [],
        runs=schedules.list_runs(db, schedule.id, runs),
        revision=schedule.revision,
        created_at=int(schedule.created_at),
    )
