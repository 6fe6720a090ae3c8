"""Images and videos as people really have them."""

import io
import struct
import zlib
from fractions import Fraction
from functools import partial

import av
import numpy as np
import pytest
from PIL import Image, ImageCms, ImageOps

from jobs.errors import UnreadableMedia
from jobs.media.encode import encode_segment
from jobs.media.fit import Canvas
from jobs.media.images import read_image
from jobs.media.join import join_segments
from jobs.media.probe import probe
from jobs.media.sound import Sound
from jobs.media.videos import frames_at, open_video
from tests.support.media import (
    QUARTERS,
    ball,
    beep,
    beep_and_length,
    image_file,
    quartered,
    quarters_of,
    video_file,
    with_frame_erased,
)
from tests.support.pictures import read_ball

GREYS = np.asarray(quartered().convert("L"))


def turned(orientation, transpose, format_):
    exif = Image.Exif()
    exif[0x0112] = orientation
    return image_file(quartered().transpose(transpose), format_, exif=exif.tobytes(), quality=95)


def png_chunk(kind, data):
    return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))


def png(width, height, depth, rows):
    header = png_chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, depth, 2, 0, 0, 0))
    return b"\x89PNG\r\n\x1a\n" + header + png_chunk(b"IDAT", zlib.compress(rows)) + png_chunk(b"IEND", b"")


def with_swapped_primaries():
    """Stands for a wide-gamut photo: the numbers mean other colours than in sRGB."""
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    swapped = profile.replace(b"rXYZ", b"----").replace(b"bXYZ", b"rXYZ").replace(b"----", b"bXYZ")
    return image_file(Image.merge("RGB", quartered().split()[::-1]), icc_profile=swapped)


def with_a_mistyped_tag():
    tags = struct.pack("<HHIHH", 0x0112, 3, 1, 6, 0) + struct.pack("<HHI4s", 0x011A, 2, 3, b"72\0")
    exif = b"Exif\0\0II*\0" + struct.pack("<IH", 8, 2) + tags + bytes(4)
    return image_file(quartered().transpose(Image.Transpose.ROTATE_90), "JPEG", exif=exif, quality=95)


COLOURED = {
    "JPEG turned by EXIF": lambda: turned(6, Image.Transpose.ROTATE_90, "JPEG"),
    "JPEG mirrored by EXIF": lambda: turned(2, Image.Transpose.FLIP_LEFT_RIGHT, "JPEG"),
    "JPEG with a mistyped tag": with_a_mistyped_tag,
    "HEIC turned": lambda: turned(6, Image.Transpose.ROTATE_90, "HEIF"),
    "JPEG with a second picture": lambda: image_file(quartered(), "MPO", save_all=True, append_images=[ball(9, 9)]),
    "CMYK": lambda: image_file(quartered().convert("CMYK"), "JPEG", quality=95),
    "palette": lambda: image_file(quartered().quantize(4)),
    "16-bit RGB": lambda: png(
        96, 64, 16, b"".join(b"\0" + (row.astype(int) * 257).astype(">u2").tobytes() for row in np.asarray(quartered()))
    ),
    "colour profile": with_swapped_primaries,
    "broken colour profile": lambda: image_file(quartered(), icc_profile=b"nonsense"),
    **{name: partial(image_file, quartered(), name) for name in ("WEBP", "HEIF", "AVIF", "GIF", "TIFF", "BMP")},
}


@pytest.mark.parametrize("name", COLOURED)
def test_an_image_is_read_as_a_viewer_shows_it(name):
    file = io.BytesIO(COLOURED[name]())
    assert probe(file).model_dump(exclude_defaults=True) == {"type": "image", "width": 96, "height": 64}
    assert np.abs(quarters_of(read_image(file)) - QUARTERS).max() <= 6


@pytest.mark.parametrize(
    ("pixels", "format_"),
    [(GREYS, "JPEG"), (GREYS.astype(np.uint16) * 257, "PNG"), ((GREYS / 255).astype(np.float32), "TIFF")],
    ids=["8-bit", "16-bit", "float"],
)
def test_greys_keep_their_level(pixels, format_):
    image = read_image(io.BytesIO(image_file(Image.fromarray(pixels), format_)))
    assert np.abs(quarters_of(image) - quarters_of(GREYS)[:, None]).max() <= 2


