"""The rules for how many workers are wanted, for starting their machines, and for when a worker leaves."""

import pytest

from benchmarks.renting import simulate
from jobs.rules.demand import Caps, Work, seconds_per_worker, workers_wanted
from jobs.rules.departure import MOST_SETBACKS, Lull, why_leave
from jobs.rules.fleet import DAY_SECONDS, Fleet, Limits, Machine, Sighting

EACH = seconds_per_worker(300)
LIMITS = Limits(most=3, start_timeout=600)


def work(running=0, ready=0, seconds=0, model="a", owner="art"):
    return Work(model, owner, running, ready, seconds)


@pytest.mark.parametrize(
    ("jobs", "caps", "wanted"),
    [
        pytest.param([work(ready=1, seconds=1)], Caps(), {"a": 1}, id="one for any ready job"),
        pytest.param([work(ready=500, seconds=10 * EACH)], Caps(), {"a": 10}, id="work that pays for each start"),
        pytest.param([work(running=7, seconds=7)], Caps(), {"a": 7}, id="the busy ones"),
        pytest.param([work(running=1, seconds=10 * EACH)], Caps(), {"a": 1}, id="a chain"),
        pytest.param([work(seconds=EACH)], Caps(), {"a": 0}, id="all wait for another model"),
        pytest.param([work(1, 99, 50 * EACH)], Caps(max_running=3), {"a": 3}, id="a cap"),
        pytest.param([work(0, 99, 50 * EACH)], Caps(max_running=0), {"a": 0}, id="a cap of none"),
        pytest.param([work(0, 99, 50 * EACH)], Caps(seconds_left=2 * EACH), {"a": 2}, id="few hours"),
        pytest.param([work(1, 99, 50 * EACH)], Caps(seconds_left=-5), {"a": 1}, id="no hours"),
        pytest.param(
            [work(0, 9, 9 * EACH), work(1, 9, 9 * EACH, model="b")],
            Caps(max_running=3),
            {"a": 2, "b": 1},
            id="one cap over two models",
        ),
        pytest.param([work(0, 3, 3), work(0, 9, EACH, "b")], Caps(max_running=3), {"a": 1, "b": 1}, id="each model"),
        pytest.param(
            [work(0, 9, 9 * EACH), work(0, 9, 4 * EACH, owner="free")], Caps(max_running=1), {"a": 5}, id="two owners"
        ),
    ],
)
def test_the_workers_wanted(jobs, caps, wanted):
    assert workers_wanted(jobs, {own.model: own.running for own in jobs}, {"art": caps}, 300) == wanted


def test_machines_that_start_sooner_are_worth_more_starts():
    assert [workers_wanted([work(0, 500, 10 * EACH)], {}, {}, start)["a"] for start in (600, 300, 30)] == [5, 10, 100]


@pytest.mark.parametrize(
    ("lull", "leaves"),
    [
        (Lull(59, is_unneeded=True), False),
        (Lull(60, is_unneeded=True), True),
        (Lull(359, is_unneeded=False), False),
        (Lull(360, is_unneeded=False), True),
        (Lull(0, is_unneeded=False, setbacks=MOST_SETBACKS - 1), False),
        (Lull(0, is_unneeded=False, setbacks=MOST_SETBACKS), True),
    ],
)
def test_a_worker_waits_longer_while_it_may_be_needed_but_not_for_ever(lull, leaves):
    assert bool(why_leave(lull, idle_seconds=60, patience_seconds=300)) == leaves


def sighting(wanted, **machines):
    return Sighting(wanted, len(machines), machines)


def do_round(fleet, now, seen, limits=LIMITS, **commands):
    """Returns how many it starts. They are called m0, m1 and so on."""
    fleet.observe(seen, commands, limits, now)
    lives = fleet.lives_to_start(seen, limits, now)
    for life in lives:
        fleet.machines.append(Machine(f"m{len(fleet.machines)}", now, life))
    return len(lives)


def test_machines_that_are_starting_count_and_so_do_workers_that_others_have_started():
    fleet = Fleet()
    assert do_round(fleet, 0, sighting(9, own=True)) == 2
    assert do_round(fleet, 10, sighting(9, own=True), m0=None, m1=0) == 0
    assert do_round(fleet, 20, sighting(9, own=True, m0=True, m1=True), m0=None) == 0
    assert (do_round(fleet, 30, sighting(9, own=True, m1=True), m0=0), fleet.start_seconds) == (1, 20)


