"""Looks for the causes of a worker's own for which it could not finish a job. While there is one, it gets no jobs."""

import math
import time
from pathlib import Path
from typing import Any

from jobs.errors import DiskFault, ServiceError, describe
from jobs.faults import fault_point
from jobs.ledger.fleet.workers import Health
from jobs.runtime.disk import free_bytes
from jobs.runtime.marker import read_marker
from jobs.runtime.services import Services
from jobs.settings import Settings
from jobs.storage.keys import probe_key
from jobs.tasks.app import inbox_of


def with_full_disk(error: DiskFault, settings: Settings) -> Health:
    return Health(f"{describe(error).rstrip('.')}. Make room in {settings.data_dir}.", 0)


class SelfCheck:
    def __init__(self, services: Services, scratch: Path, worker: str) -> None:
        self._services = services
        self._scratch = scratch
        self._worker = worker
        self._consumer: Any = None
        self._storage_fault: str | None = None
        self._storage_worked_at = -math.inf

    def watch_inbox(self, consumer: Any) -> None:
        self._consumer = consumer

    def health(self) -> Health:
        try:
            free = free_bytes(self._scratch, "worker")
        except DiskFault as error:
            return with_full_disk(error, self._services.settings)
        faults = [self._inbox_fault(), self._storage_fault]
        fault_point("worker.checked", faults=faults)
        return Health(next(filter(None, faults), None), free)

    def check_storage(self) -> None:
        """Call this on a thread of its own, so that a storage that hangs does not make the worker look dead."""
        services = self._services
        # Providers charge for each request, so a storage that works is tried only once in a lease.
        if not self._storage_fault and time.monotonic() < self._storage_worked_at + services.settings.lease_seconds:
            return
        # This needs the database, whose outage is no fault of the storage.
        probe = probe_key(services.installation, self._worker.partition("@")[0])
        try:
            read_marker(services)
            services.store.write(probe, [b"ok"])
            services.store.delete([probe])
        except ServiceError as error:
            self._storage_fault = describe(error)
        else:
            self._storage_fault, self._storage_worked_at = None, time.monotonic()

    def _inbox_fault(self) -> str | None:
        inbox, consumer = inbox_of(self._worker), self._consumer.task_consumer
        if consumer is not None and consumer.consuming_from(inbox):
            return None
        advice = f"Restart it, or run `celery control add_consumer {inbox} --destination {self._worker}`."
        return f"The worker does not read its inbox. {advice}"
