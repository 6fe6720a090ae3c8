"""How jobs end, one or thousands at a time: with their event, their charge and their webhook."""

import itertools
from collections.abc import Sequence
from operator import attrgetter
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, case, delete, func, insert, literal, select, update

from jobs.ledger.batches.shots import refill
from jobs.ledger.db.database import Now
from jobs.ledger.db.tables import BORROWED, events, jobs, needs, objects
from jobs.ledger.fleet.tallies import Tally, count
from jobs.ledger.jobs.records import Status
from jobs.ledger.jobs.webhooks import add_webhooks
from jobs.ledger.objects.evidence import drop_rows
from jobs.ledger.owners.usage import COST, Charge, charge
from jobs.planning.kind import Stage
from jobs.planning.kinds import PLANS
from jobs.stored import Kind

# These values void a job's token, and clear all that belonged to its attempt.
VOID: dict[str, Any] = dict.fromkeys(("token", "dispatched_at", "claimed_at", "claimant", "lease_expires_at", "worker"))
VOID |= dict.fromkeys(("yield_reason", "segment", "step", "eta_seconds"))

_ENDING = select(
    *jobs.c["id", "owner", "batch_id", "shot", "token", "claimed_at", "webhook_url", "kind", "stage", "user"],
    func.coalesce(jobs.c.plan["model"].as_string(), jobs.c.kind).label("model"),
    (jobs.c.gpu_seconds - jobs.c.charged_seconds).label("uncharged"),
    (COST - jobs.c.charged_cost).label("cost"),
    func.coalesce(case((jobs.c.stage != Stage.RENDER, Now() - jobs.c.claimed_at)), 0).label("on_control"),
).order_by(jobs.c.number)


def end_jobs(
    connection: Connection,
    chosen: ColumnElement[bool],
    status: Status,
    code: str | None = None,
    message: str | None = None,
) -> Sequence[Row[*tuple[Any, ...]]]:
    """Returns the jobs that were unfinished, as they were. To end several, lock their batch first."""
    unfinished = chosen & jobs.c.completed_at.is_(None)
    if not (rows := connection.execute(_ENDING.where(unfinished).with_for_update()).all()):
        return rows
    ids, kinds = select(jobs.c.id).where(unfinished), {row.kind: PLANS[row.kind].KIND for row in rows}
    needless = objects.c.kind == Kind.CHECKPOINT
    if any(row.stage == Stage.WAIT or kinds[row.kind].borrows_inputs for row in rows):
        connection.execute(delete(needs).where(needs.c.job_id.in_(ids), ~needs.c.met))
        needless |= (objects.c.kind == Kind.INPUT) & (objects.c.segment == BORROWED)
    drop_rows(connection, objects, objects.c.job_id.in_(ids), needless)
    data = literal({"code": code, "message": message} if code else {}, events.c.data.type)
    event = select(jobs.c.id, jobs.c.last_event + 1, literal(f"video.{status}"), Now(), data).where(unfinished)
    connection.execute(insert(events).from_select(["job_id", "seq", "type", "created_at", "data"], event))
    values = VOID | {"status": status, "phase": None, "wait_reason": None, "paused": False, "completed_at": Now()}
    values |= {"error_code": code, "error_message": message} | ({"progress": 100} if status == Status.COMPLETED else {})
    values |= {"last_event": jobs.c.last_event + 1, "charged_seconds": jobs.c.gpu_seconds, "charged_cost": COST}
    connection.execute(update(jobs).where(unfinished).values(values))
    used = (
        Charge(r.owner, r.model, r.user, r.uncharged, int(kinds[r.kind].renders), 0, r.on_control, cost=r.cost)
        for r in rows
    )
    charge(connection, used)
    count(connection, ((Tally.JOB_ENDED, row.model, status) for row in rows))
    for (owner, batch_id), group in itertools.groupby(rows, key=attrgetter("owner", "batch_id")):
        some = list(group)
        add_webhooks(connection, f"video.{status}", owner, ((row.id, row.webhook_url) for row in some))
        if status != Status.COMPLETED and (keys := {row.shot for row in some if row.shot}):
            refill(connection, batch_id, keys, lost={row.id for row in some})
    return rows
