"""Says how many workers each model wants."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

# A machine is paid while it starts, so each should find this many times that long of work.
WORK_FOR_A_START = 12


@dataclass(frozen=True)
class Work:
    """One owner's unfinished jobs for one model, without those that are paused."""

    model: str
    owner: str
    running: int
    ready: int
    # This is what is left of those, and of the jobs that wait for others. No job counts as more than
    # `seconds_per_worker`, because it cannot use a second worker.
    seconds: float


@dataclass(frozen=True)
class Caps:
    max_running: float = math.inf
    seconds_left: float = math.inf


def seconds_per_worker(start_seconds: float) -> float:
    return WORK_FOR_A_START * start_seconds


def workers_wanted(
    work: Iterable[Work], busy: Mapping[str, int], caps: Mapping[str, Caps], start_seconds: float
) -> dict[str, int]:
    """Returns the total for each model, with the workers that are `busy`. Those may be fewer than the running jobs,
    because a worker begins its next job while it stores the last.

    A job that waits for another adds work, but no worker: a chain renders one shot at a time.
    """
    each, work = seconds_per_worker(start_seconds), sorted(work, key=lambda own: (own.running, own.model))
    running, started, at_once = Counter[str](), Counter[str](), Counter[str]()
    seconds = defaultdict[str, float](float)
    for own in work:
        running[own.owner] += own.running
    for own in work:
        cap = caps.get(own.owner, Caps())
        free = cap.max_running - running[own.owner] if cap.seconds_left > 0 else 0
        # The models before may never get a worker, so each of the owner's models keeps one of the free places.
        starting = int(min(own.ready, max(free - started[own.owner], free > 0 and not own.running)))
        started[own.owner] += starting
        at_once[own.model] += own.running + starting
        seconds[own.model] += min(own.seconds, max(0, cap.seconds_left), (own.running + starting) * each)
    return {
        model: min(most, max(1, busy.get(model, 0), math.ceil(seconds[model] / each)))
        for model, most in at_once.items()
    }
