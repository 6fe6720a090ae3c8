"""How every route that changes a batch goes about it: it reads the board, plans the revision and stores it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

from jobs.api.context import Context
from jobs.api.intake.batch_requests import PLAN_BYTES, planner_for
from jobs.api.intake.references import References
from jobs.api.turns import take_turn_if_large
from jobs.errors import BatchChanged
from jobs.ledger.batches import revisions
from jobs.ledger.batches.boards import read_board
from jobs.ledger.batches.queries import Batch
from jobs.ledger.batches.revisions import Receipt
from jobs.ledger.jobs import needs, queries
from jobs.ledger.jobs.records import Job
from jobs.planning.batch.board import Board
from jobs.planning.batch.changes import Change, Delete, Pick, Update
from jobs.planning.batch.revise import plan_revision
from jobs.planning.batch.revision import Revision

# A revision is planned without a lock, and again if another has been stored meanwhile.
TRIES = 3


@dataclass(frozen=True)
class Revised:
    # This is the batch as it was before.
    board: Board
    revision: Revision


def revise_batch(
    context: Context,
    batch: Batch,
    change_of: Callable[[Board], Change],
    *,
    references: References | None = None,
    receipt: Receipt | None = None,
    dry_run: bool = False,
    only_at: int | None = None,
) -> Revised:
    """With `only_at`, the change is refused unless that is the batch's last revision."""
    db, planner = context.services.db, planner_for(context.services, references)
    storage_answers = not dry_run and context.journal.check_in_step()
    take_turn_if_large(batch.row_bytes + batch.total * PLAN_BYTES)
    receipt, tries_left = receipt or Receipt(), TRIES if only_at is None else 1
    while True:
        try:
            board = read_board(db, batch.id)
            if only_at not in (None, board.revision):
                raise BatchChanged
            revision = plan_revision(board, change := change_of(board), planner)
            if dry_run:
                return Revised(board, revision)
            _check_room(context, batch, revision)
            if references and not receipt.uploaded:
                receipt = replace(receipt, uploaded=references.store_uploads())
            if isinstance(change, Update):
                receipt = replace(receipt, columns={**receipt.columns, "warnings": list(revision.warnings)})
            tokens = revisions.revise(db, revision, receipt)
            break
        except BatchChanged:
            if not (tries_left := tries_left - 1):
                raise
    for token in tokens:
        context.revoke_soon(token)
    context.errands.add(partial(needs.release, db))
    context.dispatch_soon()
    if storage_answers:
        context.journal.write(batch.id)
    return Revised(board, revision)


def add_to_batch(
    context: Context, batch_id: str, change: Change, receipt: Receipt, references: References | None = None
) -> Job:
    """Returns the take or the film that the change asks for."""
    batch, key = context.batch(batch_id), receipt.idempotency_key
    revision = revise_batch(context, batch, lambda _: change, references=references, receipt=receipt).revision
    # The same request may have been stored meanwhile, in which case this one was not.
    holder = queries.find_job_by_key(context.services.db, key) if key else None
    return holder or context.job((revision.films or revision.takes)[0].id)


def revise_shot(context: Context, batch_id: str, change: Pick | Delete) -> None:
    """This reads only the one shot, so it takes as long in a large batch as in a small one."""
    plan = partial(plan_revision, change=change, planner=planner_for(context.services))
    for token in revisions.revise_shot(context.services.db, batch_id, change.shot, plan):
        context.revoke_soon(token)


def _check_room(context: Context, batch: Batch, revision: Revision) -> None:
    """A job that the revision cancels makes room for one that it adds."""
    adding = len(revision.takes) + len(revision.films)
    context.check_room(batch.owner, max(adding - len(revision.cancelled), min(adding, 1)), renders=bool(revision.takes))
