"""Makes a film in this process, as the edit stage does."""

import io
from contextlib import closing

import av
import numpy as np
from PIL import Image

from jobs.media.encode import encode_segment
from jobs.media.film.loudness import Level, measure, settle
from jobs.media.film.pieces import PieceMaker
from jobs.media.join import join_segments, joining
from jobs.media.probe import probe
from jobs.media.sound import Sound
from jobs.media.subtitles import within
from jobs.planning.film.clips import Clip, NamedInput
from jobs.planning.film.plan import plan_film
from jobs.planning.film.request import FilmOptions
from jobs.planning.inputs import Input, Need
from jobs.stored import StoredObject
from tests.support.media import sound_file


def pictures(frames):
    return list(map(Image.fromarray, frames))


class CuttingRoom:
    def __init__(self, folder):
        self.folder, self.files = folder, {}

    def upload(self, data, need=None):
        self.files[key := str(len(self.files))] = data
        return Input(item=StoredObject(key, len(data), key), media=probe(io.BytesIO(data)), need=need)

    def named(self, data):
        return NamedInput(input=self.upload(data))

    def uploaded(self, data, **edit):
        return Clip(input=self.upload(data), **edit)

    def rendered(self, frames, fps=16, sound=None, **edit):
        """A clip as the assemble stage leaves it, with a key frame at the start of each segment of 8 frames."""
        segments = [encode_segment(frames[start : start + 8], fps) for start in range(0, len(frames), 8)]
        with av.open(io.BytesIO(sound_file(np.zeros(9) if sound is None else sound))) as source:
            join_segments(segments, fps, path := self.folder / "clip.mp4", None if sound is None else Sound(source, 0))
        given = self.upload(path.read_bytes(), Need(job_id="a job"))
        media = given.media.model_copy(update={"fps": fps, "seconds": len(frames) / fps})
        return Clip(input=given.model_copy(update={"media": media}), **edit)

    def film(self, clips, soundtrack=None, **options):
        files = {"soundtrack": self.named(soundtrack)} if soundtrack else {}
        self.plan = plan = plan_film(FilmOptions(**options), clips, files)
        target, pieces = self.folder / "film", [piece.rename(f"{piece}-{n}") for n, piece in enumerate(self.pieces(0))]

        def join(level):
            extras = {"sound_filters": level.filters, "cues": within(plan.cues, plan.seconds)}
            with joining(target, plan.fps, plan.format, with_sound=plan.has_sound, **extras) as film:
                for piece in pieces:
                    film.add_file(piece)
            return plan.has_sound and measure(target, lambda: None)

        self.warnings = settle(join, plan.loudness) if plan.has_sound else join(Level())
        return target.read_bytes()

    def pieces(self, first):
        inputs = self.plan.all_inputs

        def fetch(part, path):
            path.write_bytes(self.files[inputs[part].item.key])

        with closing(PieceMaker(self.plan, self.folder, fetch, lambda _: None)) as maker:
            for index in range(first, self.plan.segments_total):
                maker.make(index, piece := self.folder / "piece")
                assert len(list(self.folder.glob("input-*"))) <= 3 + 2 * bool(self.plan.voices)
                yield piece
