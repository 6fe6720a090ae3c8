"""The frames and the sound of a film, made as the edit stage makes them."""

import io
from fractions import Fraction

import av
import numpy as np
import opentimelineio as otio
import pytest

from jobs.catalog.traits import SOUND_RATE
from jobs.errors import JobFailed
from jobs.media.film.timeline import timeline_of
from jobs.planning.film.clips import Clip
from jobs.planning.inputs import Need
from tests.support.clips import click_track, clicks_in, facts_of, levels_of, numbered, numbers_of, packets_of
from tests.support.cutting_room import CuttingRoom, pictures
from tests.support.media import (
    QUARTERS,
    image_file,
    quartered,
    quarters_of,
    sound_file,
    sound_of,
    video_file,
    with_frame_erased,
)
from tests.support.pictures import decode


@pytest.fixture
def room(tmp_path):
    return CuttingRoom(tmp_path)


@pytest.mark.parametrize(("fps", "fade"), [pytest.param(16, 0, marks=pytest.mark.slow), (23, 3)])
def test_over_200_clips_no_frame_is_lost_or_doubled_and_the_sound_stays_in_step(room, fps, fade):
    """At 23 fps a frame is no whole number of samples. A third of the clips are uploads, and most are trimmed."""
    clips, expected, clicks = [], [], []
    for number in range(200):
        count, head, tail = 20 + number % 7, number % 4, number % 3
        frames, sound = numbered(100 * number, count), click_track(count / fps, [10 / fps])
        trim = {"from_seconds": head / fps, "to_seconds": (count - tail) / fps}
        if number % 3:
            clips.append(room.rendered(frames, fps, sound, **trim))
        else:
            clips.append(Clip(input=room.upload(video_file(pictures(frames), fps, sound=("aac", 0, sound))), **trim))
        shown = [(100 * number + frame,) for frame in range(head, count - tail)]
        overlap = fade if number else 0
        clicks.append((len(expected) - overlap + 10 - head) / fps)
        start = len(expected) - overlap
        expected[start:] = [old + new for old, new in zip(expected[start:], shown, strict=False)] + shown[overlap:]
    film = room.film(clips, crossfade=fade / fps)
    frames, sound = decode(film), sound_of(film)[0]
    assert len(frames) == len(expected) == room.plan.num_frames
    assert room.plan.segments_total > 4
    mixed = 0
    for levels, sources in zip(levels_of(frames), expected, strict=True):
        old, new = (levels_of(numbered(source, 1))[0] for source in (sources[0], sources[-1]))
        share = (mixed + 0.5) / fade if len(sources) == 2 else 0
        mixed = mixed + 1 if len(sources) == 2 else 0
        assert np.abs(levels - (old * (1 - share) + new * share)).max() < 0.08, sources
    assert np.abs(clicks_in(sound) - clicks).max() < 0.002
    assert abs(len(sound) / SOUND_RATE - len(frames) / fps) < 1 / fps


def test_a_film_that_goes_on_from_any_piece_is_the_same(room):
    sound = np.random.default_rng(0).normal(0, 0.1, 48 * SOUND_RATE)
    long = Clip(input=room.upload(video_file(pictures(numbered(0, 1200)), 25, sound=("aac", 0, sound))))
    # Each voice lies across the end of a piece, or so near to it that the music is still coming back.
    first = long.model_copy(update={"voice": room.named(sound_file(sound[:96_000])), "voice_at": 27.9})
    second = room.rendered(numbered(0, 40), voice=room.named(sound_file(sound)))
    room.film([first, second, long], sound_file(sound, "mp3", "libmp3lame"), crossfade=0.5)
    whole = [piece.read_bytes() for piece in room.pieces(0)]
    assert len(whole) >= 3
    for first in range(1, len(whole)):
        assert next(room.pieces(first)).read_bytes() == whole[first]


def test_the_picture_is_copied_wherever_nothing_changes(room):
    one, other = room.rendered(numbered(0, 24)), room.rendered(numbered(100, 24))
    first, second = (packets_of(room.files[clip.input.item.key]) for clip in (one, other))
    assert packets_of(room.film([one, other])) == first + second
    faded = packets_of(room.film([one, other], crossfade=0.25))
    assert (faded[:20], faded[-16:]) == (first[:20], second[8:])


