"""Requests that are small on the wire or within every limit, and could still take gigabytes.

`benchmarks/starvation.py` measures the whole API. These tests check the mechanisms, by what Python allocates.
"""

import io
import json
import tracemalloc
from functools import partial

import pytest
from PIL import ExifTags, Image

from jobs.errors import InvalidRequest
from jobs.media.images import image_size, read_image
from jobs.media.probe import probe
from jobs.planning import json_text
from jobs.planning.batch.changes import Update
from jobs.planning.batch.request import BatchRequest
from jobs.planning.batch.revise import plan_batch
from jobs.planning.batch.rows import Planner
from jobs.planning.request import BranchRequest, VideoRequest, parse_as
from jobs.settings import Settings
from jobs.storage.s3 import PART_BYTES, _parts
from tests.support.ledger import DEMO
from tests.support.lone_api import lone_api

MANY = [f"key {number}" for number in range(50_000)]


@pytest.fixture(scope="module")
def api(tmp_path_factory):
    with lone_api(tmp_path_factory.mktemp("api"), default_model="demo") as client:
        yield client


def peak_of(call):
    tracemalloc.start()
    try:
        call()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def timeline(count):
    return [{"at": at, "prompt": "x" * 20_000} for at in range(1, count + 1)]


@pytest.mark.parametrize(
    ("kind", "fields"),
    [
        (BatchRequest, {"origin": {"lines": MANY}}),
        (BatchRequest, {"origin": dict.fromkeys(MANY)}),
        (BatchRequest, {"origin": {"columns": dict.fromkeys(MANY)}}),
        (BatchRequest, {"sweep": dict.fromkeys(MANY)}),
        (VideoRequest, {"prompt": "a", "lora": dict.fromkeys(MANY)}),
        (VideoRequest, {"prompt": "a", "timeline": [dict.fromkeys(MANY[:50])] * 5000}),
        (BranchRequest, {"timeline": [dict.fromkeys(MANY[:50])] * 5000}),
    ],
)
def test_a_request_with_countless_faults_is_refused_at_the_first(kind, fields):
    def refuse():
        with pytest.raises(InvalidRequest):
            parse_as(kind, fields)

    assert peak_of(refuse) < 1_000_000


def test_a_planned_batch_holds_its_metadata_as_text():
    metadata = {f"k{number}": [] for number in range(600)}
    batch = BatchRequest(jobs=[{}] * 200, defaults={"prompt": "a", "metadata": metadata})
    plan = partial(plan_batch, Update(batch), Planner({"demo": DEMO}, Settings(), "demo", None))
    plan()  # The first plan in a process also fills caches.
    assert peak_of(plan) < 1.8 * batch.expanded_bytes


def test_json_that_is_mostly_brackets_is_refused_but_brackets_in_text_are_not(monkeypatch):
    monkeypatch.setattr(json_text, "MAX_CONTAINERS", 10)
    monkeypatch.setattr(json_text, "_SLICE", 7)
    prompts = ['{["\\' * number for number in range(9)]
    json_text.check_containers(json.dumps([[prompt] for prompt in prompts]), None)
    with pytest.raises(InvalidRequest, match="has 11 objects and lists"):
        json_text.check_containers(json.dumps([[], *([prompt] for prompt in prompts)]), None)


@pytest.mark.parametrize("orientation", range(1, 9))
def test_an_upload_is_measured_without_a_copy_of_its_pixels(orientation):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    Image.new("RGBA", (3000, 2000)).save(file := io.BytesIO(), "PNG", exif=exif, compress_level=1)
    Image.core.reset_stats()
    media = probe(file)
    # Pillow takes two blocks of 16 MiB for the image, and one for each copy of a single pixel.
    assert Image.core.get_stats()["allocated_blocks"] - Image.core.get_stats()["new_count"] == 1
    assert (media.width, media.height) == image_size(file) == read_image(file).size


def test_an_upload_to_s3_holds_one_part():
    chunks = (bytes(100_000) for _ in range(3 * PART_BYTES // 100_000))
    assert peak_of(lambda: all(_parts(chunks))) < 1.3 * PART_BYTES


def test_pages_of_large_things_end_early_and_miss_none(api):
    request = {"prompt": "a", "seconds": 600, "timeline": timeline(80)}
    schedules = ({"name": name, "cron": "0 0 1 1 *", "batch": {"defaults": request}} for name in "abc")
    for path, bodies in (("/v1/videos", [request] * 3), ("/v1/schedules", schedules)):
        ids = [api.post(path, json=body).raise_for_status().json()["id"] for body in bodies]
        first = api.get(path).json()
        second = api.get(path, params={"after": first["last_id"]}).json()
        assert [(len(page["data"]), page["has_more"]) for page in (first, second)] == [(2, True), (1, False)]
        assert [each["id"] for each in first["data"] + second["data"]] == ids[::-1]
        assert api.get(f"{path}/{ids[0]}").json() == second["data"][0]


@pytest.mark.parametrize("as_form", [False, True])
def test_too_much_text_names_the_limit(api, as_form):
    fields = {"prompt": "a", "seconds": "3600", "timeline": timeline(1700)}
    form = {name: (None, value if isinstance(value, str) else json.dumps(value)) for name, value in fields.items()}
    reply = api.post("/v1/videos", **({"files": form} if as_form else {"json": fields}))
    message = reply.json()["error"]["message"]
    assert (reply.status_code, "32 MiB" in message, "Shorten the text" in message) == (413, True, True)


def test_a_long_heading_is_not_repeated_for_every_bad_row(api):
    reply = api.post("/v1/batches", json={"jobs": [{}] * 100, "origin": {"columns": {"prompt": "x" * 20_000}}})
    assert (reply.status_code, len(reply.content) < 100_000) == (400, True)
