"""How a job comes to be: new, or as a branch of another."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from operator import itemgetter
from typing import Any

from sqlalchemy import Connection, exc, insert, literal, select, update

from jobs.errors import InvalidRequest, JobDeleted, Pruned, ServiceError
from jobs.faults import fault_point
from jobs.ledger.db.database import Database, Now, in_chunks
from jobs.ledger.db.tables import ADMIN, BORROWED, INPUT_HOLDERS, batches, events, jobs, needs, objects, owners
from jobs.ledger.jobs.findable import make_findable
from jobs.ledger.jobs.kin import next_take
from jobs.ledger.jobs.queries import find_job_by_key
from jobs.ledger.jobs.records import Job, Phase, Status
from jobs.ledger.jobs.transitions import in_stage
from jobs.ledger.owners.quotas import hold_to_max_queued
from jobs.ledger.owners.terms import at_most
from jobs.planning.batch.rows import PlannedFilm
from jobs.planning.json_text import JsonText, as_json
from jobs.planning.kind import JobKind, Plan, Stage
from jobs.planning.needs import in_batch
from jobs.planning.request import Priority
from jobs.planning.video.plan import new_job_id
from jobs.rules.scheduler import rank_of
from jobs.stored import Kind, StoredObject


@dataclass(frozen=True)
class NewJob:
    plan: Plan
    name: str | None
    metadata: dict[str, Any] | JsonText
    priority: Priority
    request_digest: str = ""
    idempotency_key: str | None = None
    # A branch shares this many segments with the job in its plan's `origin`.
    segments_done: int = 0
    batch_id: str | None = None
    shot: int | None = None
    # The ledger finds this for a job that leaves it out.
    take: int | None = None
    paused: bool = False
    webhook_url: str | None = None
    user: str | None = None
    # A job in a batch belongs to the batch's owner, whatever this says.
    owner: str = ADMIN
    id: str = field(default_factory=new_job_id)


def submit(db: Database, new: NewJob, uploaded: Collection[str] = ()) -> Job:
    """Stores a new job, or returns the one that already holds the key. `uploaded` are the keys of the inputs that
    came with the request; the others belong to a file or to another job."""
    with unless_key_is_taken(new.idempotency_key), db.write() as connection:
        hold_inputs(connection, (item.key for item in new.plan.items()), uploaded)
        return _insert_one(connection, new)
    return _holder_of_key(db, new)


def branch(db: Database, new: NewJob) -> Job:
    with unless_key_is_taken(new.idempotency_key), db.write() as connection:
        return _insert_one(connection, segments_to_share(connection, new))
    return _holder_of_key(db, new)


def segments_to_share(connection: Connection, new: NewJob) -> NewJob:
    """Locks a branch's old job, so that a delete or a rewind comes wholly before the copy or wholly after it."""
    old_id = new.plan.origin.job_id if new.plan.origin else ""
    locked = select(jobs.c.segments_done, jobs.c.pruned).where(jobs.c.id == old_id).with_for_update()
    if (old := connection.execute(locked).first()) is None:
        raise JobDeleted(old_id)
    if old.pruned and new.segments_done:
        raise Pruned(old_id)
    fault_point("ledger.branch", job=old_id)
    return replace(new, segments_done=min(new.segments_done, old.segments_done))


def new_film(film: PlannedFilm, batch_name: str | None = None) -> NewJob:
    options = film.options
    name, url = options.name or film.default_name(batch_name), options.webhook_url
    return NewJob(film.plan, name, options.metadata, film.priority, webhook_url=url, user=film.user)


