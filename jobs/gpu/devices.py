"""Chooses the device, and measures its memory."""

import gc

import torch

from jobs.gpu.weights import host_memory

# A model may use this share of the memory. The rest is for the driver, the allocator's fragments and a desktop.
USABLE_SHARE = 0.92


def pick_device(name: str | None) -> torch.device:
    if name is None:
        name = "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else "cpu"
    return torch.device(name)


def usable_memory(device: torch.device) -> int:
    """Counts from the device's total memory, and not from what is free now.

    This figure decides whether the VAE tiles, and tiling changes the frames, so equal workers must get the same one.
    """
    if device.type == "cuda":
        return int(USABLE_SHARE * torch.cuda.get_device_properties(device).total_memory)
    return int(USABLE_SHARE * (torch.mps.recommended_max_memory() if device.type == "mps" else host_memory()))


def free_memory(device: torch.device) -> int:
    """Frees what can be freed, and returns the bytes that are still allocated on the device."""
    gc.collect()
    if device.type == "cuda":
        torch.cuda.empty_cache()
        return torch.cuda.memory_allocated(device)
    if device.type == "mps":
        torch.mps.empty_cache()
        return torch.mps.current_allocated_memory()
    return 0
