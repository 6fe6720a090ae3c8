"""Webhooks that wait to be delivered. Each is written in the transaction that ends its job or its batch."""

import uuid
from collections.abc import Collection, Iterable
from dataclasses import dataclass, fields
from typing import Any, Literal

from sqlalchemy import Connection, Row, delete, insert, select, update

from jobs.ledger.db.database import Database, Now, in_chunks
from jobs.ledger.db.tables import webhooks
from jobs.ledger.jobs.queries import in_order
from jobs.webhook_urls import receiver_of

KEEP_SECONDS = 14 * 86_400

State = Literal["pending", "delivered", "failed"]


@dataclass(frozen=True)
class Webhook:
    # This is the event's id, which is the same in every try.
    id: str
    type: str
    # This is the id of the job or the batch that ended.
    subject_id: str
    owner: str
    url: str
    receiver: str
    status: State
    tries: int
    next_try_at: float | None
    last_error: str | None
    created_at: float


def add_webhooks(connection: Connection, type_: str, owner: str, subjects: Iterable[tuple[str, str | None]]) -> None:
    """Adds a webhook for each (subject id, URL) pair in `subjects`, and skips the pairs without a URL."""
    rows = (
        {"id": f"evt_{uuid.uuid4().hex}", "subject_id": subject_id, "url": url, "receiver": receiver_of(url)}
        for subject_id, url in subjects
        if url
    )
    for chunk in in_chunks(rows):
        alike = {"type": type_, "status": "pending", "tries": 0, "created_at": Now(), "next_try_at": Now()}
        connection.execute(insert(webhooks).values(**alike, owner=owner), chunk)


def take_due(db: Database, hold_seconds: float, skipped_receivers: Collection[str]) -> Webhook | None:
    """Takes the webhook that has been due for longest, counts a try, and hides it from other senders.

    If its sender dies before it records the result, the webhook becomes due again after `hold_seconds`.
    """
    due = select(webhooks.c.number).where(
        webhooks.c.next_try_at <= Now(), webhooks.c.receiver.not_in(skipped_receivers)
    )
    first = due.order_by(webhooks.c.next_try_at).limit(1)
    with db.read() as connection:  # Read first, so that an idle sender takes no write lock.
        if connection.scalar(first) is None:
            return None
    with db.write() as connection:
        number = connection.scalar(first.with_for_update(skip_locked=True))
        take = update(webhooks).values(tries=webhooks.c.tries + 1, next_try_at=Now() + hold_seconds)
        row = connection.execute(take.where(webhooks.c.number == number).returning(webhooks)).first()
        return _webhook(row) if row else None


def record_try(db: Database, webhook: Webhook, error: str | None, again_in: float | None) -> None:
    status = "delivered" if error is None else "failed" if again_in is None else "pending"
    values = {"status": status, "last_error": error, "next_try_at": None if again_in is None else Now() + again_in}
    # Record a failure only if this is still the newest try. A slow try must not overwrite a later one's result.
    current = [] if error is None else [webhooks.c.tries == webhook.tries, webhooks.c.status == "pending"]
    with db.write() as connection:
        connection.execute(update(webhooks).where(webhooks.c.id == webhook.id, *current).values(values))


def list_webhooks(
    db: Database, *, limit: int, after: str | None, owner: str | None, subject_id: str | None, status: State | None
) -> list[Webhook]:
    wanted = {webhooks.c.subject_id: subject_id, webhooks.c.status: status}
    conditions = [column == value for column, value in wanted.items() if value]
    with db.read() as connection:
        newest = in_order(connection, webhooks.c.number, after, owner=owner).where(*conditions)
        return [_webhook(row) for row in connection.execute(newest.limit(limit))]


def forget_old_webhooks(db: Database) -> None:
    with db.write() as connection:
        old = webhooks.c.next_try_at.is_(None) & (webhooks.c.created_at < Now() - KEEP_SECONDS)
        connection.execute(delete(webhooks).where(old))


def _webhook(row: Row[Any]) -> Webhook:
    return Webhook(**{field.name: row._mapping[field.name] for field in fields(Webhook)})
