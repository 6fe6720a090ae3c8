"""Renders many jobs, chains and films on two workers under random faults, then checks the database and the bucket.

    python -m tests.chaos --jobs 200 --faults 100 --seed 0

The seed fixes the jobs and the faults. Where each fault lands also depends on timing. With --warm, processes restart
as forks of one that has made its imports, which is several times quicker.
"""

import argparse
import json
import random
import sys
import tempfile
import time
from contextlib import ExitStack, suppress
from pathlib import Path

import psutil
from sqlalchemy import func, select

from jobs.errors import DamagedObject, DatabaseBehind
from jobs.ledger.db import tables
from jobs.storage.keys import kind_of, token_of
from jobs.stored import Kind
from jobs.tasks.app import make_app
from tests.support.backups import back_up, restore, wait_for_the_marker
from tests.support.batches import call
from tests.support.cluster import ENDINGS, REQUEST, Cluster
from tests.support.disks import SmallDisk
from tests.support.process import Process
from tests.support.servers import S3, Postgres, Redis
from tests.support.waiting import wait_for
from tests.support.warm import WarmProcess

REQUESTS = [{"seed": seed, "num_frames": frames} for seed, frames in enumerate((17, 30, 41, 53))]
# These shots are a chain, so the second one needs the first, and their film needs both.
CHAIN = [REQUESTS[2], REQUESTS[1] | {"continues": "previous"}]
STORYBOARD = [{"seed": 1}, {"seed": 2}]
CROSSFADE = {"crossfade": 0.25}
SETTINGS = {
    "checkpoint_seconds": 0.05,
    # Collection races the jobs all the time, with no grace.
    "collect_seconds": 3,
    "model_retry_seconds": 1,
    # Three kills in a row may hit one job by chance, and failing it would be right.
    "max_crashes": 10,
}