def insert_jobs(connection: Connection, new_jobs: Sequence[NewJob]) -> None:
    """Takes one job, or several of one batch. Numbers them in the order given, which is the order in which they
    start."""
    first = new_jobs[0]
    of_batch = select(batches.c.owner).where(batches.c.id == first.batch_id).scalar_subquery()
    its_owner = owners.c.name == (of_batch if first.batch_id else first.owner)
    now, owner, highest = connection.execute(select(Now(), owners.c.name, owners.c.max_priority).where(its_owner)).one()
    # The API refuses a priority that is asked for. This lowers one that is a default, or that an old job hands on.
    new_jobs = [
        numbered(connection, replace(new, owner=owner, priority=at_most(new.priority, highest))) for new in new_jobs
    ]
    by_id = {new.id: new for new in new_jobs}
    for rows in in_chunks(map(job_row, new_jobs), bytes_of=itemgetter("row_bytes")):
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
            input_row(job_id, part, given.item, new.plan.KIND if given.need else None)
            for job_id, new in chunk
            for part, given in enumerate(new.plan.all_inputs)
            if not given.is_pending
        ]
        for table, table_rows in ((objects, inputs), (needs, [row for _, new in chunk for row in need_rows(new)])):
            for some in in_chunks(table_rows):
                connection.execute(insert(table), some)
        for job_id, new in chunk:
            if new.plan.origin and new.segments_done:
                _share_segments(connection, new.plan.origin.job_id, job_id, new.segments_done)
        fault_point("ledger.jobs", count=len(chunk))


def numbered(connection: Connection, new: NewJob) -> NewJob:
    return new if new.take else replace(new, take=next_take(connection, new.id, new.plan, new.batch_id, new.shot))


def input_row(job_id: str, part: int, item: StoredObject, needed_by: JobKind | None) -> dict[str, Any]:
    """`needed_by` is the job's kind, if the input is another job's output."""
    segment = BORROWED if needed_by and needed_by.borrows_inputs else 0
    return {"job_id": job_id, "kind": Kind.INPUT, "segment": segment, "part": part, **vars(item)}


def hold_inputs(connection: Connection, keys: Iterable[str], uploaded: Collection[str]) -> None:
    """Locks a row that names each object until our rows are committed, so that no object is deleted in between."""
    missing = set(keys) - set(uploaded)
    for table in INPUT_HOLDERS:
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
    insert_jobs(connection, [new])
    hold_to_max_queued(connection, new.owner, 1)
    return Job.from_row(connection.execute(select(jobs).where(jobs.c.id == new.id)).one())


def job_row(new: NewJob) -> dict[str, Any]:
    plan = in_batch(new.plan, new.batch_id) if new.batch_id else new.plan
    stage = in_stage(plan, new.segments_done)
    rendered = stage["stage"] == Stage.ASSEMBLE
    plan_text, metadata_text = JsonText(plan.model_dump_json(ensure_ascii=True)), as_json(new.metadata)
    return vars(new) | {
        "plan": plan_text,
        "metadata": metadata_text,
        "row_bytes": len(plan_text) + len(metadata_text),
        "status": Status.QUEUED,
        "paused": new.paused and not rendered,
        "phase": Phase.PAUSED if new.paused and not rendered else Phase.WAITING,
        "last_event": 1,
        **stage,
        **plan.columns,
        "kind": plan.KIND.name,
        "branched_from": plan.origin.job_id if plan.origin else None,
        "rank": rank_of(new.priority, resumed=False),
        "not_before": 0,
        "work": plan.work,
        "progress": min(99, 100 * plan.start_of(new.segments_done) // plan.num_frames),
    }


def need_rows(new: NewJob) -> Iterator[dict[str, Any]]:
    """A need for a shot gets a row even if it is met, so that a later pick can be seen to outdate the job."""
    for part, given in enumerate(new.plan.all_inputs):
        if (need := given.need) and (given.is_pending or need.shot):
            shot = {"batch_id": need.shot and (need.batch_id or new.batch_id), "shot": need.shot}
            yield {"job_id": new.id, "part": part, "needed_id": need.job_id, "met": not given.is_pending} | shot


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
    # The branch's record must name what has rendered the segments that it keeps.
    made_with = connection.execute(select(jobs.c.recipe, jobs.c.model_commits).where(jobs.c.id == old_id)).one()
    connection.execute(update(jobs).where(jobs.c.id == new_id).values(made_with._asdict()))


def _holder_of_key(db: Database, new: NewJob) -> Job:
    if holder := find_job_by_key(db, new.idempotency_key or ""):
        return holder
    raise ServiceError("database", "the job that had this Idempotency-Key has just been deleted")
