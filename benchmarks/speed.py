"""Longtake against a bare diffusers script, in paired runs; and how busy it keeps the device."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from benchmarks.rig import report, running_cluster, spread, timed, wait_until_completed
from benchmarks.sized_model import request, sized_catalog
from jobs.attempt.flags import Flags
from jobs.ledger.jobs.queries import find_job
from tests.support.cluster import Cluster
from tests.support.pictures import decode
from tests.support.waiting import wait_for

PAIRS = 3
SEGMENTS = 20
BATCH_JOBS = 50
JOB_SECONDS = 2
STARTS = 30
# Each has the number of torch's threads, and the speed.
CASES = [(1, "plain"), (os.cpu_count(), "plain"), (os.cpu_count(), "tuned")]


def busy_seconds(cluster: Cluster) -> float:
    """What `/metrics` shows, without its delay."""
    return sum(Flags(path.parent).usage().busy_seconds for path in cluster.flag_files("usage"))


@contextmanager
def baseline(cluster: Cluster, model: Path) -> Iterator[Callable[[str], float]]:
    """Gives a function that renders a job's plan into `baseline.mp4`, and returns the seconds."""
    command = [sys.executable, "-m", "benchmarks.baseline", model, cluster.folder / "baseline.mp4"]
    environment = cluster.worker.options["env"] | {"PYTHONPATH": ""}

    def render(job_id: str) -> float:
        plan = find_job(cluster.services.db, job_id).plan
        # So that the baseline has the machine to itself.
        for process in (*cluster.processes, cluster.redis, cluster.s3):
            process.freeze()
        print(plan.model_dump_json(), file=script.stdin, flush=True)
        seconds = float(script.stdout.readline())
        cluster.heal()
        time.sleep(3)  # For connections that timed out meanwhile.
        return seconds

    with subprocess.Popen(command, env=environment, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as script:
        yield render


def print_idle_time(cluster: Cluster, job_id: str, rendered_at: float) -> None:
    at = {event["type"]: event["created_at"] for event in cluster.events(job_id)}
    spans = {
        "to the claim": at["attempt.started"] - at["video.queued"],
        "the last segment's encode and upload": at["segment.committed"] - rendered_at,
        "assembly": at["video.completed"] - at["segment.committed"],
    }
    print("Outside the pipeline:", ", ".join(f"{what} {seconds:.2f} s" for what, seconds in spans.items()))


def long_job(cluster: Cluster, model: Path, threads: int, speed: str) -> list[bool]:
    def render(segments: int) -> str:
        return wait_until_completed(cluster, cluster.submit(**request(segments)))["id"]

    ours, theirs, shares = [], [], []
    with baseline(cluster, model) as render_alone:
        render_alone(render(2))
        for _ in range(PAIRS):
            before, writes = busy_seconds(cluster), cluster.faults.log("segment.write")
            seconds, job_id = timed(lambda: render(SEGMENTS))
            ours.append(seconds)
            shares.append(100 * (busy_seconds(cluster) - before) / seconds)
            print_idle_time(cluster, job_id, writes.hits[-1]["at"])
            theirs.append(render_alone(job_id))
    one, other = decode(cluster.content(job_id)), decode((cluster.folder / "baseline.mp4").read_bytes())
    assert one.shape == other.shape
    difference = np.mean([np.abs(a.astype(int) - b).mean() for a, b in zip(one, other, strict=True)])
    print(f"Torch threads: {threads}, {speed}. Longtake {spread(ours, 's')}, baseline {spread(theirs, 's')}")
    print(f"The two videos differ by {difference:.2f} of 255; ours has {len(cluster.content(job_id)) / 1e6:.0f} MB")
    ratios = [a / b for a, b in zip(ours, theirs, strict=True)]
    if speed == "tuned":
        assert cluster.job(job_id)["recipe"]["compile"]
        return [report("Its speed, over the baseline's", [1 / ratio for ratio in ratios], 1.2, "", at_least=True)]
    return [
        report("Submit to downloadable, over the baseline", ratios, 1 if threads == 1 else 1.05, ""),
        report("Busy share of that time", shares, 98, "%", at_least=True),
    ]


def short_jobs(cluster: Cluster) -> bool:
    def work(steps: int) -> float:
        before = busy_seconds(cluster)
        wait_until_completed(cluster, cluster.submit(**request(1, num_inference_steps=steps)))
        return busy_seconds(cluster) - before

    one, eleven = work(1), work(11)
    steps = max(1, 1 + round(10 * (JOB_SECONDS - one) / (eleven - one)))
    before, started = busy_seconds(cluster), time.perf_counter()
    batch_id = cluster.submit_batch([request(1, num_inference_steps=steps, seed=seed) for seed in range(BATCH_JOBS)])
    for job_id in reversed(cluster.shots(batch_id)):
        wait_until_completed(cluster, job_id)
    seconds, busy = time.perf_counter() - started, busy_seconds(cluster) - before
    what = f"Busy share over {BATCH_JOBS} jobs of {busy / BATCH_JOBS:.2f} s"
    return report(what, 100 * busy / seconds, 98, "%", at_least=True)


def first_step(cluster: Cluster) -> bool:
    """From before the request to the transformer's first block."""
    delays = []
    for _ in range(STARTS):
        wait_for(lambda: not cluster.is_busy(cluster.worker))
        time.sleep(0.3)
        block, sent = cluster.faults.add("block", "log", part="transformer"), time.time()
        wait_until_completed(cluster, cluster.submit(**request(1, num_inference_steps=1)))
        delays.append(1000 * (block.reached()["at"] - sent))
        block.lift()
    return report("Submit to first step on a warm worker", delays, 100, "ms")


def main() -> None:
    met = []
    with sized_catalog() as catalog:
        for threads, speed in CASES:
            with running_cluster(worker_models=["sized"], models=catalog, lease_seconds=30, speed=speed) as cluster:
                cluster.worker.kill()
                cluster.worker.options["env"]["OMP_NUM_THREADS"] = str(threads)
                cluster.heal()
                met += long_job(cluster, catalog.with_name("sized"), threads, speed)
                if threads == 1:
                    met += [short_jobs(cluster), first_step(cluster)]
    sys.exit(not all(met))


if __name__ == "__main__":
    main()
