"""Reads of batches."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, case, exists, func, select

from jobs.ledger.batches.boards import settings_at
from jobs.ledger.batches.films import FilmState, films_of
from jobs.ledger.batches.shots import IN_SHEET, Review, out_of_date_shots, review
from jobs.ledger.db.database import Database, in_chunks
from jobs.ledger.db.tables import batches, jobs, objects, shots
from jobs.ledger.jobs.queries import page_by_size
from jobs.ledger.jobs.records import Job, Status
from jobs.ledger.owners.usage import COST
from jobs.planning.batch.board import BatchSettings
from jobs.planning.kind import NO_MODEL, Stage
from jobs.stored import Kind, StoredObject


@dataclass(frozen=True)
class Batch:
    id: str
    owner: str
    name: str | None
    metadata: dict[str, Any] | None
    total: int
    paused: bool
    stills_only: bool
    cancelled: bool
    warnings: list[str]
    schedule_id: str | None
    request_digest: str
    webhook_url: str | None
    created_at: float
    storyboard: bool
    revision: int
    # These are counted from the jobs that now fill its shots.
    counts: dict[str, int]
    gpu_seconds: float
    row_bytes: int
    out_of_date_shots: list[int]
    # These are keys.
    out_of_date_stills: list[int]
    review: Review
    # These are counted from its other takes.
    take_counts: dict[str, int]
    take_gpu_seconds: float
    # These are counted from all takes of its stills.
    still_counts: dict[str, int]
    still_gpu_seconds: float
    # There is one for each version, and the main one is first.
    films: list[FilmState]
    # The rest covers all its jobs.
    cost: float
    unfinished: int
    progress: float
    last_ending: float | None
    # For each model with jobs left to render, this is a rank and a number that none of those jobs comes after.
    last_to_start: dict[str, tuple[int, int]]
    # For each model, this is the work of the jobs that wait for other jobs, and the number of those that do not.
    chained: dict[str, tuple[float, int]]


@dataclass(frozen=True)
class FilledShot:
    position: int
    key: int
    name: str | None
    # This is None if the job was deleted.
    job: Job | None
    video: StoredObject | None


@dataclass(frozen=True)
class ShotLabel:
    key: int
    position: int | None
    name: str | None
    job_id: str | None
    start_still: int | None
    end_still: int | None


def find_batch(db: Database, batch_id: str) -> Batch | None:
    return _find(db, batches.c.id == batch_id)


def find_batch_by_key(db: Database, idempotency_key: str) -> Batch | None:
    return _find(db, batches.c.idempotency_key == idempotency_key)


def list_batches(db: Database, *, limit: int, after: str | None, owner: str | None) -> tuple[list[Batch], bool]:
    """Returns a page, and whether there is more."""
    rows, has_more = page_by_size(db, batches.c.warnings, limit, after, owner)
    with db.read() as connection:
        return [_counted(connection, row) for row in rows], has_more


def list_shots(db: Database, batch_id: str) -> Iterator[FilledShot]:
    """Reads a few shots at a time, because all of a batch's plans together can fill the memory."""
    video = (objects.c.job_id == jobs.c.id) & (objects.c.kind == Kind.VIDEO)
    filled = shots.outerjoin(jobs, jobs.c.id == shots.c.job_id)
    query = (
        select(
            shots.c.position.label("place"),
            shots.c.key,
            shots.c.name.label("shot_name"),
            jobs,
            objects.c.key.label("video"),
            objects.c.size,
            objects.c.sha256,
        )
        .select_from(filled.outerjoin(objects, video))
        .where(shots.c.batch_id == batch_id, IN_SHEET)
        .order_by(shots.c.position)
    )
    with db.read() as connection:
        sizes = connection.execute(query.with_only_columns(shots.c.position, jobs.c.row_bytes)).all()
    db.before_large_read(sum(size or 1000 for _, size in sizes))
    for chunk in in_chunks(sizes, bytes_of=lambda shot: shot.row_bytes or 0):
        with db.read() as connection:
            rows = connection.execute(query.where(shots.c.position.between(chunk[0][0], chunk[-1][0]))).all()
        for row in rows:
            job, item = Job.from_row(row) if row.id else None, StoredObject(*row[-3:]) if row.video else None
            yield FilledShot(row.place, row.key, row.shot_name, job, item)


