"""A finished video's manifest, which lies beside it in the storage and holds enough to put the job back into SQL."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal

from pydantic import BaseModel
from sqlalchemy import exists, insert, select

from jobs.ledger.db.database import Database, Now
from jobs.ledger.db.tables import ADMIN, batches, jobs, objects, shots
from jobs.ledger.jobs.queries import with_status
from jobs.ledger.jobs.records import Status
from jobs.planning.request import Priority
from jobs.stored import Kind, StoredObject

_HAS_MANIFEST = exists().where(objects.c.job_id == jobs.c.id, objects.c.kind == Kind.MANIFEST).correlate(jobs)


@dataclass(frozen=True, slots=True)
class RecordedObject:
    kind: Kind
    segment: int
    part: int
    key: str
    size: int
    sha256: str


class RecordedBatch(BaseModel):
    id: str
    name: str | None
    total: int
    schedule_id: str | None
    created_at: float
    storyboard: bool = False
    owner: str = ADMIN
    metadata: dict[str, Any] | None = None


class JobRecord(BaseModel):
    """This is a stored format. The job's `webhook_url` is left out, because it may hold a secret."""

    format_version: Literal[1] = 1
    id: str
    plan: dict[str, Any]
    name: str | None
    metadata: dict[str, Any]
    priority: Priority
    idempotency_key: str | None
    request_digest: str
    batch: RecordedBatch | None
    # Older releases wrote only the position, and neither the shot's key nor the job's number.
    position: int | None
    shot: int | None = None
    number: int = 0
    take: int | None = None
    # Another take filled the shot when this one was finished.
    spare: bool = False
    user: str | None = None
    owner: str = ADMIN
    created_at: float
    completed_at: float
    attempts: int
    gpu_seconds: float
    charged_cost: float = 0
    warnings: list[str] | None = None
    model_commits: dict[str, str] | None = None
    recipe: dict[str, Any] | None = None
    objects: list[RecordedObject]

    @property
    def video(self) -> RecordedObject:
        return next(item for item in self.objects if item.kind == Kind.VIDEO)


def describe_job(db: Database, job_id: str, video: StoredObject) -> JobRecord | None:
    """Describes the job as it is once it has completed with this video. Returns None if it has been deleted."""
    others = select(*(objects.c[name] for name in RecordedObject.__dataclass_fields__)).where(
        objects.c.job_id == job_id, objects.c.kind.not_in([Kind.VIDEO, Kind.MANIFEST, Kind.CHECKPOINT])
    )
    with db.snapshot() as connection:
        job = connection.execute(select(jobs, Now().label("now")).where(jobs.c.id == job_id)).first()
        if job is None:
            return None
        batch = connection.execute(select(batches).where(batches.c.id == job.batch_id)).first()
        shot = connection.execute(
            select(shots).where(shots.c.batch_id == job.batch_id, shots.c.key == job.shot)
        ).first()
        rows = connection.execute(others.order_by(objects.c.kind, objects.c.segment, objects.c.part))
        named = [RecordedObject(Kind(kind), *rest) for kind, *rest in rows]
    return JobRecord.model_validate(
        dict(job._mapping)
        | {
            "batch": batch and dict(batch._mapping),
            "position": shot and shot.position,
            "spare": shot is not None and shot.job_id != job_id,
            "completed_at": job.completed_at or job.now,
            "objects": [RecordedObject(Kind.VIDEO, 0, 0, **vars(video)), *named],
        }
    )


def videos_without_manifest(db: Database) -> Iterator[list[tuple[str, StoredObject]]]:
    """Yields pages of the videos that were finished before there were manifests, each with its job's id."""
    after = 0
    while True:
        video = (objects.c.job_id == jobs.c.id) & (objects.c.kind == Kind.VIDEO)
        columns = (jobs.c.number, jobs.c.id, objects.c.key, objects.c.size, objects.c.sha256)
        query = with_status(Status.COMPLETED, after).with_only_columns(*columns).join(objects, video)
        with db.read() as connection:
            rows = connection.execute(query.where(~_HAS_MANIFEST).limit(200)).all()
        if not rows:
            return
        yield [(row.id, StoredObject(*row[2:])) for row in rows]
        after = rows[-1].number


def add_manifest(db: Database, job_id: str, item: StoredObject) -> bool:
    """Returns False if the job has been deleted."""
    with db.write() as connection:
        if connection.scalar(select(jobs.c.id).where(jobs.c.id == job_id).with_for_update()) is None:
            return False
        if not connection.scalar(select(_HAS_MANIFEST).select_from(jobs).where(jobs.c.id == job_id)):
            connection.execute(insert(objects).values(job_id=job_id, kind=Kind.MANIFEST, segment=0, **vars(item)))
        return True
