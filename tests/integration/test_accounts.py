"""Usage, standings and caps in the ledger, on both databases."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import UTC, datetime, timedelta

import pytest
from sqlalchemy import update

from jobs.errors import QuotaExceeded
from jobs.ledger.batches import steering
from jobs.ledger.db import tables
from jobs.ledger.fleet import dispatch, load, workers
from jobs.ledger.fleet.speeds import record_speed
from jobs.ledger.jobs import queries, submissions, transitions
from jobs.ledger.jobs.records import Progress
from jobs.ledger.owners import usage
from jobs.ledger.owners.quotas import check_quotas
from jobs.planning.film.clips import Clip
from jobs.planning.film.plan import plan_film
from jobs.planning.film.request import FilmOptions
from jobs.planning.inputs import Input, Media
from tests.support.ledger import (
    add_owner,
    an_object,
    claim,
    commit,
    complete,
    fail,
    places_in_queue,
    start,
    submit,
    submit_batch,
)


def totals(db, *groups, owner=None, first_day=None, last_day=None):
    rows = usage.usage_by(db, groups or ["owner"], owner=owner, first_day=first_day, last_day=last_day)
    others = ("control_seconds", "idle_seconds", "cost")
    return [tuple(value for name, value in row.items() if name not in others) for row in rows]


def use(db, owner, seconds):
    token = start(db, submit(db, owner=owner))
    transitions.renew_lease(db, token, 60, Progress(gpu_seconds=seconds), None)
    fail(db, token)


def add_workers(db, count):
    for number in range(count):
        workers.report_worker(db, f"worker {number}", "gpu", {"demo": None})


def owners_of(db, messages):
    return [queries.find_job(db, message.job_id).owner for message in messages]


def test_usage_counts_every_ending_once_and_outlives_the_jobs(db):
    add_owner(db, "art")
    completed, cancelled = submit(db, owner="art", user="u1"), submit(db, model="other")
    token = start(db, completed)
    for index, seconds in ((0, 10), (0, 10), (1, 25)):
        commit(db, token, index, gpu_seconds=seconds)
    complete(db, start(db, completed))
    use(db, "art", 4)
    transitions.renew_lease(db, start(db, cancelled), 60, Progress(gpu_seconds=7), None)
    transitions.cancel(db, cancelled.id)
    batch_id = submit_batch(db, 3, owner="art")
    (shot, *_), _ = queries.first_jobs(db, tables.jobs.c.batch_id == batch_id, 1, None, "art")
    transitions.renew_lease(db, start(db, shot), 60, Progress(gpu_seconds=2), None)
    steering.remove(db, batch_id)
    expected = [("admin", "other", "", 7, 1, 0), ("art", "demo", "", 6, 4, 0), ("art", "demo", "u1", 25, 1, 29 / 16)]
    assert totals(db, "owner", "model", "user") == expected
    for job in (completed, cancelled):
        transitions.remove(db, job.id)
    usage.fold(db)
    assert totals(db, "owner", "model", "user") == expected
    use(db, "art", 1)
    usage.fold(db)
    today = datetime.now(UTC).date()
    assert totals(db, owner="art", first_day=today - timedelta(1), last_day=today) == [("art", 32, 6, 29 / 16)]
    assert totals(db, first_day=today + timedelta(1)) == totals(db, last_day=today - timedelta(2)) == []


@pytest.mark.parametrize("folded", [False, True])
def test_dispatch_and_positions_go_by_recent_use_for_the_share(db, folded):
    for name, share, seconds in (("heavy", 1, 95), ("large", 4, 100), ("new", 1, 0)):
        use(db, add_owner(db, name, share=share), seconds)
    if folded:
        usage.fold(db)
    jobs = {name: [submit(db, owner=name) for _ in range(3)] for name in ("heavy", "large", "new")}
    record_speed(db, "demo", 60 / jobs["new"][0].plan.work)
    positions = {name: [place.position for place in places_in_queue(db, own).values()] for name, own in jobs.items()}
    assert positions == {"new": [1, 5, 7], "large": [2, 3, 4], "heavy": [6, 8, 9]}
    order = []
    for count in range(1, 10):
        add_workers(db, count)
        order += owners_of(db, dispatch.assign(db, 60))
    assert order == [name for _, name in sorted((place, name) for name, own in positions.items() for place in own)]


def test_dispatches_at_once_never_pass_max_running(db):
    submit_batch(db, 20, owner=add_owner(db, "capped", max_running=2))
    add_workers(db, 12)
    for _ in range(5):
        with ThreadPoolExecutor(6) as threads:
            messages = [each for run in threads.map(lambda _: dispatch.assign(db, 60), range(6)) for each in run]
        messages += dispatch.assign(db, 60)
        assert len(messages) == 2
        assert load.waiting_gpu_seconds(db) == {}
        for message in messages:
            claim(db, message.token)
            fail(db, message.token)
            workers.free_slot(db, message.token)


def test_a_months_hours_hold_jobs_and_submits_until_the_next_month(db):
    use(db, add_owner(db, "art", gpu_hours_per_month=1), 3599)
    check_quotas(db, "art", 1)
    use(db, "art", 1)
    with pytest.raises(QuotaExceeded, match=r"`gpu_hours_per_month` of 1. That lifts on \d{4}-\d\d-01") as refusal:
        check_quotas(db, "art", 1)
    assert (datetime.now(UTC) + timedelta(seconds=refusal.value.seconds)).timetuple()[2:5] == (1, 0, 0)
    check_quotas(db, "art", 1, renders=False)
    submit(db, owner="art")
    add_workers(db, 1)
    assert dispatch.assign(db, 60) == []
    last_month = datetime.now(UTC).date().replace(day=1) - timedelta(1)
    with db.write() as connection:
        connection.execute(update(tables.usage).values(day=last_month.isoformat()))
    assert owners_of(db, dispatch.assign(db, 60)) == ["art"]


def test_the_waiting_device_time_is_the_work_left_at_each_models_speed(db):
    first, *_ = (submit(db, model=model) for model in ("demo", "demo", "demo", "untimed"))
    record_speed(db, "demo", 10 / first.plan.work)
    start(db, first)
    steering.pause(db, submit_batch(db, 5))
    waiting = load.waiting_gpu_seconds(db)
    assert (waiting["demo"], waiting["untimed"] > 0) == (pytest.approx(20), True)


def test_the_waiting_device_time_goes_no_further_than_the_caps(db):
    submit_batch(db, 20, owner=add_owner(db, "two at once", max_running=2))
    job = submit(db, owner=add_owner(db, "one hour", gpu_hours_per_month=1), model="other")
    for model in ("demo", "other"):
        record_speed(db, model, 10_000 / job.plan.work)
    assert load.waiting_gpu_seconds(db) == {"demo": 2 * 1800, "other": 3600}


def submit_film(db, owner):
    still = Input(item=an_object(), media=Media(type="image", width=64, height=64))
    plan = plan_film(FilmOptions(), [Clip(input=still, to_seconds=1)], {})
    return submissions.submit(db, submissions.NewJob(plan, None, {}, "normal", owner=owner), [still.item.key])


@pytest.mark.parametrize("folded", [False, True])
def test_films_go_by_shares_and_by_max_running(db, folded):
    for name, terms in {"held": {"max_running": 0}, "first": {}, "second": {}}.items():
        add_owner(db, name, **terms)
        for _ in range(3):
            submit_film(db, name)
    workers.report_worker(db, "worker", "control", {})
    order = []
    while messages := dispatch.assign(db, 60):
        order += owners_of(db, messages)
        claim(db, token := messages[0].token)
        with db.write() as connection:
            seconds = 100 if order[-1] == "first" else 60
            connection.execute(update(tables.jobs).values(claimed_at=tables.jobs.c.claimed_at - seconds))
        complete(db, token)
        workers.free_slot(db, token)
        if folded:
            usage.fold(db)
    assert order == ["first", "second", "second", "first", "second", "first"]
    used = usage.usage_by(db, ["model"], owner="second", first_day=None, last_day=None)
    assert [(row["model"], row["jobs"], row["control_seconds"] // 60) for row in used] == [("film", 0, 3)]


def test_submits_at_once_never_pass_max_queued(db):
    def try_to_submit(number):
        with suppress(QuotaExceeded):
            return submit(db, owner="art") if number % 2 else submit_batch(db, 1, owner="art")

    add_owner(db, "art", max_queued=5)
    with ThreadPoolExecutor(10) as threads:
        assert sum(map(bool, threads.map(try_to_submit, range(10)))) == 5
    assert load.queue_loads(db)["gpu.demo"].waiting == 5
