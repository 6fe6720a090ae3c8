"""Schedules on a real database, with the clock handed in."""

import threading
from datetime import datetime
from types import SimpleNamespace
from zoneinfo import ZoneInfo

import pytest

from jobs import faults
from jobs.catalog.reading import load_catalog
from jobs.ledger.batches import schedules, steering
from jobs.ledger.batches.queries import list_batches, list_shots
from jobs.planning.batch.request import BatchRequest
from jobs.planning.cron import Cron
from jobs.planning.schedule import Snapshot
from jobs.settings import Settings
from jobs.tasks.schedules import fire

BERLIN = ZoneInfo("Europe/Berlin")


def at(text):
    return datetime.fromisoformat(text).replace(tzinfo=BERLIN).timestamp()


class Clockwork:
    def __init__(self, db, cron, start, **rules):
        self.db, self.services = db, SimpleNamespace(db=db, catalog=load_catalog(), settings=Settings())
        values = {"name": "nightly", "cron": cron, "timezone": "Europe/Berlin", "catch_up": "skip", "overlap": "allow"}
        values |= rules | {"next_run_at": next(Cron(cron, "Europe/Berlin").after(at(start)))}
        batch = BatchRequest(jobs=[{"prompt": "drawn"}, {"prompt": "fixed", "seed": 7}])
        self.id = schedules.add_schedule(db, values, Snapshot(batch=batch, default_model="demo", inputs={}), [])

    def tick(self, now):
        fire(self.services, schedules.find_schedule(self.db, self.id), now)

    @property
    def runs(self):
        return schedules.list_runs(self.db, self.id, 1000)[::-1]

    def told(self):
        return [f"{datetime.fromtimestamp(run.due_at, BERLIN):%d %H:%M %Z} {run.status}" for run in self.runs]


@pytest.mark.parametrize(
    ("cron", "start", "hours", "expected"),
    [
        ("30 2 * * *", "2027-03-27 12:00", 40, ["28 03:00 CEST", "29 02:30 CEST"]),
        ("30 2 * * *", "2027-10-30 12:00", 40, ["31 02:30 CEST", "01 02:30 CET"]),
        ("0 * * * *", "2027-03-28 00:30", 3, ["28 01:00 CET", "28 03:00 CEST", "28 04:00 CEST"]),
        ("0 * * * *", "2027-10-31 01:30", 3, ["31 02:00 CEST", "31 02:00 CET", "31 03:00 CET"]),
    ],
    ids=["skipped time", "repeated time", "hourly in spring", "hourly in autumn"],
)
def test_each_due_time_fires_once_when_the_clocks_change(db, cron, start, hours, expected):
    clockwork = Clockwork(db, cron, start)
    for step in range(6 * hours):
        clockwork.tick(at(start) + 600 * step + 1)
    assert clockwork.told() == [f"{time} submitted" for time in expected]


def test_a_schedule_that_wakes_in_the_repeated_hour_does_not_fire_twice(db):
    clockwork = Clockwork(db, "30 2 * * *", "2027-10-30 12:00", catch_up="once")
    for minutes in (40, 65, 95):  # 02:10, 02:35 and 03:05, all in winter time.
        clockwork.tick(at("2027-10-31 02:30") + 60 * minutes)
    assert clockwork.told() == ["31 02:30 CEST submitted"]


@pytest.mark.parametrize(("catch_up", "last"), [("skip", "skipped"), ("once", "submitted")])
def test_downtime_across_several_due_times(db, catch_up, last):
    clockwork = Clockwork(db, "0 18 * * *", "2027-01-01 12:00", catch_up=catch_up)
    for now in ("2027-01-05 09:00", "2027-01-05 09:01", "2027-01-05 18:02"):
        clockwork.tick(at(now))
    assert clockwork.told() == ["01 18:00 CET skipped", f"04 18:00 CET {last}", "05 18:00 CET submitted"]
    assert len(list_batches(db, limit=9, after=None, owner=None)[0]) == 1 + (catch_up == "once")


def test_overlap_skips_only_while_a_run_is_unfinished_and_each_run_draws_new_seeds(db):
    clockwork = Clockwork(db, "@hourly", "2027-01-01 00:30", overlap="skip")
    clockwork.tick(at("2027-01-01 01:00"))
    clockwork.tick(at("2027-01-01 02:00"))
    steering.cancel(db, clockwork.runs[0].batch_id)
    clockwork.tick(at("2027-01-01 03:00"))
    first, skipped, third = clockwork.runs
    assert (skipped.status, first.batch_id in skipped.message) == ("skipped", True)
    seeds = [[shot.job.plan.seeds[0][1] for shot in list_shots(db, run.batch_id)] for run in (first, third)]
    assert (seeds[0][0] != seeds[1][0], seeds[0][1], seeds[1][1]) == (True, 7, 7)


def test_a_run_whose_model_is_gone_is_recorded_with_its_cause_and_the_next_goes_on(db):
    clockwork = Clockwork(db, "@hourly", "2027-01-01 00:30")
    demo = clockwork.services.catalog.pop("demo")
    clockwork.tick(at("2027-01-01 01:00"))
    clockwork.services.catalog["demo"] = demo
    clockwork.tick(at("2027-01-01 02:00"))
    failed, submitted = clockwork.runs
    assert (failed.status, "Got 'demo'" in failed.message, submitted.status) == ("failed", True, "submitted")


def test_two_that_fire_at_once_make_one_batch(db, monkeypatch):
    clockwork, both_planned = Clockwork(db, "@hourly", "2027-01-01 00:30"), threading.Barrier(2)
    monkeypatch.setattr(faults, "handler", lambda point, _: point == "schedule.firing" and both_planned.wait(30))
    threads = [threading.Thread(target=clockwork.tick, args=(at("2027-01-01 01:00"),)) for _ in range(2)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert (len(clockwork.runs), len(list_batches(db, limit=9, after=None, owner=None)[0])) == (1, 1)


def test_a_change_stops_a_run_that_was_planned_before_it(db):
    clockwork = Clockwork(db, "@hourly", "2027-01-01 00:30")
    seen = schedules.find_schedule(db, clockwork.id)
    schedules.change_schedule(db, clockwork.id, {"next_run_at": None}, None, [])
    fire(clockwork.services, seen, at("2027-01-01 01:00"))
    assert (clockwork.runs, schedules.find_schedule(db, clockwork.id).next_run_at) == ([], None)


def test_a_due_time_that_comes_back_is_not_run_again_and_stops_nothing(db):
    clockwork = Clockwork(db, "@hourly", "2027-01-01 00:30")
    clockwork.tick(at("2027-01-01 01:00"))
    for now in ("2027-01-01 01:01", "2027-01-01 02:00"):
        schedules.change_schedule(db, clockwork.id, {"next_run_at": at("2027-01-01 01:00")}, None, [])
        clockwork.tick(at(now))
    assert clockwork.told() == ["01 01:00 CET submitted", "01 02:00 CET submitted"]
