"""Still pictures from encoded segments and videos."""

import io
import math
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from pathlib import Path
from typing import IO

import av
from PIL import Image

SHEET_COLUMNS = 5
SHEET_TILES = 25
TILE_SIDE = 320


def frames_of(segment: Path | IO[bytes], numbers: Sequence[int], fps: int | Fraction) -> Iterator[Image.Image]:
    """Yields the frames with these `numbers`, which must be in ascending order. The segment's first frame is 0."""
    with av.open(segment, "r", format="mp4") as container:
        stream = container.streams.video[0]
        for number in numbers:
            # A piece of a film can be an hour long, so this seeks and does not decode it all.
            container.seek(round(number / fps / (stream.time_base or 1)), stream=stream)
            frame = next(frame for frame in container.decode(stream) if frame.time * fps > number - 0.5)
            yield Image.fromarray(frame.to_ndarray(format="rgb24"))


def sheet_frames(count: int) -> list[int]:
    """Returns the numbers of the frames that the spritesheet shows, for a video of `count` frames."""
    tiles = min(count, SHEET_TILES)
    return [tile * count // tiles for tile in range(tiles)]


def encode_spritesheet(pictures: Iterable[Image.Image]) -> bytes:
    tiles = []
    for picture in pictures:
        picture.thumbnail((TILE_SIDE, TILE_SIDE))
        tiles.append(picture)
    width, height = tiles[0].size
    sheet = Image.new("RGB", (width * SHEET_COLUMNS, height * math.ceil(len(tiles) / SHEET_COLUMNS)))
    for number, tile in enumerate(tiles):
        sheet.paste(tile, (number % SHEET_COLUMNS * width, number // SHEET_COLUMNS * height))
    buffer = io.BytesIO()
    sheet.save(buffer, "JPEG", quality=85)
    return buffer.getvalue()
