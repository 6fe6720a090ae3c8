"""Reads one clip of a film, as frames of the film's size and rate, or as packets that can be copied."""

import itertools
from collections.abc import Callable, Iterable, Iterator
from typing import BinaryIO, TypeVar

import av
import numpy as np
from av.container import InputContainer
from av.video.frame import VideoFrame
from PIL import Image

from jobs.media.encode import Encoding, h264_header
from jobs.media.images import read_image
from jobs.media.videos import decoded_at, frames_at, open_video
from jobs.planning.film.plan import Clip

T = TypeVar("T")


def fitted_frames(file: BinaryIO, clip: Clip, first: int, count: int, encoding: Encoding) -> Iterator[VideoFrame]:
    """Yields what the clip shows at each of these frames of the film's rate, so frames are repeated or dropped."""
    media, fit = clip.input.media, _Fitter(encoding)
    if media.type == "image":
        yield from itertools.repeat(fit(_as_frame(read_image(file))), count)
        return
    times = (media.start + frame / encoding.fps for frame in range(first, first + count))
    if clip.is_rendered:
        with open_video(file) as container:
            yield from _once_for_each(decoded_at(container, media, times, encoding.fps), fit)
    else:
        # An upload may be turned, anamorphic or HDR. A rendered clip is known to be none of these.
        yield from _once_for_each(frames_at(file, media, times, encoding.fps), lambda picture: fit(_as_frame(picture)))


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


class _Fitter:
    """Scales a whole picture into the film's frame, and fills the rest with black."""

    def __init__(self, encoding: Encoding) -> None:
        self._encoding = encoding
        self._graph: av.filter.Graph | None = None
        self._built_for: object = None

    def __call__(self, frame: VideoFrame) -> VideoFrame:
        kind, wanted = (frame.width, frame.height, frame.format.name), self._encoding
        if kind == (wanted.width, wanted.height, wanted.pixel_format):
            return frame
        if self._graph is None or kind != self._built_for:
            self._graph, self._built_for = self._build(frame), kind
        self._graph.vpush(frame)
        return self._graph.vpull()

    def _build(self, frame: VideoFrame) -> av.filter.Graph:
        graph, wanted = av.filter.Graph(), self._encoding
        scale = min(wanted.width / frame.width, wanted.height / frame.height)
        width, height = (max(2, 2 * round(side * scale / 2)) for side in (frame.width, frame.height))
        # Without these tags on the source, the scaler would take a rendered clip for BT.601 and shift its colours.
        tags = f"colorspace={frame.colorspace}:range={frame.color_range}"
        source = f"video_size={frame.width}x{frame.height}:pix_fmt={frame.format.name}:time_base=1/{wanted.fps}:{tags}"
        graph.link_nodes(
            graph.add("buffer", source),
            graph.add("scale", f"{width}:{height}:flags=bicubic+accurate_rnd:out_color_matrix=bt709:out_range=tv"),
            graph.add("format", wanted.pixel_format),
            graph.add("pad", f"{wanted.width}:{wanted.height}:-1:-1"),
            graph.add("buffersink"),
        ).configure()
        return graph
