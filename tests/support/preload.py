"""What the fork server of `warm.py` imports. It must run nothing in torch, because a forked process would then hang."""

import gc
from importlib import import_module

gc.disable()
import_module("jobs.gpu.library_logs").adopt_library_logs()
for name in (
    "celery.apps.worker",
    "celery.concurrency.prefork",
    "celery.worker.consumer",
    "diffusers.guiders",
    "jobs.api.app",
    "jobs.attempt.stages.render",
    "jobs.cli.main",
    "jobs.gpu.families.ltx",
    "jobs.gpu.families.helios",
    "jobs.gpu.families.ltx2",
    "jobs.gpu.families.wan",
    "jobs.gpu.families.wan_vace",
    "jobs.storage.s3",
    "jobs.tasks.beat",
    "jobs.tasks.worker",
    "tests.support.warm",
):
    import_module(name)
gc.freeze()
gc.enable()
