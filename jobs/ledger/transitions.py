"""Every change of one job's state. `batch_transitions.py` has those of many at once.

Each begins by locking or updating the job's row under a guard, reports whether it landed, and writes its event in
the same transaction. Whatever an attempt writes is guarded by its token, and every ending or give-back voids that
token: this is the fence. Callers may repeat any of them after a lost reply.
"""

from collections.abc import Mapping
from typing import Any

from sqlalchemy import ColumnElement, Connection, case, delete, insert, select, update

from jobs.faults import fault_point
from jobs.ledger.batch_endings import close_unless_locked
from jobs.ledger.database import Database, Now
from jobs.ledger.records import ASSEMBLE_QUEUE, BROKER_PRIORITIES, Job, Lease, Phase, Progress, Status, gpu_queue
from jobs.ledger.tables import events, jobs, objects
from jobs.ledger.tallies import Tally, count
from jobs.ledger.webhooks import add_webhooks
from jobs.stored import Kind, StoredObject

MAX_BACK_OFF_SECONDS = 60
# Storage that keeps losing what it was given must not have one job rendered for ever.
MAX_REWINDS = 5

VOID: dict[str, Any] = dict.fromkeys(
    (
        "token",
        "dispatched_at",
        "sent_at",
        "claimed_at",
        "lease_expires_at",
        "worker",
        "yield_reason",
        "segment",
        "step",
        "eta_seconds",
    )
)
_PROGRESSED = {"progressed": True, "crashes": 0, "waits": 0}


def claim(db: Database, token: str, worker: str, lease_seconds: float) -> Job | None:
    """Starts the attempt, unless the token is void or another copy of the message came first."""
    with db.write() as connection:
        job = _lock(connection, (jobs.c.token == token) & jobs.c.claimed_at.is_(None))
        if job is None:
            return None
        values = {
            "status": Status.IN_PROGRESS,
            "worker": worker,
            "claimed_at": Now(),
            "lease_expires_at": Now() + lease_seconds,
            "progressed": False,
            "wait_reason": None,
        }
        if job.queue == ASSEMBLE_QUEUE:
            return _change(connection, job, values | {"phase": Phase.ASSEMBLING}, "assembly.started", worker=worker)
        values |= {"phase": Phase.LOADING, "attempts": job.attempts + 1}
        details = {"worker": worker, "attempt": job.attempts + 1, "from_segment": job.segments_done}
        return _change(connection, job, values, "attempt.started", **details)


def renew_lease(
    db: Database, token: str, lease_seconds: float, progress: Progress, wait_reason: str | None
) -> Lease | None:
    """None if the token is void. An expired lease can be renewed until the job is rescued."""
    values = {"lease_expires_at": Now() + lease_seconds, "wait_reason": wait_reason, **_report(progress)}
    with db.write() as connection:
        row = connection.execute(
            update(jobs).where(_held_by(token)).values(values).returning(jobs.c.yield_reason)
        ).first()
        return Lease(must_yield=row.yield_reason is not None) if row else None


def start_rendering(db: Database, token: str) -> bool:
    """From here on, a crash counts against the job."""
    with db.write() as connection:
        return bool(connection.execute(update(jobs).where(_held_by(token)).values(phase=Phase.RENDERING)).rowcount)


def commit_segment(
    db: Database, token: str, index: int, stored: Mapping[Kind, StoredObject], progress: Progress
) -> bool:
    """The last segment also hands the job on to assembly."""
    with db.write() as connection:
        job = _lock(connection, _held_by(token))
        if job is None or job.segments_done != index:
            return job is not None and job.segments_done == index + 1
        fault_point("ledger.segment", job=job.id, segment=index)
        _drop_checkpoints(connection, job)
        for kind, item in stored.items():
            connection.execute(insert(objects).values(job_id=job.id, kind=kind, segment=index, **vars(item)))
        values = {"segments_done": index + 1, **_PROGRESSED, **_report(progress)}
        if index + 1 == job.plan.segments_total:
            values |= {**VOID, "queue": ASSEMBLE_QUEUE, "phase": Phase.WAITING, "wait_reason": None, "paused": False}
        _change(connection, job, values, "segment.committed", index=index)
        return True


