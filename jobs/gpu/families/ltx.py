"""LTX-Video, from 0.9.5 on. Each segment is conditioned on the last frames of the one before."""

from functools import partial
from pathlib import Path
from typing import Any

import torch
from diffusers import LTXConditionPipeline
from diffusers.loaders.single_file_utils import convert_ltx_transformer_checkpoint_to_diffusers
from diffusers.pipelines.ltx.pipeline_ltx_condition import LTXVideoCondition, linear_quadratic_schedule

from jobs.gpu.families.family import AfterStep, Decoded, Given, Latents, Text, leading_frames
from jobs.gpu.families.stock import Call, WithStockSteps
from jobs.gpu.frames import run_decoder, to_pipeline_input, to_vae_input
from jobs.gpu.soften import soften
from jobs.planning.video.plan import Segment

# The pipeline needs at least one step, even at a strength of 0. A step from this timestep changes nothing visible.
LOWEST_TIMESTEP = 0.03


class Ltx(WithStockSteps):
    embedding_names = ("prompt_embeds", "prompt_attention_mask")
    to_diffusers_names = staticmethod(convert_ltx_transformer_checkpoint_to_diffusers)

    def load(self, folder: Path, **options: Any) -> Any:
        # The folder's index may name another class, but only this one takes a video as its condition.
        return LTXConditionPipeline.from_pretrained(folder, **options)

    def condition(self, segment: Segment, given: Given, text: Text, generator: torch.Generator) -> Call:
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
        return Call(text, arguments, steps)

    def denoise(self, segment: Segment, conditions: Call, generator: torch.Generator, after_step: AfterStep) -> Latents:
        """Returns the latents as the decoder takes them."""
        vae, options, dtype = self.vae, segment.sampling.options, getattr(torch, self.model.dtype)
        video = super().denoise(segment, conditions, generator, after_step).video
        video = self.pipeline._denormalize_latents(video, vae.latents_mean, vae.latents_std, vae.config.scaling_factor)
        video = video.to(dtype)
        if vae.config.timestep_conditioning:
            # Such a decoder takes the last step itself, so it expects a little noise.
            noise = torch.randn(video.shape, generator=generator, dtype=dtype).to(video.device)
            share = torch.tensor(options.get("decode_noise_scale", options.get("decode_timestep", 0)), dtype=dtype)
            video = (1 - share) * video + share * noise
        return Latents(video)

    def decode(self, segment: Segment, latents: Latents) -> Decoded:
        return Decoded(run_decoder(self.vae, latents.video, segment.sampling.options.get("decode_timestep", 0)))

    def _encode(self, frames: torch.Tensor) -> torch.Tensor:
        pipeline, vae = self.pipeline, self.vae
        latents = vae.encode(to_vae_input(frames, self.device, vae.dtype)).latent_dist.mode()
        normalised: torch.Tensor = pipeline._normalize_latents(
            latents.float(), vae.latents_mean, vae.latents_std, vae.config.scaling_factor
        )
        return normalised
