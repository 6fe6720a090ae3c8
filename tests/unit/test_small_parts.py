import subprocess
import sys

import av
import numpy as np
import pytest
import torch

from jobs.cli.display.output import plain
from jobs.errors import JobFailed
from jobs.filenames import file_stem
from jobs.gpu.frames import to_eight_bit
from jobs.media.encode import encode_segment
from jobs.media.join import join_segments
from jobs.runtime.scratch import scratch_folder
from tests.support.pictures import decode


def test_a_black_scene_is_a_picture_and_one_nan_is_not():
    video = torch.full((1, 3, 2, 4, 4), -1.0)
    assert to_eight_bit(video).max() == 0
    video[0, 1, 1, 2, 2] = float("nan")
    with pytest.raises(JobFailed, match="NaN"):
        to_eight_bit(video)


def test_colours_survive_encoding():
    frames = np.full((2, 64, 64, 3), (200, 40, 60), np.uint8)
    assert np.abs(decode(encode_segment(frames, 16)).astype(int) - frames).max() <= 3


def test_joined_segments_have_even_timestamps(tmp_path):
    segments = [encode_segment(np.full((count, 32, 32, 3), 40 * count, np.uint8), 24) for count in (1, 5, 2)]
    join_segments(segments, 24, tmp_path / "out.mp4")
    with av.open(tmp_path / "out.mp4") as container:
        stream = container.streams.video[0]
        assert [frame.pts * stream.time_base * 24 for frame in container.decode(stream)] == list(range(8))
        assert (stream.average_rate, stream.duration * stream.time_base * 24) == (24, 8)


@pytest.mark.parametrize(
    ("name", "stem"),
    [
        ("../../etc/passwd", "etc_passwd"),
        ("-rf", "rf"),
        ("夜景 1.MP4", "夜景 1"),
        ('a"\r\nb', "a___b"),
        ("..", "id"),
        ("球" * 200, "球" * 66),
    ],
)
def test_a_name_is_never_a_path(name, stem):
    assert file_stem(name, "id") == stem


def test_a_prompt_cannot_drive_the_terminal():
    assert plain("[red]a\x1b[2Jb").plain == "[red]a�[2Jb"


def test_a_dead_owners_scratch_folder_is_removed_and_a_live_ones_kept(tmp_path):
    with scratch_folder(tmp_path) as live:
        dead = live.with_name("dead")
        dead.mkdir()
        with scratch_folder(tmp_path):
            assert (live.exists(), dead.exists()) == (True, False)
    assert not live.exists()


def test_only_a_gpu_workers_child_loads_torch():
    modules = (
        "jobs.cli.main, jobs.api.app, jobs.tasks.worker, jobs.tasks.beat, jobs.tasks.flower, jobs.gpu.weights.sources"
    )
    subprocess.run([sys.executable, "-c", f"import sys, {modules}; assert 'torch' not in sys.modules"], check=True)
