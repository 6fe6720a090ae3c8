"""Reads the picture that the whole system makes of the `demo` model."""

import numpy as np
import pytest

from jobs.catalog.reading import load_catalog
from jobs.gpu.loader import Loader
from tests.support.first_videos import LOOKS, faults_of
from tests.support.pictures import decode, read_ball

FRAMES_TO_CHANGE = 2
SEAMS = set(range(17, 8 * 16, 12))


def prompt(look):
    return "a {} ball on a {} background".format(*look)


@pytest.fixture(scope="module")
def engine():
    return Loader("cpu").engine_for(load_catalog()["demo"])


@pytest.mark.parametrize("steps", [None, 4])
@pytest.mark.parametrize("from_still", [False, True])
def test_the_first_second_of_each_video_shows_the_right_ball(engine, from_still, steps):
    cases = dict.fromkeys((1209072496, 2679380173, 68228752), ("red", "black")) | dict.fromkeys(range(9))
    faults = {seed: faults_of(engine, seed, look=cases[seed], from_still=from_still, steps=steps) for seed in cases}
    assert faults == dict.fromkeys(cases, (0, False))


@pytest.mark.slow
def test_the_ball_follows_the_timeline_and_crosses_seams_smoothly(cluster):
    wrong, steps_within, steps_across = [0] * 8, [], []
    for seed in range(8):
        looks = [LOOKS[(seed + 3 * turn) % len(LOOKS)] for turn in range(3)]
        timeline = [{"at": 3, "prompt": prompt(looks[1])}, {"at": 5.5, "prompt": prompt(looks[2])}]
        job_id = cluster.submit(
            prompt=prompt(looks[0]), timeline=timeline, seed=seed, num_frames=8 * 16, num_inference_steps=None
        )
        changes = [round(entry["at"] * 16) for entry in cluster.ended(job_id)["timeline"]]
        seen = [read_ball(frame) for frame in decode(cluster.content(job_id))]
        for number, (colour, background, centre) in enumerate(seen):
            if all(abs(number - change) > FRAMES_TO_CHANGE for change in changes):
                wrong[seed] += (colour, background) != looks[sum(number >= change for change in changes)]
            if number and centre is not None and seen[number - 1][2] is not None:
                (steps_across if number in SEAMS else steps_within).append(np.linalg.norm(centre - seen[number - 1][2]))
        assert np.ptp([centre for _, _, centre in seen if centre is not None], axis=0).min() > 20
    print(f"wrong {wrong}; step within {np.mean(steps_within):.2f} px, across {np.mean(steps_across):.2f}")
    assert max(wrong) < 2
    assert len(steps_across) >= 0.9 * 8 * len(SEAMS)
    assert np.mean(steps_within) > 1
    assert np.mean(steps_across) < 2 * np.mean(steps_within)
