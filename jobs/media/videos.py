"""Reads a user's video by its timestamps, whatever its rate and wherever it starts."""

import heapq
import itertools
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import contextmanager
from fractions import Fraction
from typing import Any, BinaryIO, cast

import av
from av.container import InputContainer
from av.stream import Stream
from av.video.codeccontext import VideoCodecContext
from av.video.stream import VideoStream
from PIL import Image

from jobs.errors import UnreadableMedia
from jobs.media.animations import pictures_at
from jobs.media.images import MAX_PIXELS, check_pixels
from jobs.media.pictures import Converter
from jobs.planning.inputs import Media

# Allow only formats that hold their own data. A playlist would make FFmpeg open whatever it names.
_CONTAINERS = "mov,matroska,mxf,avi,mpegts,mpeg,flv,ogg,asf,gif,wav,w64,aiff,caf,flac,mp3,aac"


@contextmanager
def open_video(file: BinaryIO) -> Iterator[InputContainer]:
    """Opens a video or a sound. Any error from FFmpeg, also inside the `with` block, is raised as UnreadableMedia."""
    file.seek(0)
    options = {"format_whitelist": _CONTAINERS, "protocol_whitelist": "none", "max_pixels": str(MAX_PIXELS)}
    try:
        with av.open(_Nameless(file), "r", options=options, metadata_errors="ignore") as container:
            yield container
    except av.FFmpegError as error:
        raise UnreadableMedia(f"is a video that is cut off or damaged: {error.strerror}.") from error


def moving_pictures(container: InputContainer) -> list[VideoStream]:
    """The video tracks, without the cover of an album."""
    return [each for each in container.streams.video if not each.disposition & av.stream.Disposition.attached_pic]


def video_stream(container: InputContainer) -> VideoStream:
    for stream in moving_pictures(container):
        if stream.codec_context is None:
            raise UnreadableMedia("is a video in a codec that cannot be decoded here. Export it as H.264.")
        check_pixels(stream.width, stream.height)
        return stream
    raise UnreadableMedia("has no video track.")


def packets(container: InputContainer, *streams: Stream) -> Iterator["av.Packet[Any]"]:
    try:
        yield from container.demux(*streams)
    except IndexError as error:  # PyAV raises this when damage makes a new stream appear part-way.
        raise UnreadableMedia("is a video that is damaged.") from error


def stores_no_display_times(container: InputContainer) -> bool:
    """Tells whether the format lacks display times.

    AVI only numbers its frames in the order of decoding, and FFmpeg's guess at the order of display is often wrong.
    """
    return container.format.name == "avi"


def frames_at(file: BinaryIO, media: Media, times: Iterable[float], fps: int) -> Generator[Image.Image]:
    """Yields the frames of `decoded_at` as a player shows them."""
    if media.animation:
        yield from pictures_at(file, times)
        return
    with open_video(file) as container:
        converter, last = Converter(video_stream(container)), None
        for frame in decoded_at(container, media, times, fps):
            if frame is not last:
                last, picture = frame, converter.picture(frame)
            yield picture


def decoded_at(container: InputContainer, media: Media, times: Iterable[float], fps: float) -> Iterator[av.VideoFrame]:
    """Yields the frame that is on screen at each of `times`, which must be in ascending order.

    A time before the start gets the first frame, and a time after the end gets the last.
    """
    stream = video_stream(container)
    stream.thread_type = "AUTO"
    # Timestamps are rounded, often to a millisecond, so we accept a frame that seems a little late. The slack is less
    # than half a frame: at common rates a half falls exactly between two frames, and the motion would judder.
    slack = 0.4 / max(fps, media.fps)
    wanted = iter(times)
    first = next(wanted)
    decoded = _decode_from(container, stream, media, first + slack)
    current, coming = next(decoded), next(decoded, None)
    # The caller may give a frame a new timestamp, to encode it.
    shown_at = current.time
    for time in itertools.chain([first], wanted):
        while coming is not None and coming.time <= time + slack:
            current, shown_at, coming = coming, coming.time, next(decoded, None)
        if coming is None and shown_at < min(time, media.last) - 1:
            raise UnreadableMedia(f"is a video that cannot be decoded after {shown_at - media.start:.1f} s.")
        if current.is_corrupt:
            raise UnreadableMedia(f"is a video that is damaged at {shown_at - media.start:.1f} s.")
        yield current


def _decode_from(container: InputContainer, stream: VideoStream, media: Media, time: float) -> Iterator[av.VideoFrame]:
    """Decodes from a frame at or before `time`.

    In a format without an index, a seek can land after its target. We then seek further back and try again.
    """
    back = 0.0
    while True:
        from_start = time - back <= media.start + 1 / media.fps
        if back or not from_start:
            container.seek(
                int((media.start - 1 if from_start else time - back) / (stream.time_base or 1)), stream=stream
            )
        frames = _timed_frames(container, stream, media)
        first = next(frames, None)
        if first is not None and (from_start or first.time <= time):
            return itertools.chain([first], frames)
        if from_start:
            raise UnreadableMedia("is a video with no frame that can be decoded.")
        back = 2 * back + 1


def _timed_frames(container: InputContainer, stream: VideoStream, media: Media) -> Iterator[av.VideoFrame]:
    counted: list[int] = []
    time, decode = media.start - 1 / media.fps, _decoder_of(stream)
    for packet in packets(container, stream):
        if stores_no_display_times(container) and packet.size and packet.dts is not None:
            heapq.heappush(counted, packet.dts)
        for frame in decode(packet):
            frame.time_base = stream.time_base or Fraction(1)
            if counted:
                frame.pts = heapq.heappop(counted)
            elif frame.pts is None:  # MPEG gives a timestamp to only some frames.
                frame.pts = round((time + 1 / media.fps) / frame.time_base)
            time = frame.time
            yield frame


def _decoder_of(stream: VideoStream) -> Callable[["av.Packet[Any]"], list[av.VideoFrame]]:
    """WebM keeps transparency beside the picture, and only libvpx's own decoders read it."""
    name = {"vp8": "libvpx", "vp9": "libvpx-vp9"}.get(stream.codec_context.name)
    if name and any(key.lower() == "alpha_mode" and value == "1" for key, value in stream.metadata.items()):
        codec = cast(VideoCodecContext, av.CodecContext.create(name, "r"))
        codec.options = {"max_pixels": str(MAX_PIXELS)}
        return codec.decode
    return stream.decode


class _Nameless:
    """Hides the file's name from FFmpeg, so that it detects the format from the content alone."""

    def __init__(self, file: BinaryIO) -> None:
        self.read, self.seek, self.tell = file.read, file.seek, file.tell
