"""Images, videos and branches on `demo`, judged by the picture."""

import base64
import json

import numpy as np
import openai
import pytest

from jobs.stored import Kind
from tests.support.media import ball, beep, beep_and_length, image_file, video_file, with_frame_erased
from tests.support.pictures import centres, decode, read_ball

RED = "a red ball on a black background"
BLUE = "a blue ball on a black background"


def rolling(count, rate=16, colour="red"):
    """From the lower left to the upper right, at the model's own speed."""
    return [ball(12 + 25 * frame / rate, 52 - 25 * frame / rate, colour) for frame in range(count)]


def post(cluster, route="", files=None, **fields):
    form = {name: value if isinstance(value, str) else json.dumps(value) for name, value in fields.items()}
    reply = cluster.http.post(f"/v1/videos{route}", **({"data": form, "files": files} if files else {"json": fields}))
    assert reply.status_code == 200, reply.text
    return reply.json()


def frames_of(cluster, job_id):
    cluster.ended(job_id)
    return decode(cluster.content(job_id))


def rendered_segments(cluster, job_id):
    return [event["data"]["index"] for event in cluster.events(job_id, "segment.committed")]


@pytest.mark.parametrize("place", [(14, 48), (50, 20)])
def test_a_video_from_an_image_starts_with_the_ball_where_the_image_has_it(cluster, place):
    photo = image_file(ball(4 * place[0], 4 * place[1], size=(256, 256), radius=28), "JPEG")
    url = f"data:image/png;base64,{base64.b64encode(photo).decode()}"
    job = post(cluster, prompt=RED, seed=1, num_frames=29, input_reference=[{"image_url": url}])
    frames = frames_of(cluster, job["id"])
    assert frames.shape == (29, 64, 64, 3)
    path = centres(frames[:5])
    assert np.linalg.norm(path[0] - place) < 1.5
    assert np.linalg.norm(np.diff(path, axis=0), axis=1).max() < 5


def test_a_continuation_picks_up_where_the_upload_ends(cluster):
    upload = video_file(rolling(55, 60), 60, format_="webm", codec="libvpx-vp9")
    job = post(cluster, files={"input_reference": ("clip.jpg", upload)}, prompt=RED, seed=1, num_frames=20)
    path = centres(frames_of(cluster, job["id"]))
    assert len(path) == 20
    expected = [(12 + 25 * time, 52 - 25 * time) for time in 54 / 60 + np.arange(1, 4) / 16]
    # The ball moves 2.2 pixels in a frame, so a frame too early or too late would miss by more.
    assert np.linalg.norm(path[:3] - expected, axis=1).max() < 2


def test_video_to_video_follows_the_source_keeps_its_sound_and_resumes_exactly(cluster):
    source = video_file(rolling(48, 30), 30, sound=("aac", 0, beep(3, 1)))
    file_id = cluster.http.post("/v1/files", files={"file": source}).json()["id"]
    fields = {"prompt": RED, "seed": 1, "video_reference": {"file_id": file_id}, "strength": 0.4}
    job = post(cluster, **fields)
    path = centres(frames_of(cluster, job["id"]))
    assert (job["num_frames"], len(path)) == (26, 26)
    assert np.linalg.norm(path - centres(map(np.asarray, rolling(26))), axis=1).max() < 2.5
    assert beep_and_length(cluster.content(job["id"])) == pytest.approx((1, 26 / 16), abs=0.03)

    cluster.faults.add("segment.write", "fail", "service", segment=1)
    gate = cluster.faults.gate("source.segment", segment=0)
    again = post(cluster, **fields)["id"]
    gate.reached()
    assert cluster.http.delete(f"/v1/files/{file_id}").json()["deleted"]
    cluster.collect()
    gate.lift()
    assert cluster.output(again) == cluster.output(job["id"])
    assert [event["data"]["from_segment"] for event in cluster.events(again, "attempt.started")] == [0, 1]

    (source_object,) = cluster.objects(again, Kind.INPUT)
    for job_id in (job["id"], again):
        assert source_object.key in cluster.stored_keys()
        cluster.http.delete(f"/v1/videos/{job_id}")
    assert source_object.key not in cluster.stored_keys()