def commit_checkpoint(db: Database, token: str, segment: int, part: int, fingerprint: str, item: StoredObject) -> bool:
    """Replaces this part and all later ones, which followed from other outputs."""
    with db.write() as connection:
        job = _lock(connection, _held_by(token))
        if job is None or job.segments_done != segment:
            return False
        _drop_checkpoints(connection, job, from_part=part)
        row = {"job_id": job.id, "kind": Kind.CHECKPOINT, "segment": segment, "part": part, "fingerprint": fingerprint}
        connection.execute(insert(objects).values(**row, **vars(item)))
        connection.execute(update(jobs).where(jobs.c.id == job.id).values(_PROGRESSED))
        return True


def rewind(db: Database, token: str, segment: int, cause: str) -> bool:
    """Drops a damaged segment and all later ones, and gives the job back to render them again."""
    with db.write() as connection:
        job = _lock(connection, _held_by(token))
        if job is None:
            return False
        if job.rewinds >= MAX_REWINDS:
            advice = "Check the storage, and that every process has the same LONGTAKE_STORAGE_URL."
            _end(connection, job, Status.FAILED, "storage_damaged", f"Stored data keeps getting lost. {cause} {advice}")
            return True
        rendered = (objects.c.job_id == job.id) & (objects.c.kind != Kind.INPUT)
        connection.execute(delete(objects).where(rendered, objects.c.segment >= segment))
        values = {"segments_done": segment, "rewinds": job.rewinds + 1, "queue": gpu_queue(job.plan.model)}
        _change(connection, job, _resume(job, cause) | values, "segments.rewound", index=segment, message=cause)
        return True


def give_back(db: Database, token: str, reason: str, cause: str | None = None, *, back_off: bool = False) -> bool:
    """Ends the attempt through no fault of the job's."""
    with db.write() as connection:
        job = _lock(connection, _held_by(token))
        if job is None:
            return False
        values = _resume(job, cause)
        if back_off:
            values |= {"waits": job.waits + 1, "not_before": Now() + min(2**job.waits, MAX_BACK_OFF_SECONDS)}
        reason = job.yield_reason or reason if reason == "yield" else reason
        _cut_short(connection, job, values, reason, cause)
        return True


def record_out_of_memory(db: Database, token: str, cause: str) -> bool:
    with db.write() as connection:
        job = _lock(connection, _held_by(token))
        if job is None:
            return False
        if job.low_memory:
            advice = "Ask for a smaller size, or use a GPU with more memory."
            _end(
                connection,
                job,
                Status.FAILED,
                "out_of_memory",
                f"Out of memory, in low-memory mode too. {advice} ({cause})",
            )
        else:
            values = _resume(job, "Out of memory; trying again in low-memory mode.") | {"low_memory": True}
            _cut_short(connection, job, values, "out_of_memory", cause)
        return True


def record_crash(db: Database, token: str, cause: str, max_crashes: int) -> bool:
    with db.write() as connection:
        job = _lock(connection, _held_by(token))
        if job is not None:
            _crash(connection, job, "crash", cause, max_crashes)
        return job is not None


def rescue_expired(db: Database, max_crashes: int) -> dict[str, str]:
    """Takes their jobs from attempts whose lease ran out. Returns the tokens that it voided, by job."""
    expired = select(jobs).where(jobs.c.claimed_at.is_not(None), jobs.c.lease_expires_at < Now())
    with db.write() as connection:
        rows = connection.execute(expired.order_by(jobs.c.number).limit(500).with_for_update(skip_locked=True)).all()
        for row in rows:
            _crash(connection, Job.from_row(row), "lease_expired", f"Worker {row.worker} went silent.", max_crashes)
        return {row.id: row.token for row in rows}


def complete(db: Database, token: str, video: StoredObject) -> bool:
    with db.write() as connection:
        job = _lock(connection, _held_by(token) & (jobs.c.queue == ASSEMBLE_QUEUE))
        if job is None:
            return False
        fault_point("ledger.complete", job=job.id)
        connection.execute(insert(objects).values(job_id=job.id, kind=Kind.VIDEO, segment=0, **vars(video)))
        _end(connection, job, Status.COMPLETED)
        return True


def fail(db: Database, token: str, code: str, message: str) -> bool:
    with db.write() as connection:
        job = _lock(connection, _held_by(token))
        if job is not None:
            _end(connection, job, Status.FAILED, code, message)
        return job is not None


def cancel(db: Database, job_id: str) -> str | None:
    """Returns the token that it voided, if any, for the caller to revoke."""
    with db.write() as connection:
        return cancel_within(connection, jobs.c.id == job_id)


def cancel_by_token(db: Database, token: str) -> bool:
    with db.write() as connection:
        return cancel_within(connection, jobs.c.token == token) is not None


