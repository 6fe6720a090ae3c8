"""A storyboard from text on many workers, simulated with the real scheduler."""

import heapq
import sys
from dataclasses import dataclass, field, replace

from benchmarks.rig import report
from jobs.planning.kind import Stage
from jobs.rules.scheduler import Ready, Slot, decide, loads_for_stills, rank_of

STILLS, SHOTS = "stills", "shots"
SECONDS = {STILLS: 3, SHOTS: 60}
LOAD_SECONDS = 90


@dataclass
class Outcome:
    seconds: float = 0
    loads: list[str] = field(default_factory=list)
    first_shot_at: float | None = None


def simulate(shots: int, workers: int, held_model: str | None) -> Outcome:
    """The stills are numbered from 0, and the shots after them. Each worker serves both models."""
    rank, outcome = rank_of("normal", resumed=False), Outcome()
    free = {n: Slot(n, str(n), Stage.RENDER, frozenset(SECONDS), held_model) for n in range(workers)}
    ready = {n: Ready(str(n), Stage.RENDER, STILLS, rank, n, is_still=True) for n in range(shots + 1)}
    running: list[tuple[float, int, Slot]] = []
    stills_done: set[int] = set()
    while ready or running:
        loads = loads_for_stills(shots + 1 - len(stills_done), sum(number <= shots for _, number, _ in running))
        for job, slot in decide(list(free.values()), ready.values(), still_loads={STILLS: loads}).starts:
            del ready[job.number], free[slot.number]
            is_load = slot.held_model != job.model
            outcome.loads += [job.model] * is_load
            if not job.is_still and outcome.first_shot_at is None:
                outcome.first_shot_at = outcome.seconds
            after = replace(slot, held_model=job.model, in_a_row=1 if is_load else slot.in_a_row + 1)
            heapq.heappush(running, (outcome.seconds + LOAD_SECONDS * is_load + SECONDS[job.model], job.number, after))
        outcome.seconds, number, slot = heapq.heappop(running)
        free[slot.number] = slot
        if number <= shots:
            stills_done.add(number)
            for first in (first for first in (number - 1, number) if {first, first + 1} <= stills_done):
                ready[shots + 1 + first] = Ready(f"shot {first}", Stage.RENDER, SHOTS, rank, shots + 1 + first)
    return outcome


def main() -> None:
    met = []
    for name, held_model in {"that hold the video model": SHOTS, "that hold no model": None}.items():
        one, many = (simulate(700, workers, held_model) for workers in (1, 100))
        print(f"Workers {name}: one takes {one.seconds} s with {len(one.loads)} loads, and 100 take {many.seconds} s.")
        met.append(report("  100 over one", one.seconds / many.seconds, 75, "", at_least=True))
    sys.exit(not all(met))


if __name__ == "__main__":
    main()
