"""The forms for a video and for a batch, in a real browser."""

import json
import os
import re

from playwright.sync_api import expect

from tests.support.batches import QUICK, still
from tests.support.browser import choose, fill, labelled, opened, press, record_requests
from tests.support.cluster import UNSERVED
from tests.support.media import ball, beep, image_file, sound_file
from tests.support.programs import ROOT
from tests.support.waiting import wait_for

OPTIONAL = ["Negative prompt", "Steps", "Frame rate", "Flow shift", "End image", "Make sound", "Sound to follow"]


def picture(x):
    return {f"{x}.png": image_file(ball(x, 32))}


def open_video_form(page):
    page.goto("/#/new")
    page.get_by_text("More", exact=True).click()


def test_the_form_offers_only_what_the_model_takes(page, cluster):
    def offered(model):
        labelled(page, "Model").select_option(model)
        return [label for label in OPTIONAL if labelled(page, label).is_visible()]

    open_video_form(page)
    assert offered("demo") == ["Steps", "End image"]
    assert offered("ltx-distilled") == ["Frame rate", "End image"]
    assert offered("ltx-2.5") == ["End image", "Make sound", "Sound to follow"]
    assert {"Negative prompt", "Steps", "Flow shift"} <= set(offered("wan2.2-5b"))
    fill(page, {"Prompt": "a red ball", "Negative prompt": "blur", "Flow shift": 3, "Guidance": 1})
    expect(labelled(page, "Negative prompt")).to_be_hidden()
    offered("demo")
    fill(page, {"Seconds": 0.1})
    press(page, "Render")
    assert cluster.ended(opened(page, "video"))["negative_prompt"] == ""


def test_a_timeline_and_keyframes_with_an_estimate_and_another_like_it(page, cluster):
    files_before = cluster.get("/v1/files")["data"]
    open_video_form(page)
    fill(page, {"Prompt": "a red ball", "Seconds": 3, "Steps": 2})
    choose(page, "Start from", picture(12))
    choose(page, "End image", picture(50))
    for _ in range(2):
        press(page, "Add a change of prompt")
    press(page.get_by_role("listitem").first, "Remove this change of prompt")
    fill(page.get_by_role("group", name="Changes of prompt"), {"At second": 1, "New prompt": "a blue ball"})
    press(page, "Add a keyframe")
    fill(page.get_by_role("group", name="Keyframes"), {"At second": 2})
    choose(page, "Image", picture(30))
    expect(page.locator(".result")).to_contain_text("Estimate: 3 s at 64×64 · 5 segments · about")
    press(page, "Render")
    first = cluster.ended(opened(page, "video"))
    assert ([each["prompt"] for each in first["timeline"]], len(first["keyframes"])) == (["a blue ball"], 1)
    assert len({given["sha256"] for given in (first["input_reference"], first["end_image"])}) == 2
    wait_for(lambda: cluster.get("/v1/files")["data"] == files_before, "the uploads to be deleted")

    page.get_by_role("link", name="Make another like this").click()
    expect(labelled(page, "New prompt")).to_have_value("a blue ball")
    expect(labelled(page, "Seed")).to_be_empty()
    press(page, "Use the earlier seed")
    press(page, "Render")
    assert cluster.output(opened(page, "video", other_than=first["id"])) == cluster.output(first["id"])


def test_loras_and_sound(page, cluster):
    lora = cluster.get("/v1/models/tiny-ltx2")["loras"][0]["name"]
    open_video_form(page)
    labelled(page, "Model").select_option("tiny-ltx2")
    labelled(page, lora).check()
    fill(page, {"Prompt": "a drum", "Seconds": 0.5, f"Scale of {lora}": 0.5})
    labelled(page, "Make sound").select_option("No")
    press(page, "Render")
    silent = cluster.job(opened(page, "video"))
    assert (silent["loras"], silent["generate_sound"]) == ([{"name": lora, "scale": 0.5}], False)

    page.get_by_role("link", name="Make another like this").click()
    choose(page, "Sound to follow", {"beep.wav": sound_file(beep(1, 0.2))})
    expect(labelled(page, "Make sound")).to_be_hidden()
    press(page, "Render")
    driven = cluster.job(opened(page, "video", other_than=silent["id"]))
    assert (driven["loras"], driven["audio_reference"]["type"]) == (silent["loras"], "audio")


def test_another_like_this_can_drop_an_input(page, cluster):
    job_id = cluster.submit(**QUICK, input_reference=still(12), end_image=still(40))
    page.goto(f"/#/new/like/{job_id}")
    labelled(page, "Keep the earlier job's").first.uncheck()
    press(page, "Render")
    old, new = cluster.job(job_id), cluster.job(opened(page, "video"))
    assert (new["input_reference"], new["end_image"], new["seed"] != old["seed"]) == (None, old["end_image"], True)


