"""How much a worker's device has worked. The child process measures it, and the parent reports it."""

import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from jobs.attempt.flags import Flags
from jobs.errors import ServiceError
from jobs.ledger.jobs.records import Usage

SHARE_WINDOW_SECONDS = 60


class UsageMeter:
    def __init__(self, flags: Flags, job_seconds: Callable[[], float]) -> None:
        """Each attempt has a meter, which goes on from the totals of the attempt before. `job_seconds` gives the device
        time that this attempt has added to its job."""
        self._flags = flags
        self._totals = flags.usage()
        self._published = self._totals.busy_seconds
        self._job_seconds, self._earlier_job_seconds = job_seconds, self._totals.job_seconds
        self._busy_since: float | None = None
        self._lock = threading.Lock()

    @contextmanager
    def busy(self, busy: bool = True) -> Iterator[None]:
        before = self._set_busy(busy)
        try:
            yield
        finally:
            self._set_busy(before)

    def add_step(self, model_id: str, seconds: float) -> None:
        with self._lock:
            steps, total = self._totals.steps.get(model_id, (0, 0))
            self._totals.steps[model_id] = steps + 1, total + seconds

    def publish(self) -> None:
        with self._lock, suppress(ServiceError):
            self._settle()
            # Publish only when the total has grown. A heartbeat can outlive its attempt, and must not overwrite the
            # next attempt's figures.
            if self._totals.busy_seconds > self._published:
                self._totals.job_seconds = self._earlier_job_seconds + self._job_seconds()
                self._flags.publish_usage(self._totals)
                self._published = self._totals.busy_seconds

    def _set_busy(self, busy: bool) -> bool:
        with self._lock:
            self._settle()
            before, self._busy_since = self._busy_since is not None, time.monotonic() if busy else None
            return before

    def _settle(self) -> None:
        if self._busy_since is not None:
            now = time.monotonic()
            self._totals.busy_seconds += now - self._busy_since
            self._busy_since = now


class RecentShare:
    def __init__(self) -> None:
        self._samples: deque[tuple[float, float]] = deque([(time.monotonic(), 0)])

    def added_to(self, usage: Usage) -> Usage:
        now = time.monotonic()
        while len(self._samples) > 1 and self._samples[1][0] < now - SHARE_WINDOW_SECONDS:
            self._samples.popleft()
        then, busy_then = self._samples[0]
        self._samples.append((now, usage.busy_seconds))
        return usage.model_copy(update={"busy_share": min(1, (usage.busy_seconds - busy_then) / max(now - then, 1))})
