"""Schedules, workers, usage and keys, in a real browser."""

import re

from playwright.sync_api import expect

from tests.conftest import on_team_cluster
from tests.support.batches import call
from tests.support.browser import button, choose, confirm, downloaded, fill, labelled, offer_key, opened, press, sign_in
from tests.support.cluster import SHORT, UNSERVED
from tests.support.team import Member


def test_a_schedule_is_made_from_a_preset_edited_and_run(page, cluster):
    page.goto("/#/new/schedule")
    labelled(page, "When").select_option("Every night")
    labelled(page, "Time zone").select_option("Europe/Berlin")
    expect(page.locator(".times")).to_contain_text("At 02:00")
    choose(page, "Shot list", {"nightly.txt": "a red ball"})
    labelled(page, "Model").select_option(UNSERVED)
    press(page, "Create schedule")
    path = f"/v1/schedules/{opened(page, 'schedule')}"

    page.get_by_role("link", name="Edit").click()
    expect(labelled(page, "When")).to_have_value("0 2 * * *")
    fill(page, {"Cron": "30 25 * * *"})
    expect(labelled(page, "When")).to_have_value("")
    press(page, "Save")
    expect(page.locator("[data-param=cron] .refusal")).to_be_visible()
    fill(page, {"Cron": "30 5 * * SAT"})
    press(page, "Save")
    expect(page.locator("h1 + p")).to_contain_text("At 05:30 on Saturday · Europe/Berlin")
    assert [cluster.get(path)[name] for name in ("name", "defaults")] == ["nightly", {"model": UNSERVED}]

    page.get_by_role("link", name="Edit").click()
    choose(page, "Shot list", {"longer.txt": "a red ball\na blue ball"})
    expect(page.get_by_text(f"These are now: {UNSERVED}.")).to_be_visible()
    expect(labelled(page, "Model")).to_have_value("")
    labelled(page, "Model").select_option(UNSERVED)
    press(page, "Save")
    press(page, "Disable")
    expect(page.get_by_text("None: it is disabled.")).to_be_visible()
    button(page, "Run now").dblclick()
    jobs = cluster.shots(opened(page, "batch"))
    assert (len(jobs), len(cluster.get(path)["runs"])) == (2, 1)
    for job_id in jobs:
        cluster.cancel(job_id)
    page.go_back()
    expect(page.locator("tbody .badge")).to_have_text("Cancelled")
    page.get_by_role("link", name="Schedules").click()
    expect(page.locator("tbody .badge")).to_have_text(["Disabled", "Cancelled"])


@on_team_cluster
def test_a_worker_is_drained_and_resumed(page, cluster):
    sign_in(page, "operator")
    page.get_by_role("link", name="Workers").click()
    card = page.locator(".card").filter(has_text=cluster.view_of(cluster.worker)["id"])
    expect(card).to_contain_text("Renders demoNo GPU")
    job_id, gate = cluster.hold("block")
    press(card, "Drain")
    expect(card.locator(".badge")).to_have_text("Draining")
    expect(card).to_contain_text("Renders demo")
    expect(page.locator("main .notice").first).to_contain_text("they finish the jobs that they hold")
    gate.lift()
    cluster.ended(job_id)
    expect(card.locator(".badge")).to_have_text("Drained")
    assert cluster.view_of(cluster.worker)["drained"]
    press(card, "Resume")
    expect(card.locator(".badge")).to_have_text("Idle")


@on_team_cluster
def test_an_admin_makes_and_withdraws_a_key_and_sets_a_cap(page, cluster):
    offer_key(page, "another")
    expect(page.get_by_text("This key is not one of the server's.")).to_be_visible()
    sign_in(page, "operator")
    page.get_by_role("link", name="Keys").click()
    press(page, "New key")
    fill(page, {"Owner": "lighting", "Name": "<b>laptop</b>"})
    press(page, "Make key")
    with cluster.client_with(labelled(page, "Key").input_value()) as member:
        confirm(page, "Close")
        press(page.get_by_role("row", name="lighting 1"), "Edit")
        fill(page, {"Share": 2, "Most jobs at once": 3})
        confirm(page, "Save")
        me = member.get("/v1/me").json()
        assert (me["role"], me["share"], me["max_running"], me["max_queued"]) == ("member", 2, 3, None)
        press(page.get_by_role("row", name="<b>laptop</b>"), "Withdraw")
        confirm(page, "Withdraw key")
        assert member.get("/v1/me").status_code == 401


