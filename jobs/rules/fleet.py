"""Keeps count of the machines that `longtake fleet` has started, and decides when to start more.

We cannot stop a machine. So under a budget each gets a time by which it must have left, and that much money is put
aside for it until it is seen to be gone.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from statistics import median

from jobs.rules.demand import seconds_per_worker

DAY_SECONDS = 86_400
# A machine is paid for this long after its worker was told to leave, or was last seen.
SHUTDOWN_SECONDS = 120
# A worker that is out of touch may come back for this long, before it gives up and its machine is off.
OUT_OF_TOUCH_SECONDS = 600
# After a longer gap between two looks, we do not know when a machine first reported.
LONGEST_GAP_SECONDS = 60
FIRST_PAUSE_SECONDS, LONGEST_PAUSE_SECONDS = 15, 1800
STARTS_REMEMBERED = 10


@dataclass(frozen=True)
class Limits:
    most: int
    # A machine that has not reported by then has failed to start.
    start_timeout: float
    budget: float | None = None
    price_per_hour: float | None = None
    # This stands in until a start has been timed.
    start_seconds: float = 300


@dataclass(frozen=True)
class Sighting:
    """What the server says of the model."""

    wanted: int
    live: int
    # Each machine that is there maps to whether it has rendered anything.
    machines: Mapping[str, bool]


@dataclass
class Machine:
    name: str
    started_at: float
    # Its worker leaves early enough for it to be off by then. This is None without a budget.
    off_by: float | None = None
    # This is when it has stopped costing money. It is None until the machine is taken to be gone.
    off_at: float | None = None
    # This is the name under which it has reported, which is its own unless its command has not passed that on.
    seen_as: str | None = None
    # These are the last times at which it reported, and at which its command ran while it did.
    seen_at: float = 0
    ran_at: float | None = None
    has_rendered: bool = False
    # It does not report although it should. It may still be there, and cost money.
    is_lost: bool = False

    @property
    def is_gone(self) -> bool:
        return self.off_at is not None


@dataclass
class Fleet:
    """This is a stored format, so that a fleet that is started again knows its machines."""

    machines: list[Machine] = field(default_factory=list)
    start_times: list[float] = field(default_factory=list)
    failures: int = 0
    not_before: float = 0
    # These were there before any machine that is starting now, so none of them is one of those.
    known: list[str] = field(default_factory=list)
    looked_at: float = 0

    @property
    def start_seconds(self) -> float | None:
        return median(self.start_times) if self.start_times else None

    @property
    def starting(self) -> list[Machine]:
        return [machine for machine in self.machines if not machine.is_lost and machine.seen_as is None]

    def observe(self, seen: Sighting, commands: Mapping[str, int | None], limits: Limits, now: float) -> list[str]:
        """`commands` has None for each command that runs, and the status of those that are known to have ended.

        Returns why each machine has failed that has just done so.
        """
        own = {name for machine in self.machines for name in (machine.name, machine.seen_as)}
        strangers = [name for name in seen.machines if name not in own and name not in self.known]
        is_watched, causes = now - self.looked_at <= LONGEST_GAP_SECONDS, []
        self.known, self.looked_at = list(seen.machines), now
        for machine in self.machines:
            is_running = commands.get(machine.name, 0) is None
            if machine.name in seen.machines and machine.seen_as != machine.name:
                machine.seen_as = machine.name
                if is_watched and 0 < (seconds := now - machine.started_at) <= limits.start_timeout:
                    self.start_times = [*self.start_times, seconds][-STARTS_REMEMBERED:]
            elif strangers and machine.seen_as is None and not machine.is_lost:
                machine.seen_as = strangers.pop(0)
            if machine.seen_as in seen.machines:
                machine.seen_at, machine.off_at, machine.is_lost = now, None, False
                machine.ran_at = now if is_running else machine.ran_at
                if seen.machines[machine.seen_as or ""] and not machine.has_rendered:
                    machine.has_rendered, self.failures, self.not_before = True, 0, 0
            elif not machine.is_gone:
                status = commands.get(machine.name)
                if not machine.is_lost and (cause := _look_for(machine, seen, status, limits, now)):
                    causes.append(f"{machine.name} {cause}")
                if machine.is_lost and not is_running:
                    machine.off_at = _when_off(machine, status, now)
        if causes:
            self.failures += 1
            self.not_before = now + min(FIRST_PAUSE_SECONDS * 2 ** min(self.failures - 1, 20), LONGEST_PAUSE_SECONDS)
        self.machines = [each for each in self.machines if each.off_at is None or now < each.off_at + DAY_SECONDS]
        return causes

    def lives_to_start(self, seen: Sighting, limits: Limits, now: float) -> list[float | None]:
        """Returns, for each machine to start now, the time by which it must be off."""
        unseen = sum(not machine.is_gone and machine.seen_as not in seen.machines for machine in self.machines)
        room = limits.most - len(seen.machines) - unseen
        missing = min(seen.wanted - seen.live - len(self.starting), room)
        if self.failures:
            # Until a machine has rendered again, only one is tried at a time.
            on_trial = sum(not (machine.is_lost or machine.has_rendered) for machine in self.machines)
            missing = min(missing, 1 - on_trial) if now >= self.not_before else 0
        if limits.budget is None or not limits.price_per_hour:
            return [None] * missing
        seconds = (limits.budget - self.committed(limits, now)) / limits.price_per_hour * 3600
        start = self.start_seconds or limits.start_seconds
        lives: list[float | None] = []
        for number in range(missing):
            life = min(seconds, max(seconds / (room - number), seconds_per_worker(start) + SHUTDOWN_SECONDS))
            if life < 2 * start + SHUTDOWN_SECONDS:
                break
            seconds -= life
            lives.append(now + life)
        return lives

    def committed(self, limits: Limits, now: float) -> float:
        """Returns what has been spent on this day in UTC, with what is put aside."""
        midnight = math.floor(now / DAY_SECONDS) * DAY_SECONDS
        ends = (each.off_by or now if each.off_at is None else each.off_at for each in self.machines)
        seconds = sum(
            max(0, end - max(each.started_at, midnight)) for each, end in zip(self.machines, ends, strict=True)
        )
        return seconds * (limits.price_per_hour or 0) / 3600


def _look_for(machine: Machine, seen: Sighting, status: int | None, limits: Limits, now: float) -> str | None:
    """Marks a machine that does not report as lost, unless it is still starting. Returns the cause of a failure."""
    if machine.seen_as is not None:
        machine.is_lost = True
        has_failed = not machine.has_rendered and seen.wanted > seen.live
        return "left without rendering, although jobs wait." if has_failed else None
    machine.is_lost = bool(status) or now >= machine.started_at + limits.start_timeout
    if status:
        return f"did not start. Its command ended with the status {status}."
    return f"has not reported within {limits.start_timeout:g} s." if machine.is_lost else None


def _when_off(machine: Machine, status: int | None, now: float) -> float | None:
    """Takes a lost machine whose command has ended. Returns None while it may come back."""
    if machine.seen_as is None:
        # Unless its command has failed, it may be running yet, so its money stays put aside.
        return now if status else machine.off_by or now
    # A command that lasts as long as its machine says when that is gone. One that returns at once does not.
    if machine.ran_at is None or machine.ran_at < machine.seen_at - SHUTDOWN_SECONDS:
        return None if now < machine.seen_at + OUT_OF_TOUCH_SECONDS else min(machine.off_by or math.inf, now)
    return min(machine.off_by or math.inf, now + SHUTDOWN_SECONDS)
