"""Makes new jobs from old ones: retry, redo and extend, and the routes that the openai SDK calls for them."""

import re
from typing import Any

from fastapi import APIRouter

from jobs.api.context import JOB_ID, UseContext
from jobs.api.intake.bodies import Body, UseBody, body_schema
from jobs.api.intake.branch_requests import submit_branch
from jobs.api.intake.references import References
from jobs.api.intake.submit import IdempotencyKey, submit_video
from jobs.api.views.videos import Video, view_job
from jobs.errors import InvalidRequest
from jobs.planning.request import REFERENCE_FORMS, BranchRequest, VideoRequest, parse_as
from jobs.planning.video.plan import VideoPlan
from jobs.planning.video.planner import count_frames

router = APIRouter(prefix="/videos", tags=["videos"])


@router.post("/{video_id}/branch", openapi_extra=body_schema(BranchRequest))
def branch_video(context: UseContext, video_id: str, body: UseBody, idempotency_key: IdempotencyKey = None) -> Video:
    """A new job that keeps this one's segments up to `from_seconds`, or all of them. `seconds` is the new length."""
    request = parse_as(BranchRequest, body.fields)
    return view_job(context.services, submit_branch(context, video_id, request, idempotency_key))


@router.post("/{video_id}/remix", openapi_extra=body_schema(BranchRequest))
def remix_video(context: UseContext, video_id: str, body: UseBody, idempotency_key: IdempotencyKey = None) -> Video:
    """A new `prompt` for the whole video, on the same settings, seed and inputs."""
    request = parse_as(BranchRequest, {"from_seconds": 0, "timeline": []} | body.fields)
    if request.prompt is None:
        raise InvalidRequest("prompt", "`prompt` is required.", "missing_field")
    return view_job(context.services, submit_branch(context, video_id, request, idempotency_key))


@router.post("/extensions", openapi_extra=body_schema(VideoRequest, input_reference="video"))
def extend_video(context: UseContext, body: UseBody, idempotency_key: IdempotencyKey = None) -> Video:
    """`seconds` more of `video`. For a job's id the result is the whole, longer video; for a file, the new part."""
    references = References(context, body)
    video, fields = _take_video(references, body, "input_reference")
    if not re.fullmatch(JOB_ID, video):
        job = submit_video(context, references, fields | {"input_reference": body.fields["video"]}, idempotency_key)
        return view_job(context.services, job)
    request, old = parse_as(BranchRequest, fields), context.job(video)
    if old.segments_done < (plan := old.plan_as(VideoPlan)).segments_total:
        raise InvalidRequest("video", f"{old.id} is not finished. Wait for it, or use /branch with more `seconds`.")
    more = count_frames(request.seconds, request.num_frames, plan.fps, context.services.settings.max_seconds)
    request = request.model_copy(update={"seconds": (plan.num_frames + more) / plan.fps, "num_frames": None})
    return view_job(context.services, submit_branch(context, video, request, idempotency_key))


@router.post("/edits", openapi_extra=body_schema(VideoRequest, video_reference="video"))
def edit_video(context: UseContext, body: UseBody, idempotency_key: IdempotencyKey = None) -> Video:
    """Video to video, of `video`. For a job's id, the model is by default that job's."""
    references = References(context, body)
    video, fields = _take_video(references, body, "video_reference")
    if re.fullmatch(JOB_ID, video) and not fields.get("model"):
        fields["model"] = context.job(video).plan.rendered_by or None
    job = submit_video(context, references, fields | {"video_reference": body.fields["video"]}, idempotency_key)
    return view_job(context.services, job)


def _take_video(references: References, body: Body, stands_for: str) -> tuple[str, dict[str, Any]]:
    """Returns the id of the input in `video`, and the other fields."""
    video = references.one_id("video", body.fields.get("video"))
    if video is None or body.fields.get(stands_for):
        message = f"This route takes `video`, in place of `{stands_for}`. It must be {REFERENCE_FORMS}."
        raise InvalidRequest("video", message, "missing_field")
    if not re.fullmatch(JOB_ID, video) and (kind := references.find("video", video).media.type) != "video":
        raise InvalidRequest(
            "video", f"`video` must be a video, and this is {'an image' if kind == 'image' else 'a sound'}."
        )
    return video, {name: value for name, value in body.fields.items() if name != "video"}
