"""The ledger, on SQLite and on PostgreSQL."""

import os
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from alembic import command
from sqlalchemy import exc, insert, text

from jobs import faults
from jobs.errors import ConfigurationError, EngineFault, Rewind, ServiceError
from jobs.ledger.batches import steering
from jobs.ledger.batches.queries import list_shots
from jobs.ledger.db import postgresql
from jobs.ledger.db.database import Database
from jobs.ledger.db.schema import alembic_config, check_schema, migrate
from jobs.ledger.db.tables import events
from jobs.ledger.fleet import workers
from jobs.ledger.fleet.dispatch import assign
from jobs.ledger.jobs import queries, transitions
from jobs.ledger.jobs.records import Progress
from jobs.ledger.objects.installation import begin_reconcile, installation_id
from jobs.stored import Kind
from tests.support.ledger import an_object, claim, commit, complete, end_with, give_token, start, submit, submit_batch
from tests.support.waiting import wait_for


def event_types(db, job):
    return [event.type for event in queries.list_events(db, job.id)]


def test_the_migrations_give_the_declared_schema(db):
    identity = installation_id(db)
    migrate(db)
    with db.write() as connection:
        command.check(alembic_config(connection))
    assert installation_id(db) == identity


def test_a_missing_or_newer_schema_is_named(database_url):
    db = Database(database_url)
    with pytest.raises(ConfigurationError, match="longtake migrate"):
        check_schema(db)
    migrate(db)
    with db.write() as connection:
        connection.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(ConfigurationError, match="newer Longtake"):
        migrate(db)
    db.close()


def test_racing_submits_with_one_key_make_one_job(db):
    with ThreadPoolExecutor(4) as pool:
        assert len({job.id for job in pool.map(lambda _: submit(db, "key"), range(8))}) == 1


def test_racing_claims_have_one_winner(db):
    token = give_token(db, submit(db))
    with ThreadPoolExecutor(4) as pool:
        assert sum(map(bool, pool.map(lambda _: claim(db, token), range(8)))) == 1


def test_the_schema_itself_refuses_a_second_ending(db):
    job = submit(db)
    transitions.cancel(db, job.id)
    with pytest.raises(exc.IntegrityError), db.write() as connection:
        connection.execute(insert(events).values(job_id=job.id, seq=9, type="video.completed", created_at=0, data={}))


@pytest.mark.parametrize(
    ("point", "last_events"),
    [
        ("ledger.segment", ["segment.committed", "video.cancelled"]),
        ("ledger.complete", ["assembly.started", "video.completed"]),
    ],
)
def test_a_cancel_cannot_land_between_the_fence_and_the_write(db, monkeypatch, point, last_events):
    job = submit(db)
    token = start(db, job)
    if point == "ledger.complete":
        assert commit(db, token, 0) and commit(db, token, 1)
        token = start(db, job)
    canceller = threading.Thread(target=transitions.cancel, args=(db, job.id))

    def cancel_is_blocked():
        if db.engine.dialect.name == "sqlite":
            return db.engine.pool.checkedout() == 2
        with db.read() as connection:
            return connection.scalar(text("SELECT count(*) FROM pg_locks WHERE NOT granted"))

    def cancel_now(*_):
        canceller.start()
        wait_for(lambda: not canceller.is_alive() or cancel_is_blocked())

    monkeypatch.setattr(faults, "handler", cancel_now)
    assert commit(db, token, 0) if point == "ledger.segment" else complete(db, token)
    canceller.join()
    assert event_types(db, job)[-2:] == last_events


def test_a_commit_whose_reply_was_lost_can_be_repeated(db):
    job = submit(db)
    token = start(db, job)
    assert commit(db, token, 0) and commit(db, token, 0)
    assert event_types(db, job).count("segment.committed") == 1


def test_only_crashes_after_loading_and_without_progress_count(db):
    job = submit(db)

    def crash(loaded=True, progressed=False):
        token = start(db, job)
        if loaded:
            transitions.start_rendering(db, token)
        if progressed:
            transitions.commit_checkpoint(db, token, 0, 0, "print", an_object())
        end_with(db, token, EngineFault("boom"))
        return queries.find_job(db, job.id).status

    survived = [crash(), crash(), crash(loaded=False), crash(progressed=True), crash(), crash()]
    assert (set(survived), crash()) == ({"in_progress"}, "failed")


def test_storage_that_keeps_losing_data_fails_the_job_in_the_end(db):
    job = submit(db)
    for _ in range(transitions.MAX_REWINDS + 1):
        end_with(db, start(db, job), Rewind(0, "Gone."))
    assert queries.find_job(db, job.id).error_code == "storage_damaged"


