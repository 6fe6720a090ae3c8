"""Reads the work from which `rules/demand.py` tells how many workers are wanted."""

import math
from collections.abc import Sequence
from itertools import starmap

from sqlalchemy import case, exists, func, select

from jobs.ledger.db.database import Database
from jobs.ledger.db.tables import jobs
from jobs.ledger.owners.accounts import SPEED, WITH_SPEED, WORK_LEFT
from jobs.ledger.owners.terms import list_owners
from jobs.planning.kind import NO_MODEL, Stage
from jobs.rules.demand import Caps, Work, seconds_per_worker, workers_wanted

_TO_RENDER = jobs.c.completed_at.is_(None) & ~jobs.c.paused & jobs.c.stage.in_([Stage.RENDER, Stage.WAIT])


def read_demand(db: Database, start_seconds: float) -> dict[str, int]:
    seconds, most = WORK_LEFT * SPEED, seconds_per_worker(start_seconds)
    is_running = jobs.c.claimed_at.is_not(None)
    counts = (func.count(case((state, 1))) for state in (is_running, ~is_running & (jobs.c.stage == Stage.RENDER)))
    groups = (jobs.c.stage_model, jobs.c.owner)
    query = select(*groups, *counts, func.sum(case((seconds < most, seconds), else_=most))).select_from(WITH_SPEED)
    workers = select(jobs.c.stage_model, func.count(jobs.c.worker.distinct())).where(_TO_RENDER, is_running)
    with db.read() as connection:
        busy = dict(connection.execute(workers.group_by(jobs.c.stage_model)).all())
        rows = connection.execute(query.where(_TO_RENDER, jobs.c.stage_model != NO_MODEL).group_by(*groups)).all()
    caps = {
        owner.name: Caps(
            math.inf if owner.max_running is None else owner.max_running,
            math.inf if owner.gpu_hours_left is None else 3600 * owner.gpu_hours_left,
        )
        for owner in list_owners(db)
    }
    return workers_wanted(starmap(Work, rows), busy, caps, start_seconds)


def has_work_for(db: Database, model_ids: Sequence[str]) -> bool:
    """Tells whether a job for one of these models waits for a worker."""
    ready = jobs.c.completed_at.is_(None) & jobs.c.claimed_at.is_(None) & ~jobs.c.paused
    with db.read() as connection:
        own = exists().where(ready, jobs.c.stage == Stage.RENDER, jobs.c.stage_model.in_(model_ids))
        return bool(connection.scalar(select(own)))
