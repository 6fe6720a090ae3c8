"""Reads one clip of a film, as frames of the film's size and rate, or as packets that can be copied."""

import itertools
import math
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing
from fractions import Fraction
from typing import BinaryIO, TypeVar

import numpy as np
from av.container import InputContainer
from av.video.frame import VideoFrame
from PIL import Image

from jobs.media.animations import pictures_at
from jobs.media.encode import Encoding, h264_header
from jobs.media.filters import Chain, Filters, VideoFilter
from jobs.media.images import read_image
from jobs.media.pictures import filters_to_show
from jobs.media.videos import decoded_at, open_video
from jobs.planning.film.clips import Clip
from jobs.planning.film.plan import FilmPlan
from jobs.planning.film.rates import exact_rate
from jobs.planning.film.request import Fit
from jobs.planning.inputs import Media

T = TypeVar("T")

_SCALING = "flags=lanczos+accurate_rnd:out_color_matrix=bt709:out_range=tv"
# The interpolation needs this many of the clip's frames on each side of those that it makes.
_MARGIN = 2
_INTERPOLATION = "mi_mode=mci:mc_mode=aobmc:me_mode=bidir:vsbmc=1"


def fitted_frames(
    file: BinaryIO, clip: Clip, frames: range, plan: FilmPlan, encoding: Encoding
) -> Iterator[VideoFrame]:
    """Yields what the clip shows at each of these frames of the film's rate."""
    media = clip.input.media
    fit = _fit(media, encoding, plan.fit)
    if size := plan.interpolated_size(clip):
        yield from map(VideoFilter(lambda _: fit), _interpolated(file, media, frames, plan.fps, size))
    else:
        yield from _shown(file, media, frames, plan.fps, fit)


def _shown(file: BinaryIO, media: Media, frames: range, fps: Fraction, then: Filters) -> Generator[VideoFrame]:
    """At another rate than the clip's own, frames are repeated or dropped."""
    times = (media.start + float(frame / fps) for frame in frames)
    if media.type == "image" or media.animation:
        convert = VideoFilter(lambda _: then)
        still = None if media.animation else read_image(file, "black")
        pictures = itertools.repeat(still, len(frames)) if still else pictures_at(file, times, "black")
        yield from _once_for_each(pictures, lambda picture: convert(_as_frame(picture)))
        return
    with open_video(file) as container:
        convert = VideoFilter(lambda frame: [*filters_to_show(frame), *then])
        yield from _once_for_each(decoded_at(container, media, times, float(fps)), convert)


def _interpolated(
    file: BinaryIO, media: Media, frames: range, fps: Fraction, size: tuple[int, int]
) -> Iterator[VideoFrame]:
    """Only this clip's own frames are used, so nothing blends across a cut. Past its end, its last frame repeats."""
    rate = exact_rate(media.fps)
    own = range(max(0, int(frames.start * rate / fps) - _MARGIN), math.ceil(frames.stop * rate / fps) + _MARGIN + 1)
    sources = _shown(file, media, own, rate, [("scale", f"{size[0]}:{size[1]}:{_SCALING}"), ("format", "yuv444p")])

    def made() -> Iterator[VideoFrame]:
        chain = None
        for number, frame in zip(own, sources, strict=True):
            frame.pts, frame.time_base = number, 1 / rate
            chain = chain or Chain[VideoFrame](frame, [("minterpolate", f"fps={fps}:{_INTERPOLATION}")])
            yield from chain.take(frame)

    with closing(sources):
        yield from itertools.islice((frame for frame in made() if (frame.pts or 0) >= frames.start), len(frames))


def _fit(media: Media, wanted: Encoding, fit: Fit) -> Filters:
    """The picture is scaled to the shape that a player gives it, which also makes its pixels square."""
    scale = (min if fit == "pad" else max)(wanted.width / media.width, wanted.height / media.height)
    if fit == "crop":
        # The crop comes first, because a long and thin picture would otherwise be scaled to a huge one.
        across, down = (min(1, share / scale) for share in (wanted.width / media.width, wanted.height / media.height))
        kept = f"max(2,iw*{across}):max(2,ih*{down})"
        return [
            ("crop", kept),
            ("scale", f"{wanted.width}:{wanted.height}:{_SCALING}"),
            ("format", wanted.pixel_format),
        ]
    width, height = (max(2, 2 * round(side * scale / 2)) for side in (media.width, media.height))
    return [
        ("scale", f"{width}:{height}:{_SCALING}"),
        ("format", wanted.pixel_format),
        ("pad", f"{wanted.width}:{wanted.height}:-1:-1"),
    ]


def _once_for_each(frames: Iterable[T], convert: Callable[[T], VideoFrame]) -> Iterator[VideoFrame]:
    """A frame that is repeated is converted only once."""
    last = None
    for frame in frames:
        if frame is not last:
            last, converted = frame, convert(frame)
        yield converted


def _as_frame(picture: Image.Image) -> VideoFrame:
    return VideoFrame.from_ndarray(np.asarray(picture), format="rgb24")


def first_copyable(source: InputContainer, first: int, stop: int, encoding: Encoding) -> int:
    """Returns the frame from which a rendered clip can be copied, or `stop`. A copy must begin with a key frame."""
    stream = source.streams.video[0]
    if stream.codec_context.extradata != h264_header(encoding):
        return stop
    entries = stream.index_entries
    return next((frame for frame in range(first, stop) if entries[frame].is_keyframe), stop)


def crossfaded(going: Iterator[VideoFrame], coming: Iterator[VideoFrame], count: int) -> Iterator[VideoFrame]:
    for number, (old, new) in enumerate(zip(going, coming, strict=True)):
        share = np.float32((number + 0.5) / count)
        mixed = VideoFrame(old.width, old.height, old.format.name)
        for target, before, after in zip(_planes(mixed), _planes(old), _planes(new), strict=True):
            target[:] = before * (1 - share) + after * share + 0.5
        yield mixed


def _planes(frame: VideoFrame) -> Iterator[np.ndarray]:
    sample = np.uint8 if frame.format.components[0].bits == 8 else np.uint16
    for plane in frame.planes:
        yield np.frombuffer(plane, sample).reshape(plane.height, -1)[:, : plane.width]  # type: ignore[call-overload]
