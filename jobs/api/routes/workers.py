"""The live workers, and taking one out of service."""

from typing import Literal

from fastapi import APIRouter, Depends
from pydantic import BaseModel, Field

from jobs.api.callers import Caller, admins_only, not_found
from jobs.api.context import Context, UseContext
from jobs.ledger.fleet.workers import Worker, live_workers, set_drained
from jobs.ledger.jobs.records import About
from jobs.rules.stages import WorkerRole
from jobs.tasks.readiness import unserved_models

router = APIRouter(tags=["workers"])


class _Work(BaseModel):
    id: str
    object: Literal["worker"] = "worker"
    role: WorkerRole
    models: list[str] = Field(description="The models whose jobs it takes")
    offered_models: list[str] = Field(description="All that it was started for, even while it is drained or sick")
    error: str | None = Field(description="Why it takes no job at all, such as a full disk")
    errors: dict[str, str] = Field(description="The models that it cannot run, and why")
    drained: bool = Field(description="It finishes the jobs that it holds, and takes no other")
    running: int = Field(description="The number of jobs that it holds")
    video_ids: list[str] = Field(description="Those of them that you may see")
    busy_share: float | None = Field(description="The share of the last minute that it spent inside the pipeline")
    free_disk_bytes: int | None = Field(description="In its LONGTAKE_DATA_DIR")
    seen_at: int


# Pydantic lists the fields of the last base first.
class WorkerView(About, _Work):
    pass


class WorkerList(BaseModel):
    object: Literal["list"] = "list"
    data: list[WorkerView]
    unserved_models: list[str] = Field(description="The models for which jobs that you may see wait without a worker")


@router.get("/workers")
def list_workers(context: UseContext) -> WorkerList:
    live = _live(context)
    unserved = unserved_models(context.services.db, live, context.caller.scope)
    return WorkerList(data=[_view(worker, context.caller) for worker in live], unserved_models=unserved)


@router.post("/workers/{worker_id}/drain", dependencies=[Depends(admins_only)])
def drain_worker(context: UseContext, worker_id: str) -> WorkerView:
    """It finishes its job and takes no other. It can be stopped without any loss once `running` is 0."""
    set_drained(context.services.db, _find(context, worker_id).name, drained=True)
    return _view(_find(context, worker_id), context.caller)


@router.post("/workers/{worker_id}/resume", dependencies=[Depends(admins_only)])
def resume_worker(context: UseContext, worker_id: str) -> WorkerView:
    set_drained(context.services.db, _find(context, worker_id).name, drained=False)
    context.dispatch_soon()
    return _view(_find(context, worker_id), context.caller)


def _live(context: Context) -> list[Worker]:
    return live_workers(context.services.db, context.services.settings.lease_seconds)


def _find(context: Context, worker_id: str) -> Worker:
    if found := [worker for worker in _live(context) if worker.name == worker_id]:
        return found[0]
    raise not_found(worker_id, "worker")


def _view(worker: Worker, caller: Caller) -> WorkerView:
    return WorkerView(
        id=worker.name,
        role=worker.role,
        models=[model_id for model_id in worker.models if worker.serves(model_id)],
        offered_models=list(worker.models),
        error=worker.health.fault,
        errors={model_id: cause for model_id, own in worker.models.items() if (cause := own or worker.health.fault)},
        drained=worker.drained,
        running=len(worker.jobs),
        video_ids=[job.id for job in worker.jobs if caller.sees(job.owner)],
        free_disk_bytes=worker.health.free_bytes,
        busy_share=round(worker.usage.busy_share, 3) if worker.role == "gpu" else None,
        seen_at=int(worker.seen_at),
        **worker.about.model_dump(),
    )
