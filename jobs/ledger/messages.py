"""The ledger's side of dispatch: which jobs need a message, and which messages were lost."""

import uuid
from collections.abc import Collection, Iterator, Sequence

from sqlalchemy import ColumnElement, Connection, bindparam, func, select, update

from jobs.ledger.database import Database, Now
from jobs.ledger.installation import take_turn
from jobs.ledger.queries import queues_where
from jobs.ledger.records import BROKER_PRIORITIES, Message, Status
from jobs.ledger.tables import jobs

# Per call, so that an urgent job never waits long behind the sending of a batch.
MOST_AT_ONCE = 250
# Between the stamps of messages that are confirmed together, so that the stamps keep their order.
_TICK = 1e-6

_IN_BROKER = jobs.c.token.is_not(None) & jobs.c.claimed_at.is_(None)
_UNCONFIRMED = jobs.c.token.is_not(None) & jobs.c.sent_at.is_(None) & jobs.c.claimed_at.is_(None)
_DUE = (
    select(jobs.c.id, jobs.c.queue, jobs.c.broker_priority)
    .where(jobs.c.completed_at.is_(None), jobs.c.token.is_(None), ~jobs.c.paused, jobs.c.not_before <= Now())
    .order_by(jobs.c.broker_priority, jobs.c.number)
)


def mint_tokens(db: Database, job_id: str | None = None) -> list[Message]:
    """Gives a token to the first unfinished, unpaused, due jobs that have none, or only to the job named.

    New jobs get none while others are still being sent. So they reach the broker in order, whoever sends them.
    """
    due = _DUE
    with db.write() as connection:
        if job_id is not None:
            due = due.where(jobs.c.id == job_id)
        else:
            take_turn(connection)
            if connection.scalar(select(jobs.c.id).where(_UNCONFIRMED, jobs.c.status == Status.QUEUED).limit(1)):
                due = due.where(jobs.c.status != Status.QUEUED)
        rows = connection.execute(due.limit(MOST_AT_ONCE).with_for_update(skip_locked=True))
        messages = [Message(row.id, str(uuid.uuid4()), row.queue, row.broker_priority) for row in rows]
        if messages:
            now = connection.scalar(select(Now()))
            connection.execute(
                update(jobs).where(jobs.c.id == bindparam("job")).values(token=bindparam("new"), dispatched_at=now),
                [{"job": message.job_id, "new": message.token} for message in messages],
            )
        return messages


def mark_sent(db: Database, sent: Sequence[Message]) -> None:
    """In the order in which they were sent."""
    with db.write() as connection:
        held = select(jobs.c.number).where(jobs.c.token.in_([message.token for message in sent]))
        connection.execute(held.order_by(jobs.c.number).with_for_update())
        first = connection.execute(select(Now())).scalar_one() - len(sent) * _TICK
        connection.execute(
            update(jobs)
            .where(jobs.c.token == bindparam("sent"))
            .values(sent_at=bindparam("at"), broker_priority=bindparam("rank")),
            [
                {"sent": message.token, "at": first + number * _TICK, "rank": message.broker_priority}
                for number, message in enumerate(sent)
            ],
        )


def forget_messages(db: Database) -> None:
    """For a broker that is known to be empty: the waiting jobs are dispatched anew, at once and in order."""
    with db.write() as connection:
        connection.execute(update(jobs).where(_IN_BROKER).values(token=None, dispatched_at=None, sent_at=None))


def queues_with_messages(db: Database) -> list[str]:
    return queues_where(db, _IN_BROKER)


def lost_messages(db: Database, empty_queues: Collection[str], grace_seconds: float) -> list[Message]:
    """Messages that were never confirmed, whose queue is empty, or that the broker has passed over.

    A backlog that merely waits matches none of these, and each sign is a range of an index, so it is not even read.
    A wrong guess costs one duplicate, which cannot claim.
    """
    settled = _IN_BROKER & (jobs.c.sent_at < Now() - grace_seconds)
    unconfirmed = _UNCONFIRMED & (jobs.c.dispatched_at < Now() - grace_seconds)
    columns = select(jobs.c.number, jobs.c.id, jobs.c.token, jobs.c.queue, jobs.c.broker_priority, jobs.c.priority)
    with db.read() as connection:
        signs = [(unconfirmed, False), *((settled & (jobs.c.queue == queue), False) for queue in empty_queues)]
        signs += [(settled & sign, True) for sign in _signs_of_passing_over(connection, grace_seconds)]
        lost = {row.id: (row, passed) for sign, passed in signs for row in connection.execute(columns.where(sign))}
    # One that was passed over goes in ahead of the others, and so keeps its turn.
    return [
        Message(row.id, row.token, row.queue, min(row.broker_priority, BROKER_PRIORITIES[row.priority] - passed))
        for row, passed in sorted(lost.values(), key=lambda each: (each[0].broker_priority, each[0].number))
    ]


def _signs_of_passing_over(connection: Connection, grace_seconds: float) -> Iterator[ColumnElement[bool]]:
    """What a message would have in its row, had it been due before one that is now running."""
    group = (jobs.c.queue, jobs.c.broker_priority, jobs.c.dispatched_at)
    running = select(*group, func.max(jobs.c.sent_at), func.max(jobs.c.claimed_at)).where(
        jobs.c.claimed_at.is_not(None)
    )
    # Of each queue and priority, only the attempt that was dispatched last.
    latest = {row[:2]: row for row in connection.execute(running.group_by(*group).order_by(jobs.c.dispatched_at))}
    for queue, priority, dispatched_at, sent_at, claimed_at in latest.values():
        alike = (jobs.c.queue == queue) & (jobs.c.broker_priority == priority)
        # Stamps of different senders may be out of order; those of one dispatch are not.
        earlier = (jobs.c.sent_at < dispatched_at) | (jobs.c.dispatched_at == dispatched_at)
        yield alike & (jobs.c.sent_at < max(dispatched_at, sent_at or 0)) & earlier
        yield (
            (jobs.c.queue == queue)
            & (jobs.c.broker_priority < priority)
            & (jobs.c.sent_at < claimed_at - grace_seconds)
        )