def test_an_expired_lease_can_be_renewed_until_it_is_rescued(db):
    token = start(db, submit(db), lease_seconds=-1)
    assert transitions.renew_lease(db, token, 60, Progress(), None)
    assert transitions.rescue_expired(db, 3) == {}
    transitions.renew_lease(db, token, -1, Progress(), None)
    assert list(transitions.rescue_expired(db, 3).values()) == [token]
    assert not transitions.renew_lease(db, token, 60, Progress(), None)


def test_a_gap_in_reconcile_starts_its_steady_time_again(db):
    begin_reconcile(db, longest_gap=60)
    wait_for(lambda: begin_reconcile(db, longest_gap=60) > 0)
    assert begin_reconcile(db, longest_gap=-1) == 0


def test_a_job_that_backs_off_is_not_dispatched_yet(db):
    job = submit(db)
    with db.write() as connection:
        connection.execute(text("UPDATE jobs SET waits = 10"))
    end_with(db, start(db, job), ServiceError("storage", "down"))
    workers.report_worker(db, "worker", "gpu", {"demo": None})
    assert assign(db, 60) == []
    assert queries.find_job(db, job.id).wait_reason == "The storage is unavailable: down"


def test_a_claim_can_be_repeated_only_by_its_claimant(db):
    job = submit(db)
    token = give_token(db, job)
    first, again, duplicate = (transitions.claim(db, token, "worker", claimant, 60) for claimant in "aab")
    assert (first.attempts, again, duplicate) == (1, first, None)
    assert event_types(db, job).count("attempt.started") == 1


def test_a_rendered_job_outlives_the_deaths_of_control_workers(db):
    job = submit(db)
    token = start(db, job)
    assert commit(db, token, 0) and commit(db, token, 1)
    for _ in range(3):
        start(db, job, lease_seconds=-1)
        assert transitions.rescue_expired(db, max_crashes=3)
    assert complete(db, start(db, job))


def test_a_rewind_in_a_paused_batch_waits_for_the_resume(db):
    batch_id = submit_batch(db, 2)
    job = next(list_shots(db, batch_id)).job
    token = start(db, job)
    assert commit(db, token, 0) and commit(db, token, 1)
    token = start(db, job)
    steering.pause(db, batch_id)
    end_with(db, token, Rewind(1, "Gone."))
    workers.report_worker(db, "worker", "gpu", {"demo": None})
    assert (queries.find_job(db, job.id).phase, assign(db, 60)) == ("paused", [])
    steering.resume(db, batch_id)
    assert [message.job_id for message in assign(db, 60)] == [job.id]


def test_checkpoints_are_found_by_fingerprint_and_go_with_their_segment(db):
    job = submit(db)
    token = start(db, job)
    first, second, other = an_object(), an_object(), an_object()
    transitions.commit_checkpoint(db, token, 0, 0, "a", first)
    transitions.commit_checkpoint(db, token, 0, 1, "a", second)
    assert queries.list_objects(db, job.id, Kind.CHECKPOINT, 0, "a") == [first, second]
    assert queries.list_objects(db, job.id, Kind.CHECKPOINT, 0, "b") == []
    transitions.commit_checkpoint(db, token, 0, 0, "b", other)
    assert queries.keys_with_rows(db, [first.key, second.key, other.key]) == {other.key}
    commit(db, token, 0)
    assert queries.keys_with_rows(db, [other.key]) == set()


def test_a_frozen_worker_cannot_keep_its_row_locked(postgres, monkeypatch):
    url = postgres.new_database()
    frozen, other = Database(url, idle_seconds=0.5), Database(url)
    migrate(other)
    job = submit(other)
    token = start(other, job)
    monkeypatch.setattr(faults, "handler", lambda *_: transitions.cancel(other, job.id))
    with pytest.raises(ServiceError):
        commit(frozen, token, 0)
    assert event_types(other, job)[-1] == "video.cancelled"
    frozen.close()
    other.close()


@pytest.mark.timeout(30)
def test_a_frozen_server_cannot_hold_a_call_for_ever(postgres, monkeypatch):
    monkeypatch.setattr(postgresql._BoundedConnection, "answer_seconds", 2)
    db = Database(postgres.new_database())
    with pytest.raises(ServiceError, match="no answer"), db.read() as connection:
        backend = connection.scalar(text("SELECT pg_backend_pid()"))
        os.kill(backend, signal.SIGSTOP)
        try:
            connection.scalar(text("SELECT 1"))
        finally:
            os.kill(backend, signal.SIGCONT)
    with db.read() as connection:
        assert connection.scalar(text("SELECT 1")) == 1
    db.close()
