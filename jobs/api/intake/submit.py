"""Turns a request's fields into a stored job."""

import secrets
from collections.abc import Callable
from typing import Annotated, Any

from fastapi import Depends, Header

from jobs.api.context import Context, UseContext
from jobs.api.errors import ApiError
from jobs.api.intake.references import References
from jobs.catalog.entries import find_still_model, find_video_model
from jobs.ledger.batches.queries import Batch, find_batch_by_key
from jobs.ledger.db.tables import ADMIN
from jobs.ledger.jobs import queries, submissions
from jobs.ledger.jobs.records import Job
from jobs.ledger.jobs.submissions import NewJob
from jobs.planning.kind import Stage
from jobs.planning.request import VideoRequest, parse_request
from jobs.planning.still import parse_still, plan_still
from jobs.planning.video.extra_params import unwrapped
from jobs.planning.video.plan import VideoPlan
from jobs.planning.video.planner import SEED_BITS, make_plan
from jobs.webhook_urls import check_webhook_url


async def _owners_key(
    context: UseContext, idempotency_key: Annotated[str | None, Header(min_length=1, max_length=255)] = None
) -> str | None:
    """No header holds a line break, so two owners' keys never meet. The admin's are stored as they are given."""
    owner = context.caller.owner
    return idempotency_key if idempotency_key is None or owner == ADMIN else f"{owner}\n{idempotency_key}"


IdempotencyKey = Annotated[str | None, Depends(_owners_key)]


def submit_video(context: Context, references: References, fields: dict[str, Any], key: str | None) -> Job:
    catalog, settings = context.services.catalog, context.services.settings
    request = parse_request(references.named_by_id(unwrapped(fields, catalog, settings.default_model)))

    def plan(seed: int) -> VideoPlan:
        model, inputs = find_video_model(catalog, request.model or settings.default_model), references.resolve(request)
        return make_plan(request, model, inputs, max_seconds=settings.max_seconds, drawn_seed=seed, catalog=catalog)

    return _submit(context, references, request, plan, key, request.digest())


def submit_still(context: Context, references: References, fields: dict[str, Any], key: str | None) -> Job:
    request = parse_still(references.named_by_id(fields))

    def plan(seed: int) -> VideoPlan:
        model = find_still_model(context.services.catalog, request.model, context.services.settings.default_model)
        return plan_still(request, model, references.resolve(request), drawn_seed=seed)

    return _submit(context, references, request, plan, key, request.digest("still"))


def _submit(
    context: Context,
    references: References,
    request: VideoRequest,
    plan: Callable[[int], VideoPlan],
    key: str | None,
    digest: str,
) -> Job:
    def store() -> Job:
        context.check_room(owner := context.caller.owner, 1)
        context.check_priorities(owner, [request.priority] if "priority" in request.model_fields_set else [])
        check_webhook_url(request.webhook_url, context.services.settings)
        labels = request.name, request.metadata, request.priority
        planned = plan(secrets.randbits(SEED_BITS))
        new = NewJob(planned, *labels, digest, key, webhook_url=request.webhook_url, user=request.user, owner=owner)
        return submissions.submit(context.services.db, new, references.store_uploads())

    return submit_once(context, key, digest, store)


def submit_once(context: Context, key: str | None, digest: str, store: Callable[[], Job]) -> Job:
    # The key is looked up before planning, so that a repeated request gets its job even if the catalog or the inputs
    # have changed since.
    job = queries.find_job_by_key(context.services.db, key) if key else None
    if job is None:
        if (job := store()).stage == Stage.WAIT:
            context.release(job.id)
            job = context.job(job.id)
        context.dispatch_soon()
    check_is_repeat(job, digest)
    return job


def submit_batch_once(context: Context, key: str | None, digest: str, store: Callable[[], str]) -> Batch:
    if (batch := find_batch_by_key(context.services.db, key) if key else None) is None:
        batch = context.batch(store())
        context.dispatch_soon()
        context.journal.write_soon()
    check_is_repeat(batch, digest)
    return batch


def check_is_repeat(holder: Job | Batch, digest: str) -> None:
    """`holder` is what was stored under the request's Idempotency-Key."""
    if holder.request_digest != digest:
        message, route = (
            f"This Idempotency-Key was used for another request, {holder.id}.",
            "videos" if isinstance(holder, Job) else "batches",
        )
        raise ApiError(409, "idempotency_conflict", message, headers={"Location": f"/v1/{route}/{holder.id}"})
