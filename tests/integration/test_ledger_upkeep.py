"""Tallies, the closing of batches, and the upgrade of a database that holds jobs."""

import pytest
from alembic import command
from sqlalchemy import text

from jobs.ledger.batches.endings import close_ended_batches
from jobs.ledger.batches.queries import list_shots
from jobs.ledger.db.database import Database
from jobs.ledger.db.schema import alembic_config, migrate
from jobs.ledger.fleet import tallies
from jobs.ledger.jobs import queries, retention, transitions, webhooks
from jobs.ledger.jobs.records import Status
from jobs.planning.batch.changes import Retry
from jobs.planning.request import VideoRequest
from jobs.planning.video.planner import make_plan
from tests.support import ledger
from tests.support.ledger import DEMO, fail, start, submit

URL = "https://hooks.invalid/"
REQUEST = VideoRequest(prompt="a ball", webhook_url=URL)
PLAN = make_plan(REQUEST, DEMO, max_seconds=60, drawn_seed=1)


def submit_batch(db):
    batch_id = ledger.submit_batch(db, 1, batch_url=URL, webhook_url=URL)
    return batch_id, next(list_shots(db, batch_id)).job


def told(db):
    return [
        webhook.type
        for webhook in webhooks.list_webhooks(db, limit=9, after=None, owner=None, subject_id=None, status=None)
    ][::-1]


def test_an_ending_and_its_webhook_are_one_transaction(db):
    _, job = submit_batch(db)
    with pytest.raises(InterruptedError), db.write() as connection:
        transitions.cancel_within(connection, text("true"))
        assert connection.scalar(text("SELECT count(*) FROM webhooks")) == 2
        raise InterruptedError
    assert (queries.find_job(db, job.id).status, told(db)) == ("queued", [])


def test_a_batchs_last_job_writes_the_batchs_webhook(db):
    fail(db, start(db, submit_batch(db)[1]))
    assert told(db) == ["video.failed", "batch.completed"]


@pytest.mark.parametrize("dialect", ["postgresql"], indirect=True)
@pytest.mark.parametrize("retry_first", [False, True])
def test_the_ending_of_a_batch_that_was_locked_is_not_lost(db, retry_first):
    batch_id, job = submit_batch(db)
    with db.write() as connection:
        connection.execute(text("SELECT id FROM batches FOR NO KEY UPDATE"))
        fail(db, start(db, job))
    assert told(db) == ["video.failed"]
    if retry_first:
        ledger.revise(db, batch_id, Retry([Status.FAILED]))
    close_ended_batches(db)
    assert told(db) == ["video.failed", "batch.completed"]


def test_a_batchs_early_shot_is_kept_as_long_as_its_last(db):
    early, last = (shot.job for shot in list_shots(db, ledger.submit_batch(db, 2)))
    transitions.cancel(db, early.id)
    with db.write() as connection:
        connection.execute(text("UPDATE jobs SET completed_at = completed_at - 1000"))
    early = queries.find_job(db, early.id)
    assert (retention.remove_expired_jobs(db, 100), retention.expiries(db, [early], 100)) == ([], {})
    transitions.cancel(db, last.id)
    assert retention.remove_expired_jobs(db, 100) == []
    assert retention.expiries(db, [early], 100)[early.id] >= queries.find_job(db, last.id).completed_at + 100
    assert set(retention.remove_expired_jobs(db, -1)) == {early.id, last.id}


def test_a_late_failure_does_not_undo_a_later_delivery(db):
    with db.write() as connection:
        webhooks.add_webhooks(connection, "video.failed", "admin", [("job", URL)])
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
    assert (job.plan, fail(db, start(db, job))) == (PLAN, True)
    assert len(queries.list_events(db, "old", after=-1)) == 3
    db.close()
