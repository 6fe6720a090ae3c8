"""Dispatch in the ledger: the scheduler on the real queries, with races, lost messages and estimates."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from sqlalchemy import text

from jobs import faults
from jobs.errors import ServiceError, Stopped, StopReason
from jobs.ledger.batches import steering
from jobs.ledger.batches.queries import list_shots
from jobs.ledger.fleet import forecast, workers
from jobs.ledger.fleet.dispatch import assign, overdue_messages, withdraw
from jobs.ledger.fleet.speeds import record_speed
from jobs.ledger.jobs import queries, transitions
from jobs.planning.kind import Stage
from jobs.rules.scheduler import MOST_IN_A_ROW
from jobs.settings import Settings
from jobs.tasks.dispatch import Dispatcher
from tests.support.ledger import claim, commit, end_with, places_in_queue, submit, submit_batch
from tests.support.servers import free_port


def add_worker(db, name, *models):
    workers.report_worker(db, name, "gpu", dict.fromkeys(models or ["demo"]))


def dispatched(db):
    return {message.job_id: message.worker for message in assign(db, 60)}


def start_next(db):
    (message,) = assign(db, 60)
    return claim(db, message.token)


def running_on(db, worker, **fields):
    add_worker(db, worker)
    submit(db, **fields)
    return start_next(db)


def yield_reasons(db, *jobs):
    return [queries.find_job(db, job.id).yield_reason for job in jobs]


def test_a_job_gets_a_message_only_when_a_live_worker_is_free_for_it(db):
    first, second = submit(db), submit(db)
    workers.report_worker(db, "cannot load", "gpu", {"demo": "It is broken.", "ltx": None})
    workers.report_worker(db, "control", "control", {})
    assert dispatched(db) == {}
    add_worker(db, "a")
    assert assign(db, live_seconds=-1) == []
    assert (dispatched(db), dispatched(db)) == ({first.id: "a"}, {})
    workers.free_slot(db, queries.find_job(db, first.id).token)
    assert dispatched(db) == {second.id: "a"}


def test_a_rendered_job_goes_to_a_control_worker(db):
    job = running_on(db, "a")
    workers.report_worker(db, "control", "control", {})
    assert commit(db, job.token, 0) and commit(db, job.token, 1)
    assert [(message.stage, message.worker) for message in assign(db, 60)] == [(Stage.ASSEMBLE, "control")]


def test_a_slot_stays_full_after_a_cancel_until_its_worker_frees_it(db):
    job, waiting = running_on(db, "a"), submit(db)
    transitions.cancel(db, job.id)
    workers.free_unclaimed_slot(db, job.token)  # A duplicate of the message does this.
    assert (dispatched(db), overdue_messages(db, -1), workers.claimed_tokens(db, "a")) == ({}, {}, [job.token])
    workers.free_slot(db, job.token)
    assert dispatched(db) == {waiting.id: "a"}


def test_runs_at_once_give_each_slot_one_job_and_take_the_first_jobs(db):
    jobs = [submit(db) for _ in range(12)]
    for number in range(8):
        add_worker(db, f"worker {number}")
    with ThreadPoolExecutor(6) as pool:
        messages = [message for run in pool.map(lambda _: assign(db, 60), range(6)) for message in run]
    assert sorted(message.job_id for message in messages) == sorted(job.id for job in jobs[:8])
    assert len({message.worker for message in messages}) == 8


def test_a_job_that_is_cancelled_after_the_decision_leaves_its_slot_to_the_next(db, monkeypatch):
    first, second = submit(db), submit(db)
    add_worker(db, "a")
    monkeypatch.setattr(faults, "handler", lambda *_: transitions.cancel(db, first.id))
    assert dispatched(db) == {second.id: "a"}


@pytest.mark.parametrize("dialect", ["postgresql"], indirect=True)
def test_a_frozen_process_holds_up_only_the_job_and_the_slot_that_it_has_locked(db):
    first, second = submit(db), submit(db)
    add_worker(db, "a")
    add_worker(db, "b")
    with db.write() as frozen:
        frozen.execute(text("SELECT 1 FROM jobs WHERE id = :id FOR UPDATE"), {"id": first.id})
        frozen.execute(text("SELECT 1 FROM slots WHERE worker = 'b' FOR UPDATE"))
        assert dispatched(db) == {second.id: "a"}
    assert dispatched(db) == {first.id: "b"}


def test_an_unclaimed_message_is_withdrawn_and_its_worker_comes_last(db):
    job = submit(db)
    add_worker(db, "older")
    add_worker(db, "deaf")
    (lost,) = assign(db, 60)
    assert (overdue_messages(db, 60), overdue_messages(db, -1)) == ({}, {lost.token: "deaf"})
    withdraw(db, [lost.token], missed=[lost.token])
    assert (claim(db, lost.token), dispatched(db)) == (None, {job.id: "older"})


def test_a_process_that_cannot_reach_the_broker_keeps_no_job_from_the_workers(db):
    job = submit(db)
    add_worker(db, "healthy")
    with closing(Dispatcher(Settings(redis_url=f"redis://127.0.0.1:{free_port()}"), db)) as cut_off:
        for _ in range(4):
            with pytest.raises(ServiceError):
                cut_off.dispatch()
    assert dispatched(db) == {job.id: "healthy"}


def test_a_message_that_is_claimed_at_the_last_moment_is_not_withdrawn(db):
    job = running_on(db, "a")
    submit(db)
    withdraw(db, [job.token], missed=[job.token])
    assert (commit(db, job.token, 0), dispatched(db)) == (True, {})


def test_a_worker_stays_with_its_model_and_then_gives_the_other_a_turn(db):
    add_worker(db, "a", "demo", "other")
    submit(db)
    submit(db, model="other")
    submit_batch(db, MOST_IN_A_ROW + 1)
    models = []
    for _ in range(MOST_IN_A_ROW + 2):
        job = start_next(db)
        models.append(job.plan.model)
        workers.free_slot(db, job.token)
    assert models == ["demo"] * MOST_IN_A_ROW + ["other", "demo"]


def test_each_urgent_job_makes_one_job_yield(db):
    running = [running_on(db, name, priority=name) for name in ("low", "normal", "high")]
    submit(db)
    for expected in ([None, None, None], ["preempted", None, None], ["preempted", "preempted", None]):
        assert (dispatched(db), dispatched(db), yield_reasons(db, *running)) == ({}, {}, expected)
        submit(db, priority="high")


def test_it_is_the_job_on_the_device_that_yields_not_the_one_in_its_last_write(db):
    finishing = running_on(db, "a", priority="low")
    workers.free_slot(db, finishing.token)
    on_device = running_on(db, "a")
    submit(db, priority="high")
    assert (dispatched(db), yield_reasons(db, finishing, on_device)) == ({}, [None, "preempted"])


def test_an_urgent_job_displaces_a_message_that_is_not_claimed_yet(db):
    add_worker(db, "a")
    submit(db)
    (displaced,), urgent = assign(db, 60), submit(db, priority="high")
    assert (dispatched(db), claim(db, displaced.token)) == ({}, None)
    workers.free_unclaimed_slot(db, displaced.token)
    assert dispatched(db) == {urgent.id: "a"}


def test_jobs_start_in_the_order_of_their_positions_also_after_a_pause(db):
    add_worker(db, "a")
    batch_id = submit_batch(db, 2)
    resumed, unstarted = start_next(db), list(list_shots(db, batch_id))[1].job
    steering.pause(db, batch_id)
    end_with(db, resumed.token, Stopped(StopReason.YIELD))
    low, later, high = submit(db, priority="low"), submit(db), submit(db, priority="high")
    steering.resume(db, batch_id)
    expected = [high, resumed, unstarted, later, low]
    places = places_in_queue(db, expected)
    assert [places[job.id].position for job in expected] == [1, 2, 3, 4, 5]
    token = resumed.token
    for job in expected:
        workers.free_slot(db, token)
        started = start_next(db)
        assert started.id == job.id
        token = started.token


def test_a_waiting_jobs_estimate_counts_what_is_ahead_and_the_workers(db):
    first = running_on(db, "a")
    second, third = submit(db), submit(db)

    def places():
        return places_in_queue(db, [second, third])

    assert places()[second.id] == forecast.Place(1, None)
    record_speed(db, "demo", 10 / first.plan.work)
    assert places()[third.id].eta_seconds == pytest.approx(30)
    add_worker(db, "b")
    assert places()[third.id].eta_seconds == pytest.approx(20)
