"""Every change of one job's state. `endings.py` has what any ending does.

Each transition begins by locking or updating the job's row under a guard, reports whether it landed, and writes its
event in the same transaction. Whatever an attempt writes is guarded by its token, and whatever ends the attempt voids
that token. This is the fence. A caller whose reply was lost may repeat any transition.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from sqlalchemy import ColumnElement, Connection, case, delete, insert, select, update

from jobs.catalog.recipe import Recipe
from jobs.errors import WorkerSilent
from jobs.faults import fault_point
from jobs.ledger.batches.endings import close_unless_locked
from jobs.ledger.db.database import Database, Now
from jobs.ledger.db.tables import batches, events, jobs, objects
from jobs.ledger.fleet.tallies import Tally, count
from jobs.ledger.fleet.workers import occupy_slot
from jobs.ledger.jobs.endings import VOID, end_jobs
from jobs.ledger.jobs.records import Job, Lease, Phase, Progress, Status
from jobs.ledger.objects.evidence import drop_rows, record_attempt
from jobs.ledger.objects.journal import add_entry
from jobs.ledger.owners.usage import Charge, charge
from jobs.planning.json_text import JsonText, as_json
from jobs.planning.kind import Plan, Stage
from jobs.rules.scheduler import rank_of, weights_of
from jobs.rules.stages import model_for
from jobs.rules.verdicts import Action, Situation, Verdict, judge
from jobs.stored import Kind, StoredObject

MAX_BACK_OFF_SECONDS = 60
# Without this limit, a storage that keeps losing objects would have one job rendered for ever.
MAX_REWINDS = 5

_PROGRESSED = {"progressed": True, "crashes": 0, "waits": 0, "hangs": 0}


def claim(
    db: Database, token: str, worker: str, claimant: str, lease_seconds: float, price_per_hour: float | None = None
) -> Job | None:
    """Starts the attempt, unless the token is void or another copy of the message came first.

    The same `claimant` gets the job again, so a claim whose reply was lost can be repeated.
    """
    with db.write() as connection:
        job = _lock(connection, jobs.c.token == token)
        if job is None or job.worker is not None:
            return job if job and job.claimant == claimant else None
        occupy_slot(connection, token, weights_of(model_for(job.stage, job.plan.rendered_by), job.handed_over))
        record_attempt(connection, token, job.id)
        values = {
            "status": Status.IN_PROGRESS,
            "rank": rank_of(job.priority, resumed=True),
            "worker": worker,
            "claimant": claimant,
            "claimed_at": Now(),
            "lease_expires_at": Now() + lease_seconds,
            "progressed": False,
            "wait_reason": None,
        }
        if job.stage == Stage.ASSEMBLE:
            return _change(connection, job, values | {"phase": Phase.ASSEMBLING}, "assembly.started", worker=worker)
        # Users take a second attempt for a sign of trouble, which a change of models is not.
        attempts = job.attempts + (not job.handed_over)
        phase = Phase.LOADING if job.stage == Stage.RENDER else Phase.ASSEMBLING
        values |= {"phase": phase, "attempts": attempts, "handed_over": False, "price_per_hour": price_per_hour}
        details = {"worker": worker, "attempt": attempts, "from_segment": job.segments_done}
        return _change(connection, job, values, "attempt.started", **details)


def renew_lease(
    db: Database, token: str, lease_seconds: float, progress: Progress, wait_reason: str | None
) -> Lease | None:
    """Returns None if the token is void. An expired lease can be renewed until the job is rescued."""
    values = {"lease_expires_at": Now() + lease_seconds, "wait_reason": wait_reason, **_report(progress)}
    with db.write() as connection:
        row = connection.execute(
            update(jobs).where(_held_by(token)).values(values).returning(jobs.c.yield_reason)
        ).first()
        return Lease(must_yield=row.yield_reason is not None) if row else None


def start_rendering(
    db: Database,
    token: str,
    load: Mapping[str, Any] | None = None,
    recipe: Recipe | None = None,
    commits: Mapping[str, str] | None = None,
) -> bool:
    """Notes that the model is ready. From here on, a lease that runs out counts as a crash of the job.

    `load` describes the load, if the worker did not hold the model already.
    """
    stored_recipe = recipe and {"speed": recipe.speed, **recipe.parts}
    values = {"phase": Phase.RENDERING, "recipe": stored_recipe, "model_commits": commits}
    with db.write() as connection:
        if load is None:
            return bool(connection.execute(update(jobs).where(_held_by(token)).values(values)).rowcount)
        # A call that is repeated after a lost reply must not add a second event.
        if (job := _lock(connection, _held_by(token))) and job.phase == Phase.LOADING:
            _change(connection, job, values, "model.loaded", **load)
        return job is not None


def add_warnings(db: Database, token: str, warnings: Sequence[str]) -> bool:
    with db.write() as connection:
        if job := _lock(connection, _held_by(token)):
            known = list(dict.fromkeys([*(job.warnings or ()), *warnings]))
            connection.execute(update(jobs).where(jobs.c.id == job.id).values(warnings=known))
        return job is not None


def commit_segment(
    db: Database, token: str, index: int, stored: Mapping[Kind, StoredObject], progress: Progress
) -> bool:
    """Adds a segment to the job. The last one also moves it on to its next stage, if it has one.

    A job that goes on with another model is given back, so that one load of that model can serve many such jobs.
    """
    with db.write() as connection:
        job = _lock(connection, _held_by(token))
        if job is None or job.segments_done != index:
            return job is not None and job.segments_done == index + 1
        fault_point("ledger.segment", job=job.id, segment=index)
        _drop_checkpoints(connection, job)
        for kind, item in stored.items():
            connection.execute(insert(objects).values(job_id=job.id, kind=kind, segment=index, **vars(item)))
        values = {"segments_done": index + 1, **_PROGRESSED, **_report(progress)}
        if job.plan.stage_after(index + 1) != job.stage:
            values |= _waiting(paused=False) | in_stage(job.plan, index + 1)
        elif job.plan.hands_over_at(index + 1):
            # As a resumed job it would come before the jobs that can still use the first model's weights.
            values |= _waiting(paused=job.paused) | {"handed_over": True, "rank": rank_of(job.priority, resumed=False)}
        _change(connection, job, values, "segment.committed", index=index)
        return True


def commit_checkpoint(db: Database, token: str, segment: int, part: int, fingerprint: str, item: StoredObject) -> bool:
    """Adds a checkpoint. It replaces any with this or a later part number, which followed from other outputs."""
    with db.write() as connection:
        job = _lock(connection, _held_by(token))
        if job is None or job.segments_done != segment:
            return False
        _drop_checkpoints(connection, job, from_part=part)
        row = {"job_id": job.id, "kind": Kind.CHECKPOINT, "segment": segment, "part": part, "fingerprint": fingerprint}
        connection.execute(insert(objects).values(**row, **vars(item)))
        connection.execute(update(jobs).where(jobs.c.id == job.id).values(_PROGRESSED))
        return True


def settle(db: Database, token: str, verdict: Verdict, progress: Progress | None = None) -> bool:
    """Ends an attempt that was cut short, as the table of errors has decided."""
    with db.write() as connection:
        if progress:
            connection.execute(update(jobs).where(_held_by(token)).values(_report(progress)))
        job = _lock(connection, _held_by(token))
        if job is not None:
            _carry_out(connection, job, verdict)
        return job is not None


def rescue_expired(db: Database, max_crashes: int) -> dict[str, str]:
    """Ends the attempts whose lease has run out. Returns the token that it voided for each job."""
    expired = select(jobs).where(jobs.c.claimed_at.is_not(None), jobs.c.lease_expires_at < Now())
    with db.write() as connection:
        rows = connection.execute(expired.order_by(jobs.c.number).limit(500).with_for_update(skip_locked=True)).all()
        for job in map(Job.from_row, rows):
            situation = Situation(job.stage, max_crashes, loading=job.phase == Phase.LOADING, low_memory=job.low_memory)
            _carry_out(connection, job, judge(WorkerSilent(f"Worker {job.worker} went silent."), situation))
        return {row.id: row.token for row in rows}


def complete(db: Database, token: str, stored: Mapping[Kind, StoredObject], gpu_seconds: float = 0) -> bool:
    """`stored` has the video and its manifest. A still commits no segment, and so gives its device time here."""
    with db.write() as connection:
        job = _lock(connection, _held_by(token))
        if job is None or job.stage != job.plan.KIND.stages[-1]:
            return False
        fault_point("ledger.complete", job=job.id)
        rows = [{"job_id": job.id, "kind": kind, "segment": 0, **vars(item)} for kind, item in stored.items()]
        connection.execute(insert(objects), rows)
        if job.stage == Stage.RENDER:
            rendered = {"segments_done": job.plan.segments_total, "gpu_seconds": max(job.gpu_seconds, gpu_seconds)}
            connection.execute(update(jobs).where(jobs.c.id == job.id).values(rendered))
        _end(connection, job, Status.COMPLETED)
        return True


def complete_as_recovered(connection: Connection, job_id: str, history: Mapping[str, Any]) -> None:
    """Completes a job whose objects have been put back. `history` has the values that it had really ended with."""
    if job := _lock(connection, jobs.c.id == job_id):
        rendered = in_stage(job.plan, job.plan.segments_total) | {"segments_done": job.plan.segments_total}
        rendered["gpu_seconds"] = max(job.gpu_seconds, history["gpu_seconds"])
        # The seconds that the backup has not seen are charged at what they really cost.
        seconds, cost = rendered["gpu_seconds"] - job.charged_seconds, history["charged_cost"] - job.charged_cost
        job = replace(job, price_per_hour=3600 * cost / seconds if seconds > 0 and cost > 0 else None)
        _end(connection, _change(connection, job, rendered, "video.recovered"), Status.COMPLETED)
        connection.execute(update(jobs).where(jobs.c.id == job_id).values(history))


def cancel(db: Database, job_id: str) -> str | None:
    """Returns the token of the attempt that was running, if any, for the caller to revoke."""
    with db.write() as connection:
        job = cancel_within(connection, jobs.c.id == job_id)
        return job.token if job and job.worker else None


def cancel_by_token(db: Database, token: str) -> bool:
    with db.write() as connection:
        return cancel_within(connection, jobs.c.token == token) is not None


def cancel_within(connection: Connection, guard: ColumnElement[bool]) -> Job | None:
    """Returns the job as it was before, or None if no unfinished job matches."""
    job = _lock(connection, guard)
    if job is not None:
        _end(connection, job, Status.CANCELLED)
    return job


def remove(db: Database, job_id: str) -> bool:
    """Deletes an ended job's rows. Returns False if there is no such job."""
    with db.write() as connection:
        ended = select(jobs.c.id).where(jobs.c.id == job_id, jobs.c.completed_at.is_not(None))
        found = connection.scalar(ended.with_for_update()) is not None
        if found:
            remove_locked(connection, jobs.c.id == job_id)
        return found


