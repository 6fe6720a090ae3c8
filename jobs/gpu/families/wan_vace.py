"""Wan VACE. It takes a video and a mask: black frames of the mask are kept, and white ones are rendered."""

from pathlib import Path
from typing import Any

import torch
from diffusers import WanVACEPipeline
from PIL import Image

from jobs.gpu.families.family import Call, Given, leading_frames
from jobs.gpu.families.wan_parts import WithWanVae, set_scheduler
from jobs.planning.plan import Segment

# VACE reads a frame of this colour as "there is no control signal here".
GREY = (128, 128, 128)


class WanVace(WithWanVae):
    def load(self, folder: Path, **options: Any) -> list[Any]:
        return [WanVACEPipeline.from_pretrained(folder, **options)]

    def prepare(self, segment: Segment, given: Given, generator: torch.Generator) -> Call:
        set_scheduler(self.pipelines[0], segment)
        size = (segment.sampling.width, segment.sampling.height)
        kept = [] if given.carry is None else _images(leading_frames(segment, given.carry))
        count = segment.render_frames - len(kept)
        control = [Image.new("RGB", size, GREY)] * count if given.source is None else _images(given.source[len(kept) :])
        arguments = {
            **segment.sampling.options,
            "video": kept + control,
            "mask": [Image.new("L", size, "black")] * len(kept) + [Image.new("L", size, "white")] * count,
            "reference_images": None if given.references is None else _images(given.references),
        }
        return Call(self.pipelines[0], arguments)


def _images(frames: torch.Tensor) -> list[Image.Image]:
    return [Image.fromarray(frame.numpy()) for frame in frames]
