"""Gives a VAE the memory layout and the dtype that a recipe asks for."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import torch

from jobs.catalog.recipe import Recipe
from jobs.gpu.frames import run_decoder
from jobs.gpu.speed.trials import TOLERANCES, Trials, distance

_LAYOUTS = {4: torch.channels_last, 5: torch.channels_last_3d}


@torch.no_grad()
def tune_vae(vae: Any, recipe: Recipe, trials: Trials) -> Recipe:
    """The VAE must be on its device. Returns the recipe without the parts that do not work."""
    # The encoder keeps its dtype, because its errors would be handed on from segment to segment.
    decoding = [module for module in (vae.decoder, getattr(vae, "post_quant_conv", None)) if module]
    convolutions = [module for module in vae.modules() if isinstance(module, torch.nn.Conv2d | torch.nn.Conv3d)]
    for part, modules, change in (
        ("channels_last", convolutions, to_channels_last),
        ("bfloat16_decode", decoding, to_bfloat16),
    ):
        if getattr(recipe, part):
            before = {weight: weight.data for module in modules for weight in module.parameters()}
            attempt = partial(_change_and_compare, vae, before, change, _round_trip(vae, trials.device))
            if problem := trials.problem_with(part, attempt, TOLERANCES[part]):
                recipe = recipe.without({part: problem})
                for weight, data in before.items():
                    weight.data = data
    return recipe


def to_channels_last(weight: torch.Tensor) -> torch.Tensor:
    """A convolution takes the layout of its weight, and then need not transpose each picture there and back."""
    return weight.contiguous(memory_format=_LAYOUTS.get(weight.ndim, torch.contiguous_format))


def to_bfloat16(weight: torch.Tensor) -> torch.Tensor:
    return weight.bfloat16()


def _change_and_compare(
    vae: Any,
    weights: Iterable[torch.Tensor],
    change: Callable[[torch.Tensor], torch.Tensor],
    expected: tuple[torch.Tensor, ...],
) -> float:
    for weight in weights:
        weight.data = change(weight.data)
    found = _round_trip(vae, expected[0].device)
    return float(torch.tensor(list(map(distance, found, expected))).max())


def _round_trip(vae: Any, device: torch.device) -> tuple[torch.Tensor, torch.Tensor]:
    """Decodes random latents, and encodes a random clip of the same size."""
    # The LTX VAE draws from the global generator.
    torch.manual_seed(0)
    sides = (4, 4) if isinstance(vae.decoder.conv_in, torch.nn.Conv2d) else (2, 4, 4)
    latents = torch.randn((1, vae.config.get("z_dim") or vae.config.latent_channels, *sides))
    video = run_decoder(vae, latents.to(device))
    return video, vae.encode(torch.rand(video.shape).to(device, vae.dtype)).latent_dist.mode()
