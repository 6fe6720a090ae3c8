"""Keys, quotas and changes, through an API that has no workers."""

import sqlite3
from contextlib import closing

import pytest

from tests.support.lone_api import lone_api
from tests.support.media import ball, image_file
from tests.support.team import Member, streamed
from tests.support.waiting import wait_for

GOOD = {"model": "demo", "prompt": "a red ball"}
NIGHTLY = {"name": "nightly", "cron": "@daily", "batch": {"jobs": [GOOD]}}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("api")


@pytest.fixture(scope="module")
def api(folder):
    with lone_api(folder, cors_origins="https://App.example.com:443/, http://localhost:3000") as client:
        yield client


def error_of(reply):
    return reply.status_code, reply.json()["error"]["code"], reply.json()["error"]["param"]


def test_a_key_is_shown_once_stored_as_a_hash_and_withdrawn_at_once_with_its_streams(api, folder):
    member = Member(api)
    assert (member.read("me")["name"], member.read("me")["role"]) == (member.name, "member")
    listed = api.get("/v1/keys", params={"owner": member.name}).json()["data"]
    assert listed == [{name: value for name, value in member.key.items() if name != "key"}]
    with closing(sqlite3.connect(folder / "data/longtake.db")) as database:
        assert member.key["key"][3:] not in "".join(database.iterdump())
    with streamed(member, "/v1/events") as events:
        api.delete(f"/v1/keys/{member.key['id']}").raise_for_status()
        assert error_of(member.get("/v1/videos")) == (401, "invalid_api_key", None)
        assert list(events) == []
    assert api.delete(f"/v1/keys/{member.key['id']}").status_code == 404


@pytest.mark.parametrize("body", [{}, {"owner": "two words"}, {"owner": "a\n"}, {"owner": "a", "role": "root"}])
def test_a_bad_key_request_is_refused(api, body):
    assert api.post("/v1/keys", json=body).status_code == 400


def test_no_key_is_made_without_the_operators_and_no_withdrawal_opens_the_api(tmp_path):
    with lone_api(tmp_path, api_keys="") as keyless:
        assert error_of(keyless.post("/v1/keys", json={"owner": "art"})) == (409, "keys_not_enabled", None)
        assert keyless.post("/v1/videos", json=GOOD).json()["owner"] == "admin"
        with lone_api(tmp_path) as api:
            api.delete(f"/v1/keys/{Member(api).key['id']}").raise_for_status()
        wait_for(lambda: keyless.get("/v1/videos").status_code == 401)
    with lone_api(tmp_path, api_keys="") as keyless:
        assert keyless.get("/v1/videos").status_code == 401


def test_idempotency_keys_and_schedule_names_count_per_owner(api):
    clients, key = (api, Member(api), Member(api)), {"Idempotency-Key": "1"}
    for route, body in (("videos", GOOD), ("batches", {"jobs": [GOOD]})):
        ids = [client.post(f"/v1/{route}", json=body, headers=key).json()["id"] for client in clients * 2]
        assert (len(set(ids)), ids[:3]) == (3, ids[3:])
    assert [client.post("/v1/schedules", json=NIGHTLY).status_code for client in clients * 2] == [200] * 3 + [409] * 3


def test_what_an_admin_makes_from_a_members_work_stays_the_members(api):
    member = Member(api)
    job_id, batch_id = member.make("videos", **GOOD), member.make("batches", jobs=[GOOD])
    made = [
        api.post(f"/v1/videos/{job_id}/branch"),
        api.post("/v1/films", json={"batch_id": batch_id}),
        api.post(f"/v1/batches/{batch_id}/redo"),
        api.post(f"/v1/schedules/{member.make('schedules', **NIGHTLY)}/run"),
    ]
    assert {reply.json()["owner"] for reply in made} == {member.name}
    assert member.read("videos") == api.get("/v1/videos", params={"owner": member.name}).json()
    assert len(member.read("videos")["data"]) == 6


def test_a_submit_past_max_queued_says_when_it_fits_and_stores_nothing(api):
    member = Member(api, max_queued=2)
    schedule_id, batch_id = member.make("schedules", **NIGHTLY), member.make("batches", jobs=[GOOD] * 2)
    job_id = member.read("videos")["first_id"]
    for route, body in {
        "videos": GOOD,
        "batches": {"jobs": [GOOD]},
        f"videos/{job_id}/branch": {},
        f"batches/{batch_id}/redo": {"shots": [1]},
        f"schedules/{schedule_id}/run": {},
        "films": {"batch_id": batch_id},
    }.items():
        reply = member.post(f"/v1/{route}", json=body)
        assert (*error_of(reply), reply.headers["Retry-After"]) == (429, "quota_exceeded", "max_queued", "30"), route
        assert "when 1 of them have ended" in reply.text
    assert "Submit fewer" in member.post("/v1/batches", json={"jobs": [GOOD] * 3}).text
    assert len(member.read("videos")["data"]) == 2
    member.post(f"/v1/videos/{job_id}/cancel")
    member.make("videos", **GOOD)
    assert api.patch(f"/v1/owners/{member.name}", json={"max_queued": None}).json()["max_queued"] is None
    member.make("videos", **GOOD)


