"""Repairs whatever a dead process or a lost message has left undone. Two runs at once do no harm."""

import logging

from jobs.ledger.batches.endings import close_ended_batches
from jobs.ledger.fleet import workers
from jobs.ledger.jobs import needs, transitions
from jobs.ledger.objects.installation import begin_reconcile, finish_reconcile
from jobs.runtime.services import Services
from jobs.tasks.dispatch import Dispatcher

FORGET_WORKER_SECONDS = 86_400

log = logging.getLogger(__name__)


def reconcile(services: Services, dispatcher: Dispatcher) -> None:
    db, settings = services.db, services.settings
    steady_seconds = begin_reconcile(db, longest_gap=settings.lease_seconds * 2 / 3)
    # After a gap the database may have been down, so healthy workers get one lease in which to renew theirs.
    if steady_seconds >= settings.lease_seconds:
        for job_id, token in transitions.rescue_expired(db, settings.max_crashes).items():
            log.warning("Job %s: rescued from attempt %s, whose lease expired.", job_id, token)
            dispatcher.broker.revoke(token)
        if gone := workers.silent_workers(db, FORGET_WORKER_SECONDS):
            dispatcher.forget_workers(gone)
    needs.break_circle(db)
    needs.release(db)
    close_ended_batches(db)
    dispatcher.withdraw_overdue()
    dispatcher.dispatch()
    finish_reconcile(db)
