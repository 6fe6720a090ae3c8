"""Wan's VAE, schedulers and names, which several families are built on."""

from pathlib import Path
from typing import Any

import torch
from diffusers import FlowMatchEulerDiscreteScheduler, UniPCMultistepScheduler
from diffusers.loaders.single_file_utils import convert_wan_transformer_to_diffusers

from jobs.catalog.entries import Model
from jobs.gpu.families.family import Family
from jobs.gpu.frames import to_vae_input
from jobs.planning.video.plan import Segment

# The VAE's first latent stands for one frame, and each other for this many.
FRAMES_PER_LATENT = 4


class WithWanVae(Family):
    to_diffusers_names = staticmethod(convert_wan_transformer_to_diffusers)

    def clean_up(self) -> None:
        self.pipelines[0].vae.clear_cache()
        super().clean_up()

    def encode_frames(self, frames: torch.Tensor) -> torch.Tensor:
        pipeline = self.pipelines[0]
        return self.encode_video(to_vae_input(frames, pipeline._execution_device, pipeline.vae.dtype))

    def encode_video(self, video: torch.Tensor) -> torch.Tensor:
        """Returns latents as the transformer takes them, on the host."""
        vae = self.pipelines[0].vae
        latents: torch.Tensor = vae.encode(video).latent_dist.mode()
        mean, std = (torch.tensor(vae.config[name]).view(1, -1, 1, 1, 1) for name in ("latents_mean", "latents_std"))
        return (latents.float().cpu() - mean) / std


class WithTwoExperts(WithWanVae):
    def __init__(self, model: Model, folder: Path) -> None:
        super().__init__(model, folder)
        self._published_boundary = self.pipelines[0].config.boundary_ratio

    def arguments_for_experts(self, segment: Segment) -> dict[str, Any]:
        """Also tells the pipeline where the second expert takes over, which its call has no argument for."""
        sampling = segment.sampling
        boundary = self._published_boundary if sampling.boundary_ratio is None else sampling.boundary_ratio
        self.pipelines[0].register_to_config(boundary_ratio=boundary)
        return {**sampling.options, "guidance_scale_2": sampling.guidance_scale_2}


class _Scheduler(UniPCMultistepScheduler):  # type: ignore[misc]
    def set_timesteps(self, *arguments: Any, **options: Any) -> None:
        super().set_timesteps(*arguments, **options)
        # With many steps or a high shift the first two timesteps round to one number. The image pipeline would
        # then start at the second, and run off the end.
        self.set_begin_index(0)


class _EvenEuler(FlowMatchEulerDiscreteScheduler):  # type: ignore[misc]
    def set_timesteps(self, steps: int, **options: Any) -> None:
        # The Lightning LoRAs were distilled on even steps before the shift. Diffusers' own last step is far lower.
        super().set_timesteps(sigmas=[1 - step / steps for step in range(steps)], **options)
        self.set_begin_index(0)


def set_scheduler(pipeline: Any, segment: Segment) -> None:
    sampling = segment.sampling
    # An earlier job may have replaced the scheduler by one of another kind, so the published settings are kept apart.
    published = vars(pipeline).setdefault("published_scheduler", pipeline.scheduler.config)
    if sampling.sampler == "euler":
        pipeline.scheduler = _EvenEuler(shift=sampling.flow_shift)
    else:
        pipeline.scheduler = _Scheduler.from_config(
            published, prediction_type="flow_prediction", use_flow_sigmas=True, flow_shift=sampling.flow_shift
        )
