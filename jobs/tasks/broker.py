"""Talks to the broker. Tasks are sent by name, so a sender needs none of their code."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from urllib.parse import urlsplit

from redis import Redis, ResponseError

from jobs.errors import ServiceError
from jobs.faults import fault_point
from jobs.ledger.jobs.records import Message
from jobs.settings import Settings
from jobs.tasks.app import SOCKET_SECONDS, TICK_QUEUE, inbox_of, make_app, task_of
from jobs.tasks.redis_tls import TLS_ADVICE, redis_connection


class Broker:
    def __init__(self, settings: Settings) -> None:
        self._app = make_app(settings, publisher=True)
        self._settings = settings

    def send(self, message: Message) -> None:
        with _as_service_error():
            fault_point("publish", job=message.job_id, worker=message.worker, token=message.token)
            # The worker declares its own inbox. Declaring it here too would cost a round trip for each new worker.
            route = {"queue": inbox_of(message.worker), "declare": []}
            self._app.send_task(task_of(message.stage), args=[message.job_id], task_id=message.token, **route)

    def send_tick(self, queue: str) -> None:
        with _as_service_error():
            self._app.send_task("longtake.tick", queue=queue)

    def revoke(self, token: str) -> None:
        """The token must be void already, because workers take any other revoke for a cancel."""
        with _as_service_error():
            fault_point("revoke")
            self._app.control.revoke(token)

    def check(self) -> None:
        """Raises if the broker does not answer."""
        self.queue_length(TICK_QUEUE)

    def is_redis_cluster(self) -> bool:
        # The client is made here, because Kombu's own cannot even connect to most databases of a cluster.
        config = redis_connection(self._settings)
        url = urlsplit(config["broker_url"])._replace(path="", query="").geturl()
        options = config.get("broker_use_ssl", {}) | {"socket_timeout": SOCKET_SECONDS, "retry": None}
        with _as_service_error(), Redis.from_url(url, **options) as client:
            try:
                return bool(client.info("cluster").get("cluster_enabled"))
            except ResponseError:  # A restricted user may not ask.
                return False

    def queue_length(self, queue: str) -> int:
        with self._channel() as channel:
            # A passive declare would raise, because to Redis an empty queue does not exist.
            return int(channel.queue_declare(queue).message_count)

    def empty_inbox(self, worker: str) -> None:
        with self._channel() as channel:
            channel.queue_purge(inbox_of(worker))

    def remove_inbox(self, worker: str) -> None:
        self._remove_queue(inbox_of(worker))

    def close(self) -> None:
        self._app.close()

    def _remove_queue(self, name: str) -> None:
        """Also removes the binding that its consumer declared, which Redis would keep for ever."""
        with self._channel() as channel:
            queue = self._app.amqp.queues[name](channel)
            # Kombu deletes only the bindings that this process has declared.
            queue.declare()
            queue.delete()

    @contextmanager
    def _channel(self) -> Iterator[Any]:
        with _as_service_error(), self._app.pool.acquire(block=True) as connection:
            yield connection.default_channel


@contextmanager
def _as_service_error() -> Iterator[None]:
    try:
        yield
    except Exception as error:  # Kombu lets the errors of its client libraries through.
        raise broker_error(error) from error


def broker_error(error: Exception) -> ServiceError:
    unverified = "CERTIFICATE_VERIFY_FAILED" in str(error)
    return ServiceError("broker", f"{str(error).rstrip('.')}. {TLS_ADVICE}" if unverified else error)