def test_a_refusal_stands_beside_its_field_in_view_and_in_the_labels_words(page):
    page.set_viewport_size({"width": 390, "height": 500})
    open_video_form(page)
    fill(page, {"Prompt": "a red ball", "Seconds": -1})
    press(page, "Render")
    refusal = page.locator(".field", has=labelled(page, "Seconds")).get_by_role("alert")
    expect(refusal).to_have_text("“Seconds” must be a number above 0.")
    expect(refusal).to_be_in_viewport()
    expect(labelled(page, "Seconds")).to_be_focused()

    fill(page, {"Seconds": 1, "Steps": 999})
    page.get_by_text("More", exact=True).click()
    press(page, "Render")
    expect(page.locator(".refusal")).to_have_text("“Steps” must be a whole number from 1 to 200.")
    expect(page.locator(".refusal")).to_be_in_viewport()

    fill(page, {"Steps": 2})
    choose(page, "End image", {"notes.png": "no picture"})
    press(page, "Render")
    expect(page.locator("[data-param=end_image] .refusal")).to_contain_text("notes.png")


def test_a_form_keeps_its_values_and_its_files_and_enter_submits_nothing(page, cluster):
    newest = cluster.get("/v1/videos")["first_id"]
    page.goto("/#/new/batch")
    choose(page, "Shot list", {"shots.txt": "a red ball"})
    fill(page, {"Name": "kept", "Steps": 1})
    labelled(page, "Name").press("Enter")
    page.get_by_role("link", name="Workers").click()
    expect(page.get_by_role("heading", name="Models")).to_be_visible()
    page.get_by_role("link", name="Batches").click()
    page.get_by_role("link", name="New batch").click()
    expect(page.locator(".result")).to_contain_text("1 shot to render")
    assert cluster.get("/v1/videos")["first_id"] == newest
    press(page, "Submit batch")
    expect(page.get_by_role("heading", level=1)).to_have_text("kept")
    page.goto("/#/new/batch")
    expect(labelled(page, "Name")).to_be_empty()


def test_a_sheet_keeps_its_own_model_name_and_film(page, cluster):
    sheet = {"name": "Its own", "defaults": {"model": UNSERVED}, "jobs": [{"prompt": "a red ball"}]}
    sheet["film"] = {"fps": 12}
    page.goto("/#/new/batch")
    labelled(page, "Make the film as soon as the shots are done").check()
    choose(page, "Shot list", {"shots.json": json.dumps(sheet)})
    press(page, "Submit batch")
    batch = cluster.get(f"/v1/batches/{opened(page, 'batch')}")
    assert (batch["name"], batch["models"]) == ("Its own", [UNSERVED])
    assert cluster.job(batch["film_id"])["fps"] == 12


def test_a_preview_follows_the_form_and_says_where_it_is_cut(page):
    page.goto("/#/new/batch")
    choose(page, "Shot list", {"shots.txt": "<i>a blue ball</i>\n" * 12})
    expect(page.get_by_text("These are the first 10 of 12 shots.")).to_be_visible()
    expect(page.get_by_role("cell", name="<i>a blue ball</i>")).to_have_count(10)
    fill(page, {"Takes of each shot": 2})
    assert "12 shots to render ·" not in page.locator(".result").inner_text()
    expect(page.locator(".result")).to_contain_text("12 shots to render, in 24 takes")


def test_all_bad_rows_are_counted_and_can_be_shown(page):
    page.goto("/#/new/batch")
    choose(page, "Shot list", {"shots.csv": "prompt,steps\n" + "a red ball,999\n" * 150})
    expect(page.get_by_text("There are 150 problems, and these are the first 100.")).to_be_visible()
    press(page, "Show all")
    expect(page.locator("tbody tr")).to_have_count(150)
    expect(page.locator("tbody tr").last).to_contain_text("151steps“Steps” must be a whole number from 1 to 200.")


def test_a_file_that_changed_after_it_was_chosen_is_named(page, tmp_path):
    (sheet := tmp_path / "shots.txt").write_text("a red ball")
    page.goto("/#/new/batch")
    labelled(page, "Shot list").set_input_files(sheet)
    expect(page.locator(".result")).to_contain_text("1 shot")
    sheet.write_text("mended")
    os.utime(sheet, (0, 0))
    made = record_requests(page)
    press(page, "Submit batch")
    expect(page.locator(".refusal")).to_have_text("shots.txt has changed since it was chosen. Choose it again.")
    assert "POST batches" not in made


def test_a_bad_default_is_blamed_on_its_field_and_not_on_every_row(page):
    page.goto("/#/new/batch")
    choose(page, "Shot list", {"shots.txt": "a red ball\n" * 3})
    fill(page, {"Steps": "many"})
    press(page, "Submit batch")
    expect(page.locator(".refusal")).to_have_text("“Steps” must be a whole number from 1 to 200.")


def test_a_file_stays_chosen_if_the_chooser_is_cancelled(page):
    page.goto("/#/new/batch")
    choose(page, "Shot list", {"shots.txt": "a red ball"})
    with page.expect_file_chooser():
        labelled(page, "Shot list").click()
    labelled(page, "Shot list").dispatch_event("cancel")
    assert labelled(page, "Shot list").evaluate("chooser => chooser.files[0].name") == "shots.txt"


