"""Ends a rented worker's process once it is idle or broken. This depends on no service, so no outage can hold it up."""

import logging
import math
import os
import shutil
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NoReturn

import psutil

from jobs.attempt.flags import Flags
from jobs.rules.departure import Lull, why_leave
from jobs.runtime.background import try_call
from jobs.settings import Settings

ROUND_SECONDS = 0.1
# A shutdown has LONGTAKE_STOP_SECONDS to save its job, and this long for the rest.
EXIT_SECONDS = 10

log = logging.getLogger(__name__)


class Departure:
    def __init__(self, settings: Settings, idle_seconds: float | None) -> None:
        self._settings = settings
        self._idle_seconds = math.inf if idle_seconds is None else idle_seconds
        self.is_planned = idle_seconds is not None or settings.leave_at is not None
        # The worker sets these two, once it runs.
        self.flags: Flags | None = None
        self.unneeded_at = -math.inf
        self._worked_at, self._progress = time.monotonic(), (0.0, 0)
        self._why: str | None = None
        if self.is_planned:
            threading.Thread(target=self._watch, name="departure", daemon=True).start()

    @contextmanager
    def downloading_to(self, folder: Path) -> Iterator[None]:
        """A download counts as work for as long as its folder grows."""
        done = threading.Event()

        def watch() -> None:
            size = _bytes_in(folder)
            while not done.wait(self._settings.reconcile_seconds):
                if size != (size := _bytes_in(folder)):
                    self._worked_at = time.monotonic()

        if self.is_planned:
            threading.Thread(target=watch, name="download", daemon=True).start()
        try:
            yield
        finally:
            done.set()
            self._worked_at = time.monotonic()

    def _watch(self) -> None:
        while self._why is None:
            time.sleep(ROUND_SECONDS)
            try_call(self._look)
        log.info("Leaving. %s", self._why)
        os.kill(os.getpid(), signal.SIGTERM)
        time.sleep(self._settings.stop_seconds + EXIT_SECONDS)
        exit_at_once()

    def _look(self) -> None:
        settings, now, activities, setbacks = self._settings, time.monotonic(), [], 0
        # The clock must run on even if the worker's disk has failed.
        with suppress(OSError, ValueError):
            if self.flags:
                activities, setbacks = list(self.flags.activities()), len(self.flags.setbacks())
                # A short job can come and go between two looks, and a large input is fetched while its job is waiting.
                if self._progress != (progress := (self.flags.usage().job_seconds, self.flags.last_download())):
                    self._worked_at, self._progress = now, progress
        if any(activity.doing != "waiting" for activity in activities):
            self._worked_at = now
        is_unneeded = not activities and self.unneeded_at > max(self._worked_at, now - settings.lease_seconds)
        lull = Lull(now - self._worked_at, is_unneeded, setbacks)
        self._why = why_leave(lull, self._idle_seconds, settings.service_retry_seconds)
        if settings.leave_at is not None and time.time() >= settings.leave_at:
            self._why = "Its share of the budget is used."


def exit_at_once(scratch: Path | None = None) -> NoReturn:
    """The status is 0, so that no supervisor starts the worker again."""
    for child in psutil.Process().children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            child.kill()
    if scratch:
        shutil.rmtree(scratch, ignore_errors=True)
    os._exit(0)


def _bytes_in(folder: Path) -> int:
    """It counts blocks, because a download may give a file its whole length at the start."""
    total = 0
    for path in folder.rglob("*"):
        with suppress(OSError):
            total += 512 * path.lstat().st_blocks
    return total