def test_a_machine_that_is_out_of_touch_counts_against_the_limit_while_its_command_runs():
    fleet, one = Fleet(), Limits(most=1, start_timeout=600)
    do_round(fleet, 0, sighting(1), one)
    do_round(fleet, 10, sighting(1, m0=True), one, m0=None)
    assert [do_round(fleet, 5000, sighting(1), one, m0=status) for status in (None, 0)] == [0, 1]


def test_a_worker_under_another_name_stands_for_the_machine_that_was_starting():
    fleet = Fleet()
    do_round(fleet, 0, sighting(1))
    assert (do_round(fleet, 10, sighting(2, stranger=True), m0=0), len(fleet.starting)) == (1, 1)


def test_a_machine_whose_command_returned_at_once_keeps_its_place_and_its_money_through_an_outage():
    fleet, limits = Fleet(), Limits(most=1, start_timeout=600, budget=10, price_per_hour=1)
    do_round(fleet, 0, sighting(1), limits)
    for now, machines in ((10, {"m0": True}), (50, {}), (400, {}), (410, {"m0": True}), (1000, {})):
        assert (do_round(fleet, now, sighting(1, **machines), limits, m0=0), fleet.committed(limits, now)) == (0, 10)
    assert (do_round(fleet, 1010, sighting(1), limits), fleet.committed(limits, 1010)) == (1, pytest.approx(10))


def test_a_command_that_hangs_has_failed_but_keeps_its_place():
    fleet, two = Fleet(), Limits(most=2, start_timeout=600)
    hanging = {"m0": None, "m1": None}
    assert [do_round(fleet, now, sighting(1), two, **hanging) for now in (0, 600, 615, 9000, 9999)] == [1, 0, 1, 0, 0]


def test_a_start_is_timed_only_if_the_machine_itself_was_watched():
    fleet = Fleet()
    do_round(fleet, 0, sighting(2))
    do_round(fleet, 10, sighting(3, stranger=True))
    do_round(fleet, 500, sighting(3, m0=True, m1=True))
    assert (fleet.start_seconds, [machine.seen_as for machine in fleet.machines[:2]]) == (None, ["m0", "m1"])


def test_starts_that_fail_are_tried_singly_and_ever_later_until_one_renders():
    fleet, starts = Fleet(), []
    for now in range(500):
        failing = {machine.name: 1 for machine in fleet.machines}
        starts += [now] * do_round(fleet, now, sighting(9), **failing)
    assert starts == [0, 0, 0, 16, 47, 108, 229, 470]
    assert do_round(fleet, 1000, sighting(9)) == 1
    name = fleet.machines[-1].name
    assert [do_round(fleet, 1010, sighting(9, **{name: done})) for done in (False, True)] == [0, 2]


@pytest.mark.parametrize(
    ("reports", "cause"), [(False, "has not reported within 600 s"), (True, "left without rendering")]
)
def test_a_machine_that_never_reports_or_never_renders_has_failed(reports, cause):
    fleet = Fleet()
    do_round(fleet, 0, sighting(1))
    assert fleet.observe(sighting(1, m0=False) if reports else sighting(1), {"m0": 0}, LIMITS, 599) == []
    (failure,) = fleet.observe(sighting(1), {"m0": 0}, LIMITS, 600)
    assert cause in failure


def test_a_budget_that_is_used_starts_nothing_until_the_next_day():
    fleet, limits = Fleet(), Limits(most=1, start_timeout=600, budget=4, price_per_hour=2)
    do_round(fleet, 0, sighting(1), limits)
    assert fleet.machines[0].off_by == 7200
    do_round(fleet, 300, sighting(1, m0=True), limits, m0=None)
    assert [do_round(fleet, now, sighting(1), limits) for now in (7100, DAY_SECONDS - 1, DAY_SECONDS)] == [0, 0, 1]


@pytest.mark.parametrize(("most", "budget"), [(4, None), (100, 10), (3, 30)])
def test_a_day_of_bursts_passes_neither_the_limit_nor_the_budget(most, budget):
    day = simulate(1, Limits(most, 1800, budget, price_per_hour=1))
    assert day.most_at_once <= most
    if budget:
        assert 0.8 * budget < day.paid / 3600 <= budget
    else:
        assert (day.most_at_once, day.busy) == (most, 6 * 500 * 60)
