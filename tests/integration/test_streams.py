"""Streams of events, and the one order of events behind them."""

import asyncio
import itertools
import signal
from collections import Counter

import pytest
from sqlalchemy import event

from jobs.api.callers import OPERATOR
from jobs.api.streams import MOST_WAITING, Hub, JobStream, Stream
from jobs.ledger.db import tables
from jobs.ledger.jobs import feed, transitions
from tests.support.ledger import submit, submit_batch
from tests.support.lone_api import lone_api
from tests.support.team import Member, streamed

GOOD = {"model": "demo", "prompt": "a red ball"}


@pytest.fixture(scope="module")
def api(tmp_path_factory):
    with lone_api(tmp_path_factory.mktemp("api")) as client:
        yield client


def test_a_jobs_stream_goes_on_from_its_last_id_and_closes_with_the_job(api):
    cancelled, deleted = (f"/v1/videos/{api.post('/v1/videos', json=GOOD).json()['id']}" for _ in range(2))
    with streamed(api, f"{cancelled}/events") as events, streamed(api, f"{deleted}/events", last_id=1) as others:
        assert next(events)["type"] == "video.queued"
        api.post(f"{cancelled}/cancel")
        api.delete(deleted)
        assert [(each["id"], each["type"]) for each in events] == [("2", "video.cancelled")]
        assert [each["type"] for each in others] in ([], ["video.cancelled"])
    with streamed(api, f"{cancelled}/events", last_id=1) as events:
        assert [each["seq"] for each in events] == [2]
    assert (
        api.get(f"{cancelled}/events", headers={"Accept": "text/event-stream", "Last-Event-ID": "2"}).status_code == 204
    )


def test_the_stream_of_all_jobs_starts_now_and_loses_nothing_while_its_client_is_away(api):
    member = Member(api)
    member.make("videos", **GOOD)
    with streamed(member, "/v1/events") as events:
        job_id = member.make("videos", **GOOD)
        last = next(events)
    assert last["video_id"] == job_id
    batch_id = member.make("batches", jobs=[GOOD] * 2)
    for route in (f"videos/{job_id}", f"batches/{batch_id}"):
        member.post(f"/v1/{route}/cancel")
    with streamed(member, "/v1/events", last["id"]) as events:
        missed = [(each["batch_id"], each["seq"]) for each in itertools.islice(events, 5)]
    assert missed == [(batch_id, 1), (batch_id, 1), (None, 2), (batch_id, 2), (batch_id, 2)]
    with streamed(member, f"/v1/events?batch_id={batch_id}", last_id=0) as events:
        assert [each["seq"] for each in itertools.islice(events, 4)] == [1, 1, 2, 2]


def test_open_streams_end_cleanly_when_the_api_stops(tmp_path):
    with lone_api(tmp_path) as api, streamed(api, "/v1/events") as events:
        api.server.signal_group(signal.SIGTERM)
        assert list(events) == []


@pytest.mark.parametrize("dialect", ["postgresql"])
def test_an_event_that_commits_late_is_not_passed_over(db):
    slow = submit(db)
    with db.write() as connection:
        transitions.cancel_within(connection, tables.jobs.c.id == slow.id)
        submit(db)
        feed.number_events(db)
        seen = feed.last_number(db)
    feed.number_events(db)
    assert [entry.event.type for entry in feed.entries_after(db, seen, owner=None)] == ["video.cancelled"]


def test_a_client_that_falls_behind_holds_little_and_gets_every_event_once(db):
    count = 3 * MOST_WAITING

    async def read_late():
        slow, quick, hub = Stream(db, OPERATOR, 0), Stream(db, OPERATOR, 0), Hub(db, lambda: False)
        chunks = {slow: hub.serve(slow), quick: hub.serve(quick)}
        submit(db)
        while not slow.last_id:
            await anext(chunks[slow])
        submit_batch(db, count)
        while quick.last_id <= count:
            await anext(chunks[quick])
        assert len(slow.waiting) <= MOST_WAITING
        text = b""
        while slow.last_id <= count:
            text += await anext(chunks[slow])
        return [int(line[4:]) for line in text.splitlines() if line.startswith(b"id: ")]

    assert asyncio.run(read_late()) == list(range(2, count + 2))


def test_a_thousand_open_streams_take_no_more_queries_than_two(db):
    statements = []
    event.listen(db.engine, "before_cursor_execute", lambda *call: statements.append(call[2]))

    async def queries_per_read(count):
        job, hub = submit(db), Hub(db, lambda: False)
        subject = feed.Subject(job.id, job.owner, None)
        streams = [
            each for _ in range(count // 2) for each in (Stream(db, OPERATOR, 0), JobStream(db, OPERATOR, 0, subject))
        ]

        async def read_until(chunks, text):
            while not (job.id.encode() in (chunk := await anext(chunks)) and text in chunk):
                pass

        readers = [hub.serve(stream) for stream in streams]
        await asyncio.gather(*(read_until(chunks, job.id.encode()) for chunks in readers))
        transitions.cancel(db, job.id)
        statements.clear()
        await asyncio.gather(*(read_until(chunks, b"video.cancelled") for chunks in readers))
        counts = Counter(text for text in statements if text != "BEGIN")
        reads = max(number for text, number in counts.items() if "claimed_at" in text)
        return counts.total() / reads

    # One read takes up to nine statements, if it also numbers new events.
    assert max(asyncio.run(queries_per_read(count)) for count in (2, 1000)) <= 12
