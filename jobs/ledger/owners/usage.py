"""Who has used the devices. These figures never fall, and they outlive the jobs.

A transition charges by inserting a row of its own, because updating a shared row would make an owner's jobs wait for
each other. `fold` later adds such rows to the one for their owner, day, model and user, and to the owner's standing.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any, Literal

from sqlalchemy import Connection, bindparam, delete, exists, func, insert, select, update

from jobs.ledger.db.database import Database, Today
from jobs.ledger.db.tables import jobs, owners, usage
from jobs.ledger.jobs.records import Status
from jobs.ledger.owners.terms import owned_by
from jobs.rules.shares import LONGEST_CONTROL_LEAD_SECONDS, LONGEST_LEAD_SECONDS, forgiven

Grouping = Literal["owner", "model", "user", "day"]

AMOUNTS = ("gpu_seconds", "jobs", "video_seconds", "control_seconds", "idle_seconds", "cost")
# This is the owner, the model and the user of the time that no job is charged for. No owner can have this name.
IDLE = "(idle and loading)"
MOST_FOLDED_AT_ONCE = 20_000

# Each of an owner's standings has the amount that raises it, and the longest lead in it.
_STANDINGS = {
    "standing": ("gpu_seconds", LONGEST_LEAD_SECONDS),
    "control_standing": ("control_seconds", LONGEST_CONTROL_LEAD_SECONDS),
}
# This is what a job has cost so far.
COST = (
    jobs.c.charged_cost + (jobs.c.gpu_seconds - jobs.c.charged_seconds) * func.coalesce(jobs.c.price_per_hour, 0) / 3600
)
_CHARGE = insert(usage).values(day=Today(), folded=False)


@dataclass(frozen=True)
class Charge:
    owner: str
    model: str
    user: str | None
    gpu_seconds: float = 0
    # A job counts when it ends, in whatever way.
    jobs: int = 0
    video_seconds: float = 0
    # Control workers have spent this on assemblies and films.
    control_seconds: float = 0
    idle_seconds: float = 0
    cost: float = 0


def charge(connection: Connection, charges: Iterable[Charge]) -> None:
    rows = (vars(each) | {"user": each.user or ""} for each in charges)
    if sums := _sums((row for row in rows if any(row[name] for name in AMOUNTS)), ("owner", "model", "user")):
        connection.execute(_CHARGE, [key | amounts for key, amounts in sums])


def charge_idle_time(db: Database, seconds: float, price_per_hour: float) -> None:
    with db.write() as connection:
        charge(connection, [Charge(IDLE, IDLE, IDLE, idle_seconds=seconds, cost=seconds * price_per_hour / 3600)])


def usage_by(
    db: Database, groups: Sequence[Grouping], *, owner: str | None, first_day: date | None, last_day: date | None
) -> list[dict[str, Any]]:
    columns = [usage.c[name] for name in groups]
    query = select(*columns, *(func.sum(usage.c[name]).label(name) for name in AMOUNTS)).where(*owned_by(usage, owner))
    query = query.where(usage.c.day >= first_day.isoformat()) if first_day else query
    query = query.where(usage.c.day <= last_day.isoformat()) if last_day else query
    with db.read() as connection:
        return [dict(row._mapping) for row in connection.execute(query.group_by(*columns).order_by(*columns))]


def fold(db: Database) -> None:
    unfolded = select(usage.c.number).where(~usage.c.folded).limit(MOST_FOLDED_AT_ONCE)
    with db.read() as connection:  # Read first, so that an idle farm takes no write lock.
        if connection.scalar(unfolded.limit(1)) is None:
            return
    with db.write() as connection:
        # These locks also keep two folds apart.
        before = connection.execute(select(owners).order_by(owners.c.name).with_for_update()).all()
        rows = connection.execute(delete(usage).where(usage.c.number.in_(unfolded)).returning(usage)).mappings().all()
        for key, amounts in _sums(rows, ("owner", "day", "model", "user")):
            _add(connection, key, amounts)
        used = {key["owner"]: amounts for key, amounts in _sums(rows, ["owner"])}
        active = {*used, *_owners_with_work(connection)} & {owner.name for owner in before}
        for column, (amount, longest_lead) in _STANDINGS.items():
            old = {owner.name: getattr(owner, column) for owner in before}
            raised = {
                each.name: old[each.name] + used.get(each.name, {}).get(amount, 0) / each.share for each in before
            }
            new = forgiven(raised, active, longest_lead)
            if changed := [{"owner": name, column: new[name]} for name in old if new[name] != old[name]]:
                connection.execute(update(owners).where(owners.c.name == bindparam("owner")), changed)


def _sums(rows: Iterable[Mapping[Any, Any]], by: Sequence[str]) -> list[tuple[dict[str, str], dict[str, float]]]:
    sums: defaultdict[tuple[str, ...], dict[str, float]] = defaultdict(lambda: dict.fromkeys(AMOUNTS, 0))
    for row in rows:
        for name in AMOUNTS:
            sums[tuple(row[part] for part in by)][name] += row[name]
    return [(dict(zip(by, key, strict=True)), amounts) for key, amounts in sums.items()]


def _add(connection: Connection, key: dict[str, str], amounts: dict[str, float]) -> None:
    added = {name: usage.c[name] + amount for name, amount in amounts.items()}
    if not connection.execute(update(usage).filter_by(**key, folded=True).values(added)).rowcount:
        connection.execute(insert(usage).values(**key, **amounts, folded=True))


def _owners_with_work(connection: Connection) -> Iterable[str]:
    unfinished = exists().where(jobs.c.owner == owners.c.name, jobs.c.status.in_([Status.QUEUED, Status.IN_PROGRESS]))
    return connection.scalars(select(owners.c.name).where(unfinished))
