"""Jobs that go on from other jobs, and storyboards."""

import numpy as np
import pytest

from tests.conftest import on_both_clusters
from tests.support.batches import QUICK, call, finished, refusal, still, submit, takes_of
from tests.support.cluster import UNSERVED
from tests.support.pictures import centres, decode

CHAIN = [{"name": "one"}, {"continues": "one"}, {"continues": "previous"}, {"name": "apart"}]


def started_from(cluster, job_id):
    return cluster.job(job_id)["input_reference"]["sha256"]


def sha256(cluster, job_id):
    return cluster.objects(job_id, "video")[0].sha256


@on_both_clusters
def test_a_job_waits_for_an_unfinished_one_and_then_renders_as_if_it_had_come_later(cluster):
    first, gate = cluster.hold("segment.uploaded", segment=1)
    waiting = cluster.job(cluster.submit(input_reference=first, num_frames=12))
    assert (waiting["status"], waiting["waits_for"], waiting["input_reference"]["sha256"]) == ("queued", [first], None)
    assert (waiting["wait_reason"], waiting["queue_position"]) == (f"It waits for {first}.", None)
    assert "no completed video" in refusal(cluster, "POST", "/videos", prompt="a", video_reference=first)
    gate.lift()
    output = cluster.output(waiting["id"])
    assert output == cluster.output(cluster.submit(input_reference=first, num_frames=12))
    assert started_from(cluster, waiting["id"]) == sha256(cluster, first)


@pytest.mark.parametrize(
    ("method", "path", "cause"), [("POST", "/cancel", "cancelled"), ("DELETE", "", "deleted|cancelled")]
)
def test_a_chain_fails_and_names_the_job_that_broke_it(cluster, method, path, cause):
    first = cluster.submit(model=UNSERVED)
    last = cluster.submit(input_reference=cluster.submit(input_reference=first))
    call(cluster, method, f"/videos/{first}{path}")
    error = cluster.ended(last, "failed")["error"]
    assert error["code"] == "need_failed"
    assert error["message"] in [f"It needs {first}, which was {word}." for word in cause.split("|")]
    assert "no completed video" in refusal(cluster, "POST", "/videos", prompt="a", input_reference=first)
    assert "Retry that job" in refusal(cluster, "POST", f"/videos/{last}/branch")


@on_both_clusters
def test_a_chain_does_not_hold_up_other_rows_and_a_retry_remakes_it_with_its_film(cluster):
    gate = cluster.faults.gate("assemble.segment")
    batch_id = submit(cluster, CHAIN, film={})
    shots = cluster.shots(batch_id)
    assert gate.reached()["job"] == shots[0]
    cluster.ended(shots[3])
    assert cluster.job(shots[1])["wait_reason"] == f"It waits for shot #1 (one, {shots[0]})."
    cluster.cancel(shots[0])
    gate.lift()
    broken = cluster.batch_ended(batch_id)
    assert (broken["counts"]["failed"], broken["film_status"]) == (2, "failed")
    cluster.steer(batch_id, "retry?cancelled=true")
    batch, shots = cluster.batch_ended(batch_id), cluster.shots(batch_id)
    assert (batch["counts"]["completed"], batch["film_status"], batch["film_out_of_date"]) == (4, "completed", False)
    assert [started_from(cluster, job) for job in shots[1:3]] == [sha256(cluster, job) for job in shots[:2]]


def test_a_pick_marks_the_chain_and_a_redo_remakes_it(cluster):
    batch_id = finished(cluster, [CHAIN[0] | {"takes": 2}, *CHAIN[1:]], film={})["id"]
    old = cluster.shots(batch_id)
    other = call(cluster, "POST", f"/videos/{takes_of(cluster, old[0])[1]['id']}/pick")["id"]
    batch = cluster.get(f"/v1/batches/{batch_id}")
    assert (batch["status"], batch["out_of_date_shots"], batch["film_out_of_date"]) == ("completed", [2, 3], True)
    assert [cluster.job(job)["out_of_date"] for job in [*old, batch["film_id"]]] == [False, True, True, False, True]
    assert call(cluster, "POST", f"/batches/{batch_id}/redo", shots=[2])["renewed_shots"] == [2, 3]
    assert cluster.batch_ended(batch_id)["out_of_date_shots"] == []
    assert started_from(cluster, cluster.shots(batch_id)[1]) == sha256(cluster, other)
    branch = call(cluster, "POST", f"/videos/{other}/branch", from_seconds=0, seed=9, replace=True)["id"]
    assert cluster.batch_ended(batch_id)["out_of_date_shots"] == []
    new = cluster.shots(batch_id)
    assert (new[0], new[3]) == (branch, old[3])
    assert [started_from(cluster, job) for job in new[1:3]] == [sha256(cluster, job) for job in new[:2]]


