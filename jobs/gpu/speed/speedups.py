"""Applies the catalog's settings for speed to a transformer. Each changes the frames, if only a little."""

from typing import Any

import torch
from diffusers import FirstBlockCacheConfig

from jobs.catalog.entries import Model

# Each size and each scale of a LoRA is compiled separately, so torch's own limit of 8 is too low.
MOST_COMPILED_VARIANTS = 256


def speed_up(transformer: Any, model: Model) -> None:
    if model.fp8:
        transformer.enable_layerwise_casting(torch.float8_e4m3fn, compute_dtype=getattr(torch, model.dtype))
    if model.attention:
        transformer.set_attention_backend(model.attention)
    if model.step_cache:
        transformer.enable_cache(FirstBlockCacheConfig(threshold=model.step_cache))
    if model.compile:
        # Without this, torch would silently run uncompiled once it reaches the limit.
        torch.compiler.config.fail_on_recompile_limit_hit = True
        # A kernel that serves many sizes, or that is chosen by timing, would make the frames depend on the worker's
        # earlier jobs.
        transformer.compile_repeated_blocks(
            dynamic=False, options={"deterministic": True}, recompile_limit=MOST_COMPILED_VARIANTS
        )
