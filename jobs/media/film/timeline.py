"""Writes a film's cut as OpenTimelineIO, which editing programs import."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from fractions import Fraction
from typing import Any
from urllib.parse import quote

import opentimelineio as otio

from jobs.planning.film.plan import FilmPlan
from jobs.planning.film.rates import common_rate, exact_rate
from jobs.planning.inputs import Media


def timeline_of(plan: FilmPlan, name: str, files: Sequence[str]) -> bytes:
    """`files` has a file's name for each of the plan's `all_inputs`."""
    tracks = [_track(plan, files, "Video")]
    if any(clip.input.media.sound for clip in plan.clips):
        tracks.append(_track(plan, files, "Audio"))
    tracks += _tracks_of_voices(plan, files)
    if plan.soundtrack:
        media = plan.soundtrack.input.media
        music = _clip(plan, media, files[plan.part_of("soundtrack")], 0, min(plan.num_frames, _frames_in(plan, media)))
        tracks.append(otio.schema.Track("Soundtrack", [music], kind="Audio"))
    return _as_bytes(otio.schema.Timeline(name, tracks, global_start_time=_time(0, plan.fps)))


def with_files_renamed(timeline: bytes, names: Mapping[str, str]) -> bytes:
    read = otio.core.deserialize_json_from_string(timeline.decode())
    for clip in read.find_clips():
        clip.name = names.get(clip.name, clip.name)
        clip.media_reference.target_url = quote(clip.name)
    return _as_bytes(read)


def _track(plan: FilmPlan, files: Sequence[str], kind: str) -> Any:
    """An editor puts a cut in the middle of each crossfade, and takes the frames beyond it from the clips' handles."""
    track, fades = otio.schema.Track(kind, kind=kind), [*(extent.fade_in for extent in plan.extents), 0]
    for place, (clip, extent) in enumerate(zip(plan.clips, plan.extents, strict=True)):
        head, tail = extent.fade_in // 2, fades[place + 1] - fades[place + 1] // 2
        if extent.fade_in:
            offsets = (_time(frames, plan.fps) for frames in (head, extent.fade_in - head))
            track.append(otio.schema.Transition("Crossfade", otio.schema.TransitionTypes.SMPTE_Dissolve, *offsets))
        first, frames = extent.first + head, extent.frames - head - tail
        if kind == "Video" or clip.input.media.sound:
            track.append(_clip(plan, clip.input.media, files[place], first, frames))
        else:
            track.append(_gap(plan, frames))
    return track


def _tracks_of_voices(plan: FilmPlan, files: Sequence[str]) -> list[Any]:
    """A voice that starts while another is playing goes on a further track."""
    tracks: list[Any] = []
    ends: list[int] = []
    inputs = plan.all_inputs
    for voice in sorted(plan.voices, key=lambda voice: voice.start):
        start, media = min(round(voice.start * plan.fps), plan.num_frames - 1), inputs[voice.part].media
        if (free := next((number for number, end in enumerate(ends) if end <= start), len(ends))) == len(ends):
            tracks.append(otio.schema.Track(f"Voices {free + 1}" if free else "Voices", kind="Audio"))
            ends.append(0)
        if start > ends[free]:
            tracks[free].append(_gap(plan, start - ends[free]))
        ends[free] = min(start + _frames_in(plan, media), plan.num_frames)
        tracks[free].append(_clip(plan, media, files[voice.part], 0, ends[free] - start))
    return tracks


def _clip(plan: FilmPlan, media: Media, file: str, first: int, frames: int) -> Any:
    """`first` and `frames` are at the film's rate. An editor wants them at the clip's own, from its timecode."""
    rate = exact_rate(media.fps) or plan.fps
    origin, scale = _first_frame(media), rate / plan.fps
    whole = _range(origin, max(1, round(media.seconds * rate)), rate) if media.seconds else None
    used = _range(origin + first * scale, frames * scale, rate)
    return otio.schema.Clip(file, otio.schema.ExternalReference(quote(file), whole), used)


def _first_frame(media: Media) -> int:
    # OpenTimelineIO refuses a timecode that does not suit the rate, and an editor ignores such a one too.
    with suppress(ValueError):
        if media.timecode:
            return int(otio.opentime.from_timecode(media.timecode, float(common_rate(media.fps))).value)
    return 0


def _frames_in(plan: FilmPlan, media: Media) -> int:
    return max(1, int(media.seconds * plan.fps + 1e-6))


def _gap(plan: FilmPlan, frames: int) -> Any:
    return otio.schema.Gap(source_range=_range(0, frames, plan.fps))


def _range(first: int | Fraction, frames: int | Fraction, rate: Fraction) -> Any:
    return otio.opentime.TimeRange(_time(first, rate), _time(frames, rate))


def _time(frames: int | Fraction, rate: Fraction) -> Any:
    return otio.opentime.RationalTime(float(frames), float(rate))


def _as_bytes(timeline: Any) -> bytes:
    return str(otio.core.serialize_json_to_string(timeline)).encode()
