"""A film's voices, music and loudness, measured in the finished file."""

import io
from fractions import Fraction

import av
import numpy as np
import pysubs2
import pytest

from jobs.catalog.traits import SOUND_RATE
from jobs.errors import InvalidRequest
from jobs.media.subtitles import as_srt
from tests.support.clips import click_track, clicks_in, facts_of, loudness_of, numbered, packets_of, subtitles_in
from tests.support.cutting_room import CuttingRoom, pictures
from tests.support.media import sound_file, sound_of, video_file


@pytest.fixture
def room(tmp_path):
    return CuttingRoom(tmp_path)


def tone(hertz, seconds, level):
    return level * np.sin(2 * np.pi * hertz * np.arange(round(seconds * SOUND_RATE)) / SOUND_RATE)


def level_of(samples, hertz, at):
    """Returns the amplitude of one tone in the tenth of a second from `at` on."""
    part = samples[(start := round(at * SOUND_RATE)) : start + SOUND_RATE // 10]
    return np.abs(np.fft.rfft(part))[hertz // 10] * 2 / len(part)


NOISE = np.random.default_rng(0).normal(0, 0.25, 3 * SOUND_RATE).clip(-1, 1)
SOUNDS = {
    "quiet": tone(440, 3, 0.01),
    "noise": NOISE,
    # Like speech, this has peaks far above its loudness, so the limiter takes back much of the gain.
    "bursts": NOISE * (np.arange(len(NOISE)) % 24_000 < 3000),
}


@pytest.mark.parametrize(("format_", "target"), [("mp4", -16), ("mov", -23)])
@pytest.mark.parametrize("kind", SOUNDS)
def test_the_loudness_is_met(room, kind, format_, target):
    film = room.film([room.rendered(numbered(0, 48))], sound_file(SOUNDS[kind]), loudness=target, format=format_)
    lufs, peak = loudness_of(film)
    assert (lufs, peak < -1, room.warnings) == (pytest.approx(target, abs=0.5), True, [])


@pytest.mark.parametrize("sound", [np.zeros(SOUND_RATE), click_track(1, [0.5])], ids=["silence", "a click"])
def test_a_loudness_that_cannot_be_met_is_reported(room, sound):
    room.film([room.rendered(numbered(0, 16))], sound_file(sound), loudness=-8)
    assert "`loudness`" in room.warnings[0]


@pytest.mark.parametrize("loud", [tone(220, 2, 0.95), np.sign(tone(220, 2, 1)), (4 * NOISE).clip(-1, 1)], ids="sqn")
def test_three_loud_sounds_together_stay_under_the_highest_peak(room, loud):
    clip = room.rendered(numbered(0, 32), sound=loud, voice=room.named(sound_file(loud)))
    assert -6 < loudness_of(room.film([clip], sound_file(loud)))[1] < -1


def test_a_loud_mix_is_turned_down_and_not_clipped(room):
    loud = tone(220, 2, 0.95)
    heard = sound_of(room.film([room.rendered(numbered(0, 32), sound=loud)], sound_file(loud)))[0]
    assert level_of(heard, 660, 1) < level_of(heard, 220, 1) / 300


def test_the_music_is_lowered_under_a_voice_comes_back_and_fades_out(room):
    clip = room.rendered(numbered(0, 160), voice=room.named(sound_file(tone(1000, 1.5, 0.05))), voice_at=2)
    heard = sound_of(room.film([clip], sound_file(tone(200, 20, 0.4)), soundtrack_gain_db=-6.02))[0]
    music = [level_of(heard, 200, at) / 0.2 for at in (1, 3, 7, 8.95, 9.9)]
    assert music == pytest.approx([1, 0.33, 1, 0.5, 0.03], abs=0.04)
    assert level_of(heard, 1000, 3) == pytest.approx(0.05, abs=0.003)


def sound_in_tracks(format_, *tracks):
    """Each track is a layout and a tone."""
    with av.open(file := io.BytesIO(), "w", format=format_) as container:
        video = container.add_stream("mpeg2video", rate=25, width=64, height=64)
        streams = [container.add_stream("pcm_s16le", rate=SOUND_RATE, layout=layout) for layout, _ in tracks]
        for picture in pictures(numbered(0, 25)):
            container.mux(video.encode(av.VideoFrame.from_image(picture)))
        container.mux(video.encode())
        for stream, (layout, hertz) in zip(streams, tracks, strict=True):
            wave = np.tile(tone(hertz, 1, 0.4).astype(np.float32), (stream.channels, 1))
            frame = av.AudioFrame.from_ndarray(wave, format="fltp", layout=layout)
            frame.sample_rate = SOUND_RATE
            container.mux([*stream.encode(frame), *stream.encode()])
    return file.getvalue()


@pytest.mark.parametrize(
    ("format_", "tracks", "sides"),
    [
        ("mov", [("stereo", 300)], [300, 300]),
        ("mov", [("mono", 300)], [300, 300]),
        ("mov", [("FL", 300), ("FR", 900)], [300, 900]),
        ("mov", [("FR", 900), ("FL", 300)], [300, 900]),
        ("mxf", [("mono", 300), ("mono", 900), ("mono", 500)], [300, 900]),
    ],
)
def test_each_side_is_heard_at_its_own_level(room, format_, tracks, sides):
    heard = sound_of(room.film([room.uploaded(sound_in_tracks(format_, *tracks))]))
    levels = [[level_of(side, hertz, 0.5) for hertz in (300, 900)] for side in heard]
    assert np.allclose(levels, [[0.4 * (hertz == side) for hertz in (300, 900)] for side in sides], atol=0.02)


def test_over_200_clips_at_an_ntsc_rate_voices_and_subtitles_stay_within_a_frame(room):
    rate, shot, click = (
        Fraction(30_000, 1001),
        room.rendered(numbered(0, 16)),
        room.named(sound_file(click_track(0.3, [0]))),
    )
    edits = [{"voice": click, "voice_at": 0.25, "subtitle": f"line {n}", "crossfade": n % 3 / 10} for n in range(200)]
    film = room.film([shot.model_copy(update=edit) for edit in edits], fps="29.97")
    # A clip of one second has 30 frames, and a tenth of a second has 3.
    starts = np.cumsum([0, *(30 - 3 * (n % 3) for n in range(1, 200))])
    assert (facts_of(film)["fps"], len(packets_of(film))) == (rate, starts[-1] + 30)
    expected = starts / float(rate) + 0.25
    assert np.abs(clicks_in(sound_of(film)[0]) - expected).max() < 0.002
    srt = pysubs2.SSAFile.from_string(as_srt(room.plan.cues).decode())
    for cues in (subtitles_in(film), [(cue.start / 1000, cue.end / 1000, cue.text) for cue in srt]):
        assert [text for *_, text in cues] == [edit["subtitle"] for edit in edits]
        assert np.abs(np.array([cue[:2] for cue in cues]) - np.c_[expected, expected + 0.3]).max() < 0.002


def test_a_voice_runs_on_over_later_clips_and_is_cut_off_with_a_warning(room):
    first = room.rendered(numbered(0, 16), voice=room.named(sound_file(click_track(3, [0, 1, 2]))), voice_at=0.5)
    film = room.film([first, room.uploaded(video_file(pictures(numbered(0, 16))))])
    assert np.allclose(clicks_in(sound_of(film)[0]), [0.5, 1.5], atol=0.002)
    assert room.plan.warnings == ["Clip 1 has a voice that runs 1.5 s past the film's end, and is cut off."]


def test_too_many_voices_at_once_are_refused(room):
    with pytest.raises(InvalidRequest, match="Clip 9 has a `voice` that starts while 8 others play"):
        room.film([room.rendered(numbered(0, 2), voice=room.named(sound_file(tone(99, 2, 0.1))))] * 9)
