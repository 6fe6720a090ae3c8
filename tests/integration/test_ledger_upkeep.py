"""Tallies, the closing of batches, and the upgrade of a database that holds jobs."""

import pytest
from alembic import command
from sqlalchemy import text

from jobs.batching import Planned
from jobs.ledger import batch_queries, batch_transitions, queries, tallies, transitions, webhooks
from jobs.ledger.batch_endings import close_ended_batches
from jobs.ledger.database import Database
from jobs.ledger.records import Status
from jobs.ledger.schema import alembic_config, migrate
from jobs.planning import make_plan
from jobs.spec import VideoRequest
from tests.support.ledger import DEMO, start, submit

URL = "https://hooks.invalid/"
REQUEST = VideoRequest(prompt="a ball", webhook_url=URL)
PLAN = make_plan(REQUEST, DEMO, max_seconds=60, drawn_seed=1)


def submit_batch(db):
    batch_id = batch_transitions.submit(
        db, batch_transitions.NewBatch([Planned(REQUEST, PLAN)], None, [], webhook_url=URL)
    )
    return batch_id, batch_queries.list_shots(db, batch_id)[0].job


def told(db):
    return [webhook.type for webhook in webhooks.list_webhooks(db, limit=9, after=None, subject_id=None, status=None)][
        ::-1
    ]


def test_an_ending_and_its_webhook_are_one_transaction(db):
    _, job = submit_batch(db)
    with pytest.raises(InterruptedError), db.write() as connection:
        transitions.cancel_within(connection, text("true"))
        assert connection.scalar(text("SELECT count(*) FROM webhooks")) == 1
        raise InterruptedError
    assert (queries.find_job(db, job.id).status, told(db)) == ("queued", [])


def test_a_retry_that_comes_before_reconcile_does_not_swallow_the_batchs_ending(db):
    batch_id, job = submit_batch(db)
    close_ended_batches(db)
    transitions.fail(db, start(db, job), "code", "message")
    assert told(db) == ["video.failed"]
    batch_transitions.retry(db, batch_id, [Status.FAILED])
    close_ended_batches(db)
    assert told(db) == ["video.failed", "batch.completed"]


def test_a_late_failure_does_not_undo_a_later_delivery(db):
    transitions.cancel(db, submit_batch(db)[1].id)
    stale = webhooks.take_due(db, -1, [])
    fresh = webhooks.take_due(db, 60, [])
    assert (fresh.id, webhooks.take_due(db, 60, [])) == (stale.id, None)
    webhooks.record_try(db, fresh, None, None)
    webhooks.record_try(db, stale, "late", -1)
    assert webhooks.take_due(db, 60, []) is None


def test_folding_keeps_the_totals_which_count_rescues(db, monkeypatch):
    monkeypatch.setattr(tallies, "FOLD_ABOVE_ROWS", 2)
    for job in [submit(db) for _ in range(3)]:
        start(db, job, lease_seconds=-1)
        transitions.rescue_expired(db, 3)
        transitions.cancel(db, job.id)
    tallies.fold(db)
    assert tallies.totals(db) == {
        ("attempt_cut_short", "demo", "lease_expired"): 3,
        ("job_ended", "demo", "cancelled"): 3,
    }
    with db.read() as connection:
        assert connection.scalar(text("SELECT count(*) FROM tallies")) == 2


def test_a_job_that_was_queued_under_the_first_schema_goes_on(database_url):
    db = Database(database_url)
    row = {"id": "old", "plan": PLAN.model_dump_json(), "metadata": "{}", "priority": "normal", "request_digest": ""}
    row |= {"status": "queued", "phase": "waiting", "queue": "gpu.demo", "paused": False, "progressed": False}
    numbers = "work created_at last_event broker_priority not_before attempts crashes waits rewinds segments_done"
    row |= dict.fromkeys([*numbers.split(), "progress", "gpu_seconds"], 0) | {"low_memory": False}
    with db.write() as connection:
        command.upgrade(alembic_config(connection), "0001")
        connection.execute(text(f"INSERT INTO jobs ({', '.join(row)}) VALUES (:{', :'.join(row)})"), row)
        connection.execute(text("INSERT INTO events VALUES ('old', 0, 'video.queued', 0, '{}')"))
    migrate(db)
    job = queries.find_job(db, "old")
    assert (job.plan, transitions.fail(db, start(db, job), "code", "message")) == (PLAN, True)
    assert len(queries.list_events(db, "old", after=-1)) == 3
    db.close()
