"""Submitting, following, cancelling and deleting jobs."""

import asyncio
import time
from contextlib import suppress
from functools import partial
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel

from jobs.api.context import BATCH_ID, JOB_ID, UseContext
from jobs.api.errors import ApiError
from jobs.api.intake.bodies import UseBody, body_schema
from jobs.api.intake.references import References
from jobs.api.intake.submit import IdempotencyKey, submit_video
from jobs.api.routes.content import stored_reply
from jobs.api.views import Page, Video, view_job, view_jobs
from jobs.errors import ServiceError
from jobs.ledger import queries, transitions
from jobs.ledger.records import Phase, Status
from jobs.planning.request import VideoRequest
from jobs.runtime.background import try_call
from jobs.runtime.collect import delete_job_objects
from jobs.stored import Kind

POLL_SECONDS = 0.2
POLL_SECONDS_IN_ASSEMBLY = 0.04

router = APIRouter(prefix="/videos", tags=["videos"])


class Event(BaseModel):
    seq: int
    type: str
    created_at: float
    data: dict[str, Any]


class EventList(BaseModel):
    object: Literal["list"] = "list"
    data: list[Event]


class Deleted(BaseModel):
    id: str
    object: Literal["video.deleted"] = "video.deleted"
    deleted: bool = True


@router.post("", openapi_extra=body_schema(VideoRequest))
def create_video(context: UseContext, body: UseBody, idempotency_key: IdempotencyKey = None) -> Video:
    job = submit_video(context, References(context.services, body), body.fields, idempotency_key)
    return view_job(context.services, job)


@router.post("/sync", openapi_extra=body_schema(VideoRequest), response_class=Response)
async def create_video_and_wait(
    request: Request, context: UseContext, body: UseBody, idempotency_key: IdempotencyKey = None
) -> Response:
    """Replies with the MP4. A client that disconnects cancels the job."""
    job = await run_in_threadpool(
        submit_video, context, References(context.services, body), body.fields, idempotency_key
    )
    while not job.ended:
        await _pause_in(job.phase)
        with suppress(ServiceError):  # The job outlives an outage of the database, so its client waits too.
            if await request.is_disconnected():
                await run_in_threadpool(context.cancel, job)
            job = await run_in_threadpool(context.job, job.id)
    if job.status != Status.COMPLETED:
        message = job.error_message or "The job was cancelled."
        raise ApiError(409, job.error_code or "cancelled", message, headers={"x-video-id": job.id})
    return await run_in_threadpool(stored_reply, context, job, Kind.VIDEO)


@router.get("")
def list_videos(
    context: UseContext,
    after: Annotated[str | None, Query(pattern=JOB_ID)] = None,
    limit: Annotated[int, Query(ge=1, le=100)] = 20,
    order: Literal["asc", "desc"] = "desc",
    status: Status | None = None,
    batch_id: Annotated[str | None, Query(pattern=BATCH_ID, description="Its shots, by their position")] = None,
) -> Page[Video]:
    db = context.services.db
    jobs = queries.list_jobs(
        db, limit=limit + 1, after=after, newest_first=order == "desc", status=status, batch_id=batch_id
    )
    return Page[Video].of(view_jobs(context.services, jobs[:limit]), has_more=len(jobs) > limit)


@router.get("/{video_id}")
async def get_video(
    context: UseContext, response: Response, video_id: str, wait: Annotated[float, Query(ge=0, le=60)] = 0
) -> Video:
    """`wait` holds the reply until the job ends, for at most that many seconds."""
    deadline = time.monotonic() + wait
    while not (video := await context.poll(video_id)).completed_at and time.monotonic() < deadline:
        await _pause_in(video.phase)
    response.headers["openai-poll-after-ms"] = "500"
    return video


@router.get("/{video_id}/events")
def list_events(context: UseContext, video_id: str, after: Annotated[int, Query(ge=0, lt=2**31)] = 0) -> EventList:
    """The job's log, or the part of it whose `seq` is above `after`."""
    events = queries.list_events(context.services.db, context.job(video_id).id, after)
    return EventList(data=[Event(**vars(event)) for event in events])


@router.post("/{video_id}/cancel")
def cancel_video(context: UseContext, video_id: str) -> Video:
    """Idempotent. Replies with the job as it now stands, which is completed if that came first."""
    context.cancel(context.job(video_id))
    return view_job(context.services, context.job(video_id))


@router.delete("/{video_id}")
def delete_video(context: UseContext, video_id: str) -> Deleted:
    context.cancel(context.job(video_id))
    keys = transitions.remove(context.services.db, video_id)
    # If the store is down, collection removes them later.
    try_call(partial(delete_job_objects, context.services, video_id, keys or []))
    return Deleted(id=video_id)


async def _pause_in(phase: str | None) -> None:
    await asyncio.sleep(POLL_SECONDS_IN_ASSEMBLY if phase == Phase.ASSEMBLING else POLL_SECONDS)