def test_a_clip_from_another_encoder_is_encoded_again(room):
    foreign = room.upload(video_file(pictures(numbered(100, 16))), Need(job_id="an old job"))
    assert numbers_of(decode(room.film([room.rendered(numbered(0, 16)), Clip(input=foreign)]))) == [
        *range(16),
        *range(100, 116),
    ]


@pytest.mark.parametrize(
    ("rate", "expected"),
    [(8, [frame // 2 for frame in range(32)]), (32, list(range(0, 64, 2))), (Fraction(16_000, 1001), list(range(32)))],
)
def test_another_rate_repeats_or_drops_frames_and_keeps_the_length(room, rate, expected):
    clip = Clip(input=room.upload(video_file(pictures(numbered(0, round(2 * rate))), rate)))
    assert numbers_of(decode(room.film([clip], fps=16))) == expected


@pytest.mark.parametrize("format_", ["mp4", "mov"])
def test_other_shapes_are_fitted_and_keep_their_colours(room, format_):
    wide = room.rendered(np.stack([quartered(256, 128)] * 4))
    tall = Clip(input=room.upload(video_file([quartered(64, 128)] * 4)))
    title = Clip(input=room.upload(image_file(quartered(32, 32))), to_seconds=0.25)
    film = room.film([title, wide, tall], sound_file(np.zeros(99)), size="128x128", format=format_)
    frames = decode(film)
    for frame, (rows, columns) in zip(frames[::4], [(0, 0), (32, 0), (0, 32)], strict=True):
        assert np.abs(quarters_of(frame[rows : 128 - rows, columns : 128 - columns]) - QUARTERS).max() < 6
        assert (
            not (rows or columns) or frame[: rows - 4 if rows else None, : columns - 4 if columns else None].max() < 8
        )
    codecs = {"mp4": ("h264", "aac"), "mov": ("prores", "pcm_s16le")}
    assert (facts_of(film)["codec"], facts_of(film)["sound"]) == codecs[format_]


def test_sound_fades_across_and_the_soundtrack_is_mixed_in_and_padded(room):
    loud, silent = (
        room.rendered(numbered(0, 32), sound=np.full(2 * SOUND_RATE, 0.3)),
        room.rendered(numbered(0, 32)),
    )
    alone = sound_of_prores(room.film([loud, silent], crossfade=1, format="mov"))
    mixed = sound_of_prores(room.film([loud, silent], sound_file(np.full(SOUND_RATE, 0.3)), crossfade=1, format="mov"))
    at = [round(time * SOUND_RATE) for time in (0.5, 1.25, 1.5, 1.75, 2.5)]
    assert np.allclose(alone[at] / alone[at[0]], [1, 0.75, 0.5, 0.25, 0], atol=0.03)
    assert np.allclose(mixed[at] / alone[at[0]], [2, 0.75, 0.5, 0.25, 0], atol=0.03)
    assert len(mixed) == 3 * SOUND_RATE


def sound_of_prores(film):
    with av.open(io.BytesIO(film)) as container:
        return np.concatenate([frame.to_ndarray()[0, ::2] for frame in container.decode(audio=0)]) / 2**15


def test_a_damaged_upload_fails_the_film_and_is_named(room):
    damaged = with_frame_erased(video_file(pictures(numbered(0, 30))), 14)
    with pytest.raises(JobFailed, match=r"Clip 2 \(title.mp4\) is a video that"):
        room.film([room.rendered(numbered(0, 8)), Clip(input=room.upload(damaged), name="title.mp4")])


def test_the_timeline_has_the_films_length_and_its_cuts_lie_in_the_middle_of_the_crossfades(room):
    clips = [room.rendered(numbered(0, 32), from_seconds=0.5), room.rendered(numbered(0, 32), sound=np.zeros(99))]
    film = room.film(clips, sound_file(np.zeros(9 * SOUND_RATE)), crossfade=5 / 16)
    timeline = otio.adapters.read_from_string(timeline_of(room.plan, "a", ["a.mp4", "b.mp4", "music.wav"]).decode())
    assert [track.duration().value for track in timeline.tracks] == [len(decode(film))] * 3
    first, fade, second = timeline.tracks[0]
    assert [(clip.source_range.start_time.value, clip.duration().value) for clip in (first, second)] == [
        (8, 21),
        (2, 30),
    ]
    assert (fade.in_offset.value, fade.out_offset.value, second.media_reference.target_url) == (2, 3, "b.mp4")
