"""Reads one clip of a film, as frames of the film's size and rate, or as packets that can be copied."""

import itertools
from collections.abc import Iterator
from typing import BinaryIO

import av
import numpy as np
from av.container import InputContainer
from av.video.frame import VideoFrame

from jobs.media.encode import Encoding, h264_header
from jobs.media.images import read_image
from jobs.media.pictures import Converter
from jobs.media.videos import decoded_at, open_video, video_stream
from jobs.planning.film import Clip


def fitted_frames(file: BinaryIO, clip: Clip, first: int, count: int, encoding: Encoding) -> Iterator[VideoFrame]:
    """Yields what the clip shows at each of these frames of the film's rate, so frames are repeated or dropped."""
    media, fit = clip.input.media, _Fitter(encoding)
    if media.type == "image":
        yield from itertools.repeat(fit(VideoFrame.from_image(read_image(file))), count)  # type: ignore[no-untyped-call]
        return
    times = (media.start + frame / encoding.fps for frame in range(first, first + count))
    with open_video(file) as container:
        converter, last = Converter(video_stream(container)), None
        for frame in decoded_at(container, media, times, encoding.fps):
            if frame is not last:
                # An upload may be turned, anamorphic or HDR. A rendered clip is known to be none of these.
                upright = frame if clip.is_rendered else VideoFrame.from_image(converter.picture(frame))  # type: ignore[no-untyped-call]
                last, fitted = frame, fit(upright)
            yield fitted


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