def remove_locked(connection: Connection, condition: ColumnElement[bool]) -> None:
    drop_rows(connection, objects, objects.c.job_id.in_(select(jobs.c.id).where(condition)))
    connection.execute(delete(jobs).where(condition))


def stop_waiting(connection: Connection, job: Job, plan: Plan) -> None:
    """Gives a locked job the plan in which all its needs are met. This is the only change that a plan undergoes."""
    text = JsonText(plan.model_dump_json(ensure_ascii=True))
    values = {"plan": text, "row_bytes": len(text) + len(as_json(job.metadata))} | in_stage(plan, job.segments_done)
    _change(connection, job, values, "needs.met")


def fail_waiting(connection: Connection, job: Job, code: str, message: str) -> None:
    _end(connection, job, Status.FAILED, code, message)


def in_stage(plan: Plan, segments_done: int) -> dict[str, Any]:
    stage = plan.stage_after(segments_done)
    return {"stage": stage, "stage_model": model_for(stage, plan.rendered_by), "disk_bytes": 0}


def _held_by(token: str) -> ColumnElement[bool]:
    return (jobs.c.token == token) & jobs.c.claimed_at.is_not(None)


def _lock(connection: Connection, guard: ColumnElement[bool]) -> Job | None:
    """PostgreSQL checks the guard again once it has the lock; on SQLite the transaction already excludes writers."""
    row = connection.execute(select(jobs).where(guard, jobs.c.completed_at.is_(None)).with_for_update()).first()
    return Job.from_row(row) if row else None


