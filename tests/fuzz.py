"""Feeds damaged files to our own parsers, under a cap on memory. Anything but a result or a refusal is a finding.

python -m tests.fuzz --seconds 600 --seed 0
"""

import argparse
import io
import random
import resource
import sys
import tempfile
import time
import traceback
from collections import Counter
from contextlib import suppress
from pathlib import Path

from jobs.catalog.reading import load_catalog
from jobs.cli.client.pasted_paths import find_file
from jobs.errors import InvalidRequest, UnreadableMedia
from jobs.media.images import read_image
from jobs.media.probe import probe
from jobs.media.videos import frames_at
from jobs.planning.batch.changes import Update
from jobs.planning.batch.request import BatchRequest
from jobs.planning.batch.revise import plan_batch
from jobs.planning.batch.rows import Planner
from jobs.planning.cron import Cron
from jobs.planning.inputs import Input, Media
from jobs.planning.request import parse_as
from jobs.settings import Settings
from jobs.sheets.read import read_sheet
from jobs.stored import StoredObject
from tests.support.media import ball, image_file, video_file
from tests.support.shot_lists import drawn_file

MAX_MEMORY_BYTES = 2 << 30
SLOW_SECONDS = 5
PIECES = [
    '"',
    ",",
    ";",
    "\t",
    "\n",
    "\r",
    "\0",
    "{",
    "[",
    ":",
    "#",
    "```",
    "(",
    "-",
    "/",
    "*",
    "\\",
    "９",
    "٣",
    "²",
    "e999",
]
PIECES += [
    "9" * 5000,
    " " * 5000,
    "[" * 5000,
    "nan",
    "\\ud800",
    "prompt",
    "continues",
    "takes",
    "keyframes",
    "metadata.",
]
CRONS = ["0 22-2 * * SAT-SUN", "@yearly", "*/5 1,2 L NOV-FEB 1#2", "0 18 25-5/2 * FRI-MON"]
IMAGE = Input(item=StoredObject("key", 1, "sum"), media=Media(type="image", width=64, height=64))
PLANNER = Planner(load_catalog(), Settings(), "demo", lambda *_: IMAGE)
BALLS = [ball(x, 20) for x in (10, 20, 30)]
MEDIA = [image_file(BALLS[0], each, save_all=True, append_images=BALLS[1:]) for each in ("GIF", "WEBP", "PNG", "AVIF")]
MEDIA += [image_file(BALLS[0], "AVIF"), video_file(BALLS), video_file(BALLS, format_="webm", codec="libvpx-vp9")]


def damaged(rng, data):
    data = bytearray(data)
    for _ in range(rng.choice([1, 1, 2, 8])):
        at, piece = rng.randrange(len(data) + 1), rng.choice(PIECES).encode()
        piece = rng.choice([piece, piece, rng.randbytes(1), b"", data[rng.randrange(len(data) + 1) :][:80]])
        data[at : at + rng.choice([0, 1, len(piece), 20])] = piece
    return bytes(data)


def sheets(rng):
    _, data, name = drawn_file(rng)
    sheet = read_sheet(damaged(rng, data), rng.choice([name, "a.txt", "a"]), paragraphs=rng.random() < 0.05)
    plan_batch(Update(parse_as(BatchRequest, sheet.as_batch({})), sheet.problems), PLANNER)


def crons(rng):
    cron = Cron(damaged(rng, rng.choice(CRONS).encode()).decode(errors="ignore")[:200], "Europe/Berlin")
    cron.check(1.8e9)
    cron.in_words()


def paths(rng):
    with tempfile.TemporaryDirectory() as folder:
        find_file(Path(folder), damaged(rng, b'"stills\\a b.png"').decode(errors="surrogateescape"))


def pictures(rng):
    media = probe(file := io.BytesIO(damaged(rng, rng.choice(MEDIA))))
    if media.type == "video":
        list(frames_at(file, media, [media.start, media.last], 16))
    elif media.type == "image":
        read_image(file)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--seconds", type=float, default=600)
    parser.add_argument("--seed", type=int, default=0, help="Each case has the next seed.")
    options, tried, findings = parser.parse_args(), Counter(), Counter()
    resource.setrlimit(resource.RLIMIT_AS, (MAX_MEMORY_BYTES, MAX_MEMORY_BYTES))
    deadline = time.monotonic() + options.seconds
    while not tried or time.monotonic() < deadline:
        rng, started = random.Random(seed := options.seed + tried.total()), time.monotonic()
        tried[(target := rng.choice([sheets, sheets, sheets, crons, paths, pictures])).__name__] += 1
        try:
            with suppress(InvalidRequest, UnreadableMedia):
                target(rng)
            assert time.monotonic() - started < SLOW_SECONDS, "It was slow."
        except Exception as error:
            if not findings[place := traceback.format_tb(error.__traceback__)[-1]]:
                print(f"Seed {seed}:\n{traceback.format_exc()[-1500:]}", flush=True)
            findings[place] += 1
    print(f"Tried {dict(tried)}, with {findings.total()} findings.")
    sys.exit(bool(findings))


if __name__ == "__main__":
    main()
