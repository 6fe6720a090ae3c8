"""Keeps the counters for metrics, which must not fall when jobs are deleted.

A transition counts by inserting a row of its own, because updating a shared row would make every transition wait for
every other. `fold` later replaces many rows with their sums.
"""

from collections import Counter
from collections.abc import Iterable
from enum import StrEnum

from sqlalchemy import Connection, delete, func, insert, select

from jobs.ledger.db.database import Database
from jobs.ledger.db.tables import tallies

FOLD_ABOVE_ROWS = 500


class Tally(StrEnum):
    JOB_ENDED = "job_ended"  # Its label is the status.
    ATTEMPT_CUT_SHORT = "attempt_cut_short"  # Its label is the reason.


# A key is the tally's name, the model's id and the label.
Key = tuple[str, str, str]


def count(connection: Connection, keys: Iterable[Key]) -> None:
    _add(connection, Counter(keys))


def totals(db: Database) -> Counter[Key]:
    key = (tallies.c.name, tallies.c.model, tallies.c.label)
    with db.read() as connection:
        rows = connection.execute(select(*key, func.sum(tallies.c.amount)).group_by(*key))
        return Counter({(name, model, label): int(amount) for name, model, label, amount in rows})


def fold(db: Database) -> None:
    with db.write() as connection:
        if connection.execute(select(func.count()).select_from(tallies)).scalar_one() > FOLD_ABOVE_ROWS:
            some = select(tallies.c.number).limit(20 * FOLD_ABOVE_ROWS).with_for_update(skip_locked=True)
            sums: Counter[Key] = Counter()
            for row in connection.execute(delete(tallies).where(tallies.c.number.in_(some)).returning(tallies)):
                sums[row.name, row.model, row.label] += row.amount
            _add(connection, sums)


def _add(connection: Connection, amounts: Counter[Key]) -> None:
    rows = [{"name": name, "model": model, "label": label, "amount": n} for (name, model, label), n in amounts.items()]
    if rows:
        connection.execute(insert(tallies), rows)
