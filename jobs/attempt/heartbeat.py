"""Renews the lease, reports progress, and notices a token that was voided or asked to yield."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from jobs.attempt.attempt import Attempt
from jobs.errors import ServiceError
from jobs.faults import fault_point
from jobs.ledger.jobs import transitions

log = logging.getLogger(__name__)


@contextmanager
def heartbeat(attempt: Attempt) -> Iterator[None]:
    done = threading.Event()
    attempt.new_thread("heartbeat", lambda: _beat(attempt, done)).start()
    try:
        yield
    finally:
        done.set()
        attempt.usage.publish()


def _beat(attempt: Attempt, done: threading.Event) -> None:
    db, settings = attempt.services.db, attempt.services.settings
    try:
        while not done.wait(settings.heartbeat_seconds):
            fault_point("heartbeat", job=attempt.job.id)
            attempt.usage.publish()
            try:
                lease = transitions.renew_lease(
                    db, attempt.token, settings.lease_seconds, attempt.progress, attempt.wait_reason
                )
            except ServiceError as error:
                # The attempt goes on, because an expired lease can be renewed until the job is rescued.
                log.warning("Job %s: no heartbeat. %s", attempt.job.id, error)
                continue
            if lease is None:
                # This stands in for a revoke that was lost, and starts the parent's deadline as that would.
                attempt.token_is_void = True
                attempt.flags.revoke(attempt.token)
                return
            if lease.must_yield:
                attempt.flags.ask_to_yield(attempt.token)
    except BaseException as error:
        attempt.fail_from_background(error)
