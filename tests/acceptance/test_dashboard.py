"""The dashboard, in a real browser."""

import os
import re

import pytest
from PIL import Image
from playwright.sync_api import expect

from jobs.cli.local.machine import accepts_connections
from tests.conftest import needing_programs
from tests.support.browser import chromium, page_at, play_to_the_end
from tests.support.pictures import decode, read_ball
from tests.support.servers import free_port
from tests.support.waiting import wait_for

HTML = """a red ball <img src=x onerror="document.title='run'"> <b>&amp;</b>"""


@pytest.fixture(scope="module")
def browser():
    with needing_programs(), chromium() as launched:
        yield launched


@pytest.fixture
def page(request, browser, cluster):
    if getattr(request, "param", None) != "with keys":
        with page_at(browser, cluster.url) as page:
            yield page
        return
    port = free_port()
    cluster.role("api", "--port", port, api_keys="the-key").start()
    wait_for(lambda: accepts_connections(port))
    with page_at(browser, f"http://127.0.0.1:{port}") as page:
        for key, shown in (("another", "This key is not one of the server's."), ("the-key", "Sign out")):
            page.get_by_label("API key").fill(key)
            press(page, "Sign in")
            expect(page.get_by_text(shown)).to_be_visible()
        yield page


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def opened(page, kind, other_than=""):
    page.wait_for_url(lambda url: re.search(f"/{kind}_\\w+$", url) and not url.endswith(f"/{other_than}"))
    return page.url.rpartition("/")[2]


def expect_state(page, state):
    expect(page.locator(".status.large .badge")).to_have_text(state)


@pytest.mark.parametrize("page", [pytest.param("without keys", marks=pytest.mark.slow), "with keys"], indirect=True)
def test_submit_follow_play_redo_and_cancel(page, cluster):
    gate = cluster.faults.gate("block", segment=2, step=4)
    page.get_by_role("link", name="New video").click()
    page.get_by_label("Prompt", exact=True).fill(HTML)
    page.get_by_label("Seconds").fill("3")
    page.get_by_text("More").click()
    page.get_by_label("Steps").fill("8")
    press(page, "Render")
    job_id = opened(page, "video")

    expect(page.get_by_text("Step 4 of 8")).to_be_visible()
    expect(page.locator(".status.large")).to_contain_text(re.compile(r"Rendering72% · [\d.]+ s left"))
    expect(page.locator(".strip img")).to_have_count(2)
    page.reload()
    expect(page.get_by_text("Preview: 2 of 4 segments")).to_be_visible()
    assert play_to_the_end(page) == pytest.approx(29 / 16, abs=0.01)
    gate.lift()
    expect(page.locator("video")).to_have_attribute("src", re.compile("variant=video"))
    assert play_to_the_end(page) == pytest.approx(3, abs=0.01)
    with page.expect_download() as download:
        press(page, "Download")
    assert download.value.path().read_bytes() == cluster.content(job_id)
    expect(page.get_by_role("heading", level=1)).to_have_text(HTML)
    assert (page.locator("img[src=x]").count(), page.title()[:14]) == (0, HTML[:14])

    gate = cluster.faults.gate("block", segment=3)
    page.get_by_role("button", name="Redo from here").nth(2).click()
    page.get_by_label("Prompt from here on").fill("a blue ball on a white background")
    press(page, "Redo")
    redo_id = opened(page, "video", other_than=job_id)
    expect(page.get_by_text("Queued, keeping 2 segments")).to_be_visible()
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


def test_a_refusal_keeps_the_input_and_a_failure_shows_its_cause_and_can_be_retried(page, cluster, tmp_path):
    Image.new("RGB", (64, 64), "white").save(tmp_path / "start.png")
    cluster.faults.add("computed", "fill", "nan")
    page.goto("/#/new")
    page.get_by_label("Prompt", exact=True).fill("a red ball")
    page.get_by_label("Start from").set_input_files(tmp_path / "start.png")
    page.get_by_label("Seconds").fill("-1")
    press(page, "Render")
    expect(page.locator(".notice.bad:visible")).to_contain_text("`seconds`")
    page.get_by_label("Seconds").fill("1")
    press(page, "Render")
    job_id = opened(page, "video")
    expect(page.locator("main .notice.bad")).to_contain_text("The model produced NaN")
    press(page, "Retry")
    assert cluster.ended(opened(page, "video", other_than=job_id))["input_reference"]["size"] == "64x64"


def test_batches_schedules_and_workers(page, cluster, tmp_path):
    def choose(rows):
        (tmp_path / "shots.csv").write_text(f"prompt,seconds,steps\n{rows}")
        page.get_by_label("File of jobs").set_input_files(tmp_path / "shots.csv")

    page.goto("/#/new/batch")
    choose("a red ball,1,2\na blue ball,long,2\n")
    press(page, "Submit batch")
    expect(page.get_by_role("row").nth(1)).to_contain_text("3seconds")
    (tmp_path / "shots.csv").write_text("mended")
    os.utime(tmp_path / "shots.csv", (0, 0))
    press(page, "Preview")
    expect(page.get_by_text("shots.csv has changed since it was chosen.")).to_be_visible()
    choose("a red ball,1,2\n<i>a blue ball</i>,1,2\n")
    press(page, "Preview")
    expect(page.get_by_role("cell", name="<i>a blue ball</i>")).to_be_visible()
    gate = cluster.faults.gate("block")
    press(page, "Submit batch")
    job_id = gate.reached()["job"]
    press(page, "Pause")
    cluster.wait_until_told(cluster.token(job_id), "yield")
    gate.lift()
    expect(page.locator(".card .badge")).to_have_text(["Paused", "Paused"])
    press(page, "Resume")
    expect_state(page, "Completed")
    expect(page.locator(".card img")).to_have_count(2)
    page.get_by_role("link", name="Batches").click()
    expect(page.locator(".card").first).to_contain_text("shots2 of 2 completed")

    page.goto("/#/new/schedule")
    expect(page.get_by_role("button", name="Create schedule")).to_be_visible()
    choose("a red ball,1,2\n")
    press(page, "Create schedule")
    press(page, "Run now")
    press(page, "Disable")
    expect(page.get_by_text("None: it is disabled.")).to_be_visible()
    page.get_by_role("link", name="Its batch").click()
    expect_state(page, "Completed")

    page.get_by_role("link", name="Workers").click()
    expect(page.locator(".card").filter(has_text=cluster.view_of(cluster.worker)["id"])).to_contain_text("Renders demo")
