"""The takes of a batch's shots: listing and picking them, and adding those of a redo or an update."""

import json
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from sqlalchemy import Connection, Text, bindparam, case, cast, delete, func, insert, literal, select, update

from jobs.errors import InvalidRequest
from jobs.ledger.batch_endings import close_if_ended, reopen
from jobs.ledger.batch_transitions import new_film, new_take
from jobs.ledger.database import Database, in_chunks
from jobs.ledger.findable import relabel
from jobs.ledger.queries import first_jobs
from jobs.ledger.records import Job, Status
from jobs.ledger.shots import IS_FILM, fill_shots, filler_of, insert_shots
from jobs.ledger.submissions import hold_inputs, insert_jobs, unless_key_is_taken
from jobs.ledger.tables import batches, displaced, jobs, shots
from jobs.ledger.transitions import cancel_within, remove_locked
from jobs.planning.needs import AnyPlan
from jobs.planning.revision import Outcome, Standing
from jobs.planning.shots import PlannedFilm


@dataclass(frozen=True)
class Revision:
    # These are the shots as they were when the revision was planned.
    before: Sequence[Standing]
    outcomes: Sequence[Outcome]
    # These replace the batch's own columns.
    columns: dict[str, object]
    film: PlannedFilm | None = None
    # The first new take holds these two, so that a repeated request can be told.
    idempotency_key: str | None = None
    request_digest: str = ""


@dataclass(frozen=True)
class TakeSummary:
    id: str
    status: str
    seed: int


def list_takes(db: Database, job: Job, *, limit: int, after: str | None) -> tuple[list[Job], bool]:
    """Returns a page of the takes of the job's shot, or of its batch's films, or else of its family of branches."""
    if job.batch_id and (job.position or job.is_film):
        alike = IS_FILM if job.is_film else jobs.c.position == job.position
        return first_jobs(db, (jobs.c.batch_id == job.batch_id) & alike, limit, after, job.owner)
    family = select(cast(literal(job.id), Text).label("id")).cte(recursive=True)
    # A deleted job stays in the family by its id, so that its branches still find each other.
    relative = case((jobs.c.id == family.c.id, jobs.c.branched_from), else_=jobs.c.id)
    related = (jobs.c.id == family.c.id) | (jobs.c.branched_from == family.c.id)
    family = family.union(select(relative).select_from(family.join(jobs, related)))
    return first_jobs(db, jobs.c.id.in_(select(family.c.id)), limit, after, job.owner)


def takes_by_position(db: Database, batch_id: str) -> dict[int, list[TakeSummary]]:
    # The seeds are read as text, because SQLite would round one that needs all 64 bits.
    seeds = jobs.c.plan["seeds"].as_string()
    query = select(jobs.c.position, jobs.c.id, jobs.c.status, seeds).where(jobs.c.batch_id == batch_id, ~IS_FILM)
    found = defaultdict(list)
    with db.read() as connection:
        for position, job_id, status, text in connection.execute(query.order_by(jobs.c.number)):
            found[position].append(TakeSummary(job_id, status, json.loads(text)[0][1]))
    return found


def picked_among(db: Database, job_ids: Collection[str]) -> set[str]:
    with db.read() as connection:
        return set(connection.scalars(select(shots.c.job_id).where(shots.c.job_id.in_(job_ids))))


def batches_filled_by(db: Database, job_ids: Collection[str | None]) -> list[str]:
    with db.read() as connection:
        return list(connection.scalars(select(shots.c.batch_id).where(shots.c.job_id.in_(job_ids)).distinct()))


def pick(db: Database, job: Job) -> None:
    with db.write() as connection:
        connection.execute(select(batches.c.id).where(batches.c.id == job.batch_id).with_for_update())
        now = connection.execute(select(jobs.c.position, jobs.c.status).where(jobs.c.id == job.id)).first()
        if not job.batch_id or not now or not now.position:
            advice = "A branch becomes a take with `replace`."
            raise InvalidRequest(None, f"{job.id} is no take of any shot, so there is nothing for it to fill. {advice}")
        if now.status in (Status.FAILED, Status.CANCELLED):
            raise InvalidRequest(None, f"{job.id} is {now.status}, and has no video. Retry it with `replace`.")
        if filler_of(connection, job.batch_id, now.position) != job.id:
            fill_shots(connection, job.batch_id, {now.position: job.id})


def remove_take(db: Database, batch_id: str, job_id: str) -> str | None:
    """Cancels and deletes a job of a batch. If it filled a shot, the take that did so before fills it again.

    That is one transaction, so that what waits for the shot never sees it without a take. Returns the token to revoke.
    """
    with db.write() as connection:
        connection.execute(select(batches.c.id).where(batches.c.id == batch_id).with_for_update())
        position = connection.scalar(select(shots.c.position).where(shots.c.job_id == job_id))
        running = cancel_within(connection, jobs.c.id == job_id)
        token = running.token if running and running.worker else None
        connection.execute(select(jobs.c.id).where(jobs.c.id == job_id).with_for_update())
        remove_locked(connection, jobs.c.id == job_id)
        if position is None:
            return token
        last_displaced = select(func.max(displaced.c.number)).where(displaced.c.job_id == jobs.c.id).scalar_subquery()
        # If no other take has ever filled the shot, one that has or will have a video comes first.
        order = (func.coalesce(last_displaced, 0).desc(), jobs.c.status.in_([Status.FAILED, Status.CANCELLED]))
        others = select(jobs.c.id).where(jobs.c.batch_id == batch_id, jobs.c.position == position)
        if before := connection.scalar(others.order_by(*order, jobs.c.number).limit(1)):
            fill_shots(connection, batch_id, {position: before})
            connection.execute(delete(displaced).where(displaced.c.job_id == before))
        return token


