"""Chooses how much of a model stays on the device."""

from collections.abc import Mapping, Sequence
from typing import Any, get_args

import torch
from diffusers.hooks import apply_group_offloading

from jobs.gpu.families.family import transformers_of
from jobs.settings import Placement

# From the fastest to the most frugal.
LADDER: tuple[Placement, ...] = get_args(Placement)


def ladder_for(device: torch.device, memory: int, sizes: Mapping[str, int], working: int) -> Sequence[Placement]:
    """The placements worth trying, the best first."""
    if device.type != "cuda":
        return LADDER[:1]  # The device's memory is the host's, so offloading frees nothing.
    if sum(sizes.values()) + working <= memory:
        return LADDER
    return LADDER[1:] if max(sizes.values()) + working <= memory else LADDER[2:]


def room_to_decode(placement: Placement, memory: int, sizes: Mapping[str, int]) -> int:
    return memory - (sum(sizes.values()) if placement == "resident" else sizes["vae"])


def place(pipelines: Sequence[Any], placement: Placement, device: torch.device) -> None:
    """The pipelines share their modules."""
    first = pipelines[0]
    if placement == "resident":
        first.to(device)
    elif placement == "model_offload":
        # Each pipeline must know: it is the one that offloads the VAE at the end of its call.
        for pipeline in pipelines:
            pipeline.enable_model_cpu_offload(device=device)
    else:
        for transformer in transformers_of(first):
            apply_group_offloading(transformer, device, offload_type="block_level", num_blocks_per_group=1)
        # T5's blocks are nested, so at block level it would move as one piece.
        apply_group_offloading(first.text_encoder, device, offload_type="leaf_level")
        first.vae.to(device)
