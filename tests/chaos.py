"""Renders many jobs on two workers under random faults, then checks the database and the bucket.

    python -m tests.chaos --jobs 200 --faults 100 --seed 0

The seed fixes the jobs and the faults. Where each fault lands also depends on timing.
"""

import argparse
import random
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil
from sqlalchemy import func, select

from jobs.errors import DamagedObject
from jobs.ledger import tables
from jobs.stored import Kind
from jobs.tasks.app import make_app
from tests.support.cluster import ENDINGS, Cluster
from tests.support.servers import S3, Postgres, Redis
from tests.support.waiting import wait_for

REQUESTS = [{"seed": seed, "num_frames": frames} for seed, frames in enumerate((17, 30, 41, 53))]
SETTINGS = {
    "checkpoint_seconds": 0.05,
    # Collection races the jobs all the time, with no grace.
    "collect_seconds": 3,
    "model_retry_seconds": 1,
    # Three kills in a row may hit one job by chance, and failing it would be right.
    "max_crashes": 10,
}


class Chaos:
    def __init__(self, cluster, seed):
        self.cluster, self.random = cluster, random.Random(seed)
        self.references = [cluster.reference(**request) for request in REQUESTS]
        self.jobs, self.to_submit = {}, []
        self.cancelled, self.damaged = set(), {}

    def run(self, jobs, faults):
        # Slow steps, so that faults land within segments and checkpoints are written.
        self.cluster.faults.add("computed", "slow", 0.02, times=None)
        self.to_submit = [self.random.randrange(len(REQUESTS)) for _ in range(jobs)]
        deck = []
        while len(deck) < faults:
            deck += self.random.sample(FAULTS, len(FAULTS))
        for number, fault in enumerate(deck[:faults]):
            while len(self.jobs) < jobs * (number + 1) / faults:
                self.submit()
            print(f"{number + 1}/{faults} {fault.__name__}", flush=True)
            fault(self, *self.running_job())
            wait_for(lambda: self.cluster.try_get("/v1/videos"), "the API")
        self.cluster.faults.lift_all()
        with suppress(AssertionError):  # What is still unfinished then is reported as lost.
            wait_for(lambda: not self.unfinished(), "all jobs to end", seconds=120 + 3 * jobs)

    def submit(self):
        variant = self.to_submit.pop() if self.to_submit else 0
        self.jobs[self.cluster.submit(**REQUESTS[variant])] = variant

    def unfinished(self):
        pages = (self.cluster.get("/v1/videos", status=status, limit=100) for status in ("in_progress", "queued"))
        return [job for page in pages for job in page["data"]]

    def running_job(self):
        """A job that is being rendered now, and its worker."""
        workers = self.random.sample(self.cluster.workers, 2)

        def find():
            if not self.unfinished():
                self.submit()
            for worker in workers:
                for job_id in (self.cluster.view_of(worker) or {}).get("video_ids", []):
                    if self.cluster.job(job_id)["phase"] == "rendering":
                        return job_id, worker
            return None

        return wait_for(find, "a job to be rendering", seconds=180)

    def kill_child(self, _, worker):
        for child in worker.family()[1:]:
            with suppress(psutil.NoSuchProcess):
                if "spawn_main" in " ".join(child.cmdline()):
                    child.kill()

    def kill_worker(self, _, worker):
        restart(worker)

    def sigterm_worker(self, _, worker):
        worker.popen.terminate()
        assert worker.popen.wait(70) == 0
        worker.start()

    def freeze_worker(self, job_id, worker):
        worker.freeze()
        wait_for(lambda: not self.holds(worker, job_id), "the rescue")
        worker.thaw()

    def holds(self, worker, job_id):
        with self.cluster.services.db.read() as connection:
            return f"-{worker.pid}@" in (connection.scalar(select(tables.jobs.c.worker).filter_by(id=job_id)) or "")

    def kill_control_in_assembly(self, *_):
        gate = self.cluster.faults.gate("assemble.segment")
        wait_for(lambda: gate.hits or (not self.unfinished() and self.submit()), "an assembly")
        restart(self.cluster.control)
        gate.lift()

    def kill_api_and_beat(self, *_):
        restart(self.cluster.api)
        restart(self.cluster.beat)

    def duplicate_message(self, job_id, _):
        self.cluster.send_again(job_id)

    def flushall(self, *_):
        self.cluster.redis.call("FLUSHALL")

    def submit_with_redis_down(self, *_):
        self.cluster.redis.kill()
        self.submit()
        self.cluster.redis.start()

    def submit_with_redis_frozen(self, *_):
        self.cluster.redis.freeze()
        self.submit()
        self.cluster.http.get("/readyz")  # Returns once the broker has timed out.
        self.cluster.redis.thaw()

    def restart_postgres(self, *_):
        restart(self.cluster.postgres)

    def restart_s3(self, *_):
        restart(self.cluster.s3)

    def cancel(self, job_id, _):
        self.cancelled.add(job_id)
        self.cluster.cancel(job_id)

    def revoke_from_outside(self, job_id, _):
        self.cancelled.add(job_id)
        with make_app(self.cluster.services.settings, publisher=True) as app:
            app.control.revoke(self.cluster.token(job_id) or "none", terminate=True)

    def damage_object(self, job_id, worker):
        kind, how = self.random.choice([Kind.SEGMENT, Kind.CARRY]), self.random.choice(["corrupt", "missing"])
        item = wait_for(lambda: self.cluster.objects(job_id, kind), "a committed segment")[-1]
        if item.key not in self.damaged:
            self.damaged[item.key] = job_id
            self.cluster.damage(item, how)
        if kind == Kind.CARRY:  # Only a new attempt reads one.
            self.kill_child(job_id, worker)

    def findings(self):
        cluster, count = self.cluster, dict.fromkeys(["lost", "double endings", "different videos"], 0)
        rewound_without_damage = 0
        for job_id, variant in self.jobs.items():
            status, types = cluster.job(job_id)["status"], [event["type"] for event in cluster.events(job_id)]
            count["lost"] += status != "completed" and not (status == "cancelled" and job_id in self.cancelled)
            count["double endings"] += any(type_ in ENDINGS for type_ in types[:-1])
            count["different videos"] += status == "completed" and cluster.output(job_id) != self.references[variant]
            rewound_without_damage += "segments.rewound" in types and job_id not in self.damaged.values()
        wait_for(lambda: not any(map(cluster.is_busy, [cluster.control, *cluster.workers])), "idle workers")
        cluster.collect()
        with cluster.services.db.read() as connection:
            rows = connection.execute(select(tables.objects)).all()
            self.attempts = connection.scalar(select(func.sum(tables.jobs.c.attempts)))
        count["orphans"] = len(cluster.stored_keys() - {row.key for row in rows})
        count["live objects collected"] = rewound_without_damage + sum(
            not self.is_whole(row) for row in rows if row.key not in self.damaged
        )
        return count

    def is_whole(self, item):
        try:
            return len(b"".join(self.cluster.services.store.read(item))) == item.size
        except DamagedObject:
            return False


