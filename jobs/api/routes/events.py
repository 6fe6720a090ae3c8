"""What has happened to jobs: as a list, and as a stream of server-sent events."""

from typing import Annotated, Any, Literal

from fastapi import APIRouter, Header, Query, Response
from fastapi.sse import EventSourceResponse
from pydantic import BaseModel

from jobs.api.context import BATCH_ID, UseContext
from jobs.api.streams import JobStream, Stream
from jobs.ledger.jobs import feed, queries

EVENT_STREAM = "text/event-stream"
# The second header asks nginx to pass each event on at once.
HEADERS = {"Cache-Control": "no-store", "X-Accel-Buffering": "no"}

router = APIRouter(tags=["videos"])

LastEventId = Annotated[int | None, Header(ge=0, lt=2**62, description="A stream goes on after this event")]


class Event(BaseModel):
    seq: int
    type: str
    created_at: float
    data: dict[str, Any]


class EventList(BaseModel):
    object: Literal["list"] = "list"
    data: list[Event]


@router.get("/videos/{video_id}/events", response_model=EventList, responses={200: {"content": {EVENT_STREAM: {}}}})
def list_events(
    context: UseContext,
    video_id: str,
    after: Annotated[int, Query(ge=0, lt=2**31)] = 0,
    accept: Annotated[str, Header(include_in_schema=False)] = "",
    last_event_id: LastEventId = None,
) -> EventList | Response:
    """The job's log, or the part of it whose `seq` is above `after`.

    With `Accept: text/event-stream` it is a stream, which also has the job's progress, and closes when the job ends.
    """
    state, db = context.state(video_id), context.services.db
    if EVENT_STREAM not in accept.lower():
        return EventList(data=[Event(**vars(event)) for event in queries.list_events(db, video_id, after)])
    last = after if last_event_id is None else min(last_event_id, 2**31 - 1)
    if state.ended and not queries.list_events(db, video_id, last):
        return Response(status_code=204)  # This is what keeps a browser from connecting again and again.
    stream = JobStream(db, context.caller, last, feed.Subject(video_id, state.owner, state.batch_id))
    return EventSourceResponse(context.hub.serve(stream), headers=HEADERS)


@router.get("/events", response_class=Response, responses={200: {"content": {EVENT_STREAM: {}}}})
def stream_events(
    context: UseContext,
    batch_id: Annotated[str | None, Query(pattern=BATCH_ID)] = None,
    last_event_id: LastEventId = None,
) -> Response:
    """One stream of the events and the progress of all your jobs, or of a batch's, from now on."""
    db = context.services.db
    if batch_id:
        context.batch(batch_id)
    if last_event_id is None:
        feed.number_events(db)
    # After a restore of the database, a client may bring a number that has not been given out yet.
    newest = feed.last_number(db)
    stream = Stream(db, context.caller, newest if last_event_id is None else min(last_event_id, newest), batch_id)
    return EventSourceResponse(context.hub.serve(stream), headers=HEADERS)
