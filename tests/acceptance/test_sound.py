"""A model's sound, and a user's, in the finished video, in `partial` and in branches."""

import numpy as np
import pytest

from tests.support.media import ball, beep, beep_and_length, sound_file, sound_of, video_file
from tests.support.pictures import decode

REQUEST = {"model": "tiny-ltx2", "prompt": "a quick fox", "seed": 1, "num_frames": 60, "num_inference_steps": None}
# The next segment takes over the last 120 ms, and AAC spreads any change over its window.
MAY_CHANGE = 5760 + 4096


def post(cluster, files, **fields):
    form = {"model": "tiny-ltx2", "prompt": "a quick fox", "seed": "1"} | fields
    return cluster.http.post("/v1/videos", data=form, files=files)


def output_of(cluster, job_id):
    cluster.ended(job_id)
    return cluster.content(job_id)


def frames_in(sound):
    return round(sound.shape[1] / 48_000 * 24, 1)


def assert_begins_with(whole, beginning):
    common = beginning.shape[1] - MAY_CHANGE
    assert np.abs(beginning).mean() > 0.001
    np.testing.assert_allclose(whole[:, :common], beginning[:, :common], atol=1e-4)


def test_the_sound_is_in_the_partial_video_the_finished_one_and_its_branches(cluster):
    gate = cluster.faults.gate("segment.write", segment=2)
    job_id = cluster.submit(**REQUEST)
    gate.reached()
    partial = sound_of(cluster.content(job_id, "partial"))
    gate.lift()
    finished = sound_of(output_of(cluster, job_id))
    assert (frames_in(partial), frames_in(finished)) == (41, 60)
    assert_begins_with(finished, partial)

    def branched(**fields):
        reply = cluster.http.post(f"/v1/videos/{job_id}/branch", json=fields).raise_for_status()
        return sound_of(output_of(cluster, reply.json()["id"]))

    extended, redone = branched(num_frames=70), branched(from_seconds=41 / 24, seed=2)
    assert (frames_in(extended), frames_in(redone)) == (70, 60)
    assert_begins_with(extended, finished)
    assert_begins_with(redone, partial)
    assert not np.array_equal(redone, finished)
    assert cluster.job(job_id)["generate_sound"] is True
    assert sound_of(output_of(cluster, cluster.submit(**REQUEST | {"num_frames": 9}, generate_sound=False))) is None


SOUNDS = {
    "wav": lambda: sound_file(beep(2, 1), rate=44_100),
    "mp3": lambda: sound_file(beep(2, 1), "mp3", "libmp3lame"),
    "m4a": lambda: sound_file(beep(2, 1), "ipod", "aac"),
    "flac": lambda: sound_file(beep(2, 1), "flac", "flac"),
    "ogg": lambda: sound_file(beep(2, 1), "ogg", "libopus"),
    "video": lambda: video_file([ball(20, 20)] * 32, sound=("aac", 0, beep(2, 1))),
}


@pytest.mark.parametrize("kind", [pytest.param(kind, marks=[pytest.mark.slow] * (kind != "mp3")) for kind in SOUNDS])
def test_a_given_sound_sets_the_length_and_is_heard_at_its_own_time(cluster, kind):
    job = post(cluster, {"audio_reference": SOUNDS[kind]()}).raise_for_status().json()
    video = output_of(cluster, job["id"])
    # An MP3 and an AAC file end with up to 50 ms of the encoder's padding.
    assert 48 <= job["num_frames"] == len(decode(video)) <= 49
    assert beep_and_length(video) == pytest.approx((1, job["num_frames"] / 24), abs=0.025)
    assert beep_and_length(video)[0] == pytest.approx(1, abs=0.005)


def test_a_job_with_a_given_sound_resumes_exactly_and_is_silent_after_it(cluster):
    def submit():
        return post(cluster, {"audio_reference": SOUNDS["wav"]()}, seconds="3").raise_for_status().json()

    job = submit()
    assert "The sound ends at 2 s" in job["warnings"][-1]
    expected = cluster.output(job["id"])
    cluster.faults.add("segment.write", "fail", "service", segment=1)
    again = submit()["id"]
    assert (cluster.output(again), cluster.job(again)["attempts"]) == (expected, 2)
    assert not sound_of(expected[0])[:, 2 * 48_000 :].any()


@pytest.mark.parametrize(
    ("field", "file", "model", "cause"),
    [
        ("audio_reference", lambda: video_file([ball(20, 20)] * 3), "tiny-ltx2", "must have sound"),
        ("audio_reference", lambda: b"la la la", "tiny-ltx2", "audio_reference"),
        ("audio_reference", SOUNDS["wav"], "demo", "a model that can: ltx-2.5"),
        ("input_reference", SOUNDS["wav"], "tiny-ltx2", "use `audio_reference`"),
    ],
)
def test_a_sound_that_cannot_be_used_is_refused(cluster, field, file, model, cause):
    reply = post(cluster, {field: file()}, model=model)
    assert (reply.status_code, reply.json()["error"]["param"]) == (400, field)
    assert cause in reply.json()["error"]["message"]


def test_a_given_sound_cannot_be_turned_off(cluster):
    reply = post(cluster, {"audio_reference": SOUNDS["wav"]()}, generate_sound="false")
    assert (reply.status_code, reply.json()["error"]["param"]) == (400, "generate_sound")


def test_the_list_of_models_shows_the_licence(cluster):
    (model,) = (each for each in cluster.get("/v1/models")["data"] if each["id"] == "ltx-2.5")
    assert "$10 million" in model["licence"]
    assert {"sound", "audio_reference", "keyframes"} <= set(model["capabilities"])
