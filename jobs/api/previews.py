"""Keeps, for a while, files that are made from a job's segments on request. A player asks for one many times."""

import os
import threading
import time
import uuid
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO
from weakref import WeakValueDictionary

from jobs.errors import ServiceError

KEEP_SECONDS = 120
# Apart from the newest file.
MOST_BYTES = 4 << 30


class Previews:
    def __init__(self, folder: Path) -> None:
        folder.mkdir()
        self._folder = folder
        self._guard = threading.Lock()
        self._locks: WeakValueDictionary[str, threading.Semaphore] = WeakValueDictionary()

    def open(self, name: str, make: Callable[[Path], object]) -> BinaryIO:
        """`name` must tell the content. The file stays readable even if it is swept."""
        with self._guard:
            lock = self._locks.setdefault(name, threading.Semaphore())
        with lock:
            path = self._folder / f"{name}.preview"
            with suppress(FileNotFoundError):
                os.utime(path)
                return path.open("rb")
            draft = self._folder / uuid.uuid4().hex
            try:
                make(draft)
                file = draft.open("rb")
                draft.replace(path)
            except OSError as error:
                raise ServiceError("API's disk", error) from error
            finally:
                draft.unlink(missing_ok=True)
        self.sweep()
        return file

    def sweep(self) -> None:
        with self._guard:
            files = [(path.stat(), path) for path in self._folder.glob("*.preview")]
            kept = 0
            for stat, path in sorted(files, key=lambda file: -file[0].st_mtime):
                if stat.st_mtime < time.time() - KEEP_SECONDS or (kept and kept + stat.st_size > MOST_BYTES):
                    path.unlink()
                else:
                    kept += stat.st_size
