"""How `verify` judges a picture, and what it recommends."""

import numpy as np
import pytest
from PIL import Image

from jobs.catalog.reading import load_catalog
from jobs.gpu.machine import Machine
from jobs.verify.picture import check_picture
from jobs.verify.report import report_text
from jobs.verify.run import Findings, Tried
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


def test_the_lines_for_the_fastest_settings_are_a_catalog_for_both_models_of_an_entry(tmp_path):
    fastest = {"attention": "_native_cudnn", "compile": True}
    tried = [
        Tried({"attention": "flash"}, problem="Not installed."),
        Tried({"compile": True}, 1.2),
        Tried(fastest, 1.4),
    ]
    text = report_text(load_catalog()["wan2.2-t2v-a14b"], Machine(), Findings(tried=tried))
    (tmp_path / "models.toml").write_text(text.split("```")[1].removeprefix("toml"))
    for model in load_catalog(tmp_path / "models.toml")["wan2.2-t2v-a14b"].with_successor:
        assert model.model_dump(include=set(fastest)) == fastest
    assert "Nothing is faster" in report_text(model, Machine(), Findings(tried=[Tried(fastest, 1.01)]))
