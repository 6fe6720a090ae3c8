"""Converts frames between a pipeline's floats and our 8-bit (frame, height, width, RGB)."""

from typing import Any

import torch

from jobs.errors import JobFailed


def run_decoder(vae: Any, latents: torch.Tensor, timestep: object = 0) -> torch.Tensor:
    """The decoder may have another dtype than the encoder. Only some decoders take the timestep."""
    latents = latents.to(next(vae.decoder.parameters()).dtype)
    timed = vae.config.get("timestep_conditioning")
    timesteps = [torch.tensor(timestep, dtype=latents.dtype).reshape(1).to(latents.device)] if timed else []
    video: torch.Tensor = vae.decode(latents, *timesteps, return_dict=False)[0]
    return video


def to_eight_bit(video: torch.Tensor) -> torch.Tensor:
    """Diffusers' `postprocess_video` needs twice the clip's size again, and hides NaN as black.

    The frames go to the host in one piece, because each copy and each look at a value waits for the card.
    """
    _batch, channels, count, height, width = video.shape
    frames = video.new_empty((count, height, width, channels), dtype=torch.uint8)
    for index, frame in enumerate(video[0].unbind(1)):
        frames[index] = frame.float().add(1).mul_(127.5).round_().clamp_(0, 255).to(torch.uint8).permute(1, 2, 0)
    if not torch.stack(video.aminmax()).isfinite().all():
        raise JobFailed(
            "invalid_output",
            "The model produced NaN instead of a picture. Try another seed, a lower guidance_scale, "
            "or a size that the model was trained for.",
        )
    return frames.cpu()


def to_pipeline_input(frames: torch.Tensor) -> torch.Tensor:
    """Returns (frame, RGB, height, width) in [0, 1]."""
    return frames.permute(0, 3, 1, 2).contiguous().float() / 255


def to_vae_input(frames: torch.Tensor, device: torch.device, dtype: torch.dtype) -> torch.Tensor:
    """Returns (1, RGB, frame, height, width) in [-1, 1]."""
    # A card divides by multiplying with the inverse, which may give another last bit than diffusers gets on the host.
    levels = torch.arange(256).div(127.5).sub(1).to(device, dtype)
    return levels[frames.to(device).permute(3, 0, 1, 2).contiguous().int()][None]
