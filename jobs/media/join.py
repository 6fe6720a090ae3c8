"""Joins encoded segments, or whole videos, into one MP4 without re-encoding the picture."""

import io
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer, OutputContainer
from av.video.stream import VideoStream

from jobs.errors import LongtakeError
from jobs.media.seams import Stitcher
from jobs.media.sound import Samples, Sound, SoundTrack


def join_segments(segments: Iterable[bytes], fps: int, target: Path, sound: Sound | None = None) -> None:
    """Writes the segments to `target` as one video, and holds only one of them in memory at a time.

    The video gets `sound`, or else the segments' own sound if they have any.
    """
    stitcher = Stitcher()
    with _joining(target, fps, with_sound=sound is not None) as joiner:
        for index, segment in enumerate(segments):
            # Opening a file decodes a frame to learn the format, and that would be most of a join's time. We need the
            # format only from the first segment, so we skip the decoding for the others.
            with av.open(
                io.BytesIO(segment), "r", format="mp4", options={"skip_frame": "all"} if index else {}
            ) as source:
                joiner.add(source, sound)
                if sound is None and joiner.track:
                    joiner.track.write(stitcher.add(_sound_of(segment)))
        if sound is None and joiner.track:
            joiner.track.write(stitcher.finish())


def _sound_of(segment: bytes) -> Samples:
    with av.open(io.BytesIO(segment), "r", format="mp4") as source:
        # Each frame holds 16-bit samples, with the two channels in turn.
        samples = np.concatenate([frame.to_ndarray().reshape(-1, 2) for frame in source.decode(audio=0)])
    return samples.T.astype(np.float32) / np.float32(2**15)


def join_shots(paths: Sequence[Path], fps: int, target: Path) -> None:
    """Writes the shots to `target` as one film. If any shot has sound, the others get silence."""
    headers: dict[bytes | None, str] = {}
    with_sound = False
    for path in paths:
        with av.open(str(path), "r", format="mp4") as source:
            headers.setdefault(source.streams.video[0].codec_context.extradata, path.name)
            with_sound |= bool(source.streams.audio)
    if len(headers) > 1:
        raise LongtakeError(
            f"These shots were encoded in different ways: {', '.join(headers.values())}. "
            "Download the batch without --join, and join its videos in an editor."
        )
    with _joining(target, fps, with_sound=with_sound) as joiner:
        for path in paths:
            with av.open(str(path), "r", format="mp4") as source, av.open(str(path), "r", format="mp4") as again:
                joiner.add(source, Sound(again, start=0))


class _Joiner:
    def __init__(self, output: OutputContainer, fps: int, with_sound: bool) -> None:
        self._output = output
        self._fps = fps
        self._with_sound = with_sound
        self._stream: VideoStream | None = None
        self._frames = 0
        self.track: SoundTrack | None = None

    def add(self, source: InputContainer, sound: Sound | None) -> None:
        video, unit = source.streams.video[0], Fraction(1, self._fps)
        if self._stream is None:
            self._stream = self._output.add_stream_from_template(video)
            self._stream.time_base = unit
            self.track = SoundTrack(self._output) if self._with_sound or source.streams.audio else None
        for packet in source.demux(video):
            if not packet.size:  # The demuxer marks the end with an empty packet.
                continue
            # Segments have no B-frames, so each packet is one frame, in the order of display.
            packet.stream, packet.time_base = self._stream, unit
            packet.pts = packet.dts = self._frames
            packet.duration = 1
            self._output.mux(packet)
            self._frames += 1
            if self.track and sound:
                self.track.write_until(self._frames / self._fps, sound)


@contextmanager
def _joining(target: Path, fps: int, *, with_sound: bool) -> Iterator[_Joiner]:
    """Opens `target` for joining. It must be a real file, because faststart moves the index to the front at the end."""
    with av.open(str(target), "w", format="mp4", options={"movflags": "+faststart"}) as output:
        yield (joiner := _Joiner(output, fps, with_sound))
        if joiner.track:
            joiner.track.finish()
