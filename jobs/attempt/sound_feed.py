"""Gives each segment its part of an input's sound."""

import numpy as np
import torch
from av.container import InputContainer

from jobs.attempt.attempt import Attempt
from jobs.media.seams import sample_at
from jobs.media.sound import Sound, silence


class SoundFeed:
    """Always decodes from the file's start, because a seek is not exact in every format, and a resume must be."""

    def __init__(self, attempt: Attempt, container: InputContainer, start: float) -> None:
        """`start` is the timestamp in the file that belongs to frame 0."""
        self._attempt = attempt
        self._sound = Sound(container, start, between_pieces=attempt.show_life)
        # The window holds the samples from `_position` on, because each segment needs the end of the one before.
        # It begins with silence, for the overlap of a segment near the video's start.
        self._position = sample_at(-attempt.video_plan.overlap, attempt.video_plan.fps)
        self._window = silence(-self._position)

    def between(self, first_frame: int, end_frame: int) -> torch.Tensor:
        """Returns the sound of these frames, as (channel, sample). No call may start before the last one did."""
        begin, end = (sample_at(frame, self._attempt.video_plan.fps) for frame in (first_frame, end_frame))
        read_to = self._position + self._window.shape[1]
        self._sound.skip(max(0, begin - read_to))
        more = self._sound.read(max(0, end - max(begin, read_to))).clip(-1, 1)
        self._window = np.concatenate([self._window[:, begin - self._position :], more], axis=1)
        self._position = begin
        return torch.from_numpy(self._window[:, : end - begin].copy())