class Chaos:
    def __init__(self, cluster, disks, seed):
        self.cluster, self.disks, self.random = cluster, disks, random.Random(seed)
        # This maps each kind of job to its undisturbed output, and `jobs` maps each job to its kind.
        self.references = {variant: cluster.reference(**request) for variant, request in enumerate(REQUESTS)}
        self.jobs, self.to_submit, self.needs = {}, [], {}
        first, second, _ = self.submit_chain()
        self.submit_batch()
        self.submit_storyboard()
        self.references |= {variant: cluster.output(job_id) for job_id, variant in self.jobs.items()}
        self.finished_clips = [first, second]
        self.jobs, self.needs = {}, {}
        self.cancelled, self.damaged = set(), {}
        self.deleted, self.submitted = set(), 0
        # A restore rightly forgets the unfinished jobs that came after its backup, and the attempts of that time.
        self.forgotten_jobs, self.forgotten_tokens = 0, set()
        self.count = dict.fromkeys(["lost", "ended twice", "changed", "deleted wrongly", "orphans"], 0)
        self.back_up_database()

    def run(self, jobs, faults):
        # Slow steps, so that faults land within segments and checkpoints are written.
        self.cluster.faults.add("computed", "slow", 0.02, times=None)
        self.to_submit = [self.random.randrange(len(REQUESTS)) for _ in range(jobs)]
        deck = []
        while len(deck) < faults:
            deck += self.random.sample(FAULTS, len(FAULTS))
        for number, fault in enumerate(deck[:faults]):
            while self.submitted < jobs * (number + 1) / faults:
                self.submit()
            print(f"{number + 1}/{faults} {fault.__name__}", flush=True)
            fault(self, *self.running_job())
            wait_for(lambda: self.cluster.try_get("/v1/videos"), "the API")
        self.cluster.faults.lift_all()
        with suppress(AssertionError):  # What is still unfinished then is reported as lost.
            wait_for(lambda: not self.unfinished(), "all jobs to end", seconds=120 + 3 * jobs)

    def submit(self):
        variant = self.to_submit.pop() if self.to_submit else 0
        self.submitted += 1
        if self.submitted % 10 == 3:
            self.submit_chain()
        elif self.submitted % 10 == 8:
            self.submit_batch()
        elif self.submitted % 10 == 5:
            self.submit_storyboard()
        else:
            self.jobs[self.cluster.submit(**REQUESTS[variant])] = variant

    def submit_chain(self):
        first = self.cluster.submit(**REQUESTS[2])
        second = self.cluster.submit(**REQUESTS[1], input_reference=first)
        self.jobs |= {first: 2, second: "continued"}
        self.needs[second] = [first]
        return first, second, self.submit_film([first, second])

    def submit_film(self, clips):
        """The film is long enough to have two pieces."""
        film = call(self.cluster, "POST", "/films", clips=clips * 10, **CROSSFADE)["id"]
        self.jobs[film], self.needs[film] = "film", clips
        return film

    def submit_batch(self):
        batch = call(self.cluster, "POST", "/batches", jobs=CHAIN, defaults=REQUEST, film=CROSSFADE)
        first, second = self.cluster.shots(batch["id"])
        self.jobs |= {first: "first shot", second: "second shot", batch["film_id"]: "batch's film"}
        self.needs |= {second: [first], batch["film_id"]: [first, second]}

    def submit_storyboard(self):
        batch = call(
            self.cluster, "POST", "/batches", jobs=STORYBOARD, defaults=REQUEST, storyboard=True, chain_stills=True
        )
        sheet = self.cluster.get(f"/v1/batches/{batch['id']}/shots")
        first, last, shot = (each["picked"] for each in (*sheet["stills"], *sheet["data"]))
        self.jobs |= {first: "first still", last: "last still", shot: "shot between stills"}
        self.needs |= {last: [first], shot: [first, last]}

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
                    if (self.cluster.try_get(f"/v1/videos/{job_id}") or {}).get("phase") == "rendering":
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

    def kill_control_in_film(self, *_):
        gate = self.cluster.faults.gate("edit.piece", segment=1)
        self.submit_film(self.finished_clips)
        film = gate.reached()["job"]
        self.cluster.wait_job(film, lambda job: job["segments_done"] or job["completed_at"], "the film's first piece")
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

    def fill_worker_disk(self, _, worker):
        self.fill_disk_of(worker, self.random.choice(["bytes", "inodes"]))

    def fill_control_disk_in_assembly(self, *_):
        gate = self.cluster.faults.gate("assemble.segment")
        wait_for(lambda: gate.hits or (not self.unfinished() and self.submit()), "an assembly")
        self.fill_disk_of(self.cluster.control, self.random.choice(["bytes", "inodes"]), then=gate.lift)

    def fill_disk_of(self, worker, what, then=lambda: None):
        def has_left():
            self.disks[worker].fill(what)  # The worker frees some room whenever it clears up after an attempt.
            return (view := self.cluster.view_of(worker)) and "disk" in (view["error"] or "") and not view["video_ids"]

        self.disks[worker].fill(what)
        then()
        wait_for(has_left, "the worker to leave")
        self.disks[worker].empty()

    def freeze_storage(self, job_id, _):
        self.cluster.s3.freeze()
        self.submit()
        # This returns once the API's own calls to the storage have timed out, or at once if nothing is rendered yet.
        self.cluster.http.get(f"/v1/videos/{job_id}/content?variant=partial")
        self.cluster.http.get("/readyz")
        self.cluster.s3.thaw()

    def branch_and_delete(self, *_):
        """The branch shares all its segments with the job that is deleted."""
        # A job that is deleted before it is held would rightly fail those that need it.
        needed = {need for job_id in self.needs.keys() - self.ended("completed") for need in self.needs[job_id]}
        done = [job_id for job_id in self.ended("completed") if job_id not in {*self.damaged.values(), *needed}]
        if done:
            old = self.random.choice(done)
            branch = self.cluster.http.post(f"/v1/videos/{old}/branch").raise_for_status().json()["id"]
            self.jobs[branch] = self.jobs.pop(old)
            self.deleted.add(old)
            self.cluster.http.delete(f"/v1/videos/{old}").raise_for_status()

    def back_up_database(self, *_):
        self.backup = back_up(self.cluster.services.settings.database, self.cluster.folder / "backup")

    def restore_database(self, *_):
        """The backup may be many faults old. Everything runs on it for a while before the recovery."""
        cluster, news = self.cluster, self.cluster.submit(**REQUESTS[0])
        self.jobs[news] = 0
        wait_for_the_marker(cluster.services)
        cluster.ended(news)
        cluster.stop()
        completed, keys = self.ended("completed"), cluster.stored_keys()
        self.judge_endings()
        restore(cluster.services.settings.database, self.backup)
        for process in cluster.processes:
            process.start()
        wait_for(lambda: cluster.try_get("/v1/videos"), "the API")
        wait_for(lambda: "longtake recover" in cluster.http.get("/readyz").text, "the restore to be noticed")
        cluster.run_collection()
        with suppress(DatabaseBehind):
            cluster.collect()
        if self.random.random() < 0.5:
            wait_for(lambda: all(map(cluster.view_of, cluster.workers)), "the workers to take up old jobs")
        self.count["deleted wrongly"] += len(keys - cluster.stored_keys())
        result = cluster.run("recover", "--json")
        assert result.returncode == 0 and json.loads(result.stdout)["was_behind"], result.stderr
        self.forgotten_tokens |= set(map(token_of, cluster.stored_keys())) | self.column("token")
        self.count["lost"] += len(set(completed) - set(self.ended("completed")))
        for job_id in self.jobs.keys() - self.column("id"):
            self.forgotten_jobs += job_id not in completed
            del self.jobs[job_id]
        for job_id in self.deleted & self.column("id"):
            cluster.http.delete(f"/v1/videos/{job_id}").raise_for_status()

    def column(self, name, *conditions):
        with self.cluster.services.db.read() as connection:
            return set(connection.scalars(select(tables.jobs.c[name]).where(*conditions)))

    def ended(self, status):
        return sorted(self.column("id", tables.jobs.c.status == status) & self.jobs.keys())

    def judge_endings(self):
        """Reads the events from SQL, so that it also works just before a restore, with the API down."""
        events = tables.events
        with self.cluster.services.db.read() as connection:
            rows = connection.execute(select(events.c.job_id, events.c.type).order_by(events.c.seq)).all()
        ended = set()
        for job_id, type_ in rows:
            self.count["ended twice"] += job_id in ended
            ended |= {job_id} if type_ in ENDINGS else set()
            # A job renders a segment again only if that was damaged, or deleted with a job that a restore brought back.
            excused = job_id in self.damaged.values() or job_id in self.deleted
            self.count["deleted wrongly"] += type_ == "segments.rewound" and not excused

    def findings(self):
        cluster, count = self.cluster, self.count
        self.judge_endings()
        for job_id, variant in self.jobs.items():
            status = cluster.job(job_id)["status"]
            count["lost"] += status != "completed" and not self.was_given_up(job_id)
            count["changed"] += status == "completed" and cluster.output(job_id) != self.references[variant]
        wait_for(lambda: not any(map(cluster.is_busy, [cluster.control, *cluster.workers])), "idle workers")
        cluster.collect()
        with cluster.services.db.read() as connection:
            rows = connection.execute(select(tables.objects)).all()
            self.attempts = connection.scalar(select(func.sum(tables.jobs.c.attempts)))
        count["deleted wrongly"] += sum(not self.is_whole(row) for row in rows if row.key not in self.damaged)
        unnamed = cluster.stored_keys() - {row.key for row in rows}
        with_manifest = {token_of(key) for key in unnamed if kind_of(key) == Kind.MANIFEST}
        count["orphans"] = sum(token_of(key) not in self.forgotten_tokens | with_manifest for key in unnamed)
        return count

    def was_given_up(self, job_id):
        """We cancelled the job, or one that it needs."""
        job = self.cluster.job(job_id)
        if job["error"] and job["error"]["code"] == "need_failed":
            return any(map(self.was_given_up, self.needs[job_id]))
        return job["status"] == "cancelled" and job_id in self.cancelled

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
    Chaos.kill_control_in_film,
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
    Chaos.fill_worker_disk,
    Chaos.fill_control_disk_in_assembly,
    Chaos.freeze_storage,
    Chaos.branch_and_delete,
    Chaos.back_up_database,
    Chaos.restore_database,
]


