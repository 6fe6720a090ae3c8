"""The ledger's side of dispatch: it feeds the scheduler, stores its decisions, and takes back lost messages.

A run reads without locks, and writes only to rows that are still as it read them. So any number of processes may
dispatch at once, and one that freezes holds up only the job and the slot in its hands.
"""

import math
import uuid
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from sqlalchemy import (
    ColumnElement,
    Connection,
    Row,
    Select,
    bindparam,
    case,
    exists,
    func,
    literal_column,
    select,
    text,
    true,
    update,
)

from jobs.faults import fault_point
from jobs.ledger.db.database import Database, Now
from jobs.ledger.db.tables import jobs, owners, slots, speeds, workers
from jobs.ledger.jobs.queries import models_where
from jobs.ledger.jobs.records import Message, Phase
from jobs.ledger.owners.accounts import WITH_SPEED, WORK_LEFT, lock_room_of, read_accounts
from jobs.planning.kind import NO_MODEL, Stage
from jobs.rules.scheduler import Decision, Occupant, Ready, Slot, decide, loads_for_stills
from jobs.rules.shares import UNTIMED_SECONDS_PER_WORK, Account

# A run that keeps meeting locked rows gives up after this many decisions, and leaves the rest to the next run.
MOST_ROUNDS = 10

_READY = jobs.c.completed_at.is_(None) & jobs.c.token.is_(None) & ~jobs.c.paused
# The priority is written out, because a database uses a partial index only for a condition that it can see.
_URGENT = _READY & (jobs.c.priority == literal_column("'high'"))
_UNCLAIMED = jobs.c.token.is_not(None) & jobs.c.claimed_at.is_(None)
_NO_MESSAGE = {"token": None, "dispatched_at": None}


def _unlocked(rows: Select[Any]) -> ColumnElement[bool]:
    """Matches the rows of a query for their numbers, except those that another transaction has locked."""
    return rows.selected_columns.number.in_(rows.with_for_update(skip_locked=True))


# These statements are built once, because building one costs more than running it.
_LIVE_SLOTS = (
    select(slots, workers.c.models, workers.c.free_bytes, (Now() - slots.c.missed_at).label("seconds_since_miss"))
    .join(workers)
    .where(workers.c.seen_at > Now() - bindparam("live_seconds"), workers.c.fault.is_(None), ~workers.c.drained)
)
_FREE_SLOTS = _LIVE_SLOTS.where(slots.c.token.is_(None))
_PREEMPTIBLE_SLOTS = (
    _LIVE_SLOTS.add_columns(jobs.c.priority, jobs.c.phase, jobs.c.claimed_at, jobs.c.yield_reason)
    .outerjoin(jobs, jobs.c.token == slots.c.token)
    .where(slots.c.token.is_not(None), slots.c.stage == Stage.RENDER)
    # An urgent job is never preempted, so its slot matters only if it is being vacated.
    .where(jobs.c.priority.is_distinct_from("high") | jobs.c.yield_reason.is_not(None))
)
_URGENT_MODELS = models_where(_URGENT)
_FIRST_OF_OWNER = (
    select(jobs.c.id, jobs.c.rank, jobs.c.number, jobs.c.disk_bytes, jobs.c.kind, WORK_LEFT.label("work"))
    .where(_READY, jobs.c.stage == bindparam("stage"), jobs.c.stage_model == bindparam("model"))
    .where(jobs.c.owner == owners.c.name, ~jobs.c.handed_over)
    .where(jobs.c.not_before <= Now(), jobs.c.disk_bytes <= bindparam("free_bytes"))
    .order_by(jobs.c.rank, jobs.c.number)
    .limit(bindparam("count"))
    .correlate(owners)
)
_OF_THE_OWNER = (
    owners.c.name.label("owner"),
    (owners.c.max_running.is_not(None) | owners.c.gpu_hours_per_month.is_not(None)).label("is_capped"),
)
_OF_THE_QUEUE = (
    *_OF_THE_OWNER,
    select(speeds.c.seconds_per_work).where(speeds.c.model == bindparam("model")).scalar_subquery().label("speed"),
)
_LATERAL = _FIRST_OF_OWNER.lateral()
# Each of the two databases looks into the index once for each owner only if the query is worded in its own way.
_FIRST_READY = {
    "postgresql": select(_LATERAL, *_OF_THE_QUEUE).select_from(owners.join(_LATERAL, true())),
    "sqlite": select(*_FIRST_OF_OWNER.selected_columns, *_OF_THE_QUEUE).select_from(
        owners.join(jobs, jobs.c.number.in_(_FIRST_OF_OWNER.with_only_columns(jobs.c.number)))
    ),
}
# These are few, because a worker takes turns between the two models of such jobs. SQLite uses their index only if the
# condition is worded as it is there.
_HANDED_OVER = (
    select(
        *_FIRST_OF_OWNER.selected_columns, *_OF_THE_OWNER, jobs.c.stage_model, speeds.c.seconds_per_work.label("speed")
    )
    .select_from(WITH_SPEED.join(owners, jobs.c.owner == owners.c.name))
    .where(text("completed_at IS NULL AND token IS NULL AND NOT paused AND handed_over"))
)
_STILLS = (
    select(func.count(), func.count(jobs.c.token))
    .where(jobs.c.completed_at.is_(None), jobs.c.stage == Stage.RENDER, jobs.c.stage_model == bindparam("model"))
    .where(jobs.c.kind == "still", ~jobs.c.paused)
)
_TAKE_SLOT = (
    update(slots)
    .where(_unlocked(select(slots.c.number).where(slots.c.number == bindparam("slot"), slots.c.token.is_(None))))
    .values(token=bindparam("new"), dispatched_at=Now())
)
# The job may have run in the meantime, and then be in another stage or be backing off.
_STILL_READY = (_READY, jobs.c.stage == bindparam("ready_for"), jobs.c.not_before <= Now())
_TAKE_JOB = (
    update(jobs)
    .where(_unlocked(select(jobs.c.number).where(jobs.c.number == bindparam("job"), *_STILL_READY)))
    .values(token=bindparam("new"), dispatched_at=Now())
)


