"""Submitting, following, cancelling and deleting jobs."""

import asyncio
import re
import time
from contextlib import suppress
from functools import partial
from operator import attrgetter
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response
from fastapi.concurrency import run_in_threadpool

from jobs.api.context import JOB_ID, UseContext
from jobs.api.deletes import delete
from jobs.api.errors import ApiError
from jobs.api.intake.bodies import UseBody, body_schema
from jobs.api.intake.references import References
from jobs.api.intake.revising import revise_shot
from jobs.api.intake.submit import IdempotencyKey, submit_video
from jobs.api.polls import POLL_SECONDS
from jobs.api.routes.content import Choice, send_content
from jobs.api.turns import end_turn
from jobs.api.views.manifests import input_id
from jobs.api.views.replies import Deleted
from jobs.api.views.videos import Video, view_job
from jobs.errors import ServiceError
from jobs.ledger.jobs import changes, transitions
from jobs.ledger.jobs.records import Phase, State, Status
from jobs.planning.batch.changes import Delete
from jobs.planning.request import ChangeRequest, VideoRequest, parse_as
from jobs.planning.video.plan import VideoPlan, format_seconds
from jobs.planning.video.restate import request_of

POLL_SECONDS_IN_ASSEMBLY = 0.04

router = APIRouter(prefix="/videos", tags=["videos"])


@router.post("", openapi_extra=body_schema(VideoRequest))
def create_video(context: UseContext, body: UseBody, idempotency_key: IdempotencyKey = None) -> Video:
    job = submit_video(context, References(context, body), body.fields, idempotency_key)
    return view_job(context.services, job)


@router.post("/sync", openapi_extra=body_schema(VideoRequest), response_class=Response)
async def create_video_and_wait(
    request: Request, context: UseContext, body: UseBody, idempotency_key: IdempotencyKey = None
) -> Response:
    """Replies with the MP4. A client that disconnects cancels the job."""
    video_id = await run_in_threadpool(
        lambda: submit_video(context, References(context, body), body.fields, idempotency_key).id
    )
    body.fields.clear()
    state = State(Status.QUEUED, Phase.WAITING, None, None, context.caller.owner)
    while not state.ended:
        end_turn()
        await _pause_in(state.phase)
        with suppress(ServiceError):  # The job outlives an outage of the database, so its client waits too.
            if await request.is_disconnected():
                await run_in_threadpool(context.cancel, video_id)
            state = await run_in_threadpool(context.state, video_id)
    if state.status != Status.COMPLETED:
        message = state.error_message or "The job was cancelled."
        raise ApiError(409, state.error_code or "cancelled", message, headers={"x-video-id": video_id})
    return await send_content(request, context, video_id, Choice())


@router.get("/{video_id}")
async def get_video(
    context: UseContext, response: Response, video_id: str, wait: Annotated[float, Query(ge=0, le=60)] = 0
) -> Video:
    """`wait` holds the reply until the job ends, for at most that many seconds."""
    deadline = time.monotonic() + wait
    video = None
    if re.fullmatch(JOB_ID, video_id):
        while time.monotonic() < deadline and (phase := await context.polls.phase(video_id)):
            await _pause_in(phase)
        video = await context.polls.view(video_id)
    response.headers["openai-poll-after-ms"] = "500"
    return video or await run_in_threadpool(lambda: view_job(context.services, context.job(video_id)))


@router.get("/{video_id}/request")
def restate_video(context: UseContext, video_id: str) -> dict[str, Any]:
    """The fields with which a POST makes this video or still again. The model's own are left out."""
    job = context.job(video_id)
    plan = job.plan_as(VideoPlan)
    fields = request_of(plan, partial(input_id, job), context.services.catalog.get(plan.model))
    return fields | ({"seconds": format_seconds(plan.seconds)} if plan.seconds else {})


@router.patch("/{video_id}", openapi_extra=body_schema(ChangeRequest))
def change_video(context: UseContext, video_id: str, body: UseBody) -> Video:
    """`metadata` replaces the old as a whole."""
    owner, change = context.state(video_id).owner, parse_as(ChangeRequest, body.fields)
    context.check_priorities(owner, [change.priority])
    changes.change_job(context.services.db, video_id, change)
    context.dispatch_soon()
    return view_job(context.services, context.job(video_id))


@router.post("/{video_id}/cancel")
def cancel_video(context: UseContext, video_id: str) -> Video:
    """Idempotent. Replies with the job as it now stands, which is completed if that came first."""
    context.cancel(video_id)
    return view_job(context.services, context.job(video_id))


@router.delete("/{video_id}")
def delete_video(context: UseContext, video_id: str) -> Deleted:
    def cancel_and_remove() -> None:
        if batch_id and shot:
            revise_shot(context, batch_id, Delete(shot, video_id))
        else:
            context.cancel(video_id)
            transitions.remove(context.services.db, video_id)

    batch_id, shot = attrgetter("batch_id", "shot")(context.job(video_id))
    delete(context, cancel_and_remove, video_id)
    return Deleted(id=video_id, object="video.deleted")


async def _pause_in(phase: str | None) -> None:
    await asyncio.sleep(POLL_SECONDS_IN_ASSEMBLY if phase == Phase.ASSEMBLING else POLL_SECONDS)
