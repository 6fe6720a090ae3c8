"""Tells a video from the ways in which a broken model fails. It cannot tell whether the video is any good.

Frames are 8-bit (frame, height, width, RGB), and differences are in levels of 255.
"""

import itertools
from dataclasses import dataclass

import numpy as np
from PIL import Image, ImageDraw

from jobs.media.fit import Pixels

# A picture has at least this much between its dark and its bright parts, and motion changes some of it by as much.
LEAST_CONTRAST = 16
# A VAE turns random latents into blotches, so noise is sought between pixels that lie this far apart.
BLOTCH_PIXELS = 8
# In noise, a quarter of the pixels differ by more than this from those nearby, and as many from the same pixel a moment
# later. Half would be too many to ask, because a VAE may paint large flat patches between the blotches.
MOST_UNREST = 10
# A still has no next moment to tell noise from detail, so it may have more.
MOST_UNREST_IN_A_STILL = 20
# The step across a seam may be this many times the largest step within the segments.
MOST_JUMP = 2
SHEET_COLUMNS, SHEET_CELL_WIDTH, SHEET_CAPTION_HEIGHT = 6, 256, 16


@dataclass(frozen=True)
class Check:
    name: str
    passed: bool
    detail: str


def check_picture(segments: list[Pixels], frame_grid: int) -> list[Check]:
    """`frame_grid` is how many frames one latent stands for. Those frames are alike even in noise."""
    contrast = min(float(np.median([_contrast(frame) for frame in frames])) for frames in segments)
    unrest = max(_unrest(frames, frame_grid) for frames in segments)
    of_any_picture = [
        Check(
            "not blank", contrast >= LEAST_CONTRAST, f"The contrast is {contrast:.0f}, and must be {LEAST_CONTRAST}."
        ),
        Check(
            "not noise",
            unrest <= (most := MOST_UNREST if len(segments[0]) > 1 else MOST_UNREST_IN_A_STILL),
            f"A quarter of the pixels vary by {unrest:.0f}, and may by {most}.",
        ),
    ]
    if len(segments[0]) == 1:
        return of_any_picture
    # A VAE's own pattern can flicker within a latent, so motion is sought between like frames of different latents.
    motion = min(max(_change(frames[-1], frame) for frame in frames[:0:-frame_grid]) for frames in segments)
    within = max(_step(*pair) for frames in segments for pair in itertools.pairwise(frames))
    across = _step(segments[0][-1], segments[1][0])
    return [
        *of_any_picture,
        Check("not frozen", motion >= LEAST_CONTRAST, f"The motion is {motion:.0f}, and must be {LEAST_CONTRAST}."),
        Check(
            "the seam holds",
            across <= MOST_JUMP * within + 1,
            f"The picture changes by {across:.1f} across the seam, and by up to {within:.1f} elsewhere.",
        ),
    ]


def contact_sheet(segments: dict[str, Pixels]) -> Image.Image:
    """Each segment gets a row of evenly spaced frames, from its first to its last, under its caption."""
    height = max(round(SHEET_CELL_WIDTH * frames.shape[1] / frames.shape[2]) for frames in segments.values())
    sheet = Image.new(
        "RGB", (SHEET_COLUMNS * SHEET_CELL_WIDTH, len(segments) * (height + SHEET_CAPTION_HEIGHT)), "white"
    )
    for row, (caption, frames) in enumerate(segments.items()):
        for column, number in enumerate(np.linspace(0, len(frames) - 1, SHEET_COLUMNS).round().astype(int)):
            left, top = column * SHEET_CELL_WIDTH, row * (height + SHEET_CAPTION_HEIGHT)
            ImageDraw.Draw(sheet).text((left + 2, top + 2), f"{caption}, frame {number + 1}", "black")
            cell = Image.fromarray(frames[number]).resize((SHEET_CELL_WIDTH - 2, height))
            sheet.paste(cell, (left, top + SHEET_CAPTION_HEIGHT))
    return sheet


def start_image(width: int, height: int) -> Pixels:
    """This is for a model that cannot start from text."""
    image = Image.new("RGB", (width, height), (10, 10, 15))
    ImageDraw.Draw(image).circle((width // 4, height // 3), min(width, height) // 9, (240, 30, 30))
    return np.array(image)


def _contrast(frame: Pixels) -> float:
    dark, bright = np.percentile(frame[::2, ::2], [0.5, 99.5], axis=(0, 1))
    return float((bright - dark).max())


def _difference(one: Pixels, other: Pixels) -> Pixels:
    difference: Pixels = (np.maximum(one, other) - np.minimum(one, other)).max(axis=-1)
    return difference


def _change(one: Pixels, other: Pixels) -> float:
    """This looks at the pixels that change most, because what moves may be small."""
    return float(np.percentile(_difference(one, other), 99.5))


def _step(one: Pixels, other: Pixels) -> float:
    return float(_difference(one, other).mean())


def _unrest(frames: Pixels, frame_grid: int) -> float:
    """A busy scene differs from place to place, and a flash from moment to moment. Only noise does both."""
    later = min(frame_grid, len(frames) - 1)
    in_space = _difference(frames[:, ::4, BLOTCH_PIXELS:], frames[:, ::4, :-BLOTCH_PIXELS])
    in_time = _difference(frames[later:, ::4], frames[:-later, ::4]) if later else in_space
    return float(min(np.percentile(in_space, 75), np.percentile(in_time, 75)))
