"""The stamps that this database has issued for the storage's marker. `runtime/marker.py` says what they are for."""

from sqlalchemy import delete, insert, select

from jobs.errors import DatabaseBehind
from jobs.ledger.db.database import Database, Now
from jobs.ledger.db.tables import stamps

# A write of the marker can land late, after newer ones. It is recognised unless this many have been issued since.
STAMPS_KEPT = 10_000


def is_issued(db: Database, stamp: str) -> bool:
    with db.read() as connection:
        return connection.scalar(select(stamps.c.number).where(stamps.c.text == stamp)) is not None


def issue(db: Database, stamp: str) -> None:
    with db.write() as connection:
        connection.execute(insert(stamps).values(text=stamp, issued_at=Now()))


def issue_after(db: Database, seen: str, stamp: str, least_gap: float) -> float:
    """Issues the stamp, unless the last is younger than `least_gap`. Returns the seconds left to wait in that case.

    It raises unless this database has issued the stamp that was `seen` in the storage.
    """
    newest = select(Now() - stamps.c.issued_at).order_by(stamps.c.number.desc()).limit(1)
    with db.write() as connection:
        # Whoever has seen the same stamp waits here, and then finds ours.
        number = connection.scalar(select(stamps.c.number).where(stamps.c.text == seen).with_for_update())
        if number is None:
            raise DatabaseBehind
        if (age := connection.scalar(newest)) is not None and abs(age) < least_gap:
            return float(least_gap - abs(age))
        connection.execute(insert(stamps).values(text=stamp, issued_at=Now()))
        connection.execute(delete(stamps).where(stamps.c.number < number - STAMPS_KEPT))
        return 0
