"""A batch's stills and its cast."""

import pytest

from tests.support import stand_in
from tests.support.media import data_url, image_file, quartered
from tests.support.studio import DRAFT, rows_of

ROWS = rows_of("den", "wood", "lake", "hill")
PICTURE = data_url(image_file(quartered(64, 64)))
CAST = {"Mara": {"description": "a tall woman", "images": [PICTURE]}, "Tom": {"description": "a boy"}}


def stills_of(batch):
    return batch.studio.call("GET", f"{batch.path}/shots")["stills"]


def picks_of(batch):
    return [still["picked"] for still in stills_of(batch)]


def pick_second(batch, index):
    return batch.studio.call("POST", f"/videos/{stills_of(batch)[index]['takes'][1]['id']}/pick")["id"]


def digest_of(studio, still_id):
    return studio.http.get(f"/v1/videos/{still_id}/content").headers["etag"].strip('"')


def test_stills_are_approved_first_and_the_shots_take_the_picks(studio):
    batch = studio.submit(ROWS, storyboard=True, stills_only=True, still_takes=2, film={})
    assert (batch["status"], batch["total"], batch["still_counts"]["queued"]) == ("queued", 3, 8)
    batch.finish()
    assert (batch["status"], batch["counts"]["queued"], batch["still_counts"]["completed"]) == ("paused", 3, 8)
    assert [(still["position"], still["name"]) for still in stills_of(batch)] == list(
        enumerate(["den", "wood", "lake", "hill"], 1)
    )
    shots, picked = batch.ids, pick_second(batch, 1)
    assert batch.redo(stills_of(batch)[3]["id"], seed=-1)["renewed_shots"] == []
    batch.finish()
    studio.call("POST", f"{batch.path}/resume")
    batch.finish()
    assert (batch.ids, batch["status"], batch["out_of_date_shots"], batch["film_status"]) == (
        shots,
        "completed",
        [],
        "completed",
    )
    first, second, third = batch.jobs
    assert first["end_image"]["sha256"] == second["input_reference"]["sha256"] == digest_of(studio, picked)
    assert third["end_image"]["sha256"] == digest_of(studio, stills_of(batch)[3]["takes"][2]["id"])


def test_a_pick_outdates_the_shots_on_both_sides_and_a_redo_renews_them(studio):
    batch = studio.finished(ROWS, storyboard=True, still_takes=2)
    picked = pick_second(batch, 1)
    assert (batch["out_of_date_shots"], batch.values("out_of_date")) == ([1, 2], [True, True, False])
    batch.redo(1, 2)
    assert (batch.finish()["out_of_date_shots"], batch.jobs[0]["end_image"]["sha256"]) == (
        [],
        digest_of(studio, picked),
    )
    before = batch.ids
    assert batch.redo(stills_of(batch)[2]["id"], seed=-1)["renewed_shots"] == [2, 3]
    batch.finish().undo()
    assert (batch.ids, batch["out_of_date_shots"]) == (before, [])


@pytest.mark.parametrize("ending", ["failed", "cancelled"])
def test_a_lost_still_fails_its_shots_and_a_retry_renders_them(studio, ending):
    batch = studio.submit(ROWS, storyboard=True)
    if ending == "failed":
        stand_in.fail(studio.services, picks_of(batch)[1])
    else:
        studio.call("POST", f"/videos/{picks_of(batch)[1]}/cancel")
    assert batch.finish().values("status") == ["failed", "failed", "completed"]
    assert all("It needs the still (wood" in job["error"]["message"] for job in batch.jobs[:2])
    assert batch.retry()["renewed_shots"] == [1, 2]
    assert (batch.finish().values("status"), batch["to_retry"]) == (["completed"] * 3, {"failed": 0, "cancelled": 0})


def test_a_lost_redo_of_a_still_brings_back_the_still_and_its_shots(studio):
    batch = studio.finished(ROWS, storyboard=True)
    before = picks_of(batch), batch.ids
    batch.redo(stills_of(batch)[0]["id"], seed=-1)
    stand_in.fail(studio.services, picks_of(batch)[0])
    assert ((picks_of(batch.finish()), batch.ids), batch["behind_shots"]) == (before, [1])