def assign(db: Database, live_seconds: float) -> list[Message]:
    """Gives ready jobs to the free slots of workers seen within `live_seconds`, and asks jobs to yield to urgent
    ones. Returns the messages that the caller must send."""
    messages: list[Message] = []
    contested: set[Ready | int] = set()
    for _ in range(MOST_ROUNDS):
        found, ready, accounts, still_loads = _read(db, live_seconds, contested)
        decision = decide(found, ready, accounts, still_loads)
        if not decision.starts and not decision.preempted:
            break
        fault_point("dispatch.decided")
        with db.write() as connection:
            lost = _store(connection, decision, accounts, messages)
        if lost is None:
            break
        contested.add(lost)
    return messages


def overdue_messages(db: Database, seconds: float) -> dict[str, str | None]:
    """Returns the tokens that have been unclaimed for this long, each with its worker if that is still known."""
    of_jobs = select(jobs.c.token).where(_UNCLAIMED, jobs.c.dispatched_at < Now() - seconds)
    of_slots = select(slots.c.token, slots.c.worker).where(slots.c.dispatched_at < Now() - seconds)
    with db.read() as connection:
        overdue: dict[str, str | None] = dict.fromkeys(connection.scalars(of_jobs))
        return overdue | {row.token: row.worker for row in connection.execute(of_slots)}


def withdraw(db: Database, tokens: Collection[str], missed: Collection[str] = (), unsent: Collection[str] = ()) -> None:
    """Voids those of these tokens that are still unclaimed, and frees their slots. The slots of the tokens in
    `missed` count a miss, which the scheduler holds against them. Those in `unsent` are only chosen last for a while,
    because the sender may be the one that is cut off."""
    # A claim locks the job and then the slot. With a transaction for each, this cannot deadlock with one.
    with db.write() as connection:
        _void_unclaimed(connection, jobs.c.token.in_(tokens))
    with db.write() as connection:
        # A job that was locked has kept its token, and may be claimed yet. The next run looks at it again.
        void = ~exists().where(jobs.c.token == slots.c.token)
        unclaimed = select(slots.c.number).where(slots.c.dispatched_at.is_not(None), void)
        misses = case((slots.c.token.in_(missed), slots.c.misses + 1), else_=1)
        held_against = _unlocked(unclaimed.where(slots.c.token.in_([*missed, *unsent])))
        connection.execute(update(slots).where(held_against).values(misses=misses, missed_at=Now()))
        connection.execute(
            update(slots).where(_unlocked(unclaimed.where(slots.c.token.in_(tokens)))).values(_NO_MESSAGE)
        )


