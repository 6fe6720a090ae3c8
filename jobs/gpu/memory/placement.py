"""Puts a model on its device, whole or a part at a time. `fit.py` chooses which."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import nullcontext
from functools import partial
from itertools import chain, pairwise
from typing import Any

import torch
from diffusers.hooks import apply_group_offloading

from jobs.gpu.memory.host import host_memory
from jobs.settings import Placement


def place_text_encoders(text_encoders: Iterable[Any], placement: Placement, device: torch.device) -> None:
    for text_encoder in text_encoders:
        if placement == "resident":
            text_encoder.to(device)
        else:
            # A text encoder's blocks are nested, so at block level it would move as one piece.
            apply_group_offloading(text_encoder, device, offload_type="leaf_level")


def place_transformers(
    blocks: Mapping[Any, Sequence[Any]], placement: Placement, device: torch.device
) -> Callable[[], None]:
    """`blocks` has those of each transformer. Returns a function that takes what is offloaded off the device."""
    if placement == "model_offload":
        return Relay(blocks, device).leave_device
    streaming = _streaming(blocks) if placement == "group_offload" and device.type == "cuda" else {}
    for transformer in blocks:
        if placement == "group_offload":
            apply_group_offloading(transformer, device, offload_type="block_level", num_blocks_per_group=1, **streaming)
        else:
            transformer.to(device)
    return partial(_offload_groups, list(blocks) if placement == "group_offload" else [])


def _offload_groups(transformers: Iterable[Any]) -> None:
    """A pass that is stopped or replayed leaves the blocks behind that it has fetched ahead."""
    for module in (module for transformer in transformers for module in transformer.modules()):
        if hasattr(module, "_diffusers_hook") and (hook := module._diffusers_hook.get_hook("group_offloading")):
            hook.group.offload_()


class Relay:
    """Keeps one transformer at a time on the device.

    Each block is copied in while the one before it computes, so a change of experts leaves the device idle for one
    block's copy. The host keeps the weights, so nothing is ever copied back.
    """

    def __init__(self, blocks: Mapping[Any, Sequence[Any]], device: torch.device) -> None:
        self._device = device
        self._stream = torch.cuda.Stream(device) if device.type == "cuda" else None
        self._transformer: Any = None
        # For each block that is on the device, this has its weights and their data on the host.
        self._brought: dict[Any, list[tuple[torch.Tensor, torch.Tensor]]] = {}
        self._weights: dict[Any, list[torch.Tensor]] = {}
        for transformer, own in blocks.items():
            self._weights |= {block: _tensors_of(block) for block in own}
            in_blocks = {id(weight) for block in own for weight in self._weights[block]}
            self._weights[transformer] = [each for each in _tensors_of(transformer) if id(each) not in in_blocks]
            transformer.register_forward_pre_hook(self._change_to)
            for block in own:
                block.register_forward_pre_hook(self._bring)
            for block, following in pairwise(own):
                # A card has only queued the block's work when this hook runs.
                block.register_forward_hook(partial(self._bring, following))

    def leave_device(self) -> None:
        for weight, on_host in chain.from_iterable(self._brought.values()):
            weight.data = on_host
        self._brought, self._transformer = {}, None

    def _change_to(self, transformer: Any, _inputs: Any) -> None:
        if transformer is not self._transformer:
            self.leave_device()
            self._transformer = transformer
        self._bring(transformer)

    def _bring(self, module: Any, *_: Any) -> None:
        if module in self._brought:
            return
        brought = self._brought[module] = []
        for weight in self._weights[module]:
            # On a stream of its own, the copy does not wait for the work that is queued.
            with torch.cuda.stream(self._stream) if self._stream else nullcontext():
                copy = weight.data.to(self._device)
            if self._stream:
                copy.record_stream(torch.cuda.current_stream(self._device))
            brought.append((weight, weight.data))
            weight.data = copy


def _tensors_of(module: Any) -> list[torch.Tensor]:
    return [*module.parameters(), *module.buffers()]


def _streaming(transformers: Iterable[Any]) -> dict[str, bool]:
    """With these options, the next block is copied to the device while the current one runs.

    Such a copy needs pinned memory, and torch rounds each pinned tensor up to a power of two. So a host with little
    to spare beside the text encoder pins each block only for its copy.
    """
    weights = sum(weight.nbytes for transformer in transformers for weight in transformer.parameters())
    # Pinned memory cannot be swapped out.
    is_tight = 3.5 * weights > host_memory(with_swap=False)
    return {"use_stream": True, "record_stream": True, "low_cpu_mem_usage": is_tight}
