"""Turns a request's fields into a stored job."""

import secrets
from collections.abc import Callable
from dataclasses import replace
from typing import Annotated, Any

from fastapi import Depends, Header

from jobs.api.context import Context, UseContext
from jobs.api.errors import ApiError
from jobs.api.intake.references import References
from jobs.catalog.entries import find_model
from jobs.errors import InvalidRequest
from jobs.ledger import queries, submissions
from jobs.ledger.records import Job, Status
from jobs.ledger.submissions import NewJob
from jobs.ledger.tables import ADMIN
from jobs.planning.branch import plan_branch
from jobs.planning.extra_params import unwrapped
from jobs.planning.needs import waiting_again
from jobs.planning.plan import Origin
from jobs.planning.planner import SEED_BITS, make_plan
from jobs.planning.request import BranchRequest, parse_request
from jobs.rules.stages import Stage
from jobs.webhook_urls import check_webhook_url


async def _owners_key(
    context: UseContext, idempotency_key: Annotated[str | None, Header(min_length=1, max_length=255)] = None
) -> str | None:
    """No header holds a line break, so two owners' keys never meet. The admin's are stored as they are given."""
    owner = context.caller.owner
    return idempotency_key if idempotency_key is None or owner == ADMIN else f"{owner}\n{idempotency_key}"


IdempotencyKey = Annotated[str | None, Depends(_owners_key)]


def submit_video(context: Context, references: References, fields: dict[str, Any], key: str | None) -> Job:
    services, settings = context.services, context.services.settings
    request = parse_request(references.named_by_id(unwrapped(fields, services.catalog, settings.default_model)))

    def store() -> Job:
        context.check_room(owner := context.caller.owner, 1)
        context.check_priorities(owner, [fields.get("priority")])
        check_webhook_url(request.webhook_url, settings)
        model = find_model(services.catalog, request.model or settings.default_model)
        inputs, seed = references.resolve(request), secrets.randbits(SEED_BITS)
        plan = make_plan(
            request, model, inputs, max_seconds=settings.max_seconds, drawn_seed=seed, catalog=services.catalog
        )
        new = NewJob(
            plan,
            request.name,
            request.metadata,
            request.priority,
            request.digest(),
            key,
            webhook_url=request.webhook_url,
            user=request.user,
            owner=owner,
        )
        return submissions.submit(services.db, new, references.store_uploads())

    return submit_once(context, key, request.digest(), store)


def submit_branch(context: Context, old_id: str, request: BranchRequest, key: str | None) -> Job:
    services = context.services

    def store() -> Job:
        old = context.job(old_id)
        old.check_plan_is_known()
        followers = 0
        if request.replace and old.batch_id and old.position:
            followers = submissions.ended_followers(services.db, old.batch_id, old.position)
        context.check_room(old.owner, 1 + followers, renders=not old.is_film)
        context.check_priorities(old.owner, [request.priority])
        check_webhook_url(request.webhook_url, services.settings)
        if old.is_film:
            return submissions.branch(services.db, _film_again(old, request, key), old.id) or context.job(old_id)
        _check_needs_can_be_met(context, old)
        branch = plan_branch(
            request,
            old.plan,
            old.id,
            old.segments_done,
            find_model(services.catalog, old.plan.model),
            max_seconds=services.settings.max_seconds,
            drawn_seed=secrets.randbits(SEED_BITS),
        )
        metadata = old.metadata if request.metadata is None else request.metadata
        priority = request.priority or old.priority
        new = NewJob(branch.plan, request.name or old.name, metadata, priority, request.digest(old_id), key)
        new = replace(new, segments_done=branch.kept, webhook_url=request.webhook_url or old.webhook_url)
        new = replace(new, user=request.user or old.user, owner=old.owner)
        if request.replace:
            if old.position is None:
                raise InvalidRequest("replace", f"`replace` is for a shot of a batch, and {old.id} is none.")
            new = replace(new, batch_id=old.batch_id, position=old.position)
        # If no branch was stored, the old job has just been deleted, and looking it up raises the 404.
        return submissions.branch(services.db, new, old.id) or context.job(old_id)

    return submit_once(context, key, request.digest(old_id), store)


def _check_needs_can_be_met(context: Context, old: Job) -> None:
    for need in (given.need for given in old.plan.all_inputs if given.need and given.is_pending):
        state = queries.state_of(context.services.db, need.job_id) if need.job_id else None
        if not need.shot and (state is None or state.status in (Status.FAILED, Status.CANCELLED)):
            advice = "Retry that job, and submit this one again with the new id as `input_reference`."
            raise InvalidRequest(None, f"{old.id} needs {need.job_id}, which has ended without a video. {advice}")


def _film_again(old: Job, request: BranchRequest, key: str | None) -> NewJob:
    """The only branch of a film is a retry, which goes on from its last piece with the same takes."""
    for name in sorted(request.model_fields_set - {"name", "metadata", "priority", "webhook_url", "user", "replace"}):
        message = f"{old.id} is a film, which can only be retried. Change one of its shots, and make the film again."
        raise InvalidRequest(name, message, "unsupported_field")
    plan = waiting_again(old.film, same_takes=True)
    plan = plan.model_copy(update={"origin": Origin(job_id=old.id, segment=old.segments_done)})
    return NewJob(
        plan,
        request.name or old.name,
        old.metadata if request.metadata is None else request.metadata,
        request.priority or old.priority,
        request.digest(old.id),
        key,
        old.segments_done,
        old.batch_id,
        webhook_url=request.webhook_url or old.webhook_url,
        user=request.user or old.user,
        owner=old.owner,
    )


def submit_once(context: Context, key: str | None, digest: str, store: Callable[[], Job]) -> Job:
    # The key is looked up before planning, so that a repeated request gets its job even if the catalog or the inputs
    # have changed since.
    job = queries.find_job_by_key(context.services.db, key) if key else None
    if job is None:
        if (job := store()).stage == Stage.WAIT:
            context.release(job.id)
            job = context.job(job.id)
        context.dispatch_soon()
    if job.request_digest != digest:
        message = f"This Idempotency-Key was used for another request, {job.id}."
        raise ApiError(409, "idempotency_conflict", message, headers={"Location": f"/v1/videos/{job.id}"})
    return job
