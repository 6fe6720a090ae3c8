"""How requests name their inputs, and what is refused."""

import base64
import threading
from concurrent.futures import Future
from contextlib import closing, nullcontext
from types import SimpleNamespace

import pytest
from sqlalchemy import update

from jobs import faults, logs
from jobs.attempt import inputs
from jobs.attempt.stages import assemble
from jobs.errors import InvalidRequest, JobDeleted
from jobs.ledger.db import tables
from jobs.ledger.db.database import Database
from jobs.ledger.jobs import queries, submissions, transitions
from jobs.ledger.objects import files
from jobs.planning.kind import Origin
from jobs.planning.request import VideoRequest
from jobs.planning.video.planner import make_plan
from jobs.stored import Kind
from tests.support import ledger
from tests.support.engines import an_input, inputs_with
from tests.support.lone_api import lone_api
from tests.support.media import ball, image_file, quartered, video_file
from tests.support.servers import free_port
from tests.support.waiting import wait_for

IMAGE, CLIP = image_file(ball(20, 20)), video_file([ball(20, 20)] * 16)
DATA_URL = f"data:image/png;base64,{base64.b64encode(IMAGE).decode()}"
START, SOURCE = ("input_reference", IMAGE), ("video_reference", CLIP)


def post(cluster, uploads=(), route="/v1/videos", headers=None, **fields):
    """Submits a form. No worker serves `unserved`, so its jobs stay queued."""
    form = [(name, (None, str(value))) for name, value in ({"prompt": "a ball", "model": "unserved"} | fields).items()]
    return cluster.http.post(route, files=[*form, *uploads], headers=headers)


REFUSALS = [
    ([START, START], {}, "input_reference", "takes one file, and got 2"),
    ([START], {"input_reference": DATA_URL}, "input_reference", "takes one file"),
    ([("input_reference", b"")], {}, "input_reference", "is empty"),
    ([("input_reference", IMAGE[:-200])], {}, "input_reference", "cut off"),
    ([("video_reference", b"#EXTM3U\nclip.ts\n")], {}, "video_reference", "playlist"),
    ([("video_reference", b"hello")], {}, "video_reference", "no image or video"),
    ([("video_reference", IMAGE)], {}, "video_reference", "this is an image"),
    ([("metadata[a]", IMAGE)], {}, "metadata", "takes no file"),
    ([("image", IMAGE)], {}, "image", "input_reference"),
    ([], {"input_reference": "photo.png"}, "input_reference", "reads no path"),
    ([], {"input_reference[image_url]": "http://127.0.0.1:9/a.png"}, "input_reference", "fetches no URL"),
    ([], {"input_reference": "data:image/png;base64,@@"}, "input_reference", "base64"),
    ([], {"input_reference": "file_" + "0" * 32}, "input_reference", "no file"),
    ([], {"video_reference": "video_" + "0" * 32}, "video_reference", "no completed video"),
    ([], {"strength": 0.5}, "strength", "only with"),
    ([SOURCE], {"strength": 1.5}, "strength", "from 0"),
    ([SOURCE], {"seconds": 2}, "seconds", "past the end"),
    ([SOURCE], {"color_anchor": "true"}, "color_anchor", "does not go with"),
    ([SOURCE, ("input_reference", CLIP)], {}, "input_reference", "must be an image"),
    ([SOURCE], {"model": "wan2.2-5b"}, "video_reference", "cannot take"),
    ([SOURCE], {"model": "vace-1.3b", "strength": 0.5}, "strength", "cannot take"),
    ([("reference_images", IMAGE)], {}, "reference_images", "cannot take"),
    ([("reference_images", CLIP)], {"model": "vace-1.3b"}, "reference_images", "must be images"),
    ([("reference_images", IMAGE)] * 9, {"model": "vace-1.3b"}, "reference_images", "at most 8"),
    ([], {"model": "wan2.2-a14b"}, "input_reference", "needs"),
    ([], {"model": "wan2.2-5b", "guidance_scale_2": 3}, "guidance_scale_2", "cannot take"),
    ([], {"model": "helios-distilled", "num_inference_steps": 20}, "num_inference_steps", "distilled"),
    ([], {"model": "helios-base", "color_anchor": "true"}, "color_anchor", "cannot take"),
    ([], {"model": "tiny-wan", "lora": "../ltx-a.safetensors"}, "lora", "one of: a, b"),
    ([], {"model": "tiny-wan", "lora": '{"name": "a", "scale": 99}'}, "lora", "-4 to 4"),
]


def test_a_refusal_names_the_field_and_the_cause_and_stores_nothing(cluster):
    before = cluster.stored_keys(), cluster.get("/v1/videos", limit=1)["first_id"]
    for uploads, fields, param, cause in REFUSALS:
        reply = post(cluster, uploads, **fields)
        error = reply.json()["error"]
        assert (reply.status_code, error["param"], cause in error["message"]) == (400, param, True), error
    assert (cluster.stored_keys(), cluster.get("/v1/videos", limit=1)["first_id"]) == before


