"""A worker's parent process: Celery's consumer, and the threads around it. It never loads torch."""

import logging
import os
import secrets
import signal
import socket
import threading
import time
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from functools import partial
from typing import Any

from celery import signals
from celery.apps import worker as celery_worker
from celery.worker import state as worker_state

from jobs.attempt.flags import Flags
from jobs.errors import DiskFault, full_disk_behind
from jobs.ledger.fleet import speeds, tallies
from jobs.ledger.fleet.workers import report_worker
from jobs.ledger.jobs import feed
from jobs.ledger.jobs.webhooks import forget_old_webhooks
from jobs.ledger.owners import usage
from jobs.rules.stages import SLOTS, WorkerRole
from jobs.runtime.background import Errands, repeat, try_call
from jobs.runtime.collect import abort_abandoned_uploads, collect, delete_discarded, delete_expired
from jobs.runtime.disk import on_disk
from jobs.runtime.journal import write_journal
from jobs.runtime.marker import advance_marker
from jobs.runtime.scratch import scratch_folder
from jobs.runtime.services import Services
from jobs.tasks.app import COLLECT_QUEUE, SCHEDULE_QUEUE, TICK_QUEUE, inbox_of, make_app
from jobs.tasks.child import FLAGS_VARIABLE
from jobs.tasks.departure import Departure, exit_at_once
from jobs.tasks.dispatch import Dispatcher
from jobs.tasks.idle_time import IdleTime
from jobs.tasks.presence import Presence
from jobs.tasks.reconcile import reconcile
from jobs.tasks.revoke import install_revoke
from jobs.tasks.schedules import fire_due_schedules
from jobs.tasks.self_check import SelfCheck, with_full_disk
from jobs.tasks.ticks import on_ticks
from jobs.tasks.watchdog import ROUND_SECONDS, Watchdog
from jobs.tasks.webhook_sender import WebhookSender

# A child that has just given its job back gets this long to dispatch it, and must not die between storing a token
# and sending its message.
LINGER_SECONDS = 0.5

log = logging.getLogger(__name__)


def run_worker(services: Services, model_ids: Sequence[str], departure: Departure) -> None:
    """Runs a GPU worker for these models. With no models, it runs a control worker."""
    # By default torch keeps compiled kernels in the temporary folder, which a reboot empties.
    os.environ.setdefault("TORCHINDUCTOR_CACHE_DIR", str(services.settings.data_dir / "compiled"))
    # By default torch's idle threads spin, which takes the cores that the writer needs.
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
    role: WorkerRole = "gpu" if model_ids else "control"
    # Containers can share a host name and a process id, and no two workers may share an inbox.
    name = f"{role}-{secrets.token_hex(3)}-{os.getpid()}@{socket.gethostname()}"
    with ExitStack() as stack:
        while True:
            try:
                with on_disk("worker"):
                    folder = stack.enter_context(scratch_folder(services.settings.data_dir))
                break
            except DiskFault as error:
                if not full_disk_behind(error):
                    raise
                health = with_full_disk(error, services.settings)
                log.warning("Waiting to start. %s", health.fault)
                try_call(partial(report_worker, services.db, name, role, dict.fromkeys(model_ids), health=health))
                time.sleep(services.settings.reconcile_seconds)
        os.environ[FLAGS_VARIABLE] = str(folder)
        _Parent(services, Flags(folder), name, role, model_ids, departure).run()


