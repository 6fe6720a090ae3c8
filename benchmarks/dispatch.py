"""How many decisions a second does dispatch make for 1,000 workers and 1,000,000 waiting jobs?

The scheduler, its queries and PostgreSQL are real. The workers are rows, which this process moves on through the
ledger's own transitions. A decision is one job given to one slot.
"""

import random
import sys
from collections.abc import Sequence
from contextlib import closing

from sqlalchemy import text

from benchmarks.rig import report, timed
from jobs.ledger import dispatch, transitions, workers
from jobs.ledger.database import Database
from jobs.ledger.records import Message
from jobs.ledger.schema import migrate
from jobs.ledger.tables import jobs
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
ROUNDS = 5
DECISIONS = 200
TARGET = 200
# The simulated workers send no reports, so they must count as alive for the whole run.
LIVE_SECONDS = 3600


def add_jobs(db: Database, count: int, priorities: Sequence[Priority]) -> None:
    """Submits a job for each model and priority, and copies those in turn until there are `count`."""
    originals = [submit(db, model=model, priority=priority).id for model in MODELS for priority in priorities]
    names = ", ".join(column.name for column in jobs.c if column.name not in ("number", "id"))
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

    def start_all(self) -> float:
        """Fills every free slot. Returns the decisions a second."""
        seconds, messages = timed(lambda: dispatch.assign(self.db, LIVE_SECONDS))
        self._claim(messages)
        return len(messages) / seconds

    def replace_all(self) -> None:
        while self.running:
            self._end(self.running.pop())
        self.start_all()

    def one_at_a_time(self) -> float:
        """Each run finds one newly free slot, which is the most costly way to decide. Only the runs are timed."""
        spent = 0.0
        for _ in range(DECISIONS):
            self._end(self.running.pop(self.chance.randrange(len(self.running))))
            seconds, messages = timed(lambda: dispatch.assign(self.db, LIVE_SECONDS))
            assert len(messages) == 1
            self._claim(messages)
            spent += seconds
        return DECISIONS / spent

    def _claim(self, messages: Sequence[Message]) -> None:
        for message in messages:
            assert claim(self.db, message.token, LIVE_SECONDS)
            self.running.append(message.token)

    def _end(self, token: str) -> None:
        assert transitions.settle(self.db, token, Verdict(Action.CANCEL, "done"))
        workers.free_slot(self.db, token)


def main() -> None:
    def measure(when: str) -> bool:
        rates = [farm.one_at_a_time() for _ in range(ROUNDS)]
        return report(f"Decisions a second, one in each run, {when}", rates, TARGET, "", at_least=True)

    with Postgres() as server, closing(Database(server.new_database())) as db:
        migrate(db)
        add_jobs(db, JOBS, ("normal", "low"))
        farm = Farm(db)
        farm.add_workers("busy", WORKERS, MODELS)
        met = [
            report("Decisions a second, with every worker free at once", farm.start_all(), TARGET, "", at_least=True)
        ]
        assert len(farm.running) == WORKERS
        met.append(measure("with every other worker busy"))
        farm.add_workers("idle", IDLE_WORKERS, ["unwanted"])
        met.append(measure(f"beside {IDLE_WORKERS} more workers that idle"))
        workers.forget_workers(db, [f"idle-{number}" for number in range(IDLE_WORKERS)])
        add_jobs(db, URGENT_JOBS, ("high",))
        print(f"The run that asked every job to yield to an urgent one took {timed(farm.start_all)[0]:.2f} s")
        farm.replace_all()
        met.append(measure(f"with {URGENT_JOBS} urgent jobs waiting"))
    sys.exit(not all(met))


if __name__ == "__main__":
    main()