@pytest.mark.parametrize(("mode", "format_"), [("RGBA", "PNG"), ("LA", "PNG"), ("P", "PNG"), ("RGBA", "TIFF")])
def test_what_transparency_hides_stays_hidden(mode, format_):
    image = quartered().convert("RGBA")
    image.paste((0, 255, 0, 0), (0, 0, 48, 32))
    image = image.quantize(4) if mode == "P" else image.convert(mode)
    hidden, shown, *_ = quarters_of(read_image(io.BytesIO(image_file(image, format_))))
    assert (hidden.tolist(), shown.max() < 200) == ([255] * 3, True)


@pytest.mark.parametrize("size", [(256, 128), (128, 256)])
def test_another_shape_is_cropped_and_never_stretched(size):
    pixels = Canvas(64, 64, 64, 64).cover(ball(size[0] / 2, size[1] / 2, size=size, radius=14))
    spans = np.ptp(np.argwhere(np.ptp(pixels, axis=2) > 110), axis=0)
    assert (spans[0], read_ball(pixels)[2]) == (spans[1], pytest.approx([31.5, 31.5], abs=0.5))


def test_a_size_off_the_grid_is_not_zoomed_and_a_reference_stays_whole():
    canvas, image = Canvas(96, 64, 70, 34), ball(20, 12, size=(70, 34))
    assert np.array_equal(canvas.crop(canvas.cover(image)[None])[0], image)
    page = canvas.contain(quartered(32, 64))
    assert (np.array_equal(page[:, 32:64], quartered(32, 64)), page[:, :32].min()) == (True, 255)


def clock(times, start=0):
    """Each frame's grey says when it is shown."""
    return [Image.new("RGB", (64, 48), (round(20 + 100 * (time - start)),) * 3) for time in times]


def even(rate, start=0):
    return [start + number / rate for number in range(round(2 * rate))]


NTSC = Fraction(60_000, 1001)
UNEVEN = [*even(30)[:15], 0.9, 1.3, *even(60)[80:]]
CLOCKS = {
    "MP4": (even(16), 16, {}),
    "59.94 fps": (even(NTSC), NTSC, {}),
    "8 fps": (even(8), 8, {}),
    "variable rate": (UNEVEN, 60, {}),
    "late start": (even(30, 7.5), 30, {}),
    "MOV with HEVC": (even(30), 30, {"format_": "mov", "codec": "libx265"}),
    "fragmented MP4": (even(30), 30, {"movflags": "frag_keyframe+empty_moov"}),
    "WebM": (even(30), 30, {"format_": "webm", "codec": "libvpx-vp9"}),
    "WebM from a browser": (UNEVEN, 60, {"format_": "webm", "codec": "libvpx", "live": "1"}),
    "MKV, late start": (even(24, 3), 24, {"format_": "matroska"}),
    "transport stream": (even(25, 1.4), 25, {"format_": "mpegts"}),
    "AVI": (even(25), 25, {"format_": "avi", "codec": "mjpeg"}),
    "AVI with B-frames": (even(25), 25, {"format_": "avi"}),
    "longer sound": (even(30), 30, {"sound": ("aac", 0, beep(5, 1))}),
}


@pytest.mark.parametrize("first_frame", [0, 21])
@pytest.mark.parametrize("name", CLOCKS)
def test_a_video_is_resampled_by_its_timestamps(name, first_frame):
    times, rate, options = CLOCKS[name]
    file = io.BytesIO(video_file(clock(times, times[0]), rate, times=times, **options))
    media = probe(file)
    assert (media.type, round(media.seconds * 16), media.sound) == ("video", 32, "sound" in options)
    wanted = np.arange(first_frame, 34) / 16
    greys = [np.mean(picture) for picture in frames_at(file, media, media.start + wanted, 16)]
    shown_from = np.array(times, float) - float(times[0])
    expected = shown_from[np.searchsorted(shown_from, wanted + 0.4 / max(16, media.fps), "right") - 1]
    assert np.abs((np.array(greys) - 20) / 100 - expected).max() < 0.04


