"""Reads of jobs, their events and their objects."""

import bisect
import itertools
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from sqlalchemy import (
    Column,
    ColumnElement,
    Connection,
    Executable,
    Row,
    Select,
    Text,
    bindparam,
    case,
    cast,
    func,
    select,
    tuple_,
    union,
)

from jobs.errors import InvalidRequest
from jobs.ledger.db.database import Database, in_chunks
from jobs.ledger.db.tables import INPUT_HOLDERS, KEY_HOLDERS, events, jobs, objects
from jobs.ledger.jobs.records import Job, State, Status
from jobs.ledger.owners.terms import owned_by
from jobs.planning.kind import NO_MODEL, Stage
from jobs.stored import Kind, StoredObject

R = TypeVar("R", bound=Row[*tuple[Any, ...]])

# A job whose row is larger than this is first read without its plan, which can have 32 MiB of prompts.
SMALL_ROW_BYTES = 32 << 10
# A page of a list ends early once it holds this much.
PAGE_BYTES = 4 << 20

_IS_SMALL = jobs.c.row_bytes <= SMALL_ROW_BYTES
_COLUMNS = [case((_IS_SMALL, column)).label("plan") if column is jobs.c.plan else column for column in jobs.c]
# These statements are built once, because building one costs more than running it.
_BY_ID = select(*_COLUMNS).where(jobs.c.id == bindparam("value"))
_BY_KEY = select(*_COLUMNS).where(jobs.c.idempotency_key == bindparam("value"))
_PHASES = select(jobs.c.id, jobs.c.phase).where(jobs.c.id.in_(bindparam("ids", expanding=True)))
_SMALL_BY_IDS = select(jobs).where(jobs.c.id.in_(bindparam("ids", expanding=True)), _IS_SMALL)


@dataclass(frozen=True)
class Event:
    seq: int
    type: str
    created_at: float
    data: dict[str, Any]


def find_job(db: Database, job_id: str) -> Job | None:
    return _find(db, _BY_ID, job_id)


def find_small_jobs(db: Database, ids: Collection[str]) -> list[Job]:
    with db.read() as connection:
        return [Job.from_row(row) for row in connection.execute(_SMALL_BY_IDS, {"ids": list(ids)})]


def phases_of(db: Database, ids: Collection[str]) -> dict[str, str | None]:
    with db.read() as connection:
        return {row.id: row.phase for row in connection.execute(_PHASES, {"ids": list(ids)})}


def state_of(db: Database, job_id: str) -> State | None:
    columns = select(*(jobs.c[name] for name in State.__dataclass_fields__))
    with db.read() as connection:
        row = connection.execute(columns.where(jobs.c.id == job_id)).first()
        return State(*row) if row else None


def find_job_by_key(db: Database, idempotency_key: str) -> Job | None:
    return _find(db, _BY_KEY, idempotency_key)


def page_of_jobs(db: Database, query: Select[Any], limit: int) -> tuple[list[Job], bool]:
    """Returns the first jobs that the query selects, and whether there are more."""
    with db.read() as connection:
        rows = connection.execute(query.with_only_columns(*_COLUMNS).limit(limit + 1)).all()
    page = _first_page(rows, limit)
    return _with_plans(db, page), len(rows) > len(page)


def first_jobs(
    db: Database, condition: ColumnElement[bool], limit: int, after: str | None, owner: str
) -> tuple[list[Job], bool]:
    """Returns a page of the jobs that match, the oldest first, and whether there is more."""
    with db.read() as connection:
        last = place_of(connection, jobs.c.number, after, owner) if after else 0
    return page_of_jobs(db, select(jobs).where(condition, jobs.c.number > last).order_by(jobs.c.number), limit)


def with_status(status: Status, after: int | None = None, *, descending: bool = False) -> Select[Any]:
    return with_value(jobs.c.status, status, after, descending=descending)


def with_value(column: Column[str], value: str, after: int | None, *, descending: bool) -> Select[Any]:
    """Selects by number the jobs that have this value. The condition is worded as a range of the index, because for
    `column = value` PostgreSQL would walk through all jobs in the hope of meeting these soon."""
    place = tuple_(column, jobs.c.number)
    if descending:
        span = (column >= value, place < (value, 2**62 if after is None else after))
        return select(jobs).where(*span).order_by(column.desc(), jobs.c.number.desc())
    return select(jobs).where(column <= value, place > (value, after or 0)).order_by(*place.clauses)


def in_order(
    connection: Connection, order: Column[int], after: str | None, *, owner: str | None, descending: bool = True
) -> Select[Any]:
    query = select(order.table).where(*owned_by(order.table, owner)).order_by(order.desc() if descending else order)
    if after is None:
        return query
    last = place_of(connection, order, after, owner)
    return query.where(order < last if descending else order > last)


