"""A film's plan, and how it follows from its clips. Everything that can be refused is refused here."""

import bisect
from collections.abc import Callable, Collection, Sequence
from functools import cached_property
from typing import Any, Literal, Self

from pydantic import Field, model_validator

from jobs.errors import InvalidRequest
from jobs.planning.film.cut import Cut, Extent
from jobs.planning.film.request import MAX_CLIPS, MAX_FPS, FilmFormat, FilmOptions
from jobs.planning.inputs import Frozen, Input, Media
from jobs.planning.kind import JobKind, Origin, Plan, Stage
from jobs.planning.video.plan import format_seconds
from jobs.planning.video.planner import MIN_SIDE, sides_of

MAX_SIDE = 4096
MAX_FILM_SECONDS = 12 * 3600
# A film waits for a control worker with room for it, which for a larger one would be for ever.
MAX_FILM_BYTES = 500 * 10**9
# These are generous figures for the size of one pixel of one frame.
BYTES_PER_PIXEL = {"mp4": 0.03, "mov": 0.5}
# A film of nothing but still images has no rate to take over.
RATE_OF_STILLS = 24


class Clip(Frozen):
    input: Input
    # This is the name of the clip's job, or of its uploaded file.
    name: str | None = None
    from_seconds: float = 0
    to_seconds: float | None = None
    # In a storyboard, a shot's last frame is also the first of the next shot.
    drops_last_frame: bool = False
    # The clip is a shot that falls short of its batch's finals.
    is_draft: bool = Field(False, exclude_if=lambda is_draft: not is_draft)

    @property
    def is_rendered(self) -> bool:
        return self.input.need is not None

    @property
    def end_seconds(self) -> float:
        media = self.input.media
        if media.type == "image":
            return self.to_seconds or 0
        return min(self.to_seconds or media.seconds, media.seconds - self.drops_last_frame / media.fps)


class Soundtrack(Frozen):
    input: Input
    name: str | None = None


class FilmPlan(Plan):
    KIND = JobKind("film", (Stage.EDIT,), borrows_inputs=True)

    kind: Literal["film"] = "film"
    format_version: Literal[1] = 1
    clips: tuple[Clip, ...]
    soundtrack: Soundtrack | None = None
    crossfade: float = 0
    format: FilmFormat = "mp4"
    # Where the request left these out, they follow the clips, which may change until the film starts.
    asked_size: str | None = None
    asked_fps: int | None = None
    origin: Origin | None = None

    @model_validator(mode="before")
    @classmethod
    def _read_older_plans(cls, stored: dict[str, Any]) -> dict[str, Any]:
        return {name: value for name, value in stored.items() if name != "model"}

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

    @property
    def fps(self) -> int:
        return self.asked_fps or min(round(self._shaping.fps) or RATE_OF_STILLS, MAX_FPS)

    @property
    def crossfade_frames(self) -> int:
        return round(self.crossfade * self.fps)

    @cached_property
    def extents(self) -> list[Extent]:
        firsts = [round(clip.from_seconds * self.fps) for clip in self.clips]
        return [
            Extent(first, round(clip.end_seconds * self.fps) - first, self.may_copy(clip))
            for clip, first in zip(self.clips, firsts, strict=True)
        ]

    @cached_property
    def cut(self) -> Cut:
        return Cut(self.extents, self.crossfade_frames, self.fps)

    @property
    def num_frames(self) -> int:
        return self.cut.num_frames

    @property
    def segments_total(self) -> int:
        return len(self.cut.pieces)

    @property
    def expected_bytes(self) -> float:
        return sum(
            clip.input.item.size * extent.frames / (clip.input.media.seconds * self.fps)
            if extent.is_copied
            else extent.frames * self.width * self.height * BYTES_PER_PIXEL[self.format]
            for clip, extent in zip(self.clips, self.extents, strict=True)
        )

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
        kinds = [clip.input.media for clip in self.clips]
        fitted = sum(abs(media.width * self.height / (media.height * self.width) - 1) > 0.01 for media in kinds)
        converted = sum(media.type == "video" and abs(media.fps - self.fps) > 0.01 for media in kinds)
        drafts = [f"#{number}" for number, clip in enumerate(self.clips, start=1) if clip.is_draft]
        warnings = {
            f"The film mixes finals with drafts: {', '.join(drafts[:10])}{' and more' * (len(drafts) > 10)}.": drafts,
            f"Clips of another shape than {self.width}x{self.height} get black bars: {fitted}.": fitted,
            f"Clips of another rate than {self.fps} fps have frames repeated or dropped: {converted}.": converted,
        }
        return [warning for warning, count in warnings.items() if count]

    @property
    def all_inputs(self) -> list[Input]:
        return [clip.input for clip in self.clips] + ([self.soundtrack.input] if self.soundtrack else [])

    @property
    def container(self) -> str:
        return self.format

    def described(self) -> dict[str, Any]:
        own = {"clips": len(self.clips), "crossfade": self.crossfade_frames / self.fps, "format": self.format}
        return {"film": own | {"soundtrack": self.soundtrack and self.soundtrack.input.described()}}

    def with_inputs(self, inputs: Sequence[Input]) -> Self:
        clips = tuple(clip.model_copy(update={"input": new}) for clip, new in zip(self.clips, inputs, strict=False))
        return self._with_clips(clips)

    def as_it_starts(self, draft_shots: Callable[[], Collection[int]] | None) -> Self:
        plan = self.with_drafts(draft_shots()) if draft_shots else self
        try:
            check_lengths(plan)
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
        alike = (media.width, media.height, media.fps) == (self.width, self.height, self.fps)
        return alike and clip.is_rendered and self.format == "mp4"

    def start_of(self, index: int) -> int:
        return self.cut.pieces[index][0].start if index < self.segments_total else self.num_frames

    def segment_at(self, frame: int) -> int:
        return bisect.bisect_right(self.cut.pieces, frame, key=lambda piece: piece[0].start) - 1


