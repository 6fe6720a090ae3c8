"""Keys, signed links, and the guards of a server without keys."""

import subprocess

import httpx
import pytest

from tests.support.lone_api import lone_api
from tests.support.process import LONGTAKE, clean_environment
from tests.support.waiting import wait_for

GOOD = {"model": "demo", "prompt": "a red ball"}
# The job has nothing to send, so this is what a request gets that was let in.
LET_IN = 409


@pytest.fixture(scope="module")
def api(tmp_path_factory):
    with lone_api(tmp_path_factory.mktemp("api"), max_queued_jobs=5) as client:
        yield client


@pytest.fixture
def stranger(api):
    with httpx.Client(base_url=api.base_url, trust_env=False) as client:
        yield client


@pytest.fixture
def job_id(api):
    job_id = api.post("/v1/videos", json=GOOD).json()["id"]
    yield job_id
    api.delete(f"/v1/videos/{job_id}")


@pytest.mark.parametrize("header", [None, "Bearer three", "Bearer ", "Bearer one, two", "two", "Basic OnR3bw=="])
def test_every_route_of_the_schema_but_health_wants_a_key(api, stranger, job_id, header):
    paths = api.get("/openapi.json").json()["paths"]
    assert {"/metrics", "/v1/videos/{video_id}/content", "/v1/webhooks"} < paths.keys()
    for path, operations in paths.items():
        for method, operation in operations.items():
            url, is_health = path.replace("{video_id}", job_id), path in ("/healthz", "/readyz")
            reply = stranger.request(method, url, headers={"Authorization": header.strip()} if header else {})
            assert (reply.status_code == 401) == ("security" in operation) == (not is_health), (method, path)


def test_beyond_the_schema_only_the_dashboards_files_are_open(api, stranger):
    assert [stranger.get(path).status_code for path in ("/", "/static/app.js")] == [200, 200]
    assert [stranger.get(path).status_code for path in ("/docs", "/openapi.json", "/nowhere")] == [401] * 3
    assert [stranger.get("/docs", auth=("anyone", key)).status_code for key in ("one", "three")] == [200, 401]
    assert [stranger.get(f"/static/{path}").status_code for path in ("%2e%2e/app.py", "a%00b", "x" * 999)] == [404] * 3


def test_a_link_opens_only_what_it_names_and_only_for_a_while(api, stranger, job_id):
    url = api.get(f"/v1/videos/{job_id}/link", params={"variant": "partial"}).json()["url"]
    assert stranger.get(url).status_code == LET_IN
    for changed in (
        url.replace("partial", "video"),
        url.replace("expires=", "expires=9"),
        url.replace(job_id, f"video_{'0' * 32}"),
        url.replace("/content", "/link"),
        url.replace("/content", ""),
        url.replace("signature=", "signature=é"),
        f"{url}&variant=video",
    ):
        assert stranger.get(changed).status_code == 401, changed
    assert stranger.delete(url).status_code == 401
    brief = api.get(f"/v1/videos/{job_id}/link", params={"expires_in": 1}).json()["url"]
    wait_for(lambda: stranger.get(brief).json()["error"]["code"] == "link_expired")


def test_another_process_takes_a_link_unless_its_key_was_withdrawn(api, job_id, tmp_path):
    links = [api.get(f"/v1/videos/{job_id}/link", headers={"Authorization": f"Bearer {key}"}) for key in ("one", "two")]
    with lone_api(tmp_path, api_keys="two") as other:
        del other.headers["Authorization"]
        assert [other.get(link.json()["url"]).status_code for link in links] == [401, 404]


def test_a_full_queue_says_when_to_come_back_and_stores_nothing(api, job_id):
    key = {"Idempotency-Key": "fills it"}
    batch = api.post("/v1/batches", json={"jobs": [GOOD] * 4}, headers=key).json()
    for path, body in (("videos", GOOD), ("batches", {"jobs": [GOOD]}), (f"videos/{job_id}/branch", {})):
        reply = api.post(f"/v1/{path}", json=body)
        assert (reply.status_code, reply.headers["Retry-After"]) == (429, "30")
        assert reply.json()["error"]["code"] == "queue_full"
    assert len(api.get("/v1/videos", params={"status": "queued"}).json()["data"]) == 5
    assert api.post("/v1/batches", json={"jobs": [GOOD] * 4}, headers=key).json()["id"] == batch["id"]
    assert api.post("/v1/batches", json={"jobs": [GOOD] * 6}).json()["error"]["code"] == "batch_too_large"
    api.post(f"/v1/batches/{batch['id']}/cancel")
    other = api.post("/v1/videos", json=GOOD).raise_for_status().json()
    assert api.post(f"/v1/batches/{batch['id']}/retry?cancelled=true").status_code == 429
    api.delete(f"/v1/videos/{other['id']}")


def test_a_webhook_needs_the_operators_secret(api):
    error = api.post("/v1/videos", json=GOOD | {"webhook_url": "https://hooks.invalid/"}).json()["error"]
    assert "LONGTAKE_WEBHOOK_SECRET" in error["message"]


def test_without_keys_a_web_page_cannot_call_the_api(tmp_path):
    with lone_api(tmp_path, api_keys="") as api:
        own, port = str(api.base_url), api.base_url.port
        for headers in ({"Origin": own}, {"Host": f"localhost:{port}"}, {"Host": "[::1]"}):
            assert api.get("/v1/videos", headers=headers).status_code == 200
        for name, value in (
            ("Origin", "https://page.invalid"),
            ("Origin", "http://127.0.0.1:1"),
            ("Origin", "null"),
            ("Host", f"page.invalid:{port}"),
            ("Host", "127.0.0.1.page.invalid"),
            ("Host", "[::1"),
        ):
            reply = api.post("/v1/videos", json=GOOD, headers={name: value})
            assert (reply.status_code, reply.json()["error"]["code"]) == (403, f"foreign_{name.lower()}")
        assert api.get("/v1/videos").json()["data"] == []


@pytest.mark.parametrize(("role", "setting"), [("api", "API_KEYS"), ("flower", "FLOWER_PASSWORD")])
def test_without_a_secret_only_loopback_is_served(tmp_path, role, setting):
    # The catalog is missing, so that nothing would be bound even if this guard were gone.
    environment = clean_environment() | {"LONGTAKE_DATA_DIR": str(tmp_path), "LONGTAKE_MODELS": "missing.toml"}
    command = [LONGTAKE, role, "--host", "0.0.0.0"]
    refused = subprocess.run(command, env=environment, cwd=tmp_path, capture_output=True, text=True)
    assert (refused.returncode, f"Set LONGTAKE_{setting}" in refused.stderr) == (1, True)
