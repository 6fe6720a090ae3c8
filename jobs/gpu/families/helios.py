"""Helios. It remembers 19 latent frames and the video's first, so chained segments equal one long call."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import torch
from diffusers import HeliosPipeline, HeliosPyramidPipeline

from jobs.gpu.families.family import AfterStep, Carry, Given, Latents, Text, last_frames
from jobs.gpu.families.stock import Call, WithStockSteps
from jobs.gpu.families.wan_parts import WithWanVae
from jobs.planning.video.plan import Segment

CHUNK_FRAMES = 33
HISTORY = 19
# The publisher adds noise in this range to frames that the model did not make itself.
NOISE = (0.111, 0.135)
STAGES = "pyramid_num_inference_steps_list"


class Helios(WithStockSteps, WithWanVae[Call]):
    is_cut_short = True

    def load(self, folder: Path, **options: Any) -> Any:
        if STAGES not in self.model.options:
            return HeliosPipeline.from_pretrained(folder, **options)
        pipeline = HeliosPyramidPipeline.from_pretrained(folder, is_distilled=self.model.distilled, **options)
        # At exactly 1/3 the noise's covariance is singular, and its Cholesky can fail.
        gamma = min(pipeline.scheduler.config.gamma, 0.3333)
        pipeline.scheduler = type(pipeline.scheduler).from_config(pipeline.scheduler.config, gamma=gamma)
        return pipeline

    def condition(self, segment: Segment, given: Given, text: Text, generator: torch.Generator) -> Call:
        carry, steps = given.carry, None
        arguments: dict[str, Any] = {**segment.sampling.options}
        if STAGES in arguments:
            amplified = arguments.pop("is_amplify_first_chunk", False) and segment.index == 0
            arguments |= {"num_inference_steps": None, "is_amplify_first_chunk": amplified}
            steps = sum(arguments[STAGES]) * (2 if amplified else 1)
        if carry is not None:
            if "frames" in carry:
                carry = self._remember(carry["frames"], generator)
            elif not segment.new_seed:
                generator.set_state(carry["generator"])
            arguments |= {
                "video_latents": carry["history"].to(self.device),
                "image_latents": carry["first"].to(self.device),
                "add_noise_to_video_latents": False,
                "add_noise_to_image_latents": False,
            }
        return Call(text, arguments, steps)

    def denoise(self, segment: Segment, conditions: Call, generator: torch.Generator, after_step: AfterStep) -> Latents:
        latents, given = super().denoise(segment, conditions, generator, after_step), conditions.arguments
        history = torch.cat([given.get("video_latents", latents.video[:, :, :0]), latents.video], dim=2)
        carry = {
            "history": history[:, :, -HISTORY:].cpu().contiguous(),
            "first": given.get("image_latents", latents.video[:, :, :1]).cpu().contiguous(),
            "generator": generator.get_state(),
        }
        return replace(latents, carry=carry)

    def _remember(self, frames: torch.Tensor, generator: torch.Generator) -> Carry:
        """Turns an image or a video into the model's memory. The pipeline can too, but does not return the result."""
        if len(frames) == 1:
            history = self.encode_frames(last_frames(frames, CHUNK_FRAMES))[:, :, -1:]
        else:
            frames = last_frames(frames, max(1, len(frames) // CHUNK_FRAMES) * CHUNK_FRAMES)
            history = torch.cat([self.encode_frames(chunk) for chunk in frames.split(CHUNK_FRAMES)], dim=2)[
                :, :, -HISTORY:
            ]
        return {"first": _noised(self.encode_frames(frames[:1]), generator), "history": _noised(history, generator)}


def _noised(latents: torch.Tensor, generator: torch.Generator) -> torch.Tensor:
    share = torch.empty((1, 1, latents.shape[2], 1, 1)).uniform_(*NOISE, generator=generator)
    return latents.lerp(torch.randn(latents.shape, generator=generator), share)
