"""Takes, picks, finals, edited sheets and the manifest."""

import csv
import io
import json
import zipfile

import pytest

from tests.conftest import on_both_clusters
from tests.support.batches import QUICK, call, finished, manifest_of, refusal, still, submit, takes_of
from tests.support.clips import facts_of
from tests.support.cluster import UNSERVED
from tests.support.waiting import wait_for

UNRENDERED = QUICK | {"model": UNSERVED}


def update(cluster, batch_id, jobs, **fields):
    return call(cluster, "PUT", f"/batches/{batch_id}", **{"jobs": jobs, "defaults": QUICK} | fields)


@on_both_clusters
def test_takes_are_counted_apart_and_deleting_a_pick_puts_the_one_before_back(cluster):
    batch = finished(cluster, [{"seed": 2**64 - 2}, {"takes": 1}], takes=3)
    assert (batch["total"], batch["counts"]["completed"], batch["take_counts"]["completed"]) == (2, 2, 2)
    takes = takes_of(cluster, cluster.shots(batch["id"])[0])
    seeds = [2**64 - 2, 2**64 - 1, 0]
    assert [(take["differs"], take["picked"]) for take in takes] == [
        ({"seed": seed}, seed == seeds[0]) for seed in seeds
    ]
    assert [take["seed"] for take in manifest_of(cluster, batch["id"])[0]["takes"]] == seeds
    first, second, third = (take["id"] for take in takes)
    for take in (third, second):
        assert call(cluster, "POST", f"/videos/{take}/pick")["picked"]
    for deleted, back in ((second, third), (third, first)):
        call(cluster, "DELETE", f"/videos/{deleted}")
        assert cluster.shots(batch["id"])[0] == back
    alone = cluster.submit(model=UNSERVED)
    assert "no take of any shot" in refusal(cluster, "POST", f"/videos/{alone}/pick")


def test_a_batch_ends_only_when_its_other_takes_have(cluster):
    batch_id = submit(cluster, [{}], takes=2, defaults=UNRENDERED)
    cluster.cancel(first := cluster.shots(batch_id)[0])
    assert cluster.get(f"/v1/batches/{batch_id}")["completed_at"] is None
    assert "has no video" in refusal(cluster, "POST", f"/videos/{first}/pick")
    cluster.cancel(takes_of(cluster, first)[1]["id"])
    assert cluster.get(f"/v1/batches/{batch_id}")["status"] == "completed"


@on_both_clusters
def test_the_takes_of_a_lone_job_are_its_family_of_branches(cluster):
    root = cluster.submit(model=UNSERVED)
    child, sibling = (call(cluster, "POST", f"/videos/{root}/branch", seed=seed)["id"] for seed in (5, 6))
    grandchild = call(cluster, "POST", f"/videos/{child}/remix", prompt="a blue ball")["id"]
    call(cluster, "DELETE", f"/videos/{root}")
    takes = takes_of(cluster, grandchild)
    assert [take["id"] for take in takes] == [child, sibling, grandchild]
    assert takes[2]["differs"] == {"prompt": "a blue ball", "seed": 5}


def test_finals_keep_the_picked_seed_and_equal_a_direct_render(cluster):
    batch_id = finished(cluster, [{"input_reference": still(20), "guidance_scale": 2}, {}], takes=2)["id"]
    picked = call(cluster, "POST", f"/videos/{takes_of(cluster, cluster.shots(batch_id)[0])[1]['id']}/pick")
    request = {"json": {"set": {"num_inference_steps": 5}, "shots": [1]}, "headers": {"Idempotency-Key": batch_id}}
    for _ in range(2):
        assert cluster.http.post(f"/v1/batches/{batch_id}/redo", **request).json()["warnings"] == []
    final = cluster.shots(batch_id)[0]
    assert [take["status"] for take in takes_of(cluster, cluster.ended(final)["id"])] == ["completed"] * 3
    direct = QUICK | {
        "input_reference": still(20),
        "guidance_scale": 2,
        "num_inference_steps": 5,
        "seed": picked["seed"],
    }
    assert cluster.output(final) == cluster.output(cluster.submit(**direct))
    preview = call(cluster, "POST", f"/batches/{batch_id}/redo", set={"size": "96x64", "model": UNSERVED}, dry_run=True)
    assert [warning.partition(",")[0] for warning in preview["warnings"][:2]] == [
        "With another model",
        "With another size",
    ]
    assert "Job 2, column seconds" in refusal(cluster, "POST", f"/batches/{batch_id}/redo", set={"seconds": -1})
    assert "from 1 to 2" in refusal(cluster, "POST", f"/batches/{batch_id}/redo", shots=[3])