def test_a_priority_above_the_cap_is_refused_and_a_default_one_is_lowered(api):
    member = Member(api, max_priority="low")
    job_id, batch_id = member.make("videos", **GOOD), member.make("batches", jobs=[GOOD])
    assert {job["priority"] for job in member.read("videos")["data"]} == {"low"}
    normal = {"priority": "normal"}
    for method, route, body in (
        ("POST", "videos", GOOD | normal),
        ("POST", f"videos/{job_id}/branch", normal),
        ("PATCH", f"videos/{job_id}", normal),
        ("PATCH", f"batches/{batch_id}", normal),
        ("POST", "batches", {"jobs": [GOOD], "sweep": {"priority": ["low", "high"]}}),
        ("PUT", f"batches/{batch_id}", {"jobs": [GOOD], "defaults": normal}),
        ("POST", f"batches/{batch_id}/redo", {"set": normal}),
        ("POST", "schedules", NIGHTLY | {"batch": {"jobs": [GOOD | normal]}}),
    ):
        assert error_of(member.request(method, f"/v1/{route}", json=body)) == (403, "priority_not_allowed", "priority")


@pytest.mark.parametrize("terms", [{"share": 0}, {"max_running": -1}, {"max_priority": "top"}, {"max_runing": None}])
def test_bad_terms_are_refused(api, terms):
    assert error_of(api.patch("/v1/owners/admin", json=terms))[::2] == (400, *terms)


def test_a_change_of_priority_moves_a_job_and_a_new_name_is_found(api):
    member = Member(api, max_priority="high")
    fields = GOOD | {"model": "ltx"}
    batch_id, job_id = member.make("batches", jobs=[fields] * 2), member.make("videos", **fields, metadata={"a": 1})

    def change(route, **body):
        return member.patch(f"/v1/{route}", json=body).raise_for_status().json()

    job = change(f"videos/{job_id}", name="Finale")
    assert (job["name"], job["metadata"], job["queue_position"]) == ("Finale", {"a": 1}, 3)
    job = change(f"videos/{job_id}", priority="high", metadata={"scene": 12})
    assert (job["name"], job["metadata"], job["queue_position"]) == ("Finale", {"scene": 12}, 1)
    assert member.read("videos", q="FINAL", **{"metadata.scene": 12})["first_id"] == job_id
    assert member.read("videos", **{"metadata.a": 1})["data"] == []
    batch = change(f"batches/{batch_id}", priority="high", name="Reel 2", metadata={"client": "x"})
    assert (batch["name"], batch["metadata"]) == ("Reel 2", {"client": "x"})
    assert member.read(f"videos/{job_id}")["queue_position"] == 3
    assert error_of(member.patch(f"/v1/videos/{job_id}", json={"prompt": "b"})) == (400, "unknown_field", "prompt")


@pytest.mark.parametrize(
    ("query", "param"),
    [
        ("videos?created_after=yesterday", "created_after"),
        ("videos?metdata.scene=1", "metdata.scene"),
        ("videos?q=a%00", "q"),
        ("usage?group_by=team", "group_by"),
        ("usage?from=2026-02-01&to=2026-01-01", "to"),
    ],
)
def test_a_bad_filter_is_refused(api, query, param):
    assert error_of(api.get(f"/v1/{query}"))[::2] == (400, param)


def test_only_the_listed_origins_may_call_from_a_browser(api, tmp_path):
    def preflight(origin):
        headers = {"Origin": origin, "Access-Control-Request-Method": "PATCH", "Authorization": ""}
        reply = api.options("/v1/videos", headers=headers | {"Access-Control-Request-Headers": "authorization"})
        return reply.headers.get("Access-Control-Allow-Origin")

    assert [preflight(f"https://{host}.example.com") for host in ("app", "other")] == ["https://app.example.com", None]
    refused = api.get("/v1/videos", headers={"Origin": "http://localhost:3000", "Authorization": "Bearer wrong"})
    assert (refused.status_code, refused.headers["Access-Control-Allow-Origin"]) == (401, "http://localhost:3000")
    with lone_api(tmp_path, api_keys="", cors_origins="http://localhost:3000") as keyless:
        replies = [keyless.get("/v1/videos", headers={"Origin": f"http://localhost:{port}"}) for port in (3000, 3001)]
        assert [reply.status_code for reply in replies] == [200, 403]


def test_a_new_member_cannot_preempt_others(api):
    replies = [Member(api, role).post("/v1/videos", json=GOOD | {"priority": "high"}) for role in ("member", "admin")]
    assert [reply.status_code for reply in replies] == [403, 200]


def test_a_film_that_no_disk_holds_is_refused_and_a_capped_one_says_why_it_waits(api):
    member = Member(api, max_running=0)
    still = member.post("/v1/files", files={"file": image_file(ball(20, 20))}).json()["id"]
    huge = {"clips": [{"id": still, "to_seconds": 36_000}], "size": "4096x4096", "fps": 60, "format": "mov"}
    assert error_of(reply := member.post("/v1/films", json=huge)) == (400, "film_too_large", "size")
    assert "the limit is 500 GB" in reply.text
    film_id = member.make("films", clips=[{"id": still, "to_seconds": 1}])
    assert "`max_running` of 0" in member.read(f"videos/{film_id}")["wait_reason"]


def test_a_schedules_run_honours_its_key_and_a_stale_edit_is_refused(api):
    member = Member(api)
    path, other = (f"/v1/schedules/{member.make('schedules', **NIGHTLY | {'name': name})}" for name in "ab")
    first, again, elsewhere = (
        member.post(f"{each}/run", headers={"Idempotency-Key": "1"}) for each in (path, path, other)
    )
    assert (first.json()["id"], elsewhere.status_code) == (again.json()["id"], 409)
    seen = member.get(path).json()
    assert (len(seen["runs"]), seen["revision"]) == (1, 1)
    member.patch(path, params={"revision": 1}, json={"cron": "@weekly"}).raise_for_status()
    assert error_of(member.patch(path, params={"revision": 1}, json={"cron": "@daily"}))[:2] == (
        409,
        "schedule_changed",
    )
    assert member.get(path).json()["cron"] == "@weekly"