@on_team_cluster
def test_a_member_sees_its_usage_and_is_told_when_its_key_ends(page, cluster):
    member = Member(cluster.http, gpu_hours_per_month=10)
    cluster.ended(member.make("videos", prompt="a red ball", **SHORT))
    sign_in(page, member.key["key"])
    page.get_by_role("link", name="Usage").click()
    expect(page.locator("h1 + p")).to_contain_text("has 10 of 10 GPU hours left this month")
    press(page, "Webhook secret")
    expect(page.get_by_role("dialog")).to_contain_text(old := member.read("me")["webhook_secret"])
    press(page, "Draw a new one")
    expect(page.get_by_role("dialog")).not_to_contain_text(old)
    confirm(page, "Close")
    labelled(page, "Day").check()
    expect(page.locator("tbody tr")).to_contain_text([f"{member.name}demo"])
    expect(page.locator("th").first).to_have_text("Day")
    assert downloaded(page, "Download CSV")[1].decode("utf-8-sig").startswith('"day","owner","model","gpu_seconds"')
    page.get_by_role("link", name="Workers").click()
    expect(page.locator(".card").first).to_be_visible()
    assert (button(page, "Drain").count(), page.get_by_role("link", name="Keys").count()) == (0, 0)

    page.get_by_role("link", name="New video").click()
    fill(page, {"Prompt": "a private thought"})
    cluster.http.delete(f"/v1/keys/{member.key['id']}").raise_for_status()
    expect(page.get_by_text("The server no longer accepts your key.")).to_be_visible()
    sign_in(page, "operator")
    expect(labelled(page, "Prompt")).to_have_value("")


@on_team_cluster
def test_a_sign_out_in_another_tab_takes_the_unsent_prompt_away(page, cluster):
    labelled(page, "Remember it on this device").check()
    sign_in(page, Member(cluster.http).key["key"])
    page.get_by_role("link", name="New video").click()
    fill(page, {"Prompt": "a private thought"})
    (other := page.context.new_page()).goto("/")
    press(other, "Sign out")
    sign_in(page, "operator")
    expect(labelled(page, "Prompt")).to_have_value("")


def test_an_abandoned_edit_of_a_schedule_is_gone_and_a_stale_one_is_refused(page, cluster):
    fields = {"name": "nightly", "cron": "@yearly", "batch": {"jobs": [{"prompt": "a ball"}]}}
    path = f"schedules/{cluster.http.post('/v1/schedules', json=fields).json()['id']}"
    page.goto(f"/#/{path}/edit")
    fill(page, {"Name": "abandoned"})
    page.get_by_role("link", name="Schedules").click()
    page.get_by_role("link", name="nightly").click()
    page.get_by_role("link", name="Edit").click()
    expect(labelled(page, "Name")).to_have_value("nightly")
    cluster.http.patch(f"/v1/{path}", json={"cron": "@monthly"}).raise_for_status()
    fill(page, {"Name": "mine"})
    with page.expect_request(lambda request: request.method == "PATCH") as sent:
        press(page, "Save")
    expect(page.get_by_text("Somebody has changed the schedule meanwhile.")).to_be_visible()
    assert (sent.value.post_data_json, cluster.get(f"/v1/{path}")["cron"]) == ({"name": "mine"}, "@monthly")


@on_team_cluster
def test_an_admin_sees_who_is_signed_in_whose_work_it_is_and_what_a_schedule_renders(page, cluster):
    member, rows = Member(cluster.http), [{"name": "dawn", "prompt": "a <b>red</b> ball", "model": UNSERVED}]
    batch_id = member.make("batches", jobs=rows)
    schedule_id = member.make("schedules", name="nightly", cron="@yearly", batch={"jobs": rows})
    sign_in(page, Member(cluster.http, role="admin").key["key"])
    expect(page.locator("#me")).to_have_text(re.compile(r"owner-\w+ \(admin\)"))
    places = {"jobs": ".card", "batches": ".card", "schedules": "tbody tr", f"batches/{batch_id}": "h1 + p"}
    for address, place in (places | {f"schedules/{schedule_id}": "h1 + p"}).items():
        page.goto(f"/#/{address}")
        expect(page.locator(place).first).to_contain_text(f"by {member.name}")
    expect(page.get_by_role("row", name="dawn")).to_contain_text("a <b>red</b> ball")
    expect(page.get_by_text(f"No worker serves {UNSERVED} now")).to_be_visible()


def test_past_runs_go_on_over_pages(page, cluster):
    batch = {"jobs": [{"prompt": "a ball", "model": UNSERVED}]}
    path = f"/schedules/{call(cluster, 'POST', '/schedules', name='often', cron='@yearly', batch=batch)['id']}"
    first, *_ = [call(cluster, "POST", f"{path}/run")["id"] for _ in range(22)]
    page.goto(f"/#{path}")
    runs = page.get_by_role("link", name="Its batch")
    expect(runs).to_have_count(20)
    page.get_by_role("link", name="Next page").click()
    expect(runs).to_have_count(2)
    expect(runs.last).to_have_attribute("href", f"#/batches/{first}")


@on_team_cluster
def test_a_key_is_shown_although_its_dialog_was_closed_and_a_near_name_is_refused(page, cluster):
    name, held = Member(cluster.http).name, []
    page.context.grant_permissions(["clipboard-read"])
    sign_in(page, "operator")
    page.get_by_role("link", name="Keys").click()
    press(page, "New key")
    fill(page, {"Owner": name.title()})
    press(page, "Make key")
    expect(page.locator(".refusal")).to_contain_text(f"There is an owner {name} already.")
    fill(page, {"Owner": name})
    page.route("**/v1/keys", lambda route: held.append(route))
    with page.expect_request("**/v1/keys"):
        press(page, "Make key")
    confirm(page, "Close")
    held[0].continue_()
    press(page, "Copy")
    with cluster.client_with(page.evaluate("navigator.clipboard.readText()")) as client:
        assert client.get("/v1/me").json()["name"] == name
