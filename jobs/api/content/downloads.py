"""Sends a stored object or a file, whole or as one range. Starlette can do this only for a file that has a path."""

import os
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from typing import BinaryIO
from urllib.parse import quote

from fastapi import Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import RedirectResponse, StreamingResponse
from werkzeug.http import parse_etags, parse_range_header

from jobs.api.content.archive import Member, zipped
from jobs.api.errors import ApiError
from jobs.api.rooms import Room
from jobs.filenames import file_stem
from jobs.storage.store import Store, read_span
from jobs.stored import StoredObject

MEDIA_TYPES = {
    "mp4": "video/mp4",
    "mov": "video/quicktime",
    "otio": "application/json",
    "srt": "application/x-subrip; charset=utf-8",
    "zip": "application/zip",
    "webp": "image/webp",
    "jpg": "image/jpeg",
    "png": "image/png",
}

# A download that has begun by then goes on, however long it takes.
REDIRECT_SECONDS = 3600

Span = tuple[int, int]


@dataclass(frozen=True)
class Download:
    """What is sent. It holds little of the job, because a download can stay open for hours."""

    # This is the id of a job, a batch or an uploaded file.
    subject_id: str
    name: str | None
    # This takes the place of the key's suffix, which is the same for every video.
    suffix: str | None = None
    is_partial: bool = False
    # This follows the name, which the takes of one shot share.
    mark: str = ""

    def disposition(self, suffix: str, kind: str = "inline") -> str:
        ending = f"{'-partial' * self.is_partial}.{suffix}"
        name = quote(file_stem(self.name, self.subject_id) + self.mark + ending)
        return f"{kind}; filename=\"{self.subject_id}{ending}\"; filename*=UTF-8''{name}"


def redirect_to_object(download: Download, store: Store, item: StoredObject) -> Response:
    suffix = download.suffix or "mp4"
    url = store.presigned_url(item.key, REDIRECT_SECONDS, MEDIA_TYPES[suffix], download.disposition(suffix))
    return RedirectResponse(url, headers={"Cache-Control": "no-store", "x-video-id": download.subject_id})


async def send_object(request: Request, download: Download, store: Store, item: StoredObject, room: Room) -> Response:
    def read(span: Span | None) -> Iterator[bytes]:
        return store.read_range(item.key, *span) if span else store.read(item)

    suffix = download.suffix or item.key.rpartition(".")[2]
    reply, span = _headers_only(request, download, suffix, item.size, item.sha256)
    return await _with_body(reply, read(span), room.run) if _has_body(request, reply) else reply


async def send_file(request: Request, download: Download, file: BinaryIO, suffix: str, tag: str) -> Response:
    """Sends an open file, and closes it however the download ends."""
    size = os.fstat(file.fileno()).st_size

    def read(span: Span) -> Iterator[bytes]:
        with file:
            yield from read_span(file, *span)

    with ExitStack() as unless_sent:
        unless_sent.enter_context(file)
        reply, span = _headers_only(request, download, suffix, size, tag)
        if not _has_body(request, reply):
            return reply
        unless_sent.pop_all()
    return await _with_body(reply, read(span or (0, size)), run_in_threadpool)


async def send_zip(download: Download, files: Iterable[Member], room: Room) -> Response:
    headers = {"Content-Disposition": download.disposition("zip", "attachment")}
    return await stream(zipped(files), room.run, 200, headers, MEDIA_TYPES["zip"])


def _headers_only(
    request: Request, download: Download, suffix: str, size: int, tag: str
) -> tuple[Response, Span | None]:
    """Returns the reply as HEAD gets it, and the range that it is about."""
    headers = {"Accept-Ranges": "bytes", "ETag": f'"{tag}"'}
    if parse_etags(request.headers.get("If-None-Match")).contains_weak(tag):
        return Response(status_code=304, headers=headers), None
    # A range of an older version is of no use to the client, so it gets the whole of this one.
    is_same = request.headers.get("If-Range") in (None, headers["ETag"])
    span = _span_of(request.headers.get("Range"), size) if is_same else None
    start, stop = span or (0, size)
    headers["Content-Length"] = str(stop - start)
    headers["Content-Disposition"] = download.disposition(suffix)
    headers |= {"x-video-id": download.subject_id} if download.subject_id.startswith("video_") else {}
    headers |= {"Content-Range": f"bytes {start}-{stop - 1}/{size}"} if span else {}
    return Response(None, 206 if span else 200, headers, MEDIA_TYPES.get(suffix, "application/octet-stream")), span


def _has_body(request: Request, reply: Response) -> bool:
    return request.method != "HEAD" and reply.status_code != 304


async def _with_body(
    reply: Response, data: Iterator[bytes], run: Callable[[Callable[[], bytes]], Awaitable[bytes]]
) -> Response:
    return await stream(data, run, reply.status_code, dict(reply.headers), reply.headers["content-type"])


async def stream(
    data: Iterator[bytes],
    run: Callable[[Callable[[], bytes]], Awaitable[bytes]],
    status: int,
    headers: dict[str, str],
    media_type: str,
) -> Response:
    next_chunk = partial(next, data, b"")

    async def chunks(chunk: bytes) -> AsyncIterator[bytes]:
        while chunk:
            yield chunk
            chunk = await run(next_chunk)

    # Read the first chunk before sending the headers, so that a store that is down gives an error, not a broken 200.
    return StreamingResponse(chunks(await run(next_chunk)), status, headers, media_type)


def _span_of(header: str | None, size: int) -> Span | None:
    """Anything but one range of bytes returns None, for the whole file, as HTTP allows."""
    asked = parse_range_header(header)
    if asked is None or asked.units != "bytes" or len(asked.ranges) != 1:
        return None
    start, stop, _ = slice(*asked.ranges[0]).indices(size)
    if start >= stop:
        message, headers = (
            f"The file has {size} bytes. Ask for a range within them.",
            {"Content-Range": f"bytes */{size}"},
        )
        raise ApiError(416, "range_not_satisfiable", message, headers=headers)
    return start, stop
