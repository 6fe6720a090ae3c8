"""A batch as a board of shots, from its sheet to its film, in a real browser."""

import io
import zipfile

import pytest
from playwright.sync_api import expect

from tests.conftest import on_team_cluster
from tests.support.batches import QUICK, call, finished, submit, takes_of
from tests.support.browser import (
    button,
    choose,
    confirm,
    downloaded,
    expect_state,
    fill,
    labelled,
    opened,
    play_to_the_end,
    press,
    record_requests,
    sign_in,
)
from tests.support.cluster import UNSERVED
from tests.support.media import ball, beep, image_file, sound_file
from tests.support.pictures import decode, read_ball
from tests.support.programs import ROOT

SHEET = "Shot,prompt,Length,Start Still\none,a red ball,1,stills\\Den.png\ntwo,a blue ball on a {} background,1,\n"


def shot(page, position):
    return page.get_by_role("region", name=f"Shot {position}", exact=True)


def take(page, position, number):
    return shot(page, position).get_by_role("listitem", name=f"Take {number}", exact=True)


@on_team_cluster
def test_from_a_shot_list_to_a_film(page, cluster):
    stills = {"den.png": image_file(ball(12, 32))}
    sign_in(page, "operator")
    page.get_by_role("link", name="New video").click()
    page.get_by_role("link", name="Batch", exact=True).click()
    choose(page, "Shot list", {"fox.csv": SHEET.format("black")})
    expect(page.locator(".result")).to_contain_text("stills\\Den.png is not among the “Files that it names”.")
    choose(page, "Files that it names", stills)
    fill(page, {"Takes of each shot": 2, "Steps": 2})
    press(page, "Submit batch")
    batch_id = opened(page, "batch")
    expect_state(page, "Completed")
    drafts = takes_of(cluster, cluster.shots(batch_id)[0])
    expect(shot(page, 1).locator(".differs")).to_have_text([f"Seed: {each['seed']}" for each in drafts])

    press(take(page, 1, 2), "Pick")
    expect(button(take(page, 1, 2), "Picked")).to_be_focused()
    press(page, "Redo as finals")
    fill(page, {"Steps": 4, "Shots": "1-3"})
    press(page, "Render finals")
    expect(page.locator(".refusal")).to_contain_text("“Shots” must be names, or positions from #1 to #2")
    fill(page, {"Shots": "1 – 2"})
    expect(page.locator(".result")).to_contain_text("2 shots to render")
    confirm(page, "Render finals")
    expect(take(page, 1, 3)).to_contain_text(f"PickedSeed: {drafts[1]['seed']}Steps: 4")
    expect_state(page, "Completed")

    kept = cluster.shots(batch_id)[0]
    press(page, "Upload edited sheet")
    choose(page, "Shot list", {"fox.csv": SHEET.format("white")})
    choose(page, "Files that it names", stills)
    expect(page.locator(".result .notice").first).to_contain_text("1 shot kept")
    confirm(page, "Update batch")
    assert cluster.shots(batch_id)[0] == kept

    press(page, "Make film")
    fill(page, {"Crossfade": 0.25})
    choose(page, "Soundtrack", {"music.wav": sound_file(beep(2, 0.5))})
    confirm(page, "Make the film")
    name, film = downloaded(page, "Download film")
    frames = decode(film)
    assert (name, len(frames), read_ball(frames[-1])[1]) == ("fox.mp4", 28, "white")
    expect(page.locator(".film .player-note")).to_be_empty()
    assert play_to_the_end(page) == pytest.approx(28 / 16, abs=0.05)
    name, archive = downloaded(page, "Download all")
    assert name == "fox.zip"
    assert {"one.mp4", "two.mp4", "manifest.csv"} < set(zipfile.ZipFile(io.BytesIO(archive)).namelist())
    assert downloaded(page, "Manifest")[0] == "fox-manifest.csv"

    press(take(page, 1, 1), "Pick")
    expect(page.get_by_text("The shots or the cut have changed since it was made.")).to_be_visible()
    press(page, "Make film")
    confirm(page, "Make the film")
    expect(page.get_by_text("The shots or the cut have changed since it was made.")).to_be_hidden()
    expect(page.locator(".film")).to_contain_text("crossfades of 0.25 s · a soundtrack")


