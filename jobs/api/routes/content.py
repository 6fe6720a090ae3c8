"""What a job has made: the video, what is rendered so far, pictures of it, and its segments."""

import hashlib
import itertools
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Annotated, Literal

from fastapi import APIRouter, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel, Field

from jobs.api.callers import not_found
from jobs.api.content.archive import Member, packed
from jobs.api.content.downloads import MEDIA_TYPES, Download, redirect_to_object, send_file, send_object, send_zip
from jobs.api.content.preview_files import (
    FinishedVideo,
    write_partial,
    write_spritesheet,
    write_thumbnail,
    write_thumbnail_of_image,
)
from jobs.api.content.previews import Make
from jobs.api.context import Context, UseContext
from jobs.api.errors import ApiError
from jobs.api.links import Lifetime, Link, make_link
from jobs.api.rooms import unless_client_leaves
from jobs.api.turns import end_turn
from jobs.api.views.packages import Package, objects_of_inputs, subtitles_of
from jobs.ledger.jobs import queries
from jobs.ledger.jobs.records import Job, Status
from jobs.media.sprites import sheet_frames
from jobs.planning.film.plan import FilmPlan
from jobs.planning.inputs import InputRole
from jobs.planning.still import StillPlan
from jobs.planning.tags import tags_of
from jobs.planning.video.plan import VideoPlan
from jobs.runtime.services import Services
from jobs.stored import Kind, StoredObject

router = APIRouter(prefix="/videos", tags=["videos"])

Variant = Literal[
    "video",
    "thumbnail",
    "spritesheet",
    "partial",
    "timeline",
    "subtitles",
    "input",
    "package",
    "start_image",
    "end_image",
]
_PICTURES = {"start_image": InputRole.START, "end_image": InputRole.END}
Part = Annotated[int | None, Query(ge=0, lt=2**31, description="For `input`, its number in the batch's manifest")]
Segments = Annotated[
    int | None, Query(ge=1, lt=2**31, description="Makes `partial` or `spritesheet` from the first N segments")
]
Segment = Annotated[int | None, Query(ge=0, lt=2**31, description="Makes `thumbnail` this segment's first frame")]


@dataclass(frozen=True)
class Choice:
    variant: Variant = "video"
    segments: int | None = None
    segment: int | None = None
    part: int | None = None

    def check(self) -> None:
        if self.segments is not None and self.variant not in ("partial", "spritesheet"):
            raise ApiError(400, "invalid_value", "`segments` goes only with `partial` or `spritesheet`.", "segments")
        if self.segment is not None and self.variant != "thumbnail":
            raise ApiError(400, "invalid_value", "`segment` goes only with `variant=thumbnail`.", "segment")
        if (self.part is None) == (self.variant == "input"):
            raise ApiError(400, "invalid_value", "`part` and `variant=input` go together.", "part")


@dataclass(frozen=True)
class Preview:
    """A file that is made from a job's segments."""

    suffix: str
    tag: str
    make: Make


@router.head("/{video_id}/content", include_in_schema=False)
@router.get(
    "/{video_id}/content",
    response_class=Response,
    responses={200: {"content": {media_type: {} for media_type in MEDIA_TYPES.values()}}},
)
async def download_content(
    request: Request,
    context: UseContext,
    video_id: str,
    variant: Variant = "video",
    segments: Segments = None,
    segment: Segment = None,
    part: Part = None,
) -> Response:
    """Honours `Range`, `If-Range` and `If-None-Match`, and answers HEAD."""
    return await send_content(request, context, video_id, Choice(variant, segments, segment, part))


@router.get("/{video_id}/link")
def link_to_content(
    context: UseContext,
    video_id: str,
    variant: Variant = "video",
    segments: Segments = None,
    segment: Segment = None,
    part: Part = None,
    expires_in: Lifetime = 3600,
) -> Link:
    """Returns a link to this content that works without a key."""
    Choice(variant, segments, segment, part).check()
    context.state(video_id)
    params = {"variant": variant, "segments": segments, "segment": segment, "part": part}
    path, operators_keys = f"/v1/videos/{video_id}/content", context.services.settings.accepted_keys
    return make_link(path, params, expires_in, context.caller, operators_keys)


