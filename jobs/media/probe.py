"""Says what a user's file holds, or why it cannot be used. Only the content counts, never the file's name."""

import math
import os
import re
from dataclasses import dataclass, field
from typing import BinaryIO

import av
import numpy as np
from av.audio.stream import AudioStream
from av.container import InputContainer
from av.video.stream import VideoStream

from jobs.errors import UnreadableMedia
from jobs.media.animations import probe_animation
from jobs.media.images import image_size, kind_of_image
from jobs.media.pictures import Converter
from jobs.media.sound import sound_streams
from jobs.media.subtitles import looks_like_subtitles, probe_subtitles
from jobs.media.videos import moving_pictures, open_video, packets, stores_no_display_times, video_stream
from jobs.planning.inputs import Media

_PLAYLISTS = (b"#EXTM3U", b"ffconcat", b"[playlist]", b"<MPD", b"<playlist", b"<ASX", b"v=0")
_MATROSKA = b"\x1a\x45\xdf\xa3"
# Files in the formats that we read have one of these marks near their start. If such a file will not open, we report it
# as damaged rather than as an unknown format.
_SIGNATURES = (b"ftyp", b"moov", b"mdat", b"RIFF", b"\x89PNG", b"\xff\xd8\xff", b"GIF8", b"II*\0", b"MM\0*", _MATROSKA)
FRAMES_FOR_RATE = 10_000
_CUT_OFF = "is cut off: it ends before the data that it announces. Was the copy or the upload interrupted?"


def probe(file: BinaryIO) -> Media:
    size = file.seek(0, os.SEEK_END)
    file.seek(0)
    head = file.read(512)
    if not size:
        raise UnreadableMedia("is empty.")
    if b"\0" not in head and any(mark in head for mark in _PLAYLISTS):
        raise UnreadableMedia("is a playlist, which only points at other files. Send the video itself.")
    if (kind := kind_of_image(file)) == "still":
        width, height = image_size(file)
        return Media(type="image", width=width, height=height)
    if not kind and looks_like_subtitles(head):
        return probe_subtitles(file)
    if _announced_size(head) > size or _ends_abruptly(file, head, size):
        raise UnreadableMedia(_CUT_OFF)
    if kind and (animation := probe_animation(file)):
        return animation
    opened = False
    try:
        with open_video(file) as container:
            opened = True
            if (tracks := sound_streams(container)) and not moving_pictures(container):
                return _probe_sound(container, tracks[0], size)
            return _probe_video(container, size)
    except UnreadableMedia as error:
        if opened:
            raise
        if any(mark in head[:12] for mark in _SIGNATURES):
            raise UnreadableMedia("is cut off or damaged, or holds no picture: its header cannot be read.") from error
        formats = "JPEG, PNG, WebP, HEIC, AVIF, GIF, TIFF, BMP, MP4, MOV, WebM, MKV, MXF or AVI"
        sounds = "WAV, MP3, M4A, FLAC, Ogg or AIFF"
        allowed = f"{formats}; for a sound, {sounds}; or for subtitles, SRT or WebVTT"
        raise UnreadableMedia(f"is no image or video. It must be {allowed}.") from error


def _probe_sound(container: InputContainer, stream: AudioStream, size: int) -> Media:
    """Measures the sound by its packets, because the header of an MP3 gives only an estimate."""
    if len(stream.index_entries) and stream.index_entries[-1].pos + stream.index_entries[-1].size > size:
        raise UnreadableMedia(_CUT_OFF)
    start, end = None, 0.0
    for packet in packets(container, stream):
        # An encoder's first packets may hold only a lead-in, which decoding drops.
        if start is None and (frame := next(iter(stream.decode(packet)), None)):
            start = frame.time or 0
        end = max(end, float(((packet.pts or 0) + (packet.duration or 0)) * (packet.time_base or 0)))
    if start is None or end <= start:
        raise UnreadableMedia("is a sound with nothing in it that can be decoded.")
    return Media(type="audio", width=0, height=0, seconds=end - start, start=start, last=end, sound=True)


@dataclass
class _Survey:
    """What one pass over all of a file's packets found. Times are in seconds."""

    first_frame: av.VideoFrame | None = None
    count: int = 0
    start: float = 0
    last: float = -math.inf
    last_duration: float = 0
    end_of_all_streams: float = 0
    # These are the times of the first frames.
    times: list[float] = field(default_factory=list)


