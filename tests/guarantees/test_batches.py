"""Batches, priorities and schedules under real processes."""

import json

import httpx
import pytest

from jobs.ledger.batches.schedules import change_schedule
from jobs.stored import Kind
from jobs.tasks.app import SCHEDULE_QUEUE
from tests.support.cluster import REQUEST, SHORT, UNSERVED
from tests.support.media import ball, image_file
from tests.support.waiting import wait_for


def computed_once(log, job_id):
    steps = [(hit["segment"], hit["step"]) for hit in log.hits if hit["job"] == job_id]
    return len(steps) == len(set(steps)) == 4 * REQUEST["num_inference_steps"]


def test_guarantee_11_a_batch_is_all_or_nothing(cluster):
    def newest():
        return [cluster.get(f"/v1/{kind}", limit=1)["first_id"] for kind in ("videos", "batches")]

    before, jobs = newest(), [{"prompt": "a ball", "model": UNSERVED}] * 1500
    bad = cluster.http.post("/v1/batches", json={"jobs": [*jobs, {"prompt": ""}, {"prompt": "a", "image": "a.png"}]})
    found = [(problem["job"], problem["column"]) for problem in bad.json()["error"]["problems"]]
    assert (bad.status_code, found) == (400, [(1501, "prompt"), (1502, "image")])

    cluster.faults.add("ledger.jobs", "crash", count=500)  # After the first thousand are inserted.
    request = {"json": {"jobs": jobs}, "headers": {"Idempotency-Key": "overnight"}}
    with pytest.raises(httpx.TransportError):
        cluster.http.post("/v1/batches", **request)
    cluster.api.popen.wait(60)  # Its socket closes before it is seen to be dead.
    cluster.heal()
    assert newest() == before

    batch, again = (cluster.http.post("/v1/batches", **request).json() for _ in range(2))
    assert (batch["counts"]["queued"], again["id"]) == (1500, batch["id"])
    assert cluster.steer(batch["id"], "cancel")["counts"]["cancelled"] == 1500
    cluster.ended(cluster.get("/v1/videos", limit=1)["first_id"], "cancelled")
    assert cluster.http.delete(f"/v1/batches/{batch['id']}").json()["deleted"]
    assert newest() == before