def test_every_row_of_a_chain_is_checked_and_a_bad_cell_is_not_blamed_on_a_good_field(page):
    sheet = "prompt,size,continues,from_seconds\na,huge,,\nb,huge,previous,\nc,,previous,99\nd,huge,previous,\n"
    page.goto("/#/new/batch")
    choose(page, "Shot list", {"chain.csv": sheet})
    fill(page, {"Size": "64x64"})
    press(page, "Submit batch")
    expect(page.locator("tbody tr td:first-child")).to_have_text(["2", "3", "4", "5"])
    expect(page.locator("[aria-invalid]")).to_have_count(0)


def test_the_wrong_entry_of_a_list_is_marked_until_it_is_mended(page):
    open_video_form(page)
    fill(page, {"Prompt": "a red ball", "Seconds": 3})
    changes, keyframes = (
        page.get_by_role("group", name=name).get_by_role("listitem") for name in ("Changes of prompt", "Keyframes")
    )
    for at in ("1,5", 9):
        press(page, "Add a change of prompt")
        fill(changes.last, {"At second": at, "New prompt": f"ball {at}"})
    press(page, "Render")
    expect(changes.last.get_by_role("alert")).to_contain_text("the entry at 9 s is past the end")
    assert [each.locator("[aria-invalid]").count() for each in changes.all()] == [0, 2]
    fill(changes.last, {"At second": 2.5})
    expect(page.locator("[aria-invalid], .refusal")).to_have_count(0)
    expect(page.locator(".result")).to_contain_text("The change of prompt at 1.5 s moves to 1.81 s")

    for at in (1, 8):
        press(page, "Add a keyframe")
        fill(keyframes.last, {"At second": at})
        choose(keyframes.last, "Image", picture(20 + at))
    press(page, "Render")
    expect(keyframes.last.get_by_role("alert")).to_contain_text("the keyframe at 8 s is past")
    fill(page, {"Seconds": 8})
    expect(page.locator("[aria-invalid], .refusal")).to_have_count(0)


def test_a_decimal_comma_is_a_number_unless_it_may_separate_thousands(page, cluster):
    open_video_form(page)
    fill(page, {"Prompt": "a red ball", "Seconds": "0,25", "Seed": "1,000"})
    press(page, "Render")
    expect(page.locator("[data-param=seed] .refusal")).to_contain_text("Write it without a comma.")
    fill(page, {"Seed": 1000})
    press(page, "Render")
    assert cluster.job(opened(page, "video"))["num_frames"] == 4


def test_warnings_stand_out_from_notes_and_a_file_that_is_not_used_is_one(page):
    page.goto("/#/new/batch")
    choose(page, "Shot list", {"shots.csv": "prompt,Client,Mood\na red ball,Acme,calm\n"})
    choose(page, "Files that it names", {"music.wav": sound_file(beep(1, 0.2))})
    expect(page.locator(".result .notice.busy")).to_have_text([re.compile("not used: music.wav")])
    expect(page.get_by_text("'Client' is no field")).to_be_hidden()
    page.get_by_text("2 notes on how the file was read").click()
    expect(page.get_by_text("'Client' is no field")).to_be_visible()

    labelled(page, "Shot list").set_input_files(ROOT / "examples/shots.csv")
    labelled(page, "Files that it names").set_input_files([ROOT / f"examples/stills/{n}.png" for n in (1, 3)])
    expect(page.locator(".result")).to_contain_text("12 shots to render")
    expect(page.locator(".result :is(.busy, .notes)")).to_have_count(0)


def test_pictures_with_captions_make_a_storyboard_with_music_as_the_command_does(page, cluster):
    folder = ROOT / "examples/stills"
    page.goto("/#/new/batch")
    choose(page, "Shot list", {path.name: path.read_bytes() for path in folder.iterdir()} | {"Thumbs.db": "x"})
    page.get_by_label("Storyboard").check()
    fill(page, {"Steps": 1})
    labelled(page, "Soundtrack").set_input_files(ROOT / "examples/music.ogg")
    expect(page.locator(".result")).to_contain_text("not images or their captions: Thumbs.db")
    press(page, "Submit batch")
    batch = cluster.batch_ended(opened(page, "batch"))
    by_command = cluster.run("submit", folder, "--storyboard", "--dry-run", "--json")
    assert [cluster.job(job_id)["prompt"] for job_id in cluster.shots(batch["id"])] == [
        job["prompt"] for job in json.loads(by_command.stdout)["jobs"]
    ]
    assert (batch["total"], cluster.ended(batch["film_id"])["film"]["soundtrack"]["type"]) == (4, "audio")


def test_a_sheet_can_be_chosen_together_with_its_files_and_a_schedule_takes_a_cast(page, cluster):
    page.goto("/#/new/schedule")
    labelled(page, "Shot list").set_input_files(list((ROOT / "examples/cut").iterdir()))
    page.get_by_text("Stills and a cast").click()
    press(page, "Add a character")
    fill(page, {"Character": "Rob", "Description": "a red ball"})
    press(page, "Create schedule")
    assert cluster.get(f"/v1/schedules/{opened(page, 'schedule')}")["name"] == "sheet"
