"""A film's plan, and how its length, its voices and its subtitles follow from its clips."""

import bisect
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any, Literal, Self

from pydantic import model_validator

from jobs.errors import InvalidRequest
from jobs.planning.film.checks import MAX_SIDE, check_clip_count, check_film_size, check_plan
from jobs.planning.film.clips import Clip, NamedInput, clip_label
from jobs.planning.film.cut import Cut, Extent
from jobs.planning.film.rates import MAX_FPS, as_number, common_rate, exact_rate
from jobs.planning.film.request import FILE_FIELDS, MAIN, FilmFormat, FilmOptions, Fit, Motion
from jobs.planning.inputs import Input, Media
from jobs.planning.kind import JobKind, Origin, Plan, Stage
from jobs.planning.video.plan import format_seconds
from jobs.planning.video.planner import MIN_SIDE, sides_of

# These are generous figures for the size of one pixel of one frame.
BYTES_PER_PIXEL = {"mp4": 0.03, "mov": 0.5}
# A film of nothing but still images has no rate to take over.
RATE_OF_STILLS = 24
# One core interpolates about this many pixels in a second. The benchmark `films` measures it.
INTERPOLATED_PIXELS_PER_SECOND = 4_000_000
# FFmpeg looks for motion only in a picture with sides of at least this length.
MIN_INTERPOLATED_SIDE = 32
_AS_ASKED = ("version", "crossfade", "format", "fit", "motion", "soundtrack_gain_db", "loudness")


@dataclass(frozen=True)
class Voice:
    # These are its clip's place in the film, and its own among the plan's inputs.
    clip: int
    part: int
    # These are in seconds of the film.
    start: float
    end: float


@dataclass(frozen=True)
class Cue:
    """A subtitle. Its times are in seconds of the film."""

    start: float
    end: float
    text: str
    # A cue from a file has its text a second time, with the tags for italics and the like.
    styled: str | None = None


