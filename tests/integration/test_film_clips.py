"""Clips as people have them, and the ways in which a film fits them to its shape and its rate."""

import io
from fractions import Fraction

import av
import numpy as np
import opentimelineio as otio
import pytest
from PIL import Image, ImageOps

from jobs.media.film.timeline import timeline_of
from jobs.planning.film.plan import FilmPlan
from tests.support.clips import facts_of, numbered, numbers_of
from tests.support.cutting_room import CuttingRoom, pictures
from tests.support.media import QUARTERS, ball, image_file, quartered, quarters_of, sound_file, video_file
from tests.support.pictures import decode


@pytest.fixture
def room(tmp_path):
    return CuttingRoom(tmp_path)


def centre_of(frame):
    weights = (frame[..., 0].astype(float) - 40).clip(0)
    return np.array([(weights * places).sum() / weights.sum() for places in np.indices(weights.shape)[::-1]]) + 0.5


@pytest.mark.parametrize("fps", [25, "29.97"])
def test_an_interpolated_ball_is_within_a_pixel_of_its_true_place(room, fps):
    def place(time):
        return 20 + 80 * time, 30 + 30 * time

    frames = np.stack([ball(*place(number / 16), size=(128, 96), radius=9) for number in range(18)])
    errors = {}
    for motion in ("interpolate", "repeat"):
        film = decode(room.film([room.rendered(frames, from_seconds=0.2, to_seconds=1)], fps=fps, motion=motion))
        times = (room.plan.extents[0].first + np.arange(len(film))) / float(room.plan.fps)
        assert len(film) == room.plan.num_frames
        errors[motion] = np.abs(np.array(list(map(centre_of, film))) - np.transpose(place(times))).max()
    assert errors["interpolate"] < 1 < 3 < errors["repeat"]


def test_interpolation_never_blends_across_a_cut_and_loses_no_frame(room):
    clips = [
        room.rendered(np.full((count, 64, 64, 3), grey, np.uint8)) for count, grey in ((8, 100), (1, 110), (16, 120))
    ]
    greys = decode(room.film(clips, fps=25, motion="interpolate")).mean(axis=(1, 2, 3))
    assert np.abs(greys - np.repeat([100, 110, 120], [12, 2, 25])).max() < 2


def test_a_crop_fills_the_frame_from_the_middle(room):
    wide = ImageOps.expand(quartered(36, 64), (46, 0), "white")
    for clip in (room.rendered(np.stack([wide] * 2)), room.uploaded(image_file(wide), to_seconds=0.1)):
        frame = decode(room.film([clip], size="72x128", fit="crop"))[0]
        assert (frame.shape, room.plan.warnings) == ((128, 72, 3), [])
        assert np.abs(quarters_of(frame) - QUARTERS).max() < 6
        assert frame[32::64, [3, -4]].min(axis=2).max() < 100


def test_each_joint_has_its_own_crossfade_and_a_storyboards_has_none(room):
    shot = room.rendered(numbered(0, 17))
    edits = [{"drops_last_frame": True}, {"drops_last_frame": True}, {"crossfade": 0.5}, {"crossfade": 0}, {}]
    film = room.film([shot.model_copy(update=edit) for edit in edits], crossfade=0.25)
    assert (room.plan.cut.clip_starts, len(decode(film))) == ([0, 16, 24, 41, 54], 71)
    assert numbers_of(decode(film))[:24] == [*range(16), *range(8)]


def test_a_stored_film_keeps_its_cut_and_its_whole_rate(room):
    clip = room.uploaded(video_file(pictures(numbered(0, 61)), Fraction(30_000, 1001)), drops_last_frame=True)
    stored = {"clips": [clip.model_dump()] * 2, "crossfade": 0.5}
    old, new = (FilmPlan.model_validate(stored | {"format_version": version}) for version in (1, 2))
    assert [(plan.fps, plan.num_frames) for plan in (old, new)] == [(30, 105), (Fraction(30_000, 1001), 120)]


@pytest.mark.parametrize(("format_", "rate"), [("mp4", 24), ("matroska", 24), ("matroska", Fraction(30_000, 1001))])
def test_a_clips_rate_is_its_usual_one_and_no_frame_is_lost(room, format_, rate):
    """A cut without encoding leaves a gap before the last frame."""
    times = [number / rate for number in (*range(47), 50)]
    film = room.film([room.uploaded(video_file(pictures(numbered(0, 48)), rate, times=times, format_=format_))])
    assert (facts_of(film)["fps"], set(numbers_of(decode(film)))) == (rate, set(range(48)))


def in_format(pixel_format, **tags):
    def set_up(stream):
        stream.pix_fmt = pixel_format
        for name, value in tags.items():
            setattr(stream.codec_context, name, value)

    return set_up


