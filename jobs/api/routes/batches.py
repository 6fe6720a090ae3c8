"""Submitting, reading and steering batches."""

import asyncio
import itertools
import re
import time
from collections.abc import Iterator
from functools import partial
from typing import Annotated, Literal

from fastapi import APIRouter, Query, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import JSONResponse

from jobs.api.content.archive import Member, packed
from jobs.api.content.downloads import Download, send_zip
from jobs.api.context import BATCH_ID, Context, UseContext
from jobs.api.deletes import delete
from jobs.api.intake.batch_requests import BatchOrder
from jobs.api.intake.bodies import UseBody, body_schema
from jobs.api.intake.references import References
from jobs.api.intake.submit import IdempotencyKey, submit_batch_once
from jobs.api.links import Lifetime, Link, make_link
from jobs.api.parameters import OwnerFilter
from jobs.api.polls import POLL_SECONDS
from jobs.api.turns import end_turn
from jobs.api.views.batches import BatchView, Preview, preview, view_batch
from jobs.api.views.manifests import BatchManifest
from jobs.api.views.packages import MANIFEST, Package
from jobs.api.views.replies import Deleted, Page
from jobs.ledger.batches import queries, revisions, steering
from jobs.ledger.batches.queries import Batch
from jobs.ledger.batches.revisions import NewBatch
from jobs.ledger.jobs import changes, needs
from jobs.planning.batch.manifest import manifest_csv
from jobs.planning.batch.request import BatchRequest
from jobs.planning.batch.revision import Revision
from jobs.planning.request import ChangeRequest, parse_as
from jobs.runtime.reserve import with_room

router = APIRouter(prefix="/batches", tags=["batches"])


@router.post("", openapi_extra=body_schema(BatchRequest))
def create_batch(context: UseContext, body: UseBody, idempotency_key: IdempotencyKey = None) -> BatchView | Preview:
    """All of its jobs are stored, or none. In a form, `file` may stand for `jobs`: CSV, JSON, JSON Lines or text."""
    services, references = context.services, References(context, body)
    order = BatchOrder(context, references, body.fields)
    owner, request = context.caller.owner, order.batch

    def plan() -> Revision:
        context.check_room(owner, 0 if request.dry_run else request.job_count + bool(request.film))
        context.check_priorities(owner, order.priorities)
        return order.plan()

    def store() -> str:
        new = NewBatch(plan(), request.name, digest, idempotency_key, webhook_url=request.webhook_url, owner=owner)
        return revisions.submit(services.db, new, references.store_uploads())

    if request.dry_run:
        return preview(services, plan())
    return view_batch(services, submit_batch_once(context, idempotency_key, digest := request.digest(), store))


@router.get("")
def list_batches(
    context: UseContext,
    after: Annotated[str | None, Query(pattern=BATCH_ID)] = None,
    limit: Annotated[int, Query(ge=1, le=100)] = 20,
    owner: OwnerFilter = None,
) -> Page[BatchView]:
    found, has_more = queries.list_batches(
        context.services.db, limit=limit, after=after, owner=context.caller.narrowed_to(owner)
    )
    return Page[BatchView].of([view_batch(context.services, batch) for batch in found], has_more=has_more)


@router.get("/{batch_id}")
async def get_batch(context: UseContext, batch_id: str, wait: Annotated[float, Query(ge=0, le=60)] = 0) -> BatchView:
    """`wait` holds the reply until all of its jobs have ended, for at most that many seconds."""
    deadline = time.monotonic() + wait
    while (
        re.fullmatch(BATCH_ID, batch_id) and time.monotonic() < deadline and await context.polls.is_unfinished(batch_id)
    ):
        await asyncio.sleep(POLL_SECONDS)
    return await run_in_threadpool(_view, context, batch_id)


