"""Makes the broker and the workers agree with the database. Safe to run twice at once."""

import logging
import time

from jobs.ledger import messages, transitions
from jobs.ledger.batch_endings import close_ended_batches
from jobs.ledger.installation import begin_reconcile, finish_reconcile
from jobs.runtime.services import Services
from jobs.tasks.dispatch import Dispatcher

log = logging.getLogger(__name__)


def reconcile(services: Services, dispatcher: Dispatcher) -> None:
    db, settings = services.db, services.settings
    steady_seconds = begin_reconcile(db, longest_gap=settings.lease_seconds * 2 / 3)
    # After a gap the database may have been down, so healthy workers get one lease in which to renew theirs.
    if steady_seconds >= settings.lease_seconds:
        for job_id, token in transitions.rescue_expired(db, settings.max_crashes).items():
            log.warning("Job %s: rescued from attempt %s, whose lease expired.", job_id, token)
            dispatcher.revoke(token)
    close_ended_batches(db)
    empty = [queue for queue in messages.queues_with_messages(db) if dispatcher.queue_length(queue) == 0]
    if lost := messages.lost_messages(db, empty, grace_seconds=min(5, settings.lease_seconds)):
        log.warning("Sending %d messages again.", len(lost))
        dispatcher.send(lost)
    deadline = time.monotonic() + settings.reconcile_seconds
    while dispatcher.dispatch() and time.monotonic() < deadline:
        pass
    dispatcher.make_room()
    finish_reconcile(db)
