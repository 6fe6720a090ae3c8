"""Puts a finished video back into a database that was restored from before it finished."""

from dataclasses import asdict

from sqlalchemy import Connection, delete, exists, insert, select, update

from jobs.ledger.batches.endings import close_if_ended, lock_batch
from jobs.ledger.batches.shots import refill
from jobs.ledger.db.database import Database, in_chunks
from jobs.ledger.db.tables import attempts, batches, events, jobs, needs, objects
from jobs.ledger.jobs.findable import make_findable
from jobs.ledger.jobs.records import Status
from jobs.ledger.jobs.submissions import NewJob, job_row, need_rows, numbered
from jobs.ledger.jobs.transitions import complete_as_recovered
from jobs.ledger.objects.evidence import drop_rows, record_attempt
from jobs.ledger.objects.manifests import JobRecord, RecordedBatch
from jobs.ledger.objects.space import PRUNED_KINDS
from jobs.ledger.owners.terms import add_owner
from jobs.planning.kinds import read_plan
from jobs.stored import Kind, StoredObject


def adopt(db: Database, manifest: JobRecord, stored: StoredObject, *, pruned: bool) -> bool:
    """Makes the job completed, with the manifest's objects. Returns False if it has ended meanwhile."""
    with db.write() as connection:
        # The owner may be newer than the backup.
        add_owner(connection, manifest.owner)
        if manifest.batch:
            _lock_or_add_batch(connection, manifest.batch)
        found = select(jobs.c.completed_at).where(jobs.c.id == manifest.id).with_for_update()
        new = _as_new_job(connection, manifest)
        if (row := connection.execute(found).first()) is None:
            _add_job(connection, numbered(connection, new), manifest.created_at)
        elif row.completed_at:
            return False
        drop_rows(connection, objects, objects.c.job_id == manifest.id)
        for chunk in in_chunks(item for item in manifest.objects if not (pruned and item.kind in PRUNED_KINDS)):
            connection.execute(insert(objects), [asdict(item) | {"job_id": manifest.id} for item in chunk])
        connection.execute(insert(objects).values(job_id=manifest.id, kind=Kind.MANIFEST, segment=0, **vars(stored)))
        # The job may have been waiting for another when the backup was made.
        connection.execute(update(jobs).where(jobs.c.id == manifest.id).values(plan=manifest.plan, pruned=pruned))
        connection.execute(delete(needs).where(needs.c.job_id == manifest.id))
        for rows in in_chunks(need_rows(new)):
            connection.execute(insert(needs), rows)
        history = manifest.model_dump(
            include={"completed_at", "attempts", "gpu_seconds", "charged_cost", "warnings", "model_commits", "recipe"}
        )
        complete_as_recovered(connection, manifest.id, history)
        if manifest.batch:
            refill(connection, manifest.batch.id, [manifest.shot] if manifest.shot else [])
            close_if_ended(connection, manifest.batch.id)
            # Retention counts from a batch's last ending, which the backup may not have known of.
            earlier = (batches.c.id == manifest.batch.id, batches.c.closed_at < manifest.completed_at)
            connection.execute(update(batches).where(*earlier).values(closed_at=manifest.completed_at))
        return True


def keep_with_job(db: Database, token: str, job_id: str) -> None:
    """Records the attempt that wrote a second video of this job, so that the video is deleted when the job is."""
    with db.write() as connection:
        if not connection.scalar(select(exists().where(attempts.c.token == token))):
            record_attempt(connection, token, job_id)


def _lock_or_add_batch(connection: Connection, batch: RecordedBatch) -> None:
    """A batch that was submitted after the backup comes back empty, and gets its shots from the journal.

    It gets no idempotency key, because a client that sends the batch again must get all of its shots.
    """
    if lock_batch(connection, batch.id) is None:
        warning = "This batch was recovered after a restore of the database. It has only the takes that had finished."
        connection.execute(insert(batches).values(**batch.model_dump(), warnings=[warning], request_digest=""))


def _as_new_job(connection: Connection, manifest: JobRecord) -> NewJob:
    key = manifest.idempotency_key
    # A client may have sent its request again since the restore. The key then stays with the job that it got.
    taken = key is not None and connection.scalar(select(exists().where(jobs.c.idempotency_key == key)))
    return NewJob(
        read_plan(manifest.plan),
        manifest.name,
        manifest.metadata,
        manifest.priority,
        manifest.request_digest,
        None if taken else key,
        batch_id=manifest.batch.id if manifest.batch else None,
        shot=manifest.shot,
        take=manifest.take,
        user=manifest.user,
        owner=manifest.owner,
        id=manifest.id,
    )


def _add_job(connection: Connection, new: NewJob, created_at: float) -> None:
    connection.execute(insert(jobs).values(row := job_row(new) | {"created_at": created_at}))
    make_findable(connection, [row], [new.plan])
    queued = {"seq": 1, "type": f"video.{Status.QUEUED}", "created_at": created_at, "data": {}}
    connection.execute(insert(events).values(job_id=new.id, **queued))
