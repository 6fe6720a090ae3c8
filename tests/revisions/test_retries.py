"""A retry goes on with what the batch asks for now."""

import csv
import hashlib

import pytest

from tests.support import stand_in
from tests.support.studio import DRAFT, Studio, rows_of

ROWS = rows_of("den", "wood")


def cancelled_after_first_takes(studio):
    batch = studio.submit(ROWS, takes=3)
    for job_id in batch.ids:
        stand_in.finish(studio.services, job_id)
    batch.cancel()
    return batch


def test_cancelled_spare_takes_are_offered_and_retried_once(studio):
    batch = cancelled_after_first_takes(studio)
    picked = batch.ids
    assert batch["to_retry"] == {"failed": 0, "cancelled": 4}
    batch.retry()
    batch.retry()
    assert (batch.finish().ids, batch["take_counts"]["completed"], batch["to_retry"]["cancelled"]) == (picked, 4, 0)


def test_the_retry_of_one_take_stays_with_its_shot(studio):
    batch = cancelled_after_first_takes(studio)
    picked, lost = batch.ids, batch.takes(2)[1]
    retry = studio.call("POST", f"/videos/{lost['id']}/branch")
    assert (retry["batch_id"], retry["batch_position"], retry["seed"]) == (batch.id, 2, lost["seed"])
    assert (batch.ids, batch["to_retry"]["cancelled"]) == (picked, 3)
    for fields in ({"replace": False}, {"prompt": "another ball"}):
        assert studio.call("POST", f"/videos/{lost['id']}/branch", **fields)["batch_id"] is None


@pytest.mark.parametrize("names", [("wood",), ("hill", "den", "wood")])
def test_a_film_that_is_retried_after_an_update_has_the_new_shots(studio, names):
    batch = studio.submit(ROWS, film={})
    batch.cancel()
    batch.update(rows_of(*names))
    batch.retry()
    film = studio.job(batch.finish()["film_id"])
    assert (film["status"], film["film"]["clips"], batch["film_out_of_date"]) == ("completed", len(names), False)


def test_takes_that_were_retried_do_not_count_against_max_queued(studio):
    key = studio.call("POST", "/keys", owner="small")["key"]
    studio.call("PATCH", "/owners/small", max_queued=2)
    http = type(studio.http)(base_url=studio.http.base_url, headers={"Authorization": f"Bearer {key}"}, trust_env=False)
    with http:
        batch = Studio(http, studio.services, studio.folder).submit(ROWS)
        for _ in range(3):
            batch.cancel()
            assert batch.retry()["counts"]["queued"] == 2


@pytest.mark.parametrize("way", ["flag for the batch", "flag for the take", "sheet"])
def test_a_take_that_hit_its_limit_goes_on_with_a_higher_one(studio, way):
    batch = studio.submit(rows_of("den", max_gpu_seconds=1))
    stand_in.fail(studio.services, lost := batch.ids[0], "time_limit")
    if way == "sheet":
        batch.update(rows_of("den", max_gpu_seconds=60))
    else:
        target = [batch.id] if "batch" in way else [lost, "--detach"]
        studio.run("retry", *target, "--max-gpu-seconds", 60).check_returncode()
    (job,) = batch.jobs
    assert (job["status"], job["max_gpu_seconds"], job["segments_done"]) == ("queued", 60, 1)


def test_a_redo_that_would_wait_for_its_own_chain_is_refused(studio):
    batch = studio.submit(rows_of("den", "wood", "hill"), defaults=DRAFT | {"continues": "previous"})
    before = batch.ids
    refusal = studio.refusal("POST", f"{batch.path}/redo", shots=[1], set={"input_reference": before[2]})
    assert (refusal["param"], batch.ids) == ("input_reference", before)
    assert batch.finish()["counts"]["completed"] == 3


def test_a_download_fails_when_a_shot_has_and_its_manifest_has_checksums(studio):
    batch = studio.submit(rows_of("hall", "yard"))
    stand_in.finish(studio.services, batch.ids[0])
    assert studio.run("download", batch.id, "-o", batch.id).returncode == 0
    stand_in.fail(studio.services, batch.ids[1])
    result = studio.run("download", batch.id, "-o", batch.id)
    assert (result.returncode, "1 failed" in result.stderr) == (1, True)
    with (studio.folder / batch.id / "manifest.csv").open(encoding="utf-8-sig") as file:
        digests = [row["sha256"] for row in csv.DictReader(file)]
    assert digests == [hashlib.sha256((studio.folder / batch.id / "hall.mp4").read_bytes()).hexdigest(), ""]


def test_a_flag_for_one_value_is_refused_when_it_is_given_twice(studio):
    for name in ("a.txt", "a.wav", "b.wav"):
        (studio.folder / name).write_text("a ball")
    result = studio.run("submit", "a.txt", "--film", "--soundtrack", "a.wav", "--soundtrack", "b.wav")
    assert (result.returncode, "--soundtrack is given 2 times" in result.stderr) == (1, True)


def test_a_film_that_cannot_be_made_again_keeps_no_shot_from_its_retry(studio):
    den, wood = rows_of("den", "wood")
    batch = studio.submit([den | {"seconds": 4, "to_seconds": 3}, wood], film={})
    stand_in.fail(studio.services, batch.ids[1])
    batch.finish().redo(1, seconds=2)
    retried = batch.finish().retry()
    assert (retried["renewed_shots"], retried["warnings"][0].startswith("No film is on order.")) == ([2], True)