async def send_content(request: Request, context: Context, video_id: str, choice: Choice) -> Response:
    rooms, store, family = context.rooms, context.services.store, f"{video_id}.{choice.variant}."
    room = {"thumbnail": rooms.thumbnails, **dict.fromkeys(_PICTURES, rooms.pictures)}.get(choice.variant, rooms.joins)
    if choice.variant == "package":
        download, files = await run_in_threadpool(_find_package, context, video_id, choice)
        end_turn()
        return await send_zip(download, files if request.method == "GET" else [], rooms.downloads)
    # A refusal must cost no SQL, or a flood of them would slow the polls. A player of a cached preview plays on.
    if choice.variant not in ("video", "input") and room.is_full and not context.previews.has_any(family):
        room.refuse_if_full()
    download, content = await run_in_threadpool(_find_content, context, video_id, choice)
    end_turn()

    async def send() -> Response:
        if isinstance(content, Preview):
            file = await context.previews.open(family + content.tag, room, content.make)
            return await send_file(request, download, file, content.suffix, content.tag)
        if choice.variant == "video" and context.services.settings.redirect_to_storage and request.method == "GET":
            return await rooms.downloads.run(partial(redirect_to_object, download, store, content))
        if choice.variant in ("video", "partial", "input"):
            return await send_object(request, download, store, content, rooms.downloads)
        with room.seat():
            return await send_object(request, download, store, content, room)

    return await unless_client_leaves(request, send())


def _find_content(context: Context, video_id: str, choice: Choice) -> tuple[Download, StoredObject | Preview]:
    """This runs before the request has a seat, so it reads only one object's row."""
    job, services = context.job(video_id), context.services
    plan, download = job.plan, Download(job.id, job.name, is_partial=choice.variant == "partial")
    if plan.KIND.renders and job.name and job.take > 1:
        # A branch that has left its batch, or lost its family to a delete, may have the number of another take.
        download = replace(download, mark=f".take{job.take}" + ("" if job.shot else f".{job.id[-8:]}"))
    container = plan.container
    choice.check()
    if choice.variant in ("timeline", "subtitles", "input"):
        return replace(download, suffix="bin"), _of_film(context, job, choice)
    if choice.variant in _PICTURES:
        return download, _of_picture(services, job, choice.variant)
    if isinstance(plan, StillPlan):
        return replace(download, suffix=container), _of_still(services, job, choice)
    if choice.segment is None and choice.variant in (Kind.VIDEO, Kind.THUMBNAIL):
        if items := queries.list_objects(services.db, job.id, Kind(choice.variant)):
            return replace(download, suffix=container if choice.variant == "video" else None), items[0]
        raise _not_ready(job, Kind(choice.variant))
    count = choice.segments or job.segments_done
    # Only a finished film has its loudness and its subtitles.
    is_whole_film = choice.variant == "partial" and job.status == Status.COMPLETED and isinstance(plan, FilmPlan)
    is_in_video = job.pruned or (is_whole_film and count == job.segments_done)
    if is_in_video and count <= job.segments_done and (choice.segment or 0) < job.segments_done:
        return replace(download, suffix=container), _from_video(services, job, choice, count, container)
    last = queries.list_objects(
        services.db, job.id, Kind.SEGMENT, count - 1 if choice.segment is None else choice.segment
    )
    if not last and choice.segment is not None:
        raise ApiError(409, "not_ready", f"`segment` must be less than {job.segments_done} so far.", "segment")
    if not last and job.segments_done:
        raise ApiError(409, "not_ready", f"`segments` must be at most {job.segments_done} so far.", "segments")
    if not last:
        raise _not_ready(job, Kind.SEGMENT)
    # A segment's key is never used again, and a rewind drops all later segments. So the last key stands for them all.
    tag = hashlib.sha256(f"{choice.variant} {last[0].key}".encode()).hexdigest()
    if choice.variant == "thumbnail":
        return download, Preview("webp", tag, partial(write_thumbnail, services, last[0], plan.fps))
    listed = partial(_segments_up_to, services, job.id, last[0])
    if choice.variant == "partial":
        tags = tags_of(plan, with_prompt=services.settings.prompt_in_video)
        return download, Preview(container, tag, partial(write_partial, services, listed, plan, tags))
    groups = itertools.groupby(sheet_frames(plan.start_of(count)), plan.segment_at)
    frames = {index: [frame - plan.start_of(index) for frame in group] for index, group in groups}
    return download, Preview("jpg", tag, partial(write_spritesheet, services, listed, frames, plan.fps))


