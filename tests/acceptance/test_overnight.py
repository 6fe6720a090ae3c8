"""Batches, films and schedules from the command line."""

import csv
import json

import numpy as np
import pytest

from tests.support.cluster import UNSERVED
from tests.support.local import Machine
from tests.support.media import ball, beep, beep_and_length, image_file, video_file
from tests.support.pictures import decode

SHOTS = """Shot list;;;;
Name;Prompt;Seconds;Image;Video;Notes
opening;a red ball;1,5;stills\\start.png;;wide
=middle;a green ball;;;;
;a blue ball;;;take.mov;
"""


def run(cluster, *arguments):
    result = cluster.run(*arguments)
    assert result.returncode == 0, result.stderr
    return result


def test_a_shot_list_becomes_a_folder_and_a_film_and_one_shot_is_redone(cluster):
    project = cluster.folder / "project"
    (project / "stills").mkdir(parents=True)
    (project / "stills/start.png").write_bytes(image_file(ball(14, 48)))
    (project / "take.mov").write_bytes(video_file([ball(30, 30)] * 16, format_="mov", sound=("aac", 0, beep(1, 0.5))))
    (project / "film.csv").write_text(SHOTS, "utf-16")
    submit, files = ("submit", "project/film.csv", "--set=seconds=1"), cluster.get("/v1/files")["data"]
    preview = json.loads(run(cluster, *submit, "--sweep=seed=1..4", "--dry-run", "--json").stdout)
    assert (preview["total"], preview["segments"], preview["gpu_hours"] > 0) == (12, 16, True)

    result = run(cluster, *submit, "--output=film")
    batch_id, folder = result.stdout.strip(), cluster.folder / "film"
    assert "'Notes' is no field" in result.stderr
    assert cluster.get("/v1/files")["data"] == files
    with (folder / "manifest.csv").open(encoding="utf-8-sig") as file:
        rows = [(row["name"], row["file"], row["status"]) for row in csv.DictReader(file)]
    names = ["opening.mp4", "middle.mp4", "3-a blue ball.mp4"]
    assert rows == [
        ("opening", names[0], "completed"),
        ("'=middle", names[1], "completed"),
        ("", names[2], "completed"),
    ]

    before = cluster.shots(batch_id)
    run(cluster, "redo", before[1], "--from=0", "--prompt=a yellow ball", "--replace", "--output=redone.mp4")
    assert [old == new for old, new in zip(before, cluster.shots(batch_id), strict=True)] == [True, False, True]
    assert (
        "Fetched 1 videos; 2 were there" in run(cluster, "download", batch_id, "--join=film.mp4", "-o", "film").stderr
    )
    assert (folder / names[1]).read_bytes() == (cluster.folder / "redone.mp4").read_bytes()
    assert len(list(folder.glob("*.mp4"))) == 4  # The old take is kept.
    film = (cluster.folder / "film.mp4").read_bytes()
    assert np.array_equal(decode(film), np.concatenate([decode((folder / name).read_bytes()) for name in names]))
    assert beep_and_length(film) == pytest.approx((3, 3.5), abs=0.03)


def test_every_bad_row_is_listed_and_nothing_is_stored(cluster):
    (cluster.folder / "good.png").write_bytes(image_file(ball(14, 48)))
    (cluster.folder / "bad.csv").write_text("prompt,image,seed\na,good.png,1\nb,gone.png,1\nc,,x\nd,bad.csv,\n")
    before = cluster.stored_keys(), cluster.get("/v1/batches", limit=1)["first_id"]
    result = cluster.run("submit", "bad.csv")
    places = [line.partition(":")[0] for line in result.stderr.splitlines() if line.startswith("Line")]
    assert (result.returncode, places) == (1, ["Line 3, column image", "Line 4, column seed", "Line 5, column image"])
    with (cluster.folder / "bad.csv").open("rb") as file:
        problems = cluster.http.post("/v1/batches", files={"file": file}).json()["error"]["problems"]
    assert ([problem["line"] for problem in problems], "reads no path" in problems[0]["message"]) == (
        [2, 3, 4, 5],
        True,
    )
    assert (cluster.stored_keys(), cluster.get("/v1/batches", limit=1)["first_id"]) == before


def test_shots_that_cannot_be_joined_are_named(cluster):
    batch_id = cluster.submit_batch([{"num_frames": 1}, {"num_frames": 1, "size": "32x32", "name": "small"}])
    run(cluster, "watch", batch_id)
    result = cluster.run("download", batch_id, "--join=odd.mp4")
    assert (result.returncode, "32x32 at 16 fps: shot #2 (small)" in result.stderr) == (1, True)
    cluster.http.delete(f"/v1/videos/{cluster.shots(batch_id)[0]}")
    assert "shot #1 is deleted" in cluster.run("download", batch_id, "--join=odd.mp4").stderr


def test_a_schedule_keeps_its_snapshot_until_it_is_updated(cluster):
    def prompts_of_a_run():
        batch_id = run(cluster, "schedule", "run", "nightly").stdout.strip()
        return [cluster.job(job_id)["prompt"] for job_id in cluster.shots(batch_id)]

    (path := cluster.folder / "nightly.txt").write_text("first\nsecond\n")
    create = ("schedule", "create", path, f"--model={UNSERVED}", "--timezone=Asia/Tokyo", "--cron")
    assert "18:00 JST" in run(cluster, *create, "0 18 * * *").stdout
    assert "Another schedule" in cluster.run(*create, "0 18 * * *").stderr
    assert "--cron must be minute, hour" in cluster.run(*create, "0 0 31 2 *").stderr
    path.write_text("third\n")
    assert prompts_of_a_run() == ["first", "second"]
    assert "disabled" in run(cluster, "schedule", "update", "nightly", path, f"--model={UNSERVED}", "--disable").stdout
    assert prompts_of_a_run() == ["third"]
    assert run(cluster, "schedule", "show", "nightly").stdout.count("submitted") == 2
    run(cluster, "schedule", "delete", "nightly")
    assert json.loads(run(cluster, "schedule", "list", "--json").stdout) == []


def test_with_no_set_up_priorities_hold_and_models_are_not_swapped(tmp_path, tiny_catalog):
    with Machine(tmp_path, LONGTAKE_MODELS=str(tiny_catalog)) as machine:
        (photos := tmp_path / "photos").mkdir()
        for number in (10, 2, 1):
            (photos / f"IMG {number}.JPG").write_bytes(image_file(ball(20, 20), "JPEG"))
        (photos / "IMG 2.txt").write_text("its own prompt")
        loads, written = machine.faults.log("load"), machine.faults.log("segment.write")
        flags = (
            "--set=prompt=a ball",
            "--set=frames=1",
            "--set=steps=2",
            "--set=size=64x64",
            "--sweep=model=demo,tiny-ltx",
        )
        low = machine.json("submit", "photos", *flags[:-1], "--set=priority=low", "--model=tiny-ltx")
        batch = machine.json("submit", "photos", *flags, "--wait")
        shots = machine.json("list", "--batch", batch["id"])
        assert [job["name"] for job in shots[::2]] == [f"IMG {number} model=demo" for number in (1, 2, 10)]
        assert [job["prompt"] for job in shots[::2]] == ["a ball", "its own prompt", "a ball"]
        assert {hit["job"] for hit in written.hits[:6]} == {job["id"] for job in shots}
        assert (len(loads.hits) <= 3, low["status"]) == (True, "queued")
