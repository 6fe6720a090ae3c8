"""Encodes one segment as an MP4 that can be joined to its neighbours without re-encoding."""

import io
from fractions import Fraction

import av
import numpy as np
from av.video.reformatter import ColorRange, Colorspace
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


def encode_segment(frames: NDArray[np.uint8], fps: int, sound: Samples | None = None) -> bytes:
    """Returns the bytes of an MP4. `frames` has the shape (frame, height, width, RGB).

    The sound is stored without loss, because the join blends it at the seams and only then encodes it for players.
    """
    buffer = io.BytesIO()
    with av.open(buffer, "w", format="mp4") as container:
        stream = container.add_stream("libx264", rate=fps, options=X264_OPTIONS)
        stream.height, stream.width = frames.shape[1:3]
        stream.pix_fmt = "yuv420p"
        codec = stream.codec_context
        codec.thread_count = X264_THREADS
        codec.colorspace = codec.color_primaries = codec.color_trc = BT709
        codec.color_range = ColorRange.MPEG
        if sound is not None:
            track = container.add_stream("flac", rate=SOUND_RATE, layout="stereo", format="s16")
            container.mux([*track.encode(sound_frame(sound, 0)), *track.encode()])
        for number, pixels in enumerate(frames):
            # Convert to BT.709 explicitly. The codec's colour settings above only tag the stream: the conversion would
            # still use BT.601, and every colour would shift.
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(pixels), format="rgb24").reformat(
                format="yuv420p", dst_colorspace=Colorspace.ITU709, dst_color_range=ColorRange.MPEG
            )
            frame.pts, frame.time_base = number, Fraction(1, fps)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return buffer.getvalue()


def encode_thumbnail(pixels: NDArray[np.uint8]) -> bytes:
    image = Image.fromarray(pixels)
    image.thumbnail((THUMBNAIL_SIDE, THUMBNAIL_SIDE))
    buffer = io.BytesIO()
    image.save(buffer, "WEBP", quality=85)
    return buffer.getvalue()
