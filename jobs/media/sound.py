"""Reads the sound of a user's file, and writes the sound of a finished video.

The sound is always decoded and encoded again. That one method handles every codec, gaps in the sound, and sound that
does not start when the picture does.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from fractions import Fraction
from typing import Literal, Protocol

import av
import numpy as np
from av.audio.stream import AudioStream
from av.container import InputContainer, OutputContainer
from numpy.typing import NDArray

from jobs.catalog.traits import SOUND_RATE as RATE

BITS_PER_SECOND = 192_000
# Timestamps are rounded, so they rarely match exactly. Sound that is at most this many samples away from where it
# should be is joined on without a gap or a cut.
TOLERANCE = RATE // 50

Samples = NDArray[np.float32]
SoundCodec = Literal["aac", "flac", "pcm_s16le"]


def silence(count: int) -> Samples:
    return np.zeros((2, count), np.float32)


def sound_frame(samples: Samples, position: int) -> av.AudioFrame:
    frame = av.AudioFrame.from_ndarray(np.ascontiguousarray(samples.clip(-1, 1)), format="fltp", layout="stereo")
    frame.sample_rate, frame.pts, frame.time_base = RATE, position, Fraction(1, RATE)
    return frame


def sound_stream(container: InputContainer) -> AudioStream | None:
    """Returns the track that a player plays: the default one, or else the first. Phones add unreadable ones."""
    readable = [stream for stream in container.streams.audio if stream.codec_context and stream.sample_rate]
    return max(readable, key=lambda stream: bool(stream.disposition & av.stream.Disposition.default), default=None)


class SoundSource(Protocol):
    def read(self, count: int) -> Samples: ...


class Sound:
    """Reads a source's sound as an endless stream of stereo samples.

    A gap, or a part that cannot be decoded, reads as silence. Bad sound must not fail a job after hours of rendering.
    """

    def __init__(self, source: InputContainer, start: float, between_pieces: Callable[[], None] = lambda: None) -> None:
        """`start` is the timestamp to read from. `between_pieces` may raise, to stop a long read."""
        self._between_pieces = between_pieces
        self._pieces = _pieces(source, start)
        self._piece: tuple[int, Samples] | None = (0, silence(0))
        self._position = 0

    def skip(self, count: int) -> None:
        self._position += count

    def read_at(self, position: int, count: int) -> Samples:
        """What lies before the last read is gone, and reads as silence."""
        self._position = position
        return self.read(count)

    def read(self, count: int) -> Samples:
        taken = silence(count)
        begin, end = self._position, self._position + count
        while self._piece is not None:
            at, samples = self._piece
            low, high = max(at, begin), min(at + samples.shape[1], end)
            if low < high:
                taken[:, low - begin : high - begin] = samples[:, low - at : high - at]
            if at + samples.shape[1] > end:
                break
            self._between_pieces()
            self._piece = next(self._pieces, None)
        self._position = end
        return np.nan_to_num(taken).clip(-1, 1)


class SoundTrack:
    def __init__(self, output: OutputContainer, codec: SoundCodec = "aac") -> None:
        self._output = output
        self._stream = output.add_stream(codec, rate=RATE, layout="stereo", format="fltp" if codec == "aac" else "s16")
        if codec == "aac":
            self._stream.bit_rate = BITS_PER_SECOND
        self._written = 0

    def write_until(self, seconds: float, sound: SoundSource) -> None:
        self.write(sound.read(round(seconds * RATE) - self._written))

    def write(self, samples: Samples) -> None:
        if samples.size:
            self._output.mux(self._stream.encode(sound_frame(samples, self._written)))
            self._written += samples.shape[1]

    def finish(self) -> None:
        self._output.mux(self._stream.encode())


def _pieces(source: InputContainer, start: float) -> Iterator[tuple[int, Samples]]:
    """Yields each decoded piece of sound with its position, counted in samples from `start`."""
    kind, resampler, place = None, av.AudioResampler(), None
    for frame in _decoded(source):
        # A recorded broadcast can change its channels part-way through, and then needs a new resampler.
        if kind != (kind := (frame.format.name, frame.layout.name, frame.sample_rate)):
            # Unless it is told to, FFmpeg does not turn a mix of many channels down, and the sum then clips.
            # It gets a decibel more, because loud channels come out of a lossy decoder above full scale.
            resampler = av.AudioResampler("fltp", "stereo", RATE, options={"rematrix_maxval": "0.89"})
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
