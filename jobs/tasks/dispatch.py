"""Sends to the broker. Tasks go by name, so a sender needs none of their code."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from jobs.errors import ServiceError
from jobs.faults import fault_point
from jobs.ledger import messages
from jobs.ledger.database import Database
from jobs.ledger.records import ASSEMBLE_QUEUE, Message
from jobs.settings import Settings
from jobs.tasks.app import ASSEMBLE_TASK, RENDER_TASK, make_app


class Dispatcher:
    def __init__(self, settings: Settings, db: Database) -> None:
        self._app = make_app(settings, publisher=True)
        self._db = db

    def dispatch(self, job_id: str | None = None) -> None:
        """Sends every due job that has no token, or only the one named."""
        self.send(messages.mint_tokens(self._db, job_id))

    def send(self, batch: Iterable[Message]) -> None:
        for message in batch:
            self.send_task(
                ASSEMBLE_TASK if message.queue == ASSEMBLE_QUEUE else RENDER_TASK,
                args=[message.job_id],
                task_id=message.token,
                queue=message.queue,
                priority=message.broker_priority,
            )
            messages.mark_sent(self._db, message)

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
