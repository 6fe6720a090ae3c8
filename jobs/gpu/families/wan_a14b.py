"""Wan 2.2 I2V A14B: one transformer for the noisy steps and one for the rest. Every segment starts from an image."""

from pathlib import Path
from typing import Any

import torch
from diffusers import WanImageToVideoPipeline

from jobs.gpu.families.family import Call, Given, leading_frames
from jobs.gpu.families.wan_parts import WithWanVae, set_scheduler
from jobs.gpu.frames import to_pipeline_input
from jobs.planning.plan import Segment


class WanA14b(WithWanVae):
    def load(self, folder: Path, **options: Any) -> list[Any]:
        return [WanImageToVideoPipeline.from_pretrained(folder, **options)]

    def prepare(self, segment: Segment, given: Given, generator: torch.Generator) -> Call:
        assert given.carry is not None  # The planner refuses a job without a start.
        set_scheduler(self.pipelines[0], segment)
        arguments = {
            **segment.sampling.options,
            "image": to_pipeline_input(leading_frames(segment, given.carry)),
            "guidance_scale_2": segment.sampling.guidance_scale_2,
        }
        return Call(self.pipelines[0], arguments)
