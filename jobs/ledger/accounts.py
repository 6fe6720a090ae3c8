"""How the owners stand at this moment, as the scheduler and the forecast need to know."""

import math

from sqlalchemy import Connection, bindparam, func, select

from jobs.ledger.owners import HOURS_LEFT
from jobs.ledger.tables import jobs, owners, speeds, usage
from jobs.rules.shares import UNTIMED_SECONDS_PER_WORK, Account
from jobs.rules.stages import Stage

WORK_LEFT = jobs.c.work * (100 - jobs.c.progress) / 100
SPEED = func.coalesce(speeds.c.seconds_per_work, UNTIMED_SECONDS_PER_WORK)
WITH_SPEED = jobs.outerjoin(speeds, speeds.c.model == jobs.c.stage_model)

# The two halves match the indexes of claimed and of unclaimed jobs, so that no waiting job is read.
_HAS_A_SLOT = jobs.c.claimed_at.is_not(None) | (jobs.c.token.is_not(None) & jobs.c.claimed_at.is_(None))
_RENDERS = _HAS_A_SLOT & (jobs.c.stage == Stage.RENDER)
_RUNNING = (
    select(
        jobs.c.owner,
        func.count().label("jobs"),
        func.sum(jobs.c.gpu_seconds - jobs.c.charged_seconds + WORK_LEFT * SPEED).label("seconds"),
    )
    .select_from(WITH_SPEED)
    .where(_RENDERS)
    .group_by(jobs.c.owner)
    .subquery()
)
_UNFOLDED = (
    select(usage.c.owner, func.sum(usage.c.gpu_seconds).label("seconds"))
    .where(~usage.c.folded)
    .group_by(usage.c.owner)
    .subquery()
)
_ACCOUNTS = select(
    owners,
    HOURS_LEFT.label("hours_left"),
    func.coalesce(_RUNNING.c.jobs, 0).label("running"),
    (func.coalesce(_RUNNING.c.seconds, 0) + func.coalesce(_UNFOLDED.c.seconds, 0)).label("seconds"),
).select_from(
    owners.outerjoin(_RUNNING, _RUNNING.c.owner == owners.c.name).outerjoin(
        _UNFOLDED, _UNFOLDED.c.owner == owners.c.name
    )
)
_LOCK = select(owners.c.max_running).where(owners.c.name == bindparam("owner")).with_for_update(skip_locked=True)
_COUNT = select(func.count()).where(_RENDERS, jobs.c.owner == bindparam("owner"))


def read_accounts(connection: Connection) -> dict[str, Account]:
    accounts = {}
    for row in connection.execute(_ACCOUNTS):
        room = math.inf if row.max_running is None else row.max_running - row.running
        has_hours = row.hours_left is None or row.hours_left > 0
        accounts[row.name] = Account(row.share, row.standing + row.seconds / row.share, room if has_hours else 0)
    return accounts


def lock_room_of(connection: Connection, owner: str) -> bool:
    """Returns whether one more of the owner's jobs may render. No other dispatch starts one until this commits."""
    if (row := connection.execute(_LOCK, {"owner": owner}).first()) is None:
        return False
    return row.max_running is None or connection.execute(_COUNT, {"owner": owner}).scalar_one() < row.max_running
