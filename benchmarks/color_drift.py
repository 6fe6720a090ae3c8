"""Does colour anchoring help? Renders `demo` with and without it, as it is and with a drift added to its decoder."""

import itertools

import numpy as np
import torch

from jobs.catalog.reading import load_catalog
from jobs.gpu.engine import Engine
from jobs.gpu.families.family import Given
from jobs.gpu.hooks import Observer
from jobs.gpu.loader import Loader
from jobs.planning.request import VideoRequest
from jobs.planning.video.planner import make_plan
from tests.support.pictures import BALLS, read_ball

SEEDS = 8
SEGMENTS = 20
DEMO = load_catalog()["demo"]
# Each decode adds 5 of 255 levels to red, and takes as much from blue.
BIAS = torch.tensor([0.04, 0, -0.04]).view(1, 3, 1, 1, 1)


def measure(engine: Engine, seed: int, anchor: bool) -> tuple[float, float, float]:
    """Returns the mean colour's drift over the video, its jump at a seam, and the share of frames that are right."""
    look = (list(BALLS)[seed % 4], ("black", "white")[seed // 4 % 2])
    prompt = "a {} ball on a {} background".format(*look)
    request = VideoRequest(prompt=prompt, seed=seed, num_frames=5 + 12 * SEGMENTS, color_anchor=anchor)
    plan, given, kept = make_plan(request, DEMO, max_seconds=60, drawn_seed=0), Given(), []
    for segment in map(plan.segment, range(SEGMENTS)):
        rendered = engine.render(segment, given, Observer())
        given = Given(rendered.carry)
        kept.append(rendered.frames[segment.overlap :].numpy())
    means = [frames.mean(axis=(1, 2)) for frames in kept]
    drift = np.abs(means[-1].mean(axis=0) - means[0].mean(axis=0)).mean()
    seam = np.mean([np.abs(after[0] - before[-1]) for before, after in itertools.pairwise(means)])
    return drift, seam, np.mean([read_ball(frame)[:2] == look for frames in kept for frame in frames])


def main() -> None:
    engine = Loader("cpu").engine_for(DEMO)
    for biased in (False, True):
        if biased:
            engine.family.vae.decoder.register_forward_hook(lambda _module, _input, video: video + BIAS)
        for anchor in (False, True):
            drift, seam, right = np.mean([measure(engine, seed, anchor) for seed in range(SEEDS)], axis=0)
            case = f"{'Biased decoder' if biased else 'As it is'}, anchor {'on' if anchor else 'off'}"
            print(
                f"{case}: drift {drift:.2f} of 255, step at a seam {seam:.2f}, {right:.1%} of frames right", flush=True
            )


if __name__ == "__main__":
    main()
