"""Sends a file of a job, whole or as one range."""

import itertools
import os
import re
from collections.abc import Callable, Iterator
from typing import BinaryIO
from urllib.parse import quote

from fastapi import Response
from fastapi.responses import StreamingResponse

from jobs.api.errors import ApiError
from jobs.filenames import file_stem
from jobs.ledger.records import Job
from jobs.storage.store import Store, read_span
from jobs.stored import StoredObject

MEDIA_TYPES = {"mp4": "video/mp4", "webp": "image/webp", "jpg": "image/jpeg"}

Span = tuple[int, int]


def send_object(job: Job, store: Store, item: StoredObject, range_header: str | None) -> Response:
    def read(span: Span | None) -> Iterator[bytes]:
        return store.read_range(item.key, *span) if span else store.read(item)

    return _reply(job, item.key.rpartition(".")[2], item.size, item.sha256, range_header, read)


def send_file(job: Job, file: BinaryIO, suffix: str, tag: str, range_header: str | None) -> Response:
    """Sends an open file, and closes it however the download ends."""
    size = os.fstat(file.fileno()).st_size

    def read(span: Span | None) -> Iterator[bytes]:
        with file:
            yield from read_span(file, *(span or (0, size)))

    try:
        return _reply(job, suffix, size, tag, range_header, read)
    except BaseException:
        file.close()
        raise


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
    # Read the first chunk before sending the headers, so that a store that is down gives an error, not a broken 200.
    first = next(chunks, b"")
    return StreamingResponse(itertools.chain([first], chunks), 206 if span else 200, headers, MEDIA_TYPES[suffix])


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
