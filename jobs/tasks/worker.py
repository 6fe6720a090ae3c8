"""A worker's parent process: Celery's consumer, and the threads around it. It never loads torch."""

import logging
import os
import shutil
import signal
import socket
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import Any

import psutil
from celery import signals
from celery.apps import worker as celery_worker
from celery.worker import state as worker_state

from jobs.attempt.flags import Flags
from jobs.attempt.usage import RecentShare
from jobs.ledger import tallies, workers
from jobs.ledger.records import ASSEMBLE_QUEUE, gpu_queue
from jobs.runtime.background import Errands, repeat
from jobs.runtime.collect import delete_expired
from jobs.runtime.scratch import scratch_folder
from jobs.runtime.services import Services
from jobs.tasks.app import SCHEDULE_QUEUE, TICK_QUEUE, make_app
from jobs.tasks.child import FLAGS_VARIABLE
from jobs.tasks.dispatch import Dispatcher
from jobs.tasks.reconcile import reconcile
from jobs.tasks.revoke import install_revoke
from jobs.tasks.schedules import fire_due_schedules
from jobs.tasks.ticks import on_ticks
from jobs.tasks.watchdog import ROUND_SECONDS, Watchdog
from jobs.tasks.webhook_sender import WebhookSender

# So that a long collection does not hold up assemblies.
CONTROL_PROCESSES = 2
# For a child to send its job on after the attempt has ended.
LINGER_SECONDS = 0.5

log = logging.getLogger(__name__)


def run_worker(services: Services, model_ids: Sequence[str]) -> None:
    """A GPU worker for these models, or with none the control worker."""
    # By default torch keeps compiled kernels in the temporary folder, which a reboot empties.
    os.environ.setdefault("TORCHINDUCTOR_CACHE_DIR", str(services.settings.data_dir / "compiled"))
    # Torch's idle threads would spin on the cores that the writer needs, and wait all the longer for their busy ones.
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
    with scratch_folder(services.settings.data_dir) as folder:
        os.environ[FLAGS_VARIABLE] = str(folder)
        _Parent(services, Flags(folder), model_ids).run()


class _Parent:
    def __init__(self, services: Services, flags: Flags, model_ids: Sequence[str]) -> None:
        self._services = services
        self._flags = flags
        self._model_ids = model_ids
        self._role: workers.Role = "gpu" if model_ids else "control"
        self._name = f"{self._role}-{os.getpid()}@{socket.gethostname()}"
        self._app = make_app(services.settings)
        self._dispatcher = Dispatcher(services.settings, services.db)
        self._errands = Errands()
        self._watchdog = Watchdog(services, self._dispatcher, flags, self._errands)
        self._share = RecentShare()
        self._consumer: Any = None
        self._unavailable: dict[str, str | None] = dict.fromkeys(model_ids)
        self._shutdown = threading.Thread(target=self._shut_down, name="shutdown", daemon=True)

    def run(self) -> None:
        install_revoke(self._flags, self._services.db, self._errands)
        # It writes past the logger, which would break a log of JSON lines.
        celery_worker.safe_say = lambda *_: None
        signals.worker_ready.connect(self._on_ready)
        signals.worker_shutting_down.connect(self._on_shutting_down)
        repeat("watchdog", self._do_round, ROUND_SECONDS)
        if self._role == "control":
            # These need no broker, so they do not wait for one.
            repeat("webhooks", WebhookSender(self._services).do_round, 0)
            repeat("tidy", self._tidy, self._services.settings.lease_seconds / 3)
        self._app.conf.include = ["jobs.tasks.child"]
        worker = self._app.Worker(
            hostname=self._name,
            queues=[gpu_queue(model_id) for model_id in self._model_ids] or [ASSEMBLE_QUEUE],
            pool_cls="prefork",
            concurrency=1 if self._model_ids else CONTROL_PROCESSES,
            without_mingle=True,
            without_gossip=True,
            quiet=True,
        )
        worker.start()
        if self._shutdown.is_alive():
            self._shutdown.join()
        raise SystemExit(worker.exitcode or 1)

    def _on_ready(self, sender: Any, **_: Any) -> None:
        self._consumer = sender
        repeat("presence", self._report, self._services.settings.reconcile_seconds)
        if self._role == "control":
            for queue, call in (
                (TICK_QUEUE, partial(reconcile, self._services, self._dispatcher)),
                (SCHEDULE_QUEUE, partial(fire_due_schedules, self._services)),
            ):
                repeat(queue, partial(on_ticks, self._app, queue, call), 0.5)

    def _report(self) -> None:
        if not self._flags.draining:
            # Raises if this worker cannot reach the broker; then it can take no job, and must not look live.
            self._dispatcher.queue_length(TICK_QUEUE)
            usage = self._share.added_to(self._flags.usage())
            workers.report_worker(self._services.db, self._name, self._role, dict(self._unavailable), usage)
            self._services.show_health()

    def _tidy(self) -> None:
        tallies.fold(self._services.db)
        delete_expired(self._services)

    def _do_round(self) -> None:
        self._watchdog.do_round()
        if self._flags.draining and self._shutdown.ident is None:
            os.kill(os.getpid(), signal.SIGTERM)  # Only a child got it, which would give back every job from now on.
        self._flags.forget_stops(keep=worker_state.requests)
        if self._consumer is not None:
            for model_id in self._model_ids:
                self._follow_availability(model_id)

    def _follow_availability(self, model_id: str) -> None:
        """Leaves the queue of a model that will not load, and comes back to it after a while."""
        cause = self._flags.why_unavailable(model_id, self._services.settings.model_retry_seconds)
        if (cause is None) != (self._unavailable[model_id] is None):
            log.warning("%s jobs for %s. %s", "Not taking" if cause else "Again taking", model_id, cause or "")
            change = self._consumer.cancel_task_queue if cause else self._consumer.add_task_queue
            self._consumer.call_soon(change, gpu_queue(model_id))
        self._unavailable[model_id] = cause

    def _on_shutting_down(self, **_: Any) -> None:
        self._flags.drain()
        if self._shutdown.ident is None:
            self._shutdown.start()

    def _shut_down(self) -> None:
        """Ends the process itself: Celery's own shutdown has no bound when the broker or a child hangs."""
        log.info("Shutting down. A job under way is saved and given back.")
        deadline = time.monotonic() + self._services.settings.stop_seconds + 2
        while self._flags.activities() and time.monotonic() < deadline:
            time.sleep(0.05)
        time.sleep(LINGER_SECONDS)
        self._errands.add(partial(workers.forget_worker, self._services.db, self._name))
        self._errands.close(seconds=1.5)
        for child in psutil.Process().children(recursive=True):
            with suppress(psutil.NoSuchProcess):
                child.kill()
        shutil.rmtree(self._flags.folder, ignore_errors=True)
        os._exit(0)
