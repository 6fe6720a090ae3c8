"""Order, preemption and estimates, in the ledger."""

import pytest

from jobs.ledger import forecast, messages, queries, transitions, workers
from jobs.ledger.preemption import preempt
from jobs.tasks.queue_order import MOST_IN_A_ROW, LastUsedFirst
from tests.support.ledger import age_everything, dispatch, submit


def running_on(db, worker, **fields):
    workers.report_worker(db, worker, "gpu", {"demo": None})
    job = submit(db, **fields)
    transitions.claim(db, dispatch(db, job).token, worker, 60)
    return job.id


def urgent(db):
    dispatch(db, submit(db, priority="high"))


def test_each_urgent_job_makes_one_job_yield_the_least_urgent_first(db):
    low, normal = running_on(db, "a", priority="low"), running_on(db, "b")
    running_on(db, "c", priority="high")
    dispatch(db, submit(db))
    assert preempt(db, 60) == []
    for expected in ([low], [normal], []):
        urgent(db)
        assert (preempt(db, 60), preempt(db, 60)) == (expected, [])


def test_an_idle_worker_spares_the_others_only_if_it_serves_the_model(db):
    busy = running_on(db, "a")
    workers.report_worker(db, "idle", "gpu", {"demo": None})
    urgent(db)
    assert preempt(db, 60) == []
    workers.report_worker(db, "idle", "gpu", {"demo": "It cannot be loaded.", "ltx": None})
    assert preempt(db, 60) == [busy]


def test_it_is_the_job_on_the_device_that_yields_not_the_one_in_its_last_write(db):
    running_on(db, "a")
    age_everything(db)
    on_device = running_on(db, "a")
    urgent(db)
    assert preempt(db, 60) == [on_device]


def test_a_new_job_is_not_sent_past_those_that_are_being_sent(db):
    submit(db)
    being_sent = messages.mint_tokens(db)
    later = submit(db)
    assert messages.mint_tokens(db) == []
    messages.mark_sent(db, being_sent)
    assert [message.job_id for message in messages.mint_tokens(db)] == [later.id]


def test_one_message_lost_among_those_sent_together_is_sent_again_ahead_of_the_rest(db):
    jobs = [submit(db) for _ in range(4)]
    messages.mark_sent(db, sent := messages.mint_tokens(db))
    transitions.claim(db, sent[1].token, "worker", 60)
    age_everything(db)
    (again,) = messages.lost_messages(db, [], grace_seconds=5)
    assert (again.job_id, again.broker_priority < sent[2].broker_priority) == (jobs[0].id, True)
    messages.mark_sent(db, [again])
    assert messages.lost_messages(db, [], grace_seconds=5) == []


def test_a_waiting_jobs_estimate_counts_what_is_ahead_and_the_workers(db):
    first = running_on(db, "a")
    second, third = submit(db), submit(db)

    def places():
        return forecast.queue_places(db, "gpu.demo", [second, third], forecast.pace_of(db, "gpu.demo", 60))

    assert places()[second.id] == forecast.Place(1, None)
    forecast.record_speed(db, "demo", 10 / queries.find_job(db, first).plan.work)
    assert places()[third.id].eta_seconds == pytest.approx(30)
    workers.report_worker(db, "b", "gpu", {"demo": None})
    assert places()[third.id].eta_seconds == pytest.approx(20)


def test_a_stream_of_jobs_for_one_model_does_not_starve_another():
    order = LastUsedFirst(["other", "busy"])
    firsts = []
    for _ in range(MOST_IN_A_ROW):
        order.rotate("busy")
        firsts.append(order.consume(2)[0])
    assert firsts == ["busy"] * (MOST_IN_A_ROW - 1) + ["other"]


def test_a_job_that_is_loading_is_asked_last(db):
    rendering = running_on(db, "a")
    transitions.start_rendering(db, queries.find_job(db, rendering).token)
    running_on(db, "b")
    urgent(db)
    assert preempt(db, 60) == [rendering]
