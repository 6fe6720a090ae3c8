"""The ledger's side of dispatch: which jobs need a message, and which messages were lost."""

import uuid
from collections.abc import Collection

from sqlalchemy import ColumnElement, Select, bindparam, func, or_, select, update

from jobs.ledger.database import Database, Now
from jobs.ledger.records import Message
from jobs.ledger.tables import jobs

# Per call, so that one reconcile stays short.
MOST_AT_ONCE = 500

_IN_BROKER = jobs.c.completed_at.is_(None) & jobs.c.token.is_not(None) & jobs.c.claimed_at.is_(None)


def mint_tokens(db: Database, job_id: str | None = None) -> list[Message]:
    """Gives a token to each unfinished, due job that has none, or only to the job named."""
    due = _oldest_first(jobs.c.completed_at.is_(None), jobs.c.token.is_(None), jobs.c.not_before <= Now())
    if job_id is not None:
        due = due.where(jobs.c.id == job_id)
    with db.write() as connection:
        rows = connection.execute(due.with_for_update(skip_locked=True))
        messages = [Message(row.id, str(uuid.uuid4()), row.queue, row.broker_priority) for row in rows]
        if messages:
            connection.execute(
                update(jobs).where(jobs.c.id == bindparam("job")).values(token=bindparam("new"), dispatched_at=Now()),
                [{"job": message.job_id, "new": message.token} for message in messages],
            )
        return messages


def mark_sent(db: Database, message: Message) -> None:
    with db.write() as connection:
        connection.execute(update(jobs).where(jobs.c.token == message.token).values(sent_at=Now()))


def queues_with_messages(db: Database) -> list[str]:
    with db.read() as connection:
        return list(connection.scalars(select(jobs.c.queue).where(_IN_BROKER).distinct()))


def lost_messages(db: Database, empty_queues: Collection[str], grace_seconds: float) -> list[Message]:
    """Messages that were never confirmed, whose queue is empty, or that the broker has passed over.

    A backlog that merely waits matches none of these. A wrong guess costs one duplicate, which cannot claim.
    """
    settled = jobs.c.sent_at < Now() - grace_seconds
    signs = [
        jobs.c.sent_at.is_(None) & (jobs.c.dispatched_at < Now() - grace_seconds),
        settled & jobs.c.queue.in_(empty_queues),
    ]
    running = (
        select(jobs.c.queue, jobs.c.broker_priority, func.max(jobs.c.dispatched_at), func.max(jobs.c.claimed_at))
        .where(jobs.c.claimed_at.is_not(None))
        .group_by(jobs.c.queue, jobs.c.broker_priority)
    )
    with db.read() as connection:
        for queue, priority, dispatched_at, claimed_at in connection.execute(running).all():
            sent_earlier = (jobs.c.broker_priority == priority) & (jobs.c.sent_at < dispatched_at)
            more_urgent = (jobs.c.broker_priority < priority) & (jobs.c.sent_at < claimed_at - grace_seconds)
            signs.append(settled & (jobs.c.queue == queue) & (sent_earlier | more_urgent))
        return [Message(*row) for row in connection.execute(_oldest_first(_IN_BROKER, or_(*signs)))]


def _oldest_first(*conditions: ColumnElement[bool]) -> Select[str, str, str, int]:
    columns = select(jobs.c.id, jobs.c.token, jobs.c.queue, jobs.c.broker_priority)
    return columns.where(*conditions).order_by(jobs.c.number).limit(MOST_AT_ONCE)
