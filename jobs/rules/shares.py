"""Fair shares: how an owner stands against the others, in seconds for its share.

GPUs and control workers are shared separately, because a second of one is worth nothing to the other.
"""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from jobs.planning.kind import Stage

# No owner counts as further ahead of the next one than this. So old use is forgiven, and an owner who had the farm to
# itself for a month waits for a newcomer only until that has had these seconds.
LONGEST_LEAD_SECONDS = 4 * 3600
LONGEST_CONTROL_LEAD_SECONDS = 15 * 60
# Nobody knows how long a control worker will take, so a job counts as this much until it has run.
CONTROL_SECONDS = 1
# A model that has not been timed is taken to be as fast as Wan 2.2 5B on a 24 GB card.
UNTIMED_SECONDS_PER_WORK = 5e-8


@dataclass(frozen=True)
class Account:
    share: float = 1
    # This is the owner's recent device time, with what its running jobs will still take, divided by its share.
    standing: float = 0
    # Its caps let this many more of its jobs render now.
    room: float = math.inf
    # These are the same for the time of control workers, and for its films.
    control_standing: float = 0
    film_room: float = math.inf

    def standing_in(self, stage: Stage) -> float:
        return self.standing if stage == Stage.RENDER else self.control_standing

    def room_in(self, stage: Stage) -> float:
        """An assembly is never capped, because it finishes what a cap has let render."""
        return {Stage.RENDER: self.room, Stage.EDIT: self.film_room}.get(stage, math.inf)

    def after_start(self, stage: Stage, gpu_seconds: float) -> "Account":
        if stage == Stage.RENDER:
            return replace(self, standing=self.standing + gpu_seconds / self.share, room=self.room - 1)
        standing = self.control_standing + CONTROL_SECONDS / self.share
        return replace(self, control_standing=standing, film_room=self.film_room - (stage == Stage.EDIT))


def forgiven(
    standings: Mapping[str, float], active: Collection[str], longest_lead: float = LONGEST_LEAD_SECONDS
) -> dict[str, float]:
    """Closes each gap between the active owners, and that below the first, to the longest lead.

    Smaller gaps stay as they are. If they faded with time, long jobs would get more than their share.
    """
    after, floor = dict(standings), 0.0
    for owner in sorted(active, key=standings.__getitem__):
        if (excess := after[owner] - floor - longest_lead) > 0:
            after = {name: max(value - excess, min(value, floor)) for name, value in after.items()}
        floor = after[owner]
    return after


@dataclass(frozen=True)
class Backlog:
    """An owner's waiting jobs of one rank and one model."""

    owner: str
    rank: int
    jobs: int
    work: float
    first_number: int


@dataclass(frozen=True)
class Rivalry:
    """Estimates which of the other owners' jobs start before a job. It takes a backlog's jobs to be alike."""

    accounts: Mapping[str, Account]
    # These are in the order of their ranks.
    backlogs: Sequence[Backlog]
    seconds_per_work: float
    workers: int = 0
    # These are the owners that have a `max_running`.
    caps: Mapping[str, int] = field(default_factory=dict)

    @cached_property
    def _terms(self) -> list[tuple[Backlog, float, float, float]]:
        """Gives each backlog with the work of one job, its owner's standing, and the work that raises that by one."""
        accounts = (self.accounts.get(backlog.owner, Account()) for backlog in self.backlogs)
        return [
            (backlog, backlog.work / backlog.jobs, rival.standing, rival.share / self.seconds_per_work)
            for backlog, rival in zip(self.backlogs, accounts, strict=True)
        ]

    def ahead_of(self, owner: str, rank: int, number: int, own_work_ahead: float) -> tuple[int, float]:
        """Returns the number of those jobs, and their work."""
        own = self.accounts.get(owner, Account())
        reached = own.standing + own_work_ahead * self.seconds_per_work / own.share
        jobs: dict[str, int] = {}
        work: dict[str, float] = {}
        for backlog, each, standing, work_per_second in self._terms:
            name, count = backlog.owner, backlog.jobs
            if name == owner or backlog.rank > rank:
                continue
            done = work.get(name, 0.0)
            if backlog.rank == rank:
                # The rival starts jobs until it has done this much work, and so stands where the owner then does.
                due = (reached - standing) * work_per_second - done
                if due < count * each:
                    count = math.ceil(due / each - 1e-9) if due else int(backlog.first_number < number)
            if count > 0:
                jobs[name], work[name] = jobs.get(name, 0) + count, done + count * each
        capped = [name for name in self.caps if jobs.get(name)]
        if capped and (spare := self.workers - sum(self.caps[name] for name in capped)) > 0:
            # The spare workers reach the job after this much work each, and the capped rivals do no more meanwhile.
            in_a_row = (own_work_ahead + sum(done for name, done in work.items() if name not in capped)) / spare
            for name in capped:
                each = work[name] / jobs[name]
                jobs[name] = min(jobs[name], math.ceil(self.caps[name] * in_a_row / each))
                work[name] = jobs[name] * each
        return sum(jobs.values()), sum(work.values())