def plan_film(options: FilmOptions, clips: Sequence[Clip], soundtrack: Soundtrack | None) -> FilmPlan:
    check_clip_count(len(clips))
    check_film_size(options.size)
    if soundtrack and not soundtrack.input.media.sound:
        raise InvalidRequest("soundtrack", "`soundtrack` must have sound, and this file has none.")
    for number, clip in enumerate(clips, start=1):
        _check_clip(number, clip)
    plan = FilmPlan(
        clips=tuple(clips),
        soundtrack=soundtrack,
        crossfade=options.crossfade,
        format=options.format,
        asked_size=options.size,
        asked_fps=options.fps,
    )
    check_lengths(plan)
    return plan


def check_clip_count(count: int) -> None:
    if not 1 <= count <= MAX_CLIPS:
        raise InvalidRequest("clips", f"A film must have from 1 to {MAX_CLIPS} clips, and this one has {count}.")


def check_film_size(size: str | None) -> None:
    if size and any(side % 2 or not MIN_SIDE <= side <= MAX_SIDE for side in sides_of(size)):
        allowed = f"an even number of pixels from {MIN_SIDE} to {MAX_SIDE}"
        raise InvalidRequest("size", f"`size`: each side of a film must be {allowed}.")


def check_lengths(plan: FilmPlan) -> None:
    """This runs again when a film gets its shots, because a redo may have changed their lengths."""
    if sum(extent.frames for extent in plan.extents) > MAX_FILM_SECONDS * plan.fps:
        raise InvalidRequest("clips", f"A film's clips may last {MAX_FILM_SECONDS // 3600} hours in all.")
    if plan.expected_bytes > MAX_FILM_BYTES:
        size, most = (f"{count / 1e9:,.0f} GB" for count in (plan.expected_bytes, MAX_FILM_BYTES))
        advice = f"Give a smaller `size` or `fps`,{' mp4 as its `format`,' * (plan.format != 'mp4')} or make parts."
        message = f"This film could take {size}, and the limit is {most}. {advice}"
        raise InvalidRequest("size", message, "film_too_large")
    for number, (clip, extent) in enumerate(zip(plan.clips, plan.extents, strict=True), start=1):
        if extent.frames < 1:
            raise InvalidRequest(
                "clips", f"{clip_label(number, clip)} would be shorter than a frame at {plan.fps} fps."
            )
        fades = (number > 1) + (number < len(plan.clips))
        if extent.frames < fades * plan.crossfade_frames:
            length, most = (format_seconds(count / plan.fps) for count in (extent.frames, extent.frames // fades))
            problem = f"{clip_label(number, clip)} lasts {length} s{', and fades in and out' * (fades > 1)}"
            raise InvalidRequest("crossfade", f"{problem}, so `crossfade` must be at most {most}.")


def _check_clip(number: int, clip: Clip) -> None:
    media, label = clip.input.media, clip_label(number, clip)
    if media.type == "audio":
        raise InvalidRequest("clips", f"{label} is a sound. To put it under the film, give it as `soundtrack`.")
    if media.type == "image" and not 0 < (clip.to_seconds or 0) <= MAX_FILM_SECONDS:
        raise InvalidRequest("clips", f"{label} is a still image. Give `to_seconds`, to say how long it is shown.")
    # A length that was rounded for display may be a little more than the true one.
    if media.type == "video" and (clip.to_seconds or 0) > media.seconds + 0.5 / media.fps:
        raise InvalidRequest("clips", f"{label} ends at {format_seconds(media.seconds)} s, before its `to_seconds`.")
    if clip.from_seconds >= clip.end_seconds:
        end = format_seconds(clip.end_seconds)
        raise InvalidRequest("clips", f"{label} ends at {end} s, so its `from_seconds` must be less than that.")


def clip_label(number: int, clip: Clip) -> str:
    return f"Clip {number}" + (f" ({clip.name})" if clip.name else "")