@router.patch("/{batch_id}", openapi_extra=body_schema(ChangeRequest))
def change_batch(context: UseContext, batch_id: str, body: UseBody) -> BatchView:
    """`name` and `metadata` are the batch's own, and `priority` goes to all of its jobs."""
    batch, change = context.batch(batch_id), parse_as(ChangeRequest, body.fields)
    context.check_priorities(batch.owner, [change.priority])
    changes.change_batch(context.services.db, batch.id, change)
    context.dispatch_soon()
    return _view(context, batch_id)


@router.get("/{batch_id}/manifest", response_class=Response)
def get_manifest(context: UseContext, batch_id: str, format: Literal["csv", "json"] = "csv") -> Response:
    """A row for each shot and each clip, in the batch's order."""
    batch = context.batch(batch_id)
    manifest = BatchManifest(context.services, batch)
    if format == "json":
        films = Package(context, manifest).described()
        first = next((film for film in films if film["id"] == batch.films[0].id), None)
        return JSONResponse({"object": "list", "data": manifest.all_rows, "film": first, "films": films})
    headers = {"Content-Disposition": f'attachment; filename="{batch_id}.csv"'}
    return Response(manifest_csv(manifest.all_rows), media_type="text/csv", headers=headers)


@router.get("/{batch_id}/content", response_class=Response, responses={200: {"content": {"application/zip": {}}}})
async def download_batch(context: UseContext, batch_id: str) -> Response:
    """A ZIP of the finished shots, the manifest, and each finished film with its timeline and all that this names."""
    batch = await run_in_threadpool(context.batch, batch_id)
    files = await run_in_threadpool(_files_of, context, batch)
    end_turn()
    return await send_zip(Download(batch.id, batch.name), files, context.rooms.downloads)


@router.get("/{batch_id}/link")
def link_to_batch(context: UseContext, batch_id: str, expires_in: Lifetime = 3600) -> Link:
    """Returns a link to the ZIP that works without a key."""
    path, operators_keys = f"/v1/batches/{context.batch(batch_id).id}/content", context.services.settings.accepted_keys
    return make_link(path, {}, expires_in, context.caller, operators_keys)


def _files_of(context: Context, batch: Batch) -> Iterator[Member]:
    manifest = BatchManifest(context.services, batch)
    of_films = (each for film in Package(context, manifest).films if film.video for each in film.contents())
    contents = itertools.chain(manifest.files.items(), of_films, [(MANIFEST, manifest_csv(manifest.all_rows))])
    return packed(contents, context.services.store, context.scratch)


@router.post("/{batch_id}/cancel")
def cancel_batch(context: UseContext, batch_id: str) -> BatchView:
    cancel = partial(steering.cancel, context.services.db, context.batch(batch_id).id)
    for token in with_room(context.services.settings, cancel):
        context.revoke_soon(token)
    context.journal.write_soon()
    return _view(context, batch_id)


@router.post("/{batch_id}/pause")
def pause_batch(context: UseContext, batch_id: str) -> BatchView:
    """Running jobs save a checkpoint and give their workers up."""
    steering.pause(context.services.db, context.batch(batch_id).id)
    return _view(context, batch_id)


@router.post("/{batch_id}/resume")
def resume_batch(context: UseContext, batch_id: str) -> BatchView:
    steering.resume(context.services.db, context.batch(batch_id).id)
    context.errands.add(partial(needs.release, context.services.db))
    context.dispatch_soon()
    return _view(context, batch_id)


@router.delete("/{batch_id}")
def delete_batch(context: UseContext, batch_id: str) -> Deleted:
    """Cancels it, and removes it with all its jobs and their videos."""

    def cancel_and_remove() -> None:
        for token in steering.remove(context.services.db, batch_id):
            context.revoke_soon(token)

    context.batch(batch_id)
    delete(context, cancel_and_remove)
    return Deleted(id=batch_id, object="batch.deleted")


def _view(context: Context, batch_id: str) -> BatchView:
    return view_batch(context.services, context.batch(batch_id))
