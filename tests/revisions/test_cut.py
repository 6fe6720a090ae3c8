"""The cut in a batch's sheet, and the versions of its film."""

import base64
import io
import zipfile
from urllib.parse import unquote

import numpy as np
import opentimelineio as otio
import pytest

from jobs.ledger.jobs import queries
from jobs.runtime.collect import delete_discarded
from jobs.stored import Kind
from tests.support.clips import numbered
from tests.support.cutting_room import pictures
from tests.support.media import image_file, quartered, sound_file, video_file
from tests.support.studio import DRAFT, rows_of

TITLE = image_file(quartered(64, 64))
LINE = sound_file(np.full(24_000, 0.1))


def upload(studio, name, data):
    return studio.http.post("/v1/files", files={"file": (name, data)}).raise_for_status().json()["id"]


def sheet(studio, **of_den):
    """Its files are uploaded anew each time, as the command does."""
    title = {"name": "title", "clip": upload(studio, "title.png", TITLE), "seconds": 1}
    voice = {"voice": upload(studio, "line.wav", LINE), "subtitle": "In the den"}
    return [title, *rows_of("den", **{"from_seconds": 0.5} | voice | of_den), *rows_of("wood")]


def delete_files(studio):
    for file in studio.call("GET", "/files", {"limit": 100})["data"]:
        studio.call("DELETE", f"/files/{file['id']}")
    delete_discarded(studio.services)


def stale(batch):
    return {film["version"]: film["out_of_date"] for film in batch["films"]}


def package(studio, path, **params):
    reply = studio.http.get(f"/v1{path}/content", params=params).raise_for_status()
    archive = zipfile.ZipFile(io.BytesIO(reply.content))
    return {name: archive.read(name) for name in archive.namelist()}


def named_by(timeline):
    clips = otio.adapters.read_from_string(timeline.decode()).find_clips()
    return [unquote(clip.media_reference.target_url) for clip in clips]


def test_an_edit_of_the_cut_renders_nothing_and_outdates_each_version_until_it_is_made_again(studio):
    batch = studio.finished(sheet(studio), film={"format": "mov"})
    vertical = batch.film(version="vertical", size="36x64", fit="crop", fps=29.97)
    assert (batch.finish()["total"], vertical["film"]["clips"], vertical["fps"]) == (2, 3, 29.97)
    takes, same = batch.ids, batch.update(sheet(studio), film={})
    assert (same["revision"], same["status"], stale(batch)) == (1, "completed", {"main": False, "vertical": False})

    edited = batch.update(sheet(studio, from_seconds=1))
    assert (edited["renewed_shots"], edited["changes"]["description"]) == ([], "the cut changed")
    assert (stale(batch), studio.job(vertical["id"])["out_of_date"]) == ({"main": True, "vertical": True}, True)
    again = batch.film(version="Vertical")
    assert (again["size"], again["film"]["rate"], again["film"]["format"]) == ("36x64", "30000/1001", "mp4")
    assert (again["num_frames"], stale(batch.finish())) == (
        vertical["num_frames"] - 15,
        {"main": True, "vertical": False},
    )
    assert [take["id"] for take in studio.call("GET", f"/videos/{again['id']}/takes")["data"]] == [
        vertical["id"],
        again["id"],
    ]
    batch.undo()
    assert (batch.ids, stale(batch)) == (takes, {"main": False, "vertical": True})


def test_every_version_on_order_follows_the_cut_and_is_retried(studio):
    batch = studio.submit(sheet(studio), film={"loudness": -23})
    before = [batch["film_id"], batch.film(version="web", loudness=-16)["id"]]
    batch.update(sheet(studio)[1:])
    assert [studio.job(film)["status"] for film in before] == ["cancelled"] * 2
    assert batch.cancel()["to_retry"]["cancelled"] == 4
    films = [studio.job(film["id"]) for film in batch.retry()["films"]]
    assert [(film["status"], film["film"]["clips"], film["film"]["loudness"]) for film in films] == [
        ("queued", 2, -23),
        ("queued", 2, -16),
    ]
    assert batch.film(version="web", loudness=False)["film"]["loudness"] is None
    batch.cancel()


