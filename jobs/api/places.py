"""Where waiting jobs stand in their queues."""

import time
from collections.abc import Sequence
from functools import lru_cache

from jobs.ledger.forecast import Pace, Place, pace_of, queue_places
from jobs.ledger.records import ASSEMBLE_QUEUE, Job, Phase
from jobs.runtime.services import Services


def places_of(services: Services, jobs: Sequence[Job]) -> dict[str, Place]:
    places: dict[str, Place] = {}
    waiting = [job for job in jobs if job.phase == Phase.WAITING and job.queue != ASSEMBLE_QUEUE]
    for queue in {job.queue for job in waiting}:
        in_queue = [job for job in waiting if job.queue == queue]
        places |= queue_places(services.db, queue, in_queue, _recent_pace(services, queue, int(time.monotonic())))
    return places


@lru_cache
def _recent_pace(services: Services, queue: str, _second: int) -> Pace:
    """It is for an estimate, and workers report no more often than this."""
    return pace_of(services.db, queue, services.settings.lease_seconds)
