"""Sends a job's message when a worker is free for it, and takes back the messages that nobody claims."""

import logging
from collections.abc import Collection

from jobs.errors import ServiceError
from jobs.ledger.db.database import Database
from jobs.ledger.fleet import dispatch, workers
from jobs.settings import Settings
from jobs.tasks.broker import Broker

# A worker that has missed three reports in a row gets no job.
REPORTS_MISSED = 3
# A free worker claims its message within milliseconds, or within a few seconds if its process is just starting.
CLAIM_SECONDS = 5

log = logging.getLogger(__name__)


class Dispatcher:
    def __init__(self, settings: Settings, db: Database) -> None:
        self.broker = Broker(settings)
        self._db = db
        self._live_seconds = (REPORTS_MISSED + 1) * settings.reconcile_seconds

    def dispatch(self) -> None:
        messages = dispatch.assign(self._db, self._live_seconds)
        for number, message in enumerate(messages):
            try:
                self.broker.send(message)
            except ServiceError:
                # Each further try could take seconds to fail. The next run decides on these jobs again.
                dispatch.withdraw(self._db, [later.token for later in messages[number:]], unsent=[message.token])
                raise

    def withdraw_overdue(self) -> None:
        """A message that stays unclaimed is lost, or its worker is. Its job and its slot become free again."""
        if overdue := dispatch.overdue_messages(self._db, CLAIM_SECONDS):
            # The inboxes are emptied while their slots are still full, so those get no new message meanwhile.
            # A message for a control worker's other slot may go too, and is then taken back by a later run.
            for worker in set(filter(None, overdue.values())):
                log.warning("Worker %s left its message unclaimed for %d s. Taking it back.", worker, CLAIM_SECONDS)
                self.broker.empty_inbox(worker)
            dispatch.withdraw(self._db, list(overdue), missed=list(overdue))

    def stop_sending_to(self, names: Collection[str]) -> None:
        """Takes these workers' slots away, and with them any job that they have not claimed yet."""
        dispatch.withdraw(self._db, workers.close_slots(self._db, names))

    def forget_workers(self, names: Collection[str]) -> None:
        dispatch.withdraw(self._db, workers.forget_workers(self._db, names))
        for name in names:
            self.broker.remove_inbox(name)

    def close(self) -> None:
        self.broker.close()
