"""What is done to a whole batch at once. Each locks the batch's row, and then its jobs in the order of their numbers.

A single job's transition never waits for its batch's row: a batch's state is counted from its jobs.
"""

import itertools
from collections.abc import Collection, Sequence
from operator import attrgetter
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, case, delete, exists, func, insert, literal, select, update

from jobs.ledger.batches.endings import close_if_ended
from jobs.ledger.batches.shots import refill
from jobs.ledger.database import Database, Now
from jobs.ledger.evidence import drop_rows
from jobs.ledger.journal import add_entry, forget_batches
from jobs.ledger.records import Phase, Status
from jobs.ledger.tables import batches, events, jobs, objects, shot_states, shots
from jobs.ledger.tallies import Tally, count
from jobs.ledger.transitions import VOID, ending, let_go_of_needs, remove_locked
from jobs.ledger.usage import Charge, charge
from jobs.ledger.webhooks import add_webhooks
from jobs.rules.stages import Stage
from jobs.stored import Kind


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


def remove(db: Database, batch_id: str) -> list[str]:
    """Deletes the batch with all its jobs. Returns the tokens to revoke."""
    with db.write() as connection:
        tokens = _cancel(connection, batch_id)
        own = select(jobs.c.id).where(jobs.c.batch_id == batch_id)
        connection.execute(own.order_by(jobs.c.number).with_for_update())
        remove_locked(connection, jobs.c.batch_id == batch_id)
        remove_emptied(connection, [batch_id])
        return tokens


def remove_emptied(connection: Connection, batch_ids: Collection[str]) -> None:
    forget_batches(connection, batch_ids)
    for table in (shot_states, shots):
        connection.execute(delete(table).where(table.c.batch_id.in_(batch_ids)))
    connection.execute(delete(batches).where(batches.c.id.in_(batch_ids)))


def cancel_and_note(connection: Connection, chosen: ColumnElement[bool], whole_batch: str | None = None) -> list[str]:
    """Returns the tokens to revoke."""
    if rows := cancel_jobs(connection, chosen):
        add_entry(connection, "cancel", {"jobs": [row.id for row in rows], "batch": whole_batch})
    return [row.token for row in rows if row.claimed_at is not None]


def cancel_jobs(connection: Connection, chosen: ColumnElement[bool]) -> Sequence[Row[*tuple[Any, ...]]]:
    """Cancels many jobs in a few statements, and returns them as they were. The caller has locked their batch."""
    unfinished = chosen & jobs.c.completed_at.is_(None)
    names = ("id", "owner", "batch_id", "shot", "token", "claimed_at", "webhook_url", "kind", "user")
    uncharged = (jobs.c.gpu_seconds - jobs.c.charged_seconds).label("uncharged")
    on_control = func.coalesce(case((jobs.c.stage != Stage.RENDER, Now() - jobs.c.claimed_at)), 0).label("on_control")
    columns = select(*jobs.c[names], jobs.c.plan["model"].as_string().label("model"), uncharged, on_control)
    if not (rows := connection.execute(columns.where(unfinished).order_by(jobs.c.number).with_for_update()).all()):
        return rows
    own = objects.c.job_id.in_(select(jobs.c.id).where(unfinished))
    drop_rows(connection, objects, own, objects.c.kind == Kind.CHECKPOINT)
    let_go_of_needs(connection, unfinished)
    event = select(jobs.c.id, jobs.c.last_event + 1, literal("video.cancelled"), Now(), literal({}, events.c.data.type))
    connection.execute(
        insert(events).from_select(["job_id", "seq", "type", "created_at", "data"], event.where(unfinished))
    )
    values = ending(Status.CANCELLED) | {"last_event": jobs.c.last_event + 1, "charged_seconds": jobs.c.gpu_seconds}
    connection.execute(update(jobs).where(unfinished).values(values))
    charge(
        connection,
        (
            Charge(row.owner, row.model, row.user, row.uncharged, int(row.kind != "film"), 0, row.on_control)
            for row in rows
        ),
    )
    count(connection, ((Tally.JOB_ENDED, row.model, Status.CANCELLED) for row in rows))
    for (owner, batch_id), group in itertools.groupby(rows, key=attrgetter("owner", "batch_id")):
        some = list(group)
        add_webhooks(connection, "video.cancelled", owner, ((row.id, row.webhook_url) for row in some))
        refill(connection, batch_id, {row.shot for row in some if row.shot}, lost={row.id for row in some})
    return rows


def _cancel(connection: Connection, batch_id: str) -> list[str]:
    unfinished = _lock(connection, batch_id, paused=False)
    connection.execute(
        update(batches).where(batches.c.id == batch_id, exists().where(unfinished)).values(cancelled=True)
    )
    tokens = cancel_and_note(connection, unfinished, whole_batch=batch_id)
    close_if_ended(connection, batch_id)
    return tokens


def _lock(connection: Connection, batch_id: str, *, paused: bool) -> ColumnElement[bool]:
    """Sets `paused` on the batch and locks its unfinished jobs. Returns the condition that matches them."""
    connection.execute(update(batches).where(batches.c.id == batch_id).values(paused=paused))
    unfinished = (jobs.c.batch_id == batch_id) & jobs.c.completed_at.is_(None)
    connection.execute(select(jobs.c.number).where(unfinished).order_by(jobs.c.number).with_for_update())
    return unfinished
