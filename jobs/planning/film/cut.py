"""Lays a film's clips end to end, and divides the result into the pieces that are made and committed one by one.

A stored film refers to its pieces by number, so how they are derived is part of the format of its plan.
"""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction

# A piece ends once it is this long. It bounds the work that a crash can cost.
PIECE_SECONDS = 30


@dataclass(frozen=True)
class Extent:
    """The part of a clip that the film shows, in frames at the film's rate."""

    first: int
    frames: int
    # This many of them overlap the clip before.
    fade_in: int
    # The picture of such a clip is probably copied, so it is not divided.
    is_copied: bool


@dataclass(frozen=True)
class Span:
    """A run of the film's frames that show one clip, or that fade from that clip into the next."""

    clip: int
    start: int
    frames: int
    fades: bool = False


class Cut:
    def __init__(self, extents: Sequence[Extent], fps: Fraction) -> None:
        self.extents = extents
        # This holds the frame of the film at which each clip comes in.
        self.clip_starts = [0]
        for extent, following in itertools.pairwise(extents):
            self.clip_starts.append(self.clip_starts[-1] + extent.frames - following.fade_in)
        self.num_frames = self.clip_starts[-1] + extents[-1].frames
        self.pieces: list[list[Span]] = []
        for span in self._spans(most := round(PIECE_SECONDS * fps)):
            if not self.pieces or span.start - self.pieces[-1][0].start >= most:
                self.pieces.append([])
            self.pieces[-1].append(span)

    def frame_in(self, clip: int, frame_of_film: int) -> int:
        return self.extents[clip].first + frame_of_film - self.clip_starts[clip]

    def _spans(self, most: int) -> Iterator[Span]:
        for clip, (extent, start) in enumerate(zip(self.extents, self.clip_starts, strict=True)):
            fade_out = self.extents[clip + 1].fade_in if clip + 1 < len(self.extents) else 0
            begin, end = start + extent.fade_in, start + extent.frames - fade_out
            step = max(1, end - begin) if extent.is_copied else most
            yield from (Span(clip, at, min(step, end - at)) for at in range(begin, end, step))
            if fade_out:
                yield Span(clip, end, fade_out, fades=True)
