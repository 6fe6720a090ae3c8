"""Reads a batch as it stands, and as its history has it."""

from dataclasses import dataclass
from functools import cache

from sqlalchemy import Connection, func, select, true

from jobs.errors import BatchChanged, InvalidRequest
from jobs.ledger.batches.films import film_marks
from jobs.ledger.batches.shots import read_shots
from jobs.ledger.db.database import Database, in_chunks
from jobs.ledger.db.tables import batches, jobs, journal, shot_states, shots
from jobs.ledger.jobs.records import Job
from jobs.planning.batch.board import BatchSettings, Board, StoredFilm, StoredTake
from jobs.planning.batch.changes import Undo
from jobs.planning.batch.revision import Summary
from jobs.planning.batch.rows import Planned, PlannedFilm
from jobs.planning.batch.shots import positions_of, read_shot
from jobs.planning.film.plan import FilmPlan
from jobs.planning.film.request import FilmOptions
from jobs.planning.json_text import as_json
from jobs.planning.request import parse_as
from jobs.planning.video.plan import VideoPlan

TAKES_AT_ONCE = 200


@dataclass(frozen=True)
class PastRevision:
    number: int
    created_at: float
    summary: Summary


def read_board(db: Database, batch_id: str) -> Board:
    with db.snapshot() as connection:
        if (revision := connection.scalar(select(batches.c.revision).where(batches.c.id == batch_id))) is None:
            raise BatchChanged
        places = connection.execute(select(shots.c.key, shots.c.position).where(shots.c.batch_id == batch_id)).all()
        in_use = sorted((at > 0, abs(at), key) for key, at in places if at)
        reader = _Reader(db, batch_id)
        return Board(
            batch_id,
            revision,
            shots={shot.key: shot for shot, _ in read_shots(connection, batch_id, [place.key for place in places])},
            positions=positions_of(key for *_, key in in_use),
            settings=settings_at(connection, batch_id),
            films=film_marks(connection, batch_id),
            read_take=reader.take,
            read_film=cache(reader.film),
        )


def read_one_shot(connection: Connection, batch_id: str, revision: int, key: int) -> Board:
    for shot, row in read_shots(connection, batch_id, [key]):
        return Board(batch_id, revision, {key: shot}, {key: row["position"]} if row["position"] else {})
    raise BatchChanged


def read_past(db: Database, board: Board, to: int | None) -> Undo:
    """Without `to`, this is the batch as it was before its last revision."""
    own, last = journal.c.batch_id == board.batch_id, board.revision
    with db.read() as connection:
        if to is None:
            if last == 1:
                raise InvalidRequest(
                    "to", "The batch has had no change since it was submitted, so nothing can be undone."
                )
            data = connection.scalar(select(journal.c.data).where(own, journal.c.revision == last))
            if data and data.get("deleted"):
                advice = f"To undo what came before that, give `to`: {last - 2}." * (last > 2)
                raise InvalidRequest("to", f"The last change deleted a take, which cannot come back. {advice}".strip())
        elif to > last:
            raise InvalidRequest("to", f"`to` must be a revision from 1 to {last}. Got {to}.")
        to = to or last - 1
        earlier = shot_states.alias()
        same_shot = (earlier.c.batch_id == shot_states.c.batch_id) & (earlier.c.key == shot_states.c.key)
        then = select(func.max(earlier.c.revision)).where(same_shot, earlier.c.revision <= to).scalar_subquery()
        states = select(shot_states.c.state).where(
            shot_states.c.batch_id == board.batch_id, shot_states.c.revision == then
        )
        orders = select(journal.c.shot_order).where(own, journal.c.revision <= to, journal.c.shot_order.is_not(None))
        return Undo(
            to,
            shots={shot.key: shot for shot in map(read_shot, connection.scalars(states))},
            order=connection.scalar(orders.order_by(journal.c.revision.desc()).limit(1)) or [],
            settings=settings_at(connection, board.batch_id, to),
        )


def settings_at(connection: Connection, batch_id: str, revision: int | None = None) -> BatchSettings:
    given = (journal.c.batch_id == batch_id) & journal.c.settings.is_not(None)
    given &= true() if revision is None else journal.c.revision <= revision
    newest = select(journal.c.settings).where(given).order_by(journal.c.revision.desc()).limit(1)
    return BatchSettings.model_validate(connection.scalar(newest) or {})


def list_history(db: Database, batch_id: str, *, limit: int, after: int | None) -> list[PastRevision]:
    """The newest revision is first."""
    query = select(journal.c.revision, journal.c.created_at, journal.c.data).where(journal.c.batch_id == batch_id)
    query = query.where(journal.c.revision < after) if after else query
    with db.read() as connection:
        rows = connection.execute(query.order_by(journal.c.revision.desc()).limit(limit))
        return [PastRevision(row.revision, row.created_at, Summary.model_validate(row.data["summary"])) for row in rows]


def as_planned_film(job: Job) -> PlannedFilm:
    """The options leave the soundtrack and the subtitles out, because the plan holds them."""
    plan, labels = job.plan_as(FilmPlan), {"name": job.name, "metadata": job.metadata, "webhook_url": job.webhook_url}
    options = parse_as(FilmOptions, plan.options | labels)
    return PlannedFilm(plan, options, job.priority, job.user)


class _Reader:
    def __init__(self, db: Database, batch_id: str) -> None:
        self._db, self._batch_id = db, batch_id
        self._takes: dict[str, StoredTake] = {}

    def take(self, take_id: str) -> StoredTake:
        """A revision goes through the shots in order, so the takes that were made next are read along."""
        if take_id not in self._takes:
            for job in self._jobs_from(take_id, TAKES_AT_ONCE):
                if isinstance(job.plan, VideoPlan) and not job.unknown_fields:
                    labels = job.name, as_json(job.metadata), job.priority, job.webhook_url, job.plan.seeds[0][1]
                    planned = Planned(job.plan, *labels, user=job.user)
                    self._takes.setdefault(job.id, StoredTake(planned, job.segments_done, job.error_code))
        return self._takes[take_id]

    def film(self, film_id: str) -> StoredFilm:
        (job,) = self._jobs_from(film_id, 1)
        return StoredFilm(as_planned_film(job), job.segments_done)

    def _jobs_from(self, job_id: str, count: int) -> list[Job]:
        with self._db.read() as connection:
            if (first := connection.scalar(select(jobs.c.number).where(jobs.c.id == job_id))) is None:
                raise BatchChanged
            near = jobs.c.number.between(first, first + count - 1)
            sizes = connection.execute(select(jobs.c.number, jobs.c.row_bytes, jobs.c.batch_id).where(near))
            own = sorted(job for job in sizes if job.batch_id == self._batch_id)
            numbers = [job.number for job in next(in_chunks(own, bytes_of=lambda job: job.row_bytes), [])]
            found = list(map(Job.from_row, connection.execute(select(jobs).where(jobs.c.number.in_(numbers)))))
        if (asked := next((job for job in found if job.id == job_id), None)) is None:
            raise BatchChanged
        asked.check_plan_is_known()
        return found