FAULTS = [
    Chaos.kill_child,
    Chaos.kill_worker,
    Chaos.sigterm_worker,
    Chaos.freeze_worker,
    Chaos.kill_control_in_assembly,
    Chaos.kill_api_and_beat,
    Chaos.duplicate_message,
    Chaos.flushall,
    Chaos.submit_with_redis_down,
    Chaos.submit_with_redis_frozen,
    Chaos.restart_postgres,
    Chaos.restart_s3,
    Chaos.cancel,
    Chaos.revoke_from_outside,
    Chaos.damage_object,
]


def restart(process):
    process.kill()
    process.start()


def run_chaos(folder, jobs, faults, seed):
    """Returns how often each promise was broken."""
    started = time.monotonic()
    with (
        Postgres() as postgres,
        Redis() as redis,
        S3() as s3,
        Cluster(folder, postgres, redis, s3, workers=2, **SETTINGS) as cluster,
    ):
        chaos = Chaos(cluster, seed)
        chaos.run(jobs, faults)
        findings = chaos.findings()
    print(f"{len(chaos.jobs)} jobs, {chaos.attempts} attempts, {faults} faults, {time.monotonic() - started:.0f} s")
    print(", ".join(f"{name}: {count}" for name, count in findings.items()))
    return findings


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--jobs", type=int, default=200)
    parser.add_argument("--faults", type=int, default=105)
    parser.add_argument("--seed", type=int, default=0)
    folder = Path(tempfile.mkdtemp(prefix="longtake-chaos-"))
    print(f"Logs go to {folder}")
    sys.exit(any(run_chaos(folder, **vars(parser.parse_args())).values()))


if __name__ == "__main__":
    main()
