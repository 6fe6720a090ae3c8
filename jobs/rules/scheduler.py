"""Decides which job starts in which slot, and which running job must yield.

Jobs start by rank. Within a rank, the owner with the lowest standing comes first, with its oldest job. The exception
is that a worker stays with the model that it holds for a while, because loading another takes minutes.
"""

import math
from collections import defaultdict, deque
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby

from jobs.planning.kind import Stage
from jobs.planning.request import Priority
from jobs.rules.shares import Account

# After this many jobs for one model, a worker gives its other models a turn, so that none of them starves.
MOST_IN_A_ROW = 20
# A worker loads another model for the sake of fairness only for an owner who is this far behind.
WORTH_A_LOAD_SECONDS = 900
# A load takes about as long as this many stills, so no more workers drop another model for them than that is worth.
STILLS_FOR_A_LOAD = 30
# A slot that left a message unclaimed is chosen last for this long.
LAST_CHOICE_SECONDS = 60
LONGEST_REST_SECONDS = 30

# Each rank is a priority, and whether the job has been started before. The database stores the position in this list.
RANKS: list[tuple[Priority, bool]] = [
    ("high", True),
    ("high", False),
    ("normal", True),
    ("normal", False),
    ("low", True),
    ("low", False),
]


def rank_of(priority: Priority, *, resumed: bool) -> int:
    return RANKS.index((priority, resumed))


def priority_of(rank: int) -> Priority:
    return RANKS[rank][0]


def weights_of(model: str, handed_over: bool) -> str:
    """A job that is handed over needs other weights than its model's new jobs, so it counts as of another model."""
    return f"{model}+" if handed_over else model


@dataclass(frozen=True)
class Ready:
    """A job that could start now."""

    id: str
    stage: Stage
    model: str
    rank: int
    # Jobs are numbered in the order of their submission.
    number: int
    # This is the free disk that it is known to need.
    disk_bytes: int = 0
    owner: str = ""
    # It is expected to take this much device time.
    seconds: float = 0
    handed_over: bool = False
    is_still: bool = False

    @property
    def weights(self) -> str:
        return weights_of(self.model, self.handed_over)


@dataclass(frozen=True)
class Occupant:
    """The job that a busy slot was given."""

    token: str
    priority: Priority
    # This is None until the worker has claimed the job.
    claimed_at: float | None
    loading: bool = False
    # The job is yielding or has ended, so its slot will soon be free.
    leaving: bool = False


@dataclass(frozen=True)
class Slot:
    """Room on a live worker for one job at a time."""

    number: int
    worker: str
    stage: Stage
    models: frozenset[str]
    # The model of its last job, and how many jobs in a row it has run for that model.
    held_model: str | None = None
    in_a_row: int = 0
    # How many messages in a row it has left unclaimed, and how long ago the last of them was given up.
    misses: int = 0
    seconds_since_miss: float = 0
    occupant: Occupant | None = None
    free_bytes: int = 0

    def can_take(self, job: Ready) -> bool:
        return job.stage == self.stage and job.model in self.models and job.disk_bytes <= self.free_bytes

    @property
    def turn_is_over(self) -> bool:
        return self.in_a_row >= MOST_IN_A_ROW

    @property
    def last_choice(self) -> bool:
        return self.misses > 0 and self.seconds_since_miss < LAST_CHOICE_SECONDS

    @property
    def resting(self) -> bool:
        """A slot that keeps missing is left out for longer each time, or it would keep the first job from others."""
        return self.misses > 1 and self.seconds_since_miss < min(2 ** (self.misses - 2), LONGEST_REST_SECONDS)


@dataclass(frozen=True)
class Decision:
    starts: list[tuple[Ready, Slot]]
    preempted: list[Occupant]


class _Accounts:
    """The owners' accounts, as they change with each start within one decision."""

    def __init__(self, accounts: Mapping[str, Account]) -> None:
        self._accounts = defaultdict(Account, accounts)

    def has_room(self, owner: str, stage: Stage) -> bool:
        return self._accounts[owner].room_in(stage) >= 1

    def standing(self, job: Ready) -> float:
        return self._accounts[job.owner].standing_in(job.stage)

    def turn_of(self, job: Ready) -> tuple[float, int]:
        return self.standing(job), job.number

    def charge(self, job: Ready) -> None:
        self._accounts[job.owner] = self._accounts[job.owner].after_start(job.stage, job.seconds)


def loads_for_stills(unfinished: int, running: int) -> int:
    """Returns how many more slots may drop another model, for a model that has this many stills to render."""
    return math.ceil(unfinished / STILLS_FOR_A_LOAD) - running