def place_of(connection: Connection, order: Column[int], cursor: str, owner: str | None, param: str = "after") -> int:
    row = select(order).where(order.table.c.id == cursor, *owned_by(order.table, owner))
    if (value := connection.scalar(row)) is None:
        raise InvalidRequest(param, f"`{param}` must be an id from this list.")
    return value


def page_by_size(
    db: Database,
    large: Column[Any],
    limit: int,
    after: str | None,
    owner: str | None,
    conditions: Sequence[ColumnElement[bool]] = (),
) -> tuple[Sequence[Row[Any]], bool]:
    """Returns the newest rows of a table in which this column may be large, and whether there are more."""
    table, size = large.table, func.length(cast(large, Text)).label("row_bytes")
    with db.read() as connection:
        newest = in_order(connection, table.c.number, after, owner=owner).where(*conditions).limit(limit + 1)
        sizes = connection.execute(newest.with_only_columns(table.c.number, size)).all()
    page = _first_page(sizes, limit)
    db.before_large_read(sum(row.row_bytes for row in page))
    with db.read() as connection:
        chosen = select(table).where(table.c.number.in_([row.number for row in page]))
        return connection.execute(chosen.order_by(table.c.number.desc())).all(), len(sizes) > len(page)


def models_with_work(db: Database, owner: str | None = None) -> list[str]:
    to_render = jobs.c.completed_at.is_(None) & ~jobs.c.paused & (jobs.c.stage == Stage.RENDER)
    with db.read() as connection:
        models = connection.scalars(models_where(to_render)).all()
        own = select(jobs.c.number).where(to_render, *owned_by(jobs, owner)).limit(1)
        return [model for model in models if connection.scalar(own.where(jobs.c.stage_model == model))]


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


def videos_of(connection: Connection, job_ids: Collection[str]) -> Iterator[tuple[Job, StoredObject | None]]:
    """Yields each of these jobs that exists, with its video if it has one. It holds few large plans at a time."""
    video = (objects.c.job_id == jobs.c.id) & (objects.c.kind == Kind.VIDEO)
    query = select(jobs, objects.c.key, objects.c.size, objects.c.sha256).outerjoin(objects, video)
    for some in in_chunks(job_ids):
        sizes = connection.execute(select(jobs.c.id, jobs.c.row_bytes).where(jobs.c.id.in_(some))).all()
        for chunk in in_chunks(sizes, bytes_of=lambda job: job.row_bytes):
            for row in connection.execute(query.where(jobs.c.id.in_([job.id for job in chunk]))).all():
                yield Job.from_row(row), StoredObject(*row[-3:]) if row.key else None


def find_videos(db: Database, job_ids: Collection[str]) -> Iterator[tuple[Job, StoredObject | None]]:
    with db.read() as connection:
        yield from videos_of(connection, job_ids)


def video_keys(db: Database) -> list[tuple[str, str]]:
    """Returns the id of every completed job, with its video's key."""
    with db.read() as connection:
        rows = connection.execute(select(objects.c.job_id, objects.c.key).where(objects.c.kind == Kind.VIDEO))
        return [(job_id, key) for job_id, key in rows]


def any_objects(db: Database) -> bool:
    with db.read() as connection:
        return any(connection.scalar(select(table.c.key).limit(1)) for table in INPUT_HOLDERS)


def live_tokens(db: Database, tokens: Collection[str]) -> set[str]:
    with db.read() as connection:
        return set(connection.scalars(select(jobs.c.token).where(jobs.c.token.in_(tokens))))


def keys_with_rows(db: Database, keys: Collection[str]) -> set[str]:
    # This is one statement, because between two a job could take a key over from a file, and neither would see it.
    named = union(*(select(table.c.key).where(table.c.key.in_(keys)) for table in KEY_HOLDERS))
    with db.read() as connection:
        return set(connection.scalars(named))


def _find(db: Database, query: Executable, value: str) -> Job | None:
    with db.read() as connection:
        row = connection.execute(query, {"value": value}).first()
    return next(iter(_with_plans(db, [row] if row else [])), None)


def _first_page(rows: Sequence[R], limit: int) -> Sequence[R]:
    totals = list(itertools.accumulate(row.row_bytes for row in rows[:limit]))
    return rows[: max(1, bisect.bisect_right(totals, PAGE_BYTES))]


def _with_plans(db: Database, rows: Sequence[Row[Any]]) -> list[Job]:
    """Reads the plans that were left out. A job may have been deleted meanwhile."""
    plans = {}
    if large := {row.id: row.row_bytes for row in rows if row.plan is None}:
        db.before_large_read(sum(large.values()))
        with db.read() as connection:
            found = connection.execute(select(jobs.c.id, jobs.c.plan).where(jobs.c.id.in_(large)))
            plans = {row.id: row.plan for row in found}
    return [Job.from_row(row, plans.get(row.id)) for row in rows if row.plan or row.id in plans]
