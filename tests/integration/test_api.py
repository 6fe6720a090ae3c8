"""Requests that the API takes or refuses."""

import json

import pytest

from tests.support.lone_api import lone_api

GOOD = {"model": "demo", "prompt": "a red ball"}


@pytest.fixture(scope="module")
def api(tmp_path_factory):
    with lone_api(tmp_path_factory.mktemp("api")) as client:
        yield client


def post_json(api, fields, **options):
    # Not httpx's own encoding, which refuses NaN and lone surrogates.
    return api.post("/v1/videos", content=json.dumps(fields), **options)


def as_texts(fields):
    return {name: value if isinstance(value, str) else json.dumps(value) for name, value in fields.items()}


def post_multipart(api, fields):
    return api.post("/v1/videos", files={name: (None, text.encode()) for name, text in as_texts(fields).items()})


def post_urlencoded(api, fields):
    return api.post("/v1/videos", data=as_texts(fields))


def newest(api):
    return api.get("/v1/videos").json()["first_id"]


@pytest.mark.parametrize("post", [post_json, post_multipart])
@pytest.mark.parametrize(
    ("fields", "param", "allowed"),
    [
        ({"prompt": ""}, "prompt", "1 to 20000 characters"),
        ({"prompt": " \n"}, "prompt", "not blank"),
        ({"prompt": "a\0b"}, "prompt", "invisible character"),
        ({"prompt": "x" * 20_001}, "prompt", "1 to 20000 characters"),
        ({"size": "63x64"}, "size", "even number of pixels from 16 to 256"),
        ({"size": "99998x99998"}, "size", "from 16 to 256"),
        ({"size": "0x0"}, "size", "from 16 to 256"),
        ({"size": "720p"}, "size", "WIDTHxHEIGHT"),
        ({"width": 64}, "height", "together"),
        ({"width": 64, "height": 33}, "height", "even"),
        ({"size": "64x64", "width": 64, "height": 64}, "size", "not both"),
        ({"seconds": float("nan")}, "seconds", "a number above 0"),
        ({"seconds": "inf"}, "seconds", "a number above 0"),
        ({"seconds": -1}, "seconds", "above 0"),
        ({"seconds": 0.001}, "seconds", "one frame"),
        ({"seconds": 3601}, "seconds", "to 3600"),
        ({"seconds": 1e308}, "seconds", "to 3600"),
        ({"seconds": 1, "num_frames": 16}, "num_frames", "not both"),
        ({"num_frames": 10**30}, "num_frames", "from 1 to 57600"),
        ({"seed": 2**64}, "seed", "0 to 18446744073709551615"),
        ({"seed": -2}, "seed", "or -1"),
        ({"seed": True}, "seed", "whole number"),
        ({"model": "Lightricks/LTX-Video"}, "model", "demo, wan2.2-5b, ltx"),
        ({"model": "/tmp"}, "model", "demo, wan2.2-5b, ltx"),
        ({"secnods": 3}, "secnods", "Did you mean `seconds`?"),
        ({"fps": 24}, "fps", "must be 16"),
        ({"flow_shift": 3}, "flow_shift", "Leave it out"),
        ({"negative_prompt": "blur"}, "negative_prompt", "above 1"),
        ({"num_inference_steps": 0}, "num_inference_steps", "1 to 200"),
        ({"seconds": 4, "timeline": [{"at": 4, "prompt": "x"}]}, "timeline", "less than 4"),
        ({"timeline": [{"at": 1e308, "prompt": "x"}]}, "timeline", "past the end"),
        ({"timeline": [{"at": 2, "prompt": "x"}, {"at": 2.1, "prompt": "y"}]}, "timeline", "one segment"),
        ({"timeline": [{"at": 2, "prompt": "x"}, {"at": 3}]}, "timeline", "Entry 2"),
        ({"priority": "urgent"}, "priority", "low, normal or high"),
        ({"metadata": {"a": ["\0"]}}, "metadata", "invisible character"),
        ({"metadata": {"a": "\ud800"}}, "metadata", "JSON object"),
        ({"metadata": {"a": "x" * 20_000}}, "metadata", "16384 bytes"),
    ],
    ids=lambda value: ascii(value)[:40],
)
def test_bad_input_is_refused_by_name_and_stores_nothing(api, post, fields, param, allowed):
    before = newest(api)
    reply = post(api, GOOD | fields)
    error = reply.json()["error"]
    assert (reply.status_code, error["param"], error["type"]) == (400, param, "invalid_request_error")
    assert f"`{param}`" in error["message"]
    assert allowed in error["message"]
    assert newest(api) == before


