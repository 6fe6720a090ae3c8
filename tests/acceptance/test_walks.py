"""The manual's walks work as they are printed."""

import csv
import math
import re
import shutil
import subprocess
import zipfile
from fractions import Fraction
from pathlib import Path

import numpy as np
import opentimelineio as otio
import pytest
from PIL import Image

from tests.support.clips import facts_of, loudness_of, subtitles_in
from tests.support.media import sound_of
from tests.support.pictures import centres, decode, read_ball
from tests.support.process import LONGTAKE
from tests.support.programs import ROOT

NTSC = Fraction(30_000, 1001)


def follow(cluster, folder, blocks):
    shutil.copytree(ROOT / "examples", folder / "examples")
    variables = {"LONGTAKE_SERVER": cluster.url, "PATH": f"{Path(LONGTAKE).parent}:{cluster.environment['PATH']}"}
    command, environment = ["sh", "-ec", "".join(blocks)], cluster.environment | variables
    result = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr


def test_the_quickstart_leads_to_a_products_video_and_to_a_data_set(cluster, tmp_path):
    blocks = re.findall(r"```bash\n(.*?)```", (ROOT / "docs/quickstart.md").read_text(), re.DOTALL)
    follow(cluster, tmp_path, [block.replace("1..250", "1..1") for block in blocks])
    assert len(decode((tmp_path / "order-1.mp4").read_bytes())) == 32
    assert len(list((tmp_path / "clips").glob("*.mp4"))) == 4


@pytest.mark.slow
@pytest.mark.timeout(400)
def test_the_page_about_films_leads_from_a_sheet_to_a_film(cluster, tmp_path):
    follow(cluster, tmp_path, re.findall(r"```sh\n(.*?)```", (ROOT / "docs/films.md").read_text(), re.DOTALL))
    assert len(list((tmp_path / "takes").iterdir())) == 36

    with (tmp_path / "shots/manifest.csv").open(encoding="utf-8-sig") as file:
        rows = {row["name"].lstrip("'"): row for row in csv.DictReader(file)}
    assert list(rows) == [str(number) for number in range(1, 14)]
    assert {row["num_inference_steps"] for row in rows.values()} == {"8"}
    assert {name: row["takes"] for name, row in rows.items() if row["takes"] != "4"} == {"8": "7", "9": "5"}
    for name, picked in {"1": 2, "6": 3, "10": 2, "7": 1}.items():
        assert cluster.job(rows[name]["take_ids"].split()[picked - 1])["seed"] == int(rows[name]["seed"].lstrip("'"))

    film = (tmp_path / "film.mp4").read_bytes()
    frames, shots = decode(film), [decode((tmp_path / "shots" / row["file"]).read_bytes()) for row in rows.values()]
    assert len(frames) == 19 * 16 - 12 * 4
    starts = np.cumsum([0, *(len(shot) - 4 for shot in shots[:-1])])
    for start, shot in zip(starts, shots, strict=True):
        assert np.abs(frames[start + 4 : start + len(shot) - 4].astype(int) - shot[4:-4]).mean() < 2
    assert rows["8"]["prompt"] == "a green ball on a white background"
    assert np.abs(sound_of(film)[0, -144_000:-96_000]).max() > 0.1
    cut = otio.adapters.read_from_file(str(tmp_path / "shots/film.otio"))
    assert [clip.name for clip in cut.video_tracks()[0].find_clips()] == [row["file"] for row in rows.values()]

    assert len(decode((tmp_path / "storyboard/film.mp4").read_bytes())) == 4 * 16 + 1


def test_the_page_about_delivery_leads_from_a_sheet_to_two_versions(cluster, tmp_path):
    follow(cluster, tmp_path, re.findall(r"```sh\n(.*?)```", (ROOT / "docs/delivery.md").read_text(), re.DOTALL))
    batch = cluster.get("/v1/batches")["data"][0]
    assert (batch["total"], sum(batch["take_counts"].values())) == (3, 0)
    assert [(film["version"], film["out_of_date"]) for film in batch["films"]] == [("main", False), ("vertical", False)]
    versions = {"film.mov": ("prores", 16, (360, 640), -23), "film-vertical.mp4": ("h264", NTSC, (320, 180), -16)}
    for name, (codec, rate, shape, loudness) in versions.items():
        frames = decode(film := (tmp_path / "delivery" / name).read_bytes())
        assert (facts_of(film)["codec"], facts_of(film)["fps"], frames.shape[1:3]) == (codec, rate, shape)
        assert len(frames) / rate == pytest.approx(6.25, abs=0.05)
        assert (loudness_of(film)[0], loudness_of(film)[1] < -1) == (pytest.approx(loudness, abs=0.5), True)
        assert (frames[0].max() > 240, np.median(frames[0])) == (True, 0)
        assert subtitles_in(film)[0][::2] == (pytest.approx(1.5, abs=0.03), "A ball sets out.")
        assert "A ball sets out." in (tmp_path / "delivery" / name).with_suffix(".srt").read_text()
    assert len(decode((tmp_path / "master.mov").read_bytes())) == 6.75 * 16
    assert [cue[::2] for cue in subtitles_in((tmp_path / "longer.mp4").read_bytes())[:2]] == [
        (0, "Presenting"),
        (3.5, "A ball sets out."),
    ]
    bundle = [Path(LONGTAKE).with_name("otioconvert"), "-i", "film.otio", "-o", "film.otioz"]
    subprocess.run(bundle, cwd=tmp_path / "delivery", check=True)
    bundled = {Path(name).name for name in zipfile.ZipFile(tmp_path / "delivery/film.otioz").namelist()}
    assert bundled > {"title.png", "red.mp4", "green.mp4", "blue.mp4", "line1.ogg", "line2.ogg", "music.ogg"}


def test_the_page_about_stills_leads_from_text_to_films(cluster, tmp_path):
    blocks = re.findall(r"```sh\n(.*?)```", (ROOT / "docs/stills.md").read_text(), re.DOTALL)
    assert blocks[0] in (ROOT / "README.md").read_text()
    # The demo model draws a wrong colour on about one seed in 300.
    seeded = [re.sub("(--set seconds=1)", r"\1 --set seed=1", block) for block in blocks]
    follow(cluster, tmp_path, [re.sub('(" --model demo)', r"\1 --seed 1", block) for block in seeded])
    story = decode((tmp_path / "story/film.mp4").read_bytes())
    assert (len(story), [read_ball(frame)[0] for frame in story[::16]]) == (
        65,
        ["red", "green", "blue", "yellow", "red"],
    )
    script = decode((tmp_path / "script/film.mp4").read_bytes())
    assert [read_ball(frame)[0] for frame in script[::16]] == ["red", "blue", "blue", "red"]
    assert len(list((tmp_path / "stills").iterdir())) == 10
    picked = np.asarray(Image.open(next((tmp_path / "stills").glob("2-turn.take2.*.png"))))
    assert math.dist(*centres([script[16], picked])) < 2
    long = decode((tmp_path / "long.mp4").read_bytes())
    assert (len(long), read_ball(long[0])[0], read_ball(long[-1])[0]) == (64, "red", "blue")
    assert read_ball(np.asarray(Image.open(tmp_path / "ball.png")))[:2] == ("green", "white")
