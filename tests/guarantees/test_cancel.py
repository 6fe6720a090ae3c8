"""Cancel, from every source and at every moment."""

import json
import socket
import subprocess
import sys

import numpy as np
import pytest

from jobs.stored import Kind
from jobs.tasks.app import TICK_QUEUE, make_app
from tests.support.cluster import SHORT
from tests.support.pictures import decode


@pytest.fixture
def undisturbed(cluster):
    """After the test, the worker must render the next job as a fresh one does, without loading again."""
    cluster.output(cluster.submit(num_frames=1))
    loads = cluster.faults.log("load")
    yield
    assert cluster.output(cluster.submit()) == cluster.reference()
    assert loads.hits == []


def celery_control(cluster, *arguments):
    command = [sys.executable, "-m", "celery", "--broker", cluster.redis.url, "control", *arguments]
    subprocess.run(command, check=True, capture_output=True)


@pytest.mark.parametrize(
    "where", [{"part": "transformer", "step": 3}, {"part": "decode"}], ids=["mid-step", "in decode"]
)
def test_guarantee_05_a_cancel_stops_the_work(cluster, undisturbed, where):
    # Held, so that only the revoke can bring the news.
    heartbeat = cluster.faults.gate("heartbeat")
    job_id, gate = cluster.hold("block", segment=2, **where)
    cluster.wait_job(job_id, lambda job: job["segments_done"] == 2)
    token, blocks, ended = cluster.token(job_id), cluster.faults.log("block"), cluster.faults.log("attempt.ended")
    assert cluster.cancel(job_id)["status"] == "cancelled"
    cluster.wait_until_told(token)
    gate.lift()
    ended.reached()
    heartbeat.lift()
    assert blocks.hits == []
    assert cluster.cancel(job_id) == cluster.ended(job_id, "cancelled")
    assert np.array_equal(decode(cluster.content(job_id, "partial")), decode(cluster.reference()[0])[:29])


def test_a_job_that_is_cancelled_while_its_message_is_under_way_never_starts(cluster, undisturbed):
    sending = cluster.faults.gate("publish")
    queued = cluster.submit()
    sending.reached()
    cluster.cancel(queued)
    claims = cluster.faults.log("claim.committed")
    sending.lift()
    assert "job" not in claims.reached()
    assert cluster.ended(queued, "cancelled")["attempts"] == 0


def test_a_cancel_waits_out_the_load_which_the_next_job_then_uses(cluster, spare):
    cluster.ended(cluster.submit(model="cached", **SHORT))  # The spare worker now holds its other model.
    gate, loads = cluster.faults.gate("load", model="spare"), cluster.faults.log("load", model="spare")
    job_id = cluster.submit(model="spare")
    gate.reached()
    assert cluster.job(job_id)["phase"] == "loading"
    token, blocks = cluster.token(job_id), cluster.faults.log("block", job=job_id)
    cluster.cancel(job_id)
    cluster.wait_until_told(token)
    cluster.faults.log("tick", queue=TICK_QUEUE).reached(5)  # This is longer than the grace for a stop.
    gate.lift()
    assert cluster.output(cluster.submit(model="spare")) == cluster.reference()
    cluster.ended(job_id, "cancelled")
    assert (len(loads.hits), blocks.hits) == (1, [])


@pytest.mark.parametrize("point", ["upload", "segment.uploaded"])
def test_guarantee_04_output_comes_before_the_end(cluster, undisturbed, point):
    """The last write is held: the job must not complete, and once it is cancelled the write must not land."""
    job_id, gate = cluster.hold(point, segment=3)
    job = cluster.wait_job(job_id, lambda job: job["progress"] == 99)
    assert (job["status"], job["phase"], job["segments_done"]) == ("in_progress", "rendering", 3)
    cluster.cancel(job_id)
    # The worker is free although the write still hangs.
    assert cluster.output(cluster.submit()) == cluster.reference()
    gate.lift()
    cluster.output(cluster.submit(num_frames=1))
    assert cluster.ended(job_id, "cancelled")["segments_done"] == 3
    assert [event["data"]["index"] for event in cluster.events(job_id, "segment.committed")] == [0, 1, 2]
    assert len(decode(cluster.content(job_id, "partial"))) == 41


@pytest.mark.parametrize("point", ["assemble.segment", "video.uploaded"])
def test_guarantee_02_one_terminal_state(cluster, undisturbed, point):
    """A cancel during assembly, and one at the instant before completion."""
    job_id, gate = cluster.hold(point)
    ended = cluster.faults.log("attempt.ended", job=job_id)
    cluster.cancel(job_id)
    gate.lift()
    ended.reached()
    cluster.ended(job_id, "cancelled")
    assert cluster.objects(job_id, Kind.VIDEO) == []
    assert cluster.content(job_id, "partial") == cluster.reference()[0]


def test_a_cancel_that_comes_too_late_says_completed(cluster):
    job_id = cluster.submit(num_frames=1)
    assert cluster.ended(job_id) == cluster.cancel(job_id) == cluster.ended(job_id)


def test_the_heartbeat_stands_in_for_a_lost_revoke(cluster, undisturbed):
    lost = cluster.faults.add("revoke", "fail", "service", times=None)
    job_id, gate = cluster.hold("block", segment=1)
    token, blocks, ended = cluster.token(job_id), cluster.faults.log("block"), cluster.faults.log("attempt.ended")
    cluster.cancel(job_id)
    lost.reached()
    cluster.wait_until_told(token)
    gate.lift()
    ended.reached()
    assert blocks.hits == []


def test_an_outside_revoke_cancels_a_job_that_has_its_message_and_a_running_one(cluster, undisturbed):
    sending = cluster.faults.gate("publish")
    queued = cluster.submit()
    with make_app(cluster.services.settings, publisher=True) as app:
        app.control.revoke(sending.reached()["token"])
    cluster.ended(queued, "cancelled")
    sending.lift()
    running, gate = cluster.hold("block", segment=1)
    celery_control(cluster, "terminate", "SIGKILL", cluster.token(running))
    cluster.ended(running, "cancelled")
    gate.lift()


def test_a_client_that_leaves_sync_cancels_its_job(cluster, undisturbed):
    gate = cluster.faults.gate("block", segment=1)
    body = json.dumps({"prompt": "a ball"})
    with socket.create_connection(("127.0.0.1", cluster.http.base_url.port)) as connection:
        connection.sendall(
            f"POST /v1/videos/sync HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode()
        )
        job_id = gate.reached()["job"]
    cluster.ended(job_id, "cancelled")
    gate.lift()


def test_hung_work_is_killed_at_its_deadline(cluster, spare):
    hangs = cluster.faults.gate("block", segment=1, times=2)
    job_id = cluster.submit(model="spare")
    first, second = hangs.reached(1), hangs.reached(2)
    assert first["pid"] != second["pid"]
    assert "A step hung" in cluster.events(job_id, "attempt.ended")[0]["data"]["message"]
    cluster.cancel(job_id)
    assert cluster.output(cluster.submit(model="spare")) == cluster.reference()
    assert "did not stop within 2 s" in spare.log.read_text()
    cluster.ended(job_id, "cancelled")
