"""Kombu's filesystem transport, for a machine without Redis.

The stock one lets a consumer read a half-written message, ignores priority, reorders a burst, and idles between tasks.
"""

import os
import time
import uuid
from contextlib import suppress
from pathlib import Path
from queue import Empty
from typing import Any

from kombu.transport import filesystem
from kombu.utils.json import dumps, loads

from jobs.tasks.queue_order import LastUsedFirst


class Channel(filesystem.Channel):  # type: ignore[misc]
    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._order = LastUsedFirst()

    def _put(self, queue: str, payload: dict[str, Any], **_: Any) -> None:
        priority = self._get_message_priority(payload)
        draft = Path(self.data_folder_out, f"{priority}_{time.time_ns()}_{uuid.uuid4().hex}")
        draft.write_text(dumps(payload))
        draft.rename(f"{draft}.{queue}.msg")

    def _get(self, queue: str, **_: Any) -> Any:
        return self._take([queue])[0]

    def _get_many(self, queues: list[str], **_: Any) -> None:
        if set(queues) != set(self._order.items):
            self._order.update(list(dict.fromkeys(queues)))
        message, queue = self._take(self._order.items)
        self.connection._deliver(message, self._order.rotate(queue))

    def _take(self, queues: list[str]) -> tuple[Any, str]:
        """By priority, then by the order of the queues, then by age, as on Redis."""
        ranks = {f"{queue}.msg": rank for rank, queue in enumerate(queues)}
        names = (name.partition(".") for name in os.listdir(self.data_folder_in))  # noqa: PTH208 - far faster.
        for _, rank, stem in sorted((stem[0], ranks[rest], stem) for stem, _, rest in names if rest in ranks):
            with suppress(FileNotFoundError):
                path = Path(self.data_folder_in, f"{stem}.{queues[rank]}.msg")
                text = path.read_text()
                path.unlink()  # Succeeds for one consumer only.
                return loads(text), queues[rank]
        raise Empty


class Transport(filesystem.Transport):  # type: ignore[misc]
    Channel = Channel

    def drain_events(self, connection: Any, timeout: float | None = None) -> None:
        # Celery acknowledges a finished task only between these calls, and takes no other until it has.
        busy = any(not channel.qos.can_consume() for channel in self.channels)
        super().drain_events(connection, timeout=self.polling_interval if busy else timeout)
