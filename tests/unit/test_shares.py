"""Fair shares and caps, in single decisions and on a simulated farm."""

import heapq
import itertools
import random
from collections import Counter
from dataclasses import replace

import pytest

from jobs.rules.scheduler import WORTH_A_LOAD_SECONDS, decide
from jobs.rules.shares import LONGEST_LEAD_SECONDS, Account, Backlog, Rivalry, forgiven
from tests.unit.test_scheduler import HIGH, NORMAL, busy, job, slot

SHARES = {"x": 1, "y": 1, "z": 2}
DAY = 86_400


def of(owner, number, seconds=60, **fields):
    return replace(job(number, **fields), owner=owner, seconds=seconds)


def started(slots, jobs, **accounts):
    return sorted(each.number for each, _ in decide(slots, jobs, accounts).starts)


def simulate(workers, lengths, models, days):
    """Every owner always has jobs. The scheduler knows a job's length only to within a factor of two."""
    chance, numbers = random.Random(0), itertools.count()

    def new_job(owner):
        return of(owner, next(numbers), lengths[owner] * chance.uniform(0.5, 1.5), model=models[owner])

    waiting = {owner: new_job(owner) for owner in SHARES}
    standings, used = dict.fromkeys(SHARES, 0.0), Counter()
    slots = [slot(number, set(models.values())) for number in range(workers)]
    endings, running = [(0.0, number) for number in range(workers)], {}
    while (ending := heapq.heappop(endings))[0] < days * DAY:
        now, number = ending
        if number in running:
            done, seconds = running.pop(number)
            standings[done.owner] += seconds / SHARES[done.owner]
            standings = forgiven(standings, SHARES)
        accounts = {
            owner: Account(
                share,
                standings[owner] + sum(each.seconds / share for each, _ in running.values() if each.owner == owner),
            )
            for owner, share in SHARES.items()
        }
        ((chosen, free),) = decide([slots[number]], waiting.values(), accounts).starts
        waiting[chosen.owner] = new_job(chosen.owner)
        in_a_row = free.in_a_row + 1 if chosen.model == free.held_model else 1
        slots[number] = replace(free, held_model=chosen.model, in_a_row=in_a_row)
        running[number] = chosen, (seconds := chosen.seconds * 2 ** chance.uniform(-1, 1))
        used[chosen.owner] += min(seconds, days * DAY - now)
        heapq.heappush(endings, (now + seconds, number))
    return used


@pytest.mark.parametrize(("workers", "days"), [(1, 8), (6, 2)])
@pytest.mark.parametrize("models", ["aaa", "abc"])
@pytest.mark.parametrize("lengths", [(30, 600, 3600), (3600, 30, 600), (600, 3600, 60)])
def test_owners_get_device_time_by_their_shares_whatever_the_lengths_of_their_jobs(workers, days, models, lengths):
    used = simulate(workers, dict(zip(SHARES, lengths, strict=True)), dict(zip(SHARES, models, strict=True)), days)
    assert used.total() == pytest.approx(workers * days * DAY)
    assert {owner: 4 * seconds / used.total() for owner, seconds in used.items()} == pytest.approx(SHARES, rel=0.05)


def test_workers_that_are_free_together_are_divided_by_the_shares():
    jobs = [of(owner, 10 * place + number) for place, owner in enumerate(SHARES) for number in range(8)]
    accounts = {owner: Account(share) for owner, share in SHARES.items()}
    assert started([slot(number) for number in range(8)], jobs, **accounts) == [0, 1, 10, 11, 20, 21, 22, 23]


def test_priority_comes_before_fairness_and_no_worker_idles_for_it():
    ahead = Account(standing=9999)
    assert started([slot(0)], [of("x", 1), of("y", 2)], x=ahead) == [2]
    assert started([slot(0)], [of("x", 1, rank=HIGH), of("y", 2)], x=ahead) == [1]
    assert started([slot(0), slot(1), slot(2)], [of("x", 1), of("x", 2), of("y", 3)], x=ahead) == [1, 2, 3]


def test_a_worker_changes_its_model_for_fairness_only_when_that_is_worth_a_load():
    slots, jobs = [slot(0, "ab", held_model="a", in_a_row=1)], [of("x", 1), of("y", 2, model="b")]
    assert [started(slots, jobs, x=Account(standing=WORTH_A_LOAD_SECONDS + more)) for more in (0, 1)] == [[1], [2]]


def test_a_cap_holds_jobs_and_their_preemptions_but_no_assembly_and_no_other_owner():
    free, urgent = [slot(number) for number in range(3)], [of("x", number, rank=HIGH) for number in range(3)]
    assert started(free, [*urgent, of("y", 9)], x=Account(room=1)) == [0, 9]
    assert started([slot(0, "")], [of("x", 1, model="")], x=Account(room=0)) == [1]
    asked = [
        decide([busy(number) for number in range(3)], urgent, {"x": Account(room=room)}).preempted for room in (0, 2)
    ]
    assert list(map(len, asked)) == [0, 2]


def test_a_long_lead_is_forgiven_and_the_small_gaps_stay():
    lead = LONGEST_LEAD_SECONDS
    standings = {"idle": 50, "low": 100, "near": 160, "far": 9 * lead, "farther": 9 * lead + 7}
    after = forgiven(standings, standings.keys() - {"idle"})
    assert after == standings | {"far": 160 + lead, "farther": 167 + lead}
    assert forgiven({"idle": lead, "busy": 3 * lead}, ["busy"]) == {"idle": 0, "busy": lead}


@pytest.mark.parametrize("seed", range(10))
def test_the_forecast_gives_the_order_in_which_the_scheduler_starts_jobs_that_are_alike(seed):
    chance = random.Random(seed)
    accounts = {owner: Account(share, chance.uniform(0, 200)) for owner, share in SHARES.items()}
    jobs = [
        of(owner, 10 * place + number, 20 + 30 * place) for place, owner in enumerate(SHARES) for number in range(9)
    ]
    backlogs = [Backlog(first.owner, NORMAL, 9, 9 * first.seconds, first.number) for first in jobs[::9]]
    rivalry = Rivalry(accounts, backlogs, seconds_per_work=1)
    for position, (each, _) in enumerate(decide([slot(number) for number in range(27)], jobs, accounts).starts):
        own = each.number % 10
        assert own + rivalry.ahead_of(each.owner, NORMAL, each.number, own * each.seconds)[0] == position


def test_a_rival_is_ahead_only_as_far_as_its_cap_lets_it_run():
    accounts, backlogs = {"free": Account(standing=14_400)}, [Backlog("capped", NORMAL, 10_000, 100_000, 0)]
    rivalry = Rivalry(accounts, backlogs, seconds_per_work=1, workers=8, caps={"capped": 1})
    assert [rivalry.ahead_of("free", NORMAL, 10_001, ahead) for ahead in (0, 700)] == [(0, 0), (10, 100)]
    assert replace(rivalry, workers=1).ahead_of("free", NORMAL, 10_001, 0) == (1440, 14_400)
