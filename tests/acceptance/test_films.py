"""A film is a job on the server."""

import io

import numpy as np
import opentimelineio as otio
import pytest
from PIL import Image

from jobs.stored import Kind
from tests.conftest import on_both_clusters
from tests.support.batches import QUICK, call, finished, manifest_of, refusal, submit, upload, waits_for
from tests.support.clips import click_track, clicks_in, facts_of, numbered, numbers_of, packets_of, subtitles_in
from tests.support.cluster import UNSERVED
from tests.support.media import image_file, quartered, sound_file, sound_of, video_file
from tests.support.pictures import decode
from tests.support.waiting import wait_for


def numbered_clip(cluster, count, name="title.mp4"):
    return upload(cluster, name, video_file(list(map(Image.fromarray, numbered(0, count)))))


def shot(cluster, **fields):
    return cluster.ended(cluster.submit(**QUICK | fields))["id"]


@on_both_clusters
def test_a_film_of_shots_and_an_upload_is_a_video_like_any_other(cluster):
    one, other, title = shot(cluster, name="one"), shot(cluster, size="96x64"), numbered_clip(cluster, 32)
    music = upload(cluster, "music.wav", sound_file(click_track(9, [0.5, 2.5, 8])))
    clips = [{"id": title, "from_seconds": 0.5, "to_seconds": 1.5}, one, other]
    film = cluster.ended(call(cluster, "POST", "/films", clips=clips, soundtrack=music, name="My film")["id"])
    assert [film[name] for name in ("kind", "model", "prompt", "seconds", "size")] == ["film", "film", "", "3", "64x64"]
    assert film["warnings"] == ["Clips of another shape than 64x64 get black bars: 1."]
    video = cluster.job(one) | {"recipe": None}  # Any job's is null until a model has worked on it.
    assert {name for name in video if video[name] is not None and type(film[name]) is not type(video[name])} == set()
    data = cluster.content(film["id"])
    assert (numbers_of(decode(data)[:16]), packets_of(data)[16:32]) == (
        list(range(8, 24)),
        packets_of(cluster.content(one)),
    )
    assert np.allclose(clicks_in(sound_of(data)[0]), [0.5, 2.5], atol=0.002)
    assert facts_of(data)["comment"] == "AI-generated with Longtake. Model: demo"
    assert cluster.content(film["id"], "partial") == data
    assert [
        Image.open(io.BytesIO(cluster.content(film["id"], variant))).size for variant in ("thumbnail", "spritesheet")
    ] == [(64, 64), (320, 320)]
    assert cluster.get(f"/v1/videos/{film['id']}/segments")["data"][0]["seconds"] == 3
    timeline = otio.adapters.read_from_string(cluster.content(film["id"], "timeline").decode())
    names = [clip.media_reference.target_url for clip in timeline.find_clips()]
    assert names == ["title.mp4", "one.mp4", f"{other}.mp4", "music.wav"]
    assert "can only be retried" in refusal(cluster, "POST", f"/videos/{film['id']}/branch", seed=1)
    assert "is a film" in refusal(cluster, "POST", "/videos/extensions", video=film["id"], seconds=1)
    cluster.ended(cluster.submit(input_reference=film["id"], **QUICK))
    assert [
        cluster.run(*command).returncode for command in (["list"], ["show", film["id"]], ["takes", film["id"]])
    ] == [0] * 3


def test_a_film_keeps_its_clips_alive_until_it_ends(cluster):
    early = shot(cluster)
    gates = [cluster.faults.gate("assemble.segment")]
    late = cluster.submit(**QUICK)
    gates[0].reached()
    gates.append(cluster.faults.gate("assemble.segment"))
    last = cluster.submit(**QUICK)
    gates[1].reached()
    film = call(cluster, "POST", "/films", clips=[early, late, last])
    assert (film["waits_for"], film["wait_reason"]) == ([late, last], f"It waits for {late}, and for 1 more.")
    gates[0].lift()
    wait_for(lambda: len(cluster.objects(film["id"], Kind.INPUT)) == 2, "the film to hold the second clip")
    keys, expected = {item.key for item in cluster.objects(film["id"], Kind.INPUT)}, packets_of(cluster.content(early))
    for job in (early, late):
        call(cluster, "DELETE", f"/videos/{job}")
    cluster.collect()
    waits_for(cluster, film["id"], [last])
    gates[1].lift()
    assert packets_of(cluster.output(film["id"])[0]) == expected * 3
    wait_for(lambda: not keys & cluster.stored_keys(), "the deleted clips to go")


def long_film(cluster):
    music = upload(cluster, "music.wav", sound_file(click_track(100, range(100))))
    return {"clips": [numbered_clip(cluster, 400), shot(cluster)] * 4, "crossfade": 0.25, "soundtrack": music}