def first_picture(data):
    file = io.BytesIO(data)
    media = probe(file)
    (picture,) = frames_at(file, media, [media.start], 16)
    assert picture.size == (media.width, media.height)
    return picture


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("degrees", [0, 90, 180, 270])
def test_a_phones_video_is_turned_upright(degrees, mirrored):
    stored = (ImageOps.mirror(quartered()) if mirrored else quartered()).rotate(-degrees, expand=True)
    picture = first_picture(
        video_file(
            [stored] * 2, format_="mov", set_up=lambda stream: stream.set_display_rotation(degrees, hflip=mirrored)
        )
    )
    assert (picture.size, np.abs(quarters_of(picture) - QUARTERS).max() <= 5) == ((96, 64), True)


def test_pixels_that_are_not_square_are_made_so():
    def squeeze(stream):
        stream.codec_context.sample_aspect_ratio = Fraction(2)

    assert first_picture(video_file([quartered(48, 64)] * 2, set_up=squeeze)).size == (96, 64)


def test_a_video_tagged_bt709_keeps_its_colours():
    picture = first_picture(encode_segment(np.stack([quartered()] * 2), 16))
    assert np.abs(quarters_of(picture) - QUARTERS).max() <= 5


def test_hdr_is_mapped_to_ordinary_colours():
    def hlg(stream):
        stream.codec_context.color_trc, stream.codec_context.color_primaries = 18, 9

    # BT.2020 is wider, so the same numbers mean a purer green.
    plain, mapped = (quarters_of(first_picture(video_file([quartered()] * 2, set_up=tag)))[1] for tag in (None, hlg))
    assert mapped[0] / mapped[1] < plain[0] / plain[1] / 2


@pytest.mark.parametrize(
    ("format_", "delay", "shown"),
    [("GIF", 50, 0.05), ("GIF", 10, 0.1), ("GIF", 0, 0.1), ("WEBP", 125, 0.125), ("PNG", 50, 0.05), ("AVIF", 50, 0.05)],
)
def test_an_animation_is_a_video_that_is_timed_as_in_a_browser(format_, delay, shown):
    first, *others = (Image.new("RGB", (64, 48), (grey,) * 3) for grey in range(0, 240, 15))
    media = probe(file := io.BytesIO(image_file(first, format_, save_all=True, append_images=others, duration=delay)))
    assert (media.type, media.seconds) == ("video", pytest.approx(16 * shown))
    pictures = frames_at(file, media, [-1, 0, 2.5 * shown, 3 * shown, media.last, 99], 16)
    assert [round(np.mean(picture) / 15) for picture in pictures] == [0, 0, 2, 3, 15, 15]


@pytest.mark.parametrize(("offset", "frames"), [(8100, 2), (12_000, 2), (7000, 50)])
def test_a_gif_whose_last_frame_enlarges_the_picture_past_a_limit_is_refused(offset, frames):
    first, *others = (Image.new("RGB", (64, 48), (5 * number,) * 3) for number in range(frames))
    data = image_file(first, "GIF", save_all=True, append_images=others)
    before, descriptor, after = data.rpartition(b"," + struct.pack("<4H", 0, 0, 64, 48))
    assert descriptor
    with pytest.raises(UnreadableMedia) as refusal:
        probe(io.BytesIO(before + b"," + struct.pack("<4H", offset, offset, 64, 48) + after))
    assert refusal.value.code == "input_too_large"


@pytest.mark.parametrize("codec", ["libvpx-vp9", "libvpx"])
def test_the_transparency_of_a_webm_is_white(codec):
    def with_alpha(stream):
        stream.pix_fmt, stream.codec_context.options = "yuva420p", {"auto-alt-ref": "0"}

    pixels = np.full((64, 64, 4), (255, 0, 0, 0), np.uint8)
    pixels[16:48, 16:48] = (0, 255, 0, 255)
    frames = [av.VideoFrame.from_ndarray(pixels, format="rgba") for _ in range(3)]
    picture = first_picture(video_file(frames, format_="webm", codec=codec, set_up=with_alpha))
    assert np.abs(np.asarray(picture)[[2, 32], [2, 32]] - np.array([(255, 255, 255), (0, 255, 0)])).max() < 8


