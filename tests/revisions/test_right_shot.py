"""A change reaches the shot that it means."""

import csv
import io

from tests.support.studio import FINAL, rows_of


def numbered(*places):
    return [{"name": str(number), "prompt": f"a ball in the {place}"} for number, place in enumerate(places, start=1)]


def test_in_the_command_a_name_comes_before_a_position(studio):
    batch = studio.finished(rows_of("1", "2", "2A", "3"), takes=2)
    before = batch.ids
    picked = studio.run("pick", batch.id, "3=2")
    assert batch.ids == [*before[:3], batch.takes(4)[1]["id"]]
    assert "shot #4 (3)" in picked.stderr
    studio.run("redo", batch.id, "--shots", "3", "--set", "steps=8").check_returncode()
    assert batch.values("num_inference_steps") == [2, 2, 2, 8]
    studio.run("redo", batch.id, "--shots", "#3,1", "--set", "steps=4").check_returncode()
    assert batch.values("num_inference_steps") == [4, 2, 4, 8]


def test_the_name_of_a_shot_that_is_set_aside_is_not_taken_for_a_position(studio):
    batch = studio.finished(rows := rows_of("1", "2", "3"))
    batch.update([rows[0], rows[2]])
    refused = studio.run("redo", batch.id, "--shots", "2", "--set", "steps=8")
    assert (refused.returncode, "set aside" in refused.stderr) == (1, True)
    assert batch.values("num_inference_steps") == [2, 2]


def test_a_shots_id_outlasts_a_new_order(studio):
    batch = studio.finished(rows := rows_of("den", "wood", "hill"))
    den, *_ = ids = batch.values("shot_id")
    batch.update(rows[::-1])
    assert batch.redo(den, prompt="a new den")["renewed_shots"] == [3]
    assert (batch.values("shot_id"), batch.values("prompt")[2]) == (ids[::-1], "a new den")
    manifest = studio.http.get(f"/v1{batch.path}/manifest").content.decode("utf-8-sig")
    assert [row["shot_id"] for row in csv.DictReader(io.StringIO(manifest))] == ids[::-1]


def test_an_id_is_never_used_again_and_no_other_batch_takes_it(studio):
    batch, other = studio.finished(rows_of("den", "wood")), studio.finished(rows_of("den", "wood"))
    old = batch.values("shot_id")
    batch.update(rows_of("den"))
    batch.update(rows_of("den", "hill"))
    assert batch.values("shot_id")[1] not in old
    for path, shot in ((batch.path, old[1]), (other.path, old[0])):
        assert studio.refusal("POST", f"{path}/redo", shots=[shot])["param"] == "shots"


def test_an_insert_with_a_renumbering_renders_only_the_new_row(studio):
    batch = studio.finished(numbered("den", "wood", "hill"), takes=2)
    batch.pick(2, 2)
    batch.redo(**FINAL)
    finals = batch.finish().ids
    assert batch.update(numbered("den", "lake", "wood", "hill"), takes=2)["renewed_shots"] == [2]
    assert [each for each in batch.ids if each in finals] == finals
    assert batch.values("name") == ["1", "2", "3", "4"]


def test_a_change_that_was_confirmed_for_an_older_revision_is_refused(studio):
    batch = studio.finished(rows := rows_of("den", "wood"))
    seen = batch.update(rows[:1], dry_run=True)["revision"]
    batch.redo(2, **FINAL)
    assert studio.refusal("PUT", batch.path, {"revision": seen}, jobs=rows[:1])["code"] == "batch_changed"
    assert batch["total"] == 2
