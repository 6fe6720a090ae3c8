"""The live workers."""

from typing import Literal

from fastapi import APIRouter
from pydantic import BaseModel, Field

from jobs.api.context import UseContext
from jobs.ledger.records import About
from jobs.ledger.workers import live_workers
from jobs.rules.stages import Role

router = APIRouter(tags=["workers"])


class _Work(BaseModel):
    id: str
    object: Literal["worker"] = "worker"
    role: Role
    models: list[str] = Field(description="The models whose jobs it takes")
    error: str | None = Field(description="Why it takes no job at all, such as a full disk")
    errors: dict[str, str] = Field(description="The models that it cannot run, and why")
    video_ids: list[str] = Field(description="The jobs that it holds")
    busy_share: float | None = Field(description="The share of the last minute that it spent inside the pipeline")
    free_disk_bytes: int | None = Field(description="In its LONGTAKE_DATA_DIR")
    seen_at: int


# Pydantic lists the fields of the last base first.
class WorkerView(About, _Work):
    pass


class WorkerList(BaseModel):
    object: Literal["list"] = "list"
    data: list[WorkerView]


@router.get("/workers")
def list_workers(context: UseContext) -> WorkerList:
    return WorkerList(
        data=[
            WorkerView(
                id=worker.name,
                role=worker.role,
                models=[model_id for model_id in worker.models if worker.serves(model_id)],
                error=worker.health.fault,
                errors={
                    model_id: cause for model_id, own in worker.models.items() if (cause := own or worker.health.fault)
                },
                free_disk_bytes=worker.health.free_bytes,
                video_ids=worker.job_ids,
                busy_share=round(worker.usage.busy_share, 3) if worker.role == "gpu" else None,
                seen_at=int(worker.seen_at),
                **worker.about.model_dump(),
            )
            for worker in live_workers(context.services.db, context.services.settings.lease_seconds)
        ]
    )
