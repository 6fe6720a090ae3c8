"""Deletes the rows of jobs and batches that ended longer ago than the operator's retention period."""

from collections.abc import Sequence

from sqlalchemy import exists, select

from jobs.ledger.batches.shots import refill
from jobs.ledger.batches.steering import remove_emptied
from jobs.ledger.db.database import Database, Now
from jobs.ledger.db.tables import batches, jobs
from jobs.ledger.jobs.records import Job
from jobs.ledger.jobs.transitions import remove_locked

JOBS_AT_ONCE = 20


def expiries(db: Database, some: Sequence[Job], keep_seconds: float) -> dict[str, float]:
    """Returns the time at which each job expires, by job id.

    A job that has not ended is left out, and so is a job whose batch is still open.
    """
    ended = {job.id: job.completed_at for job in some if job.completed_at and not job.batch_id}
    if in_batches := [job.id for job in some if job.ended and job.batch_id]:
        closings = select(jobs.c.id, batches.c.closed_at).join(batches).where(jobs.c.id.in_(in_batches))
        with db.read() as connection:
            ended |= {job_id: closed_at for job_id, closed_at in connection.execute(closings) if closed_at}
    return {job_id: at + keep_seconds for job_id, at in ended.items()}


def remove_expired_jobs(db: Database, keep_seconds: float) -> list[str]:
    """Deletes some expired jobs, and returns their ids.

    For a job in a batch, the retention period starts when the batch's last job ends, so that no shot of a film expires
    while the others are still rendering.
    """
    batch_is_kept = batches.c.closed_at.is_(None) | (batches.c.closed_at >= Now() - keep_seconds)
    in_kept_batch = exists().where(batches.c.id == jobs.c.batch_id, batch_is_kept)
    expired = select(jobs.c.id, jobs.c.batch_id, jobs.c.shot).where(
        jobs.c.completed_at < Now() - keep_seconds, ~in_kept_batch
    )
    with db.write() as connection:
        found = connection.execute(expired.limit(JOBS_AT_ONCE).with_for_update(skip_locked=True)).all()
        remove_locked(connection, jobs.c.id.in_(ids := [job.id for job in found]))
        for batch_id, key in sorted({(job.batch_id, job.shot) for job in found if job.shot}):
            refill(connection, batch_id, [key])
        return ids


def remove_emptied_batches(db: Database, keep_seconds: float) -> None:
    has_jobs = exists().where(jobs.c.batch_id == batches.c.id)
    expired = select(batches.c.id).where(batches.c.closed_at < Now() - keep_seconds, ~has_jobs)
    with db.write() as connection:
        ids = list(connection.scalars(expired.limit(10).with_for_update(skip_locked=True)))
        remove_emptied(connection, ids)
