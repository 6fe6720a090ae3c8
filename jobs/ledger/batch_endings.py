"""Closes a batch whose jobs have all ended, which is when its webhook is written. A new take opens it again."""

from sqlalchemy import Connection, exists, select, update

from jobs.ledger.database import Database, Now
from jobs.ledger.tables import batches, jobs
from jobs.ledger.webhooks import add_webhooks

REOPENED = {"closed_at": None, "cancelled": False}

_ENDED = batches.c.closed_at.is_(None) & ~exists().where(jobs.c.batch_id == batches.c.id, jobs.c.completed_at.is_(None))


def close_ended_batches(db: Database) -> None:
    with db.read() as connection:
        ended = list(connection.scalars(select(batches.c.id).where(_ENDED).order_by(batches.c.number).limit(100)))
    for batch_id in ended:
        with db.write() as connection:
            lock = select(batches.c.id).where(batches.c.id == batch_id).with_for_update(skip_locked=True)
            if connection.scalar(lock):
                close_if_ended(connection, batch_id)


def close_if_ended(connection: Connection, batch_id: str) -> None:
    """The caller has locked the batch in an earlier statement, so this one sees every job that was added to it."""
    close = update(batches).where(batches.c.id == batch_id, _ENDED).values(closed_at=Now())
    if row := connection.execute(close.returning(batches.c.cancelled, batches.c.webhook_url)).first():
        add_webhooks(
            connection, f"batch.{'cancelled' if row.cancelled else 'completed'}", [(batch_id, row.webhook_url)]
        )
