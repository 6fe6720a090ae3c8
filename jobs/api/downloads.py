"""Sends a file of a job, whole or as one range."""

import os
import re
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import BinaryIO
from urllib.parse import quote

from fastapi import Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import StreamingResponse

from jobs.api.errors import ApiError
from jobs.api.rooms import Room
from jobs.filenames import file_stem
from jobs.storage.store import Store, read_span
from jobs.stored import StoredObject

MEDIA_TYPES = {
    "mp4": "video/mp4",
    "mov": "video/quicktime",
    "otio": "application/json",
    "webp": "image/webp",
    "jpg": "image/jpeg",
}

Span = tuple[int, int]


@dataclass(frozen=True)
class Download:
    """What a client has asked for. It holds little of the job, because a download can stay open for hours."""

    job_id: str
    job_name: str | None
    range_header: str | None = None
    # This takes the place of the key's suffix, which is the same for every video.
    suffix: str | None = None


async def send_object(download: Download, store: Store, item: StoredObject, room: Room) -> Response:
    def read(span: Span | None) -> Iterator[bytes]:
        return store.read_range(item.key, *span) if span else store.read(item)

    return await _reply(
        download, download.suffix or item.key.rpartition(".")[2], item.size, item.sha256, read, room.run
    )


async def send_file(download: Download, file: BinaryIO, suffix: str, tag: str) -> Response:
    """Sends an open file, and closes it however the download ends."""
    size = os.fstat(file.fileno()).st_size

    def read(span: Span | None) -> Iterator[bytes]:
        with file:
            yield from read_span(file, *(span or (0, size)))

    try:
        return await _reply(download, suffix, size, tag, read, run_in_threadpool)
    except ApiError:
        file.close()
        raise


async def _reply(
    download: Download,
    suffix: str,
    size: int,
    tag: str,
    read: Callable[[Span | None], Iterator[bytes]],
    run: Callable[[Callable[[], bytes]], Awaitable[bytes]],
) -> Response:
    span = _parse_range(download.range_header, size)
    start, stop = span or (0, size)
    name = quote(f"{file_stem(download.job_name, download.job_id)}.{suffix}")
    headers = {
        "Accept-Ranges": "bytes",
        "Content-Length": str(stop - start),
        "Content-Disposition": f"inline; filename=\"{download.job_id}.{suffix}\"; filename*=UTF-8''{name}",
        "ETag": f'"{tag}"',
        "x-video-id": download.job_id,
    }
    if span:
        headers["Content-Range"] = f"bytes {start}-{stop - 1}/{size}"
    return await stream(read(span), run, 206 if span else 200, headers, MEDIA_TYPES[suffix])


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


def _parse_range(header: str | None, size: int) -> Span | None:
    """Parses a header that asks for one range. Any other form returns None, for the whole file, as HTTP allows."""
    match = re.fullmatch(r"bytes=([0-9]{0,20})-([0-9]{0,20})", header or "")
    if match is None or not any(match.groups()):
        return None
    first, last = match.groups()
    start = int(first) if first else max(0, size - int(last))
    stop = min(int(last) + 1, size) if first and last else size
    if start >= stop:
        headers = {"Content-Range": f"bytes */{size}"}
        raise ApiError(
            416, "range_not_satisfiable", f"The file has {size} bytes. Ask for a range within them.", headers=headers
        )
    return start, stop
