"""Says what a user's file holds, or why it cannot be used. Goes by the content, never by the name."""

import math
import os
from typing import BinaryIO

from av.container import InputContainer

from jobs.errors import UnreadableMedia
from jobs.inputs import Media
from jobs.media.images import is_still_image, read_image
from jobs.media.sound import sound_stream
from jobs.media.videos import Converter, open_video, video_stream

_PLAYLISTS = (b"#EXTM3U", b"ffconcat", b"[playlist]", b"<MPD", b"<playlist", b"<ASX", b"v=0")
_MATROSKA = b"\x1a\x45\xdf\xa3"
# Marks near the start of a file that we would read if it were whole.
_SIGNATURES = (b"ftyp", b"moov", b"mdat", b"RIFF", b"\x89PNG", b"\xff\xd8\xff", b"GIF8", b"II*\0", b"MM\0*", _MATROSKA)
_CUT_OFF = "is cut off: it ends before the data that it announces. Was the copy or the upload interrupted?"


def probe(file: BinaryIO) -> Media:
    size = file.seek(0, os.SEEK_END)
    file.seek(0)
    head = file.read(512)
    if not size:
        raise UnreadableMedia("is empty.")
    if b"\0" not in head and any(mark in head for mark in _PLAYLISTS):
        raise UnreadableMedia("is a playlist, which only points at other files. Send the video itself.")
    if is_still_image(file):
        image = read_image(file)
        return Media(type="image", width=image.width, height=image.height)
    if _announced_size(head) > size:
        raise UnreadableMedia(_CUT_OFF)
    opened = False
    try:
        with open_video(file) as container:
            opened = True
            return _probe_video(container, size)
    except UnreadableMedia as error:
        if opened:
            raise
        if any(mark in head[:12] for mark in _SIGNATURES):
            raise UnreadableMedia("is cut off or damaged, or holds no picture: its header cannot be read.") from error
        formats = "JPEG, PNG, WebP, HEIC, AVIF, GIF, TIFF, BMP, MP4, MOV, WebM, MKV or AVI"
        raise UnreadableMedia(f"is no image or video. It must be {formats}.") from error


def _probe_video(container: InputContainer, size: int) -> Media:
    """Reads every packet, but decodes one frame. A header's length is often absent, or counts the sound too."""
    stream = video_stream(container)
    if len(stream.index_entries) and stream.index_entries[-1].pos + stream.index_entries[-1].size > size:
        raise UnreadableMedia(_CUT_OFF)
    first, last, last_duration, count, cut_short = None, -math.inf, 0, 0, False
    end_of_all = 0.0
    for packet in container.demux():
        end_of_all = max(end_of_all, float(((packet.pts or 0) + (packet.duration or 0)) * (packet.time_base or 0)))
        if packet.stream is not stream:
            continue
        if first is None:
            first = next(iter(stream.decode(packet)), None)
        stamp = packet.dts if packet.pts is None else packet.pts
        if packet.size and stamp is not None and not packet.is_discard:
            count, cut_short = count + 1, packet.is_corrupt
            if stamp > last:
                last, last_duration = stamp, packet.duration or 0
    if cut_short:
        raise UnreadableMedia(_CUT_OFF)
    if first is None or not count:
        raise UnreadableMedia("is a video with no frame that can be decoded.")
    # Matroska's reader takes damage for the end of the file.
    if "matroska" in container.format.name and last_duration and (container.duration or 0) / 1e6 > end_of_all + 0.5:
        raise UnreadableMedia(f"is a video that is cut off or damaged after {end_of_all:.1f} s.")
    unit = float(stream.time_base or 1)
    start = (first.pts if first.pts is not None else stream.start_time or 0) * unit
    span = max(0, last * unit - start)
    seconds = span + (last_duration * unit or (span / (count - 1) if span and count > 1 else 1 / 25))
    width, height = Converter(stream).picture(first).size
    return Media(
        type="video",
        width=width,
        height=height,
        seconds=seconds,
        fps=count / seconds,
        start=start,
        last=start + span,
        sound=sound_stream(container) is not None,
    )


def _announced_size(head: bytes) -> int:
    """Of a Matroska, WebM or AVI file, which plays without complaint however much of it is missing. Else 0."""
    if head.startswith(b"RIFF") and head[8:12] == b"AVI ":
        size = int.from_bytes(head[4:8], "little")
        return 0 if size == 2**32 - 1 else size + 8
    at = head.find(b"\x18\x53\x80\x67") + 4
    if not head.startswith(_MATROSKA) or not 4 <= at < len(head) or not head[at]:
        return 0
    # Leading zeros give the number's length. All ones means unknown, as in a browser's recording.
    length = 9 - head[at].bit_length()
    unknown = 2 ** (7 * length) - 1
    size = int.from_bytes(head[at : at + length]) & unknown
    return 0 if size == unknown else at + length + size
