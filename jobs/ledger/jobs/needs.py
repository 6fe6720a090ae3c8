"""Lets jobs wait for the videos of others.

A waiting job has a row for each video that it needs. A need for a job is met as soon as that job completes, and from
then on the video is held for the waiting job. The needs for shots are met all at once, when nothing else is missing, by
the takes that fill the shots at that moment. A paused job leaves them unmet, so that a pick during the pause counts.

Nothing is lost if a call to `release` is, because reconcile looks at every unmet need.
"""

from collections import defaultdict, deque
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, bindparam, case, func, insert, select, tuple_, union, update

from jobs.errors import InvalidRequest
from jobs.ledger.batches.shots import draft_keys
from jobs.ledger.db.database import Database, in_chunks
from jobs.ledger.db.tables import jobs, needs, objects, shots
from jobs.ledger.jobs.circles import WITH_NEEDED, find_circle, needed
from jobs.ledger.jobs.queries import videos_of
from jobs.ledger.jobs.records import Job, Status
from jobs.ledger.jobs.submissions import hold_inputs, input_row
from jobs.ledger.jobs.transitions import fail_waiting, stop_waiting
from jobs.planning.batch.shots import shot_label
from jobs.planning.inputs import Input, Need
from jobs.planning.kind import Stage
from jobs.planning.kinds import PLANS
from jobs.planning.needs import is_still, output_of
from jobs.stored import Kind, StoredObject

NEED_FAILED = "need_failed"
# A failure that runs down a long chain takes several calls, so that none of them holds up reconcile.
MOST_AT_ONCE = 200

_UNFINISHED = needed.c.status.in_([Status.QUEUED, Status.IN_PROGRESS])
_BROKEN = needed.c.id.is_(None) | needed.c.status.in_([Status.FAILED, Status.CANCELLED])
_TO_HOLD = needs.c.needed_id.is_not(None) & (needed.c.status == Status.COMPLETED)
_UNMET = (
    select(needs, shots.c.position, shots.c.name)
    .add_columns(*(needed.c[name] for name in ("id", "status", "error_code", "error_message")))
    .select_from(WITH_NEEDED)
    .where(~needs.c.met)
    .order_by(needs.c.job_id, needs.c.part)
)


@dataclass(frozen=True)
class Awaited:
    id: str
    # This names it for a person.
    label: str


def release(db: Database, after: str | None = None, job_id: str | None = None) -> None:
    """Starts or fails the jobs that need not wait any longer.

    It looks only at those that wait for the job `after`, or only at `job_id`, or with neither at all of them.
    """
    due = deque([job_id] if job_id else _due(db, after))
    for _ in range(MOST_AT_ONCE):
        if not due:
            return
        # If a video is deleted at this very moment, the next call sees that its job is gone.
        with suppress(InvalidRequest):
            with db.write() as connection:
                failed = _look_at(connection, waiting := due.popleft())
            due += _due(db, waiting) if failed else ()


def break_circle(db: Database) -> None:
    """A revision refuses to close a circle. But an older take can come back by itself, and close one."""
    with db.read() as connection:
        job_id = find_circle(connection)
    if job_id:
        with db.write() as connection:
            if row := _lock_waiting(connection, job_id):
                cause = "Its `input_reference` waits for this very shot, so neither could ever start."
                fail_waiting(connection, Job.from_row(row), NEED_FAILED, cause)


def awaited_by(db: Database, job_ids: Collection[str]) -> dict[str, list[Awaited]]:
    found = defaultdict(list)
    with db.read() as connection:
        for row in connection.execute(_UNMET.where(needs.c.job_id.in_(job_ids), _UNFINISHED)):
            found[row.job_id].append(Awaited(row.id, _label(row)))
    return found


def _due(db: Database, after: str | None) -> list[str]:
    def count(condition: ColumnElement[bool]) -> ColumnElement[int]:
        return func.count(case((condition, 1)))

    with_job = WITH_NEEDED.join(jobs, jobs.c.id == needs.c.job_id)
    query = select(needs.c.job_id).select_from(with_job).where(~needs.c.met, ~jobs.c.paused | needs.c.shot.is_(None))
    is_due = (count(_UNFINISHED) == 0) | (count(_BROKEN | _TO_HOLD) > 0)
    query = query.group_by(needs.c.job_id).having(is_due).limit(MOST_AT_ONCE)
    with db.read() as connection:
        if after:
            unmet, filled = select(needs.c.job_id).where(~needs.c.met), select(shots.c.batch_id, shots.c.key)
            of_shot = tuple_(needs.c.batch_id, needs.c.shot).in_(filled.where(shots.c.job_id == after))
            waiting = union(unmet.where(needs.c.needed_id == after), unmet.where(of_shot)).limit(MOST_AT_ONCE)
            if not (ids := list(connection.scalars(waiting))):
                return []
            query = query.where(needs.c.job_id.in_(ids))
        return list(connection.scalars(query))


