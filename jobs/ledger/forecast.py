"""How fast each model has been, and so how long a queue will take. Work is counted as in `Plan.work`."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass

from sqlalchemy import bindparam, exc, func, insert, select, tuple_, update

from jobs.ledger.database import Database, Now
from jobs.ledger.records import Job, gpu_queue
from jobs.ledger.tables import jobs, speeds, workers

# Counting further back would make every poll of a long queue slow.
MAX_QUEUE_POSITION = 1000
NEWEST_WEIGHT = 0.3

_LEFT = jobs.c.work * (100 - jobs.c.progress) / 100
_ORDER = tuple_(jobs.c.broker_priority, jobs.c.number)
_ACTIVE = jobs.c.completed_at.is_(None) & (jobs.c.queue == bindparam("queue")) & ~jobs.c.paused
_SPAN = ("from_priority", "from_number", "to_priority", "to_number", "most", "queue")
_SOME = (
    select(_LEFT.label("work"))
    .where(_ACTIVE, jobs.c.claimed_at.is_(None))
    .where(tuple_(*map(bindparam, _SPAN[:2])) <= _ORDER, tuple_(*map(bindparam, _SPAN[2:4])) > _ORDER)
    # In no order, so that the database can stop at the limit.
    .limit(bindparam("most"))
    .subquery()
)
_BETWEEN = select(func.count(), func.sum(_SOME.c.work))


@dataclass(frozen=True)
class Pace:
    """Of a queue: its model's seconds for a unit of work, its live workers, and what is left of their jobs."""

    speed: float
    workers: int
    running_work: float

    @property
    def known(self) -> bool:
        return bool(self.speed and self.workers)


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
    places = {}
    ahead, work, start = 0, pace.running_work, (-1, 0)
    with db.read() as connection:
        # Each count goes on from the one before, so that a page of jobs reads the queue once.
        for job in sorted(waiting, key=lambda job: (job.broker_priority, job.number)):
            span = (*start, job.broker_priority, job.number, MAX_QUEUE_POSITION - ahead, queue)
            jobs_between, work_between = connection.execute(_BETWEEN, dict(zip(_SPAN, span, strict=True))).one()
            ahead, work, start = ahead + jobs_between, work + (work_between or 0), (job.broker_priority, job.number)
            if ahead == MAX_QUEUE_POSITION:
                break
            own = job.plan.work * (100 - job.progress) / 100
            places[job.id] = Place(ahead + 1, pace.speed * (work / pace.workers + own) if pace.known else None)
    return places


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