def test_guarantee_11_a_schedule_fires_once_per_due_time_however_many_beats_run(cluster):
    cluster.role("beat").start()
    second_control = cluster.role("worker", "--control").start()
    logged_before = len(cluster.control.log.read_text())
    file_id = cluster.http.post("/v1/files", files={"file": image_file(ball(20, 20))}).json()["id"]
    batch = {"jobs": [{"prompt": "a ball", "input_reference": file_id} | SHORT]}
    gate = cluster.faults.add("schedule.firing", "gate", times=2)
    fields = {"name": "often", "cron": "0 0 1 1 *", "overlap": "allow", "batch": batch}
    path = f"/v1/schedules/{cluster.http.post('/v1/schedules', json=fields).json()['id']}"
    cluster.http.delete(f"/v1/files/{file_id}")
    # Every two seconds, which the API would refuse.
    often = {"cron": "*/2 * * * * *", "next_run_at": cluster.services.db.now() // 2 * 2}
    change_schedule(cluster.services.db, path[14:], often, None, [])
    assert gate.reached(2)["pid"] != gate.reached(1)["pid"]  # Both control workers now hold the same due time.
    # Nobody reads the ticks meanwhile, and the beats must not pile them up.
    cluster.faults.log("tick", queue=SCHEDULE_QUEUE).reached(6)
    assert cluster.dispatcher.broker.queue_length(SCHEDULE_QUEUE) <= 2
    gate.lift()
    wait_for(lambda: sum(run["status"] == "submitted" for run in cluster.get(path)["runs"]) >= 3, "three runs")
    runs = cluster.http.patch(path, json={"enabled": False, "cron": "@daily"}).json()["runs"]
    made = [batch["id"] for batch in cluster.get("/v1/batches", limit=100)["data"] if batch["schedule_id"] == path[14:]]
    assert made == [run["batch_id"] for run in runs if run["status"] == "submitted"]
    assert all(run["due_at"] % 2 == 0 for run in runs)
    assert cluster.batch_ended(made[0])["counts"]["completed"] == 1
    # The one that came second must find the run recorded, and not trip over the table's key.
    assert "IntegrityError" not in cluster.control.log.read_text()[logged_before:] + second_control.log.read_text()
    (image,) = cluster.objects(cluster.shots(made[0])[0], Kind.INPUT)
    for batch_id in made:
        cluster.http.delete(f"/v1/batches/{batch_id}")
    cluster.collect()
    assert image.key in cluster.stored_keys()
    cluster.http.delete(path)
    assert image.key not in cluster.stored_keys()


def test_a_failure_stops_no_other_job_and_a_retry_goes_on_in_its_place(cluster):
    reference = cluster.reference()
    cluster.faults.add("computed", "fill", "nan", segment=2)
    batch_id = cluster.submit_batch([{}, SHORT, SHORT])
    assert {"completed": 2, "failed": 1}.items() <= cluster.batch_ended(batch_id)["counts"].items()
    failed, *others = cluster.shots(batch_id)
    assert "invalid_output" in cluster.http.get(f"/v1/batches/{batch_id}/manifest").text.splitlines()[1]
    assert cluster.steer(batch_id, "retry")["counts"]["failed"] == 0
    assert cluster.batch_ended(batch_id)["counts"]["completed"] == 3
    retried, *same = cluster.shots(batch_id)
    assert (same, cluster.job(retried)["branched_from"], cluster.output(retried)) == (others, failed, reference)
    assert [event["data"]["index"] for event in cluster.events(retried, "segment.committed")] == [2, 3]


def test_a_cancel_stops_the_running_job_and_starts_no_other(cluster):
    gate = cluster.faults.gate("block", segment=1)
    batch_id = cluster.submit_batch([{}, {}])
    token = cluster.token(gate.reached()["job"])
    assert cluster.steer(batch_id, "cancel")["status"] == "cancelled"
    cluster.wait_until_told(token)
    gate.lift()
    cluster.ended(cluster.submit(**SHORT))
    assert [cluster.ended(job_id, "cancelled")["attempts"] for job_id in cluster.shots(batch_id)] == [1, 0]


@pytest.mark.parametrize("resume_while_yielding", [False, True])
def test_a_paused_jobs_frames_equal_an_undisturbed_runs(cluster, resume_while_yielding):
    reference = cluster.reference()
    computed, gate = cluster.faults.log("computed"), cluster.faults.gate("block", segment=1, step=3)
    batch_id = cluster.submit_batch([{}, SHORT])
    running, waiting = cluster.shots(batch_id)
    token = cluster.token(gate.reached()["job"])
    assert cluster.steer(batch_id, "pause")["status"] == "paused"
    cluster.wait_until_told(token, "yield")
    yielding = cluster.faults.gate("attempt.failed")
    gate.lift()
    yielding.reached()
    if not resume_while_yielding:
        yielding.lift()
        cluster.ended(cluster.submit(**SHORT))  # The worker is free, and passes the paused jobs over.
        assert [cluster.job(job_id)["phase"] for job_id in (running, waiting)] == ["paused"] * 2
    cluster.steer(batch_id, "resume")
    yielding.lift()
    assert cluster.batch_ended(batch_id)["counts"]["completed"] == 2
    assert (cluster.output(running), computed_once(computed, running)) == (reference, True)
    assert cluster.job(running)["attempts"] == 2


def test_an_urgent_job_makes_one_job_yield_which_resumes_ahead_of_its_peers(cluster):
    reference = cluster.reference()
    computed = cluster.faults.log("computed")
    victim, gate = cluster.hold("block", segment=1, step=3)
    token, low = cluster.token(victim), cluster.submit(priority="low", **SHORT)
    peers = cluster.shots(cluster.submit_batch([SHORT] * 3))
    urgent = cluster.submit(priority="high", **SHORT)
    cluster.wait_until_told(token, "yield")
    assert [cluster.job(job_id)["queue_position"] for job_id in (urgent, *peers, low)] == [1, 2, 3, 4, 5]
    assert cluster.job(low)["eta_seconds"] > 0
    gate.lift()
    cluster.ended(low)
    order = [
        hit["job"]
        for hit, before in zip(computed.hits, [{}, *computed.hits], strict=False)
        if hit["job"] != before.get("job")
    ]
    assert order == [victim, urgent, victim, *peers, low]
    assert (cluster.reasons(victim), computed_once(computed, victim)) == (["preempted"], True)
    assert cluster.output(victim) == reference


def test_twenty_jobs_that_alternate_between_two_models_cause_few_loads(cluster):
    loads = cluster.faults.log("load")
    batch_id = cluster.submit_batch([SHORT | {"model": model} for model in ("tiny-ltx", "demo") * 10])
    assert cluster.batch_ended(batch_id)["counts"]["completed"] == 20
    assert 1 <= len(loads.hits) <= 3


def test_a_replaced_shot_is_not_rendered_and_a_late_pause_holds_nothing_up(cluster):
    batch_id = cluster.submit_batch([{"model": UNSERVED}])
    (old,) = cluster.shots(batch_id)
    new = cluster.http.post(f"/v1/videos/{old}/branch", json={"seed": 2, "replace": True}).json()["id"]
    assert (cluster.shots(batch_id), cluster.job(old)["status"]) == ([new], "cancelled")
    cluster.steer(batch_id, "cancel")
    cluster.steer(batch_id, "pause")
    assert cluster.steer(batch_id, "retry?cancelled=true")["status"] == "queued"


def test_a_bad_schedule_is_refused_and_not_stored(cluster):
    good = {"name": "bad", "cron": "0 18 * * *", "batch": {"jobs": [{"prompt": "a ball"}]}}
    for change, param in (
        ({"cron": "0 18 * * * *"}, "cron"),
        ({"timezone": "../UTC"}, "timezone"),
        ({"batch": {"jobs": [{"prompt": "a", "model": "gone"}]}}, "jobs"),
        ({"batch": good["batch"] | {"defaults": {"prompt": "\ud800"}}}, "defaults"),
    ):
        reply = cluster.http.post("/v1/schedules", content=json.dumps(good | change))
        assert (reply.status_code, reply.json()["error"]["param"]) == (400, param)
    assert cluster.get("/v1/schedules")["data"] == []
