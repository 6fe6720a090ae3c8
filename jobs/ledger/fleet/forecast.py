"""How long a queue will take."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from sqlalchemy import bindparam, func, literal_column, select, tuple_

from jobs.ledger.db.database import Database, Now
from jobs.ledger.db.tables import jobs, speeds, workers
from jobs.ledger.jobs.records import Job
from jobs.ledger.owners.accounts import WORK_LEFT, read_accounts
from jobs.ledger.owners.terms import Owner
from jobs.planning.kind import Stage
from jobs.rules.shares import UNTIMED_SECONDS_PER_WORK, Backlog, Rivalry

# Counting further back would make every poll of a long queue slow.
MAX_QUEUE_POSITION = 1000

# This is the order in which the scheduler starts one owner's jobs for one model.
_ORDER = tuple_(jobs.c.rank, jobs.c.number)
_TO_RENDER = (jobs.c.stage == Stage.RENDER) & (jobs.c.stage_model == bindparam("model"))
_ACTIVE = jobs.c.completed_at.is_(None) & _TO_RENDER & ~jobs.c.paused
_OWN_WAITING = _ACTIVE & jobs.c.claimed_at.is_(None) & (jobs.c.owner == bindparam("owner"))
_HEAD = (
    select(jobs.c.id, jobs.c.rank, jobs.c.number, WORK_LEFT.label("work"))
    .where(_OWN_WAITING)
    .order_by(*_ORDER.clauses)
    .limit(literal_column(str(MAX_QUEUE_POSITION)))
    .subquery()
)
_SO_FAR: dict[str, Any] = {"order_by": [_HEAD.c.rank, _HEAD.c.number], "rows": (None, 0)}
_RANKED = select(_HEAD, func.row_number().over(**_SO_FAR), func.sum(_HEAD.c.work).over(**_SO_FAR)).subquery()
_PLACES = select(_RANKED).where(_RANKED.c.id.in_(bindparam("ids", expanding=True)))


@dataclass(frozen=True)
class Pace:
    """A model's seconds for a unit of work, the number of its live workers, and the work left in their jobs."""

    speed: float
    workers: int
    running_work: float

    @property
    def known(self) -> bool:
        return bool(self.speed and self.workers)

    def work_in_a_row(self, owner: Owner, own_work: float, others_work: float) -> float:
        """How much one worker does while all the running jobs and these are done."""
        capped = own_work / owner.max_running if owner.max_running else 0
        return max((self.running_work + own_work + others_work) / self.workers, capped)


@dataclass(frozen=True)
class Place:
    position: int
    # This is the time until the job ends. It is None if the model has no worker, or has not been timed.
    eta_seconds: float | None


def rivalry_for(db: Database, model_id: str, owners: Collection[Owner], pace: Pace) -> Rivalry:
    """If there is more than one owner, this reads every job that waits for the model."""
    speed = pace.speed or UNTIMED_SECONDS_PER_WORK
    if len(owners) < 2:
        return Rivalry({}, [], speed)
    sums = select(jobs.c.owner, jobs.c.rank, func.count(), func.sum(WORK_LEFT), func.min(jobs.c.number))
    waiting = (
        _ACTIVE,
        jobs.c.claimed_at.is_(None),
        jobs.c.owner.not_in([each.name for each in owners if each.is_held]),
    )
    with db.read() as connection:
        query = sums.where(*waiting).group_by(jobs.c.owner, jobs.c.rank).order_by(jobs.c.rank)
        backlogs = [Backlog(*row) for row in connection.execute(query, {"model": model_id})]
        caps = {each.name: each.max_running for each in owners if each.max_running}
        return Rivalry(read_accounts(connection), backlogs, speed, pace.workers, caps)


def queue_places(
    db: Database, model_id: str, owner: Owner, waiting: Collection[Job], pace: Pace, rivalry: Rivalry
) -> dict[str, Place]:
    """Returns each job's place by its id, and leaves out the jobs that are beyond `MAX_QUEUE_POSITION`."""
    with db.read() as connection:
        asked = {"model": model_id, "owner": owner.name, "ids": [job.id for job in waiting]}
        rows = connection.execute(_PLACES, asked).all()
    places = {}
    for job_id, rank, number, work, position, up_to_here in rows:
        others, others_work = rivalry.ahead_of(owner.name, rank, number, up_to_here - work)
        if position + others <= MAX_QUEUE_POSITION:
            ahead = pace.work_in_a_row(owner, up_to_here - work, others_work) if pace.known else None
            places[job_id] = Place(position + others, None if ahead is None else pace.speed * (ahead + work))
    return places


def seconds_until_done(
    db: Database, model_id: str, owner: Owner, place: tuple[int, int], pace: Pace, rivalry: Rivalry
) -> float | None:
    """Estimates when the model's running jobs, and those that wait up to this rank and number, will all have ended."""
    if not pace.known or owner.is_held:
        return None
    ahead = _OWN_WAITING & (place >= _ORDER)
    with db.read() as connection:
        asked = {"model": model_id, "owner": owner.name}
        total, longest = connection.execute(select(func.sum(WORK_LEFT), func.max(WORK_LEFT)).where(ahead), asked).one()
        running = select(func.max(WORK_LEFT)).where(_ACTIVE, jobs.c.claimed_at.is_not(None), jobs.c.owner == owner.name)
        longest_running = connection.scalar(running, asked) or 0
    if not total:
        return pace.speed * longest_running
    _, others_work = rivalry.ahead_of(owner.name, *place, total - longest)
    return pace.speed * max(pace.work_in_a_row(owner, total, others_work), longest, longest_running)


def pace_of(db: Database, model_id: str, lease_seconds: float) -> Pace:
    with db.read() as connection:
        well = (workers.c.seen_at > Now() - lease_seconds, workers.c.fault.is_(None), ~workers.c.drained)
        live = connection.scalars(select(workers.c.models).where(*well))
        count = sum(model == model_id and not cause for models in live for model, cause in models.items())
        speed = connection.scalar(select(speeds.c.seconds_per_work).where(speeds.c.model == model_id))
        running = select(func.sum(WORK_LEFT)).where(
            jobs.c.claimed_at.is_not(None), jobs.c.stage_model == model_id, ~jobs.c.paused
        )
        return Pace(speed or 0, count, connection.scalar(running) or 0)
