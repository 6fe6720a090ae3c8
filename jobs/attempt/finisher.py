"""The thread that makes an attempt's last writes, while the device goes on to the next job."""

import threading
from collections.abc import Callable

from jobs.attempt.attempt import POLL_SECONDS, Attempt


class Finisher:
    """A worker's child process has one. It finishes one attempt at a time, so a slow storage costs no memory."""

    def __init__(self) -> None:
        self._current: tuple[Attempt, threading.Thread] | None = None

    @property
    def busy(self) -> bool:
        """An attempt that the watchdog has given up no longer counts, even if its thread still hangs."""
        if self._current is None:
            return False
        attempt, thread = self._current
        return thread.is_alive() and attempt.flags.is_active(attempt.token)

    def can_take(self, attempt: Attempt) -> bool:
        """Only a first attempt is finished here. A later one keeps the process to itself until its last write, so
        that a job whose writes crash is found out."""
        return not self.busy and attempt.job.attempts == 1

    def start(self, attempt: Attempt, finish: Callable[[], object]) -> None:
        attempt.usage.publish()  # The next attempt goes on from these totals.
        thread = attempt.new_thread("finisher", finish)
        attempt.hand_over_to(thread)
        self._current = attempt, thread
        thread.start()

    def wait_until_idle(self, waiting: Attempt) -> None:
        """This is for an attempt that needs the process to itself, so that it is clear whose fault a crash is."""
        if self.busy:
            with waiting.waiting():
                while self.busy:
                    waiting.show_life()
                    self.join(POLL_SECONDS)

    def join(self, seconds: float | None = None) -> None:
        if self._current and self.busy:
            self._current[1].join(seconds)
