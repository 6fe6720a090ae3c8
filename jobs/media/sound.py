"""Reads the sound of a user's file, and writes the sound of a finished video.

The sound is always decoded and encoded again. That one method handles every codec, gaps in the sound, and sound that
does not start when the picture does.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from typing import Literal, Protocol, cast

import av
import numpy as np
from av.audio.stream import AudioStream
from av.container import InputContainer, OutputContainer
from numpy.typing import NDArray

from jobs.catalog.traits import SOUND_RATE as RATE
from jobs.media.filters import Chain, Filters, ready_frames

BITS_PER_SECOND = 192_000
# Timestamps are rounded, so they rarely match exactly. Sound that is at most this many samples away from where it
# should be is joined on without a gap or a cut.
TOLERANCE = RATE // 50
# A decoder or a file of floats can give samples above full scale, which a limiter can still save. None is this loud.
_HIGHEST_SAMPLE = 64

Samples = NDArray[np.float32]
SoundCodec = Literal["aac", "pcm_s16le", "pcm_f32le"]
_FORMATS = {"aac": "fltp", "pcm_s16le": "s16", "pcm_f32le": "flt"}


def silence(count: int) -> Samples:
    return np.zeros((2, count), np.float32)


def sound_frame(samples: Samples, position: int) -> av.AudioFrame:
    frame = av.AudioFrame.from_ndarray(np.ascontiguousarray(samples), format="fltp", layout="stereo")
    frame.sample_rate, frame.pts, frame.time_base = RATE, position, Fraction(1, RATE)
    return frame


def sound_streams(container: InputContainer) -> list[AudioStream]:
    """Returns the track that a player plays: the default one, or else the first. Phones add unreadable ones.

    Cameras and editors may give each channel a track of its own, and then it returns all of those.
    """
    readable = [stream for stream in container.streams.audio if stream.codec_context and stream.sample_rate]
    heard = sorted(readable, key=lambda stream: not stream.disposition & av.stream.Disposition.default)[:1]
    single = [stream for stream in readable if stream.channels == 1]
    if not heard or heard[0] not in single:
        return heard
    by_place = {stream.layout.channels[0].name: stream for stream in reversed(single)}
    if by_place.keys() >= {"FL", "FR"}:
        return list(by_place.values())
    # MXF names no places, and has left and right first.
    return single[:2] if container.format.name == "mxf" else heard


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
        return np.nan_to_num(taken).clip(-_HIGHEST_SAMPLE, _HIGHEST_SAMPLE)


class SoundTrack:
    def __init__(self, output: OutputContainer, codec: SoundCodec, filters: Filters = ()) -> None:
        self._output = output
        self._stream = output.add_stream(codec, rate=RATE, layout="stereo", format=_FORMATS[codec])
        if codec == "aac":
            self._stream.bit_rate = BITS_PER_SECOND
        self._chain = Chain[av.AudioFrame](sound_frame(silence(1), 0), filters)
        self._written = 0

    def write_until(self, seconds: float, sound: SoundSource) -> None:
        self.write(sound.read(round(seconds * RATE) - self._written))

    def write(self, samples: Samples) -> None:
        if samples.size:
            self._encode(self._chain.take(sound_frame(samples, self._written)))
            self._written += samples.shape[1]

    def finish(self) -> None:
        self._encode([*self._chain.take(None), None])

    def _encode(self, frames: Iterable[av.AudioFrame | None]) -> None:
        for frame in frames:
            self._output.mux(self._stream.encode(frame))


def _pieces(source: InputContainer, start: float) -> Iterator[tuple[int, Samples]]:
    """Yields each decoded piece of sound with its position, counted in samples from `start`."""
    kind, resampler, place = None, av.AudioResampler(), None
    for frame in _decoded(source):
        # A recorded broadcast can change its channels part-way through, and then needs a new resampler.
        if kind != (kind := (frame.format.name, frame.layout.name, frame.sample_rate)):
            # Unless it is told to, FFmpeg does not turn a mix of many channels down, and the sum then clips.
            # It gets a decibel more, because loud channels come out of a lossy decoder above full scale.
            # Mono stays mono here, because FFmpeg would put it on each side at half its power.
            layout = "stereo" if frame.layout.nb_channels > 1 else frame.layout
            resampler = av.AudioResampler("fltp", layout, RATE, options={"rematrix_maxval": "0.89"})
        stamped = place or 0 if frame.time is None else round((frame.time - start) * RATE)
        place = stamped if place is None or abs(stamped - place) > TOLERANCE else place
        frame.pts = None
        with suppress(av.FFmpegError):
            for converted in resampler.resample(frame):
                yield place, np.broadcast_to(converted.to_ndarray().astype(np.float32), (2, converted.samples))
                place += converted.samples


def _decoded(source: InputContainer) -> Iterator[av.AudioFrame]:
    if not (streams := sound_streams(source)):
        return
    with suppress(av.FFmpegError, IndexError):
        merge = _merger(streams) if len(streams) > 1 else lambda _, frame: [frame]
        for packet in source.demux(*streams):
            with suppress(av.FFmpegError):
                for frame in packet.decode():
                    yield from merge(packet.stream.index, cast(av.AudioFrame, frame))


def _merger(streams: Sequence[AudioStream]) -> Callable[[int, av.AudioFrame], Iterable[av.AudioFrame]]:
    """The function takes a frame with the index of its track, and returns the frames that then have all channels."""
    graph = av.filter.Graph()
    sources = {stream.index: graph.add_abuffer(template=stream) for stream in streams}
    merged = graph.add("amerge", f"inputs={len(streams)}")
    for place, source in enumerate(sources.values()):
        source.link_to(merged, input_idx=place)
    graph.link_nodes(merged, graph.add("abuffersink")).configure()

    def merge(index: int, frame: av.AudioFrame) -> Iterable[av.AudioFrame]:
        sources[index].push(frame)
        return ready_frames(graph)

    return merge