@pytest.mark.parametrize(
    "body", [b"[]", b"{", b"\xff\xfe\xfd", b"[" * 100_000, b'{"seed": ' + b"9" * 5000 + b"}"], ids=len
)
def test_a_body_that_is_no_object_is_refused(api, body):
    assert api.post("/v1/videos", content=body).json()["error"]["code"] == "invalid_body"


def test_a_huge_body_and_a_file_in_place_of_text_are_refused(api):
    assert api.post("/v1/videos", content=bytes((32 << 20) + 1)).status_code == 413
    assert api.post("/v1/videos", files={"prompt": (None, bytes((32 << 20) + 1))}).status_code == 413
    reply = api.post("/v1/videos", data={"model": "demo"}, files={"prompt": ("a.png", b"x")})
    assert reply.json()["error"]["param"] == "prompt"


def test_a_server_without_a_default_model_wants_one_named(api):
    assert post_json(api, {"prompt": "a ball"}).json()["error"]["param"] == "model"


@pytest.mark.parametrize("post", [post_json, post_multipart, post_urlencoded])
def test_text_and_numbers_round_trip(api, post):
    prompt = " 一个红色的球🙂 \"quoted\" 'too'; DROP--\r\nnext\nline\t%s {x} " * 300
    fields = {"prompt": prompt, "seed": 2**64 - 1, "name": "夜/景", "metadata": {"ключ": [1, None]}, "seconds": "3600"}
    created = post(api, GOOD | fields | {"timeline": [{"at": 10, "prompt": "藍\n"}]}).json()
    job = api.get(f"/v1/videos/{created['id']}").json()
    assert fields.items() <= job.items()
    assert job["timeline"] == [{"at": 161 / 16, "prompt": "藍\n"}]
    assert (job["status"], job["phase"], job["num_frames"], job["segments_total"]) == (
        "queued",
        "waiting",
        57_600,
        4800,
    )


def test_an_idempotency_key_gives_the_same_job_or_a_conflict(api):
    key = {"headers": {"Idempotency-Key": "once"}}
    first = post_json(api, GOOD | {"seconds": 2}, **key).json()
    again = post_json(api, {"seconds": "2"} | GOOD, **key).json()
    assert (again["id"], again["seed"]) == (first["id"], first["seed"])
    conflict = post_json(api, GOOD | {"seconds": 3}, **key)
    assert (conflict.status_code, conflict.headers["x-should-retry"]) == (409, "false")
    assert newest(api) == first["id"]


def test_paging_order_and_filter(api):
    ids = [post_json(api, GOOD).json()["id"] for _ in range(4)]
    api.post(f"/v1/videos/{ids[1]}/cancel")

    def page(**params):
        reply = api.get("/v1/videos", params=params).json()
        return [job["id"] for job in reply["data"]], reply["has_more"]

    assert page(limit=2, after=ids[3]) == ([ids[2], ids[1]], True)
    assert page(limit=2, after=ids[1], order="asc") == (ids[2:], False)
    assert page(status="cancelled") == ([ids[1]], False)


def test_a_high_job_is_first_in_the_queue(api):
    post_json(api, GOOD)
    assert post_json(api, GOOD | {"priority": "high"}).json()["queue_position"] == 1


@pytest.mark.parametrize(
    ("request_line", "status"),
    [
        ("GET /v1/videos/video_%00", 404),
        (f"DELETE /v1/videos/video_{'0' * 32}", 404),
        (f"GET /v1/videos?after=video_{'0' * 32}", 400),
        ("GET /v1/videos?limit=0", 400),
        ("GET /v1/videos/JOB?wait=61", 400),
        ("GET /v1/videos/JOB/content", 409),
        ("GET /v1/videos/JOB/content?variant=partial", 409),
        ("GET /v1/videos/JOB/content?variant=nope", 400),
        ("PUT /v1/videos", 405),
        ("GET /nowhere", 404),
        ("GET /readyz", 503),
    ],
)
def test_every_error_has_the_envelope(api, request_line, status):
    reply = api.request(*request_line.replace("JOB", post_json(api, GOOD).json()["id"]).split())
    assert (reply.status_code, set(reply.json()["error"])) == (status, {"message", "type", "code", "param"})


def test_models_state_their_limits_and_hide_their_sources(api):
    reply = api.get("/v1/models")
    wan = next(model for model in reply.json()["data"] if model["id"] == "wan2.2-5b")
    assert (wan["size"], wan["fps"], wan["limits"]["max_seconds"], wan["workers"]) == ("1280x704", 24, 3600, 0)
    assert "Wan-AI" not in reply.text
