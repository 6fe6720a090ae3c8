"""Encodes, uploads and commits on one background thread, in order, while the device goes on."""

import threading
from collections import deque
from collections.abc import Callable

from jobs.attempt.attempt import POLL_SECONDS, Attempt
from jobs.errors import StopReason

# The renderer waits while more writes than this are unfinished, so a slow storage costs time and never memory.
MAX_UNFINISHED = 2
# A spot machine's notice is short, and SIGTERM must end the worker within 10 s.
FLUSH_SECONDS = 7


class Writer:
    def __init__(self, attempt: Attempt) -> None:
        self._attempt = attempt
        self._unfinished: deque[Callable[[], None]] = deque()
        self._changed = threading.Condition()
        self._closed = False
        attempt.new_thread("writer", self._run).start()

    def submit(self, write: Callable[[], None]) -> None:
        """Takes the write first and waits afterwards, so that a yield still saves it."""
        with self._changed:
            if not self._closed:
                self._unfinished.append(write)
                self._changed.notify_all()
        self._wait_until(MAX_UNFINISHED)

    def wait_until_written(self) -> None:
        self._wait_until(0)

    def finish(self) -> None:
        try:
            self.wait_until_written()
        finally:
            self.close()

    def close(self) -> None:
        """Gives the unfinished writes some time, since they are good whatever went wrong, unless the token is void.
        A write that hangs is left behind, and the fence keeps it from landing."""
        if self._attempt.stop_reason() != StopReason.REVOKED:
            with self._changed:
                self._changed.wait_for(lambda: not self._unfinished, FLUSH_SECONDS)
        self._refuse_more()

    def _wait_until(self, unfinished: int) -> None:
        if len(self._unfinished) > unfinished:
            with self._attempt.waiting(), self._changed:
                while not self._changed.wait_for(lambda: len(self._unfinished) <= unfinished, POLL_SECONDS):
                    self._attempt.check()
        # A failure empties the queue, which must not pass for success.
        if self._attempt.failure is not None:
            raise self._attempt.failure

    def _run(self) -> None:
        try:
            while self._write_next():
                pass
        except BaseException as error:
            self._attempt.fail_from_background(error)
            self._refuse_more()

    def _write_next(self) -> bool:
        with self._changed:
            self._changed.wait_for(lambda: self._unfinished or self._closed)
            if self._closed:
                return False
            write = self._unfinished[0]
        write()
        with self._changed:
            if not self._closed:
                self._unfinished.popleft()
                self._changed.notify_all()
        return True

    def _refuse_more(self) -> None:
        with self._changed:
            self._closed = True
            self._unfinished.clear()
            self._changed.notify_all()
