"""Makes images and videos as people's cameras and programs do."""

import base64
import io
from fractions import Fraction

import av
import numpy as np
import pillow_heif
from PIL import Image, ImageDraw

from tests.support.pictures import BALLS

pillow_heif.register_heif_opener()

# Clockwise from the top left.
QUARTERS = [(200, 40, 60), (40, 180, 60), (50, 70, 210), (230, 220, 60)]


def quartered(width=96, height=64):
    """Shows any turn, mirror or shift of colour."""
    image = Image.new("RGB", (2, 2))
    for place, colour in zip([(0, 0), (1, 0), (1, 1), (0, 1)], QUARTERS, strict=True):
        image.putpixel(place, colour)
    return image.resize((width, height), Image.Resampling.NEAREST)


def quarters_of(image):
    pixels = np.asarray(image).astype(int)
    height, width = pixels.shape[:2]
    return np.array([pixels[y * height // 4, x * width // 4] for x, y in [(1, 1), (3, 1), (3, 3), (1, 3)]])


def ball(x, y, colour="red", size=(64, 64), radius=7):
    image = Image.new("RGB", (4 * size[0], 4 * size[1]), (10, 10, 15))
    ImageDraw.Draw(image).circle((4 * x, 4 * y), 4 * radius, BALLS[colour])
    return image.resize(size, Image.Resampling.BOX)


def image_file(image, format_="PNG", **options):
    buffer = io.BytesIO()
    image.save(buffer, format_, **options)
    return buffer.getvalue()


def data_url(image):
    return f"data:image/png;base64,{base64.b64encode(image).decode()}"


def video_file(pictures, rate=16, *, times=None, format_="mp4", codec="libx264", sound=None, set_up=None, **muxer):
    """`times` are timestamps in seconds. `sound` is (codec, timestamp, mono samples at 48 kHz[, layout])."""
    buffer, unit = io.BytesIO(), Fraction(1, 60_000) if format_ not in ("avi", "gif") else 1 / Fraction(rate)
    options = {"libx264": {"crf": "12", "g": "12"}, "libx265": {"x265-params": "log-level=none"}}.get(codec, {})
    with av.open(buffer, "w", format=format_, options=muxer) as container:
        stream = container.add_stream(codec, rate=Fraction(rate), options=options)
        stream.width, stream.height = pictures[0].width, pictures[0].height
        stream.pix_fmt = {"gif": "rgb8", "mjpeg": "yuvj420p"}.get(codec, "yuv420p")
        stream.time_base = stream.codec_context.time_base = unit
        if set_up:
            set_up(stream)
        track = container.add_stream(sound[0], rate=48_000, layout=sound[3] if sound[3:] else "mono") if sound else None
        for number, picture in enumerate(pictures):
            frame = picture if isinstance(picture, av.VideoFrame) else av.VideoFrame.from_image(picture)
            frame.pts, frame.time_base = round((times[number] if times else number / rate) / unit), unit
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
        if sound:
            frame = av.AudioFrame.from_ndarray(sound[2].astype(np.float32)[None], format="flt", layout="mono")
            frame.sample_rate, frame.time_base, frame.pts = 48_000, Fraction(1, 48_000), round(sound[1] * 48_000)
            container.mux([*track.encode(frame), *track.encode()])
    return buffer.getvalue()


def beep(seconds, at):
    """Silence, with a tone for a quarter of a second."""
    time = np.arange(round(seconds * 48_000)) / 48_000
    return 0.5 * np.sin(2 * np.pi * 440 * time) * ((at <= time) & (time < at + 0.25))


def beep_and_length(video):
    """When the tone starts, and how long the sound lasts."""
    with av.open(io.BytesIO(video)) as container:
        frames = list(container.decode(audio=0))
    samples = np.concatenate([frame.to_ndarray()[0] for frame in frames])
    return frames[0].time + np.argmax(np.abs(samples) > 0.1) / 48_000, len(samples) / 48_000


def sound_file(samples, format_="wav", codec="pcm_s16le", rate=48_000, **muxer):
    """`samples` are mono, at 48 kHz."""
    buffer = io.BytesIO()
    with av.open(buffer, "w", format=format_, options=muxer) as container:
        track = container.add_stream(codec, rate=rate, layout="mono")
        frame = av.AudioFrame.from_ndarray(samples.astype(np.float32)[None], format="flt", layout="mono")
        frame.sample_rate, frame.time_base, frame.pts = 48_000, Fraction(1, 48_000), 0
        container.mux([*track.encode(frame), *track.encode()])
    return buffer.getvalue()


def sound_of(video):
    """Returns (channel, sample) as a player plays it, or None if the video has no sound."""
    with av.open(io.BytesIO(video)) as container:
        if not container.streams.audio:
            return None
        stream = container.streams.audio[0]
        samples = np.concatenate([frame.to_ndarray() for frame in container.decode(stream)], axis=1)
        return samples[:, : int(stream.duration * stream.time_base * stream.sample_rate)]


def with_frame_erased(video, number):
    data = bytearray(video)
    with av.open(io.BytesIO(video)) as container:
        packet = list(container.demux(video=0))[number]
        data[packet.pos : packet.pos + packet.size] = bytes(packet.size)
    return bytes(data)


def png():
    Image.new("RGB", (64, 64), "red").save(file := io.BytesIO(), "PNG")
    return file.getvalue()
