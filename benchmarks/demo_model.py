"""How often the first second of a `demo` video is wrong, on seeds that are drawn anew for each run."""

import random

import torch

from jobs.catalog.reading import load_catalog
from jobs.gpu.loader import Loader
from tests.support.first_videos import faults_of

SEEDS = 300


def main() -> None:
    torch.set_num_threads(1)
    engine = Loader("cpu").engine_for(load_catalog()["demo"])
    for steps in (None, 4, 2):
        for from_still in (False, True):
            seeds = [random.getrandbits(32) for _ in range(SEEDS)]
            faults = [faults_of(engine, seed, from_still=from_still, steps=steps) for seed in seeds]
            wrong, flawed, jumps = (
                sum(each) for each in zip(*((n > 1, n > 0, jump) for n, jump in faults), strict=True)
            )
            case = f"From {'a still' if from_still else 'text'}, {steps or 'the default'} steps"
            print(f"{case}: of {SEEDS}, {wrong} have two wrong frames or more, {flawed} have any, and {jumps} jump.")


if __name__ == "__main__":
    main()
