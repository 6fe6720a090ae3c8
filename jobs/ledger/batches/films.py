"""Reads the state of a batch's films, and holds the inputs of its cut."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache

from sqlalchemy import Connection, literal_column, select

from jobs.ledger.batches.shots import IN_SHEET
from jobs.ledger.db.database import in_chunks, insert_rows
from jobs.ledger.db.tables import batch_inputs, batches, jobs, needs, shots
from jobs.planning.batch.board import FilmMark
from jobs.planning.batch.films import by_version, current_film, shows
from jobs.planning.batch.shots import LOST
from jobs.stored import StoredObject

# The kind is written out, because a database uses a partial index only for a condition that it can see.
_IS_FILM = jobs.c.kind == literal_column("'film'")


@dataclass(frozen=True)
class FilmState:
    version: str
    id: str
    status: str
    # The cut has changed, or a shot has been given another take, added, moved or removed since the film got its clips.
    # Or the film has ended without a video, and could now be made.
    out_of_date: bool
    # This is the status of the version's newest film, which differs if that was lost and this one is back.
    last_status: str


def film_marks(connection: Connection, batch_id: str) -> list[FilmMark]:
    columns = select(jobs.c.id, jobs.c.status, jobs.c.version, jobs.c.cut_digest)
    own = columns.where(jobs.c.batch_id == batch_id, _IS_FILM).order_by(jobs.c.number)
    return [FilmMark(*row) for row in connection.execute(own)]


def films_of(connection: Connection, batch_id: str) -> list[FilmState]:
    """Returns the film of each version."""
    in_order = select(shots.c.key, shots.c.job_id).where(shots.c.batch_id == batch_id, IN_SHEET)
    cut_digest = connection.scalar(select(batches.c.cut_digest).where(batches.c.id == batch_id))

    @cache
    def fillers() -> list[tuple[int, str | None]]:
        return [(key, take_id) for key, take_id in connection.execute(in_order.order_by(shots.c.position))]

    def is_out_of_date(film: FilmMark) -> bool:
        if film.status in LOST:
            filled = in_order.outerjoin(jobs, jobs.c.id == shots.c.job_id)
            return connection.scalar(filled.where(jobs.c.id.is_(None) | jobs.c.status.in_(LOST)).limit(1)) is None
        clips = select(needs.c.shot, needs.c.needed_id).where(needs.c.job_id == film.id).order_by(needs.c.part)
        return film.cut_digest != cut_digest or not shows(
            [(key, take) for key, take in connection.execute(clips)], fillers()
        )

    return [
        FilmState(version, (film := current_film(own)).id, film.status, is_out_of_date(film), own[-1].status)
        for version, own in by_version(film_marks(connection, batch_id)).items()
    ]


def keep_inputs(connection: Connection, batch_id: str, items: Iterable[StoredObject]) -> None:
    """The caller must have locked the batch."""
    held = set(connection.scalars(select(batch_inputs.c.key).where(batch_inputs.c.batch_id == batch_id)))
    new = {
        item.key: {"batch_id": batch_id, "key": item.key, "size": item.size} for item in items if item.key not in held
    }
    for rows in in_chunks(new.values()):
        insert_rows(connection, batch_inputs, rows)
