"""Late dispatch under real processes: what Redis holds, and what happens when a message goes astray."""

import json

from sqlalchemy import select, update

from jobs.ledger.db.tables import jobs
from tests.support.cluster import SHORT, UNSERVED
from tests.support.ledger import submit_batch
from tests.support.waiting import wait_for


def test_a_backlog_has_no_messages_and_does_not_delay_a_job_for_another_model(cluster):
    sent = cluster.faults.log("publish")
    batch_id = submit_batch(cluster.services.db, 10_000, model=UNSERVED)
    try:
        job_id = cluster.submit(**SHORT)
        cluster.ended(job_id)
        assert ({hit["job"] for hit in sent.hits}, cluster.messages()) == ({job_id}, [])
        assert cluster.get(f"/v1/batches/{batch_id}")["counts"]["queued"] == 10_000
    finally:
        cluster.http.delete(f"/v1/batches/{batch_id}")


def test_a_publish_that_keeps_failing_blocks_no_other_job(cluster, spare):
    failing = cluster.faults.add("publish", "fail", "service", times=None, worker=cluster.view_of(spare)["id"])
    stuck = cluster.submit(model="spare", priority="high", **SHORT)
    failing.reached()
    cluster.ended(cluster.submit(**SHORT))
    failing.lift()
    assert cluster.ended(stuck)["attempts"] == 1
    assert len({hit["token"] for hit in failing.hits}) == len(failing.hits)


def test_a_worker_that_takes_no_message_is_sent_one_at_a_time_and_each_only_once(cluster):
    sent = cluster.faults.log("publish")
    with cluster.deaf(cluster.worker):
        first, second = cluster.submit(**SHORT), cluster.submit(**SHORT)
        old, new = sent.reached(1), sent.reached(2)
        assert (old["job"], new["job"], old["token"] != new["token"]) == (first, first, True)
        (message,) = wait_for(cluster.messages, "the new message")
        assert (message["headers"]["id"], message["content-type"]) == (new["token"], "application/json")
    assert [cluster.ended(job_id)["attempts"] for job_id in (first, second)] == [1, 1]


def test_a_resumed_job_of_a_batch_starts_where_its_position_says(cluster):
    gate = cluster.faults.gate("block", segment=1)
    batch_id = cluster.submit_batch([{}])
    resumed = gate.reached()["job"]
    blocker, *later = (cluster.submit(**SHORT) for _ in range(3))
    blocking = cluster.faults.gate("block", job=blocker)
    cluster.steer(batch_id, "pause")
    cluster.wait_until_told(cluster.token(resumed), "yield")
    gate.lift()
    blocking.reached()
    cluster.steer(batch_id, "resume")
    assert [cluster.job(job_id)["queue_position"] for job_id in (resumed, *later)] == [1, 2, 3]
    claims = cluster.faults.log("claim.committed")
    blocking.lift()
    cluster.ended(later[-1])
    started = [hit["job"] for hit in claims.hits if hit.get("job") not in (blocker, None)]
    assert list(dict.fromkeys(started)) == [resumed, *later]


def test_a_claim_whose_reply_was_lost_is_repeated(cluster):
    lost = cluster.faults.add("claim.committed", "fail", "service")
    job_id = cluster.submit(**SHORT)
    assert (cluster.ended(job_id)["attempts"], cluster.reasons(job_id), lost.reached()["job"]) == (1, [], job_id)


def test_a_worker_does_not_run_a_plan_with_fields_that_it_does_not_know(cluster):
    _, gate = cluster.hold("block")
    job_id, after = cluster.submit(), cluster.submit(**SHORT)
    with cluster.services.db.write() as connection:
        plan = connection.scalar(select(jobs.c.plan).filter_by(id=job_id))
        newer = json.loads(json.dumps(plan))
        newer["sampling"]["from_the_future"] = 1
        connection.execute(update(jobs).filter_by(id=job_id).values(plan=newer))
    gate.lift()
    cluster.ended(after)
    job = cluster.wait_job(job_id, lambda job: job["wait_reason"] or job["completed_at"])
    assert (job["segments_done"], cluster.reasons(job_id)[0]) == (0, "worker_outdated")
    assert "sampling.from_the_future. Upgrade" in job["wait_reason"]
    refusal = cluster.http.post(f"/v1/videos/{job_id}/branch", json={})
    assert (refusal.status_code, "from_the_future" in refusal.text) == (503, True)
    with cluster.services.db.write() as connection:
        connection.execute(update(jobs).filter_by(id=job_id).values(plan=plan))
    assert cluster.output(job_id) == cluster.reference()
