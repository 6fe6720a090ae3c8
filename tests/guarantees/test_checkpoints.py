"""Resuming within a segment, damaged data, and SIGTERM."""

import os
import signal

import pytest

from jobs.ledger.jobs import transitions
from jobs.rules.verdicts import Action, Verdict
from jobs.runtime.marker import reset_marker
from jobs.storage.keys import marker_key
from jobs.storage.s3 import PART_BYTES
from jobs.stored import Kind, StoredObject
from tests.support.cluster import UNSERVED
from tests.support.waiting import wait_for

EVERY_STEP = 0.000001


def steps(rule, segment):
    return [hit["step"] for hit in rule.hits if hit["segment"] == segment]


def stored_checkpoints(cluster, job_id):
    return [StoredObject(key, 0, "") for key in sorted(cluster.stored_keys(job_id)) if "checkpoint" in key]


def kill_once_saved(cluster, gate, saved, outputs):
    pid = gate.reached()["pid"]
    wait_for(lambda: sum(hit["outputs"] for hit in saved.hits) == outputs, "the checkpoints")
    computed = cluster.faults.log("computed")
    os.kill(pid, signal.SIGKILL)
    return computed


def test_a_fast_model_writes_no_checkpoint(cluster):
    cluster.add_worker(UNSERVED, checkpoint_seconds=10)
    uploads = cluster.faults.log("upload")
    cluster.ended(cluster.submit(model=UNSERVED))
    assert {hit["kind"] for hit in uploads.hits} == {"segment", "carry", "thumbnail", "video", "manifest"}


def test_a_slow_segment_resumes_from_its_last_checkpoint(cluster):
    # Longer than the interval, so the first four outputs are saved together, and the next two never.
    cluster.faults.add("computed", "slow", cluster.services.settings.checkpoint_seconds, segment=0, step=3)
    saved, gate = cluster.faults.log("checkpoint.committed"), cluster.faults.gate("block", segment=0, step=6)
    job_id = cluster.submit()
    computed = kill_once_saved(cluster, gate, saved, outputs=4)
    assert cluster.output(job_id) == cluster.reference()
    assert steps(computed, 0) == [4, 5, 6, 7]
    wait_for(lambda: not stored_checkpoints(cluster, job_id), "the control worker to delete the checkpoint")


@pytest.mark.slow
def test_a_later_segment_resumes_with_offload_from_a_multipart_checkpoint(cluster):
    # Each output is 48 x 3 x 24 x 24 in bf16, 166 kB, and each step has two.
    fields = {"size": "384x384", "num_frames": 14, "num_inference_steps": 53}
    worker = cluster.add_worker("unserved-wan", placement="model_offload", checkpoint_seconds=3600)
    expected = cluster.output(cluster.submit(model="unserved-wan", **fields))
    saved, gate = cluster.faults.log("checkpoint.committed"), cluster.faults.gate("block", segment=1, step=52)
    job_id = cluster.submit(model="unserved-wan", **fields)
    gate.reached()
    worker.popen.terminate()
    wait_for(lambda: cluster.flag_files("drain"))
    gate.lift()
    assert worker.popen.wait(60) == 0
    assert saved.reached()["size"] > PART_BYTES
    computed = cluster.faults.log("computed")
    worker.start()
    assert cluster.output(job_id) == expected
    assert (steps(computed, 0), steps(computed, 1)) == ([], [52, 52])


def test_a_kill_in_a_later_segment_with_offload_costs_only_the_unsaved_step(cluster):
    cluster.add_worker("unserved-wan", placement="model_offload", checkpoint_seconds=EVERY_STEP)
    fields = {"model": "unserved-wan", "num_frames": 17, "num_inference_steps": 3}
    expected = cluster.output(cluster.submit(**fields))
    saved = cluster.faults.log("checkpoint.committed", segment=1)
    gate = cluster.faults.gate("computed", segment=1, step=2)
    job_id = cluster.submit(**fields)
    computed = kill_once_saved(cluster, gate, saved, outputs=4)
    assert cluster.output(job_id) == expected
    assert (steps(computed, 0), steps(computed, 1)) == ([], [2, 2])


