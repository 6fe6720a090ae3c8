"""Carries a source's sound over into the finished video."""

from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction

import av
from av.audio.stream import AudioStream
from av.container import InputContainer, OutputContainer

RATE = 48_000
BITS_PER_SECOND = 192_000


def sound_stream(container: InputContainer) -> AudioStream | None:
    """The first that can be decoded: phones add tracks that cannot."""
    return next((stream for stream in container.streams.audio if stream.codec_context and stream.sample_rate), None)


class SoundTrack:
    """Always encoded anew, as AAC: that is the one way for every codec, for gaps, and for a start off the picture's."""

    def __init__(self, source: InputContainer, start: float, output: OutputContainer) -> None:
        """`start` is the timestamp of the source's first picture."""
        self._output = output
        self._stream = output.add_stream("aac", rate=RATE, layout="stereo")
        self._stream.bit_rate = BITS_PER_SECOND
        self._samples = _samples(source, start)
        self._buffer = av.AudioFifo()
        self._written = 0

    def write_until(self, seconds: float) -> None:
        wanted = round(seconds * RATE) - self._written
        while self._buffer.samples < wanted and (frame := next(self._samples, None)):
            frame.pts = None
            self._buffer.write(frame)
        if wanted > 0 and (frame := self._buffer.read(wanted, partial=True)):
            frame.pts, frame.time_base = self._written, Fraction(1, RATE)
            self._written += frame.samples
            self._output.mux(self._stream.encode(frame))

    def finish(self) -> None:
        self._output.mux(self._stream.encode())


def _samples(source: InputContainer, start: float) -> Iterator[av.AudioFrame]:
    """Without gaps, from `start` on. What cannot be decoded becomes silence: it must not cost hours of rendering."""
    stream = sound_stream(source)
    if stream is None:
        return
    graph = av.filter.Graph()
    graph.link_nodes(
        graph.add_abuffer(template=stream),
        graph.add("asetpts", f"PTS-({start})/TB"),
        graph.add("aresample", f"{RATE}:async=1:min_hard_comp=0.02:first_pts=0"),
        graph.add("aformat", "sample_fmts=fltp:channel_layouts=stereo"),
        graph.add("abuffersink"),
    ).configure()
    for packet in source.demux(stream):
        with suppress(av.FFmpegError):
            for frame in packet.decode():
                graph.push(frame)
        yield from _drain(graph)
    graph.push(None)
    yield from _drain(graph)


def _drain(graph: av.filter.Graph) -> Iterator[av.AudioFrame]:
    with suppress(av.BlockingIOError, av.EOFError):
        while isinstance(frame := graph.pull(), av.AudioFrame):
            yield frame
