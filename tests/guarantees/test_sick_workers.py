"""Workers that cannot finish a job for a cause of their own. The full disks here are real."""

import sys
from contextlib import ExitStack

import httpx
import pytest

from jobs.cli.local.machine import accepts_connections
from tests.conftest import on_both_clusters
from tests.support.cluster import REQUEST, SHORT, UNSERVED
from tests.support.media import png
from tests.support.pictures import decode
from tests.support.process import LONGTAKE, Process, as_variables, clean_environment
from tests.support.servers import free_port
from tests.support.waiting import wait_for

MB = 1 << 20


def error_of(cluster, worker):
    return wait_for(lambda: cluster.view_of(worker)["error"], "the worker to say that it is sick")


def submit_with_input(cluster, size, **fields):
    files = {"input_reference": png().ljust(size, b"\0")}
    return cluster.http.post("/v1/videos", data=REQUEST | SHORT | fields, files=files).raise_for_status().json()["id"]


@pytest.mark.parametrize("what", ["bytes", "inodes"])
@on_both_clusters
def test_guarantee_14_a_sick_worker_takes_no_work(cluster, disk, what):
    sick = cluster.add_worker(UNSERVED, "demo", data_dir=disk.path)
    disk.fill(what)
    assert "Make room" in error_of(cluster, sick)
    held, gate = cluster.hold("block")
    queued, stranded = cluster.submit(**SHORT), cluster.submit(model=UNSERVED, **SHORT)
    assert "disk" in cluster.wait_job(stranded, lambda job: "disk" in (job["wait_reason"] or ""))["wait_reason"]
    assert (cluster.get("/v1/workers")["unserved_models"], cluster.view_of(sick)["models"]) == ([UNSERVED], [])
    gate.lift()
    assert [cluster.ended(job_id)["attempts"] for job_id in (held, queued)] == [1, 1]
    assert not list(disk.path.glob("scratch/*/*/*"))
    disk.empty()
    assert (cluster.ended(stranded)["attempts"], cluster.view_of(sick)["error"]) == (1, None)


@on_both_clusters
def test_a_worker_that_starts_on_a_full_disk_says_so_and_waits(cluster, disk):
    disk.fill("inodes")
    assert "Make room" in error_of(cluster, cluster.add_worker(UNSERVED, data_dir=disk.path))
    disk.empty()
    cluster.ended(cluster.submit(model=UNSERVED, **SHORT))


@on_both_clusters
def test_an_input_that_is_larger_than_the_disk_waits_for_a_larger_one(cluster, disk):
    cluster.add_worker(UNSERVED, data_dir=disk.path, max_crashes=1)
    disk.fill(leave=3 * MB)
    loads = cluster.faults.log("load")
    large = submit_with_input(cluster, 4 * MB, model=UNSERVED, priority="high")
    assert "needs 4.2 MB" in cluster.wait_job(large, lambda job: "needs" in (job["wait_reason"] or ""))["wait_reason"]
    assert loads.hits == []
    # These take longer than the large job backs off, so it would have been given to this worker again.
    for _ in range(3):
        cluster.ended(cluster.submit(model=UNSERVED))
    assert cluster.job(large)["attempts"] == 1
    cluster.add_worker(UNSERVED)
    assert cluster.ended(large)["attempts"] == 2


@on_both_clusters
def test_a_disk_that_fills_up_under_an_input_costs_no_crash(cluster, disk):
    cluster.add_worker(UNSERVED, data_dir=disk.path, max_crashes=1)
    gate = cluster.faults.gate("load")
    # Only the last bytes do not fit. They wait in the file's buffer, and fail again when the file is closed.
    job_id = submit_with_input(cluster, 2 * MB + 100, model=UNSERVED)
    gate.reached()
    disk.fill(leave=2 * MB)
    gate.lift()
    wait_for(lambda: cluster.events(job_id)[2:], "the attempt to end")
    disk.empty()
    assert (cluster.ended(job_id)["error"], set(cluster.reasons(job_id))) == (None, {"service_unavailable"})


@on_both_clusters
def test_a_disk_that_fills_up_under_an_assembly_spoils_no_video(cluster, disk):
    cluster.control.kill()
    control = cluster.role("worker", "--control", data_dir=disk.path, max_crashes=1).start()
    job_id, gate = cluster.hold("assemble.segment", segment=3)
    disk.fill()
    gate.lift()
    error_of(cluster, control)
    cluster.wait_job(job_id, lambda job: "No control worker can take a job" in (job["wait_reason"] or ""))
    disk.empty()
    assert cluster.output(job_id) == cluster.reference()
    assert set(cluster.reasons(job_id)) == {"service_unavailable"}