def test_what_is_transparent_is_black_in_a_film(room):
    title = np.full((64, 64, 4), 255, np.uint8)
    title[:32, :, 3], title[32:, :32, 3] = 0, 128
    other, frame = Image.fromarray(title[::-1]), av.VideoFrame.from_ndarray(title, format="rgba")
    files = [
        image_file(Image.fromarray(title)),
        image_file(Image.fromarray(title), "PNG", save_all=True, append_images=[other], duration=100),
        video_file([frame] * 8, format_="mov", codec="png", set_up=in_format("rgba")),
        video_file([frame] * 8, format_="mov", codec="prores_ks", set_up=in_format("yuva444p10le")),
    ]
    for data in files:
        greys = quarters_of(decode(room.film([room.uploaded(data, to_seconds=0.1)]))[0])[:, 0]
        assert np.abs(greys - [0, 0, 255, 128]).max() < 4


def ten_bit(luma, **tags):
    frame = av.VideoFrame(luma.shape[1], luma.shape[0], "yuv422p10le")
    for plane, values in zip(frame.planes, (luma, 512, 512), strict=True):
        np.frombuffer(plane, np.uint16).reshape(plane.height, -1)[:, : plane.width] = values
    for name, value in tags.items():
        setattr(frame, name, value)
    return video_file([frame] * 2, format_="mov", codec="prores_ks", set_up=in_format("yuv422p10le", **tags))


@pytest.mark.parametrize("tags", [{}, {"color_primaries": 9, "color_trc": 18}], ids=["SDR", "HLG"])
def test_ten_bits_reach_prores(room, tags):
    film = room.film([room.uploaded(ten_bit(np.tile(np.arange(300, 520).repeat(2), (32, 1)), **tags))], format="mov")
    with av.open(io.BytesIO(film)) as container:
        assert len(np.unique(np.frombuffer(next(container.decode(video=0)).planes[0], np.uint16)[:440])) > 200


@pytest.mark.parametrize(("transfer", "white", "grey"), [(18, 0.75, 0.38), (16, 0.58, 0.38)], ids=["HLG", "PQ"])
def test_hdr_is_as_bright_as_other_clips(room, transfer, white, grey):
    signal = np.array([[0, grey], [1, white]]).repeat(32, axis=0).repeat(32, axis=1)
    clip = room.uploaded(ten_bit((64 + 876 * signal).round(), color_primaries=9, color_trc=transfer, colorspace=9))
    black, grey, white, peak = quarters_of(decode(room.film([clip]))[0])[:, 1]
    assert black < 3 and 100 < grey < 120 and 225 <= white < peak - 10


@pytest.mark.parametrize(("degrees", "mirrored"), [(90, False), (180, False), (270, True)])
def test_a_phones_clip_is_upright(room, degrees, mirrored):
    stored = (ImageOps.mirror(quartered()) if mirrored else quartered()).rotate(-degrees, expand=True)
    data = video_file([stored] * 2, format_="mov", set_up=lambda it: it.set_display_rotation(degrees, hflip=mirrored))
    frame = decode(room.film([room.uploaded(data)]))[0]
    assert (frame.shape, np.abs(quarters_of(frame) - QUARTERS).max() < 7) == ((64, 96, 3), True)


def timeline(room):
    files = [f"{part}.mov" for part in range(len(room.plan.all_inputs))]
    return otio.adapters.read_from_string(timeline_of(room.plan, "a", files).decode())


@pytest.mark.parametrize(
    ("rate", "timecode", "first"), [(24, "01:00:00:00", 86_400), (Fraction(30_000, 1001), "01:00:00;00", 107_892)]
)
def test_the_timeline_counts_from_a_clips_timecode_at_its_own_rate(room, rate, timecode, first):
    data = video_file(
        pictures(numbered(0, 72)), rate, format_="mov", set_up=lambda it: it.metadata.update(timecode=timecode)
    )
    room.film([room.uploaded(data, from_seconds=1, to_seconds=2)], fps=25)
    (clip,) = timeline(room).find_clips()
    whole, used = clip.available_range(), clip.source_range
    assert (whole.start_time.value, whole.duration.value, used.start_time.rate) == (first, 72, float(rate))
    assert (used.start_time.value, used.duration.to_seconds()) == pytest.approx((first + rate, 1))


def test_voices_and_music_are_tracks_of_their_own(room):
    voice = room.named(sound_file(np.zeros(72_000)))
    room.film([room.rendered(numbered(0, 16), voice=voice, voice_at=0.25)] * 4, sound_file(np.zeros(480_000)))
    placed = {
        track.name: [
            (clip.name, clip.range_in_parent().start_time.value, clip.duration().value) for clip in track.find_clips()
        ]
        for track in timeline(room).audio_tracks()
    }
    assert placed == {
        "Voices": [("5.mov", 4, 24), ("7.mov", 36, 24)],
        "Voices 2": [("6.mov", 20, 24), ("8.mov", 52, 12)],
        "Soundtrack": [("4.mov", 0, 64)],
    }