def test_from_a_sheet_with_a_cut_to_two_versions(page, cluster):
    files = {path.name: path.read_bytes() for path in (ROOT / "examples/cut").iterdir()}
    sheet = files.pop("sheet.csv").decode()
    page.goto("/#/new/batch")
    choose(page, "Shot list", {"ball.csv": sheet})
    choose(page, "Files that it names", files)
    fill(page, {"Steps": 2})
    press(page, "Submit batch")
    batch_id = opened(page, "batch")
    expect(page.get_by_role("region", name="Clip title")).to_contain_text("title.png · Uses 0 to 1.5 s")
    expect(shot(page, 1)).to_contain_text("Voice: line1.ogg at 0.5 s · Subtitle: “A red ball sets out.”")

    press(page, "Make film")
    fill(page, {"Size": "128x72", "Loudness": "loud"})
    expect(page.locator(".result")).to_contain_text("“Loudness” must be a number of LUFS")
    fill(page, {"Loudness": -23})
    labelled(page, "Format").select_option("mov")
    choose(page, "Soundtrack", {"music.wav": sound_file(beep(2, 0.5))})
    confirm(page, "Make the film")
    press(page, "Make another version")
    fill(page, {"Version": "vertical", "Size": "36x64", "Frame rate": 29.97})
    for label, choice in {"Format": "mp4", "Another shape": "crop", "Another rate": "interpolate"}.items():
        labelled(page, label).select_option(choice)
    expect(page.locator(".result")).to_contain_text("Interpolating the film's motion will take about")
    confirm(page, "Make the film")
    vertical = page.get_by_role("region", name="Film: vertical")
    expect(vertical).to_contain_text("36×64 · 29.97 fps · a soundtrack · -23 LUFS · subtitles · cropped")
    expect_state(page, "Completed")

    takes = cluster.shots(batch_id)
    press(page, "Upload edited sheet")
    choose(page, "Shot list", {"ball.csv": sheet.replace("A red ball sets", "<b>It</b> sets")})
    choose(page, "Files that it names", files)
    expect(page.locator(".result")).to_contain_text("Nothing to render")
    confirm(page, "Update batch")
    expect(shot(page, 1)).to_contain_text("Subtitle: “<b>It</b> sets out.”")
    expect(button(page, "Make it again")).to_have_count(2)
    press(vertical, "Make it again")
    confirm(page, "Make the film")
    expect(button(page, "Make it again")).to_have_count(1)
    name, subtitles = downloaded(page, "Download subtitles", vertical)
    assert (name, b"<b>It</b> sets out." in subtitles, cluster.shots(batch_id)) == ("ball vertical.srt", True, takes)
    archive = zipfile.ZipFile(io.BytesIO(downloaded(page, "Download for an editor", vertical)[1]))
    assert {"film-vertical.mp4", "film-vertical.otio", "music.wav", *files} < set(archive.namelist())


def test_takes_play_side_by_side_and_in_step(page, cluster):
    batch = finished(cluster, [{"num_frames": 64}], takes=3)
    page.goto(f"/#/batches/{batch['id']}")
    expect(page.locator(".takes img")).to_have_count(3)
    assert page.locator("video").count() == 0
    press(page, "Play together")
    times = "[...document.querySelectorAll('video')].map((video) => video.currentTime)"
    spread = "Math.max(...times) - Math.min(...times)"
    in_step = f"() => {{ const times = {times}; return times.length === 3 && times[0] > 1 && {spread} < 1 / 16 }}"
    page.wait_for_function(in_step)
    # A take that is thrown far out of step comes back to the others.
    page.locator("video").last.evaluate("video => { video.currentTime = 0 }")
    page.wait_for_function(in_step)
    assert len({video.bounding_box()["y"] for video in page.locator("video").all()}) == 1
    labelled(page, "Time").fill("2.5")
    page.wait_for_function(f"() => {times}.every((time) => time === 2.5)")
    expect(button(page, "Play together")).to_be_visible()


def test_a_new_take_and_the_shot_that_goes_on_from_it(page, cluster):
    batch = finished(cluster, [{}, {"continues": "previous"}], takes=2)
    page.goto(f"/#/batches/{batch['id']}")
    press(take(page, 1, 2), "Pick")
    expect(take(page, 2, 1)).to_contain_text("Out of date")
    press(page, "Bring up to date")
    confirm(page, "Render")
    expect(button(take(page, 2, 3), "Picked")).to_be_visible()
    expect(button(page, "Bring up to date")).to_be_hidden()
    press(shot(page, 2), "New take")
    fill(page, {"Prompt": "a <b>green</b> ball"})
    confirm(page, "Render")
    expect(take(page, 2, 4)).to_contain_text("Prompt: a <b>green</b> ball")
    *_, before, newest = takes_of(cluster, cluster.shots(batch["id"])[1])
    assert newest["seed"] != before["seed"]


