"""The stamps that this database has issued for the storage's marker. `runtime/marker.py` says what they are for."""

from sqlalchemy import delete, insert, select

from jobs.ledger.db.database import Database
from jobs.ledger.db.tables import stamps

# A write of the marker can land late, after newer ones. It is recognised unless this many have been issued since.
STAMPS_KEPT = 10_000


def is_issued(db: Database, stamp: str) -> bool:
    with db.read() as connection:
        return connection.scalar(select(stamps.c.number).where(stamps.c.text == stamp)) is not None


def issue(db: Database, stamp: str) -> None:
    with db.write() as connection:
        connection.execute(insert(stamps).values(text=stamp))


def issue_after(db: Database, seen: str, stamp: str) -> bool:
    """Issues the stamp only if this database has issued the one that was `seen` in the storage."""
    with db.write() as connection:
        number = connection.scalar(select(stamps.c.number).where(stamps.c.text == seen))
        if number is not None:
            connection.execute(insert(stamps).values(text=stamp))
            connection.execute(delete(stamps).where(stamps.c.number < number - STAMPS_KEPT))
        return number is not None
