"""Caches the files that are made from a job's segments on request, because a player asks for each many times."""

import asyncio
import os
import threading
import time
import uuid
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import BinaryIO
from weakref import WeakValueDictionary

from anyio import to_thread

from jobs.api.rooms import PreviewRoom
from jobs.runtime.disk import on_disk

KEEP_SECONDS = 120
GIVE_WAY_SECONDS = 0.02
# This limits the cache's total size. The newest file is kept even if it alone is larger.
MOST_BYTES = 4 << 30

# This writes a preview to a path. It must call the function often, which raises once nobody wants the preview.
Make = Callable[[Path, Callable[[], None]], object]


class Previews:
    def __init__(self, folder: Path) -> None:
        folder.mkdir()
        self._folder = folder
        self._guard = threading.Lock()
        self._locks: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    async def open(self, name: str, room: PreviewRoom, make: Make) -> BinaryIO:
        """Opens the cached file, and has `make` write it in the room first if it is missing.

        `name` must differ whenever the content does. The open file stays readable even if `sweep` deletes it.
        """
        path = self._folder / f"{name}.preview"
        if file := _cached(path):
            return file
        abandoned, routes = threading.Event(), to_thread.current_default_thread_limiter()

        def between_segments() -> None:
            if abandoned.is_set():
                raise InterruptedError("The client has left.")
            # A join keeps the interpreter busy, so it gives way to the routes, which are all short.
            if routes.borrowed_tokens:
                time.sleep(GIVE_WAY_SECONDS)

        try:
            with room.seat():
                async with self._locks.setdefault(name, asyncio.Lock()):
                    return _cached(path) or await room.run(partial(self._make, path, make, between_segments))
        finally:
            abandoned.set()

    def has_any(self, prefix: str) -> bool:
        return any(path.name.startswith(prefix) for path in self._folder.iterdir())

    def _make(self, path: Path, make: Make, check: Callable[[], None]) -> BinaryIO:
        draft = self._folder / uuid.uuid4().hex
        with on_disk("API"):
            try:
                make(draft, check)
                file = draft.open("rb")
                draft.replace(path)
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


def _cached(path: Path) -> BinaryIO | None:
    with suppress(FileNotFoundError):
        os.utime(path)
        return path.open("rb")
    return None
