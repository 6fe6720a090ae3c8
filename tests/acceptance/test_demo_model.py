"""Reads the picture that the whole system makes of the `demo` model."""

import numpy as np
import pytest

from tests.support.pictures import BALLS, decode, read_ball

LOOKS = [(ball, background) for background in ("black", "white") for ball in BALLS]
FRAMES_TO_CHANGE = 2
SEAMS = set(range(17, 8 * 16, 12))


def prompt(look):
    return "a {} ball on a {} background".format(*look)


@pytest.mark.slow
def test_the_ball_follows_the_timeline_and_crosses_seams_smoothly(cluster):
    right, steps_within, steps_across = [], [], []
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
                right.append((colour, background) == looks[sum(number >= change for change in changes)])
            if number and centre is not None and seen[number - 1][2] is not None:
                (steps_across if number in SEAMS else steps_within).append(np.linalg.norm(centre - seen[number - 1][2]))
        assert np.ptp([centre for _, _, centre in seen if centre is not None], axis=0).min() > 20
    print(f"right {np.mean(right):.1%}; step within {np.mean(steps_within):.2f} px, across {np.mean(steps_across):.2f}")
    assert np.mean(right) >= 0.95
    assert len(steps_across) >= 0.9 * 8 * len(SEAMS)
    assert np.mean(steps_within) > 1
    assert np.mean(steps_across) < 2 * np.mean(steps_within)