def _probe_video(container: InputContainer, size: int) -> Media:
    """Measures the video by reading every packet, but decodes only one frame.

    We cannot use the length in the header, because it is often missing, or includes the sound.
    """
    stream = video_stream(container)
    if len(stream.index_entries) and stream.index_entries[-1].pos + stream.index_entries[-1].size > size:
        raise UnreadableMedia(_CUT_OFF)
    found = _survey(container, stream)
    if found.first_frame is None or not found.count:
        raise UnreadableMedia("is a video with no frame that can be decoded.")
    # FFmpeg's Matroska reader stops at damage as if the file ended there, so compare with the header's duration.
    announced = (container.duration or 0) / av.time_base if "matroska" in container.format.name else 0
    if found.last_duration and announced > found.end_of_all_streams + 0.5:
        raise UnreadableMedia(f"is a video that is cut off or damaged after {found.end_of_all_streams:.1f} s.")
    span = max(0, found.last - found.start)
    seconds = span + (found.last_duration or (span / (found.count - 1) if span and found.count > 1 else 1 / 25))
    width, height = Converter(stream).size(found.first_frame)
    return Media(
        type="video",
        width=width,
        height=height,
        seconds=seconds,
        fps=_usual_rate(found.times, stream) or found.count / seconds,
        start=found.start,
        last=found.start + span,
        sound=bool(sound_streams(container)),
        timecode=_timecode(container),
    )


def _usual_rate(times: list[float], stream: VideoStream) -> float | None:
    """A gap, as a cut without encoding leaves, lowers the average rate, but not the rate at which most frames come."""
    steps = np.diff(np.unique(times))
    if not len(steps):
        return None
    middle = np.sort(steps)[(len(steps) - 1) // 2]
    measured = float(1 / steps[np.abs(steps / middle - 1) < 0.3].mean())
    # Timestamps are often rounded to a millisecond, so the rate that the file states is more exact where it fits.
    stated = float(stream.guessed_rate or 0)
    return stated if abs(stated / measured - 1) < 0.01 else measured


def _timecode(container: InputContainer) -> str | None:
    found = (
        tags.get("timecode", "") for tags in (*(stream.metadata for stream in container.streams), container.metadata)
    )
    return next((text for text in found if re.fullmatch(r"([0-9]{2}[:;]){3}[0-9]{2,3}", text)), None)


def _survey(container: InputContainer, stream: VideoStream) -> _Survey:
    found, cut_short, by_count = _Survey(), False, stores_no_display_times(container)
    for packet in packets(container):
        unit, stamp = float(packet.time_base or 0), packet.dts if by_count or packet.pts is None else packet.pts
        time, duration = (stamp or 0) * unit, max(0, packet.duration or 0) * unit
        found.end_of_all_streams = max(found.end_of_all_streams, time + duration)
        if packet.stream is not stream:
            continue
        found.first_frame = found.first_frame or next(iter(stream.decode(packet)), None)
        if packet.size and stamp is not None and not packet.is_discard:
            found.start = found.start if found.count else time
            found.count, cut_short = found.count + 1, packet.is_corrupt
            if found.count <= FRAMES_FOR_RATE:
                found.times.append(time)
            if time > found.last:
                found.last, found.last_duration = time, duration
            elif container.format.name in ("mpegts", "mpeg") and time < found.last - 1:
                raise UnreadableMedia("is a video whose timestamps start again part-way. Export it as one clip.")
    if cut_short:
        raise UnreadableMedia(_CUT_OFF)
    # A clip that was cut without re-encoding may begin with packets that are never shown.
    if found.first_frame and found.first_frame.pts is not None and not by_count:
        found.start = float(found.first_frame.pts * (stream.time_base or 1))
    return found


def _ends_abruptly(file: BinaryIO, head: bytes, size: int) -> bool:
    """Tells whether a GIF lacks its final semicolon, or an MPEG transport stream ends inside a 188-byte packet."""
    if head.startswith(b"GIF8"):
        file.seek(max(0, size - 16))
        return not file.read().rstrip(b"\0\r\n").endswith(b";")
    return head[::188] == b"GGG" and size % 188 > 0


def _announced_size(head: bytes) -> int:
    """Returns the size in bytes that a Matroska, WebM, AVI or WAV header announces, or 0 if it is unknown.

    Files in these formats play without an error however much of them is missing, so we check their size.
    """
    if head.startswith(b"RIFF") and head[8:12] in (b"AVI ", b"WAVE"):
        size = int.from_bytes(head[4:8], "little")
        # A program that writes to a pipe cannot know the size, and announces the largest that it can.
        is_unknown = size == 2**32 - 1 or (head[8:12] == b"WAVE" and size >= 2**31 - 2**16)
        return 0 if is_unknown else size + 8
    at = head.find(b"\x18\x53\x80\x67") + 4
    if not head.startswith(_MATROSKA) or not 4 <= at < len(head) or not head[at]:
        return 0
    # Matroska stores the size as a number of variable length, whose leading zero bits give that length. A number of all
    # ones means that the size is unknown, as it is in a browser's recording.
    length = 9 - head[at].bit_length()
    unknown = 2 ** (7 * length) - 1
    size = int.from_bytes(head[at : at + length]) & unknown
    return 0 if size == unknown else at + length + size
