"""Deletes the rows of what ended longer ago than the operator keeps it."""

from sqlalchemy import delete, exists, select

from jobs.ledger.database import Database, Now
from jobs.ledger.tables import batches, jobs, objects, shots

JOBS_AT_ONCE = 20


def remove_expired_jobs(db: Database, keep_seconds: float) -> dict[str, list[str]]:
    """Returns the keys that each one named. A film keeps its first shots while its last ones render."""
    in_open_batch = exists().where(batches.c.id == jobs.c.batch_id, batches.c.closed_at.is_(None))
    expired = select(jobs.c.id).where(jobs.c.completed_at < Now() - keep_seconds, ~in_open_batch)
    with db.write() as connection:
        ids = list(connection.scalars(expired.limit(JOBS_AT_ONCE).with_for_update(skip_locked=True)))
        keys: dict[str, list[str]] = {job_id: [] for job_id in ids}
        for job_id, key in connection.execute(select(objects.c.job_id, objects.c.key).where(objects.c.job_id.in_(ids))):
            keys[job_id].append(key)
        connection.execute(delete(jobs).where(jobs.c.id.in_(ids)))
        return keys


def remove_emptied_batches(db: Database, keep_seconds: float) -> None:
    has_jobs = exists().where(jobs.c.batch_id == batches.c.id)
    expired = select(batches.c.id).where(batches.c.closed_at < Now() - keep_seconds, ~has_jobs)
    with db.write() as connection:
        ids = list(connection.scalars(expired.limit(10).with_for_update(skip_locked=True)))
        connection.execute(delete(shots).where(shots.c.batch_id.in_(ids)))
        connection.execute(delete(batches).where(batches.c.id.in_(ids)))