def test_a_double_click_pauses_once(page, cluster):
    gate = cluster.faults.gate("block")
    page.goto(f"/#/batches/{submit(cluster, [{}, {}])}")
    job_id = gate.reached()["job"]
    made = record_requests(page)
    press(page, "Pause")
    button(page, "Resume").hover()
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    cluster.wait_until_told(cluster.token(job_id), "yield")
    gate.lift()
    expect(page.locator(".card .badge")).to_have_text(["Paused", "Paused"])
    assert len([each for each in made if each.startswith("POST")]) == 1
    press(page, "Resume")
    expect_state(page, "Completed")
    page.get_by_role("link", name="Batches").click()
    expect(page.locator(".card").first).to_contain_text("2 of 2 completed")


def test_a_batch_says_why_it_waits_and_is_not_completed_if_nothing_was_made(page, cluster):
    batch_id = submit(cluster, [{}, {}], defaults=QUICK | {"model": UNSERVED})
    page.goto(f"/#/batches/{batch_id}")
    expect(page.locator("main .notice")).to_contain_text(f"No worker serves {UNSERVED}. Start one")
    for job_id in cluster.shots(batch_id):
        cluster.cancel(job_id)
    expect_state(page, "Cancelled")


def test_device_time_does_not_fall_after_a_retry(page, cluster):
    cluster.faults.add("computed", "fill", "nan", segment=2)
    batch = finished(cluster, [{"num_frames": 53, "num_inference_steps": 20}])
    page.goto(f"/#/batches/{batch['id']}")
    expect_state(page, "Failed")
    before = page.locator("h1 + p").inner_text().rpartition(" · ")[2]
    cluster.steer(batch["id"], "pause")
    press(page, "Retry failed")
    expect(page.locator("h1 + p")).to_have_text(f"0 of 1 completed · 1 other take · {before}")
    assert before.endswith("s of device time")


def test_a_large_batch_loads_only_the_pictures_and_the_takes_in_view(page, cluster):
    batch = finished(cluster, [{"num_frames": 1, "num_inference_steps": 1}] * 25)
    cluster.http.post(f"/v1/batches/{batch['id']}/redo", json={"shots": [1]}).raise_for_status()
    ids = cluster.shots(cluster.batch_ended(batch["id"])["id"])
    expect(page.locator(".card").first).to_be_visible()
    page.goto("about:blank")
    made = record_requests(page)
    page.goto(f"/#/batches/{batch['id']}")
    expect(shot(page, 1).locator("img")).to_have_count(2)
    assert [each for each in made if any(job_id in each for job_id in ids[4:])] == []
    shot(page, 24).scroll_into_view_if_needed()
    expect(shot(page, 24).locator("img")).to_have_count(1)
    page.get_by_role("link", name="Next page").click()
    expect(page.locator(".shot")).to_have_count(1)
    expect(shot(page, 25)).to_be_visible()


def test_finals_that_change_nothing_and_a_deleted_shot_are_told_of(page, cluster):
    page.goto("/#/new/batch")
    sheet = {"shots.csv": "prompt,frames,steps\na red ball,1,16\na blue ball,1,16\n"}
    choose(page, "Shot list", sheet)
    press(page, "Submit batch")
    batch_id = cluster.batch_ended(opened(page, "batch"))["id"]
    press(page, "Redo as finals")
    expect(page.locator(".result")).to_contain_text("Some shots have these settings already")
    confirm(page, "Close")
    cluster.http.delete(f"/v1/videos/{cluster.shots(batch_id)[0]}").raise_for_status()
    page.reload()
    expect(page.get_by_text("The takes of 1 shot were deleted.")).to_be_visible()
    press(page, "Upload edited sheet")
    choose(page, "Shot list", sheet)
    confirm(page, "Update batch")
    expect(page.locator(".shot img")).to_have_count(2)


def test_a_new_take_reaches_its_shot_although_the_sheet_was_reordered_meanwhile(page, cluster):
    rows = [{"name": "den", "prompt": "a red ball"}, {"name": "wood", "prompt": "a blue ball"}]
    batch_id = finished(cluster, rows)["id"]
    page.goto(f"/#/batches/{batch_id}")
    press(shot(page, 1), "New take")
    call(cluster, "PUT", f"/batches/{batch_id}", jobs=rows[::-1], defaults=QUICK)
    fill(page, {"Prompt": "a green ball"})
    confirm(page, "Render")
    assert [cluster.job(job_id)["prompt"] for job_id in cluster.shots(batch_id)] == ["a blue ball", "a green ball"]


