"""Wan 2.2 T2V A14B. It takes no picture, so it renders only a video's first segment, and I2V A14B goes on."""

from pathlib import Path
from typing import Any

import torch
from diffusers import WanPipeline

from jobs.gpu.families.family import Call, Given
from jobs.gpu.families.wan_parts import WithTwoExperts, set_scheduler
from jobs.planning.video.plan import Segment


class WanT2vA14b(WithTwoExperts):
    def load(self, folder: Path, **options: Any) -> list[Any]:
        return [WanPipeline.from_pretrained(folder, **options)]

    def prepare(self, segment: Segment, given: Given, generator: torch.Generator) -> Call:
        assert given.carry is None  # The entry's successor renders any segment that has one.
        set_scheduler(self.pipelines[0], segment)
        return Call(self.pipelines[0], self.arguments_for_experts(segment))