@on_both_clusters
def test_a_film_that_is_killed_half_way_resumes_with_the_same_result(cluster):
    fields = long_film(cluster)
    expected = cluster.output(call(cluster, "POST", "/films", **fields)["id"])
    gate = cluster.faults.gate("segment.uploaded", segment=1)
    film = call(cluster, "POST", "/films", **fields)["id"]
    gate.reached()
    (first,) = cluster.objects(film, Kind.SEGMENT)
    # A film has a slot of its own, so both of those for assembly are still free.
    cluster.ended(cluster.submit(**QUICK))
    cluster.control.kill()
    gate.lift()
    cluster.control.start()
    assert cluster.output(film) == expected
    assert [event["data"]["from_segment"] for event in cluster.events(film, "attempt.started")] == [0, 1]
    assert cluster.objects(film, Kind.SEGMENT)[0] == first


def test_a_film_goes_on_while_a_piece_is_stored_and_can_be_cancelled_meanwhile(cluster):
    fields = long_film(cluster)
    stuck, next_piece = cluster.faults.gate("segment.uploaded", segment=0), cluster.faults.log("edit.piece", segment=1)
    film = call(cluster, "POST", "/films", **fields)["id"]
    stuck.reached()
    next_piece.reached()
    ended = cluster.faults.log("attempt.ended", job=film)
    cluster.cancel(film)
    ended.reached()
    stuck.lift()
    assert (cluster.ended(film, "cancelled")["segments_done"], cluster.flag_files("*.folder")) == (0, [])


def test_a_cancelled_film_is_retried_from_its_last_piece_and_a_damaged_piece_is_made_again(cluster):
    fields = long_film(cluster)
    expected = cluster.output(call(cluster, "POST", "/films", **fields)["id"])
    gate = cluster.faults.gate("edit.piece", segment=2)
    film = call(cluster, "POST", "/films", **fields)["id"]
    gate.reached()
    cluster.wait_job(film, lambda job: job["segments_done"] == 2)
    assert cluster.cancel(film)["segments_done"] == 2
    gate.lift()
    cluster.damage(cluster.objects(film, Kind.SEGMENT)[1], "changed")
    retry = call(cluster, "POST", f"/videos/{film}/branch")["id"]
    assert cluster.output(retry) == expected
    assert [event["data"]["from_segment"] for event in cluster.events(retry, "attempt.started")] == [2, 1]


def test_one_command_makes_a_batchs_film_again_with_its_options(cluster, tmp_path):
    music = upload(cluster, "music.wav", sound_file(click_track(1, [0.5])))
    batch = finished(cluster, [{}, {}], takes=2, film={"crossfade": 0.5, "soundtrack": music})
    call(cluster, "DELETE", f"/files/{music}")
    assert "longtake film" in cluster.run("pick", batch["id"], "2=2").stderr
    assert cluster.run("film", batch["id"], "-o", tmp_path / "a.mov").returncode == 0
    facts, after = facts_of((tmp_path / "a.mov").read_bytes()), cluster.batch_ended(batch["id"])
    assert (facts["codec"], facts["sound"], len(decode((tmp_path / "a.mov").read_bytes()))) == (
        "prores",
        "pcm_s16le",
        24,
    )
    assert (after["film_out_of_date"], after["film_id"] != batch["film_id"]) == (False, True)
    reply = cluster.http.get(f"/v1/videos/{after['film_id']}/content")
    assert (reply.headers["content-type"], ".mov" in reply.headers["content-disposition"]) == ("video/quicktime", True)
    old = cluster.content(batch["film_id"], "timeline").decode()
    assert len([clip for clip in otio.adapters.read_from_string(old).find_clips() if clip.name.count(".") == 2]) == 1
    (tmp_path / "the title.png").write_bytes(image_file(quartered()))
    result = cluster.run("film", f"{tmp_path}/the title.png@-0.5", batch["id"], "-o", tmp_path / "b.mp4")
    assert len(decode((tmp_path / "b.mp4").read_bytes())) == 40, result.stderr
    cut = otio.adapters.read_from_string(cluster.content(cluster.get("/v1/videos")["first_id"], "timeline").decode())
    assert [clip.name for clip in cut.find_clips()][1:] == [row["file"] for row in manifest_of(cluster, batch["id"])]


def test_the_container_of_a_join_follows_its_name(cluster, tmp_path):
    batch_id = finished(cluster, [{}, {}])["id"]
    for name in ("a.MOV", "a.mkv"):
        assert cluster.run("download", batch_id, "--join", tmp_path / name).returncode == 0
    mov, mkv = ((tmp_path / name).read_bytes() for name in ("a.MOV", "a.mkv"))
    assert (facts_of(mov)["major_brand"], facts_of(mkv)["container"]) == ("qt  ", "matroska,webm")
    assert len(decode(mov)) == len(decode(mkv)) == 32
    assert "writes .mp4, .mov or .mkv" in cluster.run("download", batch_id, "--join", tmp_path / "a.gif").stderr


