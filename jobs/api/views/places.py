"""Where waiting jobs stand in their queues, and why they wait."""

import time
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache

from jobs.ledger.fleet.forecast import Pace, Place, pace_of, queue_places, rivalry_for
from jobs.ledger.fleet.workers import Worker, live_workers
from jobs.ledger.jobs.records import Job, Phase
from jobs.ledger.owners.quotas import out_of_hours
from jobs.ledger.owners.terms import Owner, list_owners
from jobs.planning.kind import Stage
from jobs.rules.shares import Rivalry
from jobs.rules.stages import model_for
from jobs.runtime.services import Services
from jobs.tasks.readiness import why_unserved

# A rivalry is kept for a second, or for this many times as long as it took to read, because that grows with the queue.
KEPT_FOR_READS = 20

_rivalries: dict[tuple[Services, str], tuple[float, Rivalry]] = {}


def places_of(services: Services, jobs: Sequence[Job]) -> dict[str, Place]:
    """Returns, by id, the place of each of these jobs that waits for a GPU."""
    queues: defaultdict[tuple[str, str], list[Job]] = defaultdict(list)
    for job in (job for job in jobs if job.phase == Phase.WAITING and job.stage == Stage.RENDER):
        queues[job.plan.rendered_by, job.owner].append(job)
    places: dict[str, Place] = {}
    for (model_id, name), in_queue in queues.items():
        if not (owner := owner_named(services, name)).is_held:
            pace, rivalry = _recent_pace(services, model_id, _second()), recent_rivalry(services, model_id)
            places |= queue_places(services.db, model_id, owner, in_queue, pace, rivalry)
    return places


def wait_reason_of(services: Services, job: Job) -> str | None:
    """Adds to the cause of the job's last setback whatever keeps every worker from taking it now."""
    if job.phase != Phase.WAITING or job.token or job.stage == Stage.WAIT:
        return job.wait_reason
    workers = _recent_workers(services, _second())
    unserved = why_unserved(workers, job.stage, model_for(job.stage, job.plan.rendered_by))
    capped = _why_capped(owner_named(services, job.owner), job.stage, workers)
    if job.stage == Stage.EDIT and not (capped or unserved):
        capped = _why_behind(workers)
    setback = None if unserved and job.wait_reason and job.wait_reason in unserved else job.wait_reason
    return " ".join(filter(None, [setback, capped, unserved])) or None


def owner_named(services: Services, name: str) -> Owner:
    if name not in _recent_owners(services, second := _second()):
        _recent_owners.cache_clear()
    return _recent_owners(services, second)[name]


def recent_rivalry(services: Services, model_id: str) -> Rivalry:
    good_until, rivalry = _rivalries.get((services, model_id), (0, None))
    if rivalry is None or good_until < time.monotonic():
        began, second = time.monotonic(), _second()
        owners, pace = _recent_owners(services, second).values(), _recent_pace(services, model_id, second)
        rivalry = rivalry_for(services.db, model_id, owners, pace)
        _rivalries[services, model_id] = began + max(1, KEPT_FOR_READS * (time.monotonic() - began)), rivalry
    return rivalry


def _why_capped(owner: Owner, stage: Stage, workers: Sequence[Worker]) -> str | None:
    if stage == Stage.RENDER and owner.is_out_of_hours:
        return out_of_hours(owner)
    if owner.max_running is None or stage == Stage.ASSEMBLE:
        return None
    running = sum((job.owner, job.stage) == (owner.name, stage) for worker in workers for job in worker.jobs)
    held = f"It is held by {owner.name}'s `max_running` of {owner.max_running}."
    return held if running >= owner.max_running else None


def _why_behind(workers: Sequence[Worker]) -> str | None:
    """A film has no `queue_position`, so this says that it waits for its turn."""
    able = (worker for worker in workers if worker.role == "control" and not worker.why_off)
    are_busy = all(any(job.stage == Stage.EDIT for job in worker.jobs) for worker in able)
    return "Every control worker is making another film. Owners take turns, by their shares." if are_busy else None


def _second() -> int:
    """What is cached by this serves only estimates and explanations, and workers report no more often."""
    return int(time.monotonic())


@lru_cache(maxsize=1)
def _recent_workers(services: Services, _: int) -> list[Worker]:
    return live_workers(services.db, services.settings.lease_seconds)


@lru_cache(maxsize=1)
def _recent_owners(services: Services, _: int) -> dict[str, Owner]:
    return {owner.name: owner for owner in list_owners(services.db)}


@lru_cache
def _recent_pace(services: Services, model_id: str, _: int) -> Pace:
    return pace_of(services.db, model_id, services.settings.lease_seconds)
