"""The scheduler, on farms and backlogs that Hypothesis makes up."""

from collections import Counter
from dataclasses import replace

from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.stills import SHOTS, STILLS, simulate
from jobs.planning.kind import NO_MODEL, Stage
from jobs.rules.scheduler import (
    LAST_CHOICE_SECONDS,
    LONGEST_REST_SECONDS,
    MOST_IN_A_ROW,
    RANKS,
    Occupant,
    Ready,
    Slot,
    decide,
    priority_of,
    rank_of,
)

MODELS = ["a", "b", "c"]
NORMAL, HIGH = rank_of("normal", resumed=False), rank_of("high", resumed=False)
seeded = settings(max_examples=200, derandomize=True, database=None, deadline=None)


def job(number, model="a", rank=NORMAL):
    return Ready(f"job {number}", Stage.RENDER if model else Stage.ASSEMBLE, model, rank, number)


def slot(number, models="a", **state):
    stage = Stage.RENDER if models else Stage.ASSEMBLE
    return Slot(number, f"worker {number}", stage, frozenset(models or [NO_MODEL]), **state)


def busy(number, priority="normal", claimed_at=0, models="a", **state):
    return slot(number, models, occupant=Occupant(f"token {number}", priority, claimed_at, **state))


def starts(slots, jobs):
    return {started.number: chosen.number for started, chosen in decide(slots, jobs).starts}


def preempted(slots, jobs):
    return [int(occupant.token.split()[1]) for occupant in decide(slots, jobs).preempted]


occupants = st.builds(
    Occupant,
    token=st.uuids().map(str),
    priority=st.sampled_from(["low", "normal", "high"]),
    claimed_at=st.none() | st.integers(0, 9),
    loading=st.booleans(),
    leaving=st.booleans(),
)
states = st.fixed_dictionaries(
    {
        "models": st.sets(st.sampled_from(MODELS)),
        "held_model": st.sampled_from([None, *MODELS]),
        "in_a_row": st.sampled_from([1, MOST_IN_A_ROW]),
        "misses": st.sampled_from([0, 0, 1, 3]),
        "seconds_since_miss": st.sampled_from([0, 10, 100]),
        "occupant": st.none() | occupants,
    }
)
farms = st.lists(states, max_size=7).map(lambda drawn: [slot(number, **state) for number, state in enumerate(drawn)])
backlogs = st.lists(st.tuples(st.sampled_from([*MODELS, NO_MODEL]), st.integers(0, len(RANKS) - 1)), max_size=12).map(
    lambda drawn: [job(number, *each) for number, each in enumerate(drawn)]
)


def left_waiting(decision, jobs):
    return set(jobs) - {started for started, _ in decision.starts}


@seeded
@given(farms, backlogs)
def test_no_worker_idles_beside_a_job_that_it_could_take(slots, jobs):
    decision = decide(slots, jobs)
    used = [chosen for _, chosen in decision.starts]
    assert len(set(used)) == len(used) == len(jobs) - len(left_waiting(decision, jobs))
    assert all(chosen.can_take(started) and not chosen.occupant for started, chosen in decision.starts)
    idle = [each for each in slots if each not in used and not each.occupant and not each.resting]
    assert not any(each.can_take(waiting) for each in idle for waiting in left_waiting(decision, jobs))


@seeded
@given(farms, backlogs)
def test_priority_holds_and_each_models_jobs_start_in_order(slots, jobs):
    decision = decide(slots, jobs)
    for started, chosen in decision.starts:
        for waiting in filter(chosen.can_take, left_waiting(decision, jobs)):
            assert waiting.rank >= started.rank
            assert waiting.model != started.model or (waiting.rank, waiting.number) > (started.rank, started.number)


@seeded
@given(farms, backlogs)
def test_the_first_few_jobs_of_each_model_give_the_same_decision_as_all(slots, jobs):
    room, first_few = Counter(model for each in slots for model in each.models), []
    for each in sorted(jobs, key=lambda each: (each.rank, each.number)):
        room[each.model] -= 1
        first_few += [each] * (room[each.model] >= 0)
    assert decide(slots, first_few) == decide(slots, jobs)


@seeded
@given(farms, backlogs)
def test_only_waiting_urgent_jobs_preempt_and_only_once(slots, jobs):
    decision = decide(slots, jobs)
    waiting = left_waiting(decision, jobs)
    urgent = [each for each in waiting if priority_of(each.rank) == "high" and each.stage == Stage.RENDER]
    assert len(decision.preempted) <= len(urgent)
    asked = [each for each in slots if each.occupant in decision.preempted]
    assert all(each.occupant.priority != "high" and any(map(each.can_take, urgent)) for each in asked)
    still_busy = [each for each in slots if each.occupant and each not in asked]
    yielding = [replace(each, occupant=replace(each.occupant, leaving=True)) for each in asked]
    assert decide(still_busy + yielding, waiting).preempted == []


