"""How a job comes to be: new, or as a branch of another."""

import uuid
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from operator import itemgetter
from typing import Any

from sqlalchemy import Connection, exc, exists, func, insert, literal, select

from jobs.errors import InvalidRequest, Pruned, ServiceError
from jobs.faults import fault_point
from jobs.ledger.batch_endings import reopen
from jobs.ledger.database import Database, Now, in_chunks
from jobs.ledger.findable import make_findable
from jobs.ledger.owners import at_most
from jobs.ledger.queries import find_job_by_key
from jobs.ledger.records import Job, Phase, Status
from jobs.ledger.shots import fill_shots, filler_of, followers_of
from jobs.ledger.tables import ADMIN, BORROWED, KEY_HOLDERS, batches, displaced, events, jobs, needs, objects, owners
from jobs.ledger.transitions import cancel_within, in_stage
from jobs.planning.film import FilmPlan
from jobs.planning.json_text import JsonText, as_json
from jobs.planning.needs import AnyPlan, followed_shot, in_batch
from jobs.planning.request import Priority
from jobs.planning.revision import taken_again
from jobs.rules.scheduler import rank_of
from jobs.rules.stages import Stage
from jobs.stored import Kind, StoredObject


@dataclass(frozen=True)
class NewJob:
    plan: AnyPlan
    name: str | None
    metadata: dict[str, Any] | JsonText
    priority: Priority
    request_digest: str = ""
    idempotency_key: str | None = None
    # A branch shares this many segments with the job in its plan's `origin`.
    segments_done: int = 0
    batch_id: str | None = None
    position: int | None = None
    paused: bool = False
    webhook_url: str | None = None
    user: str | None = None
    # A job in a batch belongs to the batch's owner, whatever this says.
    owner: str = ADMIN


def submit(db: Database, new: NewJob, uploaded: Collection[str] = ()) -> Job:
    """Stores a new job, or returns the one that already holds the key. `uploaded` are the keys of the inputs that
    came with the request; the others belong to a file or to another job."""
    with unless_key_is_taken(new.idempotency_key), db.write() as connection:
        if new.batch_id:
            new = replace(new, paused=reopen(connection, new.batch_id))
        hold_inputs(connection, (item.key for item in new.plan.items()), uploaded)
        return _insert_one(connection, new)
    return _holder_of_key(db, new)


def branch(db: Database, new: NewJob, old_id: str) -> Job | None:
    """Returns None if the old job has been deleted. With a `batch_id`, the branch takes the old job's place."""
    with unless_key_is_taken(new.idempotency_key), db.write() as connection:
        # Every transaction locks a batch before its jobs, so that none can deadlock with another.
        connection.execute(select(batches.c.id).where(batches.c.id == new.batch_id).with_for_update())
        # The old job is locked, so that a delete or a rewind comes wholly before the copy or wholly after it.
        locked = (
            select(jobs.c.segments_done, jobs.c.position, jobs.c.pruned).where(jobs.c.id == old_id).with_for_update()
        )
        if (old := connection.execute(locked).first()) is None:
            return None
        if old.pruned and new.segments_done:
            raise Pruned(old_id)
        fault_point("ledger.branch", job=old_id)
        if new.batch_id:
            new = replace(new, position=old.position, paused=reopen(connection, new.batch_id))
        job = _insert_one(connection, replace(new, segments_done=min(new.segments_done, old.segments_done)))
        if new.batch_id and new.position:
            filler = filler_of(connection, new.batch_id, new.position)
            # An earlier try at this very take is of no use any more. If it is running, its next heartbeat stops it.
            if filler == old_id or connection.scalar(select(exists().where(displaced.c.job_id == old_id))):
                cancel_within(connection, jobs.c.id == filler)
            fill_shots(connection, new.batch_id, {new.position: job.id})
            _remake_followers(connection, new.batch_id, new.position, new.paused)
        return job
    return _holder_of_key(db, new)


