"""Which workers are alive, and what they can run."""

from dataclasses import dataclass
from typing import Literal

from sqlalchemy import delete, insert, select, update

from jobs.ledger.database import Database, Now
from jobs.ledger.records import Usage
from jobs.ledger.tables import jobs, workers

FORGET_AFTER_SECONDS = 86_400

Role = Literal["gpu", "control"]


@dataclass(frozen=True)
class Worker:
    name: str
    role: Role
    models: dict[str, str | None]
    seen_at: float
    usage: Usage
    job_ids: list[str]

    def serves(self, model_id: str) -> bool:
        return model_id in self.models and self.models[model_id] is None


def report_worker(
    db: Database, name: str, role: Role, models: dict[str, str | None], usage: Usage | None = None
) -> None:
    values = {"role": role, "models": models, "seen_at": Now(), "usage": usage.model_dump() if usage else {}}
    with db.write() as connection:
        if not connection.execute(update(workers).where(workers.c.name == name).values(values)).rowcount:
            connection.execute(delete(workers).where(workers.c.seen_at < Now() - FORGET_AFTER_SECONDS))
            connection.execute(insert(workers).values(name=name, **values))


def forget_worker(db: Database, name: str) -> None:
    with db.write() as connection:
        connection.execute(delete(workers).where(workers.c.name == name))


def live_workers(db: Database, within_seconds: float) -> list[Worker]:
    with db.read() as connection:
        running = connection.execute(select(jobs.c.id, jobs.c.worker).where(jobs.c.claimed_at.is_not(None))).all()
        rows = connection.execute(select(workers).where(workers.c.seen_at > Now() - within_seconds).order_by("name"))
        return [
            Worker(
                row.name,
                row.role,
                row.models,
                row.seen_at,
                Usage.model_validate(row.usage or {}),
                [job.id for job in running if job.worker == row.name],
            )
            for row in rows
        ]
