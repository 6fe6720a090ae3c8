"""A batch's shots, with their ids and their takes."""

from typing import Any, Literal

from fastapi import APIRouter
from pydantic import BaseModel, Field

from jobs.api.context import UseContext
from jobs.api.turns import take_turn_if_large
from jobs.ledger.batches.queries import list_labels
from jobs.ledger.batches.takes import TakeSummary, takes_by_shot
from jobs.planning.batch.shots import shot_id

# A shot or a take has about this much text in the reply.
SHOT_BYTES = 200

router = APIRouter(prefix="/batches", tags=["batches"])


class ShotView(BaseModel):
    id: str
    object: Literal["shot"] = "shot"
    position: int | None = Field(description="From 1. Null while the shot is set aside")
    name: str | None = Field(description="The `name` in its row")
    picked: str | None = Field(description="The take that fills it, or would if its row came back")
    takes: list[TakeSummary] = Field(description="The oldest first")


class Shots(BaseModel):
    """The last three fields are what the batch was submitted with, and what an update keeps."""

    object: Literal["list"] = "list"
    data: list[ShotView]
    defaults: dict[str, Any]
    sweep: dict[str, list[Any]]
    takes: int | None


@router.get("/{batch_id}/shots")
def list_shots(context: UseContext, batch_id: str) -> Shots:
    """All of them, in order, with those that are set aside last."""
    db, batch = context.services.db, context.batch(batch_id)
    take_turn_if_large((batch.total + sum(batch.take_counts.values())) * SHOT_BYTES)
    (labels, settings), takes = list_labels(db, batch.id), takes_by_shot(db, batch.id)
    views = [
        ShotView(
            id=shot_id(batch.id, shot.key),
            position=shot.position,
            name=shot.name,
            picked=shot.job_id,
            takes=takes[shot.key],
        )
        for shot in labels
    ]
    return Shots(data=views, defaults=settings.defaults, sweep=settings.sweep, takes=settings.takes)