def test_the_batch_keeps_its_voices_and_clips_through_an_undo_and_a_restore_until_it_is_deleted(studio):
    backup, batch = studio.back_up(), studio.finished(sheet(studio))
    batch.update(rows_of("den", "wood"))
    delete_files(studio)
    before = {entry.key for entry in studio.recover(backup).unknown}
    batch.undo()
    batch.film()
    files = package(studio, batch.finish().path)
    assert (files["title.png"], files["line.wav"]) == (TITLE, LINE)
    keys = {item.key for item in queries.list_objects(studio.services.db, batch["film_id"], Kind.INPUT)}
    studio.call("DELETE", batch.path)
    delete_discarded(studio.services)
    assert (len(keys), keys & before, [key for key in keys if studio.services.store.exists(key)]) == (2, set(), [])


@pytest.mark.parametrize("format_", ["csv", "json"])
def test_a_manifest_has_the_cut(studio, format_):
    batch = studio.finished(sheet(studio, subtitle="=1+1", crossfade=0, voice_at=0.25), film={})
    delete_files(studio)
    manifest = studio.http.get(f"/v1{batch.path}/manifest", params={"format": format_}).content
    updated = studio.http.put(f"/v1{batch.path}", files={"file": (f"manifest.{format_}", manifest)}).json()
    assert (updated["renewed_shots"], updated["changes"]["cut_changed"], stale(batch)) == ([], False, {"main": False})


def test_bad_rows_are_refused_with_their_places(studio):
    title, line = upload(studio, "title.png", TITLE), upload(studio, "line.wav", LINE)
    rows = {
        "to_seconds": {"prompt": "a", "to_seconds": 2},
        "from_seconds": {"prompt": "a", "from_seconds": 1e300},
        "voice": {"prompt": "a", "voice": title},
        "voice_at": {"prompt": "a", "voice": line, "to_seconds": 1, "voice_at": 1},
        "prompt": {"prompt": "a", "clip": title, "seconds": 1},
        "clip": {"clip": line},
        "subtitle": {"prompt": "a", "subtitle": "a" * 1001},
    }
    problems = studio.refusal("POST", "/batches", jobs=[*rows.values(), {"clip": "file_" + "0" * 32}], defaults=DRAFT)
    assert [(each["job"], each["column"]) for each in problems["problems"]] == list(enumerate([*rows, "clip"], start=1))
    rows = [{"clip": title, "seconds": 1}, {"prompt": "a", "crossfade": 1.5}]
    (problem,) = studio.refusal("POST", "/batches", jobs=rows, defaults=DRAFT)["problems"]
    assert (problem["job"], problem["message"]) == (
        2,
        "This shot follows one of 1 s, so its `crossfade` must be at most 1.",
    )
    damaged = "data:text/plain;base64," + base64.b64encode(b"1\n00:00:01,000 --> 00:0\na").decode()
    refusal = studio.refusal("POST", "/batches", jobs=rows_of("den"), film={"subtitles": damaged})
    assert (refusal["param"], "damaged in line 2" in refusal["message"]) == ("subtitles", True)


def test_a_trim_is_checked_against_the_take_that_fills_the_shot(studio):
    batch = studio.finished(rows_of("den"))
    assert studio.refusal("PUT", batch.path, jobs=rows_of("den", to_seconds=3))["problems"][0]["column"] == "to_seconds"
    batch.redo(seconds=4)
    assert batch.finish().update(rows_of("den", to_seconds=3))["renewed_shots"] == []
    assert batch.film(dry_run=True)["seconds"] == 3


