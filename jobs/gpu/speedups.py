"""The catalog's settings for speed, on diffusers' public API. Each changes the frames' last bits, or more."""

from typing import Any

import torch
from diffusers import FirstBlockCacheConfig

from jobs.catalog.entries import Model

# Each size, and each scale of a LoRA, is compiled for itself. Torch's own limit is 8.
MOST_COMPILED_VARIANTS = 256


def speed_up(transformer: Any, model: Model) -> None:
    if model.fp8:
        transformer.enable_layerwise_casting(torch.float8_e4m3fn, compute_dtype=getattr(torch, model.dtype))
    if model.attention:
        transformer.set_attention_backend(model.attention)
    if model.step_cache:
        transformer.enable_cache(FirstBlockCacheConfig(threshold=model.step_cache))
    if model.compile:
        torch.compiler.config.fail_on_recompile_limit_hit = True  # Or it would silently run uncompiled.
        # No kernel for many sizes, and none picked by timing: the frames would depend on the worker's past.
        transformer.compile_repeated_blocks(
            dynamic=False, options={"deterministic": True}, recompile_limit=MOST_COMPILED_VARIANTS
        )
