"""Slow stores, hanging writes, and what is left when a job is over."""

import random
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import pytest

from jobs import faults
from jobs.attempt.writer import MAX_UNFINISHED
from jobs.errors import ServiceError
from jobs.ledger.jobs import queries
from jobs.runtime.collect import find_unnamed
from jobs.storage import open_store
from jobs.storage.keys import job_prefix
from jobs.stored import Kind
from tests.support import ledger
from tests.support.cluster import SHORT, UNSERVED
from tests.support.proxy import Proxy
from tests.support.servers import free_port
from tests.support.waiting import wait_for


def test_guarantee_10_everything_is_bounded(cluster):
    """A write that never ends: the renderer is held back, and SIGTERM still ends the worker."""
    hang, blocks = cluster.faults.gate("upload", segment=0), cluster.faults.log("block")
    job_id = cluster.submit(num_frames=200)
    wait_for(lambda: any('"waiting"' in path.read_text() for path in cluster.flag_files("*.activity")))
    cluster.faults.log("heartbeat").reached(2)
    # A checkpoint is a write too, so a slow machine is held back in an earlier segment.
    assert max(hit["segment"] for hit in blocks.hits) <= MAX_UNFINISHED
    cluster.worker.popen.terminate()
    # Well inside the parent's own deadline of 60 s, so it is the flush that gave up.
    assert cluster.worker.popen.wait(40) == 0
    assert (cluster.reasons(job_id), len(hang.hits)) == (["yield"], 1)


def test_guarantee_09_no_payload_is_lost_for_being_large_or_slow(cluster):
    """One upload is delayed past the timeout and all of boto3's retries, and arrives after the later ones."""
    with Proxy(cluster.s3.port, hold=b"carry-000001", hold_count=3) as proxy:
        worker = cluster.role("worker", f"--model={UNSERVED}", storage_timeout_seconds=1)
        worker.options["env"]["AWS_ENDPOINT_URL"] = proxy.url
        worker.start()
        job_id = cluster.submit(model=UNSERVED)
        assert cluster.output(job_id) == cluster.reference()
        proxy.release.set()
        wait_for(lambda: b"".join(proxy.late_replies).count(b"200 OK") == 3, "the late uploads")
    for item in cluster.objects(job_id, Kind.CARRY) + cluster.objects(job_id, Kind.SEGMENT):
        assert len(b"".join(cluster.services.store.read(item))) == item.size
    assert cluster.job(job_id)["attempts"] == 1


def test_a_transfer_that_moves_may_take_longer_than_the_timeout(s3, monkeypatch):
    data = random.Random(0).randbytes(15 << 20)
    with Proxy(s3.port, pause=0.02) as proxy:  # Over 2.5 s each way.
        for name, value in (s3.environment | {"AWS_ENDPOINT_URL": proxy.url}).items():
            monkeypatch.setenv(name, value)
        store = open_store(s3.new_url(), timeout_seconds=2)
        assert b"".join(store.read(store.write("a/b", [data]))) == data


def test_guarantee_12_nothing_is_left_behind(cluster):
    cancelled, gate = cluster.hold("segment.uploaded", segment=1)
    cluster.cancel(cancelled)
    gate.lift()
    running, gate = cluster.hold("segment.uploaded", segment=1)
    uncommitted = cluster.stored_keys(running)
    foreign = cluster.services.store.write("another-installation/v1/job/token/segment.mp4", [b"x"])

    def named(job_id):
        return {item.key for kind in Kind for item in cluster.objects(job_id, kind)}

    assert cluster.stored_keys(cancelled) > named(cancelled)
    cluster.collect()
    assert cluster.stored_keys(cancelled) == named(cancelled) != set()
    assert cluster.stored_keys(running) == uncommitted > named(running)
    assert b"".join(cluster.services.store.read(foreign)) == b"x"
    gate.lift()
    assert cluster.output(running) == cluster.reference()
    of_no_job = {"usage", "load", "previews", "setbacks", "downloaded"}
    wait_for(lambda: {path.name for path in cluster.flag_files("*")} <= of_no_job, "the workers' folders to be empty")


def leave_an_orphan(cluster):
    """Writes what an attempt that has ended would have left behind."""
    job_id = cluster.ended(cluster.submit(**SHORT))["id"]
    return cluster.services.store.write(f"{cluster.objects(job_id, Kind.SEGMENT)[0].key}.part", [b"x"])


def test_collection_spares_young_objects(cluster, monkeypatch):
    orphan = leave_an_orphan(cluster)
    monkeypatch.setattr(cluster.services.settings, "collect_grace_seconds", 3600)
    cluster.collect()
    assert orphan.key in cluster.stored_keys()


def test_a_job_that_ends_during_a_collection_keeps_its_objects(cluster, monkeypatch):
    job_id, gate = cluster.hold("video.uploaded")
    checking, go_on = Event(), Event()
    monkeypatch.setattr(faults, "handler", lambda *_: (checking.set(), go_on.wait(60)))
    with ThreadPoolExecutor() as pool:
        found = pool.submit(list, find_unnamed(cluster.services, job_prefix(cluster.services.installation, job_id)))
        assert checking.wait(60)
        gate.lift()
        cluster.ended(job_id)
        go_on.set()
    assert (found.result(), cluster.output(job_id)) == ([[]], cluster.reference())


def test_beat_starts_collections(cluster):
    orphan = leave_an_orphan(cluster)
    cluster.role("beat", collect_seconds=1).start()
    wait_for(lambda: orphan.key not in cluster.stored_keys(), "the collection")


def test_deleting_a_running_job_stops_it_and_leaves_nothing(cluster):
    job_id, gate = cluster.hold("segment.uploaded", segment=1)
    ended = cluster.faults.log("attempt.ended", job=job_id)
    assert cluster.http.delete(f"/v1/videos/{job_id}").json()["deleted"]
    ended.reached()
    gate.lift()
    assert cluster.stored_keys(job_id) == set()
    assert cluster.output(cluster.submit()) == cluster.reference()


def test_a_write_that_always_hangs_fails_its_job_in_the_end_and_an_outage_never_does(s3, db, monkeypatch):
    def error_of_a_write(url):
        for name, value in (s3.environment | {"AWS_ENDPOINT_URL": url}).items():
            monkeypatch.setenv(name, value)
        with pytest.raises(ServiceError) as raised:
            open_store("s3://bucket/prefix", timeout_seconds=0.2).write("a/carry", [b"x"])
        return raised.value

    with Proxy(s3.port, hold=b"carry", hold_count=10) as proxy:
        hang = error_of_a_write(proxy.url)
    outage, job = error_of_a_write(f"http://127.0.0.1:{free_port()}"), ledger.submit(db)
    for error in [outage] * 10 + [hang] * 4:
        ledger.end_with(db, ledger.start(db, job), error)
    ledger.commit(db, token := ledger.start(db, job), 0)
    for _ in range(5):
        assert ledger.end_with(db, token, hang)
        token = ledger.start(db, job)
    ledger.end_with(db, token, hang)
    job = queries.find_job(db, job.id)
    assert (job.error_code, "5 attempts in a row hung" in job.error_message) == ("service_hangs", True)
