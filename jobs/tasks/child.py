"""The tasks, which run in a worker's child process. The parent imports this module too, so torch is imported late."""

import gc
import logging
import os
import signal
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from celery import Task, shared_task, signals
from celery.exceptions import Ignore

from jobs.attempt.attempt import Attempt
from jobs.attempt.flags import Flags
from jobs.attempt.host import Host
from jobs.attempt.run import LastWrites, Work, run_attempt
from jobs.attempt.stages.assemble import assemble_job
from jobs.attempt.stages.edit import make_film
from jobs.attempt.writer import FLUSH_SECONDS
from jobs.errors import ModelUnavailable, ServiceError, describe
from jobs.ledger.jobs.queries import state_of
from jobs.ledger.jobs.records import Status
from jobs.logs import logging_for
from jobs.planning.kind import Stage
from jobs.rules.verdicts import Action
from jobs.runtime.background import try_call
from jobs.runtime.services import Services
from jobs.settings import load_settings
from jobs.tasks.app import task_of
from jobs.tasks.dispatch import Dispatcher

# The parent names its folder of flags in this environment variable.
FLAGS_VARIABLE = "_LONGTAKE_FLAGS"

log = logging.getLogger(__name__)


@cache
def _host() -> Host:
    services = Services(load_settings())
    flags = Flags(Path(os.environ[FLAGS_VARIABLE]))
    return Host(services, flags, Dispatcher(services.settings, services.db).dispatch)


def _render_job(attempt: Attempt, host: Host) -> LastWrites | None:
    if not _import_render_job.cache_info().currsize:
        # The import comes after the claim, so that the lease and the deadline for loading cover it.
        attempt.announce("loading")
    try:
        render_job = _import_render_job()
    except Exception as error:
        raise ModelUnavailable(f"Cannot import torch and diffusers: {describe(error)}") from error
    return render_job(attempt, host)


@cache
def _import_render_job() -> Work:
    # The garbage collector would take over a quarter of this import's time, and would then scan the imported objects
    # again at every full pass.
    gc.disable()
    try:
        from jobs.gpu.library_logs import adopt_library_logs

        adopt_library_logs()
        from jobs.attempt.stages.render import render_job
    finally:
        gc.freeze()
        gc.enable()
    return render_job


_WORK: dict[Stage, Work] = {Stage.RENDER: _render_job, Stage.ASSEMBLE: assemble_job, Stage.EDIT: make_film}


def _add_task(stage: Stage) -> None:
    def attempt(task: Task, job_id: str) -> None:
        _run(task, job_id, _WORK[stage])

    shared_task(name=task_of(stage), bind=True)(attempt)


for _stage in _WORK:
    _add_task(_stage)


@signals.worker_process_shutdown.connect  # type: ignore[untyped-decorator]
def _before_exit(**_: Any) -> None:
    if _host.cache_info().currsize:
        _host().finisher.join()


def _run(task: Task, job_id: str, work: Work) -> None:
    host = _host()
    # A supervisor may send SIGTERM to the whole process group. The handler stays after the task, because the finisher
    # may still be writing then.
    signal.signal(signal.SIGTERM, lambda *_: host.flags.drain())
    with logging_for(job_id):
        verdict = run_attempt(host, task.request.id, task.request.hostname, work)
    if host.flags.draining:
        # If only this process got the SIGTERM and the disk was full then, the parent does not know of it yet.
        host.flags.drain()
    if verdict and verdict.replace_process:
        log.warning("Job %s: replacing this process.", job_id)
        host.finisher.join(FLUSH_SECONDS)
        os._exit(1)
    if verdict and (verdict.action == Action.CANCEL or verdict.reason == "yield") and not host.flags.draining:
        with suppress(ServiceError):  # This only concerns what Flower shows.
            state = state_of(host.services.db, job_id)
            if state is None or state.status == Status.CANCELLED:
                # Flower shows the task as revoked only after both the event and the exception.
                revoked = {"terminated": True, "signum": None, "expired": False}
                try_call(lambda: task.send_event("task-revoked", retry=False, **revoked))
                raise Ignore
