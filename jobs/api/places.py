"""Where waiting jobs stand in their queues, and why they wait."""

import time
from collections.abc import Sequence
from functools import lru_cache

from jobs.ledger.forecast import Pace, Place, pace_of, queue_places
from jobs.ledger.records import Job, Phase
from jobs.ledger.workers import Worker, live_workers
from jobs.rules.stages import Stage, model_for
from jobs.runtime.services import Services
from jobs.tasks.readiness import why_unserved


def places_of(services: Services, jobs: Sequence[Job]) -> dict[str, Place]:
    """Returns, by id, the place of each of these jobs that waits for a GPU."""
    places: dict[str, Place] = {}
    waiting = [job for job in jobs if job.phase == Phase.WAITING and job.stage == Stage.RENDER]
    for model_id in {job.plan.model for job in waiting}:
        in_queue = [job for job in waiting if job.plan.model == model_id]
        places |= queue_places(services.db, model_id, in_queue, _recent_pace(services, model_id, int(time.monotonic())))
    return places


def wait_reason_of(services: Services, job: Job) -> str | None:
    """Adds to the cause of the job's last setback whatever keeps every worker from taking it now."""
    if job.phase != Phase.WAITING or job.token or job.stage == Stage.WAIT:
        return job.wait_reason
    workers = _recent_workers(services, int(time.monotonic()))
    unserved = why_unserved(workers, job.stage, model_for(job.stage, job.any_plan.model))
    if unserved and job.wait_reason and job.wait_reason in unserved:
        return unserved
    return " ".join(filter(None, [job.wait_reason, unserved])) or None


@lru_cache(maxsize=1)
def _recent_workers(services: Services, _second: int) -> list[Worker]:
    return live_workers(services.db, services.settings.lease_seconds)


@lru_cache
def _recent_pace(services: Services, model_id: str, _second: int) -> Pace:
    """The pace is read once a second. It serves only an estimate, and workers report no more often than that."""
    return pace_of(services.db, model_id, services.settings.lease_seconds)
