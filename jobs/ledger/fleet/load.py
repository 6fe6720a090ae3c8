"""How much work there is: for the limit on it, and for the metrics."""

import math
from collections import defaultdict
from dataclasses import dataclass

from sqlalchemy import case, func, select

from jobs.errors import InvalidRequest, QueueFull
from jobs.ledger.db.database import Database, Now
from jobs.ledger.db.tables import jobs, webhooks
from jobs.ledger.jobs.queries import with_status
from jobs.ledger.jobs.records import Status
from jobs.ledger.owners.accounts import SPEED, WITH_SPEED, WORK_LEFT, read_accounts
from jobs.ledger.owners.terms import Owner, list_owners
from jobs.planning.kind import Stage
from jobs.rules.shares import Account
from jobs.rules.stages import queue_name

# An autoscaler must not rent machines that a cap would leave idle. So an owner's backlog counts as at most this much
# for each job that it may run at once.
CAPPED_BACKLOG_SECONDS = 1800

_OLDEST = (
    with_status(status).with_only_columns(jobs.c.number).limit(1).scalar_subquery()
    for status in (Status.QUEUED, Status.IN_PROGRESS)
)
_SPAN = select(select(func.max(jobs.c.number)).scalar_subquery(), *_OLDEST)


@dataclass(frozen=True)
class QueueLoad:
    waiting: int = 0
    running: int = 0
    paused: int = 0
    # This is the time since the oldest waiting job was submitted.
    oldest_seconds: float = 0


def check_room(db: Database, adding: int, limit: int) -> None:
    """Raises if the limit leaves no room. It takes no lock, so requests that arrive together can pass the
    limit by their own size."""
    if adding > limit:
        message = f"These are {adding} jobs, and LONGTAKE_MAX_QUEUED_JOBS is {limit}. Submit fewer at a time."
        raise InvalidRequest("jobs", message, "batch_too_large")
    with db.read() as connection:
        newest, *oldest = connection.execute(_SPAN).one()
        # Every unfinished job lies between the oldest one and the newest job. That bound usually spares the count.
        if max((newest - number + 1 for number in oldest if number), default=0) + adding <= limit:
            return
        unfinished = connection.execute(select(func.count()).where(jobs.c.completed_at.is_(None))).scalar_one()
    if adding and unfinished + adding > limit:
        raise QueueFull(
            f"{unfinished} jobs are unfinished, and {adding} more would pass the limit of {limit}. "
            "Try again later, or ask the operator to raise LONGTAKE_MAX_QUEUED_JOBS."
        )


def queue_loads(db: Database) -> dict[str, QueueLoad]:
    running, waiting = jobs.c.claimed_at.is_not(None), jobs.c.claimed_at.is_(None) & ~jobs.c.paused
    counts = (func.count(case((state, 1))) for state in (waiting, running, ~running & jobs.c.paused))
    age = func.coalesce(Now() - func.min(case((waiting, jobs.c.created_at))), 0)
    queue = (jobs.c.stage, jobs.c.stage_model)
    query = select(*queue, *counts, age).where(jobs.c.completed_at.is_(None)).group_by(*queue)
    with db.read() as connection:
        rows = connection.execute(query).all()
    return {queue_name(Stage(stage), model): QueueLoad(*figures) for stage, model, *figures in rows}


def waiting_gpu_seconds(db: Database) -> dict[str, float]:
    """For each model, this is the device time of the waiting jobs, as far as their owners' caps let them have it."""
    waiting = (jobs.c.completed_at.is_(None), jobs.c.stage == Stage.RENDER, jobs.c.claimed_at.is_(None), ~jobs.c.paused)
    groups = (jobs.c.stage_model, jobs.c.owner)
    query = select(*groups, func.sum(WORK_LEFT * SPEED)).select_from(WITH_SPEED).where(*waiting).group_by(*groups)
    most = {owner.name: _most_seconds(owner) for owner in list_owners(db)}
    totals = defaultdict[str, float](float)
    with db.read() as connection:
        accounts = read_accounts(connection)
        for model, owner, seconds in connection.execute(query):
            if accounts.get(owner, Account()).room >= 1:
                totals[model] += min(seconds, most.get(owner, math.inf))
    return dict(totals)


def _most_seconds(owner: Owner) -> float:
    by_workers = math.inf if owner.max_running is None else owner.max_running * CAPPED_BACKLOG_SECONDS
    return min(by_workers, math.inf if owner.gpu_hours_left is None else 3600 * owner.gpu_hours_left)


def pending_webhooks(db: Database) -> int:
    with db.read() as connection:
        return connection.execute(select(func.count()).where(webhooks.c.next_try_at.is_not(None))).scalar_one()
