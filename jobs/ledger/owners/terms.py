"""Owners, with their shares and caps."""

import base64
import secrets
from collections.abc import Collection, Mapping
from dataclasses import dataclass, fields
from typing import Any, get_args

from sqlalchemy import ColumnElement, Connection, Table, bindparam, case, func, select, update
from sqlalchemy.dialects import postgresql, sqlite

from jobs.ledger.db.database import Database, Today, in_chunks
from jobs.ledger.db.tables import ADMIN, batches, files, jobs, owners, schedules, usage
from jobs.ledger.objects.journal import add_entry
from jobs.planning.request import Priority

# The older secrets go on signing, so that a receiver can be given the newest at any time.
WEBHOOK_SECRETS_KEPT = 3
# An id starts with one of these words.
OWNED: dict[str, Table] = {"video": jobs, "batch": batches, "file": files, "schedule": schedules}

_THIS_MONTH = (
    select(func.coalesce(func.sum(usage.c.gpu_seconds), 0) / 3600)
    .where(usage.c.owner == owners.c.name, usage.c.day >= func.substr(Today(), 1, 7))
    .scalar_subquery()
)
# The month is added up only for an owner that has a quota.
HOURS_LEFT = case((owners.c.gpu_hours_per_month.is_not(None), owners.c.gpu_hours_per_month - _THIS_MONTH))
_OWNERS_OF = {
    kind: select(table.c.id, table.c.owner).where(table.c.id.in_(bindparam("ids", expanding=True)))
    for kind, table in OWNED.items()
}


@dataclass(frozen=True)
class Owner:
    name: str
    # Owners who all have work get device time in proportion to this.
    share: float
    # At most this many of its videos render at once, and as many of its films are made.
    max_running: int | None
    # At most this many of its jobs are unfinished.
    max_queued: int | None
    max_priority: Priority | None
    gpu_hours_per_month: float | None
    # This is what the quota leaves of the calendar month in UTC. It is None without a quota.
    gpu_hours_left: float | None

    @property
    def is_out_of_hours(self) -> bool:
        return self.gpu_hours_left is not None and self.gpu_hours_left <= 0

    @property
    def is_held(self) -> bool:
        """None of its jobs can start, however many others end."""
        return self.is_out_of_hours or self.max_running == 0


_OWNERS = select(
    *(owners.c[each.name] for each in fields(Owner) if each.name in owners.c), HOURS_LEFT.label("gpu_hours_left")
).order_by(owners.c.name)
_OWNER = _OWNERS.where(owners.c.name == bindparam("name"))


def find_owner(db: Database, name: str) -> Owner | None:
    with db.read() as connection:
        row = connection.execute(_OWNER, {"name": name}).first()
        return Owner(**row._mapping) if row else None


def list_owners(db: Database) -> list[Owner]:
    with db.read() as connection:
        return [Owner(**row._mapping) for row in connection.execute(_OWNERS)]


def add_owner(connection: Connection, name: str, *, max_priority: Priority | None = "normal") -> None:
    """Does nothing if the owner exists. By default it cannot preempt others, until an admin allows that."""
    insert = postgresql.insert if connection.dialect.name == "postgresql" else sqlite.insert
    row = {"name": name, "max_priority": max_priority, "webhook_secrets": [_draw_secret()]}
    connection.execute(insert(owners).values(row).on_conflict_do_nothing())


def change_owner(db: Database, name: str, values: Mapping[str, Any]) -> None:
    with db.write() as connection:
        _change(connection, name, values)


def webhook_secrets_of(db: Database, name: str, of_admin: list[str]) -> list[str]:
    if name == ADMIN:
        return of_admin
    with db.read() as connection:
        return list(connection.execute(select(owners.c.webhook_secrets).where(owners.c.name == name)).scalar_one())


def renew_webhook_secret(db: Database, name: str) -> None:
    with db.write() as connection:
        own = select(owners.c.webhook_secrets).where(owners.c.name == name).with_for_update()
        kept = connection.execute(own).scalar_one()[: WEBHOOK_SECRETS_KEPT - 1]
        _change(connection, name, {"webhook_secrets": [_draw_secret(), *kept]})


def _change(connection: Connection, name: str, values: Mapping[str, Any]) -> None:
    connection.execute(update(owners).where(owners.c.name == name).values(values))
    add_entry(connection, "terms", {"owner": name, "terms": dict(values)})


def _draw_secret() -> str:
    return f"whsec_{base64.b64encode(secrets.token_bytes(32)).decode()}"


def owners_of(db: Database, owned_ids: Collection[str]) -> dict[str, str]:
    """Leaves out the ids that nothing has."""
    found: dict[str, str] = {}
    for kind, query in _OWNERS_OF.items():
        for ids in in_chunks(each for each in owned_ids if each.startswith(f"{kind}_")):
            with db.read() as connection:
                found |= {row.id: row.owner for row in connection.execute(query, {"ids": ids})}
    return found


def owned_by(table: Table, owner: str | None) -> list[ColumnElement[bool]]:
    """Wherever a read takes an `owner`, None stands for all of them."""
    return [] if owner is None else [table.c.owner == owner]


def at_most(priority: Priority, highest: Priority | None) -> Priority:
    return min(priority, highest or priority, key=get_args(Priority).index)
