"""Turns a request for a branch into a stored job: one of its own, or a new take or film of a batch."""

import secrets
from dataclasses import replace

from jobs.api.context import Context
from jobs.api.intake.revising import add_to_batch
from jobs.api.intake.submit import submit_once
from jobs.catalog.entries import find_model
from jobs.errors import InvalidRequest
from jobs.ledger.batches.boards import as_planned_film
from jobs.ledger.batches.revisions import Receipt
from jobs.ledger.batches.takes import TakePlace, places_of_takes
from jobs.ledger.jobs import queries, submissions
from jobs.ledger.jobs.records import Job
from jobs.ledger.jobs.submissions import NewJob, new_film
from jobs.planning.batch.changes import Change, Retake, RetryFilm, labels_of
from jobs.planning.batch.films import going_on_from, relabelled_film
from jobs.planning.batch.shots import LOST
from jobs.planning.film.plan import FilmPlan
from jobs.planning.request import BranchRequest
from jobs.planning.video.branch import plan_branch
from jobs.planning.video.plan import VideoPlan
from jobs.planning.video.planner import SEED_BITS
from jobs.webhook_urls import check_webhook_url


def submit_branch(context: Context, old_id: str, request: BranchRequest, key: str | None) -> Job:
    digest = request.digest(old_id)

    def store() -> Job:
        old = context.job(old_id)
        old.check_plan_is_known()
        context.check_priorities(old.owner, [request.priority])
        check_webhook_url(request.webhook_url, context.services.settings)
        if renders := old.plan.KIND.renders:
            _check_needs_can_be_met(context, old)
        if old.batch_id and (change := _change_to_batch(context, old, request)):
            return add_to_batch(context, old.batch_id, change, Receipt(idempotency_key=key, request_digest=digest))
        context.check_room(old.owner, 1, renders=renders)
        new = _branch(context, old, request) if renders else _film_again(old, request)
        new = replace(new, request_digest=digest, idempotency_key=key, owner=old.owner)
        return submissions.branch(context.services.db, new)

    return submit_once(context, key, digest, store)


def _change_to_batch(context: Context, old: Job, request: BranchRequest) -> Change | None:
    """The retry of a take stays with its shot, unless `replace` is false. Any other branch does so only if asked."""
    if isinstance(old.plan, FilmPlan):
        return RetryFilm(old.id, request)
    is_retry = old.status in LOST and request.model_fields_set <= {*labels_of(request), "max_gpu_seconds"}
    if old.shot and (request.replace or (is_retry and _is_in_sheet(context, old))):
        return Retake(old.shot, old.id, request)
    return None


def _is_in_sheet(context: Context, take: Job) -> bool:
    return places_of_takes(context.services.db, [take]).get(take.id, TakePlace()).in_use


def _branch(context: Context, old: Job, request: BranchRequest) -> NewJob:
    if request.replace:
        raise InvalidRequest("replace", f"`replace` is for a shot of a batch, and {old.id} is none.")
    model, max_seconds = (
        find_model(context.services.catalog, old.plan.rendered_by),
        context.services.settings.max_seconds,
    )
    plan, seed = old.plan_as(VideoPlan), secrets.randbits(SEED_BITS)
    branch = plan_branch(request, plan, old.id, old.segments_done, model, max_seconds=max_seconds, drawn_seed=seed)
    new = NewJob(branch.plan, old.name, old.metadata, old.priority, webhook_url=old.webhook_url, user=old.user)
    return replace(new, segments_done=branch.kept, **labels_of(request))


def _film_again(old: Job, request: BranchRequest) -> NewJob:
    """The only branch of a film is a retry, which goes on from its last piece with the same clips."""
    film = going_on_from(old.id, relabelled_film(as_planned_film(old), request), old.segments_done)
    return replace(new_film(film), segments_done=old.segments_done)


def _check_needs_can_be_met(context: Context, old: Job) -> None:
    for need in (given.need for given in old.plan.all_inputs if given.need and given.is_pending):
        state = queries.state_of(context.services.db, need.job_id) if need.job_id else None
        if not need.shot and (state is None or state.status in LOST):
            advice = "Retry that job, and submit this one again with the new id."
            raise InvalidRequest(None, f"{old.id} needs {need.job_id}, which has ended without a video. {advice}")
