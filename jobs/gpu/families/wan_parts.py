"""Wan's VAE, schedulers and names, which several families are built on."""

from typing import Any

import torch
from diffusers import FlowMatchEulerDiscreteScheduler, UniPCMultistepScheduler
from diffusers.loaders.single_file_utils import convert_wan_transformer_to_diffusers

from jobs.gpu.families.family import Conditions, Decoded, Family, Latents
from jobs.gpu.frames import run_decoder, to_vae_input
from jobs.planning.video.plan import Sampling, Segment

# The VAE's first latent stands for one frame, and each other for this many.
FRAMES_PER_LATENT = 4


class WithWanVae(Family[Conditions]):
    to_diffusers_names = staticmethod(convert_wan_transformer_to_diffusers)

    def decode(self, segment: Segment, latents: Latents) -> Decoded:
        # VACE's reference images come before the clip.
        video = latents.video[:, :, -count_latents(segment) :].to(self.device, self.vae.dtype).contiguous()
        mean, inverse_spread = self._statistics(video)
        return Decoded(run_decoder(self.vae, video / inverse_spread + mean))

    def clean_up(self) -> None:
        self.vae.clear_cache()

    def encode_frames(self, frames: torch.Tensor) -> torch.Tensor:
        return self.encode_video(to_vae_input(frames, self.device, self.vae.dtype))

    def encode_video(self, video: torch.Tensor) -> torch.Tensor:
        """Returns latents as the transformer takes them, on the host."""
        latents: torch.Tensor = self.vae.encode(video).latent_dist.mode().float().cpu().contiguous()
        mean, inverse_spread = self._statistics(latents)
        return (latents - mean) * inverse_spread

    def _statistics(self, like: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """Diffusers works with the inverse of the spread, and the last bit depends on that."""
        config = self.vae.config
        mean, spread = (
            torch.tensor(config[name]).view(1, -1, 1, 1, 1).to(like) for name in ("latents_mean", "latents_std")
        )
        return mean, 1 / spread


def count_latents(segment: Segment) -> int:
    return (segment.render_frames - 1) // FRAMES_PER_LATENT + 1


class _Scheduler(UniPCMultistepScheduler):  # type: ignore[misc]
    def set_timesteps(self, *arguments: Any, **options: Any) -> None:
        super().set_timesteps(*arguments, **options)
        # With many steps or a high shift the first two timesteps round to one number. The scheduler would then start
        # at the second, and run off the end.
        self.set_begin_index(0)


class _EvenEuler(FlowMatchEulerDiscreteScheduler):  # type: ignore[misc]
    def set_timesteps(self, steps: int, **options: Any) -> None:
        # The Lightning LoRAs were distilled on even steps before the shift. Diffusers' own last step is far lower.
        super().set_timesteps(sigmas=[1 - step / steps for step in range(steps)], **options)
        self.set_begin_index(0)


def scheduler_for(sampling: Sampling, published: Any) -> Any:
    """`published` is the configuration of the model's own scheduler."""
    if sampling.sampler == "euler":
        return _EvenEuler(shift=sampling.flow_shift)
    return _Scheduler.from_config(
        published, prediction_type="flow_prediction", use_flow_sigmas=True, flow_shift=sampling.flow_shift
    )
