"""200 simulated workers on one PostgreSQL; and the SQL statements that one real worker causes."""

import itertools
import queue
import random
import re
import sys
import threading
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

from benchmarks.rig import report, running_cluster
from jobs.ledger.batches.endings import close_ended_batches
from jobs.ledger.db.database import Database
from jobs.ledger.db.schema import migrate
from jobs.ledger.fleet import dispatch, tallies, workers
from jobs.ledger.jobs import transitions
from jobs.ledger.jobs.queries import models_with_work
from jobs.ledger.jobs.records import Message, Progress
from tests.support.ledger import an_object, claim, commit, complete, submit_batch
from tests.support.servers import Postgres

WORKERS = 200
JOBS = 400
# Of each of a job's two segments, with a checkpoint in its middle.
SEGMENT_SECONDS = 20
LEASE_SECONDS = 30
WATCH_SECONDS = 20


class Fleet:
    """The ledger's real calls at their real intervals, with queues in memory for a broker. Every worker
    dispatches when it is free, so many runs race each other."""

    def __init__(self, url: str) -> None:
        self.url = url
        self.inboxes: defaultdict[str, queue.Queue[Message]] = defaultdict(queue.Queue)
        self.done = threading.Event()
        self.beat_seconds: list[float] = []
        self.lost = 0

    def work(self, number: int) -> None:
        name, chance = f"gpu-{number}", random.Random(number)
        with closing(Database(self.url)) as db:
            time.sleep(chance.uniform(0, 5))
            inbox = self.inboxes[name]
            workers.report_worker(db, name, "gpu", {"demo": None})
            self.dispatch(db)
            while not self.done.is_set():
                try:
                    token = inbox.get(timeout=2).token
                except queue.Empty:
                    workers.report_worker(db, name, "gpu", {"demo": None})
                    continue
                assert claim(db, token, LEASE_SECONDS)
                self.lost += not (transitions.start_rendering(db, token) and self._render(db, name, token))
                workers.free_slot(db, token)
                self.dispatch(db)

    def dispatch(self, db: Database) -> None:
        for message in dispatch.assign(db, LEASE_SECONDS):
            self.inboxes[message.worker].put(message)

    def _render(self, db: Database, name: str, token: str) -> bool:
        started = time.monotonic()
        for beat, (segment, second) in enumerate(itertools.product(range(2), range(1, SEGMENT_SECONDS + 1)), start=1):
            time.sleep(max(0, started + beat - time.monotonic()))
            asked = time.monotonic()
            held = bool(transitions.renew_lease(db, token, LEASE_SECONDS, Progress(beat, segment, second), None))
            self.beat_seconds.append(time.monotonic() - asked)
            if second % 2:
                workers.report_worker(db, name, "gpu", {"demo": None})
            if second == SEGMENT_SECONDS // 2:
                held &= transitions.commit_checkpoint(db, token, segment, 0, "fingerprint", an_object())
            if second == SEGMENT_SECONDS:
                held &= commit(db, token, segment)
            if not held:
                return False
        return True

    def control(self, db: Database) -> None:
        """Makes one round of reconcile, and then the assemblies."""
        workers.report_worker(db, "control", "control", {})
        self.lost += len(transitions.rescue_expired(db, max_crashes=3))
        close_ended_batches(db)
        tallies.fold(db)
        self.dispatch(db)
        while not self.inboxes["control"].empty():
            token = self.inboxes["control"].get().token
            assert claim(db, token, LEASE_SECONDS)
            assert complete(db, token)
            workers.free_slot(db, token)
            self.dispatch(db)


def simulate() -> list[bool]:
    with Postgres(flags=["-c", "max_connections=300"]) as server, closing(Database(url := server.new_database())) as db:
        migrate(db)
        submit_batch(db, JOBS)
        fleet = Fleet(url)
        fleet.control(db)
        with ThreadPoolExecutor(WORKERS) as pool:
            running = [pool.submit(fleet.work, number) for number in range(WORKERS)]
            try:
                while models_with_work(db) and not any(worker.done() for worker in running):
                    time.sleep(2)
                    fleet.control(db)
            finally:
                fleet.done.set()
        fleet.control(db)
        errors = [worker.exception() for worker in running if worker.exception()]
        completed = tallies.totals(db)["job_ended", "demo", "completed"]
        deadlocks = server.log.read_text().count("deadlock detected")
    beats = sorted(1000 * seconds for seconds in fleet.beat_seconds)
    figures = f"median {beats[len(beats) // 2]:.1f} ms, p99 {beats[len(beats) * 99 // 100]:.0f}, most {beats[-1]:.0f}"
    print(f"{WORKERS} workers completed {completed} of {JOBS} jobs. {len(beats)} heartbeats: {figures}", *errors[:1])
    counts = {"Deadlocks": deadlocks, "Lost leases": fleet.lost, "Errors": len(errors) + JOBS - completed}
    return [report(what, count, 0, "") for what, count in counts.items()]


def count_statements() -> None:
    """From the server's log, so BEGIN, COMMIT and the pool's pings count too."""

    def watch(what: str) -> None:
        start = len(cluster.postgres.log.read_text())
        time.sleep(WATCH_SECONDS)
        lines = re.findall(r"LOG:  (?:statement|execute).*", cluster.postgres.log.read_text()[start:])
        work = sum(any(verb in line for verb in ("SELECT", "INSERT", "UPDATE", "DELETE")) for line in lines)
        print(f"One worker, {what}: {len(lines) / WATCH_SECONDS:.1f} statements a second,", end=" ")
        print(f"{work / WATCH_SECONDS:.1f} without BEGIN, COMMIT and pings")

    with running_cluster(lease_seconds=LEASE_SECONDS) as cluster:
        cluster.worker.kill()
        cluster.worker.options["env"]["PGOPTIONS"] = "-c log_statement=all"
        cluster.heal()
        watch("idle")
        job_id = cluster.submit(num_frames=50_000, num_inference_steps=None)
        cluster.wait_job(job_id, lambda job: job["segments_done"])
        watch("on `demo`, with several segments a second")
        cluster.faults.add("computed", "slow", 2, times=None)
        watch("with steps of 2 s, as on a GPU")


def main() -> None:
    met = simulate()
    count_statements()
    sys.exit(not all(met))


if __name__ == "__main__":
    main()
