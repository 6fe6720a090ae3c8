"""The events of all jobs in one order, which a stream can follow and come back to.

A number that was drawn with the insert would not do: a transaction may commit after one with a higher number, and a
reader would pass its event over. So events get their numbers after their commit, from one process at a time.
"""

from collections.abc import Collection
from dataclasses import dataclass

from sqlalchemy import func, select, update

from jobs.ledger.db.database import Database
from jobs.ledger.db.tables import events, feed, jobs
from jobs.ledger.jobs.queries import Event
from jobs.ledger.owners.terms import owned_by

NUMBERED_AT_ONCE = 5000
PAGE = 500

_UNNUMBERED = select(events.c.job_id, events.c.seq, events.c.created_at).where(events.c.number.is_(None))
_SUBJECT = (jobs.c.id, jobs.c.owner, jobs.c.batch_id)


@dataclass(frozen=True)
class Subject:
    video_id: str
    owner: str
    batch_id: str | None


@dataclass(frozen=True)
class Entry:
    number: int
    subject: Subject
    event: Event


@dataclass(frozen=True)
class Advance:
    phase: str
    progress: int
    segments_done: int
    segment: int | None
    step: int | None
    eta_seconds: float | None


def number_events(db: Database) -> None:
    """Numbers the new events, unless another process is doing so."""
    with db.read() as connection:  # Read first, so that an idle farm takes no write lock.
        count = NUMBERED_AT_ONCE if connection.execute(_UNNUMBERED.limit(1)).first() else 0
    while count == NUMBERED_AT_ONCE:
        with db.write() as connection:
            if (last := connection.scalar(select(feed.c.last).with_for_update(skip_locked=True))) is None:
                return
            # An event that is locked is being deleted.
            oldest = _UNNUMBERED.order_by(events.c.created_at, events.c.seq).limit(NUMBERED_AT_ONCE)
            new = oldest.with_for_update(skip_locked=True).subquery()
            place = func.row_number().over(order_by=[new.c.created_at, new.c.seq]).label("place")
            placed = select(new.c.job_id, new.c.seq, place).subquery()
            numbering = update(events).where(events.c.job_id == placed.c.job_id, events.c.seq == placed.c.seq)
            count = connection.execute(numbering.values(number=last + placed.c.place)).rowcount
            connection.execute(update(feed).values(last=last + count))


def last_number(db: Database) -> int:
    with db.read() as connection:
        return int(connection.execute(select(feed.c.last)).scalar_one())


def entries_after(db: Database, number: int, *, owner: str | None, batch_id: str | None = None) -> list[Entry]:
    """Returns at most a page of them."""
    columns = select(events.c.number, *_SUBJECT, *(events.c[name] for name in Event.__dataclass_fields__))
    query = columns.join_from(events, jobs).where(events.c.number > number, *owned_by(jobs, owner))
    query = query.where(jobs.c.batch_id == batch_id) if batch_id else query
    with db.read() as connection:
        rows = connection.execute(query.order_by(events.c.number).limit(PAGE))
        return [Entry(row.number, Subject(*row[1:4]), Event(*row[4:])) for row in rows]


def running_jobs(db: Database) -> dict[Subject, Advance]:
    columns = select(*_SUBJECT, *(jobs.c[name] for name in Advance.__dataclass_fields__))
    with db.read() as connection:
        rows = connection.execute(columns.where(jobs.c.claimed_at.is_not(None)))
        return {Subject(*row[:3]): Advance(*row[3:]) for row in rows}


def existing_jobs(db: Database, ids: Collection[str]) -> set[str]:
    with db.read() as connection:
        return set(connection.scalars(select(jobs.c.id).where(jobs.c.id.in_(ids))))
