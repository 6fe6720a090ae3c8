"""What the threads of one attempt share: its job, its progress, and whether it must stop."""

import logging
import os
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager
from dataclasses import replace
from typing import TypeVar

from jobs.attempt.flags import Activity, Doing, Flags
from jobs.attempt.usage import UsageMeter
from jobs.errors import (
    DamagedObject,
    DiskFault,
    EngineFault,
    FencedOut,
    LongtakeError,
    ServiceError,
    Stopped,
    StopReason,
    describe,
    full_disk_behind,
)
from jobs.faults import fault_point
from jobs.ledger.jobs.records import Job, Progress
from jobs.ledger.jobs.transitions import add_warnings
from jobs.logs import label_this_thread
from jobs.planning.video.plan import VideoPlan
from jobs.runtime.disk import as_size, free_bytes
from jobs.runtime.marker import read_marker
from jobs.runtime.services import Services
from jobs.storage.keys import object_key
from jobs.storage.store import Chunk
from jobs.stored import Kind, StoredObject

T = TypeVar("T")

POLL_SECONDS = 0.02
MAX_PAUSE_SECONDS = 2

log = logging.getLogger(__name__)


class Attempt:
    def __init__(self, services: Services, flags: Flags, job: Job, token: str) -> None:
        self.services = services
        self.flags = flags
        self.job = job
        self.token = token
        # The heartbeat reports these three.
        self.usage = UsageMeter(flags, lambda: max(0, self.progress.gpu_seconds - job.gpu_seconds))
        self.progress = Progress()
        self.wait_reason: str | None = None
        # This is set when the work has ended in any way, so that a background thread that is left over gives up.
        self.over = threading.Event()
        self.failure: LongtakeError | None = None
        # The heartbeat sets this when it finds that the job has been taken from this attempt.
        self.token_is_void = False
        # This is true once the attempt has freed its slot before its end.
        self.asked_ahead = False
        self.activity = Activity(os.getpid(), job.id, token, job.stage, job.plan.label, job.low_memory)
        self._warned_of: set[str] = set()
        # A stop or a failure interrupts this thread, and lets the others go on.
        self._main_thread = threading.current_thread()

    @property
    def finishing(self) -> bool:
        return self.activity.finishing

    @property
    def video_plan(self) -> VideoPlan:
        return self.job.plan_as(VideoPlan)

    def announce(self, doing: Doing) -> None:
        """Tells the parent process which deadline applies, and whom to blame if this process dies."""
        self.activity = replace(self.activity, doing=doing)
        self.flags.announce(self.activity)

    def mark_finishing(self) -> None:
        """Tells the parent process that only the last writes are left, which run beside the next job."""
        finishing = replace(self.activity, finishing=True)
        self.flags.announce(finishing)
        self.activity = finishing

    def need_disk(self, count: int) -> None:
        """Gives the job back at once unless this much is free. It then goes only to a worker that has the room."""
        self.activity = replace(self.activity, disk_bytes=count)
        if count and count > (free := free_bytes(self.flags.folder, "worker")):
            cause = f"the job needs {as_size(count)}, and {as_size(free)} are free in LONGTAKE_DATA_DIR."
            raise DiskFault("worker", f"{cause} It waits for a worker that has the room.")

    def hand_over_to(self, thread: threading.Thread) -> None:
        self._main_thread = thread

    def new_thread(self, name: str, call: Callable[[], object]) -> threading.Thread:
        """The thread's log lines carry this job's id, even after the process has gone on to the next job."""

        def run() -> None:
            label_this_thread(self.job.id)
            call()

        return threading.Thread(target=run, name=name, daemon=True)

    def stop_reason(self) -> StopReason | None:
        return StopReason.REVOKED if self.token_is_void else self.flags.stop_reason(self.token)

    @contextmanager
    def doing(self, doing: Doing) -> Iterator[None]:
        before = self.activity.doing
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
        if threading.current_thread() is not self._main_thread:
            if self.over.is_set():
                raise Stopped(StopReason.REVOKED)
            return
        reason = self.stop_reason()
        if self.failure is not None and reason != StopReason.REVOKED:
            raise self.failure
        if reason is not None:
            raise Stopped(reason)

    def show_life(self) -> None:
        """A `check` that also tells the parent process that the work has moved on."""
        self.check()
        self.flags.show_life(self.token)

    def fail_from_background(self, error: BaseException) -> None:
        if not isinstance(error, LongtakeError) and (cause := full_disk_behind(error)):
            error = DiskFault("worker", cause)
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
            except DiskFault:
                raise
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
        """Makes a transition that the token guards, and stops the attempt if the token is void."""
        if not self.patiently(transition):
            raise FencedOut

    def warn(self, warnings: Iterable[str]) -> None:
        """Tells the job of what only a worker can find out."""
        if new := [warning for warning in warnings if warning not in self._warned_of]:
            self.fenced(lambda: add_warnings(self.services.db, self.token, new))
            self._warned_of.update(new)

    def upload(self, kind: Kind, numbers: tuple[int, ...], chunks: Callable[[], Iterable[Chunk]]) -> StoredObject:
        """A retry writes the same bytes under the same key, so it cannot matter which of the tries lands last."""

        def write() -> StoredObject:
            fault_point("upload", job=self.job.id, kind=kind, segment=numbers[0] if numbers else None)
            key = object_key(self.services.installation, self.job.id, self.token, kind, *numbers)
            return self.services.store.write(key, self._watched(chunks()))

        return self.patiently(write)

    def download(self, item: StoredObject, consume: Callable[[Iterator[bytes]], T]) -> T:
        def chunks() -> Iterator[bytes]:
            for chunk in self._watched(self.services.store.read(item)):
                self.flags.note_download()
                yield chunk

        def read() -> T:
            try:
                return consume(chunks())
            except DamagedObject:
                read_marker(self.services)
                raise

        return self.patiently(read)

    def _watched(self, chunks: Iterable[T]) -> Iterator[T]:
        for chunk in chunks:
            self.show_life()
            yield chunk
