"""Shares the tokens of a pass among the ranks.

A token needs the others only in attention, where diffusers' Ulysses trades the shares of the tokens for shares of the
heads. We do not use diffusers' own plans for where to split. Those of LTX miss a timestep for each token and the sound,
and that of Helios gathers all tokens three times in each block.
"""

from dataclasses import dataclass
from typing import Any

import torch
from diffusers import ContextParallelConfig, ParallelConfig
from torch import distributed
from torch.distributed.device_mesh import init_device_mesh
from torch.utils._pytree import tree_map_only

# For each class of block, these arguments may have an entry for each of the picture's tokens, along this dimension.
_TOKEN_DIMENSIONS = {
    "WanTransformerBlock": {"temb": -3, "rotary_emb": 1},
    "HeliosTransformerBlock": {"temb": -3, "rotary_emb": 1},
    "LTXVideoTransformerBlock": {"temb": 1, "image_rotary_emb": 1},
    "LTX2VideoTransformerBlock": {"temb": 1, "video_rotary_emb": -2, "ca_video_rotary_emb": -2},
}
# The keys of these layers are the picture's tokens. Every rank has all of the text and of the sound.
_ATTENDING_TO_THE_PICTURE = ("attn1", "video_to_audio_attn")


@dataclass(frozen=True)
class Share:
    """This rank's part of one pass."""

    tokens: torch.Tensor
    total: int
    # These replace the arguments that are the same for every block.
    inputs: dict[str, Any]
    attention: ParallelConfig

    def of_first_block(self, inputs: dict[str, Any]) -> dict[str, Any]:
        return inputs | {"hidden_states": inputs["hidden_states"].index_select(1, self.tokens)}

    def gathered(self, output: Any) -> Any:
        """Takes a block's output, which is the picture's tokens or a tuple that begins with them."""
        if isinstance(output, tuple):
            return self.gathered(output[0]), *output[1:]
        whole = output.new_zeros((len(output), self.total, output.shape[2])).index_copy_(1, self.tokens, output)
        # This sum is exact, because all ranks but one have a zero in each place.
        distributed.all_reduce(whole)
        return whole


class Split:
    def __init__(self, device: torch.device) -> None:
        """Every rank must make one at the same time."""
        self._rank, self._count = distributed.get_rank(), distributed.get_world_size()
        mesh = init_device_mesh(device.type, (1, self._count), mesh_dim_names=("ring", "ulysses"))
        # Shares of different sizes cost an exchange of those sizes in each layer.
        self._attention = {}
        for is_uneven in (False, True):
            ulysses = ContextParallelConfig(ulysses_degree=self._count, ulysses_anything=is_uneven)
            self._attention[is_uneven] = ParallelConfig(context_parallel_config=ulysses)
            self._attention[is_uneven].setup(self._rank, self._count, device, mesh=mesh)

    def share_of(self, block: Any, inputs: dict[str, Any]) -> Share | None:
        """Returns None if there are fewer tokens than ranks. Each rank then computes them all."""
        total = inputs["hidden_states"].shape[1]
        # Helios' tokens are its memory and then the new frames. It treats the two apart, so each rank gets of both.
        new = inputs.get("original_context_length") or total
        if new < self._count:
            return None
        parts = torch.arange(total, device=inputs["hidden_states"].device).split([total - new, new])
        own = [part.tensor_split(self._count)[self._rank] for part in parts]
        tokens = torch.cat(own)
        dimensions = _TOKEN_DIMENSIONS[type(block).__name__]
        shared = {name: _taken(inputs[name], dimension, tokens) for name, dimension in dimensions.items()}
        shared |= {"original_context_length": len(own[1])} if "original_context_length" in inputs else {}
        return Share(tokens, total, shared, self._attention[any(len(part) % self._count for part in parts)])


def set_parallel_attention(block: Any, share: Share | None) -> None:
    for name in _ATTENDING_TO_THE_PICTURE:
        if layer := getattr(block, name, None):
            layer.processor._parallel_config = share and share.attention


def _taken(value: Any, dimension: int, tokens: torch.Tensor) -> Any:
    """A tensor that has one entry for all tokens stays as it is."""
    return tree_map_only(
        torch.Tensor, lambda each: each if each.shape[dimension] == 1 else each.index_select(dimension, tokens), value
    )