def restart(process):
    process.kill()
    process.start()


def run_chaos(folder, jobs, faults, seed, warm=False):
    """Returns how often each promise was broken."""
    started = time.monotonic()
    with Postgres() as postgres, Redis() as redis, S3() as s3, ExitStack() as stack:
        cluster = Cluster(folder, postgres, redis, s3, workers=2, launcher=WarmProcess if warm else Process, **SETTINGS)
        # A frozen storage then makes the roles' calls time out, and some of those writes land late. Commands keep the
        # usual timeout, because they do not try again, and SeaweedFS holds up a write for seconds after it starts.
        for process in cluster.processes:
            process.options["env"]["LONGTAKE_STORAGE_TIMEOUT_SECONDS"] = "2"
        disks = {}
        for number, worker in enumerate([cluster.control, *cluster.workers]):
            disks[worker] = stack.enter_context(SmallDisk(folder / f"disk-{number}", megabytes=16, inodes=200))
            worker.options["env"]["LONGTAKE_DATA_DIR"] = str(disks[worker].path)
        chaos = Chaos(stack.enter_context(cluster), disks, seed)
        chaos.run(jobs, faults)
        findings = chaos.findings()
    print(f"{len(chaos.jobs)} jobs, {chaos.attempts} attempts, {faults} faults, {time.monotonic() - started:.0f} s")
    print(f"Restores forgot {chaos.forgotten_jobs} unfinished jobs that were submitted after their backups.")
    print(", ".join(f"{name}: {count}" for name, count in findings.items()))
    return findings


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--jobs", type=int, default=200)
    parser.add_argument("--faults", type=int, default=110)
    parser.add_argument("--warm", action="store_true")
    parser.add_argument("--seed", type=int, default=0)
    folder = Path(tempfile.mkdtemp(prefix="longtake-chaos-"))
    print(f"Logs go to {folder}")
    sys.exit(any(run_chaos(folder, **vars(parser.parse_args())).values()))


if __name__ == "__main__":
    main()
