"""Shortcuts for tests that drive the ledger directly."""

import uuid

from sqlalchemy import text

from jobs.catalog.entries import load_catalog
from jobs.ledger import batch_transitions, messages, submissions, transitions
from jobs.ledger.records import Progress
from jobs.planning.batch import Planned
from jobs.planning.planner import make_plan
from jobs.planning.request import VideoRequest
from jobs.stored import Kind, StoredObject

DEMO = load_catalog()["demo"]


def submit(db, key=None, **fields):
    """A job of two segments."""
    request = VideoRequest(prompt="a ball", num_frames=29, **fields)
    plan = make_plan(request, DEMO, max_seconds=60, drawn_seed=1)
    return submissions.submit(db, submissions.NewJob(plan, None, {}, request.priority, request.digest(), key))


def submit_batch(db, count):
    """Of such jobs."""
    request = VideoRequest(prompt="a ball", num_frames=29)
    planned = Planned(request, make_plan(request, DEMO, max_seconds=60, drawn_seed=1))
    return batch_transitions.submit(db, batch_transitions.NewBatch([planned] * count, None, []))


def dispatch(db, job):
    (message,) = messages.mint_tokens(db, job.id)
    messages.mark_sent(db, [message])
    return message


def start(db, job, lease_seconds=60):
    token = dispatch(db, job).token
    assert transitions.claim(db, token, "worker", lease_seconds)
    return token


def an_object():
    return StoredObject(uuid.uuid4().hex, 1, "digest")


def commit(db, token, index, percent=0):
    stored = {Kind.SEGMENT: an_object(), Kind.CARRY: an_object()}
    return transitions.commit_segment(db, token, index, stored, Progress(percent))


def age_everything(db, seconds=100):
    with db.write() as connection:
        columns = ("dispatched_at", "sent_at", "claimed_at")
        connection.execute(text("UPDATE jobs SET " + ", ".join(f"{name} = {name} - {seconds}" for name in columns)))
