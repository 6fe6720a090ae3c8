"""A day of bursts on rented machines, simulated with the real rules for demand, for starts and for leaving."""

import random
import sys
from dataclasses import dataclass, field

from benchmarks.rig import report, spread
from jobs.rules.demand import Work, workers_wanted
from jobs.rules.departure import Lull, why_leave
from jobs.rules.fleet import DAY_SECONDS, SHUTDOWN_SECONDS, Fleet, Limits, Machine, Sighting

TICK = 5
SHOT_SECONDS, START_SECONDS, IDLE_SECONDS = 60, 300, 60
# A machine is paid for this long after its worker has left, and one that vanishes is listed for a lease.
TEAR_DOWN_SECONDS, LEASE_SECONDS = 60, 30
HOURS_TO_VANISH = 8


@dataclass
class Rented:
    machine: Machine
    worked_at: float
    # This much is left of its shot.
    left: float = 0
    has_rendered: bool = False
    off_at: float | None = None
    listed_until: float = 0


@dataclass
class Day:
    paid: float = 0
    busy: float = 0
    most_at_once: int = 0
    vanished: int = 0
    # This has how long each burst took.
    waits: list[float] = field(default_factory=list)


def simulate(seed: int, limits: Limits, bursts: int = 6, shots: int = 500) -> Day:
    """It ends at midnight. Work that a vanished machine had begun is lost, and does not count as busy."""
    chance, day, fleet, queue, began = random.Random(seed), Day(), Fleet(), 0, 0.0
    arrivals = {TICK * chance.randrange(20 * 3600 // TICK) for _ in range(bursts)}
    rented: list[Rented] = []
    for now in range(0, DAY_SECONDS, TICK):
        if now in arrivals:
            began, queue = began if queue else now, queue + shots
        rented = [each for each in rented if each.off_at is None or now < max(each.off_at, each.listed_until)]
        for each in (each for each in rented if each.off_at is None and now >= each.machine.started_at + START_SECONDS):
            queue = _work(each, queue, now, chance, day)
        running = [each for each in rented if each.left]
        if began and not queue and not running:
            day.waits.append(now - began)
            began = 0
        paid = sum(each.off_at is None or now < each.off_at for each in rented)
        day.paid, day.most_at_once = day.paid + paid * TICK, max(day.most_at_once, paid)
        # A worker that has just begun a shot is still storing the one before.
        held = len(running) + sum(each.has_rendered and each.left == SHOT_SECONDS - TICK for each in running)
        work = Work("model", "owner", held, queue, queue * SHOT_SECONDS + sum(each.left for each in running))
        wanted = workers_wanted([work], {"model": len(running)}, {}, fleet.start_seconds or START_SECONDS)["model"]
        listed = {each.machine.name: each.has_rendered for each in rented if now < each.listed_until}
        seen = Sighting(wanted, len(listed), listed)
        commands = {each.machine.name: None for each in rented if each.off_at is None or now < each.off_at}
        fleet.observe(seen, commands, limits, now)
        for life in fleet.lives_to_start(seen, limits, now):
            fleet.machines.append(machine := Machine(f"{now} {len(rented)}", now, life))
            rented.append(Rented(machine, now + START_SECONDS))
    return day


def _work(each: Rented, queue: int, now: float, chance: random.Random, day: Day) -> int:
    """Returns the length of the queue after one tick of this machine."""
    vanishes = chance.random() < TICK / (HOURS_TO_VANISH * 3600)
    is_spent = each.machine.off_by is not None and now >= each.machine.off_by - SHUTDOWN_SECONDS
    if vanishes or is_spent or why_leave(Lull(now - each.worked_at, not queue), IDLE_SECONDS, 300):
        day.vanished += vanishes
        each.off_at, each.listed_until = (now, now + LEASE_SECONDS) if vanishes else (now + TEAR_DOWN_SECONDS, now)
        queue, each.left = queue + bool(each.left), 0
        return queue
    each.listed_until = now + TICK
    if not each.left and queue:
        queue, each.left = queue - 1, SHOT_SECONDS
    if each.left:
        each.left, each.worked_at, each.has_rendered = each.left - TICK, now + TICK, True
        day.busy += 0 if each.left else SHOT_SECONDS
    return queue


def main() -> None:
    days = [simulate(seed, Limits(most=100, start_timeout=1800)) for seed in range(10)]
    waits = [seconds / 60 for day in days for seconds in day.waits]
    print(f"{sum(day.vanished for day in days)} machines vanished. The queue was empty after {spread(waits, 'min')}.")
    sys.exit(not report("Paid time over busy time", [day.paid / day.busy for day in days], 1.15, ""))


if __name__ == "__main__":
    main()