def test_an_update_asks_before_it_sets_a_shot_aside_and_the_history_leads_back(page, cluster):
    batch_id = finished(cluster, [{"name": "1"}, {"name": "2A", "seed": 1}, {"name": "2", "seed": 2}])["id"]
    page.goto(f"/#/batches/{batch_id}")
    press(page, "Redo as finals")
    fill(page, {"Steps": 4, "Shots": "2, #1"})
    confirm(page, "Render finals")
    expect(shot(page, 2).locator("header .badge")).to_have_text("Draft")
    press(page, "Render as finals")
    confirm(page, "Render")
    expect(button(page, "Render as finals")).to_be_hidden()
    finals = cluster.shots(cluster.batch_ended(batch_id)["id"])

    press(page, "Upload edited sheet")
    choose(page, "Shot list", {"short.csv": "name,prompt,seed\n1,a red ball,\n2,a red ball,2\n"})
    question = page.get_by_role("dialog", name="Go on?")
    for answer, total in (("Close", 3), ("Update anyway", 2)):
        press(page, "Update batch")
        expect(question).to_contain_text("This sets aside 1 shot: #2 2A.")
        press(question, answer)
        expect(question).to_be_hidden()
        assert len(cluster.shots(batch_id)) == total
    expect(page.locator(".shot")).to_have_count(2)
    assert cluster.shots(batch_id) == [finals[0], finals[2]]

    press(page, "Undo")
    confirm(page, "Undo")
    assert cluster.shots(batch_id) == finals
    press(page, "History")
    expect(page.get_by_role("dialog")).to_contain_text("1 shot set aside")
    press(page, "Go back here, to revision 1")
    press(page, "Go back")
    expect(page.get_by_role("dialog", name="History")).to_contain_text("6. Undo to 1")
    assert {cluster.job(job_id)["num_inference_steps"] for job_id in cluster.shots(batch_id)} == {2}


def test_cancelled_takes_beside_finished_ones_can_be_retried_from_the_batch_and_from_their_pages(page, cluster):
    batch_id = finished(cluster, [{}])["id"]
    gate = cluster.faults.gate("block")
    call(cluster, "PUT", f"/batches/{batch_id}", jobs=[{"takes": 3}], defaults=QUICK)
    cluster.steer(batch_id, "cancel")
    gate.lift()
    lost = takes_of(cluster, cluster.shots(batch_id)[0])[1]["id"]
    page.goto(f"/#/jobs/{lost}")
    press(page, "Retry")
    assert cluster.ended(opened(page, "video", lost))["batch_id"] == batch_id
    page.goto(f"/#/batches/{batch_id}")
    expect_state(page, "Partly completed")
    press(page, "Retry all unfinished")
    expect_state(page, "Completed")


def test_from_a_text_to_a_film_with_a_look_at_the_stills(page, cluster):
    page.goto("/#/new/batch")
    choose(page, "Shot list", {"story.txt": "{Rob} on a black background\na green ball\n{Rob} on a white background\n"})
    fill(page, {"Steps": 2})
    for label in ("Storyboard", "Make the film"):
        page.get_by_label(label).check()
    page.get_by_text("Stills and a cast").click()
    page.get_by_label("Hold the shots").check()
    press(page, "Add a character")
    fill(page, {"Takes of each still": 2, "Character": "Rob", "Description": "a red ball"})
    expect(page.locator(".result")).to_contain_text("a red ball on a white background")
    press(page, "Submit batch")
    batch_id = opened(page, "batch")
    expect(page.get_by_text("Look at the stills")).to_be_visible()
    for label in ("Portrait of Rob", "Still #1", "Still #3", "Still #2"):
        (still := page.get_by_role("region", name=label)).scroll_into_view_if_needed()
        expect(still.locator("img")).to_have_count(2)
    press(still, "Pick")
    expect(still.get_by_role("listitem", name="Take 2")).to_contain_text("Picked")
    press(page, "Render the shots")
    expect_state(page, "Completed")
    assert (cluster.get(f"/v1/batches/{batch_id}")["out_of_date_shots"], play_to_the_end(page) > 9) == ([], True)

    still.scroll_into_view_if_needed()
    press(still, "Pick")
    expect(page.get_by_text("2 shots went on from a take or a still")).to_be_visible()
    still.get_by_role("link", name="Take 1").click()
    expect(page.get_by_role("img", name="a green ball")).to_be_visible()
    page.get_by_role("link", name="Make another like this").click()
    press(page, "Render")
    assert cluster.ended(opened(page, "video"))["kind"] == "still"