def test_the_transparent_grey_of_a_16_bit_png_is_white():
    greys = Image.fromarray(np.array([[300, 64 * 257]], np.uint16))
    assert np.asarray(read_image(io.BytesIO(image_file(greys, transparency=300))))[0, :, 0].tolist() == [255, 64]


@pytest.mark.parametrize(("primaries", "expected"), [(1, (180, 100, 80)), (12, (193, 95, 74)), (9, (212, 87, 73))])
@pytest.mark.parametrize("format_", ["mp4", "HEIF", "AVIF"])
def test_wide_primaries_are_converted(format_, primaries, expected):
    def tag(stream):
        stream.codec_context.color_primaries = primaries

    stored = Image.new("RGB", (64, 64), (180, 100, 80))
    if format_ == "mp4":
        picture = first_picture(video_file([stored] * 2, set_up=tag))
    else:
        data = bytearray(image_file(stored, format_, quality=100, save_nclx_profile=True))
        data[data.index(b"colrnclx") + 9] = primaries
        picture = read_image(io.BytesIO(data))
    assert np.abs(np.array(picture.getpixel((32, 32))) - expected).max() <= 4


@pytest.mark.parametrize(
    ("size", "matrix"), [((1280, 536), "ITU709"), ((576, 1024), "ITU709"), ((1024, 576), "ITU601")]
)
def test_the_size_decides_the_matrix_of_an_untagged_video(size, matrix):
    frame = av.VideoFrame.from_image(quartered(*size)).reformat(format="yuv420p", dst_colorspace=matrix)
    untagged = av.VideoFrame.from_ndarray(frame.to_ndarray(), format="yuv420p")
    assert np.abs(quarters_of(first_picture(video_file([untagged]))) - QUARTERS).max() <= 5


def heard(*tracks):
    """Each track is its layout, its tone in Hz, and whether it is the default."""
    with av.open(file := io.BytesIO(), "w", format="mov") as container:
        streams = [container.add_stream("pcm_s16le", rate=48_000, layout=layout) for layout, *_ in tracks]
        for stream, (*_, is_default) in zip(streams, tracks, strict=True):
            stream.disposition = int(is_default)
        for stream, (layout, tone, _) in zip(streams, tracks, strict=True):
            wave = 0.9 * np.sin(2 * np.pi * tone * np.arange(48_000, dtype=np.float32) / 48_000)
            frame = av.AudioFrame.from_ndarray(np.tile(wave, (stream.channels, 1)), format="fltp", layout=layout)
            frame.sample_rate = 48_000
            container.mux([*stream.encode(frame), *stream.encode()])
    with open_video(file) as container:
        return Sound(container, 0).read(48_000)[0]


def test_the_default_sound_track_is_the_one_that_is_heard():
    assert np.abs(np.fft.rfft(heard(("mono", 300, False), ("mono", 900, True)))).argmax() == 900


def test_loud_surround_is_mixed_down_without_clipping():
    assert np.abs(heard(("5.1", 300, True))).max() == pytest.approx(0.8, abs=0.02)
    assert np.abs(heard(("stereo", 300, True))).max() == pytest.approx(0.9, abs=0.02)


@pytest.mark.parametrize(
    ("format_", "codec", "picture_start", "sound_start"),
    [("mp4", "aac", 0, 0), ("mov", "pcm_s16le", 0, 0.5), ("matroska", "libopus", 3, 2.5)],
)
def test_sound_stays_in_step_and_ends_with_the_picture(tmp_path, format_, codec, picture_start, sound_start):
    times, sound = even(30, picture_start), (codec, sound_start, beep(4, 1 + picture_start - sound_start))
    file = io.BytesIO(video_file(clock(times, picture_start), 30, times=times, format_=format_, sound=sound))
    start, segments = probe(file).start, [encode_segment(np.stack([quartered()] * 12), 16)] * 2
    with open_video(file) as container:
        join_segments(segments, 16, tmp_path / "joined.mp4", Sound(container, start))
    assert beep_and_length((tmp_path / "joined.mp4").read_bytes()) == pytest.approx((1, 1.5), abs=0.03)


