"""Chooses how much of a model stays on the device."""

from collections.abc import Mapping, Sequence
from typing import get_args

import torch
from diffusers.hooks import apply_group_offloading

from jobs.catalog.traits import Components
from jobs.gpu.families.family import Family
from jobs.settings import Placement

# The placements are listed from the fastest to the one that needs the least memory on the device.
LADDER: tuple[Placement, ...] = get_args(Placement)


def ladder_for(device: torch.device, memory: int, sizes: Mapping[str, int], working: int) -> Sequence[Placement]:
    """The placements worth trying, the best first."""
    if device.type != "cuda":
        return LADDER[:1]  # The device's memory is the host's, so offloading frees nothing.
    if sum(sizes.values()) + working <= memory:
        return LADDER
    return LADDER[1:] if max(sizes.values()) + working <= memory else LADDER[2:]


def room_to_decode(placement: Placement, memory: int, sizes: Mapping[str, int], components: Components) -> int:
    """The device's memory that is left beside the weights that are on it during the decode."""
    on_device = components.names if placement == "resident" else components.codecs
    return memory - sum(sizes[name] for name in on_device)


def place(family: Family, placement: Placement, device: torch.device) -> None:
    if placement == "resident":
        for pipeline in family.pipelines:
            pipeline.to(device)
    elif placement == "model_offload":
        # The pipelines share their modules, but each must be told, because it offloads the VAE when its call ends.
        for pipeline in family.pipelines:
            pipeline.enable_model_cpu_offload(device=device)
    else:
        for transformer in family.transformers:
            apply_group_offloading(transformer, device, offload_type="block_level", num_blocks_per_group=1)
        # A text encoder's blocks are nested, so at block level it would move as one piece.
        for text_encoder in family.modules(family.components.text_encoders):
            apply_group_offloading(text_encoder, device, offload_type="leaf_level")
        for codec in family.modules(family.components.codecs):
            codec.to(device)