def test_the_next_segments_source_is_decoded_while_the_device_renders(cluster):
    decoding, rendering = cluster.faults.log("source.segment"), cluster.faults.gate("block", part="decode")
    job = post(cluster, files={"video_reference": video_file(rolling(1) * 60)}, prompt=RED, strength=0)
    rendering.reached()
    decoding.reached(2)
    assert [hit["segment"] for hit in decoding.hits] == [0, 1]
    rendering.lift()
    assert len(frames_of(cluster, job["id"])) == 60


def test_a_redo_keeps_the_frames_before_its_segment_and_outlives_the_old_job(cluster):
    old_id = post(cluster, prompt=RED, seed=1, num_frames=53)["id"]
    old = frames_of(cluster, old_id)
    gate = cluster.faults.gate("block")
    job = post(cluster, f"/{old_id}/branch", from_seconds=2, prompt=BLUE)
    assert (job["from_seconds"], job["segments_done"], job["branched_from"]) == (29 / 16, 2, old_id)
    gate.reached()
    cluster.http.delete(f"/v1/videos/{old_id}")
    cluster.collect()
    gate.lift()
    new = frames_of(cluster, job["id"])
    assert np.array_equal(new[:29], old[:29])
    assert np.mean([read_ball(frame)[0] == "blue" for frame in new[31:]]) > 0.8
    assert (rendered_segments(cluster, job["id"]), cluster.job(job["id"])["attempts"]) == ([2, 3], 1)
    assert cluster.content(job["id"], "thumbnail")

    reseeded = frames_of(cluster, post(cluster, f"/{job['id']}/branch", from_seconds=2, seed=5)["id"])
    assert (np.array_equal(reseeded[:29], old[:29]), np.array_equal(reseeded[29:], new[29:])) == (True, False)
    cluster.http.delete(f"/v1/videos/{job['id']}")


@pytest.mark.parametrize("frames", [3, 22])
def test_extending_a_trimmed_video_keeps_it_and_makes_no_jump(cluster, frames):
    old_id = post(cluster, prompt=RED, seed=1, num_frames=frames)["id"]
    old = frames_of(cluster, old_id)
    new = frames_of(cluster, post(cluster, "/extensions", video={"id": old_id}, prompt=RED, seconds=1)["id"])
    assert (len(new), np.array_equal(new[:frames], old)) == (frames + 16, True)
    assert np.linalg.norm(np.diff(centres(new[frames - 2 : frames + 3]), axis=0), axis=1).max() < 4.5


def test_a_retry_equals_an_undisturbed_run(cluster):
    reference = cluster.reference()
    old_id, gate = cluster.hold("segment.write", segment=2)
    cluster.cancel(old_id)
    gate.lift()
    retry = cluster.http.post(f"/v1/videos/{old_id}/branch").json()["id"]
    assert (cluster.output(retry), rendered_segments(cluster, retry)) == (reference, [2, 3])
    copy = post(cluster, f"/{retry}/branch")["id"]
    assert (cluster.output(copy), cluster.job(copy)["attempts"]) == (reference, 0)


