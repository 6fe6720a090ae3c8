"""The tasks, and what they share in a worker's child process. The parent imports this too, so torch comes late."""

import gc
import logging
import os
import signal
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any

from celery import Task, shared_task, signals
from celery.exceptions import Ignore

from jobs.attempt.assemble import assemble_job
from jobs.attempt.attempt import Attempt
from jobs.attempt.flags import Flags
from jobs.attempt.outcome import Outcome, Work, run_attempt
from jobs.attempt.tail import Tail, wait_for_tail
from jobs.attempt.writer import FLUSH_SECONDS
from jobs.errors import ModelUnavailable, describe
from jobs.ledger.queries import find_job
from jobs.ledger.records import Status
from jobs.ledger.webhooks import forget_old_webhooks
from jobs.logs import logging_for
from jobs.runtime.background import try_call
from jobs.runtime.collect import abort_abandoned_uploads, collect_orphans
from jobs.runtime.services import Services
from jobs.settings import load_settings
from jobs.tasks.app import ASSEMBLE_TASK, COLLECT_TASK, RENDER_TASK
from jobs.tasks.dispatch import Dispatcher

FLAGS_VARIABLE = "_LONGTAKE_FLAGS"

log = logging.getLogger(__name__)


@cache
def _open() -> tuple[Services, Dispatcher, Flags]:
    services = Services(load_settings())
    return services, Dispatcher(services.settings, services.db), Flags(Path(os.environ[FLAGS_VARIABLE]))


@shared_task(name=RENDER_TASK, bind=True)  # type: ignore[untyped-decorator]
def render(task: Task, job_id: str) -> None:
    _run(task, job_id, _render_job)


@shared_task(name=ASSEMBLE_TASK, bind=True)  # type: ignore[untyped-decorator]
def assemble(task: Task, job_id: str) -> None:
    _run(task, job_id, assemble_job)


@shared_task(name=COLLECT_TASK)  # type: ignore[untyped-decorator]
def collect() -> None:
    services, _, _ = _open()
    try_call(lambda: log.info("Collected %d orphaned objects.", collect_orphans(services)))
    try_call(lambda: abort_abandoned_uploads(services))
    try_call(lambda: forget_old_webhooks(services.db))


def _render_job(attempt: Attempt) -> Tail:
    # After the claim, so that the lease and the deadline for loading cover it.
    try:
        render_job = _import_render_job()
    except Exception as error:
        raise ModelUnavailable(f"Cannot import torch and diffusers: {describe(error)}") from error
    return render_job(attempt)


@cache
def _import_render_job() -> Callable[[Attempt], Tail]:
    # The collector takes over a quarter of this import's time, and would scan its objects again at every full pass.
    gc.disable()
    try:
        from jobs.gpu.library_logs import adopt_library_logs

        adopt_library_logs()
        from jobs.attempt.render import render_job
    finally:
        gc.freeze()
        gc.enable()
    return render_job


@signals.worker_process_shutdown.connect  # type: ignore[untyped-decorator]
def _before_exit(**_: Any) -> None:
    wait_for_tail()


def _run(task: Task, job_id: str, work: Work) -> None:
    services, dispatcher, flags = _open()
    # A supervisor may send SIGTERM to the whole process group. For good, since a tail outlives its task.
    signal.signal(signal.SIGTERM, lambda *_: flags.drain())
    # Whatever comes next, assembly or another attempt, need not wait for reconcile.
    send_on = partial(try_call, partial(dispatcher.dispatch, job_id))
    with logging_for(job_id):
        outcome = run_attempt(services, flags, task.request.id, task.request.hostname, work, send_on)
    if outcome == Outcome.POISONED:
        log.warning("Job %s: replacing this process.", job_id)
        wait_for_tail(FLUSH_SECONDS)
        os._exit(1)
    if outcome != Outcome.ENDED and not flags.draining:
        job = find_job(services.db, job_id)
        if job is None or job.status == Status.CANCELLED:
            # Flower shows the task as revoked only after both of these.
            try_call(lambda: task.send_event("task-revoked", retry=False, terminated=True, signum=None, expired=False))
            raise Ignore