@seeded
@given(
    st.lists(st.sets(st.sampled_from(MODELS), min_size=1), min_size=1, max_size=3),
    st.lists(st.sampled_from(MODELS), min_size=1, max_size=6),
    st.randoms(use_true_random=False).map(lambda chance: chance.random()),
)
def test_nothing_starves_within_a_priority(served, backlog, seed):
    """Whenever a worker is free, a new job arrives for the very model that it holds."""
    slots = [slot(number, models, held_model=min(models), in_a_row=1) for number, models in enumerate(served)]
    watched = {job(number, model) for number, model in enumerate(backlog) if any(model in each for each in served)}
    waiting = set(watched)
    # Each worker gives the oldest job of its other models a turn after so many jobs in a row.
    for turn in range(len(slots) * len(backlog) * (MOST_IN_A_ROW + 1)):
        free = slots[(turn + int(seed * 10)) % len(slots)]
        waiting.add(job(len(backlog) + turn, free.held_model))
        ((started, _),) = decide([free], waiting).starts
        waiting.remove(started)
        in_a_row = free.in_a_row + 1 if started.model == free.held_model else 1
        slots[free.number] = replace(free, held_model=started.model, in_a_row=in_a_row)
    assert not watched & waiting


def test_a_worker_stays_with_its_model_but_not_past_a_more_urgent_job_or_for_ever():
    worker, jobs = slot(0, "ab", held_model="b", in_a_row=1), [job(1, "a"), job(2, "b")]
    assert starts([worker], jobs) == {2: 0}
    assert starts([worker], [job(1, "a", rank_of("normal", resumed=True)), job(2, "b")]) == {1: 0}
    assert starts([replace(worker, in_a_row=MOST_IN_A_ROW)], [job(1, "b"), job(2, "a")]) == {2: 0}


def test_the_turn_goes_round_all_of_a_workers_models_however_old_their_jobs_are():
    jobs = [job(1, "a"), job(2, "b"), job(9000, "c")]
    after = {held: starts([slot(0, "abc", held_model=held, in_a_row=MOST_IN_A_ROW)], jobs) for held in "abc"}
    assert after == {"a": {2: 0}, "b": {9000: 0}, "c": {1: 0}}


def test_a_job_goes_to_the_worker_that_holds_its_model_and_else_to_the_one_that_loses_least():
    holds_it, holds_other, empty = slot(1, "ab", held_model="a"), slot(2, "ab", held_model="b"), slot(0, "ab")
    assert starts([holds_it, holds_other, empty], [job(7)]) == {7: 1}
    assert starts([holds_other, empty], [job(7)]) == {7: 0}
    assert starts([slot(0, "a"), slot(1, "ab")], [job(7, "a"), job(8, "b")]) == {7: 0, 8: 1}


def test_a_worker_that_missed_a_message_comes_last_and_rests_if_it_keeps_missing():
    missed = slot(1, held_model="a", misses=1)
    assert starts([slot(0), missed], [job(7)]) == {7: 0}
    assert starts([missed], [job(7)]) == {7: 1}
    assert starts([slot(0), replace(missed, seconds_since_miss=LAST_CHOICE_SECONDS)], [job(7)]) == {7: 1}
    assert starts([replace(missed, misses=99, seconds_since_miss=LONGEST_REST_SECONDS - 1)], [job(7)]) == {}
    assert starts([replace(missed, misses=99, seconds_since_miss=LONGEST_REST_SECONDS)], [job(7)]) == {7: 1}


def test_the_job_that_loses_least_yields_first():
    slots = [
        busy(0, "high"),
        busy(1, "low", loading=True),
        busy(2, claimed_at=1),
        busy(3, claimed_at=2),
        busy(4, "low"),
        busy(5, claimed_at=None),
        busy(6, "low", models="b"),
    ]
    assert preempted(slots, [job(number, rank=HIGH) for number in range(9)]) == [5, 4, 3, 2, 1]
    assert preempted(slots, [job(0)]) == []


def test_a_worker_that_is_free_or_soon_will_be_spares_the_others_only_if_it_serves_the_model():
    urgent = [job(7, rank=HIGH)]
    assert preempted([busy(0), slot(1)], urgent) == preempted([busy(0), busy(1, leaving=True)], urgent) == []
    assert preempted([busy(0), slot(1, "b")], urgent) == [0]


def test_a_job_goes_only_where_its_disk_fits_and_holds_up_no_other():
    large, urgent = replace(job(1), disk_bytes=10), replace(job(1, rank=HIGH), disk_bytes=10)
    assert starts([slot(1, free_bytes=9)], [large, job(2)]) == {2: 1}
    assert starts([slot(1, free_bytes=10), slot(2, free_bytes=9)], [large, job(2)]) == {1: 1, 2: 2}
    assert preempted([replace(busy(1), free_bytes=9)], [urgent]) == []


def test_a_worker_takes_turns_between_first_segments_and_the_jobs_that_are_handed_over():
    waiting = [replace(job(1), handed_over=True), job(2)]

    def chosen(**state):
        ((started, _),) = decide([slot(1, **state)], waiting).starts
        return started.number

    assert [chosen(held_model=held) for held in ("a", "a+", None)] == [2, 1, 1]
    assert [chosen(held_model=held, in_a_row=MOST_IN_A_ROW) for held in ("a", "a+")] == [1, 2]


def test_one_worker_makes_all_stills_and_then_the_shots():
    assert simulate(shots=100, workers=1, held_model=None).loads == [STILLS, SHOTS]


def test_only_as_many_workers_drop_their_model_as_the_stills_are_worth_and_shots_start_at_once():
    outcome = simulate(shots=59, workers=10, held_model=SHOTS)
    assert (outcome.loads.count(STILLS), outcome.first_shot_at) == (2, 93)


def test_stills_do_not_keep_an_older_job_from_its_turn():
    worn = slot(1, "ab", held_model="a", in_a_row=MOST_IN_A_ROW)
    assert starts([worn], [job(1, "b"), replace(job(2), is_still=True)]) == {1: 1}