def test_the_sdks_forms(cluster):
    clip = video_file(rolling(16))
    with openai.OpenAI(base_url=f"{cluster.url}/v1", api_key="unused", max_retries=0) as client:
        first = client.videos.create(
            prompt=RED, seconds="1", input_reference=image_file(ball(14, 48)), extra_body={"seed": 1}
        )
        remix = client.videos.remix(first.id, prompt=BLUE)
        extension = client.videos.extend(prompt=RED, seconds="1", video=clip)
        edit = client.videos.edit(prompt=BLUE, video=("clip.mp4", clip, "video/mp4"))
        file = client.files.create(file=("clip.mp4", clip), purpose="user_data")
        assert (file.bytes, file.filename, file.id in [each.id for each in client.files.list()]) == (
            len(clip),
            "clip.mp4",
            True,
        )
        assert client.files.delete(file.id).deleted
    assert (remix.remixed_from_video_id, remix.prompt, remix.seed) == (first.id, BLUE, first.seed)
    assert np.linalg.norm(centres(frames_of(cluster, remix.id)[:1])[0] - (14, 48)) < 1.5
    assert [len(frames_of(cluster, job.id)) for job in (first, extension, edit)] == [16] * 3
    of_a_job = post(cluster, "/edits", video=first.id, prompt=RED, strength=0)["id"]
    assert np.abs(centres(frames_of(cluster, of_a_job)[:3]) - centres(frames_of(cluster, first.id)[:3])).max() < 1.5


def test_damage_found_at_render_time_fails_that_job_alone(cluster):
    reference = cluster.reference()
    source, gate = with_frame_erased(video_file(rolling(20) * 3), 45), cluster.faults.gate("attempt.ended")
    damaged = post(cluster, files={"video_reference": source}, prompt=RED, strength=0)["id"]
    lost = post(cluster, files={"input_reference": image_file(ball(20, 20))}, prompt=RED)["id"]
    cluster.damage(cluster.objects(lost, Kind.INPUT)[0], "corrupt")
    gate.lift()
    loads, good = cluster.faults.log("load"), cluster.submit()
    job = cluster.ended(damaged, "failed")
    assert (job["error"]["code"], "video_reference" in job["error"]["message"]) == ("unreadable_input", True)
    assert job["segments_done"] > 0
    assert cluster.ended(lost, "failed")["error"]["code"] == "input_lost"
    assert (cluster.output(good), loads.hits) == (reference, [])


def test_a_rewind_to_the_first_segment_keeps_the_input(cluster):
    gate = cluster.faults.gate("assemble.segment")
    job_id = post(cluster, files={"input_reference": image_file(ball(14, 48))}, prompt=RED, num_frames=17)["id"]
    gate.reached()
    cluster.damage(cluster.objects(job_id, Kind.SEGMENT)[0], "missing")
    gate.lift()
    cluster.ended(job_id)
    assert (len(cluster.events(job_id, "segments.rewound")), len(cluster.objects(job_id, Kind.INPUT))) == (1, 1)


def test_lora_a_then_b_then_none_gives_a_fresh_workers_video(cluster):
    fields = {"model": "tiny-ltx", "num_frames": 30, "num_inference_steps": 2}
    fresh, loads = cluster.reference(**fields), cluster.faults.log("lora.load")
    loras = ["a", {"name": "a", "scale": 1}, {"name": "b", "scale": 0.5}, None]
    job_ids = [cluster.ended(cluster.submit(**fields, lora=lora))["id"] for lora in loras]
    first, again, second, none = map(cluster.output, job_ids)
    told = ["LoRA b is applied only in part" in str(cluster.job(job_id)["warnings"]) for job_id in job_ids]
    assert told == [False, False, True, False]
    assert (first == again, none == fresh, len({first[0], second[0], none[0]})) == (True, True, 3)
    assert [hit["file"] for hit in loads.hits] == ["ltx-a.safetensors", "ltx-b.safetensors"]


@pytest.mark.slow
def test_the_other_families_render_from_their_inputs(cluster):
    image, clip = image_file(ball(20, 20)), video_file(rolling(24))
    orders = {
        "tiny-a14b": [("input_reference", image)],
        "tiny-helios-distilled": [("input_reference", clip)],
        "tiny-vace": [("video_reference", clip), ("reference_images[]", image), ("reference_images[]", image)],
    }
    cluster.add_worker(*orders)
    for model, files in orders.items():
        count = 40 if "helios" in model else 20
        job = post(cluster, files=files, prompt="a fox", model=model, size="70x34", num_frames=count)
        assert (job["segments_total"] > 1, frames_of(cluster, job["id"]).shape) == (True, (count, 34, 70, 3))
