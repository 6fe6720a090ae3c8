"""Carries out again the journal's entries that a restored database lacks."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from sqlalchemy import Connection, select, update

from jobs.ledger.batches.boards import read_board
from jobs.ledger.batches.endings import close_if_ended, lock_batch, lock_jobs
from jobs.ledger.batches.revisions import Receipt, delete_take, record, revise
from jobs.ledger.batches.shots import read_shots, refill
from jobs.ledger.db.database import Database, in_chunks
from jobs.ledger.db.tables import api_keys, batches, jobs, journal, owners, shots
from jobs.ledger.jobs.endings import end_jobs
from jobs.ledger.jobs.records import Status
from jobs.ledger.objects.journal import Entry, add_entry, is_known
from jobs.ledger.owners.terms import add_owner
from jobs.planning.batch.board import BatchSettings
from jobs.planning.batch.revision import Revision, Summary
from jobs.planning.batch.shots import Shot
from jobs.planning.batch.strays import Stray, plan_strays


def is_due(db: Database, entry: Entry) -> bool:
    """A revision is of use only if its batch is in the backup, or has come back with a finished video."""
    with db.read() as connection:
        has_batch = not entry.batch_id or connection.scalar(select(batches.c.id).where(batches.c.id == entry.batch_id))
        return bool(has_batch) and not is_known(connection, entry.id)


def replay(db: Database, entry: Entry, key: str, states: Sequence[Shot]) -> None:
    as_written = {"id": entry.id, "created_at": entry.created_at, "key": key}
    with db.write() as connection:
        if entry.batch_id:
            _replay_revision(connection, entry, entry.batch_id, states, as_written)
            return
        add_entry(connection, entry.kind, entry.data, **as_written)
        if entry.kind == "cancel":
            _replay_cancel(connection, entry.data["jobs"], entry.data.get("batch"))
        elif entry.kind == "withdrawal":
            live = (api_keys.c.id == entry.data["key"]) & api_keys.c.withdrawn_at.is_(None)
            connection.execute(update(api_keys).where(live).values(withdrawn_at=entry.created_at))
        else:
            _replay_terms(connection, entry)


def place_strays(db: Database, batch_id: str, strays: Iterable[Stray], total: int) -> None:
    """Gives the adopted takes that no revision names to their shots."""
    revision = plan_strays(read_board(db, batch_id), strays, total)
    with db.write() as connection:
        _claim_takes(connection, batch_id, revision.shots)
    revise(db, revision, Receipt())


def _replay_revision(
    connection: Connection, entry: Entry, batch_id: str, states: Sequence[Shot], as_written: dict[str, Any]
) -> None:
    if (batch := lock_batch(connection, batch_id)) is None:
        return
    lock_jobs(connection, jobs.c.batch_id == batch_id, jobs.c.completed_at.is_(None))
    # The database may have takes that the entry does not know, if it was changed before anyone noticed the restore.
    before = {shot.key: shot.takes for shot, _ in read_shots(connection, batch_id, [shot.key for shot in states])}
    states = [replace(shot, takes={**before.get(shot.key, {}), **shot.takes}) for shot in states]
    known = {shot.key for shot in states}
    if entry.shot_order:
        known |= set(connection.scalars(select(shots.c.key).where(shots.c.batch_id == batch_id)))
    summary = Summary.model_validate(entry.data["summary"])
    revision = Revision(
        batch_id,
        batch.revision,
        summary,
        states,
        order=entry.shot_order and [key for key in entry.shot_order if key in known],
        settings=None if entry.settings is None else BatchSettings.model_validate(entry.settings),
        deleted=entry.data["deleted"],
    )
    _claim_takes(connection, batch_id, states)
    record(connection, revision, **as_written)
    delete_take(connection, revision)
    refill(connection, batch_id, {shot.key for shot in states} - before.keys())
    if {*summary.counts, *summary.still_counts} & {"added", "renewed"}:
        connection.execute(update(batches).where(batches.c.id == batch_id).values(cancelled=False))


def _claim_takes(connection: Connection, batch_id: str, states: Sequence[Shot]) -> None:
    """The manifests of older releases do not name a take's shot."""
    without_shot = select(jobs.c.id).where(jobs.c.batch_id == batch_id, jobs.c.shot.is_(None))
    unplaced = set(connection.scalars(without_shot))
    for shot in states:
        if own := unplaced & shot.takes.keys():
            connection.execute(update(jobs).where(jobs.c.id.in_(own)).values(shot=shot.key))


def _replay_cancel(connection: Connection, job_ids: list[str], whole_batch: str | None) -> None:
    for some in in_chunks(job_ids):
        of_jobs = batches.c.id.in_(select(jobs.c.batch_id).where(jobs.c.id.in_(some)))
        batch_ids = connection.scalars(select(batches.c.id).where(of_jobs).with_for_update()).all()
        connection.execute(update(batches).where(batches.c.id == whole_batch).values(cancelled=True))
        end_jobs(connection, jobs.c.id.in_(some), Status.CANCELLED)
        for batch_id in batch_ids:
            close_if_ended(connection, batch_id)


def _replay_terms(connection: Connection, entry: Entry) -> None:
    """What an admin has set since the restore is newer, and so is applied again on top."""
    add_owner(connection, name := entry.data["owner"])
    since = select(journal.c.data).where(journal.c.kind == "terms", journal.c.created_at >= entry.created_at)
    for data in connection.scalars(since.order_by(journal.c.created_at, journal.c.number)).all():
        if data["owner"] == name:
            connection.execute(update(owners).where(owners.c.name == name).values(data["terms"]))
