"""Processes and services die, freeze and forget. The frames must equal an undisturbed run's."""

import os
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest

from jobs.stored import Kind
from tests.support.cluster import REQUEST, SHORT
from tests.support.ledger import submit as submit_directly
from tests.support.waiting import wait_for


def hold_after_two_segments(cluster):
    job_id, gate = cluster.hold("block", segment=2, step=3)
    cluster.wait_job(job_id, lambda job: job["segments_done"] == 2)
    return job_id, gate


def committed(cluster, job_id):
    return [event["data"]["index"] for event in cluster.events(job_id, "segment.committed")]


def not_ready(cluster, check):
    reply = cluster.http.get("/readyz")
    return reply.status_code == 503 and reply.json()["checks"][check] != "ok" and reply.json()["error"]["message"]


def test_guarantee_06_resume_is_exact(cluster):
    job_id, gate = hold_after_two_segments(cluster)
    blocks = cluster.faults.log("block")
    os.kill(gate.reached()["pid"], signal.SIGKILL)
    assert cluster.output(job_id) == cluster.reference()
    assert {hit["segment"] for hit in blocks.hits} == {2, 3}
    assert cluster.reasons(job_id) == ["crash"]


def test_guarantee_01_accepted_means_kept(cluster):
    """Every process dies at once, and Redis with all its data."""
    running, _ = hold_after_two_segments(cluster)
    queued = cluster.submit()
    everything = (cluster.redis, cluster.api, cluster.beat, cluster.control, cluster.worker)
    for process in everything:
        process.kill()
    for process in everything:
        process.start()
    assert cluster.output(running) == cluster.output(queued) == cluster.reference()
    assert (cluster.reasons(running), committed(cluster, running)) == (["lease_expired"], [0, 1, 2, 3])


def test_the_control_worker_dies_in_mid_assembly(cluster):
    job_id, _ = cluster.hold("assemble.segment", segment=2)
    cluster.control.kill()
    assert "No control worker" in wait_for(lambda: not_ready(cluster, "workers"))
    cluster.control.start()
    assert cluster.output(job_id) == cluster.reference()
    assert (cluster.job(job_id)["attempts"], len(cluster.events(job_id, "assembly.started"))) == (1, 2)


def test_deaths_of_the_control_worker_do_not_fail_a_job_that_is_rendered(cluster):
    deaths = cluster.faults.add("assemble.segment", "crash", times=cluster.services.settings.max_crashes)
    job_id = cluster.submit(**SHORT)
    assert (cluster.ended(job_id)["attempts"], cluster.reasons(job_id)) == (1, ["crash"] * 3)
    assert len(deaths.hits) == 3


def test_reconcile_does_not_wait_behind_assemblies(cluster):
    gate = cluster.faults.gate("assemble.segment", times=2)
    held = [cluster.submit(num_frames=1) for _ in range(2)]
    gate.reached(2)
    job = submit_directly(cluster.services.db)  # Not through the API, so only reconcile can send it.
    cluster.wait_job(job.id, lambda job: job["segments_done"] == 2)
    assert [cluster.job(job_id)["phase"] for job_id in held] == ["assembling"] * 2


def test_guarantee_03_stale_work_changes_nothing(cluster):
    """A frozen worker wakes, about to commit the very segment that its successor is rendering."""
    job_id, old_commit = cluster.hold("segment.uploaded", segment=1)
    old_token = cluster.token(job_id)
    cluster.worker.freeze()
    successor = cluster.faults.gate("block", segment=1)
    other = cluster.add_worker()
    successor.reached()
    ended = cluster.faults.log("attempt.ended")
    old_commit.lift()
    cluster.worker.thaw()
    ended.reached()
    assert cluster.output(cluster.submit()) == cluster.reference()  # On the woken worker.
    assert cluster.job(job_id)["segments_done"] == 1
    assert cluster.view_of(other)["video_ids"] == [job_id]
    successor.lift()
    assert cluster.output(job_id) == cluster.reference()
    assert [old_token in item.key for item in cluster.objects(job_id, Kind.SEGMENT)] == [True, False, False, False]


def test_a_duplicate_message_claims_nothing(cluster):
    # In assembly, where a second process is free to take it while the first still runs.
    job_id, gate = cluster.hold("assemble.segment")
    token = cluster.token(job_id)
    cluster.send_again(job_id)
    wait_for(lambda: f"{token}] succeeded" in cluster.control.log.read_text(), "the duplicate to end")
    gate.lift()
    assert cluster.output(job_id) == cluster.reference()
    assert len(cluster.events(job_id, "assembly.started")) == 1


@pytest.mark.parametrize("fault", ["flushall", "restart"])
def test_redis_loses_everything(cluster, fault):
    running, gate = hold_after_two_segments(cluster)
    queued = cluster.submit()
    if fault == "flushall":
        cluster.redis.call("FLUSHALL")
    else:
        cluster.redis.kill()
        cluster.redis.start()
    gate.lift()
    assert cluster.output(running) == cluster.output(queued) == cluster.reference()
    assert cluster.job(running)["attempts"] == 1


@pytest.mark.parametrize("fault", ["kill", "freeze"])
def test_a_job_is_accepted_without_redis(cluster, fault):
    getattr(cluster.redis, fault)()
    job_id = cluster.submit()
    assert "broker" in not_ready(cluster, "broker")
    assert cluster.job(job_id)["status"] == "queued"
    wait_for(lambda: not cluster.view_of(cluster.worker), "the cut-off worker to stop looking live")
    cluster.redis.heal()
    assert cluster.output(job_id) == cluster.reference()


def test_an_outage_of_sql_longer_than_the_lease_costs_no_attempt(cluster):
    gate = cluster.faults.gate("block", segment=2)
    waiting_client = ThreadPoolExecutor().submit(cluster.http.post, "/v1/videos/sync", json=REQUEST)
    job_id = gate.reached()["job"]
    cluster.postgres.kill()
    gate.lift()
    beats = cluster.faults.log("heartbeat")
    assert "database" in not_ready(cluster, "database")
    assert cluster.http.post("/v1/videos", json={"prompt": "a ball"}).status_code == 503
    beats.reached(8)  # Six to a lease.
    # The first reconcile after the outage must find the lease expired, and leave it alone.
    heartbeat, writer = cluster.faults.gate("heartbeat"), cluster.faults.gate("segment.write", segment=3)
    heartbeat.reached()
    cluster.postgres.start()
    wait_for(lambda: cluster.try_get("/readyz"), "reconcile")
    heartbeat.lift()
    writer.lift()
    assert cluster.output(job_id) == cluster.reference()
    assert cluster.reasons(job_id) == []
    assert waiting_client.result().content == cluster.reference()[0]


def test_a_restart_of_s3_is_waited_out_with_its_cause_visible(cluster):
    job_id, gate = hold_after_two_segments(cluster)
    cluster.s3.kill()
    gate.lift()
    assert "storage is unavailable" in cluster.wait_job(job_id, lambda job: job["wait_reason"])["wait_reason"]
    assert "storage" in not_ready(cluster, "storage")
    cluster.s3.start()
    assert cluster.output(job_id) == cluster.reference()
    assert (cluster.reasons(job_id), committed(cluster, job_id)) == ([], [0, 1, 2, 3])


def test_health_says_when_jobs_cannot_finish(cluster):
    cluster.beat.freeze()
    assert "longtake beat" in wait_for(lambda: not_ready(cluster, "reconcile"))
    assert cluster.try_get("/healthz")
