"""How fast each model has been, and so how long a queue will take. Work is counted as in `Plan.work`."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from sqlalchemy import bindparam, exc, func, insert, literal_column, select, tuple_, update

from jobs.ledger.database import Database, Now
from jobs.ledger.records import Job, gpu_queue
from jobs.ledger.tables import jobs, speeds, workers

# Counting further back would make every poll of a long queue slow.
MAX_QUEUE_POSITION = 1000
NEWEST_WEIGHT = 0.3

_LEFT = jobs.c.work * (100 - jobs.c.progress) / 100
_ORDER = tuple_(jobs.c.broker_priority, jobs.c.number)
_ACTIVE = jobs.c.completed_at.is_(None) & (jobs.c.queue == bindparam("queue")) & ~jobs.c.paused
_HEAD = (
    select(jobs.c.id, jobs.c.broker_priority, jobs.c.number, _LEFT.label("work"))
    .where(_ACTIVE, jobs.c.claimed_at.is_(None))
    .order_by(*_ORDER.clauses)
    .limit(literal_column(str(MAX_QUEUE_POSITION)))
    .subquery()
)
_SO_FAR: dict[str, Any] = {"order_by": [_HEAD.c.broker_priority, _HEAD.c.number], "rows": (None, 0)}
_RANKED = select(
    _HEAD.c.id, _HEAD.c.work, func.row_number().over(**_SO_FAR), func.sum(_HEAD.c.work).over(**_SO_FAR)
).subquery()
_PLACES = select(_RANKED).where(_RANKED.c.id.in_(bindparam("ids", expanding=True)))


@dataclass(frozen=True)
class Pace:
    """Of a queue: its model's seconds for a unit of work, its live workers, and what is left of their jobs."""

    speed: float
    workers: int
    running_work: float

    @property
    def known(self) -> bool:
        return bool(self.speed and self.workers)

    def seconds_until_done(self, work_ahead: float, own_work: float) -> float | None:
        return self.speed * ((self.running_work + work_ahead) / self.workers + own_work) if self.known else None


@dataclass(frozen=True)
class Place:
    position: int
    # Until the job ends. None if the model has no worker, or has not been timed.
    eta_seconds: float | None


def record_speed(db: Database, model_id: str, seconds_per_work: float) -> None:
    queue = gpu_queue(model_id)
    blended = speeds.c.seconds_per_work * (1 - NEWEST_WEIGHT) + seconds_per_work * NEWEST_WEIGHT
    # The error is another worker's first measure, which is as good.
    with suppress(exc.IntegrityError), db.write() as connection:
        if not connection.execute(
            update(speeds).where(speeds.c.queue == queue).values(seconds_per_work=blended)
        ).rowcount:
            connection.execute(insert(speeds).values(queue=queue, seconds_per_work=seconds_per_work))


def known_speeds(db: Database) -> dict[str, float]:
    """Seconds for a unit of work, by queue."""
    with db.read() as connection:
        return {row.queue: row.seconds_per_work for row in connection.execute(select(speeds))}


def queue_places(db: Database, queue: str, waiting: Collection[Job], pace: Pace) -> dict[str, Place]:
    """By id, for those of these jobs that are not too far back."""
    with db.read() as connection:
        rows = connection.execute(_PLACES, {"queue": queue, "ids": [job.id for job in waiting]}).all()
    return {
        job_id: Place(position, pace.seconds_until_done(up_to_here - own, own))
        for job_id, own, position, up_to_here in rows
    }


def seconds_until_done(db: Database, queue: str, number: int, priority: int, lease_seconds: float) -> float | None:
    """For all that runs, and all that waits up to this place in the queue."""
    ahead = jobs.c.claimed_at.is_not(None) | ((priority, number) >= _ORDER)
    pace = pace_of(db, queue, lease_seconds)
    with db.read() as connection:
        query = select(func.sum(_LEFT), func.max(_LEFT)).where(_ACTIVE, ahead)
        total, longest = connection.execute(query, {"queue": queue}).one()
    return pace.speed * max((total or 0) / pace.workers, longest or 0) if pace.known else None


def pace_of(db: Database, queue: str, lease_seconds: float) -> Pace:
    with db.read() as connection:
        live = connection.scalars(select(workers.c.models).where(workers.c.seen_at > Now() - lease_seconds))
        count = sum(gpu_queue(model) == queue and not cause for models in live for model, cause in models.items())
        speed = connection.scalar(select(speeds.c.seconds_per_work).where(speeds.c.queue == queue))
        running = select(func.sum(_LEFT)).where(jobs.c.claimed_at.is_not(None), jobs.c.queue == queue, ~jobs.c.paused)
        return Pace(speed or 0, count, connection.scalar(running) or 0)