def test_every_way_to_name_an_input_gives_the_same_job(cluster):
    file = cluster.http.post("/v1/files", files={"file": ("../ü.bin", IMAGE)}).json()
    assert (cluster.get(f"/v1/files/{file['id']}"), file["filename"]) == (file, "../ü.bin")
    replies = [
        post(cluster, [("input_reference", ("upload", IMAGE, "video/mp4"))]),
        post(cluster, [("input_reference[]", IMAGE), ("video_reference", ("", b""))]),
        post(cluster, input_reference=DATA_URL),
        post(cluster, input_reference=f'{{"file_id": "{file["id"]}"}}'),
        post(cluster, **{"input_reference[file_id]": file["id"]}),
        *(
            cluster.http.post("/v1/videos", json={"prompt": "a ball", "model": "unserved", "input_reference": form})
            for form in (file["id"], [DATA_URL], {"image_url": {"url": DATA_URL}})
        ),
    ]
    expected = {"type": "image", "size": "64x64", "seconds": None, "sha256": file["sha256"]}
    assert [reply.json().get("input_reference") or reply.text for reply in replies] == [expected] * len(replies)


@pytest.mark.parametrize(
    ("model", "shape", "size"),
    [("wan2.2-5b", (192, 108), "1280x704"), ("wan2.2-5b", (30, 40), "832x1088"), ("vace-1.3b", (2, 900), "32x1920")],
)
def test_with_no_size_the_video_takes_the_images_shape(cluster, model, shape, size):
    assert post(cluster, [("input_reference", image_file(quartered(*shape)))], model=model).json()["size"] == size


def test_an_idempotency_key_compares_the_uploads_content(cluster):
    key = {"Idempotency-Key": "upload"}
    first = post(cluster, [START], headers=key).json()["id"]
    stored = cluster.stored_keys()
    assert post(cluster, [START], headers=key).json()["id"] == first
    assert post(cluster, [("input_reference", image_file(ball(9, 9)))], headers=key).status_code == 409
    assert cluster.stored_keys() == stored


def test_an_upload_past_the_limit_is_refused_with_or_without_a_length(cluster):
    port = free_port()
    api = cluster.role("api", "--port", port, max_upload_bytes=100_000).start()
    wait_for(lambda: "Uvicorn running" in api.log.read_text())
    request = cluster.http.build_request("POST", f"http://127.0.0.1:{port}/v1/files", files={"file": bytes(200_000)})
    body, content_type = request.read(), {"Content-Type": request.headers["Content-Type"]}
    for content in (body, iter([body])):
        reply = cluster.http.post(request.url, content=content, headers=content_type)
        assert (reply.status_code, "100000 bytes" in reply.text) == (413, True)
    assert "cut off" in cluster.http.post(request.url, content=body[:5000], headers=content_type).text


def test_a_file_deleted_during_a_submit_gives_no_job_without_its_input(db):
    file, request = files.add_file(db, "admin", "a.png", an_input("image")), VideoRequest(prompt="a ball")
    plan = make_plan(request, ledger.DEMO, inputs_with(start=file.content), max_seconds=60, drawn_seed=1)
    assert queries.keys_with_rows(db, ["key"]) == {"key"}
    files.remove_file(db, file.id)
    with pytest.raises(InvalidRequest, match="deleted"):
        submissions.submit(db, submissions.NewJob(plan, None, {}, "normal", "digest"))


def test_a_delete_that_races_a_branch_waits_for_it(db, monkeypatch):
    old = ledger.submit(db)
    ledger.commit(db, ledger.start(db, old), 0)
    transitions.cancel(db, old.id)
    expected = queries.list_objects(db, old.id, Kind.SEGMENT)
    delete = threading.Thread(target=transitions.remove, args=(db, old.id))

    def race(point, _context):
        if point == "ledger.branch":
            delete.start()
            delete.join(0.3)  # The delete would finish in this time if nothing held it back.

    monkeypatch.setattr(faults, "handler", race)
    plan = old.plan.model_copy(update={"origin": Origin(job_id=old.id, segment=1)})
    again = submissions.NewJob(plan, None, {}, "normal", segments_done=1)
    new = submissions.branch(db, again)
    delete.join()
    assert queries.list_objects(db, new.id, Kind.SEGMENT) == expected
    with pytest.raises(JobDeleted):
        submissions.branch(db, again)


def test_a_job_with_a_newer_plan_is_shown_but_not_branched(tmp_path):
    with lone_api(tmp_path) as api, closing(Database(f"sqlite:///{tmp_path}/data/longtake.db")) as db:
        old = ledger.submit(db)
        with db.write() as connection:
            connection.execute(update(tables.jobs).values(plan=old.plan.model_dump(mode="json") | {"sharpness": 1}))
        reply = api.post(f"/v1/videos/{old.id}/remix", json={"prompt": "a cube"})
        assert (reply.status_code, reply.json()["error"]["code"]) == (503, "server_outdated")
        assert "sharpness" in reply.json()["error"]["message"]
        assert [job["id"] for job in api.get("/v1/videos").json()["data"]] == [old.id]


def test_the_threads_that_download_for_a_job_are_labelled_with_its_id(monkeypatch):
    def label(*_):
        return vars(logs._this_thread).get("job_id")

    plan = ledger.planned().plan.model_copy(update={"inputs": inputs_with(source=an_input("video"))})
    attempt = SimpleNamespace(job=SimpleNamespace(id="the job"), video_plan=plan, download=label, waiting=nullcontext)
    attempt.result_of = Future.result
    assert list(assemble._downloaded(attempt, [ledger.an_object()])) == ["the job"]
    monkeypatch.setattr(inputs, "_source_segments", lambda *_: (label() for _ in range(2)))
    with closing(inputs.SourceFeed(attempt)) as feed:
        assert feed.take(0) == "the job"
