"""Finds the jobs and batches that a name, or the start of an id, may mean."""

import re
from dataclasses import dataclass

from sqlalchemy import ColumnElement, Table, exists, select

from jobs.ledger.batches.shots import IN_SHEET
from jobs.ledger.db.database import Database
from jobs.ledger.db.tables import batches, jobs, shots
from jobs.ledger.owners.terms import owned_by

MOST_MATCHES = 20
_START_OF_ID = re.compile(r"(?:(video|batch)_)?([0-9a-f]{4,32})")


@dataclass(frozen=True)
class Match:
    id: str
    name: str | None
    created_at: float


def matches_of(db: Database, text: str, *, owner: str | None) -> list[Match]:
    """A name comes before the start of an id. The newest are first."""
    # The takes of a shot share its name, and a film has its batch's. The name means the picked take, or the batch.
    stands_for_itself = jobs.c.batch_id.is_(None) | exists().where(shots.c.job_id == jobs.c.id, IN_SHEET)
    found = _find(db, jobs, owner, (jobs.c.name == text) & stands_for_itself)
    found += _find(db, batches, owner, batches.c.name == text)
    if not found and (start := _START_OF_ID.fullmatch(text)):
        for kind, table in (("video", jobs), ("batch", batches)):
            lowest, highest = (f"{kind}_{start[2].ljust(32, digit)}" for digit in "0f")
            found += _find(db, table, owner, table.c.id.between(lowest, highest)) if start[1] in (None, kind) else []
    return sorted(found, key=lambda match: -match.created_at)[:MOST_MATCHES]


def _find(db: Database, table: Table, owner: str | None, condition: ColumnElement[bool]) -> list[Match]:
    query = select(table.c.id, table.c.name, table.c.created_at).where(condition, *owned_by(table, owner))
    with db.read() as connection:
        return [Match(*row) for row in connection.execute(query.order_by(table.c.number.desc()).limit(MOST_MATCHES))]
