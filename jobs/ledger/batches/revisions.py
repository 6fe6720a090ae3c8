"""Stores a revision. No other code adds a take to a batch, or changes a shot.

It locks the batch first, then jobs in the order of their numbers, and the shots last. A job that ends holds its own
row while it locks its shot, so any other order could deadlock with it.
"""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, bindparam, insert, select, update

from jobs.errors import BatchChanged, InvalidRequest
from jobs.ledger.batches.boards import read_one_shot
from jobs.ledger.batches.endings import close_if_ended, lock_batch, lock_jobs, reopen
from jobs.ledger.batches.films import keep_inputs
from jobs.ledger.batches.shots import derived_columns, read_shots, refill
from jobs.ledger.batches.steering import cancel_and_note
from jobs.ledger.db.database import Database, Now, in_chunks, insert_rows
from jobs.ledger.db.tables import ADMIN, batches, jobs, shot_states, shots
from jobs.ledger.jobs.circles import refuse_circle
from jobs.ledger.jobs.endings import end_jobs
from jobs.ledger.jobs.findable import relabel
from jobs.ledger.jobs.records import Status
from jobs.ledger.jobs.submissions import (
    NewJob,
    hold_inputs,
    insert_jobs,
    new_film,
    segments_to_share,
    unless_key_is_taken,
)
from jobs.ledger.jobs.transitions import remove_locked
from jobs.ledger.objects.journal import add_entry
from jobs.ledger.owners.quotas import hold_to_max_queued
from jobs.planning.batch.board import Board
from jobs.planning.batch.revision import Revision
from jobs.planning.batch.shots import Shot, positions_of
from jobs.planning.needs import is_still


@dataclass(frozen=True)
class NewBatch:
    revision: Revision
    name: str | None
    request_digest: str = ""
    idempotency_key: str | None = None
    schedule_id: str | None = None
    webhook_url: str | None = None
    owner: str = ADMIN


@dataclass(frozen=True)
class Receipt:
    """What a request brings beside its revision."""

    # These are the keys of the inputs that came with it.
    uploaded: Collection[str] = ()
    # The first new job holds these two, so that a repeated request can be told.
    idempotency_key: str | None = None
    request_digest: str = ""
    # These replace the batch's own columns.
    columns: Mapping[str, Any] = field(default_factory=dict)


def submit(db: Database, new: NewBatch, uploaded: Collection[str] = ()) -> str:
    """Stores the whole batch in one transaction. Returns its id, or that of the batch that already holds the key."""
    with unless_key_is_taken(new.idempotency_key), db.write() as connection:
        return insert_batch(connection, new, uploaded)
    with db.read() as connection:
        return str(connection.scalar(select(batches.c.id).where(batches.c.idempotency_key == new.idempotency_key)))


def insert_batch(connection: Connection, new: NewBatch, uploaded: Collection[str] = ()) -> str:
    row = {name: value for name, value in vars(new).items() if name != "revision"}
    row |= {"id": new.revision.batch_id, "warnings": list(new.revision.warnings), "total": 0}
    connection.execute(insert(batches).values(**row, created_at=Now()))
    _store(connection, new.revision, Receipt(uploaded))
    return new.revision.batch_id


def revise(db: Database, revision: Revision, receipt: Receipt) -> list[str]:
    """Returns the tokens of the attempts that it has cancelled, for the caller to revoke."""
    with unless_key_is_taken(receipt.idempotency_key), db.write() as connection:
        return _store(connection, revision, receipt)
    return []


def revise_shot(db: Database, batch_id: str, key: int, plan: Callable[[Board], Revision]) -> list[str]:
    """Reads and revises one shot under the batch's lock. That is quick, and so never has to give way to another."""
    with db.write() as connection:
        board = read_one_shot(connection, batch_id, _lock(connection, batch_id).revision, key)
        return _store(connection, plan(board), Receipt())


def _store(connection: Connection, revision: Revision, receipt: Receipt) -> list[str]:
    batch_id = revision.batch_id
    if (batch := _lock(connection, batch_id)).revision != revision.based_on:
        raise BatchChanged
    _lock_jobs(connection, revision)
    if receipt.columns:
        connection.execute(update(batches).where(batches.c.id == batch_id).values(receipt.columns))
    if revision.takes or revision.films:
        _add_jobs(connection, revision, receipt, receipt.columns.get("name", batch.name))
    if revision.settings:
        hold_inputs(connection, (given.item.key for given in revision.settings.kept_inputs), receipt.uploaded)
    if revision.enters_history:
        record(connection, revision)
    # These end last, because the batch would close if it had no unfinished job for a moment.
    tokens = [
        token for some in in_chunks(revision.cancelled) for token in cancel_and_note(connection, jobs.c.id.in_(some))
    ]
    delete_take(connection, revision)
    if revision.based_on:
        refuse_circle(connection, batch_id)
    if revision.cancelled:
        close_if_ended(connection, batch_id)
    if added := len(revision.takes) + len(revision.films):
        hold_to_max_queued(connection, batch.owner, added)
    return tokens


def _lock(connection: Connection, batch_id: str) -> Row[Any, Any, Any]:
    if (batch := lock_batch(connection, batch_id)) is None:
        raise InvalidRequest("batch_id", "The batch has just been deleted.", "batch_not_found")
    return batch


