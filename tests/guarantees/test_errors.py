"""The table of errors: whose fault it is decides what happens to the job and to the worker."""

import pytest

from tests.support.cluster import SHORT
from tests.support.pictures import decode
from tests.support.waiting import wait_for


def between_good_jobs(cluster, spoil, **fields):
    """Returns the bad job's error, and the loads that all three caused."""
    before, gate = cluster.hold("block")
    loads = cluster.faults.log("load")
    bad, after = cluster.submit(**fields), cluster.submit()
    spoil(bad)
    gate.lift()
    assert cluster.output(before) == cluster.output(after) == cluster.reference()
    return cluster.ended(bad, "failed"), loads.hits


@pytest.mark.parametrize(
    ("rule", "code", "advice"),
    [
        (("computed", "fill", "nan"), "invalid_output", "Try another seed"),
        (("block", "fail", "shapes differ"), "pipeline_error", "Try the model's own size"),
    ],
    ids=["NaN", "exception"],
)
def test_guarantee_07_a_bad_job_fails_alone(cluster, rule, code, advice):
    job, loads = between_good_jobs(cluster, lambda bad: cluster.faults.add(*rule, job=bad, segment=1, step=2))
    assert (job["error"]["code"], job["attempts"], loads) == (code, 1, [])
    assert advice in job["error"]["message"]
    assert len(decode(cluster.content(job["id"], "partial"))) == 17


def test_a_pipeline_that_rejects_its_arguments_fails_the_job(cluster):
    # Wider than this model's position embedding reaches.
    job = cluster.ended(cluster.submit(model="tiny-wan", size="1920x32", num_frames=1), "failed")
    assert (job["error"]["code"], job["attempts"]) == ("pipeline_error", 1)


def test_a_job_that_always_brings_its_process_down_fails_after_three_attempts(cluster):
    rules = []

    def spoil(bad):
        rules.append(cluster.faults.add("block", "fail", "CUDA error: an illegal memory access", job=bad))
        rules.append(cluster.faults.add("block", "crash", job=bad, times=None))

    job, _ = between_good_jobs(cluster, spoil)
    assert (job["error"]["code"], job["attempts"]) == ("worker_crashed", 3)
    assert "illegal memory access" in cluster.events(job["id"], "attempt.ended")[0]["data"]["message"]
    # Not a count of loads: the good job may take its turn between two of the attempts, or after the last.
    assert len({hit["pid"] for rule in rules for hit in rule.hits}) == 3


@pytest.mark.parametrize("times", [1, 2])
def test_out_of_memory_is_tried_once_more_in_low_memory_mode(cluster, times):
    cluster.output(cluster.submit(num_frames=1))
    cluster.faults.add("block", "fail", "out of memory", segment=1, times=times)
    loads = cluster.faults.log("load")
    job = cluster.ended(cluster.submit(), "completed" if times == 1 else "failed")
    assert (job["attempts"], job["error"] and job["error"]["code"]) == (2, None if times == 1 else "out_of_memory")
    assert cluster.output(cluster.submit()) == cluster.reference()
    assert [load["low_memory"] for load in loads.hits] == [True, False]


@pytest.mark.parametrize("fault", [("crash",), ("fail", "no offload")], ids=["kills the process", "raises"])
def test_a_low_memory_load_that_goes_wrong_fails_its_job_and_no_other(cluster, spare, fault):
    cluster.faults.add("block", "fail", "out of memory")
    cluster.faults.add("load", *fault, low_memory=True, times=None)
    bad, good = cluster.submit(model="spare"), cluster.submit(model="spare", **SHORT)
    assert cluster.ended(bad, "failed")["error"]["code"] == "worker_crashed"
    assert (cluster.reasons(bad), cluster.ended(good)["attempts"]) == (["out_of_memory"], 1)


def test_two_late_errors_of_old_jobs_do_not_touch_the_next(cluster):
    gates, errors = [], []
    for _ in range(2):
        job_id, gate = cluster.hold("segment.write", segment=0)
        # The writer's thread stays at the gate when its attempt ends, and fails once it is let through.
        errors.append(cluster.faults.add("upload", "fail", "a late error", job=job_id))
        gates.append(gate)
        ended = cluster.faults.log("attempt.ended", job=job_id)
        cluster.cancel(job_id)
        ended.reached()
    job_id, running = cluster.hold("block", segment=1)
    for gate, error in zip(gates, errors, strict=True):
        gate.lift()
        error.reached()
    running.lift()
    assert cluster.output(job_id) == cluster.reference()
    assert cluster.job(job_id)["attempts"] == 1


def test_a_worker_that_cannot_load_fails_no_job_and_says_why(cluster):
    worker = cluster.add_worker("broken")
    first, second = cluster.submit(model="broken"), cluster.submit(model="broken")
    assert "Cannot load broken" in wait_for(lambda: cluster.view_of(worker)["errors"])["broken"]
    assert "Cannot load broken" in cluster.wait_job(first, lambda job: job["wait_reason"])["wait_reason"]
    assert cluster.get("/v1/workers")["unserved_models"] == ["broken"]
    assert cluster.view_of(worker)["models"] == []
    assert [cluster.job(job_id)["error"] for job_id in (first, second)] == [None, None]
    assert cluster.job(second)["attempts"] == 0


def test_a_load_that_kills_the_process_is_not_the_jobs_fault_and_is_tried_again_later(cluster, spare):
    cluster.ended(cluster.submit(model="cached", **SHORT))  # The spare worker now holds its other model.
    cluster.faults.add("load", "crash")
    job_id = cluster.submit(model="spare")
    assert cluster.output(job_id) == cluster.reference()
    assert cluster.reasons(job_id) == ["model_unavailable"]


def test_an_outage_past_the_bound_gives_the_job_back_uncounted(cluster, spare):
    outage = cluster.faults.add("upload", "fail", "service", times=None)
    job_id = cluster.submit(model="spare")
    wait_for(lambda: len(cluster.reasons(job_id)) >= 2)
    outage.lift()
    assert cluster.output(job_id) == cluster.reference()
    assert set(cluster.reasons(job_id)) == {"service_unavailable"}


@pytest.mark.parametrize(("point", "thread"), [("segment.write", "writer"), ("heartbeat", "heartbeat")])
def test_guarantee_08_no_silent_death(cluster, point, thread):
    job_id, gate = cluster.hold("block", segment=1)
    cluster.wait_job(job_id, lambda job: job["segments_done"] == 1)
    fault = cluster.faults.add(point, "fail", "a bug")
    if thread == "heartbeat":
        fault.reached()
    gate.lift()
    assert cluster.output(job_id) == cluster.reference()
    (ending,) = cluster.events(job_id, "attempt.ended")
    assert ending["data"]["message"] == f"The {thread} thread failed: RuntimeError: a bug"


def test_a_cancel_that_races_the_writers_failure_leaves_a_working_worker(cluster):
    cluster.faults.add("segment.write", "fail", "a bug")
    job_id, settling = cluster.hold("attempt.failed")
    cluster.cancel(job_id)
    settling.lift()
    assert cluster.output(cluster.submit()) == cluster.reference()
    cluster.ended(job_id, "cancelled")