def list_labels(db: Database, batch_id: str) -> tuple[list[ShotLabel], BatchSettings]:
    """Returns every still and every shot, with those that are set aside last, and what the batch was submitted with."""
    columns = select(*(shots.c[name] for name in ShotLabel.__dataclass_fields__)).where(shots.c.batch_id == batch_id)
    with db.read() as connection:
        rows = connection.execute(columns.order_by(func.abs(shots.c.position).nulls_last(), shots.c.key))
        return [ShotLabel(*row) for row in rows], settings_at(connection, batch_id)


def settings_of(db: Database, batch_id: str) -> BatchSettings:
    with db.read() as connection:
        return settings_at(connection, batch_id)


def unfinished_among(db: Database, batch_ids: Collection[str]) -> dict[str, bool]:
    unfinished = exists().where(jobs.c.batch_id == batches.c.id, jobs.c.completed_at.is_(None))
    with db.read() as connection:
        return dict.fromkeys(
            connection.scalars(select(batches.c.id).where(batches.c.id.in_(batch_ids), unfinished)), True
        )


def _find(db: Database, condition: ColumnElement[bool]) -> Batch | None:
    with db.read() as connection:
        row = connection.execute(select(batches).where(condition)).first()
        return _counted(connection, row) if row else None


def _counted(connection: Connection, row: Row[Any]) -> Batch:
    fills = IN_SHEET.label("fills")
    groups = connection.execute(
        select(
            fills,
            jobs.c.kind,
            jobs.c.status,
            jobs.c.stage,
            jobs.c.stage_model,
            func.count().label("jobs"),
            func.sum(jobs.c.work).label("work"),
            func.sum(case((jobs.c.completed_at.is_(None), jobs.c.work * (100 - jobs.c.progress) / 100), else_=0)).label(
                "left"
            ),
            func.sum(jobs.c.gpu_seconds).label("gpu_seconds"),
            func.sum(COST).label("cost"),
            func.sum(jobs.c.row_bytes).label("row_bytes"),
            func.max(jobs.c.completed_at).label("last_ending"),
            func.max(jobs.c.number).label("number"),
            func.max(jobs.c.rank).label("rank"),
        )
        .select_from(jobs.outerjoin(shots, jobs.c.id == shots.c.job_id))
        .where(jobs.c.batch_id == row.id)
        .group_by(fills, jobs.c.kind, jobs.c.status, jobs.c.stage, jobs.c.stage_model)
    ).all()
    filling = [group for group in groups if group.fills]
    others = [group for group in groups if not group.fills and group.kind == "video"]
    stills = [group for group in groups if group.kind == "still"]
    chained: dict[str, tuple[float, int]] = {}
    last_to_start: dict[str, tuple[int, int]] = {}
    for group in (group for group in groups if group.last_ending is None and group.stage_model != NO_MODEL):
        rank, number = last_to_start.get(group.stage_model, (0, 0))
        last_to_start[group.stage_model] = max(rank, group.rank), max(number, group.number)
        work, free = chained.get(group.stage_model, (0, 0))
        chained[group.stage_model] = (
            (work + group.left, free) if group.stage == Stage.WAIT else (work, free + group.jobs)
        )
    stale = out_of_date_shots(connection, row.id)
    return Batch(
        **{
            name: value
            for name, value in row._mapping.items()
            if name not in ("number", "idempotency_key", "closed_at", "cut_digest")
        },
        counts={status: sum(group.jobs for group in filling if group.status == status) for status in Status},
        take_counts={status: sum(group.jobs for group in others if group.status == status) for status in Status},
        take_gpu_seconds=sum(group.gpu_seconds for group in others),
        still_counts={status: sum(group.jobs for group in stills if group.status == status) for status in Status},
        still_gpu_seconds=sum(group.gpu_seconds for group in stills),
        out_of_date_shots=[shot.position for shot in stale if shot.position > 0],
        out_of_date_stills=[shot.key for shot in reversed(stale) if shot.position < 0],
        review=review(connection, row.id),
        films=films_of(connection, row.id) if any(group.kind == "film" for group in groups) else [],
        unfinished=sum(group.jobs for group in groups if group.last_ending is None),
        cost=sum(group.cost for group in groups),
        chained=chained,
        progress=1 - sum(group.left for group in groups) / (sum(group.work for group in groups) or 1),
        gpu_seconds=sum(group.gpu_seconds for group in filling),
        row_bytes=int(sum(group.row_bytes for group in filling)),
        last_ending=max((group.last_ending for group in groups if group.last_ending), default=None),
        last_to_start=last_to_start,
    )
