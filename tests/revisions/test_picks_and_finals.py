"""No ordinary step loses a pick or a final."""

import io
import os
import pty
import subprocess
import zipfile

import pytest

from tests.support import stand_in
from tests.support.studio import FINAL, rows_of

ROWS = rows_of("den", "wood", "hill")


@pytest.fixture
def approved(studio):
    """Three shots with two drafts each. The second drafts are picked, and rendered again as finals."""
    batch = studio.finished(ROWS, takes=2)
    for position in (1, 2, 3):
        batch.pick(position, 2)
    batch.redo(**FINAL)
    return batch.finish()


def edited(rows, index, **fields):
    return [row | (fields or {"prompt": "an edited ball"}) if each == index else row for each, row in enumerate(rows)]


@pytest.mark.parametrize(
    "wrong", [[ROWS[0], ROWS[2]], rows_of("sea", "sky"), [row | {"prompt": "another film"} for row in ROWS]]
)
def test_the_right_sheet_after_a_wrong_one_brings_everything_back(approved, wrong):
    finals = approved.ids
    approved.update(wrong, takes=2)
    approved.finish()
    assert approved.update(ROWS, takes=2)["renewed_shots"] == []
    assert (approved.ids, approved["behind_shots"]) == (finals, [])
    assert approved.pick(2, 1) == approved.ids[1]


def test_a_renamed_take_stays_with_its_row_and_metadata_on_takes_stays(studio, approved):
    den, wood, _ = approved.ids
    studio.call("PATCH", f"/videos/{den}", name="keeper")
    studio.call("PATCH", f"/videos/{wood}", metadata={"approved": "yes"})
    reply = approved.update(edited(edited(ROWS, 0), 1, metadata={"scene": "2"}), takes=2)
    assert (reply["renewed_shots"], reply["removed_shots"]) == ([1], 0)
    assert (approved.jobs[0]["seed"], approved.jobs[0]["num_inference_steps"]) == (studio.job(den)["seed"], 8)
    assert (studio.job(den)["name"], studio.job(wood)["metadata"]) == ("keeper", {"approved": "yes", "scene": "2"})


def test_an_update_keeps_the_defaults_that_it_leaves_out(studio):
    (sheet := studio.folder / "shots.csv").write_text("name,prompt\nden,a red ball\nwood,a blue ball\n")
    batch = studio.submit([{"name": "den", "prompt": "a red ball"}, {"name": "wood", "prompt": "a blue ball"}], takes=2)
    before = batch.ids
    stand_in.begin(studio.services, before[0])
    studio.run("submit", sheet, "--update", batch.id).check_returncode()
    assert (batch.ids, batch.values("status")) == (before, ["in_progress", "queued"])
    studio.run("submit", sheet, "--update", batch.id, "--set", "steps=").check_returncode()
    assert (batch.values("num_inference_steps"), batch.values("num_frames")) == ([16, 16], [29, 29])


def test_a_sweep_is_kept_until_it_is_taken_off_and_a_manifest_does_not_get_it_twice(studio):
    batch = studio.finished(rows_of("den"), sweep={"seed": [1, 2]})
    assert (batch.update(rows_of("den"))["total"], batch["revision"]) == (2, 1)
    (sheet := studio.folder / "manifest.csv").write_bytes(studio.http.get(f"/v1{batch.path}/manifest").content)
    before = batch.ids
    studio.run("submit", sheet, "--update", batch.id).check_returncode()
    assert batch.ids == before
    batch.undo()
    (sheet := studio.folder / "one.csv").write_text("name,prompt\nden,a ball in the den\n")
    studio.run("submit", sheet, "--update", batch.id, "--sweep", "none").check_returncode()
    assert batch["total"] == 1


