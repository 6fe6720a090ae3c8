"""Files of subtitles as people save them, and texts that look like markup."""

import io

import numpy as np
import pysubs2
import pytest

from jobs.errors import UnreadableMedia
from jobs.media.probe import probe
from jobs.media.subtitles import as_srt, read_cues
from jobs.planning.film.plan import Cue
from tests.support.clips import numbered, subtitles_in
from tests.support.cutting_room import CuttingRoom
from tests.support.media import sound_file

SRT = (
    "1\n00:00:01,000 --> 00:00:02,500\nÜber den Fluß,\n<i>süße</i> Grüße\n\n"
    "2\n00:00:03,000 --> 00:00:04,000\n{lacht} 1984\n"
)
VTT = (
    "WEBVTT\n\nSTYLE\n::cue { color: red }\n\none\n00:01.000 --> 00:02.500 align:start\n<v Erzähler>Über den Fluß,\n"
    "<i>süße</i> Grüße\n\nNOTE a remark\n\ntwo\n00:00:03.000 --> 00:00:04.000\n{lacht}&#32;1984\n"
)
FILES = {
    "clean": SRT.encode(),
    "Windows": SRT.replace("\n", "\r\n").encode("cp1252"),
    "a byte order mark and empty lines": f"\n\n{SRT}\n\n".encode("utf-8-sig"),
    "UTF-16": SRT.encode("utf-16"),
    "old Mac lines": SRT.replace("\n", "\r").encode(),
    "points, and no numbers": SRT.replace(",0", ".0").replace(",5", ".5").replace("\n2\n", "\n")[2:].encode(),
    "placed and coloured": SRT.replace("Über", r'{\an8}<font color="red">Über</font>').encode(),
    "WebVTT": VTT.encode(),
}


@pytest.mark.parametrize("name", FILES)
def test_every_form_of_a_file_gives_the_same_subtitles(name):
    assert (probe(io.BytesIO(FILES[name])).type, probe(io.BytesIO(FILES[name])).seconds) == ("subtitles", 4)
    assert as_srt(cues := read_cues(FILES[name])).decode() == SRT + "\n"
    assert cues[0].text == "Über den Fluß,\nsüße Grüße"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (SRT.replace("00:00:04,000", "00:00"), "damaged in line 7"),
        (SRT.replace("00:00:03,000", "00:0x:03,000"), "damaged in line 7"),
        (SRT[: SRT.index("04,000")], "damaged in line 7"),
        (SRT.replace("00:00:02,500", "00:00:00,500"), "number 1 ends before it starts"),
        ("WEBVTT\n", "no subtitles"),
        (SRT + "a" * 5000, "number 2 is too long"),
        (SRT * 50_000, "more than 4194304 bytes"),
    ],
    ids=range(7),
)
def test_a_damaged_file_is_refused(text, message):
    with pytest.raises(UnreadableMedia, match=message):
        probe(io.BytesIO(text.encode()))


TEXTS = [r"C:\new\Names {\p1}", "{laughs} a <b> & c --> d", "五 🎬\nzwei", "42"]


def test_a_users_text_stays_text(tmp_path):
    room = CuttingRoom(tmp_path)
    film = room.film([room.rendered(numbered(0, 8), subtitle=text) for text in TEXTS])
    assert subtitles_in(film) == [(number / 2, (number + 1) / 2, text) for number, text in enumerate(TEXTS)]
    assert [block.split("\n", 2)[2] for block in as_srt(room.plan.cues).decode().strip().split("\n\n")] == TEXTS


def test_a_text_cannot_start_another_subtitle():
    srt = as_srt([Cue(0, 1, "one\n\n2\n00:00:05,000 --> 00:00:06,000\ntwo")]).decode()
    assert (len(pysubs2.SSAFile.from_string(srt)), srt.count("\n\n")) == (1, 1)


def test_subtitles_that_overlap_are_shown_together(tmp_path):
    room = CuttingRoom(tmp_path)
    spoken = room.rendered(numbered(0, 16), subtitle="a", voice=room.named(sound_file(np.zeros(72_000))))
    film = room.film([spoken, room.rendered(numbered(0, 16), subtitle="b")], format="mov")
    assert subtitles_in(film) == [(0, 1, "a"), (1, 1.5, "a\nb"), (1.5, 2, "b")]
