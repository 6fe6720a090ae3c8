"""Downloads: the video, what is rendered so far, and pictures of it."""

import hashlib
import itertools
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
from fastapi import APIRouter, Header, Query, Request, Response
from PIL import Image
from pydantic import BaseModel, Field

from jobs.api.context import Context, UseContext
from jobs.api.downloads import MEDIA_TYPES, send_file, send_object
from jobs.api.errors import ApiError
from jobs.api.links import make_link
from jobs.ledger import queries
from jobs.ledger.records import Job
from jobs.media.encode import encode_thumbnail
from jobs.media.join import join_segments
from jobs.media.stills import encode_spritesheet, frames_of, sheet_frames
from jobs.stored import Kind, StoredObject

MAX_LINK_SECONDS = 86_400

router = APIRouter(prefix="/videos", tags=["videos"])

Variant = Literal["video", "thumbnail", "spritesheet", "partial"]
Segments = Annotated[int | None, Query(ge=1, description="Makes `partial` or `spritesheet` from the first N segments")]
Segment = Annotated[int | None, Query(ge=0, lt=2**31, description="Makes `thumbnail` this segment's first frame")]


class Link(BaseModel):
    object: Literal["link"] = "link"
    url: str = Field(description="A path with its query, to put after the server's address")
    expires_at: int


@router.get(
    "/{video_id}/content",
    response_class=Response,
    responses={200: {"content": {media_type: {} for media_type in MEDIA_TYPES.values()}}},
)
def download_content(
    context: UseContext,
    video_id: str,
    variant: Variant = "video",
    segments: Segments = None,
    segment: Segment = None,
    range_header: Annotated[str | None, Header(alias="Range")] = None,
) -> Response:
    job = context.job(video_id)
    _check_choice(variant, segments, segment)
    if segment is None and variant in (Kind.VIDEO, Kind.THUMBNAIL):
        return stored_reply(context, job, Kind(variant), range_header)
    items = _committed(context, job, segments, segment)
    suffix, write = _PREVIEWS[variant]
    tag = hashlib.sha256(f"{variant}{[item.sha256 for item in items]}".encode()).hexdigest()
    return send_file(job, context.previews.open(tag, partial(write, context, job, items)), suffix, tag, range_header)


@router.get("/{video_id}/link")
def link_to_content(
    request: Request,
    context: UseContext,
    video_id: str,
    variant: Variant = "video",
    segments: Segments = None,
    segment: Segment = None,
    expires_in: Annotated[int, Query(ge=1, le=MAX_LINK_SECONDS, description="The link's lifetime in seconds")] = 3600,
) -> Link:
    """Returns a link to this content that works without a key."""
    _check_choice(variant, segments, segment)
    expires = int(time.time()) + expires_in
    params = {"variant": variant, "segments": segments, "segment": segment, "expires": expires}
    path, key = f"/v1/videos/{context.job(video_id).id}/content", getattr(request.state, "key", None)
    return Link(url=make_link(path, params, key), expires_at=expires)


def stored_reply(context: Context, job: Job, kind: Kind, range_header: str | None = None) -> Response:
    items = queries.list_objects(context.services.db, job.id, kind)
    if not items:
        raise _not_ready(job, kind)
    return send_object(job, context.services.store, items[0], range_header)


def _check_choice(variant: Variant, segments: int | None, segment: int | None) -> None:
    if segments is not None and variant not in ("partial", "spritesheet"):
        raise ApiError(400, "invalid_value", "`segments` goes only with `partial` or `spritesheet`.", "segments")
    if segment is not None and variant != "thumbnail":
        raise ApiError(400, "invalid_value", "`segment` goes only with `variant=thumbnail`.", "segment")


def _committed(context: Context, job: Job, count: int | None, only: int | None) -> list[StoredObject]:
    items = queries.list_objects(context.services.db, job.id, Kind.SEGMENT, only)
    if not items and only is not None:
        raise ApiError(409, "not_ready", f"`segment` must be less than {job.segments_done} so far.", "segment")
    if not items:
        raise _not_ready(job, Kind.SEGMENT)
    if count is not None and count > len(items):
        raise ApiError(409, "not_ready", f"`segments` must be at most {len(items)} so far.", "segments")
    return items[:count]


def _write_partial(context: Context, job: Job, items: Sequence[StoredObject], path: Path) -> None:
    join_segments((_read(context, item) for item in items), job.plan.fps, path)


def _write_thumbnail(context: Context, _job: Job, items: Sequence[StoredObject], path: Path) -> None:
    (picture,) = frames_of(_read(context, items[0]), [0])
    path.write_bytes(encode_thumbnail(np.asarray(picture)))


def _write_spritesheet(context: Context, job: Job, items: Sequence[StoredObject], path: Path) -> None:
    plan = job.plan

    def pictures() -> Iterator[Image.Image]:
        for index, frames in itertools.groupby(sheet_frames(plan.start_of(len(items))), plan.segment_at):
            yield from frames_of(_read(context, items[index]), [frame - plan.start_of(index) for frame in frames])

    path.write_bytes(encode_spritesheet(pictures()))


_PREVIEWS: dict[str, tuple[str, Callable[[Context, Job, Sequence[StoredObject], Path], None]]] = {
    "partial": ("mp4", _write_partial),
    "thumbnail": ("webp", _write_thumbnail),
    "spritesheet": ("jpg", _write_spritesheet),
}


def _read(context: Context, item: StoredObject) -> bytes:
    return b"".join(context.services.store.read(item))


def _not_ready(job: Job, kind: Kind) -> ApiError:
    if kind == Kind.VIDEO and job.segments_done:
        return ApiError(409, "not_ready", f"The job is {job.status}. The variant `partial` has what was rendered.")
    return ApiError(409, "not_ready", f"The job is {job.status}, and has no finished segment.")
