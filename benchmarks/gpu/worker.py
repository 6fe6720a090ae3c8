"""A real worker on the GPU, with `ltx` at its published size and random weights, driven through the API.

It is cancelled, killed, given a long job, and made to run out of the card's memory. It needs Redis and 26 GB of disk.
"""

import random
import tempfile
import time
from pathlib import Path

import torch

from benchmarks.full_size import build
from benchmarks.rig import report, spread, timed, wait_until_completed
from jobs.gpu.machine import ask_nvidia
from jobs.gpu.weights.sources import GB
from tests.support.cluster import Cluster, Output
from tests.support.servers import Redis

SEGMENT_FRAMES, OVERLAP = 121, 9
CANCELS = 7


def submit(cluster: Cluster, segments: int, **fields: object) -> str:
    frames = OVERLAP + segments * (SEGMENT_FRAMES - OVERLAP)
    return cluster.submit(**{"model": "ltx", "num_frames": frames, "num_inference_steps": 10} | fields)


def output_of(cluster: Cluster, job_id: str) -> Output:
    wait_until_completed(cluster, job_id)
    return cluster.output(job_id)


def card_bytes() -> int:
    return int(ask_nvidia("memory.used")[0]) * 2**20


def cancels(cluster: Cluster) -> bool:
    """Times each from the request to the job's end, at a random moment of the steps."""
    seconds = []
    for _ in range(CANCELS):
        job_id = submit(cluster, 1, num_inference_steps=40)
        cluster.faults.add("computed", "log", job=job_id).reached()
        time.sleep(random.random())
        ended, asked = cluster.faults.add("attempt.ended", "log", job=job_id), time.time()
        cluster.cancel(job_id)
        seconds.append(ended.reached()["at"] - asked)
        cluster.ended(job_id, "cancelled")
    return report("A cancel frees the worker in", seconds, 1, "s")


def survives_a_kill(cluster: Cluster, expected: Output) -> bool:
    saved = cluster.faults.add("checkpoint.committed", "log", segment=1)
    job_id = submit(cluster, 2)
    saved.reached()
    cluster.worker.kill()
    computed = cluster.faults.log("computed", job=job_id)
    cluster.worker.start()
    seconds, output = timed(lambda: output_of(cluster, job_id))
    print(f"After a kill, a new worker computed {len(computed.hits)} of the segment's 10 passes, in {seconds:.0f} s.")
    print(f"The video and its carries are {'the same' if output == expected else 'NOT THE SAME'}.")
    return output == expected and len(computed.hits) < 10


def stays_flat(cluster: Cluster) -> bool:
    job_id, used = submit(cluster, 12, num_inference_steps=2), []
    for done in (3, 12):
        cluster.wait_job(job_id, lambda job, done=done: job["segments_done"] >= done)
        used.append(card_bytes() / GB)
    wait_until_completed(cluster, job_id)
    return report(f"The card's {used[0]:.1f} GB after 3 segments grew by the 12th by", used[1] - used[0], 0.05, "GB")


def survives_a_full_card(cluster: Cluster) -> bool:
    """This process takes all the memory that is free, and the job is larger than any before it."""
    taken = torch.empty(torch.cuda.mem_get_info()[0] - GB // 4, dtype=torch.uint8, device="cuda")
    job_id = submit(cluster, 1, size="1280x736", num_inference_steps=2)
    seconds, _ = timed(lambda: wait_until_completed(cluster, job_id))
    del taken
    print(f"On a full card, the job completed in {seconds:.0f} s. Its attempts ended with {cluster.reasons(job_id)}.")
    return cluster.reasons(job_id) == ["out_of_memory"]


def measure(catalog: Path, folder: Path) -> bool:
    settings = {"models": catalog, "device": "cuda", "checkpoint_seconds": 0.5}
    with Redis() as redis, Cluster(folder, None, redis, None, ["ltx"], **settings) as cluster:
        try:
            expected = output_of(cluster, job_id := submit(cluster, 2))
            print(f"The first load: {cluster.events(job_id, 'model.loaded')[0]['data']}")
            passed = [cancels(cluster)]
            runs = [timed(lambda seed=seed: output_of(cluster, submit(cluster, 2, seed=seed))) for seed in (1, 2)]
            passed.append([output == expected for _, output in runs] == [True, False])
            print(f"Two segments of 10 steps, from submit to download: {spread([each for each, _ in runs], 's')}")
            print(f"After the cancels, the same seed gives the same video, and another does not: {passed[-1]}")
            return all(
                [*passed, survives_a_kill(cluster, expected), stays_flat(cluster), survives_a_full_card(cluster)]
            )
        except BaseException:
            print(cluster.logs())
            raise


def run() -> bool:
    with tempfile.TemporaryDirectory() as folder:
        return measure(build(Path(folder)), Path(folder))
