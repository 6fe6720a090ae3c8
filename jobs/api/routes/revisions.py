"""Changes to a batch that exists: an update from an edited sheet, a redo, a retry and an undo, and their history."""

from dataclasses import replace
from typing import Annotated, Literal

from fastapi import APIRouter, Query
from pydantic import BaseModel, Field

from jobs.api.context import Context, UseContext
from jobs.api.intake.batch_requests import BatchOrder, take_turn_to_plan
from jobs.api.intake.bodies import UseBody, body_schema
from jobs.api.intake.references import References
from jobs.api.intake.revising import Revised, revise_batch
from jobs.api.intake.submit import IdempotencyKey, check_is_repeat
from jobs.api.views.batches import BatchView, Preview, preview, view_batch
from jobs.ledger.batches import boards
from jobs.ledger.batches.revisions import Receipt
from jobs.ledger.jobs import queries
from jobs.ledger.jobs.records import Status
from jobs.planning.batch.board import Board
from jobs.planning.batch.changes import Redo, Retry, UndoRequest, Update
from jobs.planning.batch.request import BatchRequest
from jobs.planning.batch.revision import Revision, Summary
from jobs.planning.needs import is_still
from jobs.planning.request import parse_as

router = APIRouter(prefix="/batches", tags=["batches"])

OnlyAt = Annotated[
    int | None,
    Query(alias="revision", ge=1, description="Refuses the change with 409 unless this is the batch's last revision"),
]


class RevisedBatch(BatchView):
    """Its `warnings` are those of this request."""

    renewed_shots: list[int] = Field(description="The positions of the shots that got new takes")
    removed_shots: int = Field(description="The number of shots that were set aside")
    changes: Summary


class RevisionView(Summary):
    object: Literal["batch.revision"] = "batch.revision"
    number: int
    created_at: int


class History(BaseModel):
    object: Literal["list"] = "list"
    data: list[RevisionView]
    has_more: bool


@router.put("/{batch_id}", openapi_extra=body_schema(BatchRequest))
def update_batch(context: UseContext, batch_id: str, body: UseBody, only_at: OnlyAt = None) -> RevisedBatch | Preview:
    """Takes the body of POST, and renders only the rows that have changed and those that continue them.

    The batch keeps the `defaults`, `sweep`, `takes`, `storyboard`, `cast` and options for stills that this leaves out.
    Null removes a default.
    """
    batch, references = context.batch(batch_id), References(context, body)
    order = BatchOrder(context, references, body.fields)
    context.check_priorities(batch.owner, order.priorities)

    def update(board: Board) -> Update:
        take_turn_to_plan(request := board.settings.applied_to(order.batch))
        return replace(order.as_update(), request=request)

    receipt = Receipt(columns=order.batch.model_dump(include={"name", "webhook_url"}, exclude_none=True))
    dry_run = order.batch.dry_run
    done = revise_batch(
        context, batch, update, references=references, receipt=receipt, dry_run=dry_run, only_at=only_at
    )
    return _reply(context, done, dry_run=dry_run)


@router.post("/{batch_id}/redo", openapi_extra=body_schema(Redo))
def redo_batch(
    context: UseContext, batch_id: str, body: UseBody, idempotency_key: IdempotencyKey = None, only_at: OnlyAt = None
) -> RevisedBatch | Preview:
    """A new take of each of `shots`, with the picked take's seed and the fields in `set`. It fills the shot."""
    batch, references = context.batch(batch_id), References(context, body)
    redo = parse_as(Redo, body.fields)
    redo = redo.model_copy(update={"set": references.named_by_id(redo.set)})
    context.check_priorities(batch.owner, [redo.set.get("priority")])
    key, digest = None if redo.dry_run else idempotency_key, redo.digest(batch_id)
    if key and (earlier := queries.find_job_by_key(context.services.db, key)):
        check_is_repeat(earlier, digest)
        return _view(context, Revision(batch.id, batch.revision, Summary(kind="redo")))
    receipt = Receipt(idempotency_key=key, request_digest=digest)
    done = revise_batch(
        context, batch, lambda _: redo, references=references, receipt=receipt, dry_run=redo.dry_run, only_at=only_at
    )
    return _reply(context, done, dry_run=redo.dry_run)


@router.post("/{batch_id}/retry")
def retry_batch(
    context: UseContext,
    batch_id: str,
    cancelled: bool = False,
    max_gpu_seconds: Annotated[float | None, Query(gt=0, allow_inf_nan=False, description="A new limit")] = None,
) -> RevisedBatch:
    """Each failed take, and with `cancelled` each cancelled one, goes on from its last segment as a new take."""
    retry = Retry([Status.FAILED, Status.CANCELLED] if cancelled else [Status.FAILED], max_gpu_seconds)
    return _view(context, revise_batch(context, context.batch(batch_id), lambda _: retry).revision)


@router.post("/{batch_id}/undo", openapi_extra=body_schema(UndoRequest))
def undo_batch(context: UseContext, batch_id: str, body: UseBody, only_at: OnlyAt = None) -> RevisedBatch | Preview:
    """Puts the rows and the picks back as they were before the last revision, or as the revision `to` left them."""
    batch, request = context.batch(batch_id), parse_as(UndoRequest, body.fields)
    done = revise_batch(
        context,
        batch,
        lambda board: boards.read_past(context.services.db, board, request.to),
        dry_run=request.dry_run,
        # Another revision may come in between, and that is not the one that this request means.
        only_at=only_at or (None if request.to else batch.revision),
    )
    return _reply(context, done, dry_run=request.dry_run)


@router.get("/{batch_id}/history")
def list_history(
    context: UseContext,
    batch_id: str,
    after: Annotated[int | None, Query(ge=1, lt=2**31, description="The `number` of the last revision so far")] = None,
    limit: Annotated[int, Query(ge=1, le=100)] = 20,
) -> History:
    """The batch's revisions, the newest first."""
    found = boards.list_history(context.services.db, context.batch(batch_id).id, limit=limit + 1, after=after)
    views = [
        RevisionView(**dict(past.summary), number=past.number, created_at=int(past.created_at))
        for past in found[:limit]
    ]
    return History(data=views, has_more=len(found) > limit)


def _reply(context: Context, done: Revised, *, dry_run: bool) -> RevisedBatch | Preview:
    return preview(context.services, done.revision, done.board) if dry_run else _view(context, done.revision)


def _view(context: Context, revision: Revision) -> RevisedBatch:
    view = view_batch(context.services, context.batch(revision.batch_id))
    return RevisedBatch(
        **dict(view) | {"warnings": list(revision.warnings)},
        renewed_shots=sorted({revision.positions[take.shot] for take in revision.takes if not is_still(take.shot)}),
        removed_shots=revision.summary.counts.get("set_aside", 0),
        changes=revision.summary,
    )
