"""Where waiting jobs stand in their queues."""

import time
from collections.abc import Sequence
from functools import lru_cache

from jobs.ledger.forecast import Pace, Place, pace_of, queue_places
from jobs.ledger.records import Job, Phase
from jobs.rules.stages import Stage
from jobs.runtime.services import Services


def places_of(services: Services, jobs: Sequence[Job]) -> dict[str, Place]:
    """Returns, by id, the place of each of these jobs that waits for a GPU."""
    places: dict[str, Place] = {}
    waiting = [job for job in jobs if job.phase == Phase.WAITING and job.stage == Stage.RENDER]
    for model_id in {job.plan.model for job in waiting}:
        in_queue = [job for job in waiting if job.plan.model == model_id]
        places |= queue_places(services.db, model_id, in_queue, _recent_pace(services, model_id, int(time.monotonic())))
    return places


@lru_cache
def _recent_pace(services: Services, model_id: str, _second: int) -> Pace:
    """The pace is read once a second. It serves only an estimate, and workers report no more often than that."""
    return pace_of(services.db, model_id, services.settings.lease_seconds)