def ended_followers(db: Database, batch_id: str, position: int) -> int:
    """A new take in this place leaves this many more jobs unfinished, beside itself."""
    with db.read() as connection:
        ended = select(func.count()).where(jobs.c.completed_at.is_not(None))
        chunks = in_chunks(followers_of(connection, batch_id, position))
        return sum(connection.execute(ended.where(jobs.c.id.in_(ids))).scalar_one() for ids in chunks)


def _remake_followers(connection: Connection, batch_id: str, position: int, paused: bool) -> None:
    """A follower that has not started will go on from the new take as it is."""
    followers = followers_of(connection, batch_id, position)
    for ids in in_chunks(followers, size=20):
        started = (jobs.c.stage != Stage.WAIT) | jobs.c.completed_at.is_not(None)
        rows = connection.execute(
            select(jobs).where(jobs.c.id.in_(ids), started).order_by(jobs.c.number).with_for_update()
        )
        old_takes = [old for old in map(Job.from_row, rows) if followed_shot(old.plan) == followers[old.id]]
        new_ids = insert_jobs(connection, [another_like(old, taken_again(old.plan), paused) for old in old_takes])
        for old in old_takes:
            cancel_within(connection, jobs.c.id == old.id)
        fill_shots(connection, batch_id, {old.position or 0: new for old, new in zip(old_takes, new_ids, strict=True)})


def insert_jobs(connection: Connection, new_jobs: Sequence[NewJob]) -> list[str]:
    """Takes one job, or several of one batch. Numbers them in the order given, which is the order in which they
    start. Returns their ids."""
    if not new_jobs:
        return []
    ids = [f"video_{uuid.uuid4().hex}" for _ in new_jobs]
    first = new_jobs[0]
    of_batch = select(batches.c.owner).where(batches.c.id == first.batch_id).scalar_subquery()
    its_owner = owners.c.name == (of_batch if first.batch_id else first.owner)
    now, owner, highest = connection.execute(select(Now(), owners.c.name, owners.c.max_priority).where(its_owner)).one()
    # The API refuses a priority that is asked for. This lowers one that is a default, or that an old job hands on.
    new_jobs = [replace(new, owner=owner, priority=at_most(new.priority, highest)) for new in new_jobs]
    by_id = dict(zip(ids, new_jobs, strict=True))
    for rows in in_chunks(map(job_row, ids, new_jobs), bytes_of=itemgetter("row_bytes")):
        connection.execute(insert(jobs), dated := [row | {"created_at": now} for row in rows])
        chunk = [(row["id"], by_id[row["id"]]) for row in rows]
        make_findable(connection, dated, (new.plan for _, new in chunk))
        queued = {"seq": 1, "type": "video.queued", "created_at": now}
        if branches := [queued | {"job_id": job_id, "data": _kept(new)} for job_id, new in chunk if new.plan.origin]:
            connection.execute(insert(events), branches)
        # The others' events are all alike, so one statement writes them.
        alike = select(jobs.c.id, *map(literal, queued.values()), literal({}, events.c.data.type))
        plain = jobs.c.id.in_([job_id for job_id, new in chunk if not new.plan.origin])
        connection.execute(insert(events).from_select(["job_id", *queued, "data"], alike.where(plain)))
        inputs = [
            input_row(job_id, part, given.item, borrowed=isinstance(new.plan, FilmPlan) and given.need is not None)
            for job_id, new in chunk
            for part, given in enumerate(new.plan.all_inputs)
            if not given.is_pending
        ]
        for table, table_rows in ((objects, inputs), (needs, list(_need_rows(chunk)))):
            for some in in_chunks(table_rows):
                connection.execute(insert(table), some)
        for job_id, new in chunk:
            if new.plan.origin and new.segments_done:
                _share_segments(connection, new.plan.origin.job_id, job_id, new.segments_done)
        fault_point("ledger.jobs", count=len(chunk))
    return ids


def input_row(job_id: str, part: int, item: StoredObject, *, borrowed: bool) -> dict[str, Any]:
    return {"job_id": job_id, "kind": Kind.INPUT, "segment": BORROWED if borrowed else 0, "part": part, **vars(item)}


