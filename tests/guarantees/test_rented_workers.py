"""An idle or broken worker stops costing money. Local processes stand for rented machines."""

import json
import os
import signal
import time
from contextlib import suppress

import psutil
import pytest

from jobs.ledger.fleet.speeds import record_speed
from jobs.ledger.owners.usage import IDLE
from tests.support.cluster import SHORT, UNSERVED
from tests.support.process import LONGTAKE
from tests.support.servers import free_port
from tests.support.waiting import wait_for

QUICKLY = {"service_retry_seconds": 2, "stop_seconds": 2, "storage_timeout_seconds": 1}


def rent(cluster, model=UNSERVED, idle_seconds=1, **settings):
    return cluster.role("worker", "--model", model, "--exit-when-idle", idle_seconds, **QUICKLY | settings).start()


def leaves(worker, cause):
    family = worker.family()
    assert (worker.popen.wait(60), cause in worker.log.read_text()) == (0, True)
    wait_for(lambda: not any(map(is_running, family)), "its processes to end")


def is_running(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE


@pytest.mark.parametrize("service", ["database", "broker", "storage"])
def test_it_leaves_if_it_has_never_reached_a_service(cluster, service):
    nowhere = f"127.0.0.1:{free_port()}"
    broken = {
        "database": {"database_url": f"postgresql://nobody@{nowhere}/none"},
        "broker": {"redis_url": f"redis://{nowhere}/0"},
        "storage": {"storage_url": "s3://no-such-bucket/none"},
    }
    job_id = cluster.submit(model=UNSERVED, **SHORT)
    leaves(rent(cluster, **broken[service]), "Leaving")
    assert cluster.job(job_id)["completed_at"] is None


@pytest.mark.parametrize("server", ["postgres", "redis", "s3"])
def test_it_leaves_if_a_service_fails_under_its_jobs(cluster, server):
    gate, failing = cluster.faults.gate("block"), getattr(cluster, server)
    job_ids = [cluster.submit(model=UNSERVED, **SHORT) for _ in range(2)]
    worker = rent(cluster)
    gate.reached()
    # PostgreSQL's backends are not in its process group, so they would not freeze with it.
    (failing.kill if server == "postgres" else failing.freeze)()
    gate.lift()
    leaves(worker, "It has not been able to work")
    failing.heal()
    assert cluster.wait_job(job_ids[1], bool)["completed_at"] is None


def test_it_leaves_if_every_job_crashes_on_it(cluster):
    cluster.faults.add("block", "fail", "CUDA error: an illegal memory access", times=None)
    job_ids = [cluster.submit(model=UNSERVED, **SHORT) for _ in range(5)]
    leaves(rent(cluster, idle_seconds=600, max_crashes=1), "It could not go on")
    assert cluster.job(job_ids[-1])["status"] == "queued"


def test_it_leaves_if_the_download_fails(cluster):
    leaves(rent(cluster, "ltx"), "Leaving, because it cannot work")


def test_it_stays_while_jobs_wait_for_it_although_none_reaches_it_in_time(cluster):
    late = cluster.faults.add("worker.checked", "gate", times=None)
    job_id, worker = cluster.submit(model=UNSERVED, **SHORT), rent(cluster, service_retry_seconds=300)
    held_at = wait_for(lambda: [hit["at"] for hit in late.hits if hit["pid"] == worker.pid], "its first report")[0]
    wait_for(lambda: time.time() > held_at + 3, "its limit to pass")
    late.lift()
    cluster.ended(job_id)
    leaves(worker, "No job has come")


def test_it_gives_its_job_back_and_leaves_when_its_share_of_the_budget_is_used(cluster):
    cluster.faults.add("block", "slow", 0.2, times=None)
    job_id = cluster.submit(model=UNSERVED, num_inference_steps=200)
    leaves(rent(cluster, idle_seconds=600, leave_at=time.time() + 8), "Its share of the budget is used")
    assert cluster.job(job_id)["completed_at"] is None


def test_a_price_gives_a_cost_to_a_job_a_batch_a_dry_run_and_the_idle_time(cluster):
    batch_id = cluster.submit_batch([{"model": UNSERVED}])
    leaves(rent(cluster, idle_seconds=2, price_per_hour=3600), "No job has come")
    job = cluster.ended(*cluster.shots(batch_id))
    assert job["cost"] == cluster.batch_ended(batch_id)["cost"] == pytest.approx(job["gpu_seconds"], abs=0.01)
    request = {"jobs": [{"prompt": "a ball", "model": UNSERVED}], "dry_run": True}
    preview = cluster.http.post("/v1/batches", json=request).json()
    assert preview["cost"] == pytest.approx(3600 * preview["gpu_hours"], abs=1e-5)
    rows = {row["model"]: row for row in json.loads(cluster.run("usage", "--group-by=model", "--json").stdout)}
    assert rows[IDLE]["cost"] == pytest.approx(rows[IDLE]["idle_seconds"], abs=0.01) and rows[IDLE]["cost"] > 2
    assert (rows[UNSERVED]["cost"], rows["demo"]["cost"]) == (pytest.approx(job["cost"]), None)


def test_a_backlog_starts_machines_up_to_the_limit_and_all_are_gone_after_it(cluster, tmp_path):
    def machines():
        (row,) = cluster.get("/v1/demand", model=UNSERVED)["data"]
        return {machine["name"]: machine["has_rendered"] for machine in row["machines"]}

    def started():
        return [int(pid) for pid in pids.read_text().split()]

    def start_fleet():
        start = f'echo $$ >> {pids}; exec {LONGTAKE} worker --model "$MODEL" --exit-when-idle 2'
        return cluster.role("fleet", "--model", UNSERVED, "--max", 2, "--start", start, server=cluster.url).start()

    (pids := tmp_path / "pids").touch()
    record_speed(cluster.services.db, UNSERVED, 1e6)
    gate = cluster.faults.add("block", "gate", times=None, segment=2)
    batch_id = cluster.submit_batch([{"model": UNSERVED, "num_inference_steps": 2}] * 6)
    assert 'longtake_workers_wanted{model="unserved"} 6.0' in cluster.http.get("/metrics").text
    fleet = start_fleet()
    try:
        wait_for(lambda: len(started()) == 2, "two machines")
        fleet.kill()
        fleet = start_fleet()
        first = wait_for(lambda: sum((found := machines()).values()) == 2 and found, "both to render")
        assert len(started()) == 2
        assert "Another `longtake fleet`" in cluster.run("fleet", "--model", UNSERVED, "--max=9", "--start=:").stderr

        os.killpg(started()[0], signal.SIGKILL)
        wait_for(lambda: len(started()) == 3 and len(machines().keys() - first) == 1, "a replacement")
        gate.lift()
        assert cluster.batch_ended(batch_id)["counts"]["completed"] == 6
        wait_for(lambda: fleet.log.read_text().endswith("0 wanted, 0 live, 0 starting.\n"), "all to leave")
        wait_for(lambda: not any(psutil.pid_exists(pid) and is_running(psutil.Process(pid)) for pid in started()))
        assert len(started()) == 3
    finally:
        fleet.kill()
        for pid in started():
            with suppress(ProcessLookupError):
                os.killpg(pid, signal.SIGKILL)
