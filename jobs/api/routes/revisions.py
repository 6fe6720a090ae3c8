"""New takes for a batch that exists: a redo of its shots, and an update from an edited sheet."""

from collections.abc import Sequence
from functools import partial

from fastapi import APIRouter
from pydantic import Field

from jobs.api.batch_views import BatchView, Preview, preview, view_batch
from jobs.api.context import Context, UseContext
from jobs.api.errors import ApiError
from jobs.api.intake.batch_requests import PLAN_BYTES, BatchOrder, planner_for
from jobs.api.intake.bodies import UseBody, body_schema
from jobs.api.intake.film_requests import last_film_of, options_of, over_those_of
from jobs.api.intake.references import References
from jobs.api.intake.submit import IdempotencyKey
from jobs.api.turns import take_turn_if_large
from jobs.errors import InvalidRequest
from jobs.ledger import batch_queries, needs, queries, takes
from jobs.ledger.batch_queries import Batch
from jobs.ledger.records import Status
from jobs.ledger.takes import Revision
from jobs.planning.batch import BatchRequest
from jobs.planning.film import FilmPlan
from jobs.planning.json_text import as_json
from jobs.planning.plan import Plan
from jobs.planning.request import parse_as
from jobs.planning.revision import Outcome, RedoRequest, Standing, plan_redo, plan_update
from jobs.planning.shots import Expansion, Planned, PlannedFilm, Planner, film_of_shots, ordered_film, warnings_of
from jobs.rules.stages import Stage

router = APIRouter(prefix="/batches", tags=["batches"])


class RevisedBatch(BatchView):
    """Its `warnings` are those of this request."""

    renewed_shots: list[int] = Field(description="The positions of the shots that got new takes")
    removed_shots: int


@router.post("/{batch_id}/redo", openapi_extra=body_schema(RedoRequest))
def redo_batch(
    context: UseContext, batch_id: str, body: UseBody, idempotency_key: IdempotencyKey = None
) -> RevisedBatch | Preview:
    """A new take of each of `shots`, with the picked take's seed and the fields in `set`. It fills the shot."""
    batch, references = context.batch(batch_id), References(context, body)
    request = parse_as(RedoRequest, body.fields)
    request = request.model_copy(update={"set": references.named_by_id(request.set)})
    context.check_priorities(batch.owner, [request.set.get("priority")])
    key, digest = None if request.dry_run else idempotency_key, request.digest(batch_id)
    if key and (earlier := queries.find_job_by_key(context.services.db, key)):
        if earlier.request_digest != digest:
            raise ApiError(
                409, "idempotency_conflict", f"This Idempotency-Key was used for another request, {earlier.id}."
            )
        return _view(context, batch_id, [], [], 0)
    standing = _standing(context, batch)
    outcomes, warnings = plan_redo(request, standing, planner_for(context.services, references), batch.storyboard)
    if (film := last_film_of(context, batch)) and film.stage == Stage.WAIT and not film.ended:
        # This refuses a shot that would be too short for the crossfades of the film that waits for it.
        film_of_shots(options_of(film), _as_clips(outcomes), film.film.soundtrack, batch.storyboard)
    revision = Revision(standing, outcomes, {}, None, key, digest)
    return _carry_out(context, batch, revision, references, warnings, dry_run=request.dry_run)


@router.put("/{batch_id}", openapi_extra=body_schema(BatchRequest))
def update_batch(context: UseContext, batch_id: str, body: UseBody) -> RevisedBatch | Preview:
    """Takes the body of POST, and renders only the rows that have changed and those that continue them."""
    batch, references = context.batch(batch_id), References(context, body)
    order = BatchOrder(context, references, body.fields, storyboard=batch.storyboard)
    context.check_priorities(batch.owner, order.priorities)
    request, standing, planner = order.batch, _standing(context, batch), planner_for(context.services, references)
    expansion = Expansion(request, planner, batch.size)
    outcomes = plan_update(expansion, standing, 1 + max(each.shot.key for each in standing), order.problems)
    columns: dict[str, object] = {"storyboard": bool(request.storyboard), "size": expansion.size}
    columns |= request.model_dump(include={"name", "webhook_url"}, exclude_none=True)
    columns["warnings"] = warnings = warnings_of(request, expansion.shots)
    warnings = [*warnings, *dict.fromkeys(outcome.warning for outcome in outcomes if outcome.warning)]
    if film := _film_after_update(context, batch, order, planner, standing, outcomes):
        _check_no_shot_is_lost(standing, outcomes)
    revision = Revision(standing, outcomes, columns, film)
    return _carry_out(context, batch, revision, references, warnings, dry_run=request.dry_run)