@on_both_clusters
def test_an_update_renders_only_what_changed_and_what_continues_from_it(cluster):
    rows = [
        {"name": "a", "input_reference": still(20)},
        {"name": "b", "continues": "a"},
        {"name": "c"},
        {"prompt": "blue"},
    ]
    batch_id = finished(cluster, rows, film={})["id"]
    call(cluster, "POST", f"/batches/{batch_id}/redo", set={"num_inference_steps": 3})
    cluster.batch_ended(batch_id)
    old, seed = cluster.shots(batch_id), manifest_of(cluster, batch_id)[0]["seed"]
    assert update(cluster, batch_id, rows)["renewed_shots"] == []
    edited = [
        rows[3],
        {"name": "new", "seed": 4},
        rows[0] | {"input_reference": still(21)},
        rows[1] | {"metadata": {"scene": "2"}},
    ]
    preview = update(cluster, batch_id, edited, dry_run=True, film={})
    assert [preview[name] for name in ("total", "kept_shots", "removed_shots", "film_seconds")] == [3, 1, 1, 4]
    assert (preview["gpu_hours"] > 0, cluster.shots(batch_id)) == (True, old)
    assert update(cluster, batch_id, edited, film={})["renewed_shots"] == [2, 3, 4]
    batch, rows = cluster.batch_ended(batch_id), manifest_of(cluster, batch_id)
    assert (batch["counts"]["completed"], batch["film_status"], batch["film_out_of_date"]) == (4, "completed", False)
    assert [(row["num_inference_steps"], len(row["takes"])) for row in rows] == [(3, 2), (2, 1), (3, 3), (3, 3)]
    assert (rows[0]["id"], rows[2]["seed"], rows[3]["metadata"]) == (old[3], seed, {"scene": "2"})
    assert cluster.job(rows[3]["id"])["input_reference"]["sha256"] == rows[2]["sha256"]
    assert (cluster.job(old[2])["batch_position"], bool(cluster.content(old[2]))) == (None, True)
    again = update(cluster, batch_id, edited, film={})
    assert (again["renewed_shots"], again["film_id"], again["status"]) == ([], batch["film_id"], "completed")


def test_an_update_cancels_the_takes_of_changed_rows_and_keeps_the_film_on_order(cluster):
    batch_id = submit(cluster, [{"name": "a"}, {"name": "b"}], defaults=UNRENDERED, takes=2, film={"crossfade": 0.25})
    before, old = cluster.get(f"/v1/batches/{batch_id}"), cluster.shots(batch_id)
    update(cluster, batch_id, [{"name": "a"}, {"name": "b"}, {"name": "c"}], defaults=QUICK | {"model": None}, takes=1)
    batch = cluster.batch_ended(batch_id)
    assert [take["status"] for take in takes_of(cluster, old[0])] == ["cancelled", "cancelled", "completed"]
    assert (cluster.job(before["film_id"])["status"], cluster.job(batch["film_id"])["seconds"]) == ("cancelled", "2.5")


def statuses_of(cluster, batch_id):
    return [[take["status"] for take in row["takes"]] for row in manifest_of(cluster, batch_id)]


def test_a_chain_that_still_waits_is_not_rendered_twice_after_an_update_or_a_redo(cluster):
    rows = [{"name": "a"}, {"continues": "previous"}, {"continues": "previous"}]
    batch_id = submit(cluster, rows, defaults=UNRENDERED)
    edited = [rows[0] | {"prompt": "blue"}, *rows[1:]]
    assert update(cluster, batch_id, edited, defaults=UNRENDERED)["renewed_shots"] == [1]
    assert call(cluster, "POST", f"/batches/{batch_id}/redo", shots=[1])["renewed_shots"] == [1]


def test_a_take_from_before_a_chain_was_reversed_can_be_picked_and_redone(cluster):
    a, b = {"name": "a"}, {"name": "b", "prompt": "blue"}
    batch_id = finished(cluster, [a, b | {"continues": "a"}])["id"]
    old = cluster.shots(batch_id)[1]
    update(cluster, batch_id, [b, a | {"continues": "b"}])
    call(cluster, "POST", f"/videos/{old}/pick")
    call(cluster, "POST", f"/batches/{batch_id}/redo", set={"num_inference_steps": 3})
    assert cluster.batch_ended(batch_id)["counts"]["completed"] == 2
    assert cluster.job(cluster.shots(batch_id)[0])["input_reference"] == cluster.job(old)["input_reference"]


