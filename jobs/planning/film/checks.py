"""Refuses a film that cannot be made."""

import heapq
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from jobs.errors import InvalidRequest
from jobs.planning.film.clips import Clip, clip_label
from jobs.planning.film.rates import as_number
from jobs.planning.film.request import MAX_CLIPS
from jobs.planning.video.plan import format_seconds
from jobs.planning.video.planner import MIN_SIDE, sides_of

if TYPE_CHECKING:
    from jobs.planning.film.plan import FilmPlan

MAX_SIDE = 4096
MAX_FILM_SECONDS = 12 * 3600
# A film waits for a control worker with room for it, which for a larger one would be for ever.
MAX_FILM_BYTES = 500 * 10**9
# Each voice that is playing has a file on the worker's disk, and a decoder.
MAX_VOICES_AT_ONCE = 8


class Flaw(NamedTuple):
    # This is the clip's place in the film, from 0.
    place: int
    field: str
    # This completes a sentence whose subject is the clip.
    text: str


def check_clip_count(count: int) -> None:
    if not 1 <= count <= MAX_CLIPS:
        raise InvalidRequest("clips", f"A film must have from 1 to {MAX_CLIPS} clips, and this one has {count}.")


def check_film_size(size: str | None) -> None:
    if size and any(side % 2 or not MIN_SIDE <= side <= MAX_SIDE for side in sides_of(size)):
        allowed = f"an even number of pixels from {MIN_SIDE} to {MAX_SIDE}"
        raise InvalidRequest("size", f"`size`: each side of a film must be {allowed}.")


def check_plan(plan: "FilmPlan") -> None:
    """This runs again when a film gets its shots, because a redo may have changed their lengths."""
    for place, field, text in flaws_of(plan):
        message = f"{clip_label(place + 1, plan.clips[place])} {text}"
        raise InvalidRequest("crossfade" if field == "crossfade" else "clips", message)
    if sum(extent.frames for extent in plan.extents) > MAX_FILM_SECONDS * plan.fps:
        raise InvalidRequest("clips", f"A film's clips may last {MAX_FILM_SECONDS // 3600} hours in all.")
    if plan.expected_bytes > MAX_FILM_BYTES:
        size, most = (f"{count / 1e9:,.0f} GB" for count in (plan.expected_bytes, MAX_FILM_BYTES))
        advice = f"Give a smaller `size` or `fps`,{' mp4 as its `format`,' * (plan.format != 'mp4')} or make parts."
        message = f"This film could take {size}, and the limit is {most}. {advice}"
        raise InvalidRequest("size", message, "film_too_large")


def flaws_of(plan: "FilmPlan") -> list[Flaw]:
    """Each check rests on those before it, so it runs only if they have found nothing."""
    own = [Flaw(place, *flaw) for place, clip in enumerate(plan.clips) if (flaw := flaw_of_clip(clip))]
    return own or list(_flaws_of_joints(plan)) or list(_flaws_of_voices(plan))


def flaw_of_clip(clip: Clip) -> tuple[str, str] | None:
    """Returns the field that is wrong, and the text of a `Flaw`."""
    media = clip.input.media
    if media.type == "audio":
        return "clip", "is a sound. To put it under the film, give it as `soundtrack`, or as a clip's `voice`."
    if media.type == "subtitles":
        return "clip", "has only subtitles. Give it as the film's `subtitles`."
    if media.type == "image" and not 0 < (clip.to_seconds or 0) <= MAX_FILM_SECONDS:
        return "to_seconds", "is a still image. Give `to_seconds`, to say how long it is shown."
    # A length that was rounded for display may be a little more than the true one.
    if media.type == "video" and (clip.to_seconds or 0) > media.seconds + 0.5 / media.fps:
        return "to_seconds", f"ends at {format_seconds(media.seconds)} s, before its `to_seconds`."
    if clip.from_seconds >= clip.end_seconds:
        end = format_seconds(clip.end_seconds)
        return "from_seconds", f"ends at {end} s, so its `from_seconds` must be less than that."
    if clip.voice and not clip.voice.input.media.sound:
        return "voice", "has a `voice` without any sound."
    if clip.voice_at >= (length := clip.end_seconds - clip.from_seconds):
        return "voice_at", f"is shown for {format_seconds(length)} s, so its `voice_at` must be less than that."
    return None


def _flaws_of_joints(plan: "FilmPlan") -> Iterator[Flaw]:
    fades = [*(extent.fade_in for extent in plan.extents), 0]
    for place, extent in enumerate(plan.extents):
        fade_in, fade_out = fades[place : place + 2]
        length, most = (format_seconds(plan.time_of(count)) for count in (extent.frames, extent.frames // 2))
        if extent.frames < 1:
            yield Flaw(place, "to_seconds", f"would be shorter than a frame at {as_number(plan.fps)} fps.")
        elif extent.frames >= fade_in + fade_out:
            continue
        elif fade_in == fade_out:
            yield Flaw(
                place, "crossfade", f"lasts {length} s, and fades in and out, so `crossfade` must be at most {most}."
            )
        elif fade_out > fade_in and plan.clips[place + 1].crossfade is not None:
            left = format_seconds(plan.time_of(max(0, extent.frames - fade_in)))
            yield Flaw(place + 1, "crossfade", f"follows one of {length} s, so its `crossfade` must be at most {left}.")
        else:
            left = format_seconds(plan.time_of(max(0, extent.frames - min(fade_in, fade_out))))
            yield Flaw(place, "crossfade", f"lasts {length} s, so `crossfade` must be at most {left}.")


def _flaws_of_voices(plan: "FilmPlan") -> Iterator[Flaw]:
    ends: list[float] = []
    for voice in sorted(plan.voices, key=lambda voice: voice.start):
        while ends and ends[0] <= voice.start:
            heapq.heappop(ends)
        if len(ends) < MAX_VOICES_AT_ONCE:
            heapq.heappush(ends, voice.end)
        else:
            yield Flaw(
                voice.clip, "voice", f"has a `voice` that starts while {len(ends)} others play, which is the limit."
            )
