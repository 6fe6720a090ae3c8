"""Which take fills each shot of a batch, and what goes on from it. Whoever changes a shot has locked the batch."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, Row, bindparam, insert, literal_column, select, update

from jobs.ledger.database import in_chunks, insert_rows
from jobs.ledger.records import Status
from jobs.ledger.tables import displaced, jobs, needs, shots
from jobs.planning.needs import with_followers
from jobs.planning.revision import Shot

# The kind is written out, because a database uses a partial index only for a condition that it can see.
IS_FILM = jobs.c.kind == literal_column("'film'")


@dataclass(frozen=True)
class FilmState:
    id: str
    status: str
    # A shot has been given another take, added, moved or removed since the film got its clips. Or the film has ended
    # without a video, and could now be made.
    out_of_date: bool


def insert_shots(connection: Connection, batch_id: str, filled: Iterable[tuple[Shot, str | None]]) -> None:
    rows = (
        vars(shot) | {"batch_id": batch_id, "position": position, "job_id": job_id}
        for position, (shot, job_id) in enumerate(filled, start=1)
    )
    for chunk in in_chunks(rows):
        insert_rows(connection, shots, chunk)


def shot_from(row: Row[*tuple[Any, ...]]) -> Shot:
    return Shot(row.key, row.digest, row.takes, row.follows, row.finals or {})


def filler_of(connection: Connection, batch_id: str, position: int) -> str | None:
    job_id: str | None = connection.scalar(
        select(shots.c.job_id).where(shots.c.batch_id == batch_id, shots.c.position == position)
    )
    return job_id


def fill_shots(connection: Connection, batch_id: str, by_position: Mapping[int, str]) -> None:
    for positions in in_chunks(by_position):
        filled = (shots.c.batch_id == batch_id, shots.c.position.in_(positions), shots.c.job_id.is_not(None))
        connection.execute(insert(displaced).from_select(["job_id"], select(shots.c.job_id).where(*filled)))
        shot = (shots.c.batch_id == batch_id) & (shots.c.position == bindparam("place"))
        connection.execute(
            update(shots).where(shot).values(job_id=bindparam("job")),
            [{"place": position, "job": by_position[position]} for position in positions],
        )


def followers_of(connection: Connection, batch_id: str, position: int) -> dict[str, int]:
    """Returns the takes that fill the shots which continue this one, however indirectly, with the shot before each."""
    rows = _chained(connection, batch_id)
    key = connection.execute(
        select(shots.c.key).where(shots.c.batch_id == batch_id, shots.c.position == position)
    ).scalar_one()
    chain = with_followers([key], {row.key: row.follows for row in rows}) - {key}
    return {row.job_id: row.follows for row in rows if row.key in chain and row.job_id}


def out_of_date_shots(connection: Connection, batch_id: str) -> dict[int, str]:
    """Returns, by position, the takes that go on from another take than the one that now comes before them."""
    if not (rows := _chained(connection, batch_id)):
        return {}
    earlier = shots.alias()
    outdated = (
        select(shots.c.key)
        .join(needs, needs.c.job_id == shots.c.job_id)
        .join(earlier, (earlier.c.batch_id == needs.c.batch_id) & (earlier.c.key == needs.c.shot))
        .where(shots.c.batch_id == batch_id, needs.c.met, needs.c.needed_id.is_distinct_from(earlier.c.job_id))
    )
    keys = with_followers(list(connection.scalars(outdated)), {row.key: row.follows for row in rows})
    return {row.position: row.job_id for row in rows if row.key in keys and row.job_id}


def last_film(connection: Connection, batch_id: str) -> FilmState | None:
    newest = select(jobs.c.id, jobs.c.status).where(jobs.c.batch_id == batch_id, IS_FILM).order_by(jobs.c.number.desc())
    if (film := connection.execute(newest.limit(1)).first()) is None:
        return None
    clips = connection.execute(select(needs).where(needs.c.job_id == film.id).order_by(needs.c.part)).all()
    if film.status in (Status.FAILED, Status.CANCELLED):
        lost = jobs.c.id.is_(None) | jobs.c.status.in_([Status.FAILED, Status.CANCELLED])
        filled = select(shots.c.key).outerjoin(jobs, jobs.c.id == shots.c.job_id).where(shots.c.batch_id == batch_id)
        return FilmState(film.id, film.status, out_of_date=connection.scalar(filled.where(lost).limit(1)) is None)
    if not clips:
        return FilmState(film.id, film.status, out_of_date=False)
    now = connection.execute(
        select(shots.c.key, shots.c.job_id).where(shots.c.batch_id == batch_id).order_by(shots.c.position)
    ).all()
    same = len(clips) == len(now) and all(
        clip.shot == shot.key and clip.needed_id in (None, shot.job_id) for clip, shot in zip(clips, now, strict=True)
    )
    return FilmState(film.id, film.status, out_of_date=not same)


def _chained(connection: Connection, batch_id: str) -> list[Row[*tuple[Any, ...]]]:
    columns = select(shots.c.position, shots.c.key, shots.c.follows, shots.c.job_id)
    chained = columns.where(shots.c.batch_id == batch_id, shots.c.follows.is_not(None))
    return list(connection.execute(chained.order_by(shots.c.position)))