def cancel_within(connection: Connection, guard: ColumnElement[bool]) -> str | None:
    job = _lock(connection, guard)
    if job is None:
        return None
    _end(connection, job, Status.CANCELLED)
    return job.token


def remove(db: Database, job_id: str) -> list[str] | None:
    """Deletes an ended job's rows. Returns the keys that they named, or None if there is no such job."""
    with db.write() as connection:
        ended = (jobs.c.id == job_id) & jobs.c.completed_at.is_not(None)
        if connection.scalar(select(jobs.c.id).where(ended).with_for_update()) is None:
            return None
        keys = list(connection.scalars(select(objects.c.key).where(objects.c.job_id == job_id)))
        connection.execute(delete(jobs).where(ended))
        return keys


def ending(status: Status) -> dict[str, Any]:
    return VOID | {"status": status, "phase": None, "wait_reason": None, "paused": False, "completed_at": Now()}


def _held_by(token: str) -> ColumnElement[bool]:
    return (jobs.c.token == token) & jobs.c.claimed_at.is_not(None)


def _lock(connection: Connection, guard: ColumnElement[bool]) -> Job | None:
    """PostgreSQL checks the guard again once it has the lock; on SQLite the transaction already excludes writers."""
    row = connection.execute(select(jobs).where(guard, jobs.c.completed_at.is_(None)).with_for_update()).first()
    return Job.from_row(row) if row else None


def _change(connection: Connection, job: Job, values: Mapping[str, Any], event: str, **data: Any) -> Job:
    statement = update(jobs).where(jobs.c.id == job.id).values({**values, "last_event": jobs.c.last_event + 1})
    row = connection.execute(statement.returning(jobs)).one()
    connection.execute(
        insert(events).values(job_id=job.id, seq=row.last_event, type=event, created_at=Now(), data=data)
    )
    return Job.from_row(row)


def _end(connection: Connection, job: Job, status: Status, code: str | None = None, message: str | None = None) -> None:
    _drop_checkpoints(connection, job)
    values = ending(status) | {"error_code": code, "error_message": message}
    if status == Status.COMPLETED:
        values["progress"] = 100
    _change(connection, job, values, f"video.{status}", **({"code": code, "message": message} if code else {}))
    add_webhooks(connection, f"video.{status}", [(job.id, job.webhook_url)])
    count(connection, [(Tally.JOB_ENDED, job.plan.model, status)])
    if job.batch_id:
        close_unless_locked(connection, job.batch_id)


def _crash(connection: Connection, job: Job, reason: str, cause: str, max_crashes: int) -> None:
    counts = not job.progressed and (job.phase != Phase.LOADING or job.low_memory)
    crashes = job.crashes + counts
    if counts and crashes >= max_crashes:
        advice = "Try a smaller size or another seed, and read the worker's log."
        message = f"{crashes} attempts in a row crashed without progress. {advice} The last one: {cause}"
        count(connection, [(Tally.ATTEMPT_CUT_SHORT, job.plan.model, reason)])
        _end(connection, job, Status.FAILED, "worker_crashed", message)
    else:
        _cut_short(connection, job, _resume(job, cause) | {"crashes": crashes}, reason, cause)


def _cut_short(connection: Connection, job: Job, values: Mapping[str, Any], reason: str, cause: str | None) -> None:
    _change(connection, job, values, "attempt.ended", reason=reason, message=cause)
    count(connection, [(Tally.ATTEMPT_CUT_SHORT, job.plan.model, reason)])


def _resume(job: Job, cause: str | None) -> dict[str, Any]:
    return VOID | {
        "phase": Phase.PAUSED if job.paused else Phase.WAITING,
        "wait_reason": cause,
        "broker_priority": BROKER_PRIORITIES[job.priority] - 2,
    }


def _report(progress: Progress) -> dict[str, Any]:
    def highest(column: ColumnElement[Any], value: float) -> ColumnElement[Any]:
        return case((column < value, value), else_=column)

    return {
        "progress": highest(jobs.c.progress, progress.percent),
        "gpu_seconds": highest(jobs.c.gpu_seconds, progress.gpu_seconds),
        "segment": progress.segment,
        "step": progress.step,
        "eta_seconds": progress.eta_seconds,
    }


def _drop_checkpoints(connection: Connection, job: Job, from_part: int = 0) -> None:
    own = (objects.c.job_id == job.id) & (objects.c.kind == Kind.CHECKPOINT)
    connection.execute(delete(objects).where(own, objects.c.part >= from_part))
