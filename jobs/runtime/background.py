"""Background threads that outlive any error in what they run."""

import logging
import queue
import threading
import time
from collections.abc import Callable

from jobs.errors import ServiceError

MAX_ERRANDS = 10_000

log = logging.getLogger(__name__)


def try_call(call: Callable[[], object]) -> bool:
    """Logs any error. Returns False if a service was unavailable, so that another try may help."""
    try:
        call()
    except ServiceError as error:
        log.warning("%s", error)
        return False
    except Exception:
        log.exception("Unexpected error in the %s thread.", threading.current_thread().name)
    return True


def repeat(name: str, call: Callable[[], object], pause_seconds: float) -> None:
    def loop() -> None:
        while True:
            try_call(call)
            time.sleep(pause_seconds)

    threading.Thread(target=loop, name=name, daemon=True).start()


class Errands:
    """Calls that must not hold up their caller, run in order. Reconcile makes up for any that is dropped."""

    def __init__(self) -> None:
        self._queue: queue.Queue[tuple[Callable[[], object], bool] | None] = queue.Queue(MAX_ERRANDS)
        self._thread = threading.Thread(target=self._run, name="errands", daemon=True)
        self._thread.start()

    def add(self, call: Callable[[], object], *, insist: bool = False) -> None:
        try:
            self._queue.put_nowait((call, insist))
        except queue.Full:
            log.warning("Too many errands wait for the database or the broker; dropping one.")

    def close(self, seconds: float) -> None:
        if not self._queue.full():
            self._queue.put(None)
            self._thread.join(seconds)

    def _run(self) -> None:
        while errand := self._queue.get():
            call, insist = errand
            while not try_call(call) and insist:
                time.sleep(0.5)