def _read(
    db: Database, live_seconds: float, contested: Collection[Ready | int]
) -> tuple[list[Slot], list[Ready], dict[str, Account], dict[str, int]]:
    """Reads one snapshot, so that no job is seen both waiting and in a slot. The time does not grow with the backlog,
    because each owner's first jobs in a queue are the start of a range of an index."""
    with db.snapshot() as connection:
        live = {"live_seconds": live_seconds}
        found = [_slot(row) for row in connection.execute(_FREE_SLOTS, live) if row.number not in contested]
        if urgent_models := frozenset(connection.scalars(_URGENT_MODELS)):
            busy = (_slot(row) for row in connection.execute(_PREEMPTIBLE_SLOTS, live))
            found += [slot for slot in busy if slot.models & urgent_models]
        room = Counter((slot.stage, model) for slot in found for model in slot.models)
        # A job that fits no slot is passed over, or it would hide the jobs behind it.
        by_disk = sorted(found, key=lambda slot: slot.free_bytes)
        most_free = {(slot.stage, model): slot.free_bytes for slot in by_disk for model in slot.models}
        rows: list[tuple[Any, Stage, str, bool]] = []
        for (stage, model), count in room.items():
            queue = {"stage": stage, "model": model, "free_bytes": most_free[stage, model]}
            firsts = connection.execute(
                _FIRST_READY[connection.dialect.name], queue | {"count": count + len(contested)}
            )
            rows += ((row, stage, model, False) for row in firsts)
        if any(stage == Stage.RENDER for stage, _ in room):
            rows += ((row, Stage.RENDER, row.stage_model, True) for row in connection.execute(_HANDED_OVER))
        ready, any_cap = [_ready(*each) for each in rows], any(row.is_capped for row, *_ in rows)
        accounts = read_accounts(connection) if any_cap or len({job.owner for job in ready}) > 1 else {}
        held = {slot.held_model for slot in found if slot.stage == Stage.RENDER} - {None}
        still_loads = {
            model: loads_for_stills(*connection.execute(_STILLS, {"model": model}).one())
            for model in {job.model for job in ready if job.is_still and held - {job.weights}}
        }
    return found, [job for job in ready if job not in contested], accounts, still_loads


def _ready(row: Row[Any], stage: Stage, model: str, handed_over: bool) -> Ready:
    seconds = row.work * (row.speed or UNTIMED_SECONDS_PER_WORK)
    return Ready(
        row.id, stage, model, row.rank, row.number, row.disk_bytes, row.owner, seconds, handed_over, row.kind == "still"
    )


def _slot(row: Row[Any]) -> Slot:
    stage = Stage(row.stage)
    served = [model for model, fault in row.models.items() if not fault] if stage == Stage.RENDER else [NO_MODEL]
    return Slot(
        row.number,
        row.worker,
        stage,
        frozenset(served),
        row.held_model,
        row.in_a_row,
        row.misses,
        row.seconds_since_miss or 0,
        _occupant(row) if row.token else None,
        row.free_bytes or 0,
    )


def _occupant(row: Row[Any]) -> Occupant:
    if row.priority is None:
        # No job holds the token any more, but the worker has not yet said that it is done with it.
        return Occupant(row.token, "low", None, leaving=True)
    loading = row.phase == Phase.LOADING
    return Occupant(row.token, row.priority, row.claimed_at, loading=loading, leaving=row.yield_reason is not None)


def _store(
    connection: Connection, decision: Decision, accounts: Mapping[str, Account], messages: list[Message]
) -> Ready | int | None:
    """Adds a message for each start that it stores. Stops at the first job, or the number of the first slot, that
    another process has taken or locked, and returns it: the rest of the decision may no longer be the best."""
    for job, slot in decision.starts:
        token = str(uuid.uuid4())
        is_capped = math.isfinite(accounts.get(job.owner, Account()).room_in(job.stage))
        if is_capped and not lock_room_of(connection, job.owner, job.stage):
            return job
        if not connection.execute(_TAKE_SLOT, {"slot": slot.number, "new": token}).rowcount:
            return slot.number
        if not connection.execute(_TAKE_JOB, {"job": job.number, "ready_for": job.stage, "new": token}).rowcount:
            connection.execute(update(slots).where(slots.c.number == slot.number).values(_NO_MESSAGE))
            return job
        messages.append(Message(job.id, token, job.stage, slot.worker))
    if decision.preempted:
        _preempt(connection, decision.preempted)
    return None


def _preempt(connection: Connection, occupants: Sequence[Occupant]) -> None:
    """A job that is not claimed yet simply loses its token. A locked job is passed over, until the next run."""
    chosen = jobs.c.token.in_([occupant.token for occupant in occupants])
    _void_unclaimed(connection, chosen)
    running = select(jobs.c.number).where(chosen, jobs.c.claimed_at.is_not(None), jobs.c.yield_reason.is_(None))
    connection.execute(update(jobs).where(_unlocked(running)).values(yield_reason="preempted"))


def _void_unclaimed(connection: Connection, condition: ColumnElement[bool]) -> None:
    chosen = select(jobs.c.number).where(_UNCLAIMED, condition)
    connection.execute(update(jobs).where(_unlocked(chosen)).values(_NO_MESSAGE))
