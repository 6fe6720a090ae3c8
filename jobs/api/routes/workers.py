"""The live workers."""

from typing import Literal

from fastapi import APIRouter
from pydantic import BaseModel, Field

from jobs.api.context import UseContext
from jobs.ledger.workers import live_workers
from jobs.rules.stages import Role

router = APIRouter(tags=["workers"])


class WorkerView(BaseModel):
    id: str
    object: Literal["worker"] = "worker"
    role: Role
    models: list[str] = Field(description="The models whose jobs it takes")
    errors: dict[str, str] = Field(description="The models that it cannot load, and why")
    video_ids: list[str] = Field(description="The jobs that it holds")
    busy_share: float | None = Field(description="The share of the last minute that it spent inside the pipeline")
    seen_at: int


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
                errors={model_id: cause for model_id, cause in worker.models.items() if cause},
                video_ids=worker.job_ids,
                busy_share=round(worker.usage.busy_share, 3) if worker.role == "gpu" else None,
                seen_at=int(worker.seen_at),
            )
            for worker in live_workers(context.services.db, context.services.settings.lease_seconds)
        ]
    )