def another_like(old: Job, plan: AnyPlan, paused: bool, segments_done: int = 0) -> NewJob:
    """A job with another plan, for the same place in the same batch."""
    old.check_plan_is_known()
    kept = {name: getattr(old, name) for name in ("batch_id", "position", "webhook_url", "user")}
    return NewJob(plan, old.name, old.metadata, old.priority, segments_done=segments_done, paused=paused, **kept)


def hold_inputs(connection: Connection, keys: Iterable[str], uploaded: Collection[str]) -> None:
    """Locks a row that names each object until our rows are committed, so that no object is deleted in between."""
    missing = set(keys) - set(uploaded)
    for table in KEY_HOLDERS:
        for chunk in in_chunks(sorted(missing)):
            missing -= set(
                connection.scalars(select(table.c.key).where(table.c.key.in_(chunk)).with_for_update(read=True))
            )
    if missing:
        raise InvalidRequest(None, "An input was deleted while the request was being stored.", "file_not_found")


@contextmanager
def unless_key_is_taken(idempotency_key: str | None) -> Iterator[None]:
    try:
        yield
    except exc.IntegrityError:
        if idempotency_key is None:
            raise


def _insert_one(connection: Connection, new: NewJob) -> Job:
    (job_id,) = insert_jobs(connection, [new])
    return Job.from_row(connection.execute(select(jobs).where(jobs.c.id == job_id)).one())


def job_row(job_id: str, new: NewJob) -> dict[str, Any]:
    plan = in_batch(new.plan, new.batch_id) if new.batch_id else new.plan
    stage = in_stage(plan, new.segments_done)
    rendered = stage["stage"] == Stage.ASSEMBLE
    plan_text, metadata_text = JsonText(plan.model_dump_json(ensure_ascii=True)), as_json(new.metadata)
    return vars(new) | {
        "id": job_id,
        "plan": plan_text,
        "metadata": metadata_text,
        "row_bytes": len(plan_text) + len(metadata_text),
        "status": Status.QUEUED,
        "paused": new.paused and not rendered,
        "phase": Phase.PAUSED if new.paused and not rendered else Phase.WAITING,
        "last_event": 1,
        **stage,
        "kind": "film" if isinstance(plan, FilmPlan) else "video",
        "branched_from": plan.origin.job_id if plan.origin else None,
        "rank": rank_of(new.priority, resumed=False),
        "not_before": 0,
        "work": plan.work,
        "progress": min(99, 100 * plan.start_of(new.segments_done) // plan.num_frames),
    }


def _need_rows(new_jobs: Iterable[tuple[str, NewJob]]) -> Iterator[dict[str, Any]]:
    """A need for a shot gets a row even if it is met, so that a later pick can be seen to outdate the job."""
    for job_id, new in new_jobs:
        for part, given in enumerate(new.plan.all_inputs):
            if (need := given.need) and (given.is_pending or need.shot):
                shot = {"batch_id": need.shot and (need.batch_id or new.batch_id), "shot": need.shot}
                yield {"job_id": job_id, "part": part, "needed_id": need.job_id, "met": not given.is_pending} | shot


def _kept(new: NewJob) -> dict[str, Any]:
    return {"branched_from": new.plan.origin.job_id, "segments_kept": new.segments_done} if new.plan.origin else {}


def _share_segments(connection: Connection, old_id: str, new_id: str, count: int) -> None:
    columns = [column for column in objects.c if column.name != "job_id"]
    kept = select(literal(new_id), *columns).where(
        objects.c.job_id == old_id,
        objects.c.kind.in_([Kind.SEGMENT, Kind.CARRY, Kind.THUMBNAIL]),
        objects.c.segment < count,
    )
    connection.execute(insert(objects).from_select([objects.c.job_id, *columns], kept))


def _holder_of_key(db: Database, new: NewJob) -> Job:
    if holder := find_job_by_key(db, new.idempotency_key or ""):
        return holder
    raise ServiceError("database", "the job that had this Idempotency-Key has just been deleted")
