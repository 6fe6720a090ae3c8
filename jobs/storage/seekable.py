"""A stored object as a file that can be read from any place."""

import io
from collections.abc import Callable
from typing import IO, Any

from jobs.storage.store import Store
from jobs.stored import StoredObject

READ_AHEAD_BYTES = 1 << 20


def open_object(store: Store, item: StoredObject, before_read: Callable[[], None]) -> IO[bytes]:
    """The file holds no connection open, and its checksum is not verified. `before_read` may raise."""
    return io.BufferedReader(_Ranges(store, item, before_read), READ_AHEAD_BYTES)


class _Ranges(io.RawIOBase):
    def __init__(self, store: Store, item: StoredObject, before_read: Callable[[], None]) -> None:
        self._store = store
        self._item = item
        self._before_read = before_read
        self._position = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = offset + {io.SEEK_SET: 0, io.SEEK_CUR: self._position, io.SEEK_END: self._item.size}[whence]
        return self._position

    def readinto(self, buffer: Any) -> int:
        self._before_read()
        stop = min(self._position + len(buffer), self._item.size)
        data = b"".join(self._store.read_range(self._item.key, self._position, stop)) if self._position < stop else b""
        buffer[: len(data)] = data
        self._position += len(data)
        return len(data)
