"""Makes the broker and the workers agree with the database. Safe to run twice at once."""

import logging
from functools import partial
from queue import Empty

from celery import Celery

from jobs.attempt.services import Services
from jobs.errors import ServiceError
from jobs.ledger import messages, transitions
from jobs.ledger.installation import begin_reconcile, finish_reconcile
from jobs.tasks.app import TICK_QUEUE
from jobs.tasks.background import try_call
from jobs.tasks.dispatch import Dispatcher

log = logging.getLogger(__name__)


def reconcile(services: Services, dispatcher: Dispatcher) -> None:
    db, settings = services.db, services.settings
    steady_seconds = begin_reconcile(db, longest_gap=settings.lease_seconds * 2 / 3)
    # After a gap the database may have been down, so healthy workers get one lease in which to renew theirs.
    if steady_seconds >= settings.lease_seconds:
        for token in transitions.rescue_expired(db, settings.max_crashes):
            log.warning("Rescued the job of attempt %s, whose lease expired.", token)
            dispatcher.revoke(token)
    empty = [queue for queue in messages.queues_with_messages(db) if dispatcher.queue_length(queue) == 0]
    if lost := messages.lost_messages(db, empty, grace_seconds=min(5, settings.lease_seconds)):
        log.warning("Sending %d messages again.", len(lost))
        dispatcher.send(lost)
    dispatcher.dispatch()
    finish_reconcile(db)


def reconcile_on_ticks(app: Celery, services: Services, dispatcher: Dispatcher) -> None:
    """Has its own thread and connection, not a place in the pool, so that it never waits behind an assembly.

    Returns after a silence, since the connection may be dead without knowing it.
    """
    try:
        with app.connection_for_read() as connection, connection.SimpleQueue(TICK_QUEUE, no_ack=True) as ticks:
            while ticks.get(timeout=10):
                try_call(partial(reconcile, services, dispatcher))
    except Empty:
        return
    except Exception as error:
        raise ServiceError("broker", error) from error
