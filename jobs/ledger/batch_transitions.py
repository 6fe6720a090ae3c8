"""What is done to a whole batch at once. Each locks the batch's row, and then its jobs in the order of their numbers.

A single job's transition never waits for its batch's row: a batch's state is counted from its jobs.
"""

import uuid
from collections.abc import Collection
from dataclasses import dataclass

from sqlalchemy import ColumnElement, Connection, delete, exists, insert, literal, select, update

from jobs.ledger.batch_endings import close_if_ended, reopen
from jobs.ledger.database import Database, Now, in_chunks
from jobs.ledger.evidence import drop_rows
from jobs.ledger.records import Job, Phase, Status
from jobs.ledger.shots import fill_shots, insert_shots, last_film
from jobs.ledger.submissions import NewJob, another_like, hold_inputs, insert_jobs, unless_key_is_taken
from jobs.ledger.tables import ADMIN, batches, events, jobs, objects, shots
from jobs.ledger.tallies import Tally, count
from jobs.ledger.transitions import VOID, ending, let_go_of_needs, remove_locked
from jobs.ledger.usage import Charge, charge
from jobs.ledger.webhooks import add_webhooks
from jobs.planning.needs import AnyPlan, followed_shot, rendered_again, waiting_again
from jobs.planning.plan import Origin, Plan
from jobs.planning.restate import comparable_in_chain
from jobs.planning.revision import Shot
from jobs.planning.shots import Planned, PlannedBatch, PlannedFilm
from jobs.rules.stages import Stage
from jobs.stored import Kind


@dataclass(frozen=True)
class NewBatch:
    planned: PlannedBatch
    name: str | None
    request_digest: str = ""
    idempotency_key: str | None = None
    schedule_id: str | None = None
    webhook_url: str | None = None
    owner: str = ADMIN


def submit(db: Database, new: NewBatch, uploaded: Collection[str] = ()) -> str:
    """Stores the whole batch in one transaction. Returns its id, or that of the batch that already holds the key."""
    with unless_key_is_taken(new.idempotency_key), db.write() as connection:
        return insert_batch(connection, new, uploaded)
    with db.read() as connection:
        return str(connection.scalar(select(batches.c.id).where(batches.c.idempotency_key == new.idempotency_key)))


def insert_batch(connection: Connection, new: NewBatch, uploaded: Collection[str] = ()) -> str:
    batch_id = f"batch_{uuid.uuid4().hex}"
    planned = new.planned
    plans: list[AnyPlan] = [*(shot.plan for shot in planned.shots), *([planned.film.plan] if planned.film else [])]
    hold_inputs(connection, (item.key for plan in plans for item in plan.items()), uploaded)
    row = {name: value for name, value in vars(new).items() if name != "planned"}
    row |= {name: getattr(planned, name) for name in ("warnings", "storyboard", "size")}
    connection.execute(insert(batches).values(**row, id=batch_id, total=len(planned.shots), created_at=Now()))
    placed = list(enumerate(planned.shots, start=1))
    # Every shot's first take renders before any second one, so that the whole film can be seen early.
    takes = [
        new_take(shot, shot.take(number), batch_id, position)
        for number in range(max(shot.takes for shot in planned.shots))
        for position, shot in placed
        if number < shot.takes
    ]
    ids = insert_jobs(connection, takes)
    new_shots = (Shot(position, shot.digest, shot.takes, followed_shot(shot.plan)) for position, shot in placed)
    insert_shots(connection, batch_id, zip(new_shots, ids, strict=False))
    if planned.film:
        insert_jobs(connection, [new_film(planned.film, batch_id, new.name)])
    return batch_id


def new_take(row: Planned, plan: Plan, batch_id: str, position: int, paused: bool = False) -> NewJob:
    return NewJob(
        plan,
        row.name,
        row.metadata,
        row.priority,
        webhook_url=row.webhook_url,
        user=row.user,
        batch_id=batch_id,
        position=position,
        paused=paused,
    )


