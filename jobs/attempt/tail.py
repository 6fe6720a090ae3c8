"""A tail is what is left of an attempt once it needs no device: its last writes. It runs beside the next job."""

import threading
from collections.abc import Callable

from jobs.attempt.attempt import POLL_SECONDS, Attempt

Tail = Callable[[], None]

_NAME = "tail"


def may_run_beside_next_job(attempt: Attempt) -> bool:
    """One at a time, so that a slow store costs no memory. And only on a first attempt, so that no job is blamed
    twice for a crash that the next one caused."""
    return not _running() and attempt.job.attempts == 1


def start_tail(attempt: Attempt, finish: Callable[[], object]) -> None:
    attempt.usage.publish()  # The next attempt goes on from these totals.
    attempt.main_thread = threading.Thread(target=finish, name=_NAME, daemon=True)
    attempt.main_thread.start()


def outlast_tail(attempt: Attempt) -> None:
    """For work that must have the process to itself, so that it is clear whom a crash is owed to."""
    for thread in _running():
        with attempt.waiting():
            while thread.is_alive():
                attempt.show_life()
                thread.join(POLL_SECONDS)


def wait_for_tail(seconds: float | None = None) -> None:
    """Before this process ends."""
    for thread in _running():
        thread.join(seconds)


def _running() -> list[threading.Thread]:
    return [thread for thread in threading.enumerate() if thread.name == _NAME]
