"""Reads an animated GIF, WebP, PNG or AVIF as a browser plays it. FFmpeg cannot read WebP, and times GIF otherwise."""

from collections.abc import Iterable, Iterator
from typing import BinaryIO

from PIL import Image

from jobs.errors import UnreadableMedia
from jobs.media.images import Background, as_shown, opened_image, primaries_of
from jobs.planning.inputs import Media

# Only decoding tells how long each frame lasts, so these bound the time that a probe takes.
MAX_FRAMES = 20_000
MAX_PIXELS_OF_ALL_FRAMES = 2_000_000_000


def probe_animation(file: BinaryIO) -> Media | None:
    """Returns None for a GIF above the limits, which is left to be read as a video."""
    with opened_image(file) as image:
        width, height = image.size
        if image.format == "GIF" and _is_too_long(image):
            return None
        ends = [0, *_ends_of_frames(image)]
    seconds, last = ends[-1] / 1000, ends[-2] / 1000
    fps = (len(ends) - 1) / seconds
    return Media(type="video", width=width, height=height, seconds=seconds, fps=fps, last=last, animation=True)


def pictures_at(file: BinaryIO, times: Iterable[float], background: Background = "white") -> Iterator[Image.Image]:
    """Yields the frame that is on screen at each of `times`, which must be in ascending order."""
    primaries = primaries_of(file)
    with opened_image(file) as image:
        ends, picture = _ends_of_frames(image), None
        end = next(ends)
        for time in times:
            while end <= 1000 * time + 1e-3 and (later := next(ends, None)):
                end, picture = later, None
            yield (picture := picture or as_shown(image.copy(), image.info.get("icc_profile"), primaries, background))


def _is_too_long(image: Image.Image) -> bool:
    count = getattr(image, "n_frames", 1)
    return count > MAX_FRAMES or count * image.width * image.height > MAX_PIXELS_OF_ALL_FRAMES


def _ends_of_frames(image: Image.Image) -> Iterator[float]:
    """Moves to each frame in turn, and yields the millisecond at which it ends."""
    end = 0.0
    # An animated PNG may begin with a picture that is only for programs which cannot play it.
    for number in range(bool(image.info.get("default_image")), getattr(image, "n_frames", 1)):
        image.seek(number)
        # This is checked at each frame, because a frame of a GIF can enlarge the picture.
        if _is_too_long(image):
            limits = f"{MAX_FRAMES:,} frames and {MAX_PIXELS_OF_ALL_FRAMES:,} pixels in all"
            raise UnreadableMedia(f"is an animation of more than {limits}. Export it as a video.", "input_too_large")
        image.load()
        # Browsers show a frame for 100 ms if it asks for 10 or less.
        yield (end := end + (delay if (delay := image.info.get("duration", 0)) > 10 else 100))