def _change(connection: Connection, job: Job, values: Mapping[str, Any], event: str, **data: Any) -> Job:
    """Also charges the owner for what the job has used and made since its last event."""
    seconds = values.get("gpu_seconds", jobs.c.gpu_seconds)
    always = {"last_event": jobs.c.last_event + 1, "charged_seconds": seconds}
    if job.price_per_hour:
        always["charged_cost"] = jobs.c.charged_cost + (seconds - jobs.c.charged_seconds) * (job.price_per_hour / 3600)
    row = connection.execute(update(jobs).where(jobs.c.id == job.id).values({**values, **always}).returning(jobs)).one()
    connection.execute(
        insert(events).values(job_id=job.id, seq=row.last_event, type=event, created_at=Now(), data=data)
    )
    used = Charge(job.owner, job.plan.label, job.user, row.charged_seconds - job.charged_seconds)
    used = replace(used, cost=row.charged_cost - job.charged_cost)
    if job.claimed_at and not row.claimed_at and job.stage != Stage.RENDER:
        used = replace(used, control_seconds=max(0, connection.execute(select(Now())).scalar_one() - job.claimed_at))
    if job.plan.KIND.renders:
        frames = max(0, job.plan.start_of(row.segments_done) - job.plan.start_of(job.segments_done))
        used = replace(used, video_seconds=job.plan.time_of(frames))
    charge(connection, [used])
    return Job.from_row(row)


