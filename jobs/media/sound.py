"""Copies a source video's sound into the finished video.

The sound is always encoded again, as AAC. That one method handles every codec, gaps in the sound, and sound that does
not start when the picture does.
"""

from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction

import av
import numpy as np
from av.audio.stream import AudioStream
from av.container import InputContainer, OutputContainer
from numpy.typing import NDArray

RATE = 48_000
BITS_PER_SECOND = 192_000
# Timestamps are rounded, so they rarely match exactly. Sound that is at most this many samples away from where it
# should be is joined on without a gap or a cut.
TOLERANCE = RATE // 50

Samples = NDArray[np.float32]


def sound_stream(container: InputContainer) -> AudioStream | None:
    """Returns the first sound track that can be decoded. Phones add tracks that cannot."""
    return next((stream for stream in container.streams.audio if stream.codec_context and stream.sample_rate), None)


class Sound:
    """Reads a source's sound as an endless stream of stereo samples.

    A gap, or a part that cannot be decoded, reads as silence. Bad sound must not fail a job after hours of rendering.
    """

    def __init__(self, source: InputContainer, start: float) -> None:
        """`start` is the timestamp of the source's first picture."""
        self._pieces = _pieces(source, start)
        self._piece: tuple[int, Samples] | None = (0, np.zeros((2, 0), np.float32))
        self._position = 0

    def read(self, count: int) -> Samples:
        taken = np.zeros((2, count), np.float32)
        begin, end = self._position, self._position + count
        while self._piece is not None:
            at, samples = self._piece
            low, high = max(at, begin), min(at + samples.shape[1], end)
            if low < high:
                taken[:, low - begin : high - begin] = samples[:, low - at : high - at]
            if at + samples.shape[1] > end:
                break
            self._piece = next(self._pieces, None)
        self._position = end
        return taken


class SoundTrack:
    def __init__(self, output: OutputContainer) -> None:
        self._output = output
        self._stream = output.add_stream("aac", rate=RATE, layout="stereo")
        self._stream.bit_rate = BITS_PER_SECOND
        self._written = 0

    def write_until(self, seconds: float, sound: Sound) -> None:
        samples = np.nan_to_num(sound.read(round(seconds * RATE) - self._written)).clip(-1, 1)
        frame = av.AudioFrame.from_ndarray(samples, format="fltp", layout="stereo")
        frame.sample_rate, frame.pts, frame.time_base = RATE, self._written, Fraction(1, RATE)
        self._written += frame.samples
        self._output.mux(self._stream.encode(frame))

    def finish(self) -> None:
        self._output.mux(self._stream.encode())


def _pieces(source: InputContainer, start: float) -> Iterator[tuple[int, Samples]]:
    """Yields each decoded piece of sound with its position, counted in samples from `start`."""
    kind, resampler, place = None, av.AudioResampler(), None
    for frame in _decoded(source):
        # A recorded broadcast can change its channels part-way through, and then needs a new resampler.
        if kind != (kind := (frame.format.name, frame.layout.name, frame.sample_rate)):
            resampler = av.AudioResampler("fltp", "stereo", RATE)
        stamped = place or 0 if frame.time is None else round((frame.time - start) * RATE)
        place = stamped if place is None or abs(stamped - place) > TOLERANCE else place
        frame.pts = None
        with suppress(av.FFmpegError):
            for converted in resampler.resample(frame):
                yield place, converted.to_ndarray().astype(np.float32)
                place += converted.samples


def _decoded(source: InputContainer) -> Iterator[av.AudioFrame]:
    if stream := sound_stream(source):
        with suppress(av.FFmpegError, IndexError):
            for packet in source.demux(stream):
                with suppress(av.FFmpegError):
                    yield from packet.decode()