def _lock_waiting(connection: Connection, job_id: str) -> Row[Any] | None:
    waiting = (jobs.c.id == job_id, jobs.c.stage == Stage.WAIT, jobs.c.completed_at.is_(None))
    return connection.execute(select(jobs).where(*waiting).with_for_update(skip_locked=True)).first()


def _look_at(connection: Connection, job_id: str) -> bool:
    """Returns True if the job has failed."""
    if (row := _lock_waiting(connection, job_id)) is None:
        return False
    unmet = connection.execute(_UNMET.where(needs.c.job_id == job_id)).all()
    due = [need for need in unmet if not (row.paused and need.shot)]
    for need in due:
        if need.status in (None, Status.FAILED, Status.CANCELLED):
            fail_waiting(connection, Job.from_row(row), NEED_FAILED, _cause(need))
            return True
    if sum(need.status == Status.COMPLETED for need in due) < len(unmet):
        _meet(connection, row, [need for need in due if need.needed_id and need.status == Status.COMPLETED])
        return False
    if (job := Job.from_row(row)).unknown_fields:
        return False
    inputs, videos = job.plan.all_inputs, _meet(connection, row, unmet)
    held = select(objects).where(objects.c.job_id == job_id, objects.c.kind == Kind.INPUT)
    for item in connection.execute(held):
        given = inputs[item.part]
        if given.need and (video := videos.get(item.part)) and video.need:
            # Another take may have another size or length than the one that the job was planned with.
            need = given.need.model_copy(update={"job_id": video.need.job_id, "models": video.need.models})
            inputs[item.part] = video.model_copy(update={"need": need})
        else:
            inputs[item.part] = given.model_copy(update={"item": StoredObject(item.key, item.size, item.sha256)})
    drafts = partial(draft_keys, connection, job.batch_id) if job.batch_id and not job.segments_done else None
    try:
        plan = job.plan.with_inputs(inputs).as_it_starts(drafts)
    except InvalidRequest as error:
        fail_waiting(connection, job, error.code, str(error))
        return True
    stop_waiting(connection, job, plan)
    return False


def _meet(connection: Connection, job: Row[Any], completed: Sequence[Row[Any]]) -> dict[int, Input]:
    """Holds these needs' videos for the job, and returns them by their place among its inputs."""
    met: dict[int, Input] = {}
    for chunk in in_chunks(completed, size=50):
        videos = {
            source.id: output_of(source.plan, Need(job_id=source.id), item)
            for source, item in videos_of(connection, [need.id for need in chunk])
            if item
        }
        if not videos.keys() >= {need.id for need in chunk}:
            raise InvalidRequest(None, "A needed video has just been deleted.")
        hold_inputs(connection, (video.item.key for video in videos.values()), ())
        rows = [input_row(job.id, need.part, videos[need.id].item, PLANS[job.kind].KIND) for need in chunk]
        connection.execute(insert(objects), rows)
        one = update(needs).where(needs.c.job_id == job.id, needs.c.part == bindparam("place"))
        connection.execute(
            one.values(met=True, needed_id=bindparam("take")), [{"place": need.part, "take": need.id} for need in chunk]
        )
        met |= {need.part: videos[need.id] for need in chunk}
    return met


def _cause(need: Row[Any]) -> str:
    if need.error_code == NEED_FAILED:
        # Every job of a chain names the one that broke it.
        return str(need.error_message)
    if need.status is None:
        in_batch = "a still of its batch" if is_still(need.shot) else "a shot of its batch"
        return f"It needs {need.needed_id or in_batch}, which was deleted."
    if need.status == Status.CANCELLED:
        return f"It needs {_label(need)}, which was cancelled."
    return f"It needs {_label(need)}, which failed: {need.error_message}"


def _label(need: Row[Any]) -> str:
    if need.shot and need.position:
        return shot_label(need.position, ", ".join(filter(None, [need.name, need.id])))
    return str(need.id)