def _end(connection: Connection, job: Job, status: Status, code: str | None = None, message: str | None = None) -> None:
    end_jobs(connection, jobs.c.id == job.id, status, code, message)
    if status == Status.CANCELLED:
        add_entry(connection, "cancel", {"jobs": [job.id]})
    if job.batch_id:
        close_unless_locked(connection, job.batch_id)


def _carry_out(connection: Connection, job: Job, verdict: Verdict) -> None:
    match verdict.action:
        case Action.CANCEL:
            _end(connection, job, Status.CANCELLED)
        case Action.FAIL:
            _end(connection, job, Status.FAILED, verdict.reason, verdict.message)
        case Action.REWIND:
            _rewind(connection, job, verdict.segment, verdict.message)
        case Action.RESUME | Action.RESUME_IN_LOW_MEMORY:
            _give_back(connection, job, verdict)


def _give_back(connection: Connection, job: Job, verdict: Verdict) -> None:
    """Lets the job wait for another attempt, unless this was one crash or hang too many."""
    reason = (job.yield_reason or "yield") if verdict.reason == "yield" else verdict.reason
    count(connection, [(Tally.ATTEMPT_CUT_SHORT, job.plan.label, reason)])
    values = _waiting(paused=job.paused, reason=verdict.message)
    if verdict.crash_limit is not None and not job.progressed:
        values["crashes"] = crashes = job.crashes + 1
        if crashes >= verdict.crash_limit:
            advice = "Try a smaller size or another seed, and read the worker's log."
            message = f"{crashes} attempts in a row crashed without progress. {advice} The last one: {verdict.message}"
            _end(connection, job, Status.FAILED, "worker_crashed", message)
            return
    if verdict.hang_limit is not None and not job.progressed:
        values["hangs"] = hangs = job.hangs + 1
        if hangs >= verdict.hang_limit:
            advice = "Check the storage, the database and any proxy before them. A retry keeps what was rendered."
            message = f"{hangs} attempts in a row hung without progress. {advice} The last one: {verdict.message}"
            _end(connection, job, Status.FAILED, "service_hangs", message)
            return
    if verdict.back_off:
        values |= {"waits": job.waits + 1, "not_before": Now() + min(2**job.waits, MAX_BACK_OFF_SECONDS)}
    if verdict.disk_bytes:
        values["disk_bytes"] = verdict.disk_bytes
    if verdict.action == Action.RESUME_IN_LOW_MEMORY:
        values |= {"low_memory": True, "wait_reason": "Out of memory; trying again in low-memory mode."}
    _change(connection, job, values, "attempt.ended", reason=reason, message=verdict.message)


def _rewind(connection: Connection, job: Job, segment: int, cause: str | None) -> None:
    """Drops a damaged segment and all later ones, so that the job renders them again."""
    if job.rewinds >= MAX_REWINDS:
        advice = "Check the storage, and that every process has the same LONGTAKE_STORAGE_URL."
        _end(connection, job, Status.FAILED, "storage_damaged", f"Stored data keeps getting lost. {cause} {advice}")
        return
    rendered = (objects.c.job_id == job.id) & (objects.c.kind != Kind.INPUT)
    drop_rows(connection, objects, rendered, objects.c.segment >= segment)
    # A pause spares a job that is only left to assemble, so the job's own row does not tell. A pause that comes
    # later waits for this job's lock, and then finds it in the render stage.
    paused = bool(connection.scalar(select(batches.c.paused).where(batches.c.id == job.batch_id)))
    values = _waiting(paused=paused, reason=cause) | in_stage(job.plan, segment)
    values |= {"segments_done": segment, "rewinds": job.rewinds + 1}
    _change(connection, job, values, "segments.rewound", index=segment, message=cause)


def _waiting(*, paused: bool, reason: str | None = None) -> dict[str, Any]:
    return VOID | {"paused": paused, "phase": Phase.PAUSED if paused else Phase.WAITING, "wait_reason": reason}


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
    drop_rows(connection, objects, own, objects.c.part >= from_part)
