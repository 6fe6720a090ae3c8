"""Schedules, and the record of their runs."""

import uuid
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, fields, replace
from typing import Any, Literal

from sqlalchemy import Connection, Row, delete, exc, insert, select, update

from jobs.errors import InvalidRequest
from jobs.faults import fault_point
from jobs.ledger.batches.revisions import NewBatch, insert_batch
from jobs.ledger.db.database import Database, Now
from jobs.ledger.db.tables import batches, jobs, schedule_inputs, schedule_runs, schedules
from jobs.ledger.jobs.queries import page_by_size
from jobs.ledger.jobs.submissions import hold_inputs
from jobs.ledger.objects.evidence import drop_rows
from jobs.planning.cron import Cron
from jobs.planning.schedule import CatchUp, Overlap, Snapshot

RUNS_KEPT = 1000


@dataclass(frozen=True)
class Schedule:
    id: str
    owner: str
    name: str
    cron: str
    timezone: str
    catch_up: CatchUp
    overlap: Overlap
    # This is None while the schedule is disabled.
    next_run_at: float | None
    snapshot: Snapshot
    # The version rises with every change to the schedule, and whenever runs are recorded for it.
    version: int
    # The revision rises only when somebody changes it.
    revision: int
    created_at: float

    @property
    def times(self) -> Cron:
        return Cron(self.cron, self.timezone)


@dataclass(frozen=True)
class Run:
    due_at: float
    status: Literal["submitted", "skipped", "failed"]
    message: str | None = None
    batch_id: str | None = None


def add_schedule(db: Database, values: Mapping[str, Any], snapshot: Snapshot, uploaded: Collection[str]) -> str:
    schedule_id = f"schedule_{uuid.uuid4().hex}"
    with _unique_name(), db.write() as connection:
        connection.execute(insert(schedules).values(**values, id=schedule_id, snapshot={}, version=1, created_at=Now()))
        _set_snapshot(connection, schedule_id, snapshot, uploaded)
    return schedule_id


def change_schedule(
    db: Database,
    schedule_id: str,
    values: Mapping[str, Any],
    snapshot: Snapshot | None,
    uploaded: Collection[str],
    only_at: int | None = None,
) -> None:
    """With `only_at`, the change is refused unless that is the schedule's revision."""
    counters = {name: schedules.c[name] + 1 for name in ("version", "revision")}
    statement = update(schedules).where(schedules.c.id == schedule_id).values(**values, **counters)
    with _unique_name(), db.write() as connection:
        if (revision := connection.scalar(statement.returning(schedules.c.revision))) is None:
            return
        if only_at not in (None, revision - 1):
            message = "Somebody has changed the schedule meanwhile. Open it again, and make your change there."
            raise InvalidRequest(None, message, "schedule_changed")
        if snapshot:
            _set_snapshot(connection, schedule_id, snapshot, uploaded)


def remove_schedule(db: Database, schedule_id: str) -> None:
    with db.write() as connection:
        connection.execute(select(schedules.c.id).where(schedules.c.id == schedule_id).with_for_update())
        drop_rows(connection, schedule_inputs, schedule_inputs.c.schedule_id == schedule_id)
        connection.execute(delete(schedules).where(schedules.c.id == schedule_id))


def record_runs(
    db: Database, seen: Schedule, runs: Sequence[Run], batch: NewBatch | None, next_run_at: float | None
) -> Run | None:
    """Stores the runs, the last run's batch and the schedule's next due time, in one transaction.

    Returns the last run. Returns None, and stores no run, if the schedule has changed since it was read as `seen`, or
    if the last run's due time is already recorded.
    """
    unchanged = (schedules.c.id == seen.id) & (schedules.c.version == seen.version)
    with db.write() as connection:
        step = update(schedules).where(unchanged).values(next_run_at=next_run_at, version=seen.version + 1)
        if not connection.execute(step).rowcount:
            return None
        own = schedule_runs.c.schedule_id == seen.id
        # Skip the due times that already have a run. One can come up again after a change of the schedule's times, or
        # of the database's clock.
        known = select(schedule_runs.c.due_at).where(own, schedule_runs.c.due_at.in_([run.due_at for run in runs]))
        done = set(connection.scalars(known))
        if runs[-1].due_at in done:
            return None
        runs = [run for run in runs if run.due_at not in done]
        last = replace(runs[-1], batch_id=insert_batch(connection, batch) if batch else None)
        connection.execute(insert(schedule_runs), [vars(run) | {"schedule_id": seen.id} for run in (*runs[:-1], last)])
        newest = select(schedule_runs.c.due_at).where(own).order_by(schedule_runs.c.due_at.desc())
        oldest_kept = newest.offset(RUNS_KEPT - 1).limit(1).scalar_subquery()
        connection.execute(delete(schedule_runs).where(own, schedule_runs.c.due_at < oldest_kept))
        fault_point("ledger.run", schedule=seen.id)
        return last


def find_schedule(db: Database, schedule_id: str) -> Schedule | None:
    rows, _ = page_by_size(db, schedules.c.snapshot, 1, None, None, [schedules.c.id == schedule_id])
    return _schedule(rows[0]) if rows else None


def list_schedules(db: Database, *, limit: int, after: str | None, owner: str | None) -> tuple[list[Schedule], bool]:
    """Returns a page, and whether there is more."""
    rows, has_more = page_by_size(db, schedules.c.snapshot, limit, after, owner)
    return [_schedule(row) for row in rows], has_more


def due_schedule_ids(db: Database) -> list[str]:
    due = select(schedules.c.id).where(schedules.c.next_run_at <= Now()).order_by(schedules.c.next_run_at)
    with db.read() as connection:
        return list(connection.scalars(due))


def list_runs(db: Database, schedule_id: str, limit: int) -> list[Run]:
    """Returns the schedule's runs, the newest first."""
    columns = select(*(schedule_runs.c[field.name] for field in fields(Run)))
    query = columns.where(schedule_runs.c.schedule_id == schedule_id).order_by(schedule_runs.c.due_at.desc())
    with db.read() as connection:
        return [Run(*row) for row in connection.execute(query.limit(limit))]


def unfinished_batch(db: Database, schedule_id: str) -> str | None:
    unfinished = select(jobs.c.batch_id).where(jobs.c.completed_at.is_(None))
    query = select(batches.c.id).where(batches.c.schedule_id == schedule_id, batches.c.id.in_(unfinished))
    with db.read() as connection:
        batch_id: str | None = connection.scalar(query.limit(1))
        return batch_id


def _set_snapshot(connection: Connection, schedule_id: str, snapshot: Snapshot, uploaded: Collection[str]) -> None:
    keys = {given.item.key for given in snapshot.inputs.values()}
    hold_inputs(connection, keys, uploaded)
    stored = snapshot.model_dump(mode="json")
    connection.execute(update(schedules).where(schedules.c.id == schedule_id).values(snapshot=stored))
    drop_rows(connection, schedule_inputs, schedule_inputs.c.schedule_id == schedule_id)
    if keys:
        connection.execute(insert(schedule_inputs), [{"schedule_id": schedule_id, "key": key} for key in keys])


def _schedule(row: Row[Any]) -> Schedule:
    values = {field.name: row._mapping[field.name] for field in fields(Schedule)}
    values["snapshot"] = Snapshot.model_validate(row.snapshot)
    return Schedule(**values)


@contextmanager
def _unique_name() -> Iterator[None]:
    try:
        yield
    except exc.IntegrityError:
        raise InvalidRequest("name", "Another schedule has this `name`. Update that one.", "name_taken") from None