def test_sound_goes_on_when_its_channels_change_and_a_gap_costs_nothing():
    def clip(start, layout):
        return video_file(
            clock(even(25)), 25, times=even(25, start), format_="mpegts", sound=("ac3", start, beep(2, 1), layout)
        )

    with open_video(io.BytesIO(clip(1, "stereo") + clip(3, "5.1") + clip(40_000, "mono"))) as container:
        loud = np.abs(Sound(container, 1).read(5 * 48_000)[0]).reshape(10, -1).max(axis=1) > 0.05
    assert [loud[2], loud[4], loud[6], loud[9]] == [True, False, True, False]


def test_transparent_parts_of_a_video_are_white():
    def with_alpha(stream):
        stream.pix_fmt = "rgba"

    frame = av.VideoFrame.from_ndarray(np.full((48, 64, 4), (0, 255, 0, 0), np.uint8), format="rgba")
    assert np.min(first_picture(video_file([frame], format_="mov", codec="png", set_up=with_alpha))) == 255


def test_clips_that_were_joined_byte_by_byte_are_refused():
    with pytest.raises(UnreadableMedia, match="start again"):
        probe(io.BytesIO(2 * video_file(clock(even(25)), 25, format_="mpegts")))


def noisy(count=30):
    random = np.random.default_rng(0)
    return [Image.fromarray(random.integers(256, size=(48, 64, 3), dtype=np.uint8)) for _ in range(count)]


def faststart(tmp_path):
    join_segments([encode_segment(np.stack(noisy()), 16)], 16, tmp_path / "whole.mp4")
    return (tmp_path / "whole.mp4").read_bytes()


WHOLE = {
    **{name: lambda _, name=name: image_file(noisy(1)[0], name) for name in ("JPEG", "PNG", "WEBP", "HEIF")},
    "MP4": lambda _: video_file(noisy()),
    "faststart MP4": faststart,
    "WebM": lambda _: video_file(noisy(), format_="webm", codec="libvpx"),
    "transport stream": lambda _: video_file(noisy(), format_="mpegts") + b"G" * 188,
    "GIF": lambda _: video_file(noisy(), format_="gif", codec="gif"),
    "AVI": lambda _: video_file(noisy(), format_="avi", codec="mjpeg"),
}


@pytest.mark.parametrize("share", [0.01, 0.5, 0.9])
@pytest.mark.parametrize("name", WHOLE)
def test_a_file_that_is_cut_off_is_refused(tmp_path, name, share):
    data = WHOLE[name](tmp_path)
    with pytest.raises(UnreadableMedia, match="cut off"):
        probe(io.BytesIO(data[: int(len(data) * share) | 1]))


def test_damage_does_not_pass_for_the_end_of_a_webm():
    with pytest.raises(UnreadableMedia, match="damaged after"):
        probe(io.BytesIO(with_frame_erased(video_file(clock(even(30)), format_="webm", codec="libvpx-vp9"), 20)))


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "is empty"),
        (b"%PDF-1.7\n" + bytes(999), "no image or video"),
        (b"<html>Not found</html>", "no image or video"),
        (b"%!PS-Adobe-3.0 EPSF-3.0\n%%BoundingBox: 0 0 9 9\n", "no image or video"),
        (png(30_000, 30_000, 8, b""), "more pixels than the limit"),
    ],
    ids=["empty", "PDF", "HTML", "EPS", "pixels"],
)
def test_what_is_no_picture_is_refused_with_the_cause(data, cause):
    with pytest.raises(UnreadableMedia, match=cause):
        probe(io.BytesIO(data))


@pytest.mark.parametrize(
    "playlist",
    ["#EXTM3U\n#EXT-X-TARGETDURATION:2\n#EXTINF:2,\nclip.ts\n#EXT-X-ENDLIST\n", "ffconcat version 1.0\nfile clip.ts\n"],
    ids=["HLS", "concat"],
)
def test_a_playlist_is_not_followed(tmp_path, monkeypatch, playlist):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "clip.ts").write_bytes(video_file(noisy(), format_="mpegts"))
    with pytest.raises(UnreadableMedia, match="playlist"):
        probe(io.BytesIO(playlist.encode()))
    # The message comes from the first bytes. The guard is the list of containers, and holds without it.
    with pytest.raises(UnreadableMedia), open_video(io.BytesIO(playlist.encode())):
        pass