@pytest.mark.parametrize("how", ["corrupt", "missing"])
def test_a_damaged_checkpoint_is_computed_again(cluster, how):
    for step in (1, 3):
        cluster.faults.add("computed", "slow", cluster.services.settings.checkpoint_seconds, segment=0, step=step)
    saved = cluster.faults.log("checkpoint.committed")
    job_id, gate = cluster.hold("block", segment=0, step=6)
    saved.reached(2)
    cluster.damage(stored_checkpoints(cluster, job_id)[1], how)
    computed = end_the_attempt(cluster, job_id, gate)
    assert cluster.output(job_id) == cluster.reference()
    assert steps(computed, 0) == [2, 3, 4, 5, 6, 7]


@pytest.mark.parametrize("how", ["corrupt", "missing"])
def test_a_damaged_carry_rewinds_to_the_last_good_one(cluster, how):
    job_id, gate = cluster.hold("block", segment=3)
    cluster.wait_job(job_id, lambda job: job["segments_done"] == 3)
    for item in cluster.objects(job_id, Kind.CARRY)[1:]:
        cluster.damage(item, how)
    computed = end_the_attempt(cluster, job_id, gate)
    assert cluster.output(job_id) == cluster.reference()
    assert [event["data"]["index"] for event in cluster.events(job_id, "segments.rewound")] == [1]
    assert {hit["segment"] for hit in computed.hits} == {1, 2, 3}


@pytest.mark.parametrize("how", ["corrupt", "missing"])
def test_a_damaged_segment_is_rendered_again(cluster, how):
    job_id, gate = cluster.hold("assemble.segment")
    cluster.damage(cluster.objects(job_id, Kind.SEGMENT)[2], how)
    computed = cluster.faults.log("computed")
    gate.lift()
    assert cluster.output(job_id) == cluster.reference()
    assert {hit["segment"] for hit in computed.hits} == {2, 3}


def test_a_store_without_our_marker_is_an_outage_not_a_loss(cluster):
    job_id, gate = cluster.hold("assemble.segment")
    store, segment = cluster.services.store, cluster.objects(job_id, Kind.SEGMENT)[0]
    data = b"".join(store.read(segment))
    # A step of the marker that is under way would put the marker back.
    advancing = cluster.faults.add("marker.issued", "gate", times=None)
    advancing.reached()
    store.delete([segment.key, marker_key(cluster.services.installation)])
    try:
        gate.lift()
        job = cluster.wait_job(job_id, lambda job: job["wait_reason"] or job["completed_at"])
        assert "not this installation's" in job["wait_reason"]
        assert cluster.try_get("/readyz") is None
        store.write(segment.key, [data])
        advancing.lift()
        assert cluster.output(job_id) == cluster.reference()
    finally:
        reset_marker(cluster.services)
    assert cluster.job(job_id)["attempts"] == 1


def end_the_attempt(cluster, job_id, gate):
    """Takes the job away and keeps the process, which spares the test a load."""
    token, computed = cluster.token(job_id), cluster.faults.log("computed")
    assert transitions.settle(cluster.services.db, token, Verdict(Action.RESUME, "test"))
    cluster.wait_until_told(token)
    gate.lift()
    return computed


def test_sigterm_saves_every_step_and_never_cancels(cluster):
    job_id, gate = cluster.hold("block", segment=1, step=5)
    cluster.worker.signal_group(signal.SIGTERM)  # As systemd sends it: to the child too.
    wait_for(lambda: cluster.flag_files("drain"))
    gate.lift()
    assert cluster.worker.popen.wait(60) == 0
    job = cluster.job(job_id)
    assert (job["status"], job["phase"], cluster.reasons(job_id)) == ("in_progress", "waiting", ["yield"])
    assert cluster.view_of(cluster.worker) is None
    computed = cluster.faults.log("computed")
    cluster.worker.start()
    assert cluster.output(job_id) == cluster.reference()
    assert (steps(computed, 0), steps(computed, 1)) == ([], [5, 6, 7])
