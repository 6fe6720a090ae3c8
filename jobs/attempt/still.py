"""Renders a still, and completes its job. That takes seconds, so it saves no checkpoint."""

import math
from dataclasses import replace

import numpy as np
import torch
from PIL import Image, PngImagePlugin

from jobs.attempt.attempt import Attempt
from jobs.attempt.fetch import fetched
from jobs.attempt.progress import ProgressMeter
from jobs.attempt.segment import SegmentObserver, record_speed
from jobs.attempt.stages.assemble import complete_with
from jobs.gpu.engine import Engine
from jobs.gpu.families.family import Carry, Given
from jobs.media.fit import Canvas
from jobs.media.images import read_image
from jobs.planning.inputs import InputRole
from jobs.planning.tags import tags_of
from jobs.runtime.disk import on_disk

# FLUX.2 reads no more than this of a reference.
MOST_REFERENCE_PIXELS = 1024 * 1024


def render_still(attempt: Attempt, engine: Engine) -> None:
    plan, meter = attempt.video_plan, ProgressMeter(attempt.job)
    segment, given = plan.segment(0), Given(_references(attempt, engine) or None)
    try:
        with attempt.usage.busy():
            frames = engine.render(segment, given, SegmentObserver(attempt, segment, None, meter)).frames
        attempt.warn(engine.warnings)
    finally:
        engine.forget_job()
    record_speed(attempt, meter.speed_to_report(segment))
    tags, path = PngImagePlugin.PngInfo(), attempt.flags.scratch_file(attempt.token)
    for name, text in tags_of(plan, with_prompt=attempt.services.settings.prompt_in_video).items():
        tags.add_itxt(name.title(), text)
    with attempt.waiting():
        with on_disk("worker"):
            # The device waits for this, and a higher level would take four times as long to save a tenth.
            Image.fromarray(Canvas.of(plan).crop(frames.numpy())[-1]).save(path, "PNG", pnginfo=tags, compress_level=1)
        attempt.progress = replace(attempt.progress, gpu_seconds=meter.gpu_seconds())
        complete_with(attempt, path)
    attempt.flags.note_commit()


def _references(attempt: Attempt, engine: Engine) -> Carry:
    """A model for stills gets each in its own shape. A video model starts from the last."""
    carry = {}
    for number, reference in enumerate(attempt.video_plan.inputs.with_role(InputRole.REFERENCE)):
        with fetched(attempt, reference, InputRole.REFERENCE) as file:
            picture = read_image(file)
        if engine.family.model.traits.only_stills:
            scale = min(1, math.sqrt(MOST_REFERENCE_PIXELS / math.prod(picture.size)))
            size = max(1, int(picture.width * scale)), max(1, int(picture.height * scale))
            carry[f"reference-{number}"] = np.array(picture.resize(size, Image.Resampling.LANCZOS))
        else:
            carry["frames"] = Canvas.of(attempt.video_plan).cover(picture)
    return {name: torch.from_numpy(pixels)[None] for name, pixels in carry.items()}
