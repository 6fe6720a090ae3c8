"""Makes one piece of a film: a file with its picture, and with its sound mixed, but not yet limited."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import av
import numpy as np
from av.video.frame import VideoFrame

from jobs.catalog.traits import SOUND_RATE
from jobs.errors import JobFailed, UnreadableMedia
from jobs.media.encode import Encoding
from jobs.media.film.clips import crossfaded, first_copyable, fitted_frames
from jobs.media.film.inputs import FilmInputs
from jobs.media.film.mix import Mixer
from jobs.media.join import PIECE_CODEC, Joiner, joining
from jobs.media.sound import Samples, silence
from jobs.planning.film.clips import clip_label
from jobs.planning.film.cut import Span
from jobs.planning.film.plan import FilmPlan

# The number is fixed, because the encoder's output can depend on it. No model competes for a control worker's cores.
ENCODER_THREADS = 4
# A piece has two channels of floats.
SOUND_BYTES_PER_SECOND = 8 * SOUND_RATE


def is_mixed_otherwise(piece: Path) -> bool:
    with av.open(str(piece), "r", format="mp4", options={"skip_frame": "all"}) as container:
        return any(stream.codec_context.name != PIECE_CODEC for stream in container.streams.audio)


class PieceMaker:
    """Pieces must be asked for in order. Only the inputs that are in use lie in `folder`."""

    def __init__(
        self, plan: FilmPlan, folder: Path, fetch: Callable[[int, Path], None], on_frame: Callable[[int], None]
    ) -> None:
        """`fetch` saves one of the plan's `all_inputs` to a path. `on_frame` hears how far the work has come, and may
        raise to stop it."""
        self._plan = plan
        self._folder = folder
        self._fetch = fetch
        self._on_frame = on_frame
        self._encoding = Encoding(plan.width, plan.height, plan.fps, prores=plan.format == "mov")
        self._inputs = FilmInputs(plan, folder, fetch)
        self._mixer = Mixer(plan, self._inputs, lambda: self._on_frame(self._span.start))
        self._span = Span(0, 0, 0)
        self._sample = 0

    def make(self, index: int, target: Path) -> None:
        plan = self._plan
        self._sample = self._in_samples(plan.start_of(index))
        with joining(target, plan.fps, plan.format, with_sound=plan.has_sound, is_piece=True) as joiner:
            for span in plan.cut.pieces[index]:
                self._span = span
                self._inputs.let_go_of_clips(before=span.clip)
                self._add_span(joiner)

    def close(self) -> None:
        self._inputs.close()

    def read(self, count: int) -> Samples:
        """Returns the film's next samples. The joiner asks for them as it adds the frames of the present span."""
        span = self._span
        mixed = self._clip_sound(span.clip, count)
        if span.fades:
            done = self._sample - self._in_samples(span.start) + np.arange(count, dtype=np.float32)
            share = (done / self._in_samples(span.frames)).clip(0, 1)
            mixed = mixed * (1 - share) + self._clip_sound(span.clip + 1, count) * share
        self._sample += count
        return self._mixer.mix(mixed, self._sample - count)

    def _add_span(self, joiner: Joiner) -> None:
        span, cut = self._span, self._plan.cut
        if span.fades:
            going, coming = (self._frames(clip, span.frames) for clip in (span.clip, span.clip + 1))
            self._encode(crossfaded(going, coming, span.frames), joiner)
        elif not cut.extents[span.clip].is_copied:
            self._encode(self._frames(span.clip, span.frames), joiner)
        else:
            first = cut.frame_in(span.clip, span.start)
            with av.open(str(self._inputs.path(span.clip)), format="mp4", options={"skip_frame": "all"}) as source:
                copied = first_copyable(source, first, stop := first + span.frames, self._encoding)
                if copied > first:
                    self._encode(self._frames(span.clip, copied - first), joiner)
                if copied < stop:
                    joiner.add(source, self, copied, stop, self._show_life)

    def _encode(self, frames: Iterable[VideoFrame], joiner: Joiner) -> None:
        """This goes through a file, so that its packets have the same form as the copied ones."""
        with av.open(path := str(self._folder / "encoded"), "w", format=self._plan.format) as container:
            stream = self._encoding.add_stream(container)
            # With a thread for each frame, the encoder works on while the next frame is decoded and scaled.
            stream.thread_type, stream.thread_count = "FRAME", ENCODER_THREADS
            for number, frame in enumerate(frames):
                container.mux(self._encoding.encode(stream, frame, number))
                self._on_frame(self._span.start + number)
            container.mux(stream.encode())
        with av.open(path, format="mp4") as source:
            joiner.add(source, self, each_second=self._show_life)

    def _frames(self, number: int, count: int) -> Iterator[VideoFrame]:
        clip, first = self._plan.clips[number], self._plan.cut.frame_in(number, self._span.start)
        try:
            with self._inputs.path(number).open("rb") as file:
                yield from fitted_frames(file, clip, range(first, first + count), self._plan, self._encoding)
        except UnreadableMedia as error:
            raise JobFailed(error.code, f"{clip_label(number + 1, clip)} {error} Export it again.") from error

    def _clip_sound(self, number: int, count: int) -> Samples:
        media, cut = self._plan.clips[number].input.media, self._plan.cut
        if not media.sound:
            return silence(count)
        # Each clip's sound is placed by its own first frame, so no rounding adds up over the film.
        origin = self._in_samples(cut.clip_starts[number] - cut.extents[number].first)
        return self._inputs.sound(number).read_at(self._sample - origin, count)

    def _in_samples(self, frames: int) -> int:
        return round(frames * SOUND_RATE / self._plan.fps)

    def _show_life(self) -> None:
        self._on_frame(self._span.start)
