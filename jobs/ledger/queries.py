"""Reads of jobs, their events and their objects."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import (
    Column,
    ColumnElement,
    Connection,
    Executable,
    Row,
    Select,
    Table,
    bindparam,
    func,
    select,
    tuple_,
    union,
)

from jobs.errors import InvalidRequest
from jobs.ledger.database import Database
from jobs.ledger.records import Job, Status
from jobs.ledger.tables import KEY_HOLDERS, events, jobs, objects, shots
from jobs.rules.stages import NO_MODEL, Stage
from jobs.stored import Kind, StoredObject

# These statements are built once, because building one costs more than running it.
_BY_ID = select(jobs).where(jobs.c.id == bindparam("value"))
_BY_IDS = select(jobs).where(jobs.c.id.in_(bindparam("ids", expanding=True)))
_BY_KEY = select(jobs).where(jobs.c.idempotency_key == bindparam("value"))


@dataclass(frozen=True)
class Event:
    seq: int
    type: str
    created_at: float
    data: dict[str, Any]


def find_job(db: Database, job_id: str) -> Job | None:
    return _find(db, _BY_ID, job_id)


def find_jobs(db: Database, ids: Collection[str]) -> list[Job]:
    with db.read() as connection:
        return [Job.from_row(row) for row in connection.execute(_BY_IDS, {"ids": list(ids)})]


def find_job_by_key(db: Database, idempotency_key: str) -> Job | None:
    return _find(db, _BY_KEY, idempotency_key)


def list_jobs(
    db: Database,
    *,
    limit: int,
    after: str | None,
    newest_first: bool,
    status: Status | None,
    batch_id: str | None = None,
) -> list[Job]:
    """With `batch_id`, lists the jobs that now fill the batch's shots, by position."""
    with db.read() as connection:
        if batch_id:
            current = jobs.c.id.in_(select(shots.c.job_id).where(shots.c.batch_id == batch_id))
            conditions = [jobs.c.batch_id == batch_id, current, *([jobs.c.status == status] if status else [])]
            rows = page_of(connection, jobs, limit, after, conditions, by="position", descending=newest_first)
        elif status:
            last = None if after is None else _value_of(connection, jobs.c.number, after)
            rows = connection.execute(with_status(status, last, descending=newest_first).limit(limit)).all()
        else:
            rows = page_of(connection, jobs, limit, after, descending=newest_first)
    return [Job.from_row(row) for row in rows]


def with_status(status: Status, after: int | None = None, *, descending: bool = False) -> Select[Any]:
    """Selects the jobs of one status by number. The condition is worded as a range of the index, because for
    `status = x` PostgreSQL would walk through all jobs in the hope of meeting these soon."""
    place = tuple_(jobs.c.status, jobs.c.number)
    if descending:
        span = (jobs.c.status >= status, place < (status, 2**62 if after is None else after))
        return select(jobs).where(*span).order_by(jobs.c.status.desc(), jobs.c.number.desc())
    return select(jobs).where(jobs.c.status <= status, place > (status, after or 0)).order_by(*place.clauses)


def page_of(
    connection: Connection,
    table: Table,
    limit: int,
    after: str | None,
    conditions: Sequence[ColumnElement[bool]] = (),
    *,
    by: str = "number",
    descending: bool = True,
) -> Sequence[Row[Any]]:
    order = table.c[by]
    page = select(table).where(*conditions).order_by(order.desc() if descending else order).limit(limit)
    if after is not None:
        last = _value_of(connection, order, after)
        page = page.where(order < last if descending else order > last)
    return connection.execute(page).all()


def models_with_work(db: Database) -> list[str]:
    to_render = jobs.c.completed_at.is_(None) & ~jobs.c.paused & (jobs.c.stage == Stage.RENDER)
    with db.read() as connection:
        return list(connection.scalars(models_where(to_render)))


def models_where(condition: ColumnElement[bool]) -> Select[Any]:
    """Selects the models that some jobs need. It looks into an index once for each model, where DISTINCT would read
    every job."""

    def next_after(model: ColumnElement[str] | str) -> ColumnElement[str]:
        return select(func.min(jobs.c.stage_model)).where(condition, jobs.c.stage_model > model).scalar_subquery()

    found = select(next_after(NO_MODEL).label("model")).cte(recursive=True)
    found = found.union_all(select(next_after(found.c.model)).where(found.c.model.is_not(None)))
    return select(found.c.model).where(found.c.model.is_not(None))


def list_events(db: Database, job_id: str, after: int = 0) -> list[Event]:
    columns = select(events.c.seq, events.c.type, events.c.created_at, events.c.data)
    with db.read() as connection:
        rows = connection.execute(columns.where(events.c.job_id == job_id, events.c.seq > after).order_by(events.c.seq))
        return [Event(*row) for row in rows]


def list_objects(
    db: Database, job_id: str, kind: Kind, segment: int | None = None, fingerprint: str | None = None
) -> list[StoredObject]:
    """Returns the objects in the order of segment and part."""
    query = select(objects.c.key, objects.c.size, objects.c.sha256).where(
        objects.c.job_id == job_id, objects.c.kind == kind, objects.c.fingerprint == fingerprint
    )
    if segment is not None:
        query = query.where(objects.c.segment == segment)
    with db.read() as connection:
        return [StoredObject(*row) for row in connection.execute(query.order_by(objects.c.segment, objects.c.part))]


def any_objects(db: Database) -> bool:
    with db.read() as connection:
        return any(connection.scalar(select(table.c.key).limit(1)) for table in KEY_HOLDERS)


def live_tokens(db: Database, tokens: Collection[str]) -> set[str]:
    with db.read() as connection:
        return set(connection.scalars(select(jobs.c.token).where(jobs.c.token.in_(tokens))))


def keys_with_rows(db: Database, keys: Collection[str]) -> set[str]:
    # This is one statement, because between two a job could take a key over from a file, and neither would see it.
    named = union(*(select(table.c.key).where(table.c.key.in_(keys)) for table in KEY_HOLDERS))
    with db.read() as connection:
        return set(connection.scalars(named))


def _value_of(connection: Connection, column: Column[int], after: str) -> int:
    if (value := connection.scalar(select(column).where(column.table.c.id == after))) is None:
        raise InvalidRequest("after", "`after` must be an id from this list.")
    return value


def _find(db: Database, query: Executable, value: str) -> Job | None:
    with db.read() as connection:
        row = connection.execute(query, {"value": value}).first()
        return Job.from_row(row) if row else None
