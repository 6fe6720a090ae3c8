"""The demand, the speeds of cards and the costs in the ledger, on both databases."""

import pytest

from jobs.ledger.batches import steering
from jobs.ledger.batches.queries import find_batch
from jobs.ledger.fleet import speeds, workers
from jobs.ledger.fleet.demand import has_work_for, read_demand
from jobs.ledger.jobs import queries, transitions
from jobs.ledger.jobs.records import About, Progress
from jobs.ledger.owners import usage
from jobs.rules.verdicts import Action, Verdict
from tests.support.ledger import add_owner, commit, give_token, start, submit, submit_batch
from tests.support.stand_in import ready_jobs


def test_the_demand_leaves_out_what_is_paused_capped_or_waits_for_another_job(db):
    def wanted():
        return read_demand(db, start_seconds=1).get("demo", 0)

    speeds.record_speed(db, "demo", 1000)
    steering.pause(db, submit_batch(db, 9))
    assert (wanted(), has_work_for(db, ["demo"])) == (0, False)
    submit_batch(db, 9, owner=add_owner(db, "capped", max_running=2))
    assert (wanted(), has_work_for(db, ["demo"]), has_work_for(db, ["other"])) == (2, True, False)
    submit_batch(db, 9, rows=[{}] + [{"continues": "previous"}] * 8)
    assert wanted() == 3
    start(db, submit(db))
    submit_batch(db, 4)
    assert wanted() == 8


def test_a_worker_that_stores_one_job_while_it_renders_the_next_is_one_worker(db):
    speeds.record_speed(db, "demo", 1e-12)
    for owner in ("admin", add_owner(db, "art")):
        transitions.claim(db, token := give_token(db, job := submit(db, owner=owner)), "the same", token, 60)
        assert queries.find_job(db, job.id).worker == "the same"
    submit(db)
    assert read_demand(db, start_seconds=300) == {"demo": 1}


def test_a_model_is_as_fast_as_the_cards_that_serve_it_now(db):
    for name, card, price in (("slow", "A10", 1), ("fast", "H100", 4), ("another", "H100", 4)):
        workers.report_worker(db, name, "gpu", {"demo": None}, about=About(card=card, price_per_hour=price))
    for _ in range(5):
        speeds.record_speed(db, "demo", 8, "slow")
        speeds.record_speed(db, "demo", 1, "fast")
    speeds.weigh_cards(db)
    assert speeds.known_speeds(db)["demo"] == speeds.Speed(pytest.approx(3 / (2 + 1 / 8)), 3)
    for leaving in (["fast", "another"], ["slow"]):
        workers.forget_workers(db, leaving)
        speeds.weigh_cards(db)
        assert speeds.known_speeds(db)["demo"] == speeds.Speed(pytest.approx(8), 1)


def test_each_second_costs_what_its_worker_did_and_a_cancel_charges_the_rest(db):
    batch_id = submit_batch(db, 1, num_frames=53)
    (job,) = (queries.find_job(db, job_id) for job_id in ready_jobs(db))
    transitions.claim(db, token := give_token(db, job), "cheap", "first", 60, price_per_hour=1)
    commit(db, token, 0, gpu_seconds=3600)
    transitions.settle(db, token, Verdict(Action.RESUME, "shutdown"))
    transitions.claim(db, token := give_token(db, job), "dear", "second", 60, price_per_hour=4)
    transitions.renew_lease(db, token, 60, Progress(gpu_seconds=5400), None)
    assert (queries.find_job(db, job.id).cost, find_batch(db, batch_id).cost) == (pytest.approx(3), pytest.approx(3))
    steering.cancel(db, batch_id)
    usage.charge_idle_time(db, 900, price_per_hour=4)
    usage.fold(db)
    rows = usage.usage_by(db, ["owner"], owner=None, first_day=None, last_day=None)
    assert {row["owner"]: (row["idle_seconds"], row["cost"]) for row in rows} == {
        "admin": (0, pytest.approx(3)),
        usage.IDLE: (900, pytest.approx(1)),
    }
