"""Changes to what does not shape a video: its name, its metadata and its priority."""

from typing import Any

from sqlalchemy import ColumnElement, Connection, case, select, update

from jobs.ledger.batches.endings import lock_batch, lock_jobs
from jobs.ledger.db.database import Database
from jobs.ledger.db.tables import batches, jobs
from jobs.ledger.jobs.findable import relabel
from jobs.ledger.jobs.records import Status
from jobs.planning.json_text import as_json
from jobs.planning.request import ChangeRequest, Priority
from jobs.rules.scheduler import rank_of


def change_job(db: Database, job_id: str, change: ChangeRequest) -> None:
    with db.write() as connection:
        labels = select(jobs.c.number, jobs.c.name, jobs.c.metadata).where(jobs.c.id == job_id)
        if old := connection.execute(labels.with_for_update()).first():
            metadata = old.metadata if change.metadata is None else change.metadata
            name = old.name if change.name is None else change.name.strip() or None
            relabel(connection, [(old.number, name, as_json(metadata))])
            _set_priority(connection, jobs.c.id == job_id, change.priority)


def change_batch(db: Database, batch_id: str, change: ChangeRequest) -> None:
    """The priority also goes to the jobs that have ended, because a retry or a redo takes it from them."""
    values: dict[str, Any] = change.model_dump(include={"name", "metadata"}, exclude_none=True)
    values |= {} if change.name is None else {"name": change.name.strip() or None}
    with db.write() as connection:
        lock_batch(connection, batch_id)
        if values:
            connection.execute(update(batches).where(batches.c.id == batch_id).values(values))
        _set_priority(connection, jobs.c.batch_id == batch_id, change.priority)


def _set_priority(connection: Connection, chosen: ColumnElement[bool], priority: Priority | None) -> None:
    if priority:
        lock_jobs(connection, chosen)
        new, resumed = rank_of(priority, resumed=False), rank_of(priority, resumed=True)
        rank = case((jobs.c.status == Status.QUEUED, new), else_=resumed)
        connection.execute(update(jobs).where(chosen).values(priority=priority, rank=rank))