@pytest.mark.parametrize("ending", ["cancelled", "failed"])
def test_after_a_lost_redo_the_old_take_is_back_with_its_settings(studio, approved, ending):
    finals = approved.ids
    approved.redo(2, num_inference_steps=200)
    approved.cancel() if ending == "cancelled" else stand_in.fail(studio.services, approved.ids[1])
    assert approved.ids == finals
    assert (approved["behind_shots"], approved["to_retry"][ending]) == ([2], 1)
    assert studio.run("watch", approved.id).returncode == 1
    approved.update(edited(ROWS, 1), takes=2)
    assert (approved.values("num_inference_steps"), approved["behind_shots"]) == ([8, 8, 8], [])


def test_a_shot_whose_edit_was_cancelled_says_so_and_a_retry_renders_the_edit(approved):
    finals = approved.ids
    approved.update(edited(ROWS, 1), takes=2)
    approved.cancel()
    assert (approved.ids, approved["behind_shots"]) == (finals, [2])
    approved.retry()
    assert (approved.finish().values("prompt")[1], approved["behind_shots"]) == ("an edited ball", [])


def test_deleting_the_picked_take_brings_back_a_completed_one(studio):
    batch = studio.finished(rows_of("den"))
    first = batch.ids
    batch.redo(num_inference_steps=4)
    batch.cancel()
    batch.redo(**FINAL)
    studio.call("DELETE", f"/videos/{batch.finish().ids[0]}")
    assert batch.ids == first


def test_after_a_cancelled_film_the_finished_one_is_back(studio, approved):
    film = approved.film()["id"]
    approved.finish()
    studio.call("POST", f"/videos/{approved.film(crossfade=0.25)['id']}/cancel")
    assert (approved["film_id"], approved["film_status"]) == (film, "completed")
    assert "film.mp4" in zipfile.ZipFile(io.BytesIO(studio.http.get(f"/v1{approved.path}/content").content)).namelist()
    assert approved["last_film_status"] == "cancelled"
    assert approved.film()["film"]["crossfade"] == 0


def test_a_row_that_is_added_after_the_finals_is_marked_and_does_not_shrink_the_film(studio):
    batch = studio.finished(ROWS)
    batch.redo(size="128x128")
    reply = batch.finish().update([*rows_of("sea"), *ROWS])
    film = batch.finish().film()
    assert film["size"] == "128x128"
    assert (reply["draft_shots"], reply["finals"]) == ([1], {"size": "128x128"})
    assert "drafts" in reply["warnings"][0]
    assert "mixes finals with drafts: #1" in film["warnings"][0]
    assert [row["draft"] for row in studio.call("GET", f"{batch.path}/manifest", {"format": "json"})["data"]][:2] == [
        True,
        False,
    ]
    assert "--finals" in studio.run("pick", batch.ids[0]).stderr
    studio.run("redo", batch.id, "--finals").check_returncode()
    assert (batch.values("size"), batch["draft_shots"], len(batch.takes(2))) == (["128x128"] * 4, [], 2)


def test_a_shot_that_continues_a_redone_one_is_marked_as_a_draft(studio):
    batch = studio.finished([*rows_of("den"), *rows_of("wood", continues="den")])
    reply = batch.redo(1, **FINAL)
    assert (reply["renewed_shots"], reply["draft_shots"]) == ([1, 2], [2])
    assert "shot #2 (wood)" in reply["warnings"][0]


def test_an_update_first_says_what_it_sets_aside_and_cancels_and_asks_on_a_terminal(studio, approved):
    approved.redo(1, num_inference_steps=12)
    before = approved.ids
    (sheet := studio.folder / "short.csv").write_text("name,prompt\nden,an edit\nwood,a ball in the wood\n")
    command, options = studio.command("submit", sheet, "--update", approved.id)
    for answer, total in ((b"n\n", 3), (b"y\n", 2)):
        assert approved.ids == before
        keyboard, terminal = pty.openpty()
        os.write(keyboard, answer)
        said = subprocess.run(command, stdin=terminal, capture_output=True, text=True, **options).stderr
        os.close(keyboard)
        os.close(terminal)
        assert approved["total"] == total
        assert said.index("takes: #3 (hill)") < said.index("cancelled: #1 (den)") < said.index("Go on?")
