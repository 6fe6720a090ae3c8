"""What is done to a whole batch at once. Each locks the batch's row, and then its jobs in the order of their numbers.

A single job's transition never waits for its batch's row: a batch's state is counted from its jobs.
"""

from collections.abc import Collection

from sqlalchemy import ColumnElement, Connection, delete, exists, select, update

from jobs.ledger.batches.endings import close_if_ended, lock_jobs
from jobs.ledger.db.database import Database
from jobs.ledger.db.tables import batch_inputs, batches, jobs, shot_states, shots
from jobs.ledger.jobs.endings import VOID, end_jobs
from jobs.ledger.jobs.records import Phase, Status
from jobs.ledger.jobs.transitions import remove_locked
from jobs.ledger.objects.evidence import drop_rows
from jobs.ledger.objects.journal import add_entry, forget_batches
from jobs.planning.kind import Stage


def cancel(db: Database, batch_id: str) -> list[str]:
    """Returns the tokens of the attempts that were running, for the caller to revoke."""
    with db.write() as connection:
        return _cancel(connection, batch_id)


def pause(db: Database, batch_id: str) -> None:
    """Running jobs yield at their next heartbeat. A job that is only left to assemble is finished."""
    with db.write() as connection:
        unfinished = _lock(connection, batch_id, paused=True) & (jobs.c.stage != Stage.ASSEMBLE)
        if not connection.scalar(select(jobs.c.id).where(unfinished).limit(1)):
            # Nothing is left to pause. If the batch stayed paused, a later retry would wait for a resume.
            connection.execute(update(batches).where(batches.c.id == batch_id).values(paused=False))
        waiting = VOID | {"paused": True, "phase": Phase.PAUSED}
        connection.execute(update(jobs).where(unfinished, jobs.c.claimed_at.is_(None)).values(waiting))
        running = {"paused": True, "yield_reason": "paused"}
        connection.execute(update(jobs).where(unfinished, jobs.c.claimed_at.is_not(None)).values(running))


def resume(db: Database, batch_id: str) -> None:
    """A job that has begun to yield still does, and is then dispatched like any other."""
    with db.write() as connection:
        paused = _lock(connection, batch_id, paused=False) & jobs.c.paused
        connection.execute(update(jobs).where(paused, jobs.c.phase == Phase.PAUSED).values(phase=Phase.WAITING))
        connection.execute(update(jobs).where(paused).values(paused=False, yield_reason=None))


def remove(db: Database, batch_id: str) -> list[str]:
    """Deletes the batch with all its jobs. Returns the tokens to revoke."""
    with db.write() as connection:
        tokens = _cancel(connection, batch_id)
        lock_jobs(connection, jobs.c.batch_id == batch_id)
        remove_locked(connection, jobs.c.batch_id == batch_id)
        remove_emptied(connection, [batch_id])
        return tokens


def remove_emptied(connection: Connection, batch_ids: Collection[str]) -> None:
    forget_batches(connection, batch_ids)
    drop_rows(connection, batch_inputs, batch_inputs.c.batch_id.in_(batch_ids))
    for table in (shot_states, shots):
        connection.execute(delete(table).where(table.c.batch_id.in_(batch_ids)))
    connection.execute(delete(batches).where(batches.c.id.in_(batch_ids)))


def cancel_and_note(connection: Connection, chosen: ColumnElement[bool], whole_batch: str | None = None) -> list[str]:
    """Returns the tokens to revoke."""
    if rows := end_jobs(connection, chosen, Status.CANCELLED):
        add_entry(connection, "cancel", {"jobs": [row.id for row in rows], "batch": whole_batch})
    return [row.token for row in rows if row.claimed_at is not None]


def _cancel(connection: Connection, batch_id: str) -> list[str]:
    unfinished = _lock(connection, batch_id, paused=False)
    connection.execute(
        update(batches).where(batches.c.id == batch_id, exists().where(unfinished)).values(cancelled=True)
    )
    tokens = cancel_and_note(connection, unfinished, whole_batch=batch_id)
    close_if_ended(connection, batch_id)
    return tokens


def _lock(connection: Connection, batch_id: str, *, paused: bool) -> ColumnElement[bool]:
    """Sets `paused` on the batch and locks its unfinished jobs. Returns the condition that matches them."""
    connection.execute(update(batches).where(batches.c.id == batch_id).values(paused=paused, stills_only=False))
    unfinished = (jobs.c.batch_id == batch_id) & jobs.c.completed_at.is_(None)
    lock_jobs(connection, unfinished)
    return unfinished