class FilmPlan(Plan):
    KIND = JobKind("film", (Stage.EDIT,), borrows_inputs=True)

    kind: Literal["film"] = "film"
    # In format 1, a film's rate is a whole number, and its crossfade also holds at a storyboard's stills.
    format_version: Literal[1, 2] = 2
    clips: tuple[Clip, ...]
    soundtrack: NamedInput | None = None
    subtitles: NamedInput | None = None
    version: str = MAIN
    crossfade: float = 0
    format: FilmFormat = "mp4"
    fit: Fit = "pad"
    motion: Motion = "repeat"
    soundtrack_gain_db: float = 0
    loudness: float | None = None
    # Where the request left these out, they follow the clips, which may change until the film starts.
    asked_size: str | None = None
    asked_fps: int | str | None = None
    # A batch's film is out of date once the cut in the batch's sheet has another digest.
    cut_digest: str = ""
    origin: Origin | None = None

    @model_validator(mode="before")
    @classmethod
    def _read_older_plans(cls, stored: dict[str, Any]) -> dict[str, Any]:
        return {name: value for name, value in stored.items() if name != "model"}

    @classmethod
    def of(cls, options: FilmOptions, clips: Sequence[Clip], files: Mapping[str, NamedInput], cut_digest: str) -> Self:
        own = {name: getattr(options, name) for name in _AS_ASKED} | dict(files)
        return cls(clips=tuple(clips), asked_size=options.size, asked_fps=options.fps, cut_digest=cut_digest, **own)

    @property
    def options(self) -> dict[str, Any]:
        """The fields of the request, apart from `files`."""
        return {name: getattr(self, name) for name in _AS_ASKED} | {"size": self.asked_size, "fps": self.asked_fps}

    @property
    def files(self) -> dict[str, NamedInput]:
        return {name: given for name in FILE_FIELDS if (given := getattr(self, name))}

    @cached_property
    def _shaping(self) -> Media:
        """A rendered shot comes before an upload here, and a final before a draft, so that neither decides the size."""
        first = min(
            self.clips, key=lambda clip: (not clip.is_rendered, clip.is_draft, clip.input.media.type != "video")
        )
        return first.input.media

    @cached_property
    def _sides(self) -> tuple[int, int]:
        if self.asked_size:
            return sides_of(self.asked_size)
        width, height = self._shaping.width, self._shaping.height
        scale = min(1, MAX_SIDE / max(width, height))
        return max(MIN_SIDE, int(width * scale) // 2 * 2), max(MIN_SIDE, int(height * scale) // 2 * 2)

    @property
    def width(self) -> int:
        return self._sides[0]

    @property
    def height(self) -> int:
        return self._sides[1]

    @cached_property
    def fps(self) -> Fraction:
        own = min(round(self._shaping.fps), MAX_FPS) if self.format_version == 1 else common_rate(self._shaping.fps)
        return Fraction(self.asked_fps or own or RATE_OF_STILLS)

    def _in_frames(self, seconds: float) -> int:
        return round(seconds * float(self.fps))

    @cached_property
    def extents(self) -> list[Extent]:
        extents = []
        for place, clip in enumerate(self.clips):
            first, end = self._in_frames(clip.from_seconds), self._in_frames(clip.end_seconds)
            usual = 0 if self._is_unbroken_at(place) else self.crossfade
            fade_in = self._in_frames(usual if clip.crossfade is None else clip.crossfade) if place else 0
            extents.append(Extent(first, end - first, fade_in, self.may_copy(clip)))
        return extents

    def _is_unbroken_at(self, place: int) -> bool:
        return place > 0 and self.clips[place - 1].drops_last_frame and self.format_version > 1

    @cached_property
    def cut(self) -> Cut:
        return Cut(self.extents, self.fps)

    @cached_property
    def voices(self) -> list[Voice]:
        voices: list[Voice] = []
        first_part = len(self.clips) + len(self.files)
        for place, clip in enumerate(self.clips):
            if clip.voice:
                start = self.time_of(self.cut.clip_starts[place]) + clip.voice_at
                voices.append(Voice(place, first_part + len(voices), start, start + clip.voice.input.media.seconds))
        return voices

    @property
    def cues(self) -> list[Cue]:
        """The clips' own subtitles. One without a voice ends where the next clip comes in."""
        starts, voices = [*self.cut.clip_starts, self.num_frames], {voice.clip: voice for voice in self.voices}
        return [
            Cue(voices[place].start, voices[place].end, clip.subtitle)
            if place in voices
            else Cue(self.time_of(starts[place]), self.time_of(starts[place + 1]), clip.subtitle)
            for place, clip in enumerate(self.clips)
            if clip.subtitle
        ]

    @property
    def has_subtitles(self) -> bool:
        return bool(self.subtitles) or any(clip.subtitle for clip in self.clips)

    @property
    def num_frames(self) -> int:
        return self.cut.num_frames

    @property
    def segments_total(self) -> int:
        return len(self.cut.pieces)

    @property
    def expected_bytes(self) -> float:
        return sum(
            clip.input.item.size * self.time_of(extent.frames) / clip.input.media.seconds
            if extent.is_copied
            else extent.frames * self.width * self.height * BYTES_PER_PIXEL[self.format]
            for clip, extent in zip(self.clips, self.extents, strict=True)
        )

    def interpolated_size(self, clip: Clip) -> tuple[int, int] | None:
        """Returns the size at which frames are made between the clip's own, or None if there is no need for any."""
        media = clip.input.media
        if self.motion == "repeat" or media.type == "image" or not exact_rate(media.fps) % self.fps:
            return None
        scale = min(1, (min if self.fit == "pad" else max)(self.width / media.width, self.height / media.height))
        width, height = (round(side * scale) for side in (media.width, media.height))
        return (width, height) if min(width, height) >= MIN_INTERPOLATED_SIDE else None

    @property
    def interpolation_seconds(self) -> float:
        sizes = zip(map(self.interpolated_size, self.clips), self.extents, strict=True)
        return sum(size[0] * size[1] * extent.frames for size, extent in sizes if size) / INTERPOLATED_PIXELS_PER_SECOND

    def name_of_input(self, part: int) -> str | None:
        return self.named_inputs[part].name

    @property
    def work(self) -> float:
        return 0

    @cached_property
    def has_sound(self) -> bool:
        return any(given.media.sound for given in self.all_inputs)

    @property
    def models(self) -> list[str]:
        return list(dict.fromkeys(model for clip in self.clips if clip.input.need for model in clip.input.need.models))

    @property
    def warnings(self) -> list[str]:
        kinds, size, rate = (
            [clip.input.media for clip in self.clips],
            f"{self.width}x{self.height}",
            as_number(self.fps),
        )
        fitted = sum(abs(media.width * self.height / (media.height * self.width) - 1) > 0.01 for media in kinds)
        converted = sum(media.type == "video" and abs(media.fps - rate) > 0.01 for media in kinds)
        drafts = [f"#{number}" for number, clip in enumerate(self.clips, start=1) if clip.is_draft]
        unbroken = any(self._is_unbroken_at(place) and not extent.fade_in for place, extent in enumerate(self.extents))
        warnings = {
            f"The film mixes finals with drafts: {', '.join(drafts[:10])}{' and more' * (len(drafts) > 10)}.": drafts,
            f"Clips of another shape than {size} get black bars: {fitted}.": fitted and self.fit == "pad",
            f"Clips of another rate than {rate} fps have frames repeated or dropped: {converted}.": (
                converted and self.motion == "repeat"
            ),
            "A storyboard has no crossfade at its stills, unless a row gives one.": unbroken and self.crossfade,
            "The film has no sound, so `loudness` has no effect.": self.loudness and not self.has_sound,
            "Some subtitles come after the film's end, and are left out.": (
                self.subtitles and self.subtitles.input.media.last >= self.seconds
            ),
        }
        return [warning for warning, holds in warnings.items() if holds] + self.warnings_of_voices

    @property
    def warnings_of_voices(self) -> list[str]:
        end = self.time_of(self.num_frames + 1)
        return [
            f"{clip_label(voice.clip + 1, self.clips[voice.clip])} has a voice that runs "
            f"{format_seconds(voice.end - self.seconds)} s past the film's end, and is cut off."
            for voice in self.voices
            if voice.end > end
        ]

    @property
    def named_inputs(self) -> list[NamedInput]:
        return [*self.clips, *self.files.values(), *(clip.voice for clip in self.clips if clip.voice)]

    @property
    def all_inputs(self) -> list[Input]:
        return [named.input for named in self.named_inputs]

    def part_of(self, field: str) -> int:
        """Returns the place of one of `files` among the inputs."""
        return len(self.clips) + list(self.files).index(field)

    def label_of_input(self, part: int) -> str:
        if part < len(self.clips):
            return clip_label(part + 1, self.clips[part])
        voices = (f"The voice of clip {voice.clip + 1}" for voice in self.voices)
        return [*(f"The file in `{field}`" for field in self.files), *voices][part - len(self.clips)]

    @property
    def container(self) -> str:
        return self.format

    @property
    def columns(self) -> dict[str, str | None]:
        return {"version": self.version, "cut_digest": self.cut_digest}

    def described(self) -> dict[str, Any]:
        own = {name: getattr(self, name) for name in _AS_ASKED} | {"clips": len(self.clips), "rate": str(self.fps)}
        own |= {"crossfade": self.time_of(self._in_frames(self.crossfade)), "has_subtitles": self.has_subtitles}
        files = dict.fromkeys(FILE_FIELDS) | {name: named.input.described() for name, named in self.files.items()}
        return {"film": own | files | {"asked_size": self.asked_size, "asked_fps": self.asked_fps}}

    def with_inputs(self, inputs: Sequence[Input]) -> Self:
        clips = tuple(clip.model_copy(update={"input": new}) for clip, new in zip(self.clips, inputs, strict=False))
        return self._with_clips(clips)

    def as_it_starts(self, draft_shots: Callable[[], Collection[int]] | None) -> Self:
        plan = self.with_drafts(draft_shots()) if draft_shots else self
        try:
            check_plan(plan)
        except InvalidRequest as error:
            message = f"The shots have changed since the film was ordered. {error}"
            raise InvalidRequest(None, message, "shots_changed") from None
        return plan

    def with_drafts(self, shots: Collection[int]) -> Self:
        marks = (bool(clip.input.need and clip.input.need.shot in shots) for clip in self.clips)
        pairs = zip(self.clips, marks, strict=True)
        return self._with_clips(tuple(clip.model_copy(update={"is_draft": mark}) for clip, mark in pairs))

    def _with_clips(self, clips: tuple[Clip, ...]) -> Self:
        """This builds a new plan, because a copy would keep the old cut."""
        return type(self)(**{name: getattr(self, name) for name in FilmPlan.model_fields} | {"clips": clips})

    def may_copy(self, clip: Clip) -> bool:
        media = clip.input.media
        alike = (media.width, media.height, media.fps) == (self.width, self.height, float(self.fps))
        return alike and clip.is_rendered and self.format == "mp4"

    def start_of(self, index: int) -> int:
        return self.cut.pieces[index][0].start if index < self.segments_total else self.num_frames

    def segment_at(self, frame: int) -> int:
        return bisect.bisect_right(self.cut.pieces, frame, key=lambda piece: piece[0].start) - 1


def plan_film(
    options: FilmOptions, clips: Sequence[Clip], files: Mapping[str, NamedInput], cut_digest: str = ""
) -> FilmPlan:
    """`files` has the soundtrack and the subtitles, by their fields' names."""
    check_clip_count(len(clips))
    check_film_size(options.size)
    if "soundtrack" in files and not files["soundtrack"].input.media.sound:
        raise InvalidRequest("soundtrack", "`soundtrack` must have sound, and this file has none.")
    if "subtitles" in files and files["subtitles"].input.media.type != "subtitles":
        raise InvalidRequest("subtitles", "`subtitles` must be an SRT or a WebVTT file.")
    check_plan(plan := FilmPlan.of(options, clips, files, cut_digest))
    return plan
