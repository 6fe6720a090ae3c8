"""The local stack's hint, the README and the manual recommend the same models."""

import re
from pathlib import Path

import pytest

from jobs.catalog.reading import load_catalog
from jobs.cli.local import machine
from jobs.cli.local.advice import BY_CARD, recommendation

ROOT = Path(__file__).parents[2]


def rows_by_card(page):
    rows = re.findall(r"^\| (\d+) GB \|(.*)\|$", (ROOT / page).read_text(), re.MULTILINE)
    return {
        int(size): tuple((found := re.search("`(.+?)`", cell)) and found[1] for cell in cells.split("|"))
        for size, cells in rows
    }


def test_the_pages_have_the_table_that_the_hint_uses():
    assert rows_by_card("docs/models.md") == BY_CARD
    assert {model for row in BY_CARD.values() for model in row if model} <= load_catalog().keys()


@pytest.mark.parametrize(("reported", "row"), [("24564", 24), ("81559 46068", 48), ("8192", 12), ("[N/A]", 12)])
def test_the_hint_is_for_the_smallest_card(tmp_path, monkeypatch, reported, row):
    (tmp_path / "nvidia-smi").write_text(f"#!/bin/sh\nprintf '%s\\n' {reported}")
    (tmp_path / "nvidia-smi").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    hint = recommendation(machine.smallest_card_gb())
    assert f"With {row} GB, we recommend {BY_CARD[row][0]} for a draft, {BY_CARD[row][1]} for a final" in hint
