"""How fast a cancel, a kill and a SIGTERM take effect, and what they cost. With the default lease."""

import os
import random
import signal
import statistics
import sys
import time
from typing import Any

from benchmarks.rig import report, running_cluster
from tests.support.cluster import Cluster
from tests.support.faults import Rule
from tests.support.process import Process
from tests.support.waiting import wait_for

CANCELS = 200
KILLS = 6
LEASE_SECONDS = 30
CHECKPOINT_SECONDS = 1
STEP_SECONDS = 0.25

chance = random.Random(0)


def start_rendering(cluster: Cluster, **fields: object) -> str:
    job_id = cluster.submit(num_inference_steps=None, **fields)
    cluster.wait_job(job_id, lambda job: job["phase"] == "rendering")
    return job_id


def holder_of(cluster: Cluster, job_id: str) -> Process:
    return next(worker for worker in cluster.workers if job_id in (cluster.view_of(worker) or {}).get("video_ids", []))


def cancel_latency(cluster: Cluster) -> bool:
    """From before the HTTP request to the end of the attempt, when the worker is free."""
    delays = []
    for _ in range(CANCELS):
        job_id = start_rendering(cluster, num_frames=5000)
        ended = cluster.faults.log("attempt.ended", job=job_id)
        time.sleep(chance.uniform(0, 0.3))
        asked = time.time()
        cluster.cancel(job_id)
        delays.append(1000 * (ended.reached()["at"] - asked))
        ended.lift()
    print(f"{CANCELS} cancels: median {statistics.median(delays):.0f} ms, longest {max(delays):.0f} ms")
    return report("Cancel to idle device, p99", statistics.quantiles(delays, n=100)[-1], 250, "ms")


def rescue_time(cluster: Cluster) -> bool:
    """From `kill -9` of a whole worker to the job's next computed step on the other."""
    delays = []
    for _ in range(3):
        job_id = start_rendering(cluster, num_frames=5000)
        time.sleep(chance.uniform(1, 3))
        worker = holder_of(cluster, job_id)
        worker.kill()
        killed, computed = time.time(), cluster.faults.log("computed", job=job_id)
        worker.start()
        delays.append(computed.reached()["at"] - killed)
        cluster.heal()
    return report("Dead worker to the job running again, longest of 3", max(delays), LEASE_SECONDS + 10, "s")


def first_hit_after(rule: Rule, moment: float) -> dict[str, Any]:
    return wait_for(lambda: next((hit for hit in rule.hits if hit["at"] > moment), None))


def work_lost(cluster: Cluster) -> bool:
    """From the start of the first step that is computed again, to the kill."""
    cluster.faults.add("computed", "slow", STEP_SECONDS, times=None)
    computed = cluster.faults.log("computed")  # After the delay, so a hit is the end of a step.
    cluster.submit(num_frames=17, num_inference_steps=200)
    losses, steps = [], []
    for _ in range(KILLS):
        computed.reached(len(computed.hits) + 2)
        time.sleep(chance.uniform(2, 4))
        pid = computed.hits[-1]["pid"]
        os.kill(pid, signal.SIGKILL)
        killed = time.time()
        resumed = first_hit_after(computed, killed)
        ends = {hit["step"]: hit["at"] for hit in computed.hits if hit["pid"] == pid}
        losses.append(killed - ends[resumed["step"] - 1])
        steps.append(ends[max(ends)] - ends[max(ends) - 1])
    cluster.heal()
    limit = CHECKPOINT_SECONDS + statistics.median(steps)
    return report(f"Work lost to a kill, most of {KILLS}", max(losses), limit, "s")


def sigterm_time(cluster: Cluster, hanging: bool) -> bool:
    if hanging:
        cluster.faults.gate("upload")
    job_id = start_rendering(cluster, num_frames=5000)
    time.sleep(1)
    worker, sent = holder_of(cluster, job_id), time.monotonic()
    worker.popen.terminate()
    worker.popen.wait(120)
    met = report(f"SIGTERM to exit{', with a write that hangs' * hanging}", time.monotonic() - sent, 10, "s")
    cluster.heal()
    return met


def submit_time(cluster: Cluster) -> bool:
    cluster.redis.freeze()
    delays = []
    for _ in range(20):
        sent = time.monotonic()
        cluster.submit()
        delays.append(time.monotonic() - sent)
    return report("Submit with Redis frozen, longest of 20", max(delays), 3, "s")


def main() -> None:
    with running_cluster(workers=2, lease_seconds=LEASE_SECONDS, checkpoint_seconds=CHECKPOINT_SECONDS) as cluster:
        met = [cancel_latency(cluster), rescue_time(cluster), work_lost(cluster)]
        met += [sigterm_time(cluster, hanging=False), sigterm_time(cluster, hanging=True), submit_time(cluster)]
    sys.exit(not all(met))


if __name__ == "__main__":
    main()
