"""Caches the files that are made from a job's segments on request, because a player asks for each many times."""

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
# This limits the cache's total size. The newest file is kept even if it alone is larger.
MOST_BYTES = 4 << 30


class Previews:
    def __init__(self, folder: Path) -> None:
        folder.mkdir()
        self._folder = folder
        self._guard = threading.Lock()
        self._locks: WeakValueDictionary[str, threading.Semaphore] = WeakValueDictionary()

    def open(self, name: str, make: Callable[[Path], object]) -> BinaryIO:
        """Opens the cached file, and calls `make` to write it first if it is missing.

        `name` must differ whenever the content does. The open file stays readable even if `sweep` deletes it.
        """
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
