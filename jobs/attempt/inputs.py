"""A job's images, videos and sounds, as tensors at the size that is rendered."""

from collections.abc import Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, closing, nullcontext

import numpy as np
import torch
from PIL import Image

from jobs.attempt.attempt import Attempt
from jobs.attempt.fetch import fetched
from jobs.attempt.sound_feed import SoundFeed
from jobs.catalog.traits import TRAITS
from jobs.faults import fault_point
from jobs.gpu.families.family import Carry, Given
from jobs.logs import label_this_thread
from jobs.media.fit import Canvas, Pixels
from jobs.media.images import read_image
from jobs.media.videos import frames_at, open_video
from jobs.planning.inputs import Input, InputRole


def start_carry(attempt: Attempt) -> Carry | None:
    """Returns the first segment's carry: the start image, or the last frames of the video to continue."""
    plan = attempt.video_plan
    if (start := plan.inputs.start) is None:
        return None
    with fetched(attempt, start, InputRole.START if plan.inputs.first(InputRole.START) else InputRole.KEYFRAME) as file:
        if start.media.type == "image":
            return {"frames": _as_tensor(_fitted(attempt, [read_image(file)]))}
        wanted = max(plan.overlap, TRAITS[plan.family].context_frames)
        count = max(1, min(wanted, round(start.media.seconds * plan.fps)))
        times = [start.media.last - back / plan.fps for back in reversed(range(count))]
        carry = {"frames": _as_tensor(_fitted(attempt, frames_at(file, start.media, times, plan.fps)))}
        if start.media.sound and plan.sampling.generate_sound:
            with open_video(file) as container:
                feed = SoundFeed(attempt, container, start.media.last + 1 / plan.fps - plan.overlap / plan.fps)
                carry["sound"] = feed.between(0, plan.overlap)
        return carry


class JobInputs:
    """Gives each segment what it is rendered from."""

    def __init__(self, attempt: Attempt) -> None:
        self._attempt = attempt
        self._references = _reference_images(attempt)
        with ExitStack() as opened:
            self._sound = None
            if sound := attempt.video_plan.inputs.first(InputRole.AUDIO):
                file = opened.enter_context(fetched(attempt, sound, InputRole.AUDIO))
                self._sound = SoundFeed(attempt, opened.enter_context(open_video(file)), sound.media.start)
            self._feed = opened.enter_context(closing(SourceFeed(attempt)))
            self._opened = opened.pop_all()

    def given(self, index: int, carry: Carry | None) -> Given:
        segment = self._attempt.video_plan.segment(index)
        first = segment.start - segment.overlap
        sound = self._sound.between(first, first + segment.render_frames) if self._sound else None
        return Given(carry, self._feed.take(index), self._references, _keyframe(self._attempt, index), sound)

    def close(self) -> None:
        self._opened.close()


def _keyframe(attempt: Attempt, segment: int) -> torch.Tensor | None:
    plan = attempt.video_plan
    if (image := plan.keyframe_of(segment)) is None:
        return None
    with (
        attempt.waiting(),
        fetched(
            attempt, image, InputRole.END if image == plan.inputs.first(InputRole.END) else InputRole.KEYFRAME
        ) as file,
    ):
        return _as_tensor(_fitted(attempt, [read_image(file)]))


def _reference_images(attempt: Attempt) -> torch.Tensor | None:
    images = []
    for reference in attempt.video_plan.inputs.with_role(InputRole.REFERENCE):
        with fetched(attempt, reference, InputRole.REFERENCE) as file:
            images.append(Canvas.of(attempt.video_plan).contain(read_image(file)))
    return _as_tensor(images) if images else None


class SourceFeed:
    """Decodes the source of a video-to-video job on a thread of its own, one segment ahead of the device."""

    def __init__(self, attempt: Attempt) -> None:
        self._attempt = attempt
        self._thread = ThreadPoolExecutor(1, "source", initializer=label_this_thread, initargs=(attempt.job.id,))
        source = attempt.video_plan.inputs.first(InputRole.SOURCE)
        self._segments = _source_segments(attempt, source) if source else None
        self._next: Future[torch.Tensor] | None = None

    def take(self, index: int) -> torch.Tensor | None:
        """Returns the source's frames for a segment. It must be called for each segment in turn."""
        if self._segments is None:
            return None
        current = self._next or self._thread.submit(next, self._segments)
        with nullcontext() if current.done() else self._attempt.waiting():
            frames = self._attempt.result_of(current)
        if index + 1 < self._attempt.video_plan.segments_total:
            self._next = self._thread.submit(next, self._segments)
        return frames

    def close(self) -> None:
        """This does not wait for the thread, because a decode stops by itself once the attempt is over."""
        if self._segments is not None:
            self._thread.submit(self._segments.close)
        self._next = None
        self._thread.shutdown(wait=False)


def _source_segments(attempt: Attempt, source: Input) -> Generator[torch.Tensor]:
    plan = attempt.video_plan
    first = plan.segment(attempt.job.segments_done)
    position = first.start - plan.overlap
    times = (source.media.start + frame / plan.fps for frame in range(position, plan.num_frames + plan.segment_frames))
    with (
        fetched(attempt, source, InputRole.SOURCE) as file,
        closing(frames_at(file, source.media, times, plan.fps)) as shown,
    ):
        frames = _fitted(attempt, shown)
        # The window keeps the frames from `position` on, because each segment needs the end of the one before.
        window: list[Pixels] = []
        for segment in map(plan.segment, range(first.index, plan.segments_total)):
            fault_point("source.segment", job=attempt.job.id, segment=segment.index)
            begin = segment.start - segment.overlap - position
            window += [next(frames) for _ in range(begin + segment.render_frames - len(window))]
            yield _as_tensor(window[begin : begin + segment.render_frames])
            passed = plan.start_of(segment.index + 1) - plan.overlap - position
            window, position = window[passed:], position + passed


def _fitted(attempt: Attempt, pictures: Iterable[Image.Image]) -> Generator[Pixels]:
    canvas = Canvas.of(attempt.video_plan)
    for picture in pictures:
        attempt.check()
        yield canvas.cover(picture)


def _as_tensor(frames: Iterable[Pixels]) -> torch.Tensor:
    return torch.from_numpy(np.stack(list(frames)))
