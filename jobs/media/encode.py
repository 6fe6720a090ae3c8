"""Encodes one segment as an MP4 that can be joined to its neighbours without re-encoding."""

import io
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from typing import Any, cast

import av
import numpy as np
from av.container import OutputContainer
from av.video.frame import PictureType
from av.video.reformatter import ColorRange, Colorspace
from av.video.stream import VideoStream
from numpy.typing import NDArray
from PIL import Image

from jobs.catalog.traits import SOUND_RATE
from jobs.media.sound import Samples, sound_frame

THUMBNAIL_SIDE = 640
BT709 = 1

# All segments of a job share one set of H.264 headers, so these options are part of the objects' format version.
X264_OPTIONS = {
    # Do not use 0: lossless encoding switches to an H.264 profile that browsers refuse to play.
    "crf": "17",
    "preset": "fast",
    # Turn B-frames off, because in short segments they break the join.
    "bf": "0",
    "x264-params": "stitchable=1",
}
# The number of threads is fixed, because the encoder's output depends on it.
X264_THREADS = 2


@dataclass(frozen=True)
class Encoding:
    """How a picture is encoded: as H.264, or as ProRes 422 HQ for an editor."""

    width: int
    height: int
    fps: int | Fraction
    prores: bool = False

    @property
    def pixel_format(self) -> str:
        return "yuv422p10le" if self.prores else "yuv420p"

    def add_stream(self, container: OutputContainer) -> VideoStream:
        name, options = ("prores_ks", {"profile": "hq"}) if self.prores else ("libx264", X264_OPTIONS)
        stream = cast(VideoStream, container.add_stream(name, rate=self.fps, options=options))
        stream.width, stream.height, stream.pix_fmt = self.width, self.height, self.pixel_format
        codec = stream.codec_context
        codec.thread_count = X264_THREADS
        codec.colorspace = codec.color_primaries = codec.color_trc = BT709
        codec.color_range = ColorRange.MPEG
        return stream

    def encode(self, stream: VideoStream, frame: av.VideoFrame, number: int) -> list["av.Packet[Any]"]:
        frame.pts, frame.time_base = number, 1 / Fraction(self.fps)
        # A decoded frame remembers its type, which the encoder would take as an order.
        frame.pict_type = PictureType.NONE
        if self.prores:  # ProRes takes its colour tags from each frame.
            frame.colorspace = frame.color_primaries = frame.color_trc = BT709
        return list(stream.encode(frame))


@lru_cache(maxsize=8)
def h264_header(encoding: Encoding) -> bytes | None:
    """Only a video with this very header can be joined to what we encode. It depends on the version of x264 too."""
    black = np.zeros((1, encoding.height, encoding.width, 3), np.uint8)
    with av.open(io.BytesIO(encode_segment(black, encoding.fps)), "r", format="mp4") as container:
        return container.streams.video[0].codec_context.extradata


def encode_segment(frames: NDArray[np.uint8], fps: int | Fraction, sound: Samples | None = None) -> bytes:
    """Returns the bytes of an MP4. `frames` has the shape (frame, height, width, RGB).

    The sound is stored without loss, because the join blends it at the seams and only then encodes it for players.
    """
    buffer, encoding = io.BytesIO(), Encoding(frames.shape[2], frames.shape[1], fps)
    with av.open(buffer, "w", format="mp4") as container:
        stream = encoding.add_stream(container)
        if sound is not None:
            track = container.add_stream("flac", rate=SOUND_RATE, layout="stereo", format="s16")
            container.mux([*track.encode(sound_frame(sound.clip(-1, 1), 0)), *track.encode()])
        for number, pixels in enumerate(frames):
            # Convert to BT.709 explicitly. The codec's colour settings only tag the stream: the conversion would
            # still use BT.601, and every colour would shift.
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(pixels), format="rgb24").reformat(
                format="yuv420p", dst_colorspace=Colorspace.ITU709, dst_color_range=ColorRange.MPEG
            )
            container.mux(encoding.encode(stream, frame, number))
        container.mux(stream.encode())
    return buffer.getvalue()


def encode_thumbnail(pixels: NDArray[np.uint8]) -> bytes:
    image = Image.fromarray(pixels)
    image.thumbnail((THUMBNAIL_SIDE, THUMBNAIL_SIDE))
    buffer = io.BytesIO()
    image.save(buffer, "WEBP", quality=85)
    return buffer.getvalue()