@on_both_clusters
def test_a_retry_brings_back_every_take_that_is_still_wanted_and_only_once(cluster):
    batch_id = submit(cluster, [{"name": "a"}, {"name": "b"}], defaults=UNRENDERED, takes=2)
    rows = [{"name": "a"}, {"name": "b", "prompt": "blue"}]
    update(cluster, batch_id, rows, defaults=UNRENDERED, takes=2)
    cluster.steer(batch_id, "cancel")
    assert "shot #1 (a) is cancelled" in refusal(
        cluster, "PUT", f"/batches/{batch_id}", jobs=rows, defaults=UNRENDERED, takes=2, film={}
    )
    for _ in range(2):
        cluster.steer(batch_id, "retry?cancelled=true")
        assert [each.count("queued") for each in statuses_of(cluster, batch_id)] == [2, 2]
    picked, spare = takes_of(cluster, cluster.shots(batch_id)[0])[-2:]
    call(cluster, "POST", f"/videos/{cluster.cancel(spare['id'])['id']}/branch", replace=True)
    assert cluster.job(picked["id"])["status"] == "queued"


def test_a_batch_that_completed_under_a_pause_makes_its_film_and_an_update_keeps_its_crossfade(cluster):
    batch_id = submit(cluster, [{}, {"model": UNSERVED}])
    cluster.ended(cluster.shots(batch_id)[0])
    cluster.steer(batch_id, "pause")
    cluster.cancel(cluster.shots(batch_id)[1])
    call(cluster, "PUT", f"/batches/{batch_id}", jobs=[{}, {}], defaults=QUICK, film={"crossfade": 0.5})
    film_id = cluster.batch_ended(batch_id)["film_id"]
    assert update(cluster, batch_id, [{}, {}], film={})["film_id"] == film_id


def test_its_own_manifest_changes_nothing_in_a_batch(cluster):
    batch_id = finished(cluster, [{"name": "a", "input_reference": still(9)}, {"continues": "a"}])["id"]
    manifest = cluster.http.get(f"/v1/batches/{batch_id}/manifest").content
    assert (
        cluster.http.put(f"/v1/batches/{batch_id}", files={"file": ("m.csv", manifest)}).json()["renewed_shots"] == []
    )


def test_in_a_film_a_still_does_not_change_a_shots_size(cluster):
    rows = [{}, {"input_reference": still(20, size=(128, 64))}, {"size": "32x32"}]
    for film, sizes in (
        (None, ["64x64", "96x32", "32x32"]),
        ({}, ["64x64", "64x64", "32x32"]),
        ({"size": "48x32"}, ["64x64", "64x64", "32x32"]),
    ):
        preview = call(cluster, "POST", "/batches", jobs=rows, defaults=QUICK, film=film, dry_run=True)
        assert [job["size"] for job in preview["jobs"]] == sizes


ROWS = [
    {"name": "=one", "prompt": " -a red ball\n", "seed": 2**63, "metadata": {"Scene": "1/2", "cast": ["fox"], "": "x"}},
    {"prompt": "'=x", "continues": "=one", "guidance_scale": 2.5, "negative_prompt": "", "priority": "low"},
    {"num_frames": 41, "timeline": [{"at": 1, "prompt": "blue"}], "keyframes": [{"at": 1.5, "image": still(30)}]},
    {"model": "tiny-ltx2", "num_inference_steps": None, "generate_sound": False, "end_image": still(9)},
    {"model": "tiny-wan", "flow_shift": 4, "input_reference": still(12), "color_anchor": True},
]


def resubmitted(cluster, batch_id, format_="csv"):
    manifest = cluster.http.get(f"/v1/batches/{batch_id}/manifest", params={"format": format_}).content
    reply = cluster.http.post("/v1/batches", files={"file": (f"manifest.{format_}", manifest)})
    assert reply.status_code == 200, reply.text
    return reply.json()


