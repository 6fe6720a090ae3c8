"""Downloads: the video, its thumbnail, and what is rendered so far."""

import itertools
import re
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Annotated, BinaryIO, Literal
from urllib.parse import quote

from fastapi import APIRouter, Header, Query, Response
from fastapi.responses import StreamingResponse

from jobs.api.context import Context, UseContext
from jobs.api.errors import ApiError
from jobs.filenames import file_stem
from jobs.ledger import queries
from jobs.ledger.records import Job
from jobs.media.join import join_segments
from jobs.storage.store import read_span
from jobs.stored import Kind

MEDIA_TYPES = {"mp4": "video/mp4", "webp": "image/webp"}

router = APIRouter(prefix="/videos", tags=["videos"])

Span = tuple[int, int]


@router.get("/{video_id}/content", response_class=Response)
def download_content(
    context: UseContext,
    video_id: str,
    variant: Literal["video", "thumbnail", "partial"] = "video",
    segments: Annotated[int | None, Query(ge=1, description="Pins `partial` to this many segments")] = None,
    range_header: Annotated[str | None, Header(alias="Range")] = None,
) -> Response:
    job = context.job(video_id)
    if variant == "partial":
        return _partial_reply(context, job, segments, range_header)
    if segments is not None:
        raise ApiError(400, "invalid_value", "`segments` goes only with `variant=partial`.", "segments")
    return stored_reply(context, job, Kind(variant), range_header)


def stored_reply(context: Context, job: Job, kind: Kind, range_header: str | None = None) -> Response:
    items = queries.list_objects(context.services.db, job.id, kind)
    if not items:
        raise _not_ready(job, kind)
    item, store = items[0], context.services.store

    def read(span: Span | None) -> Iterator[bytes]:
        return store.read_range(item.key, *span) if span else store.read(item)

    return _reply(job, item.key.rpartition(".")[2], item.size, item.sha256, range_header, read)


def _partial_reply(context: Context, job: Job, count: int | None, range_header: str | None) -> Response:
    items = queries.list_objects(context.services.db, job.id, Kind.SEGMENT)
    if not items:
        raise _not_ready(job, Kind.SEGMENT)
    if count is not None and count > len(items):
        raise ApiError(409, "not_ready", f"`segments` must be at most {len(items)} so far.", "segments")
    items = items[:count]
    with tempfile.NamedTemporaryFile(dir=context.scratch) as draft:
        path = Path(draft.name)
        join_segments((b"".join(context.services.store.read(item)) for item in items), job.plan.fps, path)
        # Open but unlinked, so the space comes back however the download ends.
        size, file = path.stat().st_size, path.open("rb")
    try:
        tag = f"{len(items)}-{items[-1].sha256}"
        return _reply(job, "mp4", size, tag, range_header, lambda span: _read_and_close(file, span or (0, size)))
    except BaseException:
        file.close()
        raise


def _read_and_close(file: BinaryIO, span: Span) -> Iterator[bytes]:
    with file:
        yield from read_span(file, *span)


def _reply(
    job: Job, suffix: str, size: int, tag: str, range_header: str | None, read: Callable[[Span | None], Iterator[bytes]]
) -> Response:
    span = _parse_range(range_header, size)
    start, stop = span or (0, size)
    name = quote(f"{file_stem(job.name, job.id)}.{suffix}")
    headers = {
        "Accept-Ranges": "bytes",
        "Content-Length": str(stop - start),
        "Content-Disposition": f"inline; filename=\"{job.id}.{suffix}\"; filename*=UTF-8''{name}",
        "ETag": f'"{tag}"',
        "x-video-id": job.id,
    }
    if span:
        headers["Content-Range"] = f"bytes {start}-{stop - 1}/{size}"
    chunks = read(span)
    # Read now, so that a store that is down gives an error, not a broken 200.
    first = next(chunks, b"")
    return StreamingResponse(itertools.chain([first], chunks), 206 if span else 200, headers, MEDIA_TYPES[suffix])


def _parse_range(header: str | None, size: int) -> Span | None:
    """One range. Any other form gets the whole file, as HTTP allows."""
    match = re.fullmatch(r"bytes=([0-9]{0,20})-([0-9]{0,20})", header or "")
    if match is None or not any(match.groups()):
        return None
    first, last = match.groups()
    start = int(first) if first else max(0, size - int(last))
    stop = min(int(last) + 1, size) if first and last else size
    if start >= stop:
        headers = {"Content-Range": f"bytes */{size}"}
        raise ApiError(416, "range_not_satisfiable", f"The file has {size} bytes.", headers=headers)
    return start, stop


def _not_ready(job: Job, kind: Kind) -> ApiError:
    if kind == Kind.VIDEO and job.segments_done:
        return ApiError(409, "not_ready", f"The job is {job.status}. The variant `partial` has what was rendered.")
    return ApiError(409, "not_ready", f"The job is {job.status}, and has no finished segment.")
