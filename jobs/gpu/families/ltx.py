"""LTX-Video, from 0.9.5 on. Each segment is conditioned on the last frames of the one before."""

from functools import partial
from pathlib import Path
from typing import Any

import torch
from diffusers import LTXConditionPipeline
from diffusers.loaders.single_file_utils import convert_ltx_transformer_checkpoint_to_diffusers
from diffusers.pipelines.ltx.pipeline_ltx_condition import LTXVideoCondition, linear_quadratic_schedule

from jobs.gpu.families.family import Call, Family, Given, leading_frames
from jobs.gpu.frames import to_pipeline_input, to_vae_input
from jobs.gpu.soften import soften
from jobs.planning.video.plan import Segment

# The pipeline needs at least one step, even at a strength of 0. A step from this timestep changes nothing visible.
LOWEST_TIMESTEP = 0.03


class Ltx(Family):
    embedding_names = (
        "prompt_embeds",
        "prompt_attention_mask",
        "negative_prompt_embeds",
        "negative_prompt_attention_mask",
    )

    to_diffusers_names = staticmethod(convert_ltx_transformer_checkpoint_to_diffusers)

    def load(self, folder: Path, **options: Any) -> list[Any]:
        # The folder's index may name another class, but only this one takes a video as its condition.
        return [LTXConditionPipeline.from_pretrained(folder, **options)]

    def prepare(self, segment: Segment, given: Given, generator: torch.Generator) -> Call:
        sampling, steps = segment.sampling, segment.sampling.num_inference_steps
        arguments: dict[str, Any] = {**sampling.options, "frame_rate": sampling.fps}
        if arguments.pop("even_timesteps", False):
            arguments["timesteps"] = [1000 * (steps - step) / steps for step in range(steps)]
        softened = partial(soften, sigma=arguments.pop("image_blur", 0), crf=arguments.pop("image_crf", 0))
        if given.carry is not None:
            leading = leading_frames(segment, given.carry)
            frames = list(to_pipeline_input(leading if segment.overlap else softened(leading)))
            arguments["conditions"] = [LTXVideoCondition(video=frames, frame_index=0)]
        if given.keyframe is not None:
            still = list(to_pipeline_input(softened(given.keyframe)))
            keyframe = LTXVideoCondition(video=still, frame_index=segment.last_kept)
            arguments["conditions"] = [*arguments.get("conditions", ()), keyframe]
        if given.source is not None and sampling.strength is not None:
            schedule = arguments.get("timesteps") or (1000 * linear_quadratic_schedule(steps)).tolist()
            # Our strength is the share of noise. The pipeline's is a share of the steps, where a half is 97% noise.
            first = max(1000 * sampling.strength, LOWEST_TIMESTEP)
            timesteps = [first, *(timestep for timestep in schedule if timestep < first - 1)]
            steps = len(timesteps)
            # The pipeline takes `latents` only with a `denoise_strength` below 1, and then skips the first timestep.
            arguments |= {"timesteps": [1000, *timesteps], "denoise_strength": 0.999}
            arguments["latents"] = self._encode(given.source)
        return Call(self.pipelines[0], arguments, steps)

    def _encode(self, frames: torch.Tensor) -> torch.Tensor:
        pipeline, vae = self.pipelines[0], self.pipelines[0].vae
        latents = vae.encode(to_vae_input(frames, pipeline._execution_device, vae.dtype)).latent_dist.mode()
        normalised: torch.Tensor = pipeline._normalize_latents(
            latents.float(), vae.latents_mean, vae.latents_std, vae.config.scaling_factor
        )
        return normalised
