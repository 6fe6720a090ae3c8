"""Adds to the usage the time for which a worker with a price is paid, and which no job is charged for."""

import threading
import time

import psutil

from jobs.attempt.flags import Flags
from jobs.ledger.owners.usage import charge_idle_time
from jobs.runtime.services import Services


class IdleTime:
    def __init__(self, services: Services, flags: Flags) -> None:
        self._services, self._flags = services, flags
        # The time counts from the start of the process, so that it includes the download.
        self._began = time.monotonic() - (time.time() - psutil.Process().create_time())
        self._charged = 0.0
        self._lock = threading.Lock()

    def charge_unless_rendering(self) -> None:
        """A job is charged after each step, so in the middle of one that step would count as idle."""
        if all(activity.doing == "loading" for activity in self._flags.activities()):
            self.charge()

    def charge(self) -> None:
        with self._lock:
            seconds = time.monotonic() - self._began - self._flags.usage().job_seconds - self._charged
            if seconds > 0 and (price := self._services.settings.price_per_hour):
                charge_idle_time(self._services.db, seconds, price)
                self._charged += seconds