def test_a_waiting_shot_goes_on_from_the_take_that_is_picked_by_then_and_a_pause_holds_it(cluster):
    gate = cluster.faults.gate("assemble.segment")
    batch_id = submit(cluster, [{"takes": 2}, {"continues": "previous"}])
    first, second = cluster.shots(batch_id)
    assert gate.reached()["job"] == first
    other = cluster.ended(takes_of(cluster, first)[1]["id"])["id"]
    cluster.steer(batch_id, "pause")
    call(cluster, "POST", f"/videos/{other}/pick")
    assert cluster.job(second)["phase"] == "paused"
    cluster.steer(batch_id, "resume")
    cluster.ended(second)
    assert started_from(cluster, second) == sha256(cluster, other)


def test_a_storyboard_is_one_unbroken_video_through_its_stills(cluster):
    places = [(14, 14), (44, 20), (40, 48), (16, 40)]
    rows = [{"input_reference": still(*place), "prompt": "a red ball on a black background"} for place in places]
    del rows[-1]["prompt"]
    batch = finished(cluster, rows, defaults={"seconds": 1, "seed": 1}, storyboard=True, film={})
    shots = [cluster.job(job) for job in cluster.shots(batch["id"])]
    assert [(shot["num_frames"], cluster.events(shot["id"], "needs.met")) for shot in shots] == [(17, [])] * 3
    path = centres(decode(cluster.content(batch["film_id"])))
    assert len(path) == 49
    assert np.abs(path[::16] - places).max() < 4
    assert np.linalg.norm(np.diff(path, axis=0), axis=1).max() < 4.4
    assert cluster.run("download", batch["id"], "--join", "joined.mp4").returncode == 0
    assert np.array_equal(
        decode((cluster.folder / "joined.mp4").read_bytes()), decode(cluster.content(batch["film_id"]))
    )


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"jobs": [{"continues": "later"}, {"name": "later"}]}, "No earlier row is called 'later'"),
        ({"jobs": [{"continues": "previous"}]}, "The first row has no previous one"),
        ({"jobs": [{"name": "a"}, {"name": "a"}, {"continues": "a"}]}, "2 earlier rows are called 'a'"),
        ({"jobs": [{}, {"continues": "previous", "input_reference": still(9)}]}, "either from `input_reference`"),
        ({"jobs": [{"input_reference": still(9)}], "storyboard": True}, "two rows or more"),
        ({"jobs": [{"input_reference": still(9), "model": "wan2.2-5b"}] * 2, "storyboard": True}, "takes no end image"),
        ({"jobs": [{}, {}], "film": {"crossfade": 1.5}}, "Clip 1 lasts 1 s, so `crossfade` must be at most 1."),
        ({"jobs": [{}], "film": {"soundtrack": still(9)}}, "`soundtrack` must have sound"),
        ({"jobs": [{}], "film": {"size": "63x64"}}, "an even number"),
        ({"jobs": [{}], "film": {"fade": 1}}, "Unknown field `fade`"),
        ({"jobs": [{"takes": 51}]}, "`takes` must be a whole number from 1 to 50"),
        ({"jobs": [{}] * 500, "takes": 50}, "25000 jobs, sweeps and takes included"),
    ],
)
def test_a_bad_batch_is_refused_at_submit(cluster, fields, message):
    assert message in refusal(cluster, "POST", "/batches", defaults=QUICK, **fields)
