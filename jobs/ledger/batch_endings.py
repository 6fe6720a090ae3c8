"""Closes a batch whose jobs have all ended, which is when its webhook is written. A new take opens it again."""

from sqlalchemy import Connection, exists, select, update

from jobs.ledger.database import Database, Now
from jobs.ledger.tables import batches, jobs
from jobs.ledger.webhooks import add_webhooks

REOPENED = {"closed_at": None, "cancelled": False}

_ENDED = batches.c.closed_at.is_(None) & ~exists().where(jobs.c.batch_id == batches.c.id, jobs.c.completed_at.is_(None))


def close_ended_batches(db: Database) -> None:
    """Those that no job closed, as when the last two end at once and neither sees the other end."""
    with db.read() as connection:
        ended = list(connection.scalars(select(batches.c.id).where(_ENDED).order_by(batches.c.number).limit(100)))
    for batch_id in ended:
        with db.write() as connection:
            close_unless_locked(connection, batch_id)


def close_unless_locked(connection: Connection, batch_id: str) -> None:
    """Never waits, so a transaction that holds a job's row may call it, against the usual order of locks."""
    if connection.scalar(
        select(batches.c.id).where(batches.c.id == batch_id, _ENDED).with_for_update(skip_locked=True)
    ):
        close_if_ended(connection, batch_id)


def close_if_ended(connection: Connection, batch_id: str) -> None:
    """The caller has locked the batch in an earlier statement, so this one sees every job that was added to it."""
    close = update(batches).where(batches.c.id == batch_id, _ENDED).values(closed_at=Now())
    if row := connection.execute(close.returning(batches.c.cancelled, batches.c.webhook_url)).first():
        add_webhooks(
            connection, f"batch.{'cancelled' if row.cancelled else 'completed'}", [(batch_id, row.webhook_url)]
        )