def _of_picture(services: Services, job: Job, variant: Variant) -> Preview:
    given = job.plan.inputs.first(_PICTURES[variant]) if isinstance(job.plan, VideoPlan) else None
    if given is None or given.media.type != "image":
        raise ApiError(400, "invalid_value", f"{job.id} was given no such image.", "variant")
    if given.is_pending:
        raise ApiError(409, "not_ready", "That image is a still that is not finished.")
    return Preview("webp", f"small-{given.item.sha256}", partial(write_thumbnail_of_image, services, given.item))


def _of_still(services: Services, job: Job, choice: Choice) -> StoredObject | Preview:
    if choice.variant not in ("video", "thumbnail"):
        raise ApiError(400, "invalid_value", f"{job.id} is a still, which has no `{choice.variant}`.", "variant")
    for item in queries.list_objects(services.db, job.id, Kind.VIDEO):
        small = Preview("webp", f"small-{item.sha256}", partial(write_thumbnail_of_image, services, item))
        return item if choice.variant == "video" else small
    raise ApiError(409, "not_ready", f"The still is {job.status}.")


def _film_plan(job: Job, variant: Variant) -> FilmPlan:
    if not isinstance(job.plan, FilmPlan):
        raise ApiError(400, "invalid_value", f"The variant `{variant}` is for a film, and {job.id} is none.", "variant")
    return job.plan


def _of_film(context: Context, job: Job, choice: Choice) -> StoredObject | Preview:
    plan = _film_plan(job, choice.variant)
    if choice.part is not None:
        for item in filter(None, objects_of_inputs(context, plan.named_inputs[choice.part : choice.part + 1])):
            return item
        raise ApiError(404, "file_not_found", f"The film has no input {choice.part}, or that has been deleted.", "part")
    if choice.variant == "timeline":
        suffix, text = "otio", Package.around(context, job).timeline
    elif plan.has_subtitles:
        suffix, text = "srt", subtitles_of(plan, context.services.store)
    else:
        raise ApiError(
            400, "invalid_value", "The film has no `subtitles`, and none of its clips has a `subtitle`.", "variant"
        )
    return Preview(suffix, hashlib.sha256(text).hexdigest(), lambda path, _: path.write_bytes(text))


def _find_package(context: Context, video_id: str, choice: Choice) -> tuple[Download, Iterator[Member]]:
    choice.check()
    _film_plan(job := context.job(video_id), choice.variant)
    if (film := Package.around(context, job)).video is None:
        raise _not_ready(job, Kind.VIDEO)
    return Download(job.id, job.name), packed(film.contents(), context.services.store, context.scratch)


def _from_video(services: Services, job: Job, choice: Choice, count: int, container: str) -> StoredObject | Preview:
    """A pruned job has no segments, so its previews come from its video."""
    plan, videos = job.plan, queries.list_objects(services.db, job.id, Kind.VIDEO)
    if not videos:
        raise not_found(job.id, "video")
    tag = hashlib.sha256(f"{choice} {videos[0].key}".encode()).hexdigest()
    video = FinishedVideo(services.store, videos[0], plan.fps)
    if choice.variant == "thumbnail":
        return Preview("webp", tag, partial(video.write_thumbnail, plan.start_of(choice.segment or 0)))
    if choice.variant == "spritesheet":
        return Preview("jpg", tag, partial(video.write_spritesheet, sheet_frames(plan.start_of(count))))
    if count == job.segments_done:
        return videos[0]
    return Preview(container, tag, partial(video.write_beginning, plan.start_of(count), container))


def _segments_up_to(services: Services, job_id: str, last: StoredObject) -> list[StoredObject]:
    items = queries.list_objects(services.db, job_id, Kind.SEGMENT)
    if last not in items:
        raise ApiError(409, "not_ready", "The job has just been deleted, or is rendering these segments again.")
    return items[: items.index(last) + 1]


def _not_ready(job: Job, kind: Kind) -> ApiError:
    if kind == Kind.VIDEO and job.segments_done:
        return ApiError(409, "not_ready", f"The job is {job.status}. The variant `partial` has what was rendered.")
    return ApiError(409, "not_ready", f"The job is {job.status}, and has no finished segment.")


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
    plan, indices = job.plan, range(after + 1, job.plan.segments_total)
    views = [
        SegmentView(
            index=index,
            from_seconds=plan.time_of(plan.start_of(index)),
            seconds=plan.time_of(plan.start_of(index + 1) - plan.start_of(index)),
            prompt=plan.prompt_of(index),
            committed=index < job.segments_done,
        )
        for index in indices[:limit]
    ]
    return SegmentList(data=views, has_more=len(indices) > limit)
