"""Reads a file of subtitles, and writes a film's as SRT and as a track."""

import html
import itertools
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import BinaryIO

import av
import pysubs2
from av.container import OutputContainer

from jobs.errors import UnreadableMedia
from jobs.planning.film.plan import Cue
from jobs.planning.inputs import Media
from jobs.textfiles import NOT_TEXT, decoded

MAX_FILE_BYTES = 4 << 20
MAX_CUE_CHARACTERS = 1000
# A track shows one text at a time, so cues that overlap are shown together, but no more than this many.
MOST_SHOWN_AT_ONCE = 10
_TIMING = re.compile(r"\s*([0-9][0-9:.,]*:[0-9:.,]* *-+>|\S* *--> *[0-9]+:[0-9]+:[0-9])")
_STYLE = re.compile(r"</?[ibu]>", re.IGNORECASE)
_OTHER_MARKUP = re.compile(r"</?(font|c|v|lang|ruby|rt)\b[^<>]*>|<[0-9:.]+>|\{\\[^{}]*\}", re.IGNORECASE)


def looks_like_subtitles(head: bytes) -> bool:
    """Without its NULs, the ASCII in any of the encodings that we read is plain ASCII."""
    return bool(
        re.match(rb"[\xbb\xbf\xef\xfe\xff\s]*(WEBVTT|[0-9]*\s*[0-9]+:[0-9]+:[0-9]+[,.])", head.replace(b"\0", b""))
    )


def probe_subtitles(file: BinaryIO) -> Media:
    file.seek(0)
    cues = read_cues(file.read(MAX_FILE_BYTES + 1))
    seconds, last = max(cue.end for cue in cues), max(cue.start for cue in cues)
    return Media(type="subtitles", width=0, height=0, seconds=seconds, last=last)


def read_cues(data: bytes) -> list[Cue]:
    if len(data) > MAX_FILE_BYTES:
        raise UnreadableMedia(f"has subtitles of more than {MAX_FILE_BYTES} bytes.", "input_too_large")
    try:
        text = re.sub(r"\r\r?\n|\r", "\n", decoded(data)[0].replace("\ufeff", ""))
    except UnicodeError:
        raise UnreadableMedia(NOT_TEXT) from None
    format_ = "vtt" if text.lstrip().startswith("WEBVTT") else "srt"
    _check_timings(text, pysubs2.formats.get_format_class(format_).TIMESTAMP)  # type: ignore[attr-defined]
    events = pysubs2.SSAFile.from_string(_protected(text), format_, keep_html_tags=True)
    cues = []
    for number, event in enumerate(events, start=1):
        # In WebVTT an empty line ends a cue, and notes or the next one's name may follow.
        lines = event.text.partition("\\N\\N")[0] if format_ == "vtt" else event.text
        if len(lines) > 4 * MAX_CUE_CHARACTERS:
            raise UnreadableMedia(f"has subtitles of which number {number} is too long.", "input_too_large")
        if event.end < event.start:
            raise UnreadableMedia(f"has subtitles of which number {number} ends before it starts.")
        styled = _OTHER_MARKUP.sub("", _restored(lines.replace("\\N", "\n")))
        plain, styled = (html.unescape(each) if format_ == "vtt" else each for each in (_STYLE.sub("", styled), styled))
        cues += [Cue(event.start / 1000, event.end / 1000, plain.strip(), styled)] if plain.strip() else []
    if not cues:
        raise UnreadableMedia("has no subtitles with times and a text.")
    return cues


def within(cues: Iterable[Cue], seconds: float) -> list[Cue]:
    """Returns what a film of this length shows of them, in order."""
    shown = (replace(cue, end=min(cue.end, seconds)) for cue in cues)
    return sorted((cue for cue in shown if _in_ms(cue.start) < _in_ms(cue.end)), key=lambda cue: cue.start)


def as_srt(cues: Iterable[Cue]) -> bytes:
    subtitles = pysubs2.SSAFile()
    for cue in cues:
        # SRT cannot quote, so an empty line or a line of times within a text would start another cue.
        text = re.sub(r"(?<=[0-9]):(?=[0-9]+:[0-9]+[,.][0-9])", ":\u2060", _lines_of(cue.styled or cue.text))
        subtitles.append(pysubs2.SSAEvent(start=_in_ms(cue.start), end=_in_ms(cue.end), text=_protected(text)))
    return _restored(subtitles.to_string("srt", keep_ssa_tags=True)).encode()


def write_track(output: OutputContainer, cues: Sequence[Cue]) -> None:
    """The file must have all its other tracks already, and the cues must be in order."""
    stream, unit, look = output.add_stream("mov_text"), Fraction(1, 1000), pysubs2.SSAFile()
    look.styles["Default"].fontsize = 16
    stream.codec_context.subtitle_header = look.to_string("ass").encode()
    stream.time_base = unit
    coming, shown = list(cues)[::-1], list[Cue]()
    for start, end in itertools.pairwise(sorted({_in_ms(time) for cue in cues for time in (cue.start, cue.end)})):
        shown = [cue for cue in shown if _in_ms(cue.end) > start]
        while coming and _in_ms(coming[-1].start) <= start:
            shown = [*shown, coming.pop()][-MOST_SHOWN_AT_ONCE:]
        if text := "\n".join(_lines_of(cue.text) for cue in shown).encode()[:65_535].decode(errors="ignore").encode():
            # We make the packet ourselves, because FFmpeg's encoder would take braces and backslashes for markup.
            packet = av.Packet(len(text).to_bytes(2) + text)
            packet.stream, packet.time_base = stream, unit
            packet.pts, packet.dts, packet.duration = start, start, end - start
            output.mux(packet)


def _check_timings(text: str, timestamp: re.Pattern[str]) -> None:
    """pysubs2 would silently take a damaged line of times for a part of the subtitle before it."""
    for number, line in enumerate(text.split("\n"), start=1):
        if "\0" in line or (_TIMING.match(line[:100]) and len(timestamp.findall(line)) != 2):
            raise UnreadableMedia(f"has subtitles that are damaged in line {number}.")


def _lines_of(text: str) -> str:
    return "\n".join(line for line in text.splitlines() if line.strip())


def _protected(text: str) -> str:
    """Hides backslashes from pysubs2, which would take them for markup. No text of ours holds NUL."""
    return text.replace("\\", "\0")


def _restored(text: str) -> str:
    return text.replace("\0", "\\")


def _in_ms(seconds: float) -> int:
    return round(1000 * seconds)
