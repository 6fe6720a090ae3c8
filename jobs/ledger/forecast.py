"""How fast each model has been, and so how long a queue will take. Work is counted as in `Plan.work`."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass

from sqlalchemy import ColumnElement, Connection, exc, func, insert, select, tuple_, update

from jobs.ledger.database import Database, Now
from jobs.ledger.records import Job, gpu_queue
from jobs.ledger.tables import jobs, speeds, workers

# Counting further back would make every poll of a long queue slow.
MAX_QUEUE_POSITION = 1000
NEWEST_WEIGHT = 0.3

_LEFT = jobs.c.work * (100 - jobs.c.progress) / 100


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


def queue_places(db: Database, queue: str, waiting: Collection[Job], lease_seconds: float) -> dict[str, Place]:
    """By id, for those of these jobs that are not too far back."""
    places = {}
    with db.read() as connection:
        running = connection.scalar(select(func.sum(_LEFT)).where(_active(queue), jobs.c.claimed_at.is_not(None)))
        speed, count = _capacity(connection, queue, lease_seconds)
        for job in sorted(waiting, key=lambda job: (job.broker_priority, job.number)):
            ahead = tuple_(jobs.c.broker_priority, jobs.c.number) < (job.broker_priority, job.number)
            # In no order, so that the database can stop at the limit.
            rows = select(_LEFT.label("work")).where(_active(queue), jobs.c.claimed_at.is_(None), ahead)
            some = rows.limit(MAX_QUEUE_POSITION).subquery()
            jobs_ahead, work_ahead = connection.execute(select(func.count(), func.sum(some.c.work))).one()
            if jobs_ahead == MAX_QUEUE_POSITION:
                break
            own, before = job.plan.work * (100 - job.progress) / 100, (running or 0) + (work_ahead or 0)
            places[job.id] = Place(jobs_ahead + 1, speed * (before / count + own) if speed and count else None)
    return places


def seconds_until_done(db: Database, queue: str, number: int, priority: int, lease_seconds: float) -> float | None:
    """For all that runs, and all that waits up to this place in the queue."""
    ahead = jobs.c.claimed_at.is_not(None) | (tuple_(jobs.c.broker_priority, jobs.c.number) <= (priority, number))
    with db.read() as connection:
        total, longest = connection.execute(select(func.sum(_LEFT), func.max(_LEFT)).where(_active(queue), ahead)).one()
        speed, count = _capacity(connection, queue, lease_seconds)
    return speed * max((total or 0) / count, longest or 0) if speed and count else None


def _active(queue: str) -> ColumnElement[bool]:
    return jobs.c.completed_at.is_(None) & (jobs.c.queue == queue) & ~jobs.c.paused


def _capacity(connection: Connection, queue: str, lease_seconds: float) -> tuple[float | None, int]:
    """The model's speed, and how many live workers serve it."""
    live = connection.scalars(select(workers.c.models).where(workers.c.seen_at > Now() - lease_seconds))
    count = sum(gpu_queue(model_id) == queue and not cause for models in live for model_id, cause in models.items())
    return connection.scalar(select(speeds.c.seconds_per_work).where(speeds.c.queue == queue)), count
