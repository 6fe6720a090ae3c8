"""Serves all of a process's event streams from one loop of reads, so that the queries do not grow with the streams.

A stream reads the database itself only when it opens, and when it has fallen too far behind.
"""

import asyncio
import json
import logging
from collections import deque
from collections.abc import AsyncIterator, Callable, Collection
from contextlib import suppress
from dataclasses import dataclass

from fastapi.concurrency import run_in_threadpool
from fastapi.sse import KEEPALIVE_COMMENT, format_sse_event

from jobs.api.callers import Caller
from jobs.errors import ServiceError
from jobs.ledger.db.database import Database
from jobs.ledger.jobs import feed, queries
from jobs.ledger.jobs.feed import Advance, Entry, Subject
from jobs.ledger.owners.keys import live_keys

TICK_SECONDS = 0.25
# Proxies close a connection that has been silent for half a minute or so.
KEEPALIVE_SECONDS = 15
MOST_WAITING = 2 * feed.PAGE
ENDINGS = ("video.completed", "video.failed", "video.cancelled")

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Message:
    subject: Subject
    type: str
    text: str
    # This is None for progress, which is not stored and so cannot be resumed from.
    entry: Entry | None = None


def _of_entry(entry: Entry) -> Message:
    return Message(entry.subject, entry.event.type, json.dumps(vars(entry.event) | vars(entry.subject)), entry)


def _of_advance(subject: Subject, advance: Advance) -> Message:
    data = {"type": "video.progress", "data": vars(advance)} | vars(subject)
    return Message(subject, "video.progress", json.dumps(data))


class Stream:
    """One client's view of all the jobs that it may see, or of a batch's."""

    def __init__(self, db: Database, caller: Caller, last_id: int, batch_id: str | None = None) -> None:
        self.caller = caller
        self.last_id = last_id
        self.is_closed = False
        self.is_behind = True
        self.waiting: deque[Message] = deque()
        self.woken = asyncio.Event()
        self._db = db
        self._batch_id = batch_id

    def wants(self, subject: Subject) -> bool:
        return self.caller.sees(subject.owner) and self._batch_id in (None, subject.batch_id)

    def id_of(self, entry: Entry) -> int:
        return entry.number

    def read_missed(self) -> list[Entry]:
        return feed.entries_after(self._db, self.last_id, owner=self.caller.scope, batch_id=self._batch_id)

    def offer(self, message: Message) -> None:
        if len(self.waiting) >= MOST_WAITING:
            self.waiting.clear()
            self.is_behind = True
        self.waiting.append(message)
        self.woken.set()

    def close(self) -> None:
        self.is_closed = True
        self.woken.set()

    def encode(self, message: Message) -> bytes:
        """An event that has been sent already gives nothing."""
        if message.entry is None:
            return format_sse_event(event=message.type, data_str=message.text)
        if (event_id := self.id_of(message.entry)) <= self.last_id:
            return b""
        self.last_id = event_id
        return format_sse_event(event=message.type, data_str=message.text, id=str(event_id))


class JobStream(Stream):
    def __init__(self, db: Database, caller: Caller, last_id: int, subject: Subject) -> None:
        super().__init__(db, caller, last_id)
        self.subject = subject

    def wants(self, subject: Subject) -> bool:
        return subject.video_id == self.subject.video_id

    def id_of(self, entry: Entry) -> int:
        return entry.event.seq

    def read_missed(self) -> list[Entry]:
        events = queries.list_events(self._db, self.subject.video_id, self.last_id)
        return [Entry(0, self.subject, event) for event in events]

    def encode(self, message: Message) -> bytes:
        if self.is_closed:
            return b""
        self.is_closed = message.type in ENDINGS
        return super().encode(message)


@dataclass(frozen=True)
class _News:
    entries: list[Entry]
    running: dict[Subject, Advance]
    # These are the ids of the withdrawn keys and the deleted jobs, among those that the streams depend on.
    gone: set[str]


class Hub:
    def __init__(self, db: Database, is_stopping: Callable[[], bool]) -> None:
        self._db = db
        self._is_stopping = is_stopping
        self._streams: set[Stream] = set()
        self._running: dict[Subject, Advance] = {}
        self._starting = asyncio.Lock()
        self._following: asyncio.Task[None] | None = None

    async def serve(self, stream: Stream) -> AsyncIterator[bytes]:
        """The stream joins before it reads what it has missed, so that no event falls between the two."""
        try:
            # If the database is away, the stream ends, and its client comes back with the last id that it got.
            with suppress(ServiceError):
                await self._join(stream)
                yield format_sse_event(id=str(stream.last_id), retry=1000)
                while not stream.is_closed:
                    if chunk := await self._next_chunk(stream):
                        yield chunk
        finally:
            self._streams.discard(stream)

    async def _join(self, stream: Stream) -> None:
        async with self._starting:
            if self._following is None or self._following.done():
                self._running = {}
                self._following = asyncio.create_task(self._follow(await run_in_threadpool(feed.last_number, self._db)))
            self._streams.add(stream)
        for subject, advance in self._running.items():
            if stream.wants(subject):
                stream.offer(_of_advance(subject, advance))

    async def _next_chunk(self, stream: Stream) -> bytes:
        if stream.is_behind:
            stream.is_behind = False
            missed = await run_in_threadpool(stream.read_missed)
            stream.is_behind |= len(missed) >= feed.PAGE
            return b"".join(stream.encode(_of_entry(entry)) for entry in missed)
        if stream.waiting:
            return b"".join([stream.encode(stream.waiting.popleft()) for _ in range(len(stream.waiting))])
        stream.woken.clear()
        with suppress(TimeoutError):
            await asyncio.wait_for(stream.woken.wait(), KEEPALIVE_SECONDS)
            return b""
        return KEEPALIVE_COMMENT

    async def _follow(self, last: int) -> None:
        try:
            while self._streams and not self._is_stopping():
                key_ids = {stream.caller.key.id for stream in self._streams if stream.caller.key}
                job_ids = {stream.subject.video_id for stream in self._streams if isinstance(stream, JobStream)}
                news = await run_in_threadpool(self._read, last, key_ids, job_ids)
                self._publish(news)
                last = news.entries[-1].number if news.entries else last
                await asyncio.sleep(0 if len(news.entries) == feed.PAGE else TICK_SECONDS)
        except ServiceError as error:
            log.warning("%s", error)
        finally:
            for stream in self._streams:
                stream.close()

    def _read(self, last: int, key_ids: Collection[str], job_ids: Collection[str]) -> _News:
        db = self._db
        feed.number_events(db)
        entries, running = feed.entries_after(db, last, owner=None), feed.running_jobs(db)
        gone = set(key_ids) - live_keys(db, key_ids).keys() if key_ids else set()
        gone |= set(job_ids) - feed.existing_jobs(db, job_ids) if job_ids else set()
        return _News(entries, running, gone)

    def _publish(self, news: _News) -> None:
        moved = [
            _of_advance(job, advance) for job, advance in news.running.items() if self._running.get(job) != advance
        ]
        messages, self._running = [*map(_of_entry, news.entries), *moved], news.running
        for stream in self._streams:
            job_id = stream.subject.video_id if isinstance(stream, JobStream) else None
            if job_id in news.gone or (stream.caller.key and stream.caller.key.id in news.gone):
                stream.close()
                continue
            for message in messages:
                if stream.wants(message.subject):
                    stream.offer(message)
