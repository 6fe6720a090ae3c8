"""Reads a user's video as a player shows it: upright, with square pixels, at the times of its timestamps."""

import itertools
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import BinaryIO

import av
from av.container import InputContainer
from av.video.reformatter import Colorspace, Interpolation
from av.video.stream import VideoStream
from PIL import Image

from jobs.errors import UnreadableMedia
from jobs.inputs import Media
from jobs.media.images import MAX_PIXELS, check_pixels

# Only formats that hold their own data. Playlists would have FFmpeg open whatever they name.
_CONTAINERS = "mov,matroska,avi,mpegts,mpeg,flv,ogg,asf,gif"
_UNSPECIFIED = 2
# PQ and HLG, which is what phones record by default.
_HDR_TRANSFERS = (16, 18)


@contextmanager
def open_video(file: BinaryIO) -> Iterator[InputContainer]:
    """FFmpeg's errors, within the block too, leave as UnreadableMedia."""
    file.seek(0)
    options = {"format_whitelist": _CONTAINERS, "protocol_whitelist": "none", "max_pixels": str(MAX_PIXELS)}
    try:
        with av.open(_Nameless(file), "r", options=options, metadata_errors="ignore") as container:
            yield container
    except av.FFmpegError as error:
        raise UnreadableMedia(f"is a video that is cut off or damaged: {error.strerror}.") from error


def video_stream(container: InputContainer) -> VideoStream:
    for stream in container.streams.video:
        if not stream.disposition & av.stream.Disposition.attached_pic:
            if stream.codec_context is None:
                raise UnreadableMedia("is a video in a codec that cannot be decoded here. Export it as H.264.")
            check_pixels(stream.width, stream.height)
            return stream
    raise UnreadableMedia("has no video track.")


def frames_at(container: InputContainer, media: Media, times: Iterable[float], fps: int) -> Iterator[Image.Image]:
    """What is on screen at each of these rising timestamps. Before the start or after the end, the nearest frame."""
    stream = video_stream(container)
    stream.thread_type = "AUTO"
    # Timestamps are rounded, often to a millisecond, so a frame that is due may seem a little late.
    # Not a half, which for common rates falls exactly between two frames, and would make the motion judder.
    slack = 0.4 / max(fps, media.fps)
    wanted = iter(times)
    first = next(wanted)
    decoded = _decode_from(container, stream, media, first + slack)
    current, coming = next(decoded), next(decoded, None)
    picture, converter = None, Converter(stream)
    for time in itertools.chain([first], wanted):
        while coming is not None and coming.time <= time + slack:
            current, coming, picture = coming, next(decoded, None), None
        if coming is None and current.time < min(time, media.last) - 1:
            raise UnreadableMedia(f"is a video that cannot be decoded after {current.time - media.start:.1f} s.")
        if current.is_corrupt:
            raise UnreadableMedia(f"is a video that is damaged at {current.time - media.start:.1f} s.")
        picture = picture or converter.picture(current)
        yield picture


class Converter:
    def __init__(self, stream: VideoStream) -> None:
        self._stream = stream
        self._tone_mapper: av.filter.Graph | None = None

    def picture(self, frame: av.VideoFrame) -> Image.Image:
        rotation = frame.rotation
        if frame.color_trc in _HDR_TRANSFERS:
            frame = self._tone_map(frame)
        # As players do: without a tag, HD is BT.709.
        untagged_hd = frame.colorspace == _UNSPECIFIED and min(frame.width, frame.height) >= 720
        width = max(1, round(frame.width * (self._stream.sample_aspect_ratio or 1)))
        check_pixels(width, frame.height)
        rgb = frame.reformat(
            width=width,
            format="rgb24",
            src_colorspace=Colorspace.ITU709 if untagged_hd else None,
            interpolation=Interpolation.BICUBIC | Interpolation.ACCURATE_RND | Interpolation.FULL_CHR_H_INT,
        )
        return Image.fromarray(rgb.to_ndarray()).rotate(rotation, expand=True)

    def _tone_map(self, frame: av.VideoFrame) -> av.VideoFrame:
        if self._tone_mapper is None:
            graph = self._tone_mapper = av.filter.Graph()
            graph.link_nodes(
                graph.add_buffer(template=self._stream),
                graph.add("scale", "out_transfer=bt709:out_primaries=bt709:intent=perceptual"),
                graph.add("format", "rgb24"),
                graph.add("buffersink"),
            ).configure()
        self._tone_mapper.vpush(frame)
        return self._tone_mapper.vpull()


def _decode_from(container: InputContainer, stream: VideoStream, media: Media, time: float) -> Iterator[av.VideoFrame]:
    """From a frame at or before `time`. Where a format has no index, a seek can land after its target."""
    back = 0.0
    while True:
        from_start = time - back <= media.start + 1 / media.fps
        if back or not from_start:
            container.seek(
                int((media.start - 1 if from_start else time - back) / (stream.time_base or 1)), stream=stream
            )
        frames = _timed(container.decode(stream), media)
        first = next(frames, None)
        if first is not None and (from_start or first.time <= time):
            return itertools.chain([first], frames)
        if from_start:
            raise UnreadableMedia("is a video with no frame that can be decoded.")
        back = 2 * back + 1


def _timed(frames: Iterable[av.VideoFrame], media: Media) -> Iterator[av.VideoFrame]:
    """AVI and MPEG leave some frames without a timestamp."""
    time = media.start - 1 / media.fps
    for frame in frames:
        if frame.pts is None:
            frame.pts = round((time + 1 / media.fps) / (frame.time_base or 1))
        time = frame.time
        yield frame


class _Nameless:
    """Hides the file's name, so that its format is told from its content alone."""

    def __init__(self, file: BinaryIO) -> None:
        self.read, self.seek, self.tell = file.read, file.seek, file.tell
