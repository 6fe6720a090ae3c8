"""Shortcuts for tests that drive the ledger directly."""

import uuid

from sqlalchemy import update

from jobs.catalog.reading import load_catalog
from jobs.ledger.batches import revisions
from jobs.ledger.batches.boards import read_board
from jobs.ledger.db import tables
from jobs.ledger.db.database import Now
from jobs.ledger.fleet import forecast
from jobs.ledger.jobs import queries, submissions, transitions
from jobs.ledger.jobs.records import Phase, Progress
from jobs.ledger.owners import terms
from jobs.planning.batch.changes import Update
from jobs.planning.batch.request import BatchRequest
from jobs.planning.batch.revise import plan_batch, plan_revision
from jobs.planning.batch.rows import Planned, Planner
from jobs.planning.request import VideoRequest
from jobs.planning.video.planner import make_plan
from jobs.rules.verdicts import Action, Situation, Verdict, judge
from jobs.settings import Settings
from jobs.stored import Kind, StoredObject

DEMO = load_catalog()["demo"]


def planned(model="demo", **fields):
    """A job of two segments, on a copy of `demo` with this id."""
    request = VideoRequest(**{"prompt": "a ball", "num_frames": 29} | fields)
    return Planned.of(request, make_plan(request, DEMO.model_copy(update={"id": model}), max_seconds=60, drawn_seed=1))


def submit(db, key=None, owner="admin", **fields):
    job = planned(**fields)
    new = submissions.NewJob(job.plan, job.name, job.metadata, job.priority, "digest", key, user=job.user, owner=owner)
    return submissions.submit(db, new)


def planner_of(model="demo"):
    return Planner(
        {model: DEMO.model_copy(update={"id": model})}, Settings(webhook_secret="whsec_" + "a" * 32), model, None
    )


def submit_batch(db, count, owner="admin", model="demo", batch_url=None, rows=None, **fields):
    request = BatchRequest(
        jobs=rows or [{}] * count, defaults={"prompt": "a ball", "num_frames": 29, "seed": 1} | fields
    )
    revision = plan_batch(Update(request), planner_of(model))
    return revisions.submit(db, revisions.NewBatch(revision, None, owner=owner, webhook_url=batch_url))


def revise(db, batch_id, change):
    revision = plan_revision(read_board(db, batch_id), change, planner_of())
    revisions.revise(db, revision, revisions.Receipt())
    return revision


def add_owner(db, name, **values):
    with db.write() as connection:
        terms.add_owner(connection, name, max_priority=None)
    terms.change_owner(db, name, {"share": 1} | values)
    return name


def places_in_queue(db, jobs):
    """The jobs must have one owner, and be for `demo`."""
    pace = forecast.pace_of(db, "demo", 60)
    rivalry = forecast.rivalry_for(db, "demo", terms.list_owners(db), pace)
    return forecast.queue_places(db, "demo", terms.find_owner(db, jobs[0].owner), jobs, pace, rivalry)


def give_token(db, job):
    """Dispatches this very job, with no worker and whatever its place in the queue."""
    token = str(uuid.uuid4())
    with db.write() as connection:
        connection.execute(update(tables.jobs).filter_by(id=job.id).values(token=token, dispatched_at=Now()))
    return token


def claim(db, token, lease_seconds=60):
    return transitions.claim(db, token, "worker", uuid.uuid4().hex, lease_seconds)


def start(db, job, lease_seconds=60):
    token = give_token(db, job)
    assert claim(db, token, lease_seconds)
    return token


def end_with(db, token, error, max_crashes=3):
    """Ends the attempt as its worker would after this error."""
    with db.read() as connection:
        job_id = connection.scalar(tables.jobs.select().with_only_columns(tables.jobs.c.id).filter_by(token=token))
    job = queries.find_job(db, job_id)
    situation = Situation(job.stage, max_crashes, loading=job.phase == Phase.LOADING, low_memory=job.low_memory)
    return transitions.settle(db, token, judge(error, situation))


def fail(db, token):
    return transitions.settle(db, token, Verdict(Action.FAIL, "code", "message"))


def an_object():
    return StoredObject(uuid.uuid4().hex, 1, "digest")


def complete(db, token):
    return transitions.complete(db, token, {Kind.VIDEO: an_object()})


def commit(db, token, index, percent=0, gpu_seconds=0):
    stored = {Kind.SEGMENT: an_object(), Kind.CARRY: an_object()}
    return transitions.commit_segment(db, token, index, stored, Progress(percent, gpu_seconds=gpu_seconds))
