"""How many decisions a second does dispatch make for 1,000 workers and 1,000,000 waiting jobs?

The scheduler, its queries and PostgreSQL are real. The workers are rows, which this process moves on through the
ledger's own transitions. A decision is one job given to one slot.
"""

import random
import sys
from collections.abc import Sequence
from contextlib import closing

from sqlalchemy import text

from benchmarks.rig import report, spread, timed
from jobs.ledger.db.database import Database
from jobs.ledger.db.schema import migrate
from jobs.ledger.db.tables import jobs
from jobs.ledger.fleet import dispatch, workers
from jobs.ledger.jobs import transitions
from jobs.ledger.jobs.records import Message
from jobs.planning.request import Priority
from jobs.rules.verdicts import Action, Verdict
from tests.support.ledger import claim, submit
from tests.support.servers import Postgres

WORKERS = 1000
JOBS = 1_000_000
MODELS = [f"model-{number}" for number in range(10)]
MODELS_OF_A_WORKER = 2
URGENT_JOBS = 20_000
IDLE_WORKERS = 200
ROUNDS = 3
DECISIONS = 400
LONE_RUNS = 100
TARGET = 200
# This many jobs end in each second of the simulated clock, which advances only while dispatch runs.
OFFERED = 2 * TARGET
# The simulated workers send no reports, so they must count as alive for the whole run.
LIVE_SECONDS = 3600


def add_jobs(db: Database, count: int, priorities: Sequence[Priority]) -> None:
    """Submits a job for each model and priority, and copies those in turn until there are `count`."""
    originals = [submit(db, model=model, priority=priority).id for model in MODELS for priority in priorities]
    names = ", ".join(f'"{column.name}"' for column in jobs.c if column.name not in ("number", "id"))
    copy = text(
        f"INSERT INTO jobs (id, {names}) SELECT 'video_' || md5(id || n), {names} "
        "FROM jobs, generate_series(CAST(:first AS int), :last) AS n WHERE id = ANY(:originals) ORDER BY n, number"
    )
    copies = count // len(originals) - 1
    for first in range(0, copies, 1000):
        with db.write() as connection:
            connection.execute(copy, {"first": first + 1, "last": min(first + 1000, copies), "originals": originals})
    with db.read() as connection:
        connection.execute(text("ANALYZE"))  # Autovacuum would do this within a minute.


class Farm:
    def __init__(self, db: Database) -> None:
        self.db = db
        self.chance = random.Random(0)
        self.running: list[str] = []

    def add_workers(self, name: str, count: int, models: Sequence[str]) -> None:
        for number in range(count):
            served = self.chance.sample(models, min(MODELS_OF_A_WORKER, len(models)))
            workers.report_worker(self.db, f"{name}-{number}", "gpu", dict.fromkeys(served))

    def run(self, freed: int = 0) -> tuple[int, float]:
        """Ends this many jobs and dispatches once. Returns the decisions, and the seconds that dispatch alone took."""
        for _ in range(min(freed, len(self.running))):
            self._end(self.running.pop(self.chance.randrange(len(self.running))))
        seconds, messages = timed(lambda: dispatch.assign(self.db, LIVE_SECONDS))
        self._claim(messages)
        assert len(self.running) == WORKERS
        return len(messages), seconds

    def under_load(self) -> float:
        """Runs follow each other without a pause, and each finds the slots that became free during the one before.
        Returns the decisions a second, which fall short of the offered rate if dispatch cannot keep up."""
        decisions, spent = 0, 0.0
        while decisions < DECISIONS:
            made, seconds = self.run(max(1, round(OFFERED * spent - decisions)))
            decisions, spent = decisions + made, spent + seconds
        return decisions / spent

    def _claim(self, messages: Sequence[Message]) -> None:
        for message in messages:
            assert claim(self.db, message.token, LIVE_SECONDS)
            self.running.append(message.token)

    def _end(self, token: str) -> None:
        assert transitions.settle(self.db, token, Verdict(Action.CANCEL, "done"))
        workers.free_slot(self.db, token)


def measure(farm: Farm, when: str) -> bool:
    print(f"With {when}:")
    alone = [1000 * farm.run(freed=1)[1] for _ in range(LONE_RUNS)]
    print(f"  A run for one free slot: {spread(alone, 'ms')}")
    rates = [farm.under_load() for _ in range(ROUNDS)]
    return report(f"  Decisions a second, of {OFFERED} offered", rates, TARGET, "", at_least=True)


def main() -> None:
    with Postgres() as server, closing(Database(server.new_database())) as db:
        migrate(db)
        add_jobs(db, JOBS, ("normal", "low"))
        farm = Farm(db)
        farm.add_workers("busy", WORKERS, MODELS)
        decisions, seconds = farm.run()
        met = [report("Decisions a second, all workers free at once", decisions / seconds, TARGET, "", at_least=True)]
        met.append(measure(farm, "every worker busy"))
        farm.add_workers("idle", IDLE_WORKERS, ["unwanted"])
        met.append(measure(farm, f"{IDLE_WORKERS} more workers, which idle"))
        workers.forget_workers(db, [f"idle-{number}" for number in range(IDLE_WORKERS)])
        add_jobs(db, URGENT_JOBS, ("high",))
        print(f"The run that asked every job to yield to an urgent one took {farm.run()[1]:.2f} s")
        farm.run(freed=WORKERS)
        met.append(measure(farm, f"{URGENT_JOBS} urgent jobs waiting"))
    sys.exit(not all(met))


if __name__ == "__main__":
    main()