def test_an_edit_renders_only_what_it_touches_and_going_back_renders_nothing(studio):
    batch = studio.finished(ROWS, storyboard=True)
    before = picks_of(batch), batch.ids
    assert batch.update([ROWS[0] | {"seed": 5}, *ROWS[1:]])["changes"]["still_counts"] == {}
    batch.finish().undo()
    inserted = batch.update([*ROWS[:2], *rows_of("cave"), *ROWS[2:]])
    assert (inserted["renewed_shots"], inserted["changes"]["still_counts"]) == ([2, 3], {"added": 1})
    assert batch.finish().update(ROWS)["renewed_shots"] == []
    edited = batch.update([*ROWS[:3], ROWS[3] | {"still_prompt": "a hill at night"}])
    assert (edited["renewed_shots"], edited["changes"]["still_counts"]) == ([3], {"renewed": 1})
    assert batch.finish().update(ROWS)["renewed_shots"] == []
    assert (picks_of(batch), batch.ids) == before


def test_a_cast_is_written_out_and_a_change_renders_only_what_names_the_character(studio):
    rows = [
        {"prompt": "{Mara} waves {x}", "still_prompt": "{Mara} and {Tom}"},
        {"prompt": "{Tom} runs", "still_prompt": "{ Tom }"},
    ]
    rows += [
        {"prompt": "a ball", "timeline": [{"at": 1, "prompt": "{Mara} leaves"}]},
        {"prompt": "{Mara}", "model": "vace-1.3b"},
    ]
    preview = studio.call("POST", "/batches", jobs=rows, defaults=DRAFT, cast=CAST, dry_run=True)
    assert [(job["prompt"], job["references"]) for job in preview["jobs"]] == [
        ("a tall woman waves {x}", 0),
        ("a boy runs", 0),
        ("a ball", 0),
        ("a tall woman", 1),
    ]
    portrait, *stills = [(job["prompt"], job["references"]) for job in preview["stills"]]
    assert (portrait[0].endswith(": a boy"), stills) == (True, [("a tall woman and a boy", 2), ("a boy", 1)])
    batch = studio.finished(rows, cast=CAST)
    assert batch.jobs[2]["timeline"][0]["prompt"] == "a tall woman leaves"
    assert [studio.job(each)["reference_images"][-1]["sha256"] for each in picks_of(batch)[1:]] == [
        digest_of(studio, picks_of(batch)[0])
    ] * 2
    shown = studio.call("GET", f"{batch.path}/shots")["cast"]
    assert [batch.update(rows, **fields)["revision"] for fields in ({}, {"cast": CAST}, {"cast": shown})] == [1] * 3
    assert batch.update(rows, cast=CAST | {"Tom": "a man"})["renewed_shots"] == [1, 2]
    assert batch.finish().update(rows, cast={"Mara": "a tall woman", "Tom": "a man"})["renewed_shots"] == [1, 4]


def test_stills_and_their_picks_come_back_after_a_restore(studio):
    backup = studio.back_up()
    batch = studio.finished(ROWS, storyboard=True, still_takes=2, cast=CAST)
    pick_second(batch, 1)
    before = stills_of(batch), batch.ids, batch["out_of_date_shots"]
    assert studio.recover(backup).unknown == []
    assert (stills_of(batch), batch.ids, batch["out_of_date_shots"]) == before


def test_a_schedule_keeps_its_cast(studio):
    body = {"jobs": [{"prompt": "a", "still_prompt": "{Mara}"}], "cast": CAST}
    schedule = studio.call("POST", "/schedules", name="stills", cron="0 0 1 1 *", batch=body)
    run = studio.call("POST", f"/schedules/{schedule['id']}/run")
    (still,) = studio.call("GET", f"/batches/{run['id']}/shots")["stills"]
    assert (studio.job(still["picked"])["prompt"], len(studio.job(still["picked"])["reference_images"])) == (
        "a tall woman",
        1,
    )


@pytest.mark.parametrize(
    ("row", "fields", "words"),
    [
        ({"prompt": "{Marra} waves"}, {}, "names {Marra}, who is not in the cast. Did you mean {Mara}?"),
        ({"still_prompt": "{tom}"}, {}, "`still_prompt` names {tom}"),
        ({"prompt": "{Mara}" * 2000}, {}, "With the cast's descriptions"),
        (
            {"still_prompt": "{Mara} {Tom}"},
            {"still_model": "flux.2-klein", "cast": CAST | {"Mara": {"description": "a", "images": [PICTURE] * 4}}},
            "needs 5 reference images, and model flux.2-klein takes 4",
        ),
        ({"still_prompt": "a", "model": "ltx"}, {"still_model": "demo"}, "needs a still of 768x512"),
        ({"still_prompt": "a", "input_reference": PICTURE}, {}, "starts either from its `still_prompt`"),
        ({"still_prompt": " "}, {}, "not blank"),
        ({"still_prompt": "a"}, {"still_model": "ltx"}, "`still_model` must be one of: demo, flux.2-klein"),
        ({"model": "flux.2-klein"}, {}, "makes only stills"),
        ({}, {"jobs": [{"prompt": "a"}, {}], "storyboard": True}, "Job 2, column input_reference: Each row"),
        ({}, {"stills_only": True}, "No row asks for a still"),
        ({}, {"cast": {"Mara": {"images": []}}}, "`cast` must be an object like"),
    ],
)
def test_bad_input_is_refused_and_nothing_is_stored(studio, row, fields, words):
    before = studio.call("GET", "/videos")["first_id"]
    error = studio.refusal("POST", "/batches", **{"jobs": [{"prompt": "a"} | row], "cast": CAST} | fields)
    assert (error["status"], words in error["message"]) == (400, True), error
    assert studio.call("GET", "/videos")["first_id"] == before


