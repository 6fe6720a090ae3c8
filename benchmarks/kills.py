"""How much of the computed work ends up in the video, when the worker is killed at random."""

import random
import sys
import time
from pathlib import Path

from benchmarks.rig import report, running_cluster, spread, wait_until_completed
from benchmarks.sized_model import request, sized_catalog
from jobs.planning.request import MAX_STEPS
from tests.support.cluster import Cluster
from tests.support.faults import Rule
from tests.support.waiting import wait_for

SEEDS = 2
SEGMENTS = 5
SEGMENT_SECONDS = 20
SECONDS_BETWEEN_KILLS = 20


def steps_for_a_segment(cluster: Cluster) -> int:
    computed = cluster.faults.log("computed")
    wait_until_completed(cluster, cluster.submit(**request(1, num_inference_steps=21)))
    times = [hit["at"] for hit in computed.hits]
    computed.lift()
    step = (times[-1] - times[0]) / 20
    steps = min(MAX_STEPS, round(SEGMENT_SECONDS / step))
    print(f"A segment is {steps} steps, of {steps * step:.1f} s in all")
    return steps


def work_for(cluster: Cluster, job_id: str, seconds: float) -> bool:
    """Returns False if the job is rendered first."""
    job = cluster.get(f"/v1/videos/{job_id}", wait=min(seconds, 60))
    if job["segments_done"] == SEGMENTS:
        return False
    return seconds <= 60 or work_for(cluster, job_id, seconds - 60)


def next_step(computed: Rule, done: int) -> float:
    return wait_for(lambda: computed.hits[done:], "a step", seconds=200)[0]["at"]


def kept_share(catalog: Path, how: str, seed: int, **settings: float) -> float:
    """The whole worker ends, and is started again at once."""
    chance, recoveries, repeated = random.Random(seed), [], []
    with running_cluster(worker_models=["sized"], models=catalog, **settings) as cluster:
        steps, computed = steps_for_a_segment(cluster), cluster.faults.log("computed")
        job_id, started = cluster.submit(**request(SEGMENTS, num_inference_steps=steps)), time.time()
        next_step(computed, 0)
        while work_for(cluster, job_id, chance.expovariate(1 / SECONDS_BETWEEN_KILLS)):
            stopped = time.time()
            if how == "SIGTERM":
                cluster.worker.popen.terminate()
                cluster.worker.popen.wait(60)
            cluster.worker.kill()
            before = computed.hits
            cluster.worker.start()
            # A kill in the last decode leaves no step to wait for.
            if len({(hit["segment"], hit["step"]) for hit in before}) == SEGMENTS * steps:
                break
            recoveries.append(next_step(computed, len(before)) - stopped)
            last, first = before[-1], computed.hits[len(before)]
            repeated.append((last["segment"] - first["segment"]) * steps + last["step"] + 1 - first["step"])
        wait_until_completed(cluster, job_id)
        seconds, total = time.time() - started, len(computed.hits)
    print(f"{how}, {settings}: {total} steps computed for {SEGMENTS * steps}, in {seconds:.0f} s")
    print(f"  Steps lost to each: {spread(repeated, '')}. From each to the next step: {spread(recoveries, 's')}")
    return 100 * SEGMENTS * steps / total


def main() -> None:
    with sized_catalog() as catalog:

        def shares(how: str, **settings: float) -> list[float]:
            return [kept_share(catalog, how, seed, **settings) for seed in range(SEEDS)]

        killed = shares("kill -9", checkpoint_seconds=1, lease_seconds=30)
        met = [report("Computed steps in the video, with kill -9", killed, 90, "%", at_least=True)]
        stopped = shares("SIGTERM", checkpoint_seconds=1, lease_seconds=30)
        met += [report("Computed steps in the video, with SIGTERM", stopped, 99, "%", at_least=True)]
        # A short lease only spares the wait. Three kills in one segment would fail the job, were they not allowed.
        without = shares("kill -9", checkpoint_seconds=0, lease_seconds=4, max_crashes=100)
        print(f"Computed steps in the video, with kill -9 and no step checkpoints: {spread(without, '%')}")
    sys.exit(not all(met))


if __name__ == "__main__":
    main()
