"""The evidence on which objects are deleted.

It is never enough that no row names an object, because the database may be a backup that has not heard of it. There
are two kinds of evidence. A key is discarded in the transaction that deletes a row which named it. An attempt is
recorded when it claims its job, so a recorded attempt whose token no job holds is one that this database saw end.
"""

from collections.abc import Collection, Iterable

from sqlalchemy import ColumnElement, Connection, Table, delete, exists, insert, select

from jobs.ledger.db.database import Database, Now, in_chunks
from jobs.ledger.db.tables import attempts, discarded, jobs

# The attempts of a deleted job are remembered for this long, because a frozen worker may still wake up and write.
ATTEMPTS_KEPT_SECONDS = 30 * 86_400

_JOB_EXISTS = exists().where(jobs.c.id == attempts.c.job_id)


def drop_rows(connection: Connection, table: Table, *conditions: ColumnElement[bool]) -> None:
    """Deletes rows that name objects, and discards their keys. All such rows must be deleted through here."""
    connection.execute(insert(discarded).from_select(["key"], select(table.c.key).where(*conditions)))
    connection.execute(delete(table).where(*conditions))


def discard(db: Database, keys: Iterable[str]) -> None:
    """The objects will be deleted, except those that a row names."""
    for chunk in in_chunks(keys):
        with db.write() as connection:
            connection.execute(insert(discarded), [{"key": key} for key in chunk])


def first_discarded(db: Database, limit: int, after: int = 0) -> dict[int, str]:
    with db.read() as connection:
        rows = connection.execute(
            select(discarded).where(discarded.c.number > after).order_by(discarded.c.number).limit(limit)
        )
        return {row.number: row.key for row in rows}


def discarded_among(db: Database, keys: Collection[str]) -> set[str]:
    with db.read() as connection:
        return set(connection.scalars(select(discarded.c.key).where(discarded.c.key.in_(keys))))


def forget_discarded(db: Database, numbers: Collection[int]) -> None:
    """Goes by number and not by key, because a key that jobs share may have been discarded again meanwhile."""
    with db.write() as connection:
        connection.execute(delete(discarded).where(discarded.c.number.in_(numbers)))


def record_attempt(connection: Connection, token: str, job_id: str) -> None:
    connection.execute(insert(attempts).values(token=token, job_id=job_id, claimed_at=Now()))


def recorded_attempts(db: Database, tokens: Collection[str]) -> dict[str, bool]:
    """Returns, for each of these tokens that is recorded, whether its job still exists."""
    query = select(attempts.c.token, _JOB_EXISTS).where(attempts.c.token.in_(tokens))
    with db.read() as connection:
        return {token: bool(job_exists) for token, job_exists in connection.execute(query)}


def outdated_attempts(db: Database, grace_seconds: float) -> list[str]:
    old = attempts.c.claimed_at < Now() - ATTEMPTS_KEPT_SECONDS - grace_seconds
    with db.read() as connection:
        return list(connection.scalars(select(attempts.c.token).where(old, ~_JOB_EXISTS).limit(50_000)))


def forget_attempts(db: Database, tokens: Iterable[str]) -> None:
    for chunk in in_chunks(tokens):
        with db.write() as connection:
            connection.execute(delete(attempts).where(attempts.c.token.in_(chunk)))


def distrust_attempts(db: Database) -> None:
    """After a restore, an attempt that was running at the time of the backup may have committed more than we know."""
    with db.write() as connection:
        connection.execute(delete(attempts).where(_JOB_EXISTS))
