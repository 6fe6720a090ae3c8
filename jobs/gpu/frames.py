"""Converts frames between a pipeline's floats and our 8-bit (frame, height, width, RGB)."""

from typing import Any

import torch

from jobs.errors import JobFailed


def to_eight_bit(video: torch.Tensor, **_: Any) -> torch.Tensor:
    """Stands in for `postprocess_video`, which needs twice the clip's size again, and hides NaN as black."""
    _batch, channels, count, height, width = video.shape
    frames = torch.empty((count, height, width, channels), dtype=torch.uint8)
    for index, frame in enumerate(video[0].unbind(1)):
        if not frame.isfinite().all():
            raise JobFailed(
                "invalid_output",
                "The model produced NaN instead of a picture. Try another seed, a lower guidance_scale, "
                "or a size that the model was trained for.",
            )
        frames[index] = frame.float().add(1).mul_(127.5).round_().clamp_(0, 255).to(torch.uint8).permute(1, 2, 0)
    return frames


def to_pipeline_input(frames: torch.Tensor) -> torch.Tensor:
    """Returns (frame, RGB, height, width) in [0, 1]."""
    return frames.permute(0, 3, 1, 2).contiguous().float() / 255


def to_vae_input(frames: torch.Tensor, device: torch.device, dtype: torch.dtype) -> torch.Tensor:
    """Returns (1, RGB, frame, height, width) in [-1, 1]."""
    return frames.to(device).permute(3, 0, 1, 2).contiguous().float().div_(127.5).sub_(1).to(dtype)[None]
