"""The list of jobs, in a real browser."""

import uuid

from playwright.sync_api import expect

from tests.support.batches import QUICK, submit
from tests.support.browser import confirm, fill, labelled, press
from tests.support.cluster import UNSERVED


def waiting_jobs(cluster, count):
    """Returns a word that only these jobs have, and their ids, the oldest first."""
    word = uuid.uuid4().hex[:8]
    rows = [{"name": f"{word} number{index}x"} for index in range(count)]
    return word, cluster.shots(submit(cluster, rows, defaults=QUICK | {"model": UNSERVED}))


def test_filters_and_pages_are_in_the_address_and_back_returns_to_the_same_place(page, cluster):
    word, ids = waiting_jobs(cluster, 50)
    cards = page.locator(".card")
    labelled(page, "Search").press_sequentially(f"{word} number7x", delay=30)
    expect(cards).to_have_count(1)
    expect(labelled(page, "Search")).to_be_focused()
    fill(page, {"Search": word})
    expect(cards).to_have_count(24)
    page.get_by_role("combobox", name="Model").select_option("demo")
    expect(page.get_by_text("No such jobs")).to_be_visible()
    page.go_back()
    expect(page.get_by_role("combobox", name="Model")).to_have_value("")
    for link, first in (("Next page", 25), ("Next page", 1), ("Previous page", 25)):
        page.get_by_role("link", name=link).click()
        expect(cards.first).to_have_attribute("data-key", ids[first])
    page.reload()
    expect(labelled(page, "Search")).to_have_value(word)

    cards.last.scroll_into_view_if_needed()
    place = page.evaluate("scrollY")
    cards.last.click()
    expect(page.get_by_role("heading", level=1)).to_have_text(f"{word} number2x")
    page.go_back()
    expect(cards.last).to_be_in_viewport()
    assert page.evaluate("scrollY") == place > 0
    fill(page, {"To": "2001-01-01"})
    expect(page.get_by_text("No such jobs")).to_be_visible()
    assert page.url.endswith(f"#/jobs?q={word}&to=2001-01-01")


def test_rename_priority_cancel_and_delete(page, cluster):
    word, ids = waiting_jobs(cluster, 3)
    page.goto(f"/#/jobs?q={word}")
    expect(page.locator(".card")).to_have_count(3)
    labelled(page, f"Select {word} number0x").check()
    press(page, "Rename")
    fill(page, {"Name": f"{word} <i>first</i>"})
    confirm(page, "Save")
    expect(page.get_by_role("link", name=f"{word} <i>first</i>")).to_be_visible()

    labelled(page, f"Select {word} number1x").check()
    press(page, "Priority")
    labelled(page, "Priority").select_option("high")
    confirm(page, "Save")
    assert [cluster.job(job_id)["priority"] for job_id in ids] == ["high", "high", "normal"]
    press(page, "Cancel")
    confirm(page, "Cancel 2 jobs")
    expect(page.locator(".card .badge")).to_have_text(["Queued", "Cancelled", "Cancelled"])

    labelled(page, "Select this page").check()
    expect(labelled(page, f"Select {word} number2x")).to_be_checked()
    press(page, "Delete")
    confirm(page, "Delete 3 jobs")
    expect(page.get_by_text("No such jobs")).to_be_visible()
    assert cluster.get("/v1/videos", q=word)["data"] == []


def test_a_selection_goes_over_pages_to_all_that_match_and_ends_with_the_filters(page, cluster):
    (word, _), (other_word, others) = waiting_jobs(cluster, 30), waiting_jobs(cluster, 1)
    status = page.locator(".selection").get_by_role("status")
    page.goto(f"/#/jobs?q={other_word}")
    labelled(page, f"Select {other_word} number0x").check()
    fill(page, {"Search": word})
    expect(status).to_have_text("30 jobs")
    labelled(page, "Select this page").check()
    page.get_by_role("link", name="Next page").click()
    expect(page.locator(".card")).to_have_count(6)
    labelled(page, f"Select {word} number0x").check()
    expect(status).to_have_text("25 selected of 30 jobs")
    page.go_back()
    press(page, "Select all 30 that match")
    expect(status).to_have_text("30 selected of 30 jobs")
    press(page, "Cancel")
    confirm(page, "Cancel 30 jobs")
    assert cluster.get("/v1/videos", q=word, status="cancelled", with_total=True)["total"] == 30
    assert cluster.job(*others)["status"] == "queued"


def test_search_finds_an_id_and_a_name_without_its_accents_and_the_name_can_be_removed(page, cluster):
    word = uuid.uuid4().hex[:8]
    job_id = cluster.submit(model=UNSERVED, name=f"Zürich-{word}")
    for text in (job_id, job_id[6:14], f"zurich-{word}"):
        page.goto("/#/jobs?q=nothing-has-this")
        expect(page.get_by_text("No such jobs")).to_be_visible()
        fill(page, {"Search": text})
        expect(page.locator(".card")).to_have_attribute("data-key", job_id)
    page.locator(".card").click()
    press(page, "Change")
    fill(page, {"Name": ""})
    confirm(page, "Save")
    expect(page.get_by_role("heading", level=1)).to_have_text("a red ball")
    assert cluster.job(job_id)["name"] is None


def test_a_delete_spares_a_selected_job_that_has_left_the_list(page, cluster):
    word, (gone, _) = waiting_jobs(cluster, 2)
    page.goto(f"/#/jobs?q={word}&status=queued")
    expect(page.locator(".card")).to_have_count(2)
    labelled(page, "Select this page").check()
    cluster.cancel(gone)
    expect(page.locator(".card")).to_have_count(1)
    press(page, "Delete")
    confirm(page, "Delete 1 job")
    assert [job["id"] for job in cluster.get("/v1/videos", q=word)["data"]] == [gone]
