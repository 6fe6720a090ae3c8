"""The installation's identity, and the record of what reconcile and collection have last done."""

from sqlalchemy import case, select, update

from jobs.errors import LongtakeError
from jobs.ledger.db.database import Database, Now
from jobs.ledger.db.tables import installation
from jobs.ledger.jobs.queries import any_objects


def installation_id(db: Database) -> str:
    with db.read() as connection:
        return str(connection.scalar(select(installation.c.id)))


def take_over_installation(db: Database, other_id: str) -> None:
    if any_objects(db):
        raise LongtakeError("This database has videos or files of its own, so it cannot take over another's storage.")
    with db.write() as connection:
        connection.execute(update(installation).values(id=other_id))


def note_unknown_objects(db: Database, count: int) -> None:
    with db.write() as connection:
        connection.execute(update(installation).values(unknown_objects=count))


def unknown_objects(db: Database) -> int | None:
    with db.read() as connection:
        count: int | None = connection.scalar(select(installation.c.unknown_objects))
        return count


def begin_reconcile(db: Database, longest_gap: float) -> float:
    """Returns for how many seconds reconcile has run without a longer gap, such as an outage of the database."""
    steady_since = case(
        (installation.c.reconcile_began_at >= Now() - longest_gap, installation.c.steady_since), else_=Now()
    )
    statement = update(installation).values(reconcile_began_at=Now(), steady_since=steady_since)
    with db.write() as connection:
        row = connection.execute(statement.returning(installation)).one()
        return float(row.reconcile_began_at - row.steady_since)


def finish_reconcile(db: Database) -> None:
    with db.write() as connection:
        connection.execute(update(installation).values(reconciled_at=Now()))


def seconds_since_reconcile(db: Database) -> float | None:
    with db.read() as connection:
        return connection.scalar(select(Now() - installation.c.reconciled_at))
