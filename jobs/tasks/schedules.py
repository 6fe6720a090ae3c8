"""Turns a schedule's due times into batches. Safe to run in any number of processes at once."""

import logging
from functools import partial

from jobs.errors import InvalidRequest, QueueFull, describe
from jobs.faults import fault_point
from jobs.ledger.batches import schedules
from jobs.ledger.batches.revisions import NewBatch
from jobs.ledger.batches.schedules import Run, Schedule
from jobs.ledger.fleet.load import check_room
from jobs.ledger.owners.quotas import check_quotas
from jobs.runtime.background import try_call
from jobs.runtime.services import Services

log = logging.getLogger(__name__)


def fire_due_schedules(services: Services) -> None:
    for schedule_id in schedules.due_schedule_ids(services.db):
        # Catch each schedule's errors separately, so that a broken schedule does not hold up the others.
        try_call(partial(_fire_by_id, services, schedule_id))


def fire(services: Services, schedule: Schedule, now: float) -> None:
    """Handles all of the schedule's due times up to `now`. Only the last of them can make a batch."""
    first, times = schedule.next_run_at, schedule.times
    if first is None or first > now:
        return
    due, batch = times.latest(first, now), None
    missed = (
        f"Beat or the control worker was down at every due time from this one until {times.local(due):%Y-%m-%d %H:%M}."
    )
    runs = [Run(first, "skipped", missed)] if first < due else []
    if now - due > services.settings.schedule_grace_seconds and schedule.catch_up == "skip":
        runs.append(Run(due, "skipped", "Beat or the control worker was down at that time, and `catch_up` is skip."))
    elif schedule.overlap == "skip" and (busy := schedules.unfinished_batch(services.db, schedule.id)):
        runs.append(Run(due, "skipped", f"An earlier run, {busy}, is unfinished, and `overlap` is skip."))
    else:
        run, batch = plan_run(services, schedule, due)
        runs.append(run)
    fault_point("schedule.firing", schedule=schedule.id)
    record = partial(schedules.record_runs, services.db, schedule, next_run_at=next(times.after(now), None))
    try:
        is_recorded = record(runs, batch)
    except QueueFull as error:
        runs[-1] = Run(due, "failed", describe(error))
        is_recorded = record(runs, None)
    if is_recorded:
        log.info("Schedule %s: %s. %s", schedule.id, runs[-1].status, runs[-1].message or "")


def plan_run(services: Services, schedule: Schedule, due: float) -> tuple[Run, NewBatch | None]:
    try:
        adding = schedule.snapshot.batch.job_count + bool(schedule.snapshot.batch.film)
        check_room(services.db, adding, services.settings.max_queued_jobs)
        check_quotas(services.db, schedule.owner, adding)
        planned = schedule.snapshot.plan(services.catalog, services.settings)
    except (InvalidRequest, QueueFull) as error:
        return Run(due, "failed", describe(error)), None
    name = f"{schedule.name[:180]} {schedule.times.local(due):%Y-%m-%d %H.%M}"
    batch = schedule.snapshot.batch
    new = NewBatch(planned, name, schedule_id=schedule.id, webhook_url=batch.webhook_url, owner=schedule.owner)
    return Run(due, "submitted"), new


def _fire_by_id(services: Services, schedule_id: str) -> None:
    if schedule := schedules.find_schedule(services.db, schedule_id):
        fire(services, schedule, services.db.now())