def decide(
    slots: Sequence[Slot],
    ready: Iterable[Ready],
    accounts: Mapping[str, Account] | None = None,
    still_loads: Mapping[str, int] | None = None,
) -> Decision:
    """For each model and owner, `ready` needs only as many of the first jobs as there are slots that serve the model.

    Busy slots matter only while a job of high priority is ready. An owner that has no account has no cap.
    `still_loads` has the result of `loads_for_stills` for each model that has stills.
    """
    owners, loads = _Accounts(accounts or {}), dict(still_loads or {})
    in_order = sorted(ready, key=lambda job: (job.rank, job.number))
    free = sorted((slot for slot in slots if not slot.occupant and not slot.resting), key=_cost_of_using)
    starts: list[tuple[Ready, Slot]] = []
    for _, equals in groupby(in_order, key=lambda job: job.rank):
        starts += _start_equals(equals, free, owners, loads)
        taken = {slot.number for _, slot in starts}
        free = [slot for slot in free if slot.number not in taken]
    # Messages are sent in this order until one fails, so those that failed before must not come first.
    starts.sort(key=lambda start: start[1].last_choice)
    started = {job.id for job, _ in starts}
    urgent = [job for job in in_order if job.id not in started and _may_preempt(job)]
    return Decision(starts, _make_room(urgent, slots, owners))


def _cost_of_using(slot: Slot) -> tuple[bool, int, int]:
    """An empty slot unloads no model, and one with few models leaves more choice for the next job.

    Among equals the newest comes first, because a worker that was restarted still looks alive for a few seconds.
    """
    return slot.held_model is not None, len(slot.models), -slot.number


def _start_equals(
    jobs: Iterable[Ready], free: Sequence[Slot], owners: _Accounts, still_loads: dict[str, int]
) -> list[tuple[Ready, Slot]]:
    """Gives jobs of one rank to free slots."""
    queues: defaultdict[tuple[Stage, str], defaultdict[str, deque[Ready]]] = defaultdict(lambda: defaultdict(deque))
    for job in jobs:
        queues[job.stage, job.weights][job.owner].append(job)

    def first_job(slot: Slot, weights: str) -> Ready | None:
        with_room = (own for owner, own in queues[slot.stage, weights].items() if owners.has_room(owner, slot.stage))
        firsts = (next(filter(slot.can_take, own), None) for own in with_room)
        return min(filter(None, firsts), key=owners.turn_of, default=None)

    def is_needless_load(job: Ready, slot: Slot) -> bool:
        is_load = job.is_still and slot.held_model not in (None, job.weights)
        return is_load and still_loads.get(job.model, 1) < 1 and not _may_preempt(job)

    def choice_of(slot: Slot) -> Ready | None:
        """A slot whose turn is over goes round its models by name, because by age two long backlogs would keep a
        third model waiting for days."""
        offered = (weights_of(model, handed_over) for model in slot.models for handed_over in (False, True))
        firsts = [job for weights in offered if (slot.stage, weights) in queues and (job := first_job(slot, weights))]
        firsts = [job for job in firsts if not is_needless_load(job, slot)]
        lowest = min(map(owners.standing, firsts), default=0)
        fair = [job for job in firsts if owners.standing(job) <= lowest + WORTH_A_LOAD_SECONDS]
        # Stills are brief, so a turn does not end in the middle of them, unless an older job waits.
        oldest = min(fair, key=lambda job: job.number, default=None)
        held = slot.held_model
        if held and slot.turn_is_over and not (oldest and oldest.is_still and oldest.weights == held):
            return min(fair, key=lambda job: (job.weights <= held, job.weights), default=None)
        return min(fair, key=lambda job: (job.weights != held, owners.turn_of(job)), default=None)

    def start(job: Ready, slot: Slot) -> None:
        queues[job.stage, job.weights][job.owner].remove(job)
        owners.charge(job)
        if job.is_still and job.model in still_loads:
            still_loads[job.model] -= 1
        starts.append((job, slot))

    starts: list[tuple[Ready, Slot]] = []
    for last_choice in (False, True):
        undecided = []
        # The slots that can go on without a load choose first, so that no other loads a model needlessly.
        for slot in (slot for slot in free if slot.last_choice == last_choice):
            if (chosen := choice_of(slot)) and chosen.weights == slot.held_model:
                start(chosen, slot)
            elif chosen:
                undecided.append(slot)
        for slot in undecided:
            if chosen := choice_of(slot):
                start(chosen, slot)
    return starts


def _may_preempt(job: Ready) -> bool:
    """Only rendering can be interrupted without losing work."""
    return job.stage == Stage.RENDER and priority_of(job.rank) == "high"


def _make_room(urgent: Sequence[Ready], slots: Sequence[Slot], owners: _Accounts) -> list[Occupant]:
    """Picks one job to yield for each urgent one. A slot that is being vacated already serves as well, so deciding
    again asks no second job."""
    busy = [(slot, slot.occupant) for slot in slots if slot.occupant]
    candidates = [(slot, occupant) for slot, occupant in busy if occupant.leaving or occupant.priority != "high"]
    candidates.sort(key=lambda candidate: _cost_of_preempting(candidate[1]))
    preempted = []
    for job in (job for job in urgent if owners.has_room(job.owner, job.stage)):
        if found := next((candidate for candidate in candidates if candidate[0].can_take(job)), None):
            candidates.remove(found)
            owners.charge(job)
            if not found[1].leaving:
                preempted.append(found[1])
    return preempted


def _cost_of_preempting(job: Occupant) -> tuple[bool, bool, bool, int, float]:
    """A job that has not begun loses nothing, while a load cannot be interrupted and takes minutes. Otherwise the
    least urgent job yields, and of those the one that started last."""
    urgency = -rank_of(job.priority, resumed=False)
    return not job.leaving, job.claimed_at is not None, job.loading, urgency, -(job.claimed_at or 0)
