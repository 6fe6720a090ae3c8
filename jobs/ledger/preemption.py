"""Makes room for urgent jobs: for each that finds no idle worker, one less urgent job is asked to yield."""

from typing import Any

from sqlalchemy import exists, select, update

from jobs.ledger.database import Database, Now
from jobs.ledger.installation import take_turn
from jobs.ledger.records import ASSEMBLE_QUEUE, BROKER_PRIORITIES, Phase, gpu_queue
from jobs.ledger.tables import jobs, workers


def preempt(db: Database, seen_within_seconds: float) -> list[str]:
    """Returns the jobs that it asked. A worker that is already yielding counts as idle, so a second call asks none."""
    # Only once its message is in the broker, or the job that yields would get the worker back.
    urgent = (jobs.c.broker_priority <= BROKER_PRIORITIES["high"]) & jobs.c.sent_at.is_not(None)
    rendering = jobs.c.completed_at.is_(None) & (jobs.c.queue != ASSEMBLE_QUEUE)
    columns = select(
        jobs.c.id, jobs.c.token, jobs.c.queue, jobs.c.priority, jobs.c.phase, jobs.c.worker, jobs.c.yield_reason
    )
    waits = exists().where(
        jobs.c.token.is_not(None), jobs.c.claimed_at.is_(None), jobs.c.queue != ASSEMBLE_QUEUE, urgent
    )
    could_yield = exists().where(jobs.c.claimed_at.is_not(None), jobs.c.priority != "high")
    with db.read() as connection:
        if not connection.scalar(select(could_yield & waits)):
            return []
    with db.write() as connection:
        take_turn(connection)
        # One statement, so that no job is seen both waiting and holding a worker. The newest attempt first.
        relevant = columns.where(rendering, urgent | jobs.c.claimed_at.is_not(None))
        rows = connection.execute(relevant.order_by(jobs.c.claimed_at.desc(), jobs.c.number)).all()
        running: dict[str, Any] = {}
        for row in (row for row in rows if row.worker):
            running.setdefault(row.worker, row)  # An older one is a tail, which has left the device.
        live = connection.execute(select(workers).where(workers.c.seen_at > Now() - seen_within_seconds))
        queues = {row.name: {gpu_queue(model) for model, cause in row.models.items() if not cause} for row in live}
        free = [name for name in queues if name not in running or running[name].yield_reason]
        lesser = [
            name for name, job in running.items() if name in queues and name not in free and job.priority != "high"
        ]
        # A load cannot be interrupted, and takes minutes.
        lesser.sort(key=lambda name: (running[name].phase == Phase.LOADING, -BROKER_PRIORITIES[running[name].priority]))
        available, asked = free + lesser, []
        for queue in (row.queue for row in rows if not row.worker):
            if worker := next((name for name in available if queue in queues[name]), None):
                available.remove(worker)
                asked += [running[worker]] if worker in lesser else []
        # Not waited for: a batch may be locking its jobs, and the next reconcile asks again.
        held = select(jobs.c.id).where(jobs.c.token.in_([job.token for job in asked])).with_for_update(skip_locked=True)
        ids = list(connection.scalars(held))
        connection.execute(update(jobs).where(jobs.c.id.in_(ids)).values(yield_reason="preempted"))
        return ids
