"""An owner's quotas, as a submit meets them. The scheduler applies the caps on running jobs."""

import math
from datetime import UTC, datetime, timedelta

from sqlalchemy import Connection, func, select

from jobs.errors import QuotaExceeded
from jobs.ledger.db.database import Database
from jobs.ledger.db.tables import jobs, owners
from jobs.ledger.jobs.records import Status
from jobs.ledger.owners.terms import Owner, find_owner


def check_quotas(db: Database, name: str, adding: int, *, renders: bool = True) -> None:
    """Refuses a request before any work is spent on it. It takes no lock, so `hold_to_max_queued` has the last word."""
    if not adding or (owner := find_owner(db, name)) is None:
        return
    if renders and owner.is_out_of_hours:
        now = datetime.now(UTC)
        seconds = math.ceil((_next_month(now) - now).total_seconds())
        raise QuotaExceeded("gpu_hours_per_month", out_of_hours(owner), seconds)
    if (limit := owner.max_queued) is None:
        return
    if adding > limit:
        advice = "Submit fewer at a time, or ask an admin to raise it."
        raise QuotaExceeded(
            "max_queued", f"These are {adding} jobs, and {name}'s `max_queued` is {limit}. {advice}", None
        )
    with db.read() as connection:
        _check_fits(name, _count_unfinished(connection, name), adding, limit)


def hold_to_max_queued(connection: Connection, name: str, added: int) -> None:
    """Call this last in a transaction that has added jobs. The owner's lock makes it count all that came before."""
    capped = select(owners.c.max_queued).where(owners.c.name == name, owners.c.max_queued.is_not(None))
    if (limit := connection.scalar(capped.with_for_update())) is not None:
        _check_fits(name, _count_unfinished(connection, name) - added, added, limit)


def _count_unfinished(connection: Connection, name: str) -> int:
    own = select(func.count()).where(jobs.c.owner == name, jobs.c.status.in_([Status.QUEUED, Status.IN_PROGRESS]))
    return connection.execute(own).scalar_one()


def _check_fits(name: str, unfinished: int, adding: int, limit: int) -> None:
    if (excess := unfinished + adding - limit) > 0:
        message = f"{name} has {unfinished} unfinished jobs, and `max_queued` is {limit}."
        raise QuotaExceeded("max_queued", f"{message} This fits when {excess} of them have ended.", 30)


def out_of_hours(owner: Owner) -> str:
    lifts = f"That lifts on {_next_month(datetime.now(UTC)):%Y-%m-%d} at 00:00 UTC, or when an admin raises it."
    return f"{owner.name} has used this month's `gpu_hours_per_month` of {owner.gpu_hours_per_month:g}. {lifts}"


def _next_month(now: datetime) -> datetime:
    return (datetime(now.year, now.month, 1, tzinfo=UTC) + timedelta(days=31)).replace(day=1)
