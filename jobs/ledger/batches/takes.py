"""Reads of the takes of a batch's shots."""

import json
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass

from sqlalchemy import select

from jobs.ledger.batches.films import films_of
from jobs.ledger.batches.shots import IN_SHEET, out_of_date_shots
from jobs.ledger.db.database import Database
from jobs.ledger.db.tables import jobs, shots
from jobs.ledger.jobs.kin import kin_of
from jobs.ledger.jobs.queries import first_jobs
from jobs.ledger.jobs.records import Job
from jobs.planning.needs import is_still


@dataclass(frozen=True)
class TakeSummary:
    id: str
    status: str
    seed: int
    take: int


@dataclass(frozen=True)
class TakePlace:
    """Where a take stands in its batch. A still has no position, and nor has a shot that is set aside."""

    position: int | None = None
    shot_name: str | None = None
    picked: bool = False
    in_use: bool = False


def list_takes(db: Database, job: Job, *, limit: int, after: str | None) -> tuple[list[Job], bool]:
    return first_jobs(db, kin_of(job.id, job.plan, job.batch_id, job.shot), limit, after, job.owner)


def takes_by_shot(db: Database, batch_id: str) -> dict[int, list[TakeSummary]]:
    # The seeds are read as text, because SQLite would round one that needs all 64 bits.
    seeds = jobs.c.plan["seeds"].as_string()
    query = select(jobs.c.shot, jobs.c.id, jobs.c.status, seeds, jobs.c.take).where(
        jobs.c.batch_id == batch_id, jobs.c.shot != 0
    )
    found = defaultdict(list)
    with db.read() as connection:
        for key, job_id, status, text, take in connection.execute(query.order_by(jobs.c.number)):
            found[key].append(TakeSummary(job_id, status, json.loads(text)[0][1], take))
    return found


def places_of_takes(db: Database, some: Collection[Job]) -> dict[str, TakePlace]:
    places = {}
    for batch_id in {job.batch_id for job in some if job.shot}:
        own = [job for job in some if job.batch_id == batch_id and job.shot]
        chosen = select(shots).where(shots.c.batch_id == batch_id, shots.c.key.in_({job.shot for job in own}))
        with db.read() as connection:
            found = {shot.key: shot for shot in connection.execute(chosen)}
        for job in own:
            if shot := found.get(job.shot):
                in_use, position = shot.position is not None, None if is_still(shot.key) else shot.position
                places[job.id] = TakePlace(position, shot.name, shot.job_id == job.id and in_use, in_use)
    return places


def out_of_date_among(db: Database, some: Collection[Job]) -> set[str]:
    """Returns the ids of those takes and films that were made from a take which no longer fills its shot."""
    with_needs = [job for job in some if any(given.need for given in job.plan.all_inputs)]
    found: set[str] = set()
    for batch_id in {job.batch_id for job in with_needs if job.batch_id}:
        own = [job for job in with_needs if job.batch_id == batch_id]
        with db.read() as connection:
            if keys := {job.shot for job in own if job.shot}:
                found.update(shot.job_id for shot in out_of_date_shots(connection, batch_id, keys))
            if any(not job.shot for job in own):
                found.update(film.id for film in films_of(connection, batch_id) if film.out_of_date)
    return found


def batches_filled_by(db: Database, job_ids: Collection[str | None]) -> list[str]:
    filled = select(shots.c.batch_id).where(shots.c.job_id.in_(job_ids), IN_SHEET)
    with db.read() as connection:
        return list(connection.scalars(filled.distinct()))
