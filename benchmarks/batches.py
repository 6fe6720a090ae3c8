"""A batch of 10,000 jobs on PostgreSQL and Redis, and how soon other jobs start beside it."""

import random
import statistics
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.rig import report, running_cluster, spread, timed
from tests.support.cluster import Cluster
from tests.support.waiting import wait_for

JOBS = 10_000
SUBMITS = 3
URGENT_JOBS = 10
OTHER_JOBS = 10


def seconds_to_first_step(cluster: Cluster, **fields: object) -> float:
    """Counts from before the request. It returns when the job has ended."""
    computed, sent = cluster.faults.log("computed"), time.time()
    job_id = cluster.submit(num_frames=17, **fields)
    cluster.ended(job_id)
    computed.lift()
    return next(hit["at"] for hit in computed.hits if hit["job"] == job_id) - sent


def most_messages(cluster: Cluster, seconds: float) -> int:
    deadline, most = time.monotonic() + seconds, 0
    while time.monotonic() < deadline:
        most = max(most, len(cluster.messages()))
    return most


def large_batch(cluster: Cluster) -> list[bool]:
    rows = [{"prompt": f"a red ball, take {number}", "model": "spare", "num_frames": 17} for number in range(JOBS)]
    alone = [seconds_to_first_step(cluster) for _ in range(OTHER_JOBS)]
    times, beside = [], []
    for last in [False] * (SUBMITS - 1) + [True]:
        seconds, batch_id = timed(lambda: cluster.submit_batch(rows))
        times.append(seconds)
        beside += [seconds_to_first_step(cluster) for _ in range(OTHER_JOBS)]
        if not last:
            cluster.http.delete(f"/v1/batches/{batch_id}").raise_for_status()
    print("Submits took", ", ".join(f"{seconds:.2f}" for seconds in times), "s")
    met = [report(f"A batch of {JOBS} jobs accepted, longest of {SUBMITS}", max(times), 5, "s")]

    last = cluster.get("/v1/videos", batch_id=batch_id, limit=1)["first_id"]
    for place, job_id in (("first", cluster.shots(batch_id)[0]), ("last", last)):
        reads = [1000 * timed(lambda job_id=job_id: cluster.job(job_id))[0] for _ in range(200)]
        met.append(report(f"Status of the {place} job, median of 200", statistics.median(reads), 20, "ms"))

    print(f"With no worker for the batch, Redis holds {most_messages(cluster, 5)} messages")
    worker = cluster.add_worker("spare")
    wait_for(lambda: cluster.get(f"/v1/batches/{batch_id}")["counts"]["completed"], "the batch to get going")
    beside += [seconds_to_first_step(cluster) for _ in range(OTHER_JOBS)]
    print(f"To the first step of a job for another model: {spread(alone, 's')} alone, {spread(beside, 's')} beside it")
    met.append(report(f"Its delay, longest of {len(beside)}", max(beside) - statistics.median(alone), 1, "s"))
    live = len(cluster.get("/v1/workers")["data"])
    met.append(report(f"Messages in Redis for {live} workers, most in 15 s", most_messages(cluster, 15), live, ""))
    worker.popen.terminate()
    worker.popen.wait(60)

    seconds, batch = timed(lambda: cluster.steer(batch_id, "cancel"))
    assert batch["counts"]["queued"] == 0
    met.append(report("The batch cancelled", seconds, 5, "s"))
    sweep = {name: list(range(1000)) for name in ("seed", "width", "height")}
    seconds, reply = timed(lambda: cluster.http.post("/v1/batches", json={"jobs": rows, "sweep": sweep}))
    print(f"A sweep to 10^13 jobs: {reply.json()['error']['code']} in {1000 * seconds:.0f} ms")
    return met


def urgent_start(cluster: Cluster) -> bool:
    """From before the request to the job's first computed step, while the only worker renders another."""
    long, delays, chance = cluster.submit(num_frames=50_000, num_inference_steps=None), [], random.Random(0)
    for _ in range(URGENT_JOBS):
        cluster.wait_job(long, lambda job: job["phase"] == "rendering")
        time.sleep(chance.uniform(0.5, 2))
        delays.append(seconds_to_first_step(cluster, priority="high"))
    assert cluster.reasons(long) == ["preempted"] * URGENT_JOBS
    cluster.cancel(long)
    return report(f"A high job's start, longest of {URGENT_JOBS}", max(delays), 5, "s")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        (catalog := Path(folder, "catalog.toml")).write_text('[spare]\nbase = "demo"\n')
        with running_cluster(models=catalog, lease_seconds=30) as cluster:
            met = [urgent_start(cluster), *large_batch(cluster)]
    sys.exit(not all(met))


if __name__ == "__main__":
    main()
