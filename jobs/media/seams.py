"""Makes one sound of the segments' sounds, without a click and without drift.

A model's sound ends up to 50 ms before its segment's picture does. The next segment has rendered that time too, in its
overlap. So each stored sound begins `LEAD` samples before its segment, and takes over from the last one there. Every
length is worked out from the frames' absolute times, so no rounding adds up.

`LEAD` is part of the objects' format version.
"""

import numpy as np

from jobs.catalog.traits import SOUND_RATE
from jobs.media.sound import Samples, silence
from jobs.planning.video.plan import Segment

LEAD = SOUND_RATE * 120 // 1000
CROSSFADE = SOUND_RATE * 60 // 1000
# A sound that ends before its picture fades out over this many samples, or it would end in a click.
FADE_OUT = SOUND_RATE * 5 // 1000


def sample_at(frame: int, fps: int) -> int:
    return frame * SOUND_RATE // fps


def sound_to_store(rendered: Samples, segment: Segment) -> Samples:
    """Cuts a segment's sound, which starts with its first rendered frame, to its lead and the frames that it keeps."""
    fps = segment.sampling.fps
    origin = sample_at(segment.start - segment.overlap, fps)
    begin, end = sample_at(segment.start, fps) - LEAD - origin, sample_at(segment.start + segment.frames, fps) - origin
    kept = rendered[:, max(0, begin) : end].copy()
    if (missing := end - max(0, begin) - kept.shape[1]) and kept.shape[1] >= FADE_OUT:
        kept[:, -FADE_OUT:] *= _rise(FADE_OUT)[::-1]
    return np.concatenate([silence(max(0, -begin)), kept, silence(missing)], axis=1)


class Stitcher:
    """Takes the stored sounds in order. It holds back the last `LEAD` samples, which the next sound may replace."""

    def __init__(self) -> None:
        self._held = silence(LEAD)
        # The first segment's lead lies before the video's start.
        self._to_drop = LEAD
        self._is_first = True

    def add(self, stored: Samples) -> Samples:
        """Returns the samples that are now final."""
        if not self._is_first:
            rise = _rise(CROSSFADE)
            blend = self._held[:, :CROSSFADE] * (1 - rise) + stored[:, :CROSSFADE] * rise
            stored = np.concatenate([blend, stored[:, CROSSFADE:]], axis=1)
        self._held, self._is_first = stored[:, -LEAD:], False
        return self._within_video(stored[:, :-LEAD])

    def finish(self) -> Samples:
        return self._within_video(self._held)

    def _within_video(self, samples: Samples) -> Samples:
        dropped = min(self._to_drop, samples.shape[1])
        self._to_drop -= dropped
        return samples[:, dropped:]


def _rise(count: int) -> Samples:
    return (np.sin(np.linspace(0, np.pi / 2, count)) ** 2).astype(np.float32)