def test_a_schedule_orders_its_film(cluster, tmp_path):
    (tmp_path / "shots.txt").write_text("a red ball\na blue ball\n")
    (tmp_path / "music.wav").write_bytes(sound_file(click_track(1, [0.5])))
    flags = ["--cron=@daily", "--set=frames=16", "--set=steps=2", "--takes=2", "--soundtrack", tmp_path / "music.wav"]
    assert cluster.run("schedule", "create", tmp_path / "shots.txt", *flags).returncode == 0
    (schedule,) = cluster.get("/v1/schedules")["data"]
    batch = cluster.batch_ended(call(cluster, "POST", f"/schedules/{schedule['id']}/run")["id"])
    assert (batch["take_counts"]["completed"], len(clicks_in(sound_of(cluster.content(batch["film_id"]))[0]))) == (2, 1)


def test_a_shot_that_is_too_short_for_a_waiting_films_crossfade_is_refused_or_fails_the_film(cluster):
    gate = cluster.faults.gate("assemble.segment")
    batch_id = submit(cluster, [{}, {}], film={"crossfade": 0.75})
    gate.reached()
    assert "at most 0.5" in refusal(cluster, "POST", f"/batches/{batch_id}/redo", shots=[2], set={"seconds": 0.5})
    call(cluster, "POST", f"/videos/{cluster.shots(batch_id)[1]}/branch", seconds=0.5, from_seconds=0, replace=True)
    gate.lift()
    film = cluster.ended(cluster.get(f"/v1/batches/{batch_id}")["film_id"], "failed")
    assert "Clip 2 lasts 0.5 s, so `crossfade` must be at most 0.5." in film["error"]["message"]


@pytest.mark.slow
def test_a_film_of_thousands_of_clips_is_made(cluster):
    clips = [{"id": shot(cluster), "to_seconds": 0.125}] * 2000
    film_id = call(cluster, "POST", "/films", clips=clips)["id"]
    wait_for(lambda: cluster.get(f"/v1/videos/{film_id}", wait=2)["completed_at"], "the film", seconds=220)
    assert len(packets_of(cluster.output(film_id)[0])) == 4000


def test_a_bad_film_is_refused_at_submit(cluster):
    one, title, cancelled = (
        shot(cluster),
        numbered_clip(cluster, 16),
        cluster.cancel(cluster.submit(model=UNSERVED))["id"],
    )
    music, picture = (
        upload(cluster, "a.wav", sound_file(np.zeros(999))),
        upload(cluster, "a.png", image_file(quartered())),
    )
    broken = cluster.steer(submit(cluster, [{"model": UNSERVED}]), "cancel")["id"]
    cases = {
        "Give either `batch_id`, or `clips`": {},
        "at most 5000 clips": {"clips": [one] * 5001},
        "Clip 2 (title.mp4) lasts 1 s, and fades in and out, so `crossfade` must be at most 0.5.": {
            "clips": [one, title, one],
            "crossfade": 0.75,
        },
        "`soundtrack` must have sound": {"clips": [one], "soundtrack": title},
        "Clip 1 ends at 1 s, before its `to_seconds`": {"clips": [{"id": one, "to_seconds": 1e300}]},
        "its `from_seconds` must be less": {"clips": [{"id": one, "from_seconds": 1e300}]},
        "shorter than a frame": {"clips": [{"id": one, "to_seconds": 0.01}]},
        "has ended without a video": {"clips": [cancelled]},
        "must be the id of a video": {"clips": ["/etc/passwd"]},
        "is a sound": {"clips": [music]},
        "Give `to_seconds`": {"clips": [picture]},
        "`format` must be mp4 for H.264, or mov": {"clips": [one], "format": "avi"},
        "shot #1 is cancelled": {"batch_id": broken},
    }
    for message, fields in cases.items():
        assert message in refusal(cluster, "POST", "/films", **fields)


def test_an_uploaded_subtitle_file_takes_the_place_of_the_clips_own_and_a_damaged_one_is_refused(cluster):
    clips = [{"id": numbered_clip(cluster, 32), "subtitle": "Its own"}]
    text = "1\r\n00:00:00,500 --> 00:00:01,000\r\nGrüße aus Zürich, schön!\r\n\r\n"
    text += "2\r\n00:01:00,000 --> 00:01:01,000\r\nLate\r\n"
    subtitles = upload(cluster, "de.srt", text.encode("cp1252"))
    film = cluster.ended(call(cluster, "POST", "/films", clips=clips, subtitles=subtitles)["id"])
    assert subtitles_in(cluster.content(film["id"])) == [(0.5, 1, "Grüße aus Zürich, schön!")]
    damaged = cluster.http.post("/v1/files", files={"file": ("de.srt", text.replace("00:01:01,000", "00:0"))})
    assert damaged.status_code == 400
