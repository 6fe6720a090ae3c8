"""A batch of 10,000 jobs on PostgreSQL and Redis, and how soon an urgent job starts."""

import json
import random
import statistics
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import redis

from benchmarks.rig import report, running_cluster, timed
from tests.support.cluster import Cluster
from tests.support.waiting import wait_for

JOBS = 10_000
SUBMITS = 3
URGENT_JOBS = 10


def tokens_in_redis(client: redis.Redis) -> Counter[str]:
    messages = (message for key in client.keys("gpu.spare*") for message in client.lrange(key, 0, -1))
    return Counter(json.loads(message)["headers"]["id"] for message in messages)


def large_batch(cluster: Cluster) -> list[bool]:
    rows = [{"prompt": f"a red ball, take {number}", "model": "spare", "num_frames": 17} for number in range(JOBS)]
    times = []
    for last in [False] * (SUBMITS - 1) + [True]:
        seconds, batch_id = timed(lambda: cluster.submit_batch(rows))
        times.append(seconds)
        if not last:
            wait_for(lambda: cluster.queue_length("gpu.spare") >= JOBS)
            cluster.http.delete(f"/v1/batches/{batch_id}").raise_for_status()
            wait_for(lambda: cluster.queue_length("gpu.spare") == 0)
    print("Submits took", ", ".join(f"{seconds:.2f}" for seconds in times), "s")
    met = [report(f"A batch of {JOBS} jobs accepted, longest of {SUBMITS}", max(times), 5, "s")]
    with redis.Redis.from_url(cluster.redis.url) as client:
        seconds, _ = timed(lambda: wait_for(lambda: sum(map(client.llen, client.keys("gpu.spare*"))) >= JOBS))
        print(f"All sent {seconds:.1f} s later")
        time.sleep(15)  # Several rounds of reconcile, none of which may send anything.
        tokens = tokens_in_redis(client)
        met.append(len(tokens) == tokens.total() == JOBS)
        print(f"Redis holds {tokens.total()} messages, for {len(tokens)} jobs")

        shots = cluster.shots(batch_id)
        last = cluster.get("/v1/videos", limit=1)["first_id"]
        for place, job_id in (("first", shots[0]), ("last", last)):
            reads = [1000 * timed(lambda job_id=job_id: cluster.job(job_id))[0] for _ in range(200)]
            met.append(report(f"Status of the {place} job, median of 200", statistics.median(reads), 20, "ms"))

        (key,) = client.keys("gpu.spare*")
        assert client.lrem(key, 1, client.lindex(key, -3)) == 1
        worker = cluster.add_worker("spare")
        cluster.ended(shots[2])
        ahead = cluster.get(f"/v1/batches/{batch_id}")["counts"]["completed"]
        print(f"The third job's message was removed; the job ended among the first {ahead}")
        worker.popen.terminate()
        worker.popen.wait(60)
        met.append(max(tokens_in_redis(client).values()) == 1)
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
        computed, sent = cluster.faults.log("computed"), time.time()
        job_id = cluster.submit(priority="high", num_frames=17)
        cluster.ended(job_id)
        delays.append(next(hit["at"] for hit in computed.hits if hit["job"] == job_id) - sent)
        computed.lift()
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
