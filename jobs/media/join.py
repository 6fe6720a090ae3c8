"""Joins encoded segments, or whole videos, into one file without re-encoding the picture."""

import io
import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from fractions import Fraction
from functools import partial
from pathlib import Path
from typing import IO

import av
import numpy as np
from av.container import InputContainer, OutputContainer
from av.video.stream import VideoStream

from jobs.errors import LongtakeError
from jobs.media.filters import Filters
from jobs.media.seams import Stitcher
from jobs.media.sound import Samples, Sound, SoundCodec, SoundSource, SoundTrack
from jobs.media.subtitles import write_track
from jobs.planning.film.plan import Cue
from jobs.planning.tags import Tags

PIECE_CODEC: SoundCodec = "pcm_f32le"


def join_segments(
    segments: Iterable[bytes], fps: int | Fraction, target: Path, sound: Sound | None = None, tags: Tags | None = None
) -> None:
    """Writes the segments to `target` as one video, and holds only one of them in memory at a time.

    The video gets `sound`, or else the segments' own sound if they have any.
    """
    stitcher = Stitcher()
    with joining(target, fps, "mp4", with_sound=sound is not None, tags=tags) as joiner:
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


def join_shots(
    paths: Sequence[Path], fps: int, target: Path, container: str, tags: Tags, *, share_frames: bool = False
) -> None:
    """Writes the shots to `target` as one film. If any shot has sound, the others get silence.

    With `share_frames`, each shot ends on the first frame of the next, which the film shows only once.
    """
    headers: dict[bytes | None, str] = {}
    with_sound = False
    for path in paths:
        with av.open(str(path), "r", format="mp4") as source:
            headers.setdefault(source.streams.video[0].codec_context.extradata, path.name)
            with_sound |= bool(source.streams.audio)
    if len(headers) > 1:
        raise LongtakeError(
            f"These shots were encoded in different ways: {', '.join(headers.values())}. "
            "`longtake film` can join them, because it encodes again where it must."
        )
    with joining(target, fps, container, with_sound=with_sound, tags=tags) as joiner:
        for number, path in enumerate(paths, start=1):
            with av.open(str(path), "r", format="mp4") as source:
                stop = source.streams.video[0].frames - (share_frames and number < len(paths))
            joiner.add_file(path, stop)


def copy_beginning(video: IO[bytes], seconds: float, target: Path, container: str) -> None:
    """Copies the first seconds of one of our videos, with their sound and their tags."""
    with (
        av.open(video, "r", format="mp4") as source,
        av.open(str(target), "w", format=container, options={"movflags": "+faststart"}) as output,
    ):
        output.metadata.update(source.metadata)
        streams = (*source.streams.video, *source.streams.audio)
        unfinished = {stream.index: output.add_stream_from_template(stream) for stream in streams}
        for packet in source.demux():
            if packet.pts is None or float(packet.pts * (packet.time_base or 0)) > seconds - 1e-6:
                unfinished.pop(packet.stream.index, None)
            elif packet.stream.index in unfinished:
                packet.stream = unfinished[packet.stream.index]
                output.mux(packet)
            if not unfinished:
                return


class Joiner:
    """Copies the pictures of videos into one. They must have no B-frames, so that each packet is one frame, in the
    order of display."""

    def __init__(
        self,
        output: OutputContainer,
        fps: int | Fraction,
        with_sound: bool,
        open_track: Callable[[], SoundTrack],
        cues: Sequence[Cue],
    ) -> None:
        self._output = output
        self._fps = Fraction(fps)
        self._with_sound = with_sound
        self._open_track = open_track
        self._cues = cues
        self._stream: VideoStream | None = None
        self._frames = 0
        self.track: SoundTrack | None = None

    def add_file(self, path: Path, stop: int | None = None, each_second: Callable[[], None] = lambda: None) -> None:
        """Adds a video with its own sound."""
        with av.open(str(path), "r", format="mp4") as source, av.open(str(path), "r", format="mp4") as again:
            self.add(source, Sound(again, start=0), 0, stop, each_second)

    def add(
        self,
        source: InputContainer,
        sound: SoundSource | None,
        first: int = 0,
        stop: int | None = None,
        each_second: Callable[[], None] = lambda: None,
    ) -> None:
        """Adds the frames from `first`, which must be a key frame, up to `stop`."""
        video, unit = source.streams.video[0], 1 / self._fps
        if self._stream is None:
            self._stream = self._output.add_stream_from_template(video)
            self._stream.time_base = unit
            if self._with_sound or source.streams.audio:
                self.track = self._open_track()
            if self._cues:
                write_track(self._output, self._cues)
        for packet in itertools.islice(source.demux(video), first, stop):
            if not packet.size:  # The demuxer marks the end with an empty packet.
                continue
            packet.stream, packet.time_base = self._stream, unit
            packet.pts = packet.dts = self._frames
            packet.duration = 1
            self._output.mux(packet)
            self._frames += 1
            if not self._frames % round(self._fps):
                self._catch_up(sound)
                each_second()
        self._catch_up(sound)

    def _catch_up(self, sound: SoundSource | None) -> None:
        if self.track and sound:
            self.track.write_until(float(self._frames / self._fps), sound)


@contextmanager
def joining(
    target: Path,
    fps: int | Fraction,
    container: str,
    *,
    with_sound: bool,
    is_piece: bool = False,
    tags: Tags | None = None,
    sound_filters: Filters = (),
    cues: Sequence[Cue] = (),
) -> Iterator[Joiner]:
    """Opens `target` for joining. It must be a real file, because faststart moves the index to the front at the end.

    A piece of a film holds its sound as floats, because that has yet to go through the limiter.
    """
    codec: SoundCodec = PIECE_CODEC if is_piece else "pcm_s16le" if container == "mov" else "aac"
    options = {"movflags": "+faststart"} if container in ("mp4", "mov") and not is_piece else {}
    # After the last subtitle, FFmpeg would keep ten seconds of picture in memory while it waits for another.
    options |= {"max_interleave_delta": "2000000"} if cues else {}
    with av.open(str(target), "w", format=container, options=options) as output:
        output.metadata.update(tags or {})
        yield (joiner := Joiner(output, fps, with_sound, partial(SoundTrack, output, codec, sound_filters), cues))
        if joiner.track:
            joiner.track.finish()