@pytest.mark.parametrize("format_", ["csv", "json"])
@pytest.mark.parametrize("storyboard", [False, True])
def test_a_manifest_submitted_again_gives_the_same_jobs(cluster, format_, storyboard):
    # The worker is kept busy, so that both batches stay as they were planned.
    cluster.submit(priority="high", num_frames=9000)
    if storyboard:
        batch_id = submit(cluster, [{"input_reference": still(x)} for x in (9, 20, 30)], storyboard=True)
    else:
        batch_id = submit(cluster, ROWS, defaults={"prompt": "a red ball", "num_frames": 9})
    cluster.steer(batch_id, "cancel")
    again = resubmitted(cluster, batch_id, format_)
    cluster.steer(again["id"], "cancel")
    old, new = ([cluster.job(job) for job in cluster.shots(each)] for each in (batch_id, again["id"]))
    of_the_run = dict.fromkeys(("id", "batch_id", "shot_id", "created_at", "completed_at"))
    assert [job | of_the_run for job in new] == [job | of_the_run for job in old]
    assert (again["storyboard"], again["warnings"]) == (storyboard, cluster.get(f"/v1/batches/{batch_id}")["warnings"])


def test_the_manifest_is_right_after_a_redo_in_the_middle_and_names_what_it_cannot_restore(cluster):
    batch_id = finished(cluster, [{"num_frames": 41, "seed": 3}])["id"]
    redo = {"from_seconds": 1, "seed": 8, "prompt": "a blue ball", "replace": True}
    call(cluster, "POST", f"/videos/{cluster.shots(batch_id)[0]}/branch", **redo)
    (row,) = manifest_of(cluster, batch_id)
    assert (row["prompt"], row["seed"], row["take"]) == ("a red ball", 3, 2)
    assert (row["timeline"], row["seed_changes"]) == (
        [{"at": 1.0625, "prompt": "a blue ball"}],
        [{"at": 1.0625, "seed": 8}],
    )
    assert resubmitted(cluster, batch_id)["warnings"] == [
        "Shot 1 is submitted without the change to seed 8 at 1.0625 s."
    ]
    output = cluster.output(row["id"])
    call(cluster, "POST", f"/batches/{batch_id}/redo")
    assert cluster.output(cluster.shots(batch_id)[0]) == output


def test_two_batches_share_a_folder_and_each_manifest_names_its_own_files(cluster, tmp_path):
    batches = [finished(cluster, [{"name": "=fox", "seed": seed}], film={}) for seed in (1, 2)]
    for batch in (*batches, *batches):
        assert cluster.run("download", batch["id"], "-o", tmp_path).returncode == 0
    mark = batches[1]["id"][-8:]
    for batch, suffix in zip(batches, ("", f"-{mark}"), strict=True):
        (row,) = csv.DictReader(io.StringIO((tmp_path / f"manifest{suffix}.csv").read_text("utf-8-sig")))
        assert (row["file"], (tmp_path / row["file"]).read_bytes()) == (f"fox{suffix}.mp4", cluster.content(row["id"]))
        assert (tmp_path / f"film{suffix}.mp4").read_bytes() == cluster.content(batch["film_id"])
        assert f'"target_url": "fox{suffix}.mp4"' in (tmp_path / f"film{suffix}.otio").read_text()
    assert len(list(tmp_path.iterdir())) == 8


def test_the_zip_has_the_videos_the_film_and_the_manifest(cluster):
    batch = finished(cluster, [{"name": "雪"}, {"name": "film"}], film={})
    reply = cluster.http.get(f"/v1/batches/{batch['id']}/content")
    with zipfile.ZipFile(io.BytesIO(reply.content)) as archive:
        files = {name: archive.read(name) for name in archive.namelist()}
    videos = [cluster.content(job) for job in (*cluster.shots(batch["id"]), batch["film_id"])]
    manifest = cluster.http.get(f"/v1/batches/{batch['id']}/manifest").content
    names = ["雪.mp4", "film.mp4", f"film-{batch['film_id'][-8:]}.mp4", "manifest.csv"]
    assert b"%E9%9B%AA.mp4" in files.pop(names[2].replace(".mp4", ".otio"))
    assert files == dict(zip(names, [*videos, manifest], strict=True))


def test_a_video_says_that_it_is_generated_and_has_its_prompt_only_if_the_operator_asks(cluster):
    fields = QUICK | {"prompt": 'a "red" ball\n雪', "seed": 0}
    facts = facts_of(cluster.output(cluster.submit(**fields))[0])
    assert (facts["comment"], "description" in facts) == ("AI-generated with Longtake. Model: demo", False)
    cluster.control.kill()
    telling = cluster.role("worker", "--control", prompt_in_video=True).start()
    wait_for(lambda: cluster.view_of(telling), "the worker to start")
    facts = facts_of(cluster.output(cluster.submit(**fields))[0])
    assert json.loads(facts["description"]) == {"prompt": fields["prompt"], "seed": 0}