def revise(db: Database, batch_id: str, revision: Revision, uploaded: Collection[str] = ()) -> list[str]:
    """Returns the tokens of the attempts that it has cancelled, for the caller to revoke."""
    with unless_key_is_taken(revision.idempotency_key), db.write() as connection:
        name = connection.scalar(select(batches.c.name).where(batches.c.id == batch_id).with_for_update())
        _check_unchanged(connection, batch_id, revision.before)
        outcomes, film = revision.outcomes, revision.film
        adds_jobs = film is not None or any(outcome.new_takes for outcome in outcomes)
        paused = adds_jobs and reopen(connection, batch_id)
        plans: list[AnyPlan] = [
            *(plan for outcome in outcomes for plan in outcome.new_takes),
            *([film.plan] if film else []),
        ]
        hold_inputs(connection, (item.key for plan in plans for item in plan.items()), uploaded)
        useless = _rearrange_takes(connection, batch_id, revision)
        fillers = _add_takes(connection, batch_id, revision, paused)
        connection.execute(delete(shots).where(shots.c.batch_id == batch_id))
        insert_shots(connection, batch_id, ((outcome.shot, fillers.get(outcome.shot.key)) for outcome in outcomes))
        connection.execute(
            update(batches).where(batches.c.id == batch_id).values(total=len(outcomes), **revision.columns)
        )
        if film:
            insert_jobs(connection, [new_film(film, batch_id, name, paused)])
        # These end last, because the batch would close if it had no unfinished job for a moment.
        cancelled = [cancel_within(connection, jobs.c.id == job_id) for job_id in useless]
        close_if_ended(connection, batch_id)
        return [job.token for job in cancelled if job and job.token and job.worker]
    return []


def _check_unchanged(connection: Connection, batch_id: str, before: Sequence[Standing]) -> None:
    now = select(shots.c.key, shots.c.job_id).where(shots.c.batch_id == batch_id).order_by(shots.c.position)
    if list(map(tuple, connection.execute(now))) != [(each.shot.key, each.job_id) for each in before]:
        raise InvalidRequest(None, "Another request has just changed the batch's shots. Try again.", "batch_changed")


def _rearrange_takes(connection: Connection, batch_id: str, revision: Revision) -> list[str]:
    """Gives the takes their shots' new positions and labels. Returns the unfinished ones that are of no use."""
    by_key = {outcome.shot.key: (position, outcome) for position, outcome in enumerate(revision.outcomes, start=1)}
    columns = select(jobs.c.number, jobs.c.id, jobs.c.position, jobs.c.kind, jobs.c.completed_at)
    own = columns.where(jobs.c.batch_id == batch_id).order_by(jobs.c.number).with_for_update()
    moves, labels, useless = [], [], []
    for job in connection.execute(own).all():
        position, outcome = None, None
        if job.position and job.position <= len(revision.before):
            position, outcome = by_key.get(revision.before[job.position - 1].shot.key, (None, None))
        if position != job.position:
            moves.append({"job": job.number, "position": position})
        if outcome and outcome.relabelled and outcome.take:
            labels.append((job.number, outcome.take.name, outcome.take.metadata))
        outdated = revision.film is not None if job.kind == "film" else outcome is None or outcome.outdated
        if outdated and job.completed_at is None:
            useless.append(job.id)
    one = update(jobs).where(jobs.c.number == bindparam("job"))
    for chunk in in_chunks(moves):
        connection.execute(one, chunk)
    relabel(connection, labels)
    return useless


def _add_takes(connection: Connection, batch_id: str, revision: Revision, paused: bool) -> dict[int, str | None]:
    """Returns the job that now fills each shot, by the shot's key."""
    placed = [
        (number, position, outcome, new_take(outcome.take, plan, batch_id, position, paused))
        for position, outcome in enumerate(revision.outcomes, start=1)
        if outcome.take
        for number, plan in enumerate(outcome.new_takes)
    ]
    placed.sort(key=lambda each: each[:2])
    new_jobs = [new for *_, new in placed]
    if new_jobs:
        new_jobs[0] = replace(
            new_jobs[0], idempotency_key=revision.idempotency_key, request_digest=revision.request_digest
        )
    fillers = {each.shot.key: each.job_id for each in revision.before}
    given_up = []
    for (number, _, outcome, _), job_id in zip(placed, insert_jobs(connection, new_jobs), strict=True):
        if outcome.refilled and not number:
            given_up.append(fillers.get(outcome.shot.key))
            fillers[outcome.shot.key] = job_id
    for chunk in in_chunks(filter(None, given_up)):
        connection.execute(insert(displaced), [{"job_id": job_id} for job_id in chunk])
    return fillers
