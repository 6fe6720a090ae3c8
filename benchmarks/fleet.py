"""200 simulated workers on one PostgreSQL; and the SQL statements that one real worker causes."""

import itertools
import queue
import random
import re
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

from benchmarks.rig import report, running_cluster
from jobs.ledger import messages, tallies, transitions, workers
from jobs.ledger.batch_endings import close_ended_batches
from jobs.ledger.database import Database
from jobs.ledger.preemption import preempt
from jobs.ledger.records import ASSEMBLE_QUEUE, Message, Progress
from jobs.ledger.schema import migrate
from tests.support.ledger import an_object, commit, submit_batch
from tests.support.servers import Postgres

WORKERS = 200
JOBS = 400
# Of each of a job's two segments, with a checkpoint in its middle.
SEGMENT_SECONDS = 20
LEASE_SECONDS = 30
WATCH_SECONDS = 20


class Fleet:
    """The ledger's real calls at their real intervals, with queues in memory for a broker."""

    def __init__(self, url: str) -> None:
        self.url = url
        self.to_render: queue.Queue[Message] = queue.Queue()
        self.beat_seconds: list[float] = []
        self.lost = 0

    def work(self, number: int) -> None:
        name, chance = f"gpu-{number}", random.Random(number)
        with closing(Database(self.url)) as db:
            time.sleep(chance.uniform(0, 5))
            while True:
                try:
                    token = self.to_render.get_nowait().token
                except queue.Empty:
                    return
                assert transitions.claim(db, token, name, LEASE_SECONDS)
                self.lost += not (transitions.start_rendering(db, token) and self._render(db, name, token))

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
        """One round of reconcile, and the assemblies."""
        self.lost += len(transitions.rescue_expired(db, max_crashes=3))
        close_ended_batches(db)
        preempt(db, LEASE_SECONDS)
        tallies.fold(db)
        while minted := messages.mint_tokens(db):
            messages.mark_sent(db, minted)
            for message in minted:
                if message.queue == ASSEMBLE_QUEUE:
                    assert transitions.claim(db, message.token, "control", LEASE_SECONDS)
                    assert transitions.complete(db, message.token, an_object())
                else:
                    self.to_render.put(message)


def simulate() -> list[bool]:
    with Postgres(flags=["-c", "max_connections=300"]) as server, closing(Database(url := server.new_database())) as db:
        migrate(db)
        submit_batch(db, JOBS)
        fleet = Fleet(url)
        fleet.control(db)
        with ThreadPoolExecutor(WORKERS) as pool:
            running = [pool.submit(fleet.work, number) for number in range(WORKERS)]
            while not all(worker.done() for worker in running):
                time.sleep(2)
                fleet.control(db)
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
