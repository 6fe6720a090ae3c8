"""A real worker keeps the guarantees with a recipe, with a decode beside the next segment, and on two ranks."""

import os
import signal

import numpy as np
import psutil

from tests.support.media import data_url, png
from tests.support.pictures import decode
from tests.support.waiting import wait_for


def test_a_part_that_raises_or_kills_the_process_is_dropped_and_the_job_completes(cluster):
    cluster.faults.add("trial", "fail", "no kernel", part="merged_loras", times=None)
    cluster.faults.add("trial", "crash", part="channels_last")
    worker = cluster.add_worker("quick", model_retry_seconds=0.1)
    job = cluster.ended(cluster.submit(model="quick"))
    (loaded,) = (event["data"]["recipe"] for event in cluster.events(job["id"], "model.loaded"))
    assert "no kernel" in loaded["left_out"]["merged_loras"]
    assert "process died" in loaded["left_out"]["channels_last"]
    assert job["recipe"] == loaded | {"left_out": {}}
    assert (loaded["speed"], loaded["fp8"], loaded["channels_last"]) == ("fast", True, False)
    wait_for(lambda: cluster.view_of(worker)["recipe"] == loaded)
    assert "runs without merged_loras. It fails with" in cluster.run("workers").stderr
    assert "fast (fp8)" in cluster.run("show", job["id"]).stdout


def test_a_job_keeps_to_the_recipe_that_it_started_with(cluster):
    first = cluster.add_worker("quick", speed="plain", checkpoint_seconds=0.000001)
    saved, gate = (
        cluster.faults.log("checkpoint.committed", segment=1),
        cluster.faults.gate("computed", segment=1, step=3),
    )
    job_id = cluster.submit(model="quick")
    saved.reached(3)
    first.kill()
    gate.lift()
    computed = cluster.faults.log("computed", job=job_id)
    cluster.add_worker("quick")
    jobs = [cluster.ended(each) for each in (job_id, cluster.submit(model="quick"))]
    assert [(job["recipe"]["speed"], job["recipe"]["channels_last"]) for job in jobs] == [
        ("plain", False),
        ("fast", True),
    ]
    # The saved steps are replayed only under the recipe that made them.
    assert (computed.hits[0]["segment"], computed.hits[0]["step"]) == (1, 3)


def test_a_segment_is_decoded_beside_the_next_and_a_cancel_stops_both(cluster):
    cluster.add_worker("aside")
    request = {"model": "aside", "num_frames": 29, "num_inference_steps": None, "size": "48x32"}
    request["input_reference"] = data_url(png())
    expected = cluster.output(cluster.submit(**request))
    for is_cancelled in (True, False):
        decoding, later = cluster.faults.gate("block.aside"), cluster.faults.log("computed", segment=2)
        job_id = cluster.submit(**request)
        decoding.reached()
        later.reached()
        assert cluster.job(job_id)["segments_done"] == 0
        if is_cancelled:
            token = cluster.token(job_id)
            cluster.cancel(job_id)
            cluster.wait_until_told(token)
        decoding.lift()
    assert cluster.output(job_id) == expected


def test_two_ranks_obey_a_cancel_and_resume_exactly_after_either_is_killed(cluster):
    worker = cluster.add_worker("unserved", gpus=2, checkpoint_seconds=0.000001)
    job_id = cluster.submit(model="unserved")
    expected, alone = cluster.output(job_id), cluster.reference()
    assert cluster.job(job_id)["recipe"]["gpus"] == 2
    assert np.abs(decode(expected[0]).astype(int) - decode(alone[0])).mean() < 0.1

    loads, gate = cluster.faults.log("load"), cluster.faults.gate("block", segment=1, step=2)
    cancelled = cluster.submit(model="unserved")
    gate.reached()
    token = cluster.token(cancelled)
    cluster.cancel(cancelled)
    cluster.wait_until_told(token)
    computed = cluster.faults.log("computed", job=cancelled)
    gate.lift()
    assert (cluster.output(cluster.submit(model="unserved")), computed.hits, loads.hits) == (expected, [], [])

    for rank in (0, 1):
        saved, gate = (
            cluster.faults.log("checkpoint.committed", segment=1),
            cluster.faults.gate("computed", segment=1, step=3),
        )
        job_id = cluster.submit(model="unserved")
        leader = psutil.Process(gate.reached()["pid"])
        ranks = [leader, *leader.children()]
        saved.reached(3)
        computed = cluster.faults.log("computed", job=job_id)
        os.kill(ranks[rank].pid, signal.SIGKILL)
        wait_for(lambda ranks=ranks: not any(map(is_running, ranks)), "both ranks to end")
        gate.lift()
        assert (cluster.output(job_id), cluster.reasons(job_id)) == (expected, ["crash"])
        assert (computed.hits[0]["segment"], computed.hits[0]["step"]) == (1, 3)
    assert "Rank 1 has ended" in worker.log.read_text()


def is_running(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_a_worker_refuses_a_number_of_gpus_that_cannot_work(cluster):
    result = cluster.run("worker", "--model", "tiny-wan", "--gpus", "3")
    assert (result.returncode, "--gpus must be one of: 1, 2." in result.stderr) == (1, True)


def test_the_first_segments_of_waiting_jobs_are_rendered_together(cluster):
    request = {"model": "tiny-t2v-fast", "num_frames": 17, "num_inference_steps": None, "size": "48x32"}
    loads, job_ids = cluster.faults.log("load"), [cluster.submit(**request) for _ in range(3)]
    cluster.add_worker("tiny-t2v-fast")
    outputs = [cluster.output(job_id) for job_id in job_ids]
    assert [hit["model"] for hit in loads.hits] == ["tiny-t2v-fast", "tiny-a14b-fast"]
    assert outputs == [cluster.output(cluster.submit(**request))] * 3
    assert [(cluster.job(each)["attempts"], cluster.reasons(each)) for each in job_ids] == [(1, [])] * 3
