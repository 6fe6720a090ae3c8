"""Reads of jobs, their events and their objects."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from sqlalchemy import ColumnElement, select, union

from jobs.errors import InvalidRequest
from jobs.ledger.database import Database
from jobs.ledger.records import Job, Status
from jobs.ledger.tables import events, files, jobs, objects
from jobs.stored import Kind, StoredObject

# Counting further back would make every poll of a long queue slow.
MAX_QUEUE_POSITION = 1000


@dataclass(frozen=True)
class Event:
    seq: int
    type: str
    created_at: float
    data: dict[str, Any]


def find_job(db: Database, job_id: str) -> Job | None:
    return _find(db, jobs.c.id == job_id)


def find_job_by_key(db: Database, idempotency_key: str) -> Job | None:
    return _find(db, jobs.c.idempotency_key == idempotency_key)


def list_jobs(db: Database, *, limit: int, after: str | None, newest_first: bool, status: Status | None) -> list[Job]:
    page = select(jobs).order_by(jobs.c.number.desc() if newest_first else jobs.c.number).limit(limit)
    if status is not None:
        page = page.where(jobs.c.status == status)
    with db.read() as connection:
        if after is not None:
            number = connection.scalar(select(jobs.c.number).where(jobs.c.id == after))
            if number is None:
                raise InvalidRequest("after", "`after` must be the id of a job.")
            page = page.where(jobs.c.number < number if newest_first else jobs.c.number > number)
        return [Job.from_row(row) for row in connection.execute(page)]


def queue_positions(db: Database, queue: str) -> dict[str, int]:
    """Job id to its place among the jobs that wait in a queue, from 1."""
    waiting = select(jobs.c.id).where(jobs.c.completed_at.is_(None), jobs.c.queue == queue, jobs.c.claimed_at.is_(None))
    with db.read() as connection:
        ids = connection.scalars(waiting.order_by(jobs.c.broker_priority, jobs.c.number).limit(MAX_QUEUE_POSITION))
        return {job_id: position for position, job_id in enumerate(ids, start=1)}


def queues_with_work(db: Database) -> list[str]:
    with db.read() as connection:
        return list(connection.scalars(select(jobs.c.queue).where(jobs.c.completed_at.is_(None)).distinct()))


def list_events(db: Database, job_id: str, after: int = 0) -> list[Event]:
    columns = select(events.c.seq, events.c.type, events.c.created_at, events.c.data)
    with db.read() as connection:
        rows = connection.execute(columns.where(events.c.job_id == job_id, events.c.seq > after).order_by(events.c.seq))
        return [Event(*row) for row in rows]


def list_objects(
    db: Database, job_id: str, kind: Kind, segment: int | None = None, fingerprint: str | None = None
) -> list[StoredObject]:
    """In order of segment and part."""
    query = select(objects.c.key, objects.c.size, objects.c.sha256).where(
        objects.c.job_id == job_id, objects.c.kind == kind, objects.c.fingerprint == fingerprint
    )
    if segment is not None:
        query = query.where(objects.c.segment == segment)
    with db.read() as connection:
        return [StoredObject(*row) for row in connection.execute(query.order_by(objects.c.segment, objects.c.part))]


def any_objects(db: Database) -> bool:
    with db.read() as connection:
        return any(connection.scalar(select(table.c.key).limit(1)) for table in (objects, files))


def live_tokens(db: Database, tokens: Collection[str]) -> set[str]:
    with db.read() as connection:
        return set(connection.scalars(select(jobs.c.token).where(jobs.c.token.in_(tokens))))


def keys_with_rows(db: Database, keys: Collection[str]) -> set[str]:
    # One statement, so one snapshot: a job may take a key over from a file between two.
    named = union(*(select(table.c.key).where(table.c.key.in_(keys)) for table in (objects, files)))
    with db.read() as connection:
        return set(connection.scalars(named))


def _find(db: Database, condition: ColumnElement[bool]) -> Job | None:
    with db.read() as connection:
        row = connection.execute(select(jobs).where(condition)).first()
        return Job.from_row(row) if row else None