def test_a_still_cannot_be_redone_in_a_shape_that_its_shots_cannot_take(studio):
    batch = studio.finished(ROWS, storyboard=True)
    error = studio.refusal("POST", f"{batch.path}/redo", shots=[stills_of(batch)[0]["id"]], set={"size": "128x32"})
    assert "cannot take a still of 128x32" in error["message"]


def test_rows_with_one_still_prompt_keep_their_own_stills_when_a_row_is_inserted(studio):
    rows = [{"prompt": prompt, "still_prompt": "a kitchen"} for prompt in "zabc"]
    batch = studio.finished(rows[1:], still_takes=2)
    stills, shots = picks_of(batch), batch.ids
    assert batch.update(rows)["renewed_shots"] == [1]
    assert (picks_of(batch)[1:], batch.ids[1:]) == (stills, shots)


def test_of_two_equal_rows_in_a_storyboard_the_one_that_was_removed_is_set_aside(studio):
    batch = studio.finished([{"prompt": prompt} for prompt in "xayazw"], storyboard=True)
    stills = picks_of(batch)
    assert batch.update([{"prompt": prompt} for prompt in "xyazw"])["renewed_shots"] == [1]
    assert picks_of(batch) == [stills[0], *stills[2:]]


@pytest.mark.parametrize("field", ["subtitle", "metadata"])
def test_rows_with_one_prompt_are_told_apart_by_what_else_they_have(studio, field):
    rows = [{"prompt": "a presenter", field: {"line": each} if field == "metadata" else each} for each in "ZABC"]
    batch = studio.finished(rows[1:])
    shots = batch.ids
    assert (batch.update(rows)["renewed_shots"], batch.ids[1:]) == ([1], shots)
    assert (batch.finish().update([rows[3], rows[2]])["renewed_shots"], batch.ids) == ([], [shots[2], shots[1]])


def test_a_portrait_does_not_take_the_still_of_a_row_with_its_name(studio):
    row = {"name": "Tom", "prompt": "a", "still_prompt": "a dog"}
    batch = studio.finished([row], cast=CAST)
    (before,) = stills_of(batch)
    batch.update([row | {"still_prompt": "{Tom} and a dog"}])
    assert [still["id"] == before["id"] for still in stills_of(batch)] == [False, True]


def test_a_pick_of_a_portrait_outdates_the_stills_that_were_made_from_another(studio):
    batch = studio.finished([{"prompt": "a", "still_prompt": "{Tom}"}], cast=CAST, still_takes=2)
    pick_second(batch, 0)
    assert batch["out_of_date_stills"] == [stills_of(batch)[1]["id"]]
    assert batch.redo(*batch["out_of_date_stills"])["renewed_shots"] == [1]
    assert (batch.finish()["out_of_date_stills"], batch["out_of_date_shots"]) == ([], [])


def test_finals_on_another_model_have_the_casts_pictures_if_that_takes_them(studio):
    def references():
        return len(batch.finish().jobs[0]["reference_images"])

    batch = studio.finished([{"prompt": "{Mara} waves"}], cast=CAST)
    batch.redo(model="vace-1.3b")
    assert references() == 1
    batch.update([{"prompt": "{Mara} leaves"}])
    assert references() == 1

    batch = studio.finished([{"prompt": "{Mara} waves", "model": "vace-1.3b"}], cast=CAST)
    batch.redo(model="demo", reference_images=[])
    batch.finish().update([{"prompt": "{Mara} leaves", "model": "vace-1.3b"}])
    assert (references(), batch.values("model")) == (0, ["demo"])


def test_a_shot_whose_still_was_deleted_is_not_redone_only_to_fail(studio):
    batch = studio.finished(ROWS, storyboard=True)
    studio.call("DELETE", f"/videos/{picks_of(batch)[1]}")
    problems = studio.refusal("POST", f"{batch.path}/redo", set={"num_inference_steps": 8})["problems"]
    assert [(each["job"], "from its sheet" in each["message"]) for each in problems] == [(1, True), (2, True)]