@on_both_clusters
def test_a_worker_without_inodes_obeys_a_cancel_and_sigterm(cluster, disk):
    worker = cluster.add_worker(UNSERVED, data_dir=disk.path)
    cluster.faults.add("computed", "slow", 0.5, times=None)

    def render_without_inodes():
        disk.empty()
        job_id = cluster.submit(model=UNSERVED, num_inference_steps=200)
        cluster.wait_job(job_id, lambda job: job["step"])
        disk.fill("inodes")
        return job_id

    ended = cluster.faults.log("attempt.ended")
    cluster.cancel(render_without_inodes())
    ended.reached()
    job_id = render_without_inodes()
    worker.popen.terminate()
    # This is well inside the parent's own deadline of 60 s.
    assert (worker.popen.wait(40), cluster.reasons(job_id)) == (0, ["yield"])


@on_both_clusters
def test_an_api_with_a_full_disk_says_so_and_takes_small_requests(cluster, disk):
    finished, port = cluster.ended(cluster.submit())["id"], free_port()
    cluster.role("api", "--port", port, data_dir=disk.path).start()
    wait_for(lambda: accepts_connections(port))
    with httpx.Client(base_url=f"http://127.0.0.1:{port}", trust_env=False, timeout=60) as api:
        for what, leave in (("bytes", 4096), ("inodes", 0)):
            disk.fill(what, leave)
            replies = [
                api.post("/v1/files", files={"file": png().ljust(5000, b"\0")}),
                api.post("/v1/videos", json=REQUEST | {"prompt": "x" * MB}),
                api.get(f"/v1/videos/{finished}/content?variant=partial"),
                api.get("/readyz"),
            ]
            assert [(reply.status_code, "API's disk" in reply.text) for reply in replies] == [(503, True)] * 4
            assert api.post("/v1/videos", json=REQUEST | SHORT).is_success
            disk.empty()
        assert len(decode(api.get(f"/v1/videos/{finished}/content?variant=partial").content)) == 53


@pytest.mark.parametrize(("what", "restart"), [("bytes", False), pytest.param("inodes", True, marks=pytest.mark.slow)])
def test_the_local_stack_deletes_a_job_on_a_full_disk(disk, tmp_path, what, restart):
    port, environment = free_port(), clean_environment() | as_variables({"data_dir": disk.inside})
    command = [*disk.enter, sys.executable, LONGTAKE, "up", "--workers=0", "--port", port]
    stack = Process(command, tmp_path / "up.log", env=environment)
    with httpx.Client(base_url=f"http://127.0.0.1:{port}", trust_env=False, timeout=60) as api, ExitStack() as ending:

        def start():
            stack.start()
            wait_for(lambda: not stack.alive or (disk.path / "stack.json").exists(), "the stack")
            assert stack.alive, stack.log.read_text()

        ending.callback(stack.kill)
        start()
        files = {"input_reference": png().ljust(8 * MB, b"\0")}
        job_id = api.post("/v1/videos", data=REQUEST, files=files).json()["id"]
        if restart:
            stack.popen.terminate()
            stack.popen.wait(60)
            for each in ("bytes", "inodes"):
                disk.fill(each)
            start()
        disk.fill(what)
        # SQLite reuses the room in its log, so the disk is full for it only once that has run out.
        wait_for(lambda: restart or api.post("/v1/videos", json=REQUEST).status_code == 503, "a full database")
        reply = api.delete(f"/v1/videos/{job_id}")
        assert (reply.status_code, list(disk.path.glob("objects/*/v1/inputs/*/*"))) == (200, []), reply.text
        assert api.post("/v1/videos", json=REQUEST).is_success


@on_both_clusters
def test_a_worker_that_cannot_use_the_storage_takes_no_work(cluster, tmp_path):
    worker = cluster.add_worker(UNSERVED, storage_url=tmp_path.as_uri())
    assert "not this installation's" in error_of(cluster, worker)
    job = cluster.wait_job(cluster.submit(model=UNSERVED), lambda job: "storage" in (job["wait_reason"] or ""))
    assert job["attempts"] == 0


@on_both_clusters
def test_a_worker_that_no_longer_reads_its_inbox_serves_no_model(cluster):
    with cluster.inbox_cancelled(cluster.worker):
        assert "add_consumer" in error_of(cluster, cluster.worker)
        job_id = cluster.submit(**SHORT)
        assert cluster.get("/v1/workers")["unserved_models"] == ["demo"]
    cluster.ended(job_id)


@on_both_clusters
def test_a_job_that_no_worker_serves_names_the_command_that_starts_one(cluster):
    job_id = cluster.submit(model=UNSERVED, **SHORT)
    cluster.wait_job(job_id, lambda job: f"longtake worker --model {UNSERVED}" in (job["wait_reason"] or ""))
    _, gate = cluster.hold("block")
    cluster.wait_job(cluster.submit(**SHORT), lambda job: job["wait_reason"] is None)
    gate.lift()
