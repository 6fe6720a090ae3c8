"""Closes a batch whose jobs have all ended, and writes its webhook. A new take of a shot opens the batch again."""

from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, exists, select, update

from jobs.ledger.db.database import Database, Now
from jobs.ledger.db.tables import batches, jobs
from jobs.ledger.jobs.webhooks import add_webhooks

_ENDED = batches.c.closed_at.is_(None) & ~exists().where(jobs.c.batch_id == batches.c.id, jobs.c.completed_at.is_(None))


def lock_batch(connection: Connection, batch_id: str) -> Row[Any, Any, Any] | None:
    """Whoever changes several jobs of a batch calls this first. It returns None if the batch has been deleted."""
    columns = select(batches.c.revision, batches.c.name, batches.c.owner)
    return connection.execute(columns.where(batches.c.id == batch_id).with_for_update()).first()


def lock_jobs(connection: Connection, *chosen: ColumnElement[bool]) -> None:
    """They are locked in the order of their numbers, so that two callers cannot deadlock."""
    connection.execute(select(jobs.c.number).where(*chosen).order_by(jobs.c.number).with_for_update())


def reopen(connection: Connection, batch_id: str) -> tuple[bool, bool]:
    """Opens a locked batch, for new jobs to be added to it. Returns its `paused` and its `stills_only`."""
    # If its jobs have all ended, that ending gets its webhook first.
    close_if_ended(connection, batch_id)
    opened = update(batches).where(batches.c.id == batch_id).values(closed_at=None, cancelled=False)
    paused, stills_only = connection.execute(opened.returning(batches.c.paused, batches.c.stills_only)).one()
    return paused, stills_only


def close_ended_batches(db: Database) -> None:
    """Closes the batches that their last job did not close.

    That happens, for example, when the last two jobs end at once, and neither transaction sees the other job's end.
    """
    with db.read() as connection:
        ended = list(connection.scalars(select(batches.c.id).where(_ENDED).order_by(batches.c.number).limit(100)))
    for batch_id in ended:
        with db.write() as connection:
            close_unless_locked(connection, batch_id)


def close_unless_locked(connection: Connection, batch_id: str) -> None:
    """Closes the batch if all its jobs have ended, unless another transaction has locked it.

    The usual order is to lock a batch before its jobs. This function never waits for the lock, so a transaction that
    already holds a job's row can call it without a deadlock.
    """
    if connection.scalar(
        select(batches.c.id).where(batches.c.id == batch_id, _ENDED).with_for_update(skip_locked=True)
    ):
        close_if_ended(connection, batch_id)


def close_if_ended(connection: Connection, batch_id: str) -> None:
    """Closes the batch if all its jobs have ended.

    The caller must have locked the batch in an earlier statement, so that this one sees every job that was added to it.
    """
    close = (
        update(batches).where(batches.c.id == batch_id, _ENDED).values(closed_at=Now(), paused=False, stills_only=False)
    )
    if row := connection.execute(close.returning(batches.c.cancelled, batches.c.webhook_url, batches.c.owner)).first():
        add_webhooks(
            connection,
            f"batch.{'cancelled' if row.cancelled else 'completed'}",
            row.owner,
            [(batch_id, row.webhook_url)],
        )
