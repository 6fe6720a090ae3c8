"""How many workers each model wants, for whatever starts the machines."""

from typing import Annotated, Literal

from fastapi import APIRouter, Depends, Query
from pydantic import BaseModel, Field

from jobs.api.callers import admins_and_monitors
from jobs.api.context import UseContext
from jobs.catalog.entries import find_model
from jobs.ledger.fleet.demand import read_demand
from jobs.ledger.fleet.load import waiting_gpu_seconds
from jobs.ledger.fleet.workers import live_workers

router = APIRouter(tags=["workers"], dependencies=[Depends(admins_and_monitors)])


class MachineView(BaseModel):
    name: str = Field(description="Its LONGTAKE_MACHINE, or else its worker's id")
    has_rendered: bool


class DemandRow(BaseModel):
    model: str
    workers_wanted: int = Field(description="The total, with the busy ones")
    workers_live: int = Field(description="Those that take its jobs")
    waiting_gpu_seconds: float
    machines: list[MachineView] = Field(description="All that are there for it, even if they are sick or drained")


class Demand(BaseModel):
    object: Literal["list"] = "list"
    data: list[DemandRow]


@router.get("/demand")
def get_demand(
    context: UseContext,
    model: Annotated[str | None, Query(max_length=200, description="Gives only this model's row")] = None,
    start_seconds: Annotated[
        float | None, Query(gt=0, le=86_400, description="In place of LONGTAKE_START_SECONDS")
    ] = None,
) -> Demand:
    db, settings, catalog = context.services.db, context.services.settings, context.services.catalog
    model_ids = list(catalog) if model is None else [find_model(catalog, model).id]
    wanted, waiting = read_demand(db, start_seconds or settings.start_seconds), waiting_gpu_seconds(db)
    live = live_workers(db, settings.lease_seconds)
    rows = [
        DemandRow(
            model=model_id,
            workers_wanted=wanted.get(model_id, 0),
            workers_live=sum(worker.serves(model_id) for worker in live),
            waiting_gpu_seconds=round(waiting.get(model_id, 0), 1),
            machines=[
                MachineView(name=worker.about.machine or worker.name, has_rendered=worker.usage.job_seconds > 0)
                for worker in live
                if model_id in worker.models
            ],
        )
        for model_id in model_ids
    ]
    return Demand(data=rows)