def new_film(film: PlannedFilm, batch_id: str | None, batch_name: str | None, paused: bool = False) -> NewJob:
    options = film.options
    name, url = options.name or batch_name, options.webhook_url
    return NewJob(film.plan, name, options.metadata, "normal", batch_id=batch_id, paused=paused, webhook_url=url)


def cancel(db: Database, batch_id: str) -> list[str]:
    """Returns the tokens of the attempts that were running, for the caller to revoke."""
    with db.write() as connection:
        return _cancel(connection, batch_id)


def pause(db: Database, batch_id: str) -> None:
    """Running jobs yield at their next heartbeat. A job that is only left to assemble is finished."""
    with db.write() as connection:
        unfinished = _lock(connection, batch_id, paused=True) & (jobs.c.stage != Stage.ASSEMBLE)
        if not connection.scalar(select(jobs.c.id).where(unfinished).limit(1)):
            # Nothing is left to pause. If the batch stayed paused, a later retry would wait for a resume.
            connection.execute(update(batches).where(batches.c.id == batch_id).values(paused=False))
        waiting = VOID | {"paused": True, "phase": Phase.PAUSED}
        connection.execute(update(jobs).where(unfinished, jobs.c.claimed_at.is_(None)).values(waiting))
        running = {"paused": True, "yield_reason": "paused"}
        connection.execute(update(jobs).where(unfinished, jobs.c.claimed_at.is_not(None)).values(running))


def resume(db: Database, batch_id: str) -> None:
    """A job that has begun to yield still does, and is then dispatched like any other."""
    with db.write() as connection:
        paused = _lock(connection, batch_id, paused=False) & jobs.c.paused
        connection.execute(update(jobs).where(paused, jobs.c.phase == Phase.PAUSED).values(phase=Phase.WAITING))
        connection.execute(update(jobs).where(paused).values(paused=False, yield_reason=None))


def retry(db: Database, batch_id: str, statuses: Collection[Status]) -> None:
    """Gives a branch to each take that has one of these endings, and orders the film again if it has.

    The branch of a take that fills its shot takes its place.
    """
    with db.write() as connection:
        connection.execute(select(batches.c.id).where(batches.c.id == batch_id).with_for_update())
        of_shot = (shots.c.batch_id == jobs.c.batch_id) & (shots.c.position == jobs.c.position)
        columns = (jobs.c.id, jobs.c.position, jobs.c.row_bytes, shots.c.follows, shots.c.job_id.label("filler"))
        branches = jobs.alias()
        is_due = (shots.c.job_id == jobs.c.id) | ~exists().where(branches.c.branched_from == jobs.c.id)
        query = select(*columns).join(shots, of_shot).where(jobs.c.batch_id == batch_id, jobs.c.status.in_(statuses))
        ended = connection.execute(query.where(is_due).order_by(jobs.c.number).with_for_update(of=jobs)).all()
        ended = sorted(ended, key=lambda take: (take.id != take.filler, take.position))
        film = last_film(connection, batch_id)
        film = film if film and film.status in statuses else None
        paused = None
        for chunk in in_chunks(ended, bytes_of=lambda take: 2 * take.row_bytes):
            ids = [job_id for take in chunk for job_id in (take.id, take.filler)]
            found = {row.id: Job.from_row(row) for row in connection.execute(select(jobs).where(jobs.c.id.in_(ids)))}
            due = [
                (take, plan)
                for take in chunk
                if (plan := _retried(found[take.id], found.get(take.filler), take.follows))
            ]
            if due and paused is None:
                paused = reopen(connection, batch_id)
            new = [another_like(found[take.id], plan, bool(paused), found[take.id].segments_done) for take, plan in due]
            placed = zip(due, insert_jobs(connection, new), strict=True)
            fill_shots(
                connection, batch_id, {take.position: job for (take, _), job in placed if take.id == take.filler}
            )
        for row in connection.execute(select(jobs).where(jobs.c.id == (film and film.id)).with_for_update()).all():
            old = Job.from_row(row)
            insert_jobs(connection, [another_like(old, waiting_again(old.film), reopen(connection, batch_id))])


