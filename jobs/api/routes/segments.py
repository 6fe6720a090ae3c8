"""A job's segments: where each starts, and what it shows."""

from typing import Annotated, Literal

from fastapi import APIRouter, Query
from pydantic import BaseModel, Field

from jobs.api.context import UseContext
from jobs.planning.plan import value_at

router = APIRouter(prefix="/videos", tags=["videos"])


class SegmentView(BaseModel):
    index: int
    from_seconds: float = Field(description="When the segment starts. Give this to a branch to redo from here.")
    seconds: float
    prompt: str
    committed: bool


class SegmentList(BaseModel):
    object: Literal["list"] = "list"
    data: list[SegmentView]
    has_more: bool


@router.get("/{video_id}/segments")
def list_segments(
    context: UseContext,
    video_id: str,
    after: Annotated[int, Query(ge=-1, lt=2**31, description="List the segments after this index")] = -1,
    limit: Annotated[int, Query(ge=1, le=100)] = 100,
) -> SegmentList:
    job = context.job(video_id)
    plan, indices = job.any_plan, range(after + 1, job.any_plan.segments_total)
    views = [
        SegmentView(
            index=index,
            from_seconds=plan.start_of(index) / plan.fps,
            seconds=(plan.start_of(index + 1) - plan.start_of(index)) / plan.fps,
            prompt="" if job.is_film else value_at(job.plan.prompts, index),
            committed=index < job.segments_done,
        )
        for index in indices[:limit]
    ]
    return SegmentList(data=views, has_more=len(indices) > limit)
