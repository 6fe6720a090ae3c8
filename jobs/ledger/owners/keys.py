"""The API keys that an admin has made. Only a digest of each is stored."""

import hashlib
import secrets
import uuid
from collections.abc import Collection
from dataclasses import dataclass, field, fields
from typing import Literal

from sqlalchemy import ColumnElement, bindparam, insert, select, update

from jobs.errors import InvalidRequest
from jobs.filenames import loosely
from jobs.ledger.db.database import Database, Now
from jobs.ledger.db.tables import api_keys, owners
from jobs.ledger.jobs.queries import in_order
from jobs.ledger.objects.journal import add_entry
from jobs.ledger.owners.terms import add_owner

PREFIX = "lt_"
KEY_ID = r"^key_[0-9a-f]{32}$"

KeyRole = Literal["member", "admin", "monitor"]


@dataclass(frozen=True)
class Key:
    id: str
    owner: str
    role: KeyRole
    name: str | None
    created_at: float
    digest: str = field(repr=False)


_COLUMNS = [api_keys.c[each.name] for each in fields(Key)]
_IS_LIVE: ColumnElement[bool] = api_keys.c.withdrawn_at.is_(None)
_BY_DIGEST = select(*_COLUMNS).where(_IS_LIVE, api_keys.c.digest.in_(bindparam("digests", expanding=True)))


def add_key(db: Database, owner: str, role: KeyRole, name: str | None) -> tuple[Key, str]:
    """Returns the key with its secret. The owner comes to be with its first key."""
    secret = PREFIX + secrets.token_urlsafe(32)
    row = {"id": f"key_{uuid.uuid4().hex}", "owner": owner, "role": role, "name": name, "digest": _digest(secret)}
    with db.write() as connection:
        alike = [name for name in connection.scalars(select(owners.c.name)) if loosely(name) == loosely(owner)]
        if alike and owner not in alike:
            message = f"There is an owner {alike[0]} already. Write it so, or give the new owner another name."
            raise InvalidRequest("owner", message, "name_taken")
        add_owner(connection, owner, max_priority=None if role == "admin" else "normal")
        added = connection.execute(insert(api_keys).values(**row, created_at=Now()).returning(*_COLUMNS)).one()
        return Key(*added), secret


def keys_with_secrets(db: Database, given: Collection[str]) -> dict[str, Key]:
    """Returns the live keys among these, by their secrets."""
    secret_of = {_digest(secret): secret for secret in given}
    with db.read() as connection:
        return {secret_of[row.digest]: Key(*row) for row in connection.execute(_BY_DIGEST, {"digests": [*secret_of]})}


def live_keys(db: Database, ids: Collection[str]) -> dict[str, Key]:
    with db.read() as connection:
        return {
            row.id: Key(*row) for row in connection.execute(select(*_COLUMNS).where(_IS_LIVE, api_keys.c.id.in_(ids)))
        }


def list_keys(db: Database, *, limit: int, after: str | None, owner: str | None) -> list[Key]:
    with db.read() as connection:
        query = in_order(connection, api_keys.c.number, after, owner=owner).with_only_columns(*_COLUMNS)
        return [Key(*row) for row in connection.execute(query.where(_IS_LIVE).limit(limit))]


def withdraw_key(db: Database, key_id: str) -> bool:
    with db.write() as connection:
        withdrawal = update(api_keys).where(_IS_LIVE, api_keys.c.id == key_id).values(withdrawn_at=Now())
        if was_live := bool(connection.execute(withdrawal).rowcount):
            add_entry(connection, "withdrawal", {"key": key_id})
        return was_live


def any_key_was_made(db: Database) -> bool:
    with db.read() as connection:
        return connection.scalar(select(api_keys.c.number).limit(1)) is not None


def _digest(secret: str) -> str:
    # A slow hash would add nothing, because a secret of 256 random bits cannot be guessed.
    return hashlib.sha256(secret.encode()).hexdigest()