def _lock_jobs(connection: Connection, revision: Revision) -> None:
    touched: ColumnElement[bool] = jobs.c.completed_at.is_(None)
    if not (revision.takes or revision.films or revision.order is not None or len(revision.shots) > 1):
        of_deleted = connection.scalars(select(jobs.c.shot).where(jobs.c.id == revision.deleted))
        touched = jobs.c.shot.in_({*of_deleted, *(shot.key for shot in revision.shots)})
    lock_jobs(connection, jobs.c.batch_id == revision.batch_id, touched)


def _add_jobs(connection: Connection, revision: Revision, receipt: Receipt, batch_name: str | None) -> None:
    # A new batch has no job yet, and so would count as one that has ended.
    paused, stills_only = reopen(connection, revision.batch_id) if revision.based_on else (False, False)
    if revision.stills_only and not paused:
        connection.execute(
            update(batches).where(batches.c.id == revision.batch_id).values(paused=True, stills_only=True)
        )
        paused = stills_only = True
    own: dict[str, Any] = {"batch_id": revision.batch_id, "paused": paused}
    # A shot remembers its deleted takes too, so no number is given twice.
    numbers = {take_id: number for shot in revision.shots for number, take_id in enumerate(shot.takes, start=1)}
    new_jobs = [
        NewJob(
            (row := take.planned).plan,
            row.name,
            row.metadata,
            row.priority,
            webhook_url=row.webhook_url,
            user=row.user,
            id=take.id,
            shot=take.shot,
            take=numbers[take.id],
            segments_done=take.segments_done,
            batch_id=revision.batch_id,
            paused=paused and not (stills_only and is_still(take.shot)),
        )
        for take in revision.takes
    ]
    new_jobs += [
        replace(new_film(film.planned, batch_name), id=film.id, segments_done=film.segments_done, **own)
        for film in revision.films
    ]
    new_jobs[0] = replace(new_jobs[0], idempotency_key=receipt.idempotency_key, request_digest=receipt.request_digest)
    new_jobs = [segments_to_share(connection, new) if new.segments_done else new for new in new_jobs]
    hold_inputs(connection, (item.key for new in new_jobs for item in new.plan.items()), receipt.uploaded)
    insert_jobs(connection, new_jobs)


def record(connection: Connection, revision: Revision, **entry: Any) -> None:
    """Writes the shots' new states, their order and the journal's entry. `entry` is for one that is replayed."""
    batch_id, number, settings = revision.batch_id, revision.based_on + 1, revision.settings
    columns: dict[str, Any] = {"revision": number}
    if settings:
        columns |= {"storyboard": settings.storyboard, "cut_digest": settings.cut.digest}
        keep_inputs(connection, batch_id, (given.item for given in settings.kept_inputs))
    columns |= {} if revision.order is None else {"total": sum(not is_still(key) for key in revision.order)}
    connection.execute(update(batches).where(batches.c.id == batch_id).values(columns))
    add_entry(
        connection,
        "revision",
        {"summary": revision.summary.model_dump(exclude={"description"}), "deleted": revision.deleted},
        batch_id=batch_id,
        revision=number,
        shot_order=revision.order,
        settings=settings and settings.model_dump(mode="json"),
        **entry,
    )
    known = _relabel_takes(connection, batch_id, revision.shots) if revision.based_on else set()
    own = {"batch_id": batch_id, "revision": number}
    positions = positions_of(revision.order or ())
    for some in in_chunks(revision.shots, bytes_of=lambda shot: len(shot.row.metadata)):
        new = [own | {"key": shot.key, "position": positions.get(shot.key)} | derived_columns(shot) for shot in some]
        if new := [row for row in new if row["key"] not in known]:
            insert_rows(connection, shots, new)
        insert_rows(connection, shot_states, [own | {"key": shot.key, "state": shot.as_text()} for shot in some])
    for keys in in_chunks(known):
        connection.execute(update(shots).where(shots.c.batch_id == batch_id, shots.c.key.in_(keys)).values(own))
    if revision.order is not None and revision.based_on:
        _move_shots(connection, batch_id, positions)
    refill(connection, batch_id, known)


def delete_take(connection: Connection, revision: Revision) -> None:
    if revision.deleted:
        keys = list(connection.scalars(select(jobs.c.shot).where(jobs.c.id == revision.deleted)))
        end_jobs(connection, jobs.c.id == revision.deleted, Status.CANCELLED)
        remove_locked(connection, jobs.c.id == revision.deleted)
        refill(connection, revision.batch_id, [key for key in keys if key])


def _move_shots(connection: Connection, batch_id: str, positions: Mapping[int, int]) -> None:
    places = connection.execute(select(shots.c.key, shots.c.position).where(shots.c.batch_id == batch_id))
    moves = [
        {"shot": key, "position": positions.get(key)} for key, position in places if position != positions.get(key)
    ]
    for some in in_chunks(moves):
        connection.execute(update(shots).where(shots.c.batch_id == batch_id, shots.c.key == bindparam("shot")), some)


def _relabel_takes(connection: Connection, batch_id: str, changed: Sequence[Shot]) -> set[int]:
    """Passes a row's new name and metadata on to its takes. Returns the keys of those shots that were stored before."""
    known, new = set(), {shot.key: shot for shot in changed}
    for old, _ in read_shots(connection, batch_id, new):
        known.add(old.key)
        if old.row.labels != (row := new[old.key].row).labels:
            takes = select(jobs.c.number, jobs.c.name, jobs.c.metadata).where(jobs.c.id.in_(old.statuses))
            found = connection.execute(takes.order_by(jobs.c.number).with_for_update()).all()
            relabel(connection, [(take.number, *row.relabelled(old.row, take.name, take.metadata)) for take in found])
    return known
