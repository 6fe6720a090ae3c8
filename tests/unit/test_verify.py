"""How `verify` judges a picture, and how it compares the speeds."""

import numpy as np
import pytest
from PIL import Image

from jobs.catalog.reading import load_catalog
from jobs.catalog.recipe import Recipe
from jobs.gpu.machine import Machine
from jobs.verify.picture import check_picture
from jobs.verify.report import contact_rows, report_text
from jobs.verify.run import Findings
from jobs.verify.trials import Sample
from tests.support.media import ball

RANDOM = np.random.default_rng(0)
FOLIAGE = RANDOM.integers(0, 90, (192, 320, 3), np.uint8)


def rolling(start, count=12):
    return np.stack([ball(40 + 6 * frame, 90, size=(320, 192), radius=20) for frame in range(start, start + count)])


def blotches():
    """A VAE decodes random latents to this: smooth patches that stay for four frames."""
    cells = (Image.fromarray(RANDOM.integers(60, 200, (24, 40, 3), np.uint8)) for _ in range(3))
    return np.stack([each.resize((320, 192), Image.Resampling.BICUBIC) for each in cells]).repeat(4, axis=0)


def before_foliage(frames):
    return np.maximum(frames, FOLIAGE)


@pytest.mark.parametrize(
    ("segments", "failed"),
    [
        ([rolling(0), rolling(12)], []),
        ([before_foliage(rolling(0)), before_foliage(rolling(12))], []),
        ([rolling(0), rolling(0)], ["the seam holds"]),
        ([rolling(0), rolling(11, 1).repeat(12, axis=0)], ["not frozen"]),
        ([blotches(), blotches()], ["not noise"]),
        ([np.zeros_like(rolling(0))] * 2, ["not blank", "not frozen"]),
    ],
    ids=["good", "busy", "cut", "frozen", "noise", "black"],
)
def test_each_fault_fails_its_own_check(segments, failed):
    assert [check.name for check in check_picture(segments, 4) if not check.passed] == failed


def test_each_speed_is_shown_with_its_time_beside_its_distance_from_plain():
    frames = rolling(0) // 2
    plain = Sample(Recipe(), 30, np.array([3.0, 4.0]), frames)
    fast = Sample(Recipe(speed="fast", fp8=True), 12, np.array([3.0, 4.2]), frames + 2)
    findings = Findings(samples={"plain": plain, "tuned": "Out of memory.", "fast": fast})
    text = report_text(load_catalog()["ltx"], Machine(), findings)
    for line in (
        "tuned fails: Out of memory.",
        "fast (fp8): A segment takes 12 s",
        "2.50 times",
        "4.0% from",
        "2.0 of",
    ):
        assert line in text
    assert list(contact_rows(findings)) == ["plain, 30 s", "fast, 12 s, 4.0% from plain"]
