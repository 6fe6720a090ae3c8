"""How a job comes to be: new, or as a branch of another."""

import uuid
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, exc, insert, literal, select

from jobs.errors import InvalidRequest
from jobs.faults import fault_point
from jobs.ledger.database import Database, Now
from jobs.ledger.records import ASSEMBLE_QUEUE, BROKER_PRIORITIES, Job, Phase, Status, gpu_queue
from jobs.ledger.tables import events, files, jobs, objects
from jobs.plan import Plan
from jobs.spec import Priority
from jobs.stored import Kind


@dataclass(frozen=True)
class NewJob:
    plan: Plan
    name: str | None
    metadata: dict[str, Any]
    priority: Priority
    request_digest: str
    idempotency_key: str | None = None


def submit(db: Database, new: NewJob, uploaded: Collection[str] = ()) -> Job:
    """Stores a new job, or returns the one that already holds the key. `uploaded` are the keys of the inputs that
    came with the request; the others belong to a file or to another job."""
    with _unless_key_is_taken(new), db.write() as connection:
        for item in new.plan.inputs.items():
            if item.key not in uploaded and not _hold(connection, item.key):
                raise InvalidRequest(None, "An input was deleted while the job was being submitted.", "file_not_found")
        return _insert(connection, new, segments_done=0)
    return _holder_of_key(db, new)


def branch(db: Database, new: NewJob, old_id: str, segments: int) -> Job | None:
    """Shares the old job's first segments by copying their rows. Returns None if it has been deleted."""
    with _unless_key_is_taken(new), db.write() as connection:
        # Locked, so that a delete or a rewind comes wholly before the copy or wholly after it.
        done = connection.scalar(select(jobs.c.segments_done).where(jobs.c.id == old_id).with_for_update())
        if done is None:
            return None
        fault_point("ledger.branch", job=old_id)
        job = _insert(connection, new, min(segments, done))
        columns = [column for column in objects.c if column.name != "job_id"]
        kept = select(literal(job.id), *columns).where(
            objects.c.job_id == old_id,
            objects.c.kind.in_([Kind.SEGMENT, Kind.CARRY, Kind.THUMBNAIL]),
            objects.c.segment < job.segments_done,
        )
        connection.execute(insert(objects).from_select([objects.c.job_id, *columns], kept))
        return job
    return _holder_of_key(db, new)


def _insert(connection: Connection, new: NewJob, segments_done: int) -> Job:
    plan = new.plan
    statement = insert(jobs).values(
        vars(new)
        | {
            "id": f"video_{uuid.uuid4().hex}",
            "plan": plan.model_dump(mode="json"),
            "status": Status.QUEUED,
            "phase": Phase.WAITING,
            "created_at": Now(),
            "last_event": 1,
            "queue": ASSEMBLE_QUEUE if segments_done == plan.segments_total else gpu_queue(plan.model),
            "broker_priority": BROKER_PRIORITIES[new.priority],
            "not_before": 0,
            "segments_done": segments_done,
            "progress": min(99, 100 * plan.start_of(segments_done) // plan.num_frames),
        }
    )
    job = Job.from_row(connection.execute(statement.returning(jobs)).one())
    data = {"branched_from": plan.origin.job_id, "segments_kept": segments_done} if plan.origin else {}
    connection.execute(insert(events).values(job_id=job.id, seq=1, type="video.queued", created_at=Now(), data=data))
    for part, item in enumerate(plan.inputs.items()):
        connection.execute(insert(objects).values(job_id=job.id, kind=Kind.INPUT, segment=0, part=part, **vars(item)))
    return job


def _hold(connection: Connection, key: str) -> bool:
    """Keeps a row that names the object until we commit ours, so that whoever deletes it then sees that one."""
    return any(
        connection.scalar(select(table.c.key).where(table.c.key == key).limit(1).with_for_update(read=True))
        for table in (files, objects)
    )


@contextmanager
def _unless_key_is_taken(new: NewJob) -> Iterator[None]:
    try:
        yield
    except exc.IntegrityError:
        if new.idempotency_key is None:
            raise


def _holder_of_key(db: Database, new: NewJob) -> Job:
    with db.read() as connection:
        return Job.from_row(connection.execute(select(jobs).where(jobs.c.idempotency_key == new.idempotency_key)).one())
