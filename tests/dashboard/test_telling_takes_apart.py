"""What tells one take from another, in the list, on the board and in a download."""

import uuid

from playwright.sync_api import expect

from tests.support.batches import QUICK, call, finished, still, takes_of
from tests.support.browser import confirm, downloaded, labelled, opened, press
from tests.support.cluster import UNSERVED

SHARED = "a ball rolls slowly over a wide and empty floor, filmed from above in soft and even light, " * 2


def test_a_job_and_its_redo_differ_in_the_list_in_a_delete_and_in_their_files(page, cluster):
    first = cluster.ended(cluster.submit(**QUICK, name=(name := uuid.uuid4().hex)))["id"]
    second = cluster.ended(call(cluster, "POST", f"/videos/{first}/branch", from_seconds=0, seed=7)["id"])["id"]
    page.goto(f"/#/jobs?q={name}")
    expect(page.locator(".card p.muted")).to_contain_text(["Take 2 · a redo", "seed 1"])
    labelled(page, f"Select {name}, take 2").check()
    press(page, "Delete")
    expect(page.get_by_role("dialog")).to_contain_text(f"{name}, take 2.")
    confirm(page, "Close")
    for job_id, take, file in ((first, 1, f"{name}.mp4"), (second, 2, f"{name}.take2.{second[-8:]}.mp4")):
        page.goto(f"/#/jobs/{job_id}")
        expect(page.locator("h1 + p")).to_have_text(f"Take {take}")
        assert downloaded(page, "Download")[0] == file


def test_a_take_keeps_its_number_and_shows_its_name_its_pictures_and_its_own_words(page, cluster):
    def redo(**fields):
        call(cluster, "POST", f"/batches/{batch_id}/redo", set=fields)

    row = {"name": "roll", "prompt": f"{SHARED}and it is red", "input_reference": still(12), "end_image": still(40)}
    batch_id = finished(cluster, [row])["id"]
    redo(model=UNSERVED, prompt="something else")
    cluster.steer(batch_id, "cancel")
    for prompt in (f"{SHARED}and it is blue", f"at night {SHARED}and it is red"):
        redo(prompt=prompt)
        cluster.batch_ended(batch_id)
    first, _, third, _ = takes_of(cluster, cluster.shots(batch_id)[0])
    cluster.http.delete(f"/v1/videos/{first['id']}").raise_for_status()
    call(cluster, "PATCH", f"/videos/{third['id']}", name="<i>the client's</i>")
    page.goto(f"/#/batches/{batch_id}")
    cards = page.locator(".takes > li")
    expect(cards.locator("h3")).to_have_text(["Take 3", "Take 4", "Take 2"])
    expect(cards.first).to_contain_text("<i>the client's</i>")
    expect(cards.first).to_contain_text("Prompt: a … is blue")
    expect(cards.nth(1)).to_contain_text("Prompt: at night a … is red")
    expect(cards.first.get_by_role("figure").locator("img")).to_have_count(2)
    assert cluster.run("pick", batch_id, "roll=3").returncode == 0
    assert cluster.shots(batch_id) == [third["id"]]


def test_both_ways_back_from_a_take_lead_to_its_place_on_the_board(page, cluster):
    # The takes of a shot take several lines, which they do only once they are loaded.
    page.set_viewport_size({"width": 700, "height": 700})
    request = {"jobs": [{}] * 40, "defaults": QUICK | {"model": UNSERVED}, "takes": 4}
    page.goto(f"/#/batches/{call(cluster, 'POST', '/batches', **request)['id']}")
    page.get_by_role("link", name="Next page").click()
    for position in range(25, 33):
        (shot := page.get_by_role("region", name=f"Shot {position}")).scroll_into_view_if_needed()
        expect(shot.locator(".takes > li")).to_have_count(4)
    link = shot.get_by_role("link", name="Take 3")
    for go_back in (page.go_back, page.get_by_role("link", name="Shot #32").click):
        link.scroll_into_view_if_needed()
        link.click()
        opened(page, "video")
        expect(page.locator("h1 + p")).to_have_text("Take 3")
        go_back()
        expect(link).to_be_in_viewport()
