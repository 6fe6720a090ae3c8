"""What is done for speed must keep the guarantees: a job's last write beside the next job, compile, a step cache."""

import os
import shutil
import signal

import pytest

from tests.conftest import needing_programs
from tests.support.process import Process
from tests.support.programs import MissingProgram
from tests.support.waiting import wait_for


def hold_the_last_write(cluster):
    """Returns the job and its gate, once the device has gone on to another job, which is held too."""
    job_id, write = cluster.hold("segment.write", segment=3)
    return job_id, write, *cluster.hold("block", segment=1)


def test_the_next_job_starts_beside_the_last_write_but_only_one_does(cluster):
    first, write, second, block = hold_the_last_write(cluster)
    assert cluster.job(first)["segments_done"] == 3
    other_write, third = cluster.faults.gate("segment.write", segment=3), cluster.submit()
    block.lift()
    other_write.reached()
    cluster.faults.log("heartbeat", job=first).reached(8)  # Longer than a lease.
    assert cluster.job(third)["status"] == "queued"
    write.lift()
    other_write.lift()
    assert [cluster.output(job_id) for job_id in (first, second, third)] == [cluster.reference()] * 3
    assert cluster.reasons(first) == []


def test_a_last_write_that_fails_or_is_cancelled_leaves_the_next_job_alone(cluster):
    for cancelled in (True, False):
        first, write, second, block = hold_the_last_write(cluster)
        ended = cluster.faults.log("attempt.ended", job=first)
        if cancelled:
            cluster.cancel(first)
        else:
            cluster.faults.add("upload", "fail", "a bug", job=first)
            write.lift()
        ended.reached()
        write.lift()
        block.lift()
        assert (cluster.output(second), cluster.reasons(second)) == (cluster.reference(), [])
        cluster.ended(first, "cancelled" if cancelled else "completed")


def test_a_last_write_that_hangs_costs_the_next_job_nothing(cluster, spare):
    write = cluster.faults.gate("segment.write", segment=3)
    first = cluster.submit(model="spare")
    write.reached()
    # The next job is on the device, and shows life, when the first one's deadline passes.
    slow = cluster.faults.add("computed", "slow", 0.5, times=None)
    second = cluster.submit(model="spare")
    wait_for(lambda: cluster.reasons(first), "the watchdog to give the last write up")
    assert cluster.job(second)["phase"] == "rendering"
    slow.lift()
    assert cluster.output(first) == cluster.output(second) == cluster.reference()
    assert (cluster.reasons(first), cluster.reasons(second)) == (["service_unavailable"], [])
    assert {hit["pid"] for hit in slow.hits} == {write.reached()["pid"]}


def test_the_log_lines_of_a_last_write_carry_its_own_jobs_id(cluster):
    first, write, second, _ = hold_the_last_write(cluster)
    cluster.faults.add("upload", "fail", "the first job's bug", job=first)
    write.lift()
    wait_for(lambda: cluster.reasons(first))
    lines = cluster.worker.log.read_text().splitlines()
    (line,) = [line for line in lines if "WARNING]" in line and "the first job's bug" in line]
    assert (first in line, second in line) == (True, False)


def test_another_model_is_loaded_only_after_the_last_write(cluster):
    first, write = cluster.hold("segment.write", segment=3)
    loads, second = cluster.faults.log("load"), cluster.submit(model="tiny-ltx", num_frames=1)
    cluster.faults.log("heartbeat", job=second).reached(2)
    assert loads.hits == []
    write.lift()
    cluster.ended(first)
    cluster.ended(second)


def test_a_crash_loses_neither_job_and_sigterm_waits_for_the_last_write(cluster):
    first, _, second, block = hold_the_last_write(cluster)
    os.kill(block.reached()["pid"], signal.SIGKILL)
    assert cluster.output(first) == cluster.output(second) == cluster.reference()
    assert cluster.reasons(first) == cluster.reasons(second) == ["crash"]

    job_id, write = cluster.hold("segment.write", segment=3)
    token = cluster.token(job_id)
    wait_for(lambda: f"{token}] succeeded" in cluster.worker.log.read_text(), "its task to return")
    os.kill(write.reached()["pid"], signal.SIGTERM)  # To the child alone, which must still end the worker.
    cluster.faults.log("heartbeat", job=job_id).reached(3)
    write.lift()
    assert cluster.worker.popen.wait(60) == 0
    assert (cluster.output(job_id), cluster.reasons(job_id)) == (cluster.reference(), [])


def test_with_a_step_cache_a_segment_starts_over_and_ends_the_same(cluster, spare):
    logged_before = len(spare.log.read_text())
    expected = cluster.output(cluster.submit(model="cached"))
    assert expected != cluster.reference()
    gate = cluster.faults.gate("block", segment=1, step=5)
    job_id = cluster.submit(model="cached")
    gate.reached()
    computed, urgent = cluster.faults.log("computed", job=job_id), cluster.submit(model="cached", priority="high")
    cluster.wait_until_told(cluster.token(job_id), "yield")
    gate.lift()
    assert cluster.output(urgent) == cluster.output(job_id) == expected
    assert (computed.hits[0]["segment"], computed.hits[0]["step"]) == (1, 0)
    assert "Traceback" not in spare.log.read_text()[logged_before:]


@pytest.mark.slow
@pytest.mark.timeout(600)
def test_compiled_blocks_cancel_resume_and_are_not_compiled_again_by_the_next_process(cluster, monkeypatch):
    with needing_programs():
        if not shutil.which("g++") and not shutil.which("clang++"):
            raise MissingProgram("no C++ compiler, which torch.compile needs")
    # Torch reads the place for its kernels when it is imported, so this worker cannot be a warm one.
    monkeypatch.setattr(cluster, "launcher", Process)
    cluster.add_worker("compiled", checkpoint_seconds=0.000001, stop_seconds=2)
    loads, compiling = cluster.faults.log("load", model="compiled"), cluster.faults.gate("compiling")
    cancelled = cluster.submit(model="compiled")
    wait_for(lambda: compiling.hits, "the self-test to compile", seconds=400)
    cluster.cancel(cancelled)
    # Far longer than the grace for a stop, which must not cut a compile short.
    cluster.output(cluster.submit(num_frames=200))
    compiling.lift()
    expected = cluster.output(cluster.submit(model="compiled"))
    assert (len(loads.hits), cluster.ended(cancelled, "cancelled")["segments_done"]) == (1, 0)

    def kernels():
        return {path: path.stat().st_mtime for path in cluster.services.settings.data_dir.glob("compiled/**/*.so")}

    before, saved = kernels(), cluster.faults.log("checkpoint.committed", segment=1)
    gate = cluster.faults.gate("computed", segment=1, step=5)
    job_id = cluster.submit(model="compiled")
    saved.reached(5)
    computed = cluster.faults.log("computed")
    os.kill(gate.reached()["pid"], signal.SIGKILL)
    assert cluster.output(job_id) == expected
    assert (computed.hits[0]["segment"], computed.hits[0]["step"]) == (1, 5)
    assert kernels() == before != {}