def remove(db: Database, batch_id: str) -> list[str]:
    """Deletes the batch with all its jobs. Returns the tokens to revoke."""
    with db.write() as connection:
        tokens = _cancel(connection, batch_id)
        own = select(jobs.c.id).where(jobs.c.batch_id == batch_id)
        connection.execute(own.order_by(jobs.c.number).with_for_update())
        connection.execute(delete(shots).where(shots.c.batch_id == batch_id))
        remove_locked(connection, jobs.c.batch_id == batch_id)
        connection.execute(delete(batches).where(batches.c.id == batch_id))
        return tokens


def _cancel(connection: Connection, batch_id: str) -> list[str]:
    unfinished = _lock(connection, batch_id, paused=False)
    columns = select(*(jobs.c[name] for name in ("id", "token", "claimed_at", "webhook_url", "kind", "user")))
    uncharged = (jobs.c.gpu_seconds - jobs.c.charged_seconds).label("uncharged")
    model = jobs.c.plan["model"].as_string().label("model")
    rows = connection.execute(columns.add_columns(model, uncharged).where(unfinished)).all()
    owner = str(connection.scalar(select(batches.c.owner).where(batches.c.id == batch_id)))
    own = objects.c.job_id.in_(select(jobs.c.id).where(unfinished))
    drop_rows(connection, objects, own, objects.c.kind == Kind.CHECKPOINT)
    let_go_of_needs(connection, unfinished)
    event = select(jobs.c.id, jobs.c.last_event + 1, literal("video.cancelled"), Now(), literal({}, events.c.data.type))
    connection.execute(
        insert(events).from_select(["job_id", "seq", "type", "created_at", "data"], event.where(unfinished))
    )
    values = ending(Status.CANCELLED) | {"last_event": jobs.c.last_event + 1, "charged_seconds": jobs.c.gpu_seconds}
    if connection.execute(update(jobs).where(unfinished).values(values)).rowcount:
        connection.execute(update(batches).where(batches.c.id == batch_id).values(cancelled=True))
    add_webhooks(connection, "video.cancelled", owner, ((row.id, row.webhook_url) for row in rows))
    charge(connection, (Charge(owner, row.model, row.user, row.uncharged, 1) for row in rows if row.kind != "film"))
    count(connection, ((Tally.JOB_ENDED, row.model, Status.CANCELLED) for row in rows))
    close_if_ended(connection, batch_id)
    return [row.token for row in rows if row.claimed_at is not None]


def _lock(connection: Connection, batch_id: str, *, paused: bool) -> ColumnElement[bool]:
    """Sets `paused` on the batch and locks its unfinished jobs. Returns the condition that matches them."""
    connection.execute(update(batches).where(batches.c.id == batch_id).values(paused=paused))
    unfinished = (jobs.c.batch_id == batch_id) & jobs.c.completed_at.is_(None)
    connection.execute(select(jobs.c.number).where(unfinished).order_by(jobs.c.number).with_for_update())
    return unfinished


def _retried(old: Job, filler: Job | None, follows: int | None) -> Plan | None:
    """A take that does not fill its shot is still wanted only if it is the picked one on another seed."""
    if filler is not old:
        if filler is None:
            return None
        own, picked = comparable_in_chain(old.plan), comparable_in_chain(filler.plan)
        if {name for name in own | picked if own.get(name) != picked.get(name)} != {"seed"}:
            return None
    # A job that has rendered nothing is not tied to the take that it was to go on from.
    plan = old.plan if old.segments_done else rendered_again(old.plan, follows)
    return plan and plan.model_copy(update={"origin": Origin(job_id=old.id, segment=old.segments_done)})
