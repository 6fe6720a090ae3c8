"""The segments' sounds become one sound, without a click and without drift."""

import numpy as np
import pytest

from jobs.catalog.reading import load_catalog
from jobs.media.encode import encode_segment
from jobs.media.join import join_segments
from jobs.media.seams import Stitcher, sound_to_store
from jobs.planning.request import VideoRequest
from jobs.planning.video.planner import make_plan
from tests.support.media import sound_of

RATE = 48_000
PITCH = 220
# LTX-2.5's sound ends this many samples before its picture does.
SHORTFALL = 1520
# A tone at half the full level changes by at most this much from one sample to the next.
STEEPEST = 0.5 * 2 * np.pi * PITCH / RATE


def stored_sounds(num_frames, fps=24, phase_of=lambda index: 0):
    """Every segment renders the same tone for its own stretch of time."""
    model = load_catalog()["ltx-2.5"].model_copy(update={"fps": fps})
    plan = make_plan(VideoRequest(prompt="a", num_frames=num_frames), model, max_seconds=3600, drawn_seed=0)
    for segment in map(plan.segment, range(plan.segments_total)):
        first = (segment.start - segment.overlap) * RATE // fps
        rendered = tone(first, segment.render_frames * RATE // fps - SHORTFALL, phase_of(segment.index))
        yield segment, sound_to_store(rendered, segment)


def tone(first, count, phase=0):
    wave = 0.5 * np.sin(2 * np.pi * PITCH * np.arange(first, first + count) / RATE + phase)
    return np.stack([wave, wave]).astype(np.float32)


def stitched(sounds):
    stitcher = Stitcher()
    return np.concatenate([*(stitcher.add(sound) for _, sound in sounds), stitcher.finish()], axis=1)


@pytest.mark.parametrize(("num_frames", "fps"), [(1, 24), (121, 24), (122, 24), (2000, 24), (2000, 23)])
def test_every_sample_is_at_its_own_time(num_frames, fps):
    whole = stitched(stored_sounds(num_frames, fps))
    assert whole.shape == (2, num_frames * RATE // fps)
    sounding = max(1000, whole.shape[1] - 2 * SHORTFALL)
    np.testing.assert_allclose(whole[:, :sounding], tone(0, sounding), atol=1e-5)


def test_segments_that_disagree_at_a_seam_make_no_click_in_the_encoded_video(tmp_path):
    sounds = list(stored_sounds(121 + 3 * 96, phase_of=lambda index: 2 * index))
    segments = (encode_segment(np.zeros((each.frames, 16, 16, 3), np.uint8), 24, sound) for each, sound in sounds)
    join_segments(segments, 24, tmp_path / "video.mp4")
    heard = sound_of((tmp_path / "video.mp4").read_bytes())
    # An MP4 states a track's length in whole milliseconds.
    assert heard.shape[1] == pytest.approx((121 + 3 * 96) * 2000, abs=RATE // 1000)
    assert np.abs(np.diff(heard)).max() < 1.5 * STEEPEST
    assert np.abs(heard - stitched(sounds)[:, : heard.shape[1]]).max() < 0.05
    # No seam has a gap: each period of the tone is loud somewhere.
    periods = np.lib.stride_tricks.sliding_window_view(np.abs(heard[0, : -2 * SHORTFALL]), RATE // PITCH)[::100]
    assert periods.max(axis=1).min() > 0.2
