"""The file that comes out."""

import io

import av
import numpy as np
import pytest

from tests.support.cluster import REQUEST
from tests.support.pictures import decode


def stamps(frames):
    """(segment, the frame's number within the pipeline's output), as the `stamp` fault painted them."""
    middle = frames[:, frames.shape[1] // 2]
    return [(round(row[2].mean() / 10), round(row[-3].mean() / 10)) for row in middle]


def run(segment, first, last):
    return [(segment, number) for number in range(first, last + 1)]


@pytest.mark.parametrize(
    ("model", "expected"),
    [
        ("demo", run(0, 0, 0)),
        ("demo", run(0, 0, 16)),
        ("demo", run(0, 0, 16) + run(1, 5, 5)),
        ("demo", run(0, 0, 16) + run(1, 5, 16) + run(2, 5, 10)),
        ("tiny-wan", run(0, 0, 0)),
        ("tiny-wan", run(0, 0, 8) + run(1, 1, 1)),
        ("tiny-wan", run(0, 0, 8) + run(1, 1, 8) + run(2, 1, 6)),
        ("tiny-ltx", run(0, 0, 0)),
        ("tiny-ltx", run(0, 0, 24) + run(1, 9, 9)),
        ("tiny-ltx", run(0, 0, 24) + run(1, 9, 24) + run(2, 9, 19)),
    ],
    ids=lambda value: value if isinstance(value, str) else len(value),
)
def test_each_frame_appears_once_and_in_order(cluster, model, expected):
    cluster.faults.add("segment.write", "stamp", times=None)
    video, _ = cluster.output(cluster.submit(model=model, num_frames=len(expected), size="50x34"))
    frames = decode(video)
    assert frames.shape == (len(expected), 34, 50, 3)
    assert stamps(frames) == expected


@pytest.mark.slow
def test_720p_is_rendered_on_the_grid_and_cropped_at_the_centre(cluster):
    cluster.faults.add("segment.write", "stamp", times=None)
    video, _ = cluster.output(cluster.submit(model="tiny-wan", num_frames=10, size="1280x720", num_inference_steps=1))
    frames = decode(video)
    assert frames.shape == (10, 720, 1280, 3)
    assert stamps(frames) == run(0, 0, 8) + run(1, 1, 1)
    assert np.ptp(frames, axis=3).max() < 10  # None of the red margin.


def test_the_file_is_h264_yuv420p_bt709_faststart(cluster):
    video, _ = cluster.reference()
    with av.open(io.BytesIO(video)) as container:
        stream = container.streams.video[0]
        codec = stream.codec_context
        assert (codec.name, codec.pix_fmt, codec.profile, stream.average_rate) == ("h264", "yuv420p", "High", 16)
        assert (codec.colorspace, codec.color_primaries, codec.color_trc) == (1, 1, 1)
    assert video.index(b"moov") < video.index(b"mdat")


def test_a_running_job_shows_its_progress_and_what_is_rendered(cluster):
    whole = decode(cluster.reference()[0])
    gate = cluster.faults.gate("block", segment=2, step=3)
    job_id = cluster.submit()
    job = cluster.wait_job(job_id, lambda job: (job["segments_done"], job["segment"], job["step"]) == (2, 2, 3))
    assert (job["status"], job["phase"], job["segments_total"]) == ("in_progress", "rendering", 4)
    assert 54 < job["progress"] < 77
    assert job["eta_seconds"] is not None
    assert np.array_equal(decode(cluster.content(job_id, "partial")), whole[:29])
    pinned = cluster.http.get(f"/v1/videos/{job_id}/content?variant=partial&segments=1")
    assert np.array_equal(decode(pinned.content), whole[:17])
    gate.lift()
    assert cluster.get(f"/v1/videos/{job_id}", wait=60)["status"] == "completed"
    assert [event["type"] for event in cluster.events(job_id) if event["type"] != "model.loaded"] == [
        "video.queued", "attempt.started", *["segment.committed"] * 4, "assembly.started", "video.completed",
    ]  # fmt: skip


@pytest.mark.parametrize("variant", ["video", "partial"])
def test_ranges_and_the_file_name(cluster, variant):
    job_id = cluster.submit(name='../夜 "景"\r\nX: y')
    video, _ = cluster.output(job_id)

    def get(span):
        return cluster.http.get(f"/v1/videos/{job_id}/content?variant={variant}", headers={"Range": f"bytes={span}"})

    assert (get("10-19").status_code, get("10-19").headers["content-range"]) == (206, f"bytes 10-19/{len(video)}")
    assert [get(span).content for span in ("10-19", "100-", "-7", "0-99999999")] == [
        video[10:20],
        video[100:],
        video[-7:],
        video,
    ]
    assert get(f"{len(video)}-").status_code == 416
    ending = {"video": ".mp4", "partial": "-partial.mp4"}[variant]
    assert get("0-").headers["content-disposition"].endswith(f"UTF-8''%E5%A4%9C%20_%E6%99%AF___X_%20y{ending}")


def test_sync_replies_with_the_video(cluster):
    reply = cluster.http.post("/v1/videos/sync", json=REQUEST)
    assert (reply.headers["content-type"], reply.content) == ("video/mp4", cluster.reference()[0])
