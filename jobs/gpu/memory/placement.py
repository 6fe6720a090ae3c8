"""Puts a model on its device, whole or a part at a time. `fit.py` chooses which."""

import torch
from diffusers.hooks import apply_group_offloading

from jobs.gpu.families.family import Family
from jobs.gpu.memory.host import host_memory
from jobs.settings import Placement


def place(family: Family, placement: Placement, device: torch.device) -> None:
    if placement == "resident":
        for pipeline in family.pipelines:
            pipeline.to(device)
        return
    if placement == "model_offload":
        # The pipelines share their modules, but each must be told, because it offloads the VAE when its call ends.
        for pipeline in family.pipelines:
            pipeline.enable_model_cpu_offload(device=device)
        return
    # A text encoder's blocks are nested, so at block level it would move as one piece.
    for text_encoder in family.modules(family.components.text_encoders):
        apply_group_offloading(text_encoder, device, offload_type="leaf_level")
    for codec in family.modules(family.components.codecs):
        codec.to(device)
    streaming = _streaming(family) if placement == "group_offload" and device.type == "cuda" else {}
    for transformer in family.transformers:
        if placement == "text_offload":
            transformer.to(device)
        else:
            apply_group_offloading(transformer, device, offload_type="block_level", num_blocks_per_group=1, **streaming)


def _streaming(family: Family) -> dict[str, bool]:
    """With these options, the next block is copied to the device while the current one runs.

    Such a copy needs pinned memory, and torch rounds each pinned tensor up to a power of two. So a host with little
    to spare pins each block only for its copy.
    """
    weights = sum(
        weight.nbytes for module in family.modules(family.components.modules) for weight in module.parameters()
    )
    # Pinned memory cannot be swapped out.
    is_tight = 2.5 * weights > host_memory(with_swap=False)
    return {"use_stream": True, "record_stream": True, "low_cpu_mem_usage": is_tight}
