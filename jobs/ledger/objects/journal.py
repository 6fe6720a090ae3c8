"""The journal of what people have decided: revisions of batches, cancels, withdrawals of keys and owners' terms.

An entry is added in the transaction that carries its decision out. It is then copied to the storage, from which
`recover` replays the entries that a restored database lacks.
"""

import json
import uuid
from collections.abc import Collection, Iterator
from typing import Any, Literal

from pydantic import BaseModel
from sqlalchemy import ColumnElement, Connection, delete, exists, insert, select, update

from jobs.ledger.db.database import Database, Now
from jobs.ledger.db.tables import journal, shot_states
from jobs.ledger.objects.evidence import drop_rows

# A cancel matters only to a backup that has the job as unfinished.
CANCELS_KEPT_SECONDS = 90 * 86_400
STATES_AT_ONCE = 200

EntryKind = Literal["revision", "cancel", "withdrawal", "terms"]


class Entry(BaseModel):
    """This is a stored format. In the storage it is the first line, and each shot of a revision is one more."""

    format_version: Literal[1] = 1
    id: str
    kind: EntryKind
    created_at: float
    number: int
    batch_id: str | None = None
    data: dict[str, Any]
    shot_order: list[int] | None = None
    settings: dict[str, Any] | None = None


def add_entry(connection: Connection, kind: EntryKind, data: dict[str, Any], **columns: Any) -> None:
    row = {"id": uuid.uuid4().hex, "created_at": Now()} | columns
    connection.execute(insert(journal).values(kind=kind, data=data, **row))


def unwritten_entries(db: Database, batch_id: str | None = None) -> list[str]:
    query = select(journal.c.id).where(journal.c.key.is_(None)).order_by(journal.c.number).limit(500)
    with db.read() as connection:
        return list(connection.scalars(query.where(journal.c.batch_id == batch_id) if batch_id else query))


def lines_of(db: Database, entry_id: str) -> Iterator[bytes]:
    """Yields the entry as the storage holds it. A `webhook_url` is left out, because it may hold a secret."""
    with db.read() as connection:
        row = connection.execute(select(journal).where(journal.c.id == entry_id)).first()
    if row is None:
        return
    entry = Entry.model_validate(dict(row._mapping))
    for place in ("defaults", "sweep"):
        (entry.settings or {}).get(place, {}).pop("webhook_url", None)
    yield json.dumps(entry.model_dump()).encode() + b"\n"
    own = (shot_states.c.batch_id == row.batch_id) & (shot_states.c.revision == row.revision)
    states, last = select(shot_states.c.key, shot_states.c.state).where(own).order_by(shot_states.c.key), -(2**31)
    while row.revision:
        with db.read() as connection:
            some = connection.execute(states.where(shot_states.c.key > last).limit(STATES_AT_ONCE)).all()
        if not some:
            return
        yield "".join(f"{each.state}\n" for each in some).encode()
        last = some[-1].key


def note_written(db: Database, entry_id: str, key: str) -> bool:
    """Returns False if the entry has been deleted with its batch."""
    with db.write() as connection:
        return bool(connection.execute(update(journal).where(journal.c.id == entry_id).values(key=key)).rowcount)


def is_known(connection: Connection, entry_id: str) -> bool:
    return bool(connection.scalar(select(exists().where(journal.c.id == entry_id))))


def forget_batches(connection: Connection, batch_ids: Collection[str]) -> None:
    _forget(connection, journal.c.batch_id.in_(batch_ids))


def forget_old_cancels(db: Database) -> None:
    with db.write() as connection:
        _forget(connection, (journal.c.kind == "cancel") & (journal.c.created_at < Now() - CANCELS_KEPT_SECONDS))


def _forget(connection: Connection, condition: ColumnElement[bool]) -> None:
    # An entry that has no key yet goes first, so that it cannot get one between the two statements.
    connection.execute(delete(journal).where(condition, journal.c.key.is_(None)))
    drop_rows(connection, journal, condition)
