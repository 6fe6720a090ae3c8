"""Writes a film's cut as OpenTimelineIO, which editing programs import."""

from collections.abc import Mapping, Sequence
from typing import Any

import opentimelineio as otio

from jobs.planning.film.plan import FilmPlan
from jobs.planning.inputs import Input


def timeline_of(plan: FilmPlan, name: str, files: Sequence[str]) -> bytes:
    """`files` has a file's name for each of the plan's `all_inputs`."""
    tracks = [_track(plan, files, "Video")]
    if any(clip.input.media.sound for clip in plan.clips):
        tracks.append(_track(plan, files, "Audio"))
    if plan.soundtrack:
        frames = min(plan.num_frames, int(plan.soundtrack.input.media.seconds * plan.fps))
        music = _clip(plan, plan.soundtrack.input, files[-1], 0, frames)
        tracks.append(otio.schema.Track("Soundtrack", [music], kind="Audio"))
    return _as_bytes(otio.schema.Timeline(name, tracks))


def with_files_renamed(timeline: bytes, names: Mapping[str, str]) -> bytes:
    read = otio.core.deserialize_json_from_string(timeline.decode())
    for clip in read.find_clips():
        clip.media_reference.target_url = names.get(url := clip.media_reference.target_url, url)
    return _as_bytes(read)


def _track(plan: FilmPlan, files: Sequence[str], kind: str) -> Any:
    """An editor puts a cut in the middle of each crossfade, and takes the frames beyond it from the clips' handles."""
    track, last = otio.schema.Track(kind, kind=kind), len(plan.clips) - 1
    before = plan.crossfade_frames // 2
    after = plan.crossfade_frames - before
    for number, (clip, extent) in enumerate(zip(plan.clips, plan.extents, strict=True)):
        if number and plan.crossfade_frames:
            offsets = (otio.opentime.RationalTime(frames, plan.fps) for frames in (before, after))
            track.append(otio.schema.Transition("Crossfade", otio.schema.TransitionTypes.SMPTE_Dissolve, *offsets))
        head, tail = before * (number > 0), after * (number < last)
        first, frames = extent.first + head, extent.frames - head - tail
        if kind == "Video" or clip.input.media.sound:
            track.append(_clip(plan, clip.input, files[number], first, frames))
        else:
            track.append(otio.schema.Gap(source_range=_range(plan, 0, frames)))
    return track


def _clip(plan: FilmPlan, given: Input, file: str, first: int, frames: int) -> Any:
    whole = _range(plan, 0, round(given.media.seconds * plan.fps)) if given.media.seconds else None
    return otio.schema.Clip(file, otio.schema.ExternalReference(file, whole), _range(plan, first, frames))


def _range(plan: FilmPlan, first: int, frames: int) -> Any:
    return otio.opentime.TimeRange(*(otio.opentime.RationalTime(count, plan.fps) for count in (first, frames)))


def _as_bytes(timeline: Any) -> bytes:
    return str(otio.core.serialize_json_to_string(timeline)).encode()
