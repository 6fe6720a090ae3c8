"""Files that are uploaded with a sheet, whose cells name them."""

import base64
import hashlib
import json
from types import SimpleNamespace

import pytest

from tests.conftest import on_team_cluster
from tests.support.batches import upload
from tests.support.cluster import UNSERVED
from tests.support.media import ball, image_file
from tests.support.team import Member

DEN, LAKE = image_file(ball(12, 32)), image_file(ball(40, 32))


@pytest.fixture
def attached(cluster):
    return {"Dén.png": upload(cluster, "a", DEN), "lake.png": upload(cluster, "b", LAKE)}


def post(cluster, sheet, attachments, route="batches", **fields):
    form = {"attachments": json.dumps(attachments), "defaults": json.dumps({"model": UNSERVED}), **fields}
    return cluster.http.post(f"/v1/{route}", data=form, files={"file": ("shots", sheet)})


def inputs_of(cluster, batch_id):
    jobs = map(cluster.job, cluster.shots(batch_id))
    given = [each for job in jobs for each in (job["input_reference"], *(key["image"] for key in job["keyframes"]))]
    return [each["sha256"] for each in given]


def digests(*files):
    return [hashlib.sha256(each).hexdigest() for each in files]


@pytest.mark.parametrize("path", ["Dén.png", "stills/de\u0301n.PNG", "“C:\\Shots\\Dén.png”", "file:///a/D%C3%A9n.png"])
def test_a_path_is_matched_by_its_last_part_however_it_was_pasted(cluster, attached, path):
    reply = post(cluster, f"prompt,Start Still,keyframes\na ball,{path},1=lake.png\n", attached)
    assert inputs_of(cluster, reply.raise_for_status().json()["id"]) == digests(DEN, LAKE)


def test_a_schedule_keeps_the_files_that_its_sheet_names(cluster, attached):
    sheet = json.dumps({"defaults": {"input_reference": "lake.png"}, "jobs": [{"prompt": "a ball"}]})
    schedule = post(cluster, sheet, attached, "schedules", name="attached", cron="@yearly").raise_for_status().json()
    cluster.http.delete(f"/v1/files/{attached['lake.png']}").raise_for_status()
    batch = cluster.http.post(f"/v1/schedules/{schedule['id']}/run").json()
    assert inputs_of(cluster, batch["id"]) == digests(LAKE)


def test_a_missing_or_an_ambiguous_file_is_a_problem_of_its_row(cluster, attached):
    reply = post(cluster, "prompt,image\na,one/lake.png\nb,two/lake.png\nc,fox.png\n", attached)
    advice = "To keep notes in this column, call it `metadata.image`."
    assert [(each["line"], each["column"], each["message"]) for each in reply.json()["error"]["problems"]] == [
        (
            3,
            "image",
            f"two/lake.png and one/lake.png cannot be told apart by their names. Rename one of them. {advice}",
        ),
        (4, "image", f"fox.png is not among the `attachments`. {advice}"),
    ]


@pytest.mark.parametrize("attachments", [["a.png"], {"a.png": 1}, {"a.png": "x", "A.png": "y"}])
def test_bad_attachments_are_refused(cluster, attachments):
    reply = post(cluster, "a ball", attachments)
    assert (reply.status_code, reply.json()["error"]["param"]) == (400, "attachments")


@on_team_cluster
def test_another_owners_file_cannot_be_attached(cluster, attached):
    member = SimpleNamespace(http=Member(cluster.http))
    reply = post(member, "prompt,image\na,lake.png\n", attached)
    assert f"there is no file {attached['lake.png']}" in reply.json()["error"]["message"]


def post_pictures(cluster, attached, captions):
    fields = {"attachments": attached, "captions": captions, "defaults": {"model": UNSERVED}}
    return cluster.http.post("/v1/batches", json=fields)


def test_pictures_take_their_prompts_from_captions_in_any_encoding(cluster, attached):
    captions = {"de\u0301n.TXT": "a café".encode("utf-16"), "lake.png.txt": b"\xef\xbb\xbfa lake\r\n"}
    reply = post_pictures(cluster, attached, {name: base64.b64encode(data).decode() for name, data in captions.items()})
    batch_id = reply.raise_for_status().json()["id"]
    assert [cluster.job(job_id)["prompt"] for job_id in cluster.shots(batch_id)] == ["a café", "a lake"]
    assert inputs_of(cluster, batch_id) == digests(DEN, LAKE)


@pytest.mark.parametrize(
    "captions",
    [["lake.txt"], {"lake.txt": 1}, {"lake.txt": "no base64!"}, {"lake.txt": "é"}, {"a/b.txt": ""}, {"LAKE.png": ""}],
)
def test_bad_captions_are_refused(cluster, attached, captions):
    reply = post_pictures(cluster, attached, captions)
    assert (reply.status_code, reply.json()["error"]["param"]) == (400, "captions")


def test_a_schedule_shows_its_rows_whatever_its_sweep_or_its_last_still_holds(cluster, attached):
    def rows_of(name, defaults, **batch):
        fields = {"name": name, "cron": "@yearly", "batch": {"defaults": defaults | {"model": UNSERVED}, **batch}}
        return cluster.http.post("/v1/schedules", json=fields).raise_for_status().json()["rows"]

    assert rows_of("swept", {"prompt": None}, sweep={"prompt": ["a", "b"]}) == [{"name": None, "prompt": "a"}]
    stills = [{"prompt": "a"}, {"name": 2}]
    assert rows_of("stills", {"input_reference": attached["lake.png"]}, jobs=stills, storyboard=True)[1]["name"] is None