def test_a_dry_run_warns_of_a_long_voice_and_says_how_slow_interpolation_is(studio):
    long = upload(studio, "long.wav", sound_file(np.zeros(96_000)))
    fields = {"jobs": rows_of("den", voice=long, seconds=1), "dry_run": True}
    assert "runs 1 s past the film's end" in studio.call("POST", "/batches", **fields)["warnings"][0]
    (film,) = (preview := studio.call("POST", "/batches", **fields, film={"fps": 25, "motion": "interpolate"}))["films"]
    assert (film["fps"], "Interpolating" in preview["warnings"][-1]) == (25, True)


def test_a_chain_and_a_storyboard_skip_a_title(studio):
    title = {"clip": (still := upload(studio, "title.png", TITLE)), "seconds": 1}
    for rows, fields, frames in (
        (rows_of("a", "b", "c"), {"defaults": DRAFT | {"continues": "previous"}}, 3 * 29 + 16),
        (rows_of("a", "b", "c", "end", input_reference=still), {"storyboard": True}, 3 * 29 - 1 + 16),
    ):
        batch = studio.finished(rows, **fields)
        assert batch.update([rows[0], title, *rows[1:]], **fields)["renewed_shots"] == []
        assert batch.film(dry_run=True)["seconds"] == pytest.approx(frames / 16, abs=0.001)


@pytest.mark.parametrize(
    ("model", "film", "shot"),
    [
        ("ltx", {"size": "1920x1080", "fps": 25}, ("854x480", 25)),
        ("ltx", {"size": "1080x1920", "fps": 60}, ("480x854", 24)),
        ("wan2.2-5b", {"size": "1080x1920", "fps": 25}, ("704x1280", 24)),
    ],
)
def test_shots_take_the_models_own_size_and_keep_it(studio, model, film, shot):
    batch = studio.submit(rows_of("den"), defaults={"model": model}, film=film)
    batch.update(rows_of("den", "wood"), defaults={}, film={"size": "640x640", "fps": 30})
    assert [(job["size"], job["fps"]) for job in batch.jobs] == [shot] * 2
    batch.redo(model="demo")
    assert [(job["size"], job["fps"]) for job in batch.jobs] == [("64x64", 16)] * 2
    batch.cancel()


def test_the_package_holds_every_file_that_a_timeline_names(studio, tmp_path, monkeypatch):
    cards = [video_file(pictures(numbered(first, 16))) for first in (0, 50)]
    clips = [{"clip": upload(studio, "C0001.mp4", card)} for card in cards]
    batch = studio.finished([*clips, *rows_of("Shot #1", "50% grey"), *sheet(studio)], takes=2)
    batch.film(
        soundtrack=upload(studio, "den.mp4", video_file(pictures(numbered(0, 2)), sound=("aac", 0, np.zeros(9999))))
    )
    batch.finish().pick(1, 2)
    batch.film(version="9:16")
    files = package(studio, batch.finish().path)
    assert {"film.mp4", "film.srt", "film-9_16.mp4", "film-9_16.srt", "manifest.csv", "den.mp4", "den-2.mp4"} < set(
        files
    )
    assert [files[name] for name in named_by(files["film.otio"])[:2]] == cards
    assert named_by(files["film.otio"])[2] != named_by(files["film-9_16.otio"])[2] == "Shot #1.mp4"
    alone = package(studio, f"/videos/{batch['film_id']}", variant="package")
    assert set(alone) == {"film.mp4", "film.otio", "film.srt", *named_by(files["film.otio"])}

    (tmp_path / "title.png").write_bytes(b"the user's own")
    assert studio.run("download", batch.id, "-o", tmp_path).returncode == 0
    assert (tmp_path / "title.png").read_bytes() == b"the user's own"
    monkeypatch.chdir(tmp_path)
    for name in ("film.otio", "film-9_16.otio"):
        otio.adapters.write_to_file(otio.adapters.read_from_file(name), f"{name}z")
        with zipfile.ZipFile(f"{name}z") as bundle:
            bundled = [bundle.read(each) for each in bundle.namelist() if each.startswith("media/")]
        assert sorted(bundled) == sorted(files[each] for each in set(named_by(files[name])))
