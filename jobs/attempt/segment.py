"""Renders one segment, and hands it to the writer."""

import dataclasses
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial

from jobs.attempt.aside import DecodesAside
from jobs.attempt.attempt import Attempt
from jobs.attempt.checkpoints import Checkpoints
from jobs.attempt.progress import ProgressMeter
from jobs.attempt.writer import Writer
from jobs.errors import JobFailed, ServiceError, Stopped, StopReason
from jobs.faults import fault_point
from jobs.gpu.engine import Engine, Rendered
from jobs.gpu.families.family import Carry, Given
from jobs.gpu.hooks import Observer, Outputs
from jobs.ledger.fleet import speeds
from jobs.ledger.jobs import transitions
from jobs.media.encode import encode_segment, encode_thumbnail
from jobs.media.fit import Canvas
from jobs.media.seams import sound_to_store
from jobs.planning.video.plan import Segment
from jobs.storage.tensors import tensor_chunks
from jobs.stored import Kind


def render_segment(
    attempt: Attempt,
    engine: Engine,
    writer: Writer,
    aside: DecodesAside,
    meter: ProgressMeter,
    segment: Segment,
    given: Given,
    before_decode: Callable[[], None],
) -> Carry:
    """Returns the carry for the next segment. `before_decode` is called after the last step."""
    fingerprint = partial(engine.fingerprint, segment, given)
    checkpoints = Checkpoints(attempt, writer, segment.index, fingerprint, enabled=engine.can_replay)
    observer = SegmentObserver(attempt, segment, checkpoints, meter, before_decode)
    is_last = segment.index + 1 == attempt.video_plan.segments_total
    try:
        with attempt.usage.busy():
            latents = engine.denoise(segment, given, observer)
            attempt.warn(engine.warnings)
            if latents.carry and not is_last and engine.can_decode_aside(segment):
                carry, result = latents.carry, aside.later(engine, segment, given, latents)
            else:
                aside.wait_until_done()
                rendered = engine.decode(segment, given, latents, observer)
                carry, result = rendered.carry, lambda: rendered
    except Stopped as stop:
        if stop.reason == StopReason.YIELD:
            checkpoints.save()
        raise
    checkpoints.let_go()
    attempt.progress = dataclasses.replace(attempt.progress, gpu_seconds=meter.gpu_seconds())
    writer.submit(partial(_write_segment, attempt, segment, result, meter.speed_to_report(segment)))
    return carry


def _write_segment(attempt: Attempt, segment: Segment, result: Callable[[], Rendered], speed: float | None) -> None:
    """Writes the objects first and their rows last, so that a row never names an object that is not there."""
    plan, index, rendered = attempt.video_plan, segment.index, result()
    fault_point("segment.write", job=attempt.job.id, segment=index, frames=rendered.frames)
    pixels = Canvas.of(plan).crop(rendered.frames[segment.overlap : segment.overlap + segment.frames].numpy())
    sound = None if rendered.sound is None else sound_to_store(rendered.sound.numpy(), segment)
    video = encode_segment(pixels, plan.fps, sound)
    stored = {
        Kind.SEGMENT: attempt.upload(Kind.SEGMENT, (index,), lambda: [video]),
        Kind.CARRY: attempt.upload(Kind.CARRY, (index,), lambda: tensor_chunks(rendered.carry)),
    }
    if index == 0:
        stored[Kind.THUMBNAIL] = attempt.upload(
            Kind.THUMBNAIL, (), lambda: [encode_thumbnail(pixels[len(pixels) // 2])]
        )
    fault_point("segment.uploaded", job=attempt.job.id, segment=index)
    attempt.fenced(
        lambda: transitions.commit_segment(attempt.services.db, attempt.token, index, stored, attempt.progress)
    )
    attempt.flags.note_commit()
    record_speed(attempt, speed)


def record_speed(attempt: Attempt, speed: float | None) -> None:
    if speed:
        with suppress(ServiceError):
            speeds.record_speed(attempt.services.db, attempt.video_plan.model, speed, attempt.job.worker)


class SegmentObserver(Observer):
    def __init__(
        self,
        attempt: Attempt,
        segment: Segment,
        checkpoints: Checkpoints | None,
        meter: ProgressMeter,
        before_decode: Callable[[], None] = lambda: None,
    ) -> None:
        self._before_decode = before_decode
        self._attempt = attempt
        self._segment = segment
        self._checkpoints = checkpoints
        self._meter = meter
        self._steps_done = 0
        self._computing = False
        self._step_began: float | None = None

    def before_block(self, part: str) -> None:
        self._fault_point("block", part=part)
        self._attempt.show_life()
        if self._checkpoints:
            self._checkpoints.save_if_due()
        if part == "transformer" and self._step_began is None:
            self._check_time_limit()
            self._step_began = time.monotonic()

    def after_step(self, steps_done: int, steps: int) -> None:
        self._steps_done = steps_done
        if self._step_began is not None:  # A replayed step runs no block.
            self._attempt.usage.add_step(self._attempt.video_plan.model, time.monotonic() - self._step_began)
            self._step_began = None
        self._attempt.progress = self._meter.after_step(self._segment, steps_done, steps, computed=self._computing)
        if steps_done == steps:
            self._before_decode()

    def recall(self) -> Outputs | None:
        return self._checkpoints.recall() if self._checkpoints else None

    def record(self, outputs: Outputs) -> None:
        self._fault_point("computed", output=outputs[0])
        self._computing = True
        if self._checkpoints:
            self._checkpoints.record(outputs)

    @contextmanager
    def compiling(self) -> Iterator[None]:
        with self._attempt.doing("compiling"):
            fault_point("compiling", job=self._attempt.job.id)
            yield

    def _check_time_limit(self) -> None:
        """This is asked only before a step, so a segment whose steps are all done is still decoded and kept."""
        if (limit := self._attempt.video_plan.max_gpu_seconds) and self._attempt.progress.gpu_seconds > limit:
            advice = "Its finished segments are kept, and a retry goes on from them."
            raise JobFailed("time_limit", f"The job has used its `max_gpu_seconds` of {limit:g}. {advice}")

    def _fault_point(self, point: str, **context: object) -> None:
        fault_point(point, job=self._attempt.job.id, segment=self._segment.index, step=self._steps_done, **context)