def _standing(context: Context, batch: Batch) -> list[Standing]:
    take_turn_if_large(batch.row_bytes + batch.total * PLAN_BYTES)
    standing = []
    for shot in batch_queries.list_shots(context.services.db, batch.id):
        take = None
        if job := shot.job:
            job.check_plan_is_known()
            take = Planned(
                job.plan,
                job.name,
                as_json(job.metadata),
                job.priority,
                job.webhook_url,
                job.plan.seeds[0][1],
                user=job.user,
            )
        is_waiting = job is not None and job.stage == Stage.WAIT and not job.ended
        is_lost = job is not None and job.status in (Status.FAILED, Status.CANCELLED)
        standing.append(Standing(shot.shot, job.id if job else None, take, is_waiting, is_lost))
    return standing


def _as_clips(outcomes: Sequence[Outcome]) -> list[tuple[int, Plan, str | None]]:
    return [(outcome.shot.key, outcome.take.plan, outcome.take.name) for outcome in outcomes if outcome.take]


def _check_no_shot_is_lost(standing: Sequence[Standing], outcomes: Sequence[Outcome]) -> None:
    lost = {each.shot.key for each in standing if each.is_lost}
    for position, outcome in enumerate(outcomes, start=1):
        if outcome.shot.key in lost and not outcome.refilled:
            advice = "Update without the film, and then retry the batch with its cancelled jobs."
            raise InvalidRequest("film", f"A film needs every shot, and shot {position} has no video. {advice}")


def _film_after_update(
    context: Context,
    batch: Batch,
    order: BatchOrder,
    planner: Planner,
    standing: Sequence[Standing],
    outcomes: Sequence[Outcome],
) -> PlannedFilm | None:
    """Returns the film to order, unless the batch has that very film already."""
    shots, storyboard = _as_clips(outcomes), bool(order.batch.storyboard)
    last, film = last_film_of(context, batch), ordered_film(order.batch, shots, planner, order.soundtrack_name())
    moved = [each.shot.key for each in standing] != [key for key, *_ in shots]
    if last is None or batch.film is None:
        return film
    changed = moved or batch.film.out_of_date or any(outcome.refilled for outcome in outcomes)
    if film is None and changed and not last.ended:
        # A film that is still on order follows the sheet, although this request does not ask for one.
        return PlannedFilm(film_of_shots(options_of(last), shots, last.film.soundtrack, storyboard), options_of(last))
    if film:
        options = over_those_of(last, film.options)
        soundtrack = film.plan.soundtrack or last.film.soundtrack
        film = PlannedFilm(film_of_shots(options, shots, soundtrack, storyboard), options)
    lost = last.status in (Status.FAILED, Status.CANCELLED)
    return film if film and (changed or lost or _look(film.plan) != _look(last.film)) else None


def _look(plan: FilmPlan) -> object:
    sound = plan.soundtrack and plan.soundtrack.input.identity
    return plan.crossfade, plan.format, plan.width, plan.height, plan.fps, plan.num_frames, sound


def _carry_out(
    context: Context, batch: Batch, revision: Revision, references: References, warnings: list[str], *, dry_run: bool
) -> RevisedBatch | Preview:
    outcomes, db = revision.outcomes, context.services.db
    removed = len({each.shot.key for each in revision.before} - {outcome.shot.key for outcome in outcomes})
    if dry_run:
        rows = [(outcome.take, outcome.new_takes) for outcome in outcomes]
        return preview(context.services, rows, warnings, revision.film, removed)
    new_takes = sum(len(outcome.new_takes) for outcome in outcomes)
    context.check_room(batch.owner, new_takes + bool(revision.film), renders=new_takes > 0)
    for token in takes.revise(db, batch.id, revision, references.store_uploads()):
        context.revoke_soon(token)
    context.errands.add(partial(needs.release, db))
    context.dispatch_soon()
    renewed = [position for position, outcome in enumerate(outcomes, start=1) if outcome.new_takes]
    return _view(context, batch.id, warnings, renewed, removed)


def _view(context: Context, batch_id: str, warnings: list[str], renewed: list[int], removed: int) -> RevisedBatch:
    view = view_batch(context.services, context.batch(batch_id))
    return RevisedBatch(**dict(view) | {"warnings": warnings}, renewed_shots=renewed, removed_shots=removed)
