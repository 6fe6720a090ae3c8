"""Wan VACE. It takes a video and a mask: black frames of the mask are kept, and white ones are rendered."""

from pathlib import Path
from typing import Any

import torch
from diffusers import WanVACEPipeline
from PIL import Image

from jobs.gpu.families.family import Given, Text, leading_frames
from jobs.gpu.families.stock import Call, WithStockSteps
from jobs.gpu.families.wan_parts import FRAMES_PER_LATENT, WithWanVae, scheduler_for
from jobs.planning.video.plan import Segment, round_up

# VACE reads a frame of this colour as "there is no control signal here".
GREY = (128, 128, 128)


class _Pipeline(WanVACEPipeline):  # type: ignore[misc]
    # These count from the end, because the masks of the reference images come first.
    kept_latents: tuple[int, ...] = ()

    def prepare_masks(self, *arguments: Any) -> Any:
        """The pipeline takes one frame's mask for each latent, and so would miss a lone frame that is kept."""
        masks = super().prepare_masks(*arguments)
        masks[:, :, list(self.kept_latents)] = 0
        return masks


class WanVace(WithStockSteps, WithWanVae[Call]):
    def load(self, folder: Path, **options: Any) -> Any:
        pipeline = _Pipeline.from_pretrained(folder, **options)
        # Each job replaces the scheduler, maybe by one of another kind.
        self._published_scheduler = pipeline.scheduler.config
        return pipeline

    def condition(self, segment: Segment, given: Given, text: Text, generator: torch.Generator) -> Call:
        self.pipeline.scheduler = scheduler_for(segment.sampling, self._published_scheduler)
        size = (segment.sampling.width, segment.sampling.height)
        kept = [] if given.carry is None else _images(leading_frames(segment, given.carry))
        count = segment.render_frames - len(kept)
        control = [Image.new("RGB", size, GREY)] * count if given.source is None else _images(given.source[len(kept) :])
        video = kept + control
        mask = [Image.new("L", size, "black")] * len(kept) + [Image.new("L", size, "white")] * count
        self.pipeline.kept_latents = ()
        if given.keyframe is not None:
            # The mask keeps or renders a latent as a whole, so a grey frame beside the keyframe would be kept too.
            last = round_up(segment.last_kept, FRAMES_PER_LATENT)
            held = slice(last + 1 - FRAMES_PER_LATENT, last + 1)
            video[held] = _images(given.keyframe) * FRAMES_PER_LATENT
            mask[held] = [Image.new("L", size, "black")] * FRAMES_PER_LATENT
            lone = (0, segment.last_kept) if kept else (segment.last_kept,)
            self.pipeline.kept_latents = tuple(
                -1 - (segment.render_frames - 1 - frame) // FRAMES_PER_LATENT for frame in lone
            )
        arguments = {
            **segment.sampling.options,
            "video": video,
            "mask": mask,
            "reference_images": None if given.references is None else _images(given.references),
        }
        return Call(text, arguments)


def _images(frames: torch.Tensor) -> list[Image.Image]:
    return [Image.fromarray(frame.numpy()) for frame in frames]
