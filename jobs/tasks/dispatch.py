"""Sends to the broker. Tasks go by name, so a sender needs none of their code."""

import logging
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from jobs.errors import ServiceError
from jobs.faults import fault_point
from jobs.ledger import messages
from jobs.ledger.database import Database, in_chunks
from jobs.ledger.preemption import preempt
from jobs.ledger.records import ASSEMBLE_QUEUE, Message
from jobs.settings import Settings
from jobs.tasks.app import ASSEMBLE_TASK, RENDER_TASK, make_app

FEW_MESSAGES = 100

log = logging.getLogger(__name__)


class Dispatcher:
    def __init__(self, settings: Settings, db: Database) -> None:
        self._app = make_app(settings, publisher=True)
        self._db = db
        self._settings = settings

    def dispatch(self, job_id: str | None = None) -> int:
        """Sends the first due jobs that have no token, or only the one named. Returns how many."""
        self.send(minted := messages.mint_tokens(self._db, job_id))
        return len(minted)

    def send(self, batch: Iterable[Message]) -> None:
        for chunk in in_chunks(batch, messages.MOST_AT_ONCE):
            for message in chunk:
                self.send_task(
                    ASSEMBLE_TASK if message.queue == ASSEMBLE_QUEUE else RENDER_TASK,
                    args=[message.job_id],
                    task_id=message.token,
                    queue=message.queue,
                    priority=message.broker_priority,
                )
            messages.mark_sent(self._db, chunk)

    def make_room(self) -> None:
        """For urgent jobs that wait. A worker that has missed three reports does not count as idle."""
        for job_id in preempt(self._db, seen_within_seconds=4 * self._settings.reconcile_seconds):
            log.info("Job %s: asked to yield to a more urgent one.", job_id)

    def drop_stale(self, queue: str) -> None:
        """Empties a queue in which no job waits, as after a large batch's cancel, so that workers need not wade
        through it. A message that arrives meanwhile is lost, and sent again."""
        if self.queue_length(queue) > FEW_MESSAGES and queue not in messages.queues_with_messages(self._db):
            with _as_service_error(), self._app.pool.acquire(block=True) as connection:
                connection.default_channel.queue_purge(queue)

    def send_task(self, name: str, **options: Any) -> None:
        with _as_service_error():
            self._app.send_task(name, **options)

    def revoke(self, token: str) -> None:
        """Only for a token that is already void: workers take any other revoke for a cancel."""
        with _as_service_error():
            fault_point("revoke")
            self._app.control.revoke(token)

    def queue_length(self, queue: str) -> int:
        with _as_service_error(), self._app.pool.acquire(block=True) as connection:
            # Not passive: to Redis, an empty queue does not exist.
            return int(connection.default_channel.queue_declare(queue).message_count)

    def close(self) -> None:
        self._app.close()


@contextmanager
def _as_service_error() -> Iterator[None]:
    try:
        yield
    except Exception as error:  # Kombu lets the errors of its client libraries through.
        raise ServiceError("broker", error) from error
