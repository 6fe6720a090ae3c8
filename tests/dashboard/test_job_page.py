"""One job's page, in a real browser."""

import re

import pytest
from playwright.sync_api import expect

from tests.conftest import on_team_cluster
from tests.support.batches import call, finished
from tests.support.browser import (
    button,
    downloaded,
    expect_state,
    fill,
    opened,
    play_to_the_end,
    press,
    record_requests,
    sign_in,
)
from tests.support.cluster import SHORT, UNSERVED
from tests.support.pictures import decode, read_ball

HTML = """a red ball <img src=x onerror="document.title='run'"> <b>&amp;</b>"""


@on_team_cluster
def test_submit_follow_play_redo_and_cancel(page, cluster):
    sign_in(page, "operator")
    gate = cluster.faults.gate("block", segment=2, step=4)
    page.get_by_role("link", name="New video").click()
    page.get_by_text("More", exact=True).click()
    fill(page, {"Prompt": HTML, "Seconds": 3, "Steps": 8, "Seed": 2**64 - 1})
    press(page, "Render")
    job_id = opened(page, "video")

    expect(page.get_by_text("Step 4 of 8")).to_be_visible()
    expect(page.locator(".status.large")).to_contain_text(re.compile(r"Rendering72% · [\d.]+ s left"))
    expect(page.locator(".strip img")).to_have_count(2)
    page.reload()
    expect(page.get_by_text("Preview: 2 of 4 segments")).to_be_visible()
    assert play_to_the_end(page) == pytest.approx(29 / 16, abs=0.01)
    assert downloaded(page, "Download so far")[0] == f"{job_id}-partial.mp4"
    gate.lift()
    expect(page.locator("video")).to_have_attribute("src", re.compile("variant=video"))
    assert play_to_the_end(page) == pytest.approx(3, abs=0.01)
    assert downloaded(page, "Download") == (f"{job_id}.mp4", cluster.content(job_id))
    expect(page.get_by_role("heading", level=1)).to_have_text(HTML)
    assert (page.locator("img[src=x]").count(), page.title()[:14]) == (0, HTML[:14])

    gate = cluster.faults.gate("block", segment=3)
    button(page, "Redo from here").nth(2).click()
    fill(page, {"Prompt from here on": "a blue ball on a white background"})
    press(page, "Redo")
    redo_id = opened(page, "video", other_than=job_id)
    expect(page.get_by_text("Queued, keeping 2 segments")).to_be_visible()
    expect(page.locator("dt:text-is('Seeds') + dd p")).to_have_text(
        [f"0:00.0 {2**64 - 1}", f"0:01.8 {cluster.job(redo_id)['seed']}"]
    )
    expect(page.get_by_role("link", name="Take 1")).to_have_attribute("href", f"#/jobs/{job_id}")
    expect(page.locator(".strip img")).to_have_count(3)
    press(page, "Cancel")
    expect_state(page, "Cancelled")
    gate.lift()
    old, new = decode(cluster.content(job_id)), decode(cluster.content(redo_id, "partial"))
    assert (len(new), (new[:29] == old[:29]).all(), read_ball(new[-1])[1]) == (41, True, "white")

    page.get_by_role("link", name="Jobs").click()
    card = page.locator(f"[data-key={job_id}]")
    expect(card.get_by_role("heading")).to_have_text(HTML)
    expect(card.locator("img")).to_have_attribute("src", re.compile("^blob:"))


def test_a_failure_shows_its_cause_and_has_only_one_retry(page, cluster):
    cluster.faults.add("computed", "fill", "nan")
    job_id = cluster.submit(**SHORT)
    page.goto(f"/#/jobs/{job_id}")
    expect(page.locator("main .notice.bad")).to_contain_text("The model produced NaN")
    press(page, "Retry")
    retry_id = opened(page, "video", other_than=job_id)
    expect_state(page, "Completed")
    page.go_back()
    page.get_by_role("link", name="See its retry").click()
    assert opened(page, "video", other_than=job_id) == retry_id == cluster.get("/v1/videos")["first_id"]


def test_a_job_without_a_worker_says_what_to_do_and_a_double_click_only_cancels_it(page, cluster):
    page.goto(f"/#/jobs/{cluster.submit(model=UNSERVED)}")
    expect(page.locator("main .notice")).to_contain_text(f"Start one: longtake worker --model {UNSERVED}")
    button(page, "Cancel").hover()
    page.mouse.down()
    page.mouse.up()
    button(page, "Delete").hover()
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    expect_state(page, "Cancelled")
    assert page.get_by_role("dialog").count() == 0
    press(page, "Delete")
    expect(page.get_by_role("dialog")).to_be_visible()


def test_an_extension_stays_in_its_batch(page, cluster):
    batch = finished(cluster, [{}])
    page.goto(f"/#/jobs/{(shot := cluster.shots(batch['id'])[0])}")
    press(page, "Extend")
    fill(page, {"Seconds to add": 1})
    press(page.get_by_role("dialog"), "Extend")
    assert [opened(page, "video", other_than=shot)] == cluster.shots(batch["id"])
    page.get_by_role("link", name="Shot #1").click()
    expect(page.locator(".takes .differs")).to_have_text(["Length: 1 s", "Length: 2 s"])


def test_the_strip_follows_playback_past_the_segments_that_it_lists(page, cluster):
    job = cluster.ended(cluster.submit(num_frames=17 + 12 * 62, num_inference_steps=1))
    page.goto(f"/#/jobs/{job['id']}")
    expect(page.locator("video")).to_be_visible()
    playing = page.locator(".strip [aria-current]")
    for seconds, index in ((2, 2), (30, 39), (47.4, 62), (0.5, 0)):
        page.locator("video").evaluate("(video, seconds) => { video.currentTime = seconds }", seconds)
        expect(playing).to_have_attribute("data-key", str(index))
        expect(playing).to_be_in_viewport()


def test_the_player_blames_the_server_while_that_is_away_and_then_recovers(page, cluster):
    page.goto(f"/#/jobs/{cluster.ended(cluster.submit())['id']}")
    expect(page.locator("video")).to_be_visible()
    cluster.api.kill()
    page.locator("video").evaluate("video => { video.src += '&uncached' }")
    expect(page.locator(".player-note")).to_contain_text("The server does not answer")
    expect(page.locator("#offline")).to_have_text("The server does not answer. Trying again.")
    cluster.heal()
    expect(page.locator(".player-note")).to_be_empty()
    expect(page.locator("#offline")).to_be_hidden()
    assert play_to_the_end(page) == pytest.approx(53 / 16, abs=0.01)


def test_the_player_blames_the_browser_for_a_format_that_it_cannot_play(page, cluster):
    film = call(cluster, "POST", "/films", clips=[cluster.submit(**SHORT)], format="mov")
    page.goto(f"/#/jobs/{film['id']}")
    expect(page.locator(".player-note")).to_contain_text("This browser cannot play the video")


def test_a_page_follows_the_stream_and_does_not_poll(page, cluster):
    job_id, gate = cluster.hold("block", segment=1)
    page.clock.install()
    page.goto(f"/#/jobs/{job_id}")
    page.reload()
    expect(page.locator(".strip img")).to_have_count(1)
    made = record_requests(page)
    for _ in range(15):
        page.clock.run_for(1000)
        page.evaluate("fetch('healthz').then(() => {})")
    # A page that polled would have asked 15 times. Only the refreshes for the stream's first events may be this late.
    assert made.count(f"GET videos/{job_id}") <= 3
    gate.lift()
    expect_state(page, "Completed")
