"""How the owners stand at this moment, as the scheduler and the forecast need to know."""

import math

from sqlalchemy import Connection, bindparam, case, func, select

from jobs.ledger.db.database import Now
from jobs.ledger.db.tables import jobs, owners, speeds, usage
from jobs.ledger.owners.terms import HOURS_LEFT
from jobs.planning.kind import Stage
from jobs.rules.shares import CONTROL_SECONDS, UNTIMED_SECONDS_PER_WORK, Account

WORK_LEFT = jobs.c.work * (100 - jobs.c.progress) / 100
SPEED = func.coalesce(speeds.c.seconds_per_work, UNTIMED_SECONDS_PER_WORK)
WITH_SPEED = jobs.outerjoin(speeds, speeds.c.model == jobs.c.stage_model)

# The two halves match the indexes of claimed and of unclaimed jobs, so that no waiting job is read.
_HAS_A_SLOT = jobs.c.claimed_at.is_not(None) | (jobs.c.token.is_not(None) & jobs.c.claimed_at.is_(None))
_RENDERS = jobs.c.stage == Stage.RENDER
_GPU_SECONDS = jobs.c.gpu_seconds - jobs.c.charged_seconds + WORK_LEFT * SPEED
_CONTROL_SECONDS = CONTROL_SECONDS + func.coalesce(Now() - jobs.c.claimed_at, 0)
_RUNNING = (
    select(
        jobs.c.owner,
        func.count(case((_RENDERS, 1))).label("renders"),
        func.count(case((jobs.c.stage == Stage.EDIT, 1))).label("films"),
        func.sum(case((_RENDERS, _GPU_SECONDS))).label("gpu_seconds"),
        func.sum(case((~_RENDERS, _CONTROL_SECONDS))).label("control_seconds"),
    )
    .select_from(WITH_SPEED)
    .where(_HAS_A_SLOT)
    .group_by(jobs.c.owner)
    .subquery()
)
_SECONDS = ("gpu_seconds", "control_seconds")
_UNFOLDED = (
    select(usage.c.owner, *(func.sum(usage.c[name]).label(name) for name in _SECONDS))
    .where(~usage.c.folded)
    .group_by(usage.c.owner)
    .subquery()
)
_ACCOUNTS = select(
    *owners.c["name", "share", "max_running", "standing", "control_standing"],
    HOURS_LEFT.label("hours_left"),
    *(func.coalesce(_RUNNING.c[name], 0).label(name) for name in ("renders", "films")),
    *((func.coalesce(_RUNNING.c[name], 0) + func.coalesce(_UNFOLDED.c[name], 0)).label(name) for name in _SECONDS),
).select_from(
    owners.outerjoin(_RUNNING, _RUNNING.c.owner == owners.c.name).outerjoin(
        _UNFOLDED, _UNFOLDED.c.owner == owners.c.name
    )
)
_LOCK = select(owners.c.max_running).where(owners.c.name == bindparam("owner")).with_for_update(skip_locked=True)
_COUNT = select(func.count()).where(_HAS_A_SLOT, jobs.c.stage == bindparam("stage"), jobs.c.owner == bindparam("owner"))


def read_accounts(connection: Connection) -> dict[str, Account]:
    accounts = {}
    for row in connection.execute(_ACCOUNTS):
        most = math.inf if row.max_running is None else row.max_running
        has_hours = row.hours_left is None or row.hours_left > 0
        accounts[row.name] = Account(
            row.share,
            standing=row.standing + row.gpu_seconds / row.share,
            room=most - row.renders if has_hours else 0,
            control_standing=row.control_standing + row.control_seconds / row.share,
            film_room=most - row.films,
        )
    return accounts


def lock_room_of(connection: Connection, owner: str, stage: Stage) -> bool:
    """Returns whether one more of the owner's jobs may start. No other dispatch starts one until this commits."""
    if (row := connection.execute(_LOCK, {"owner": owner}).first()) is None:
        return False
    own = {"owner": owner, "stage": stage}
    return row.max_running is None or connection.execute(_COUNT, own).scalar_one() < row.max_running
