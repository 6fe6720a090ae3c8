"""What the threads of one attempt share: its job, its progress, and whether it must stop."""

import logging
import os
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager
from typing import TypeVar

from jobs.attempt.flags import Activity, Doing, Flags, StopReason
from jobs.attempt.usage import UsageMeter
from jobs.errors import DamagedObject, EngineFault, LongtakeError, ServiceError, describe
from jobs.faults import fault_point
from jobs.ledger.records import Job, Progress
from jobs.runtime.services import Services
from jobs.storage.keys import object_key
from jobs.storage.store import Chunk
from jobs.stored import Kind, StoredObject

T = TypeVar("T")

POLL_SECONDS = 0.02
MAX_PAUSE_SECONDS = 2

log = logging.getLogger(__name__)


class Stopped(LongtakeError):
    def __init__(self, reason: StopReason) -> None:
        super().__init__(f"Stopped: {reason}.")
        self.reason = reason


class Rewind(LongtakeError):
    """This segment's objects are damaged; those before it are good."""

    def __init__(self, segment: int, cause: str) -> None:
        super().__init__(cause)
        self.segment = segment


class Attempt:
    def __init__(self, services: Services, flags: Flags, job: Job, token: str) -> None:
        self.services = services
        self.flags = flags
        self.job = job
        self.token = token
        # The heartbeat reports these three.
        self.usage = UsageMeter(flags)
        self.progress = Progress()
        self.wait_reason: str | None = None
        # Set when the work has ended, however: a background thread that is left over must give up.
        self.over = threading.Event()
        self.failure: LongtakeError | None = None
        self._doing: Doing = "working"
        # The one that a stop or a failure interrupts.
        self.main_thread = threading.current_thread()

    def announce(self, doing: Doing) -> None:
        """Tells the parent process which deadline applies, and whom to blame if this process dies."""
        self._doing = doing
        job = self.job
        self.flags.announce(Activity(os.getpid(), job.id, self.token, job.plan.model, job.low_memory, doing))

    @contextmanager
    def doing(self, doing: Doing) -> Iterator[None]:
        before = self._doing
        self.announce(doing)
        try:
            yield
        finally:
            self.announce(before)

    @contextmanager
    def waiting(self) -> Iterator[None]:
        with self.doing("waiting"), self.usage.busy(False):
            yield

    def check(self) -> None:
        """Raises if the calling thread must stop. Background threads go on during a yield, to save what there is."""
        if threading.current_thread() is not self.main_thread:
            if self.over.is_set():
                raise Stopped(StopReason.REVOKED)
            return
        reason = self.flags.stop_reason(self.token)
        if self.failure is not None and reason != StopReason.REVOKED:
            raise self.failure
        if reason is not None:
            raise Stopped(reason)

    def show_life(self) -> None:
        """A `check` that also tells the parent process that the work has moved on."""
        self.check()
        self.flags.show_life(self.token)

    def fail_from_background(self, error: BaseException) -> None:
        if not isinstance(error, LongtakeError):
            log.error("Job %s: a background thread failed.", self.job.id, exc_info=error)
            error = EngineFault(f"The {threading.current_thread().name} thread failed: {describe(error)}")
        self.failure = self.failure or error

    def patiently(self, call: Callable[[], T]) -> T:
        """Repeats a call to a service while that is unavailable, within a bound."""
        deadline, pause = None, 0.1
        while True:
            try:
                result = call()
                self.wait_reason = None
                return result
            except ServiceError as error:
                deadline = deadline or time.monotonic() + self.services.settings.service_retry_seconds
                if time.monotonic() >= deadline:
                    raise
                self.wait_reason = describe(error)
                log.warning("Job %s waits. %s", self.job.id, error)
            for _ in range(round(pause / POLL_SECONDS)):
                self.show_life()
                time.sleep(POLL_SECONDS)
            pause = min(2 * pause, MAX_PAUSE_SECONDS)

    def result_of(self, future: Future[T]) -> T:
        while wait([future], POLL_SECONDS).not_done:
            self.check()
        return future.result()

    def fenced(self, transition: Callable[[], bool]) -> None:
        if not self.patiently(transition):
            raise Stopped(StopReason.REVOKED)

    def upload(self, kind: Kind, numbers: tuple[int, ...], chunks: Callable[[], Iterable[Chunk]]) -> StoredObject:
        """A retry writes the same bytes under the same key, so it cannot matter which of the tries lands last."""

        def write() -> StoredObject:
            fault_point("upload", job=self.job.id, kind=kind, segment=numbers[0] if numbers else None)
            key = object_key(self.services.installation, self.job.id, self.token, kind, *numbers)
            return self.services.store.write(key, self._watched(chunks()))

        return self.patiently(write)

    def download(self, item: StoredObject, consume: Callable[[Iterator[bytes]], T]) -> T:
        def read() -> T:
            try:
                return consume(self._watched(self.services.store.read(item)))
            except DamagedObject:
                self.services.check_marker()
                raise

        return self.patiently(read)

    def _watched(self, chunks: Iterable[T]) -> Iterator[T]:
        for chunk in chunks:
            self.show_life()
            yield chunk
