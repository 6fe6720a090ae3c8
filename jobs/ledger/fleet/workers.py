"""Which workers are alive, what they can run, and whether their slots are free.

Dispatch fills a slot with a token, and the slot stays full until its worker says otherwise. A job's own row could not
tell this: a cancelled job has lost its token, while its worker may still be loading a model for minutes.
"""

import re
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, Row, bindparam, case, delete, func, insert, select, update

from jobs.ledger.db.database import Database, Now
from jobs.ledger.db.tables import jobs, slots, workers
from jobs.ledger.jobs.records import About, Usage
from jobs.planning.kind import Stage
from jobs.rules.scheduler import LAST_CHOICE_SECONDS
from jobs.rules.stages import SLOTS, WorkerRole

# Such a worker cannot tell that it is at fault. It is shown as sick, but still gets a message now and then.
MISSES_OF_A_DEAF_WORKER = 3

_DEAF = (
    select(slots.c.worker)
    .group_by(slots.c.worker)
    .having(
        func.min(slots.c.misses) >= MISSES_OF_A_DEAF_WORKER, func.max(slots.c.missed_at) > Now() - LAST_CHOICE_SECONDS
    )
)
_FREE = update(slots).where(slots.c.token == bindparam("held")).values(token=None, dispatched_at=None)
_OCCUPY = (
    update(slots)
    .where(slots.c.token == bindparam("held"))
    .values(
        dispatched_at=None,
        misses=0,
        held_model=bindparam("model"),
        in_a_row=case((slots.c.held_model == bindparam("model"), slots.c.in_a_row + 1), else_=1),
    )
)


@dataclass(frozen=True)
class Health:
    # While there is a fault, the worker gets no job.
    fault: str | None = None
    free_bytes: int | None = None


@dataclass(frozen=True)
class HeldJob:
    id: str
    owner: str
    stage: Stage


@dataclass(frozen=True)
class Worker:
    name: str
    role: WorkerRole
    # Each model's id maps to None, or to the reason why this worker cannot run it now.
    models: dict[str, str | None]
    seen_at: float
    usage: Usage
    jobs: list[HeldJob]
    health: Health
    about: About
    # It finishes the jobs that it has, and gets no other.
    drained: bool = False

    @property
    def why_off(self) -> str | None:
        return self.health.fault or (
            "The worker is drained, and takes jobs again once it is resumed." if self.drained else None
        )

    def serves(self, model_id: str) -> bool:
        return not self.why_off and model_id in self.models and self.models[model_id] is None


def report_worker(
    db: Database,
    name: str,
    role: WorkerRole,
    models: dict[str, str | None],
    usage: Usage | None = None,
    health: Health | None = None,
    about: About | None = None,
) -> bool:
    """Returns True if the worker is new, in which case it now has free slots."""
    values = {"role": role, "models": models, "seen_at": Now(), "usage": usage.model_dump() if usage else {}}
    values |= vars(health or Health()) | {"about": about.model_dump() if about else {}}
    with db.write() as connection:
        if connection.execute(update(workers).where(workers.c.name == name).values(values)).rowcount:
            return False
        connection.execute(insert(workers).values(name=name, **values))
        connection.execute(insert(slots), [{"worker": name, "stage": stage} for stage in SLOTS[role]])
        return True


def set_drained(db: Database, name: str, *, drained: bool) -> None:
    with db.write() as connection:
        connection.execute(update(workers).where(workers.c.name == name).values(drained=drained))


def occupy_slot(connection: Connection, token: str, model_id: str) -> None:
    """Notes, as part of a claim, that the slot's message has arrived."""
    connection.execute(_OCCUPY, {"held": token, "model": model_id})


def free_slot(db: Database, token: str, *, lost_model: bool = False, prefer_others: bool = False) -> None:
    values: dict[str, Any] = {"held_model": None} if lost_model else {}
    values |= {"misses": 1, "missed_at": Now()} if prefer_others else {}
    with db.write() as connection:
        connection.execute(_FREE.values(values) if values else _FREE, {"held": token})


def free_unclaimed_slot(db: Database, token: str) -> None:
    """Frees the slot of a message that claimed nothing, unless another copy of that message is running in it."""
    with db.write() as connection:
        connection.execute(_FREE.where(slots.c.dispatched_at.is_not(None)), {"held": token})


def claimed_tokens(db: Database, name: str) -> list[str]:
    """Returns the tokens that this worker has claimed and that still fill its slots."""
    own = select(slots.c.token).where(slots.c.worker == name, slots.c.token.is_not(None))
    with db.read() as connection:
        return list(connection.scalars(own.where(slots.c.dispatched_at.is_(None))))


def close_slots(db: Database, names: Collection[str]) -> list[str]:
    """These workers get no more jobs. Returns the tokens that their slots held."""
    with db.write() as connection:
        return _close_slots(connection, names)


def forget_workers(db: Database, names: Collection[str]) -> list[str]:
    """Returns the tokens that their slots held. A worker that reports again after all is new, and gets new slots."""
    with db.write() as connection:
        tokens = _close_slots(connection, names)
        connection.execute(delete(workers).where(workers.c.name.in_(names)))
        return tokens


def silent_workers(db: Database, seconds: float) -> list[str]:
    with db.read() as connection:
        return list(connection.scalars(select(workers.c.name).where(workers.c.seen_at <= Now() - seconds)))


def live_workers(db: Database, within_seconds: float) -> list[Worker]:
    held: defaultdict[str, list[HeldJob]] = defaultdict(list)
    with db.read() as connection:
        for job in connection.execute(
            select(jobs.c.id, jobs.c.worker, jobs.c.owner, jobs.c.stage).where(jobs.c.claimed_at.is_not(None))
        ):
            held[job.worker].append(HeldJob(job.id, job.owner, Stage(job.stage)))
        deaf = set(connection.scalars(_DEAF))
        rows = connection.execute(select(workers).where(workers.c.seen_at > Now() - within_seconds).order_by("name"))
        return [_worker(row, held[row.name], row.name in deaf) for row in rows]


def _worker(row: Row[Any], held: list[HeldJob], deaf: bool) -> Worker:
    unheard = f"The worker has left {MISSES_OF_A_DEAF_WORKER} or more messages in a row unclaimed. Restart it."
    health = Health(_without_ids(row.fault) or (unheard if deaf else None), row.free_bytes)
    usage, about = Usage.model_validate(row.usage or {}), About.model_validate(row.about or {})
    models = {model_id: _without_ids(fault) for model_id, fault in row.models.items()}
    return Worker(row.name, row.role, models, row.seen_at, usage, held, health, about, row.drained)


def _without_ids(fault: str | None) -> str | None:
    """Every owner is shown a worker's faults, and one may quote a path that names another's job."""
    return fault and re.sub(r"video_[0-9a-f]{32}", "video_…", fault)


def _close_slots(connection: Connection, names: Collection[str]) -> list[str]:
    closed = connection.scalars(delete(slots).where(slots.c.worker.in_(names)).returning(slots.c.token))
    return [token for token in closed if token]
