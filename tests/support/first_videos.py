"""Renders the first second of `demo` videos in this process, and judges each one by itself."""

import random

import numpy as np
import torch

from jobs.gpu.families.family import Given
from jobs.gpu.hooks import Observer
from tests.support.engines import plan_for
from tests.support.media import ball
from tests.support.pictures import BALLS, read_ball

LOOKS = [(colour, background) for background in ("black", "white") for colour in BALLS]
# The ball usually moves 2.2 pixels a frame.
JUMP_PIXELS = 5


def faults_of(engine, seed, *, look=None, from_still=False, steps=None):
    """Returns the number of frames without the right ball, and whether the ball jumps."""
    rng, start = random.Random(seed), "image" if from_still else None
    look = look or rng.choice(LOOKS[:4] if from_still else LOOKS)
    prompt = "a {} ball on a {} background".format(*look)
    plan = plan_for(engine.family.model, 1, start, prompt=prompt, seed=seed, num_inference_steps=steps)
    still = np.array(ball(rng.uniform(8, 56), rng.uniform(8, 56), look[0]))
    given = Given({"frames": torch.from_numpy(still)[None]} if from_still else None)
    seen = [read_ball(frame) for frame in engine.render(plan.segment(0), given, Observer()).frames.numpy()]
    moves = np.diff([centre for *_, centre in seen if centre is not None] or [(0, 0)], axis=0)
    return sum(each[:2] != look for each in seen), bool((np.linalg.norm(moves, axis=1) > JUMP_PIXELS).any())
