"""Wan 2.2's steps, for the models that start from noise alone or hold their first latent to an image."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import torch
from diffusers import WanPipeline

from jobs.gpu.families.family import AfterStep, Given, Latents, Text, leading_frames
from jobs.gpu.families.wan_parts import WithWanVae, count_latents, scheduler_for
from jobs.planning.video.plan import Segment


@dataclass(frozen=True)
class WanConditions:
    text: Text
    # This takes the place of the first latent.
    first: torch.Tensor | None = None
    # The transformer gets these channels beside the latents.
    beside: torch.Tensor | None = None


class Wan(WithWanVae[WanConditions]):
    """T2V A14B. It takes no picture, so it renders only a video's first segment, and I2V A14B goes on."""

    # Whether each token has a timestep of its own, which is 0 for those of a given image.
    times_each_token = False

    def load(self, folder: Path, **options: Any) -> Any:
        return WanPipeline.from_pretrained(folder, **options)

    def condition(self, segment: Segment, given: Given, text: Text, generator: torch.Generator) -> WanConditions:
        return WanConditions(text)

    def denoise(
        self, segment: Segment, conditions: WanConditions, generator: torch.Generator, after_step: AfterStep
    ) -> Latents:
        sampling, device, scale = segment.sampling, self.device, self.vae.config.scale_factor_spatial
        shape = (1, self.vae.config.z_dim, count_latents(segment), sampling.height // scale, sampling.width // scale)
        latents = torch.randn(shape, generator=generator).to(device)
        first, beside = (None if each is None else each.to(device) for each in (conditions.first, conditions.beside))
        conditions = replace(conditions, first=first, beside=beside)
        scheduler = scheduler_for(sampling, self.pipeline.scheduler.config)
        scheduler.set_timesteps(sampling.num_inference_steps, device=device)
        boundary = self.pipeline.config.boundary_ratio if sampling.boundary_ratio is None else sampling.boundary_ratio
        # This is worked out at once, because each look at a timestep would wait for the card.
        is_late = (scheduler.timesteps < (boundary or 0) * scheduler.config.num_train_timesteps).tolist()
        for step, timestep in enumerate(scheduler.timesteps):
            expert = self.pipeline.transformer_2 if is_late[step] else self.pipeline.transformer
            own_scale = sampling.guidance_scale_2 if is_late[step] else None
            guidance = sampling.guidance_scale if own_scale is None else own_scale
            velocity = self._predict(expert, latents, timestep, conditions, guidance)
            (latents,) = scheduler.step(velocity, timestep, latents, return_dict=False)
            after_step(step + 1, len(is_late))
        return Latents(_with_first(latents, first))

    def _predict(
        self, expert: Any, latents: torch.Tensor, timestep: torch.Tensor, conditions: WanConditions, guidance: float
    ) -> torch.Tensor:
        dtype, shown = getattr(torch, self.model.dtype), _with_first(latents, conditions.first)
        shown = shown if conditions.beside is None else torch.cat([shown, conditions.beside], dim=1)
        if self.times_each_token:
            # A token is two latent pixels wide and high.
            timestep = torch.ones_like(latents[0, 0, :, ::2, ::2], dtype=torch.float32) * timestep
            timestep[: int(conditions.first is not None)] = 0
            timestep = timestep.flatten()
        inputs = {"hidden_states": shown.to(dtype), "timestep": timestep[None], "return_dict": False}

        def predict(context: str, embeddings: torch.Tensor) -> torch.Tensor:
            # A step cache keeps the two prompts apart by this name.
            with expert.cache_context(context):
                velocity: torch.Tensor = expert(**inputs, encoder_hidden_states=embeddings.to(dtype))[0]
            return velocity

        wanted = predict("cond", *conditions.text.prompt)
        if not conditions.text.negative:
            return wanted
        unwanted = predict("uncond", *conditions.text.negative)
        return unwanted + guidance * (wanted - unwanted)


class Wan5b(Wan):
    """TI2V 5B. The first segment is text to video, and each later one is image to video from the last frame."""

    times_each_token = True

    def condition(self, segment: Segment, given: Given, text: Text, generator: torch.Generator) -> WanConditions:
        if given.carry is None:
            return WanConditions(text)
        return WanConditions(text, first=self.encode_frames(leading_frames(segment, given.carry)))


def _with_first(latents: torch.Tensor, first: torch.Tensor | None) -> torch.Tensor:
    return latents if first is None else torch.cat([first, latents[:, :, 1:]], dim=2)