class _Parent:
    def __init__(
        self,
        services: Services,
        flags: Flags,
        name: str,
        role: WorkerRole,
        model_ids: Sequence[str],
        departure: Departure,
    ) -> None:
        self._services = services
        self._flags = flags
        self._name = name
        self._role: WorkerRole = role
        departure.flags = flags
        self._app = make_app(services.settings)
        self._dispatcher = Dispatcher(services.settings, services.db)
        self._errands = Errands()
        self._watchdog = Watchdog(services, self._dispatcher, flags, self._errands)
        self._checks = SelfCheck(services, flags.folder, self._name)
        self._presence = Presence(services, self._dispatcher, flags, self._checks, self._name, model_ids, departure)
        self._idle_time = IdleTime(services, flags)
        self._shutdown = threading.Thread(target=self._shut_down, name="shutdown", daemon=True)

    def run(self) -> None:
        install_revoke(self._flags, self._services.db, self._errands)
        # Celery's `safe_say` writes past the logger, which would break a log of JSON lines.
        celery_worker.safe_say = lambda *_: None
        signals.worker_ready.connect(self._on_ready)
        signals.worker_shutting_down.connect(self._on_shutting_down)
        repeat("storage check", self._checks.check_storage, self._services.settings.reconcile_seconds)
        repeat("watchdog", self._do_round, ROUND_SECONDS)
        if self._role == "control":
            # These need no broker, so they do not wait for one.
            repeat("webhooks", WebhookSender(self._services).do_round, 0)
            repeat("marker", partial(advance_marker, self._services), self._services.settings.lease_seconds / 3)
            repeat("journal", partial(write_journal, self._services), self._services.settings.lease_seconds / 3)
            repeat("tidy", self._tidy, self._services.settings.lease_seconds / 3)
        # Celery would only log that it cannot connect, without our advice.
        try_call(self._dispatcher.broker.check)
        self._app.conf.include = ["jobs.tasks.child"]
        worker = self._app.Worker(
            hostname=self._name,
            queues=[inbox_of(self._name)],
            pool_cls="prefork",
            concurrency=len(SLOTS[self._role]),
            without_mingle=True,
            without_gossip=True,
            quiet=True,
        )
        worker.start()
        if self._shutdown.is_alive():
            self._shutdown.join()
        raise SystemExit(worker.exitcode or 1)

    def _on_ready(self, sender: Any, **_: Any) -> None:
        self._checks.watch_inbox(sender)
        repeat("presence", self._presence.report, self._services.settings.reconcile_seconds)
        if self._role == "gpu":
            repeat("idle time", self._idle_time.charge_unless_rendering, 2 * self._services.settings.lease_seconds)
        if self._role == "control":
            for queue, call in (
                (TICK_QUEUE, partial(reconcile, self._services, self._dispatcher)),
                (SCHEDULE_QUEUE, partial(fire_due_schedules, self._services)),
                (COLLECT_QUEUE, self._collect),
            ):
                repeat(queue, partial(on_ticks, self._app, queue, call), 0.5)

    def _tidy(self) -> None:
        for keep_up in (tallies.fold, usage.fold, feed.number_events, speeds.weigh_cards):
            try_call(partial(keep_up, self._services.db))
        try_call(partial(delete_discarded, self._services))
        delete_expired(self._services)

    def _collect(self) -> None:
        try_call(partial(collect, self._services))
        try_call(partial(abort_abandoned_uploads, self._services))
        try_call(partial(forget_old_webhooks, self._services.db))

    def _do_round(self) -> None:
        self._watchdog.do_round()
        if self._flags.draining and self._shutdown.ident is None:
            # Only a child got the SIGTERM. It would give back every job from now on, so the whole worker stops.
            os.kill(os.getpid(), signal.SIGTERM)
        self._flags.forget_stops(keep=worker_state.requests)

    def _on_shutting_down(self, **_: Any) -> None:
        if not self._flags.drain():
            for activity in self._flags.activities():
                with suppress(ProcessLookupError):
                    os.kill(activity.pid, signal.SIGTERM)
        if self._shutdown.ident is None:
            self._shutdown.start()

    def _shut_down(self) -> None:
        """Ends the process itself, because Celery's own shutdown has no bound when the broker or a child hangs."""
        log.info("Shutting down. A job under way is saved and given back.")
        self._errands.add(partial(self._dispatcher.stop_sending_to, [self._name]))
        deadline = time.monotonic() + self._services.settings.stop_seconds + 2
        while self._flags.activities() and time.monotonic() < deadline:
            time.sleep(0.05)
        time.sleep(LINGER_SECONDS)
        self._errands.add(partial(self._dispatcher.forget_workers, [self._name]))
        # The marker's last step may have been put off, by a process that is about to end.
        last = self._idle_time.charge if self._role == "gpu" else partial(advance_marker, self._services, wait=True)
        self._errands.add(last)
        self._errands.close(seconds=2.5)
        exit_at_once(self._flags.folder)
