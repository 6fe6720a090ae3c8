"""Wan 2.2 TI2V. The first segment is text to video, and each later one is image to video from the last frame."""

from pathlib import Path
from typing import Any

import torch
from diffusers import WanImageToVideoPipeline, WanPipeline

from jobs.gpu.families.family import Call, Given, leading_frames
from jobs.gpu.families.wan_parts import WithWanVae, set_scheduler
from jobs.gpu.frames import to_pipeline_input
from jobs.planning.video.plan import Segment


class Wan(WithWanVae):
    def load(self, folder: Path, **options: Any) -> list[Any]:
        from_text = WanPipeline.from_pretrained(folder, expand_timesteps=True, **options)
        # We do not use `from_pipe`, because it would cast the shared modules to float32.
        return [from_text, WanImageToVideoPipeline(**from_text.components, expand_timesteps=True)]

    def prepare(self, segment: Segment, given: Given, generator: torch.Generator) -> Call:
        pipeline = self.pipelines[given.carry is not None]
        set_scheduler(pipeline, segment)
        arguments: dict[str, Any] = {**segment.sampling.options}
        if given.carry is not None:
            arguments["image"] = to_pipeline_input(leading_frames(segment, given.carry))
        return Call(pipeline, arguments)
