"""Keeps the weights of a block's linear layers in 8 bits, with a scale for each row.

A layer stores only the bytes, so offload moves it like any other. Torchao's tensor is put around them for each call.
"""

from collections.abc import Sequence
from functools import partial
from typing import Any

import torch

from jobs.gpu.speed.trials import distance
from jobs.gpu.weights.overlays import is_quantised, set_expansion

# A row of zeros would otherwise get a scale of zero, and become NaN.
_LEAST_PEAK = 1e-12
# A card multiplies 8-bit matrices only if their sides are multiples of this.
_GRID = 16


def rounding_error(weight: torch.Tensor) -> float:
    return distance(_expanded(*_rounded(weight), weight.dtype), weight)


def quantise(blocks: Sequence[Any], device: torch.device, home: torch.device) -> None:
    """The work is done on `device`, and the weights are left on `home`. One that is quantised already stays so."""
    for layer in (module for block in blocks for module in block.modules()):
        if isinstance(layer, torch.nn.Linear) and not is_quantised(layer, "weight"):
            weight = layer._parameters["weight"]
            assert weight is not None
            data, scale = _rounded(weight.to(device))
            known: dict[str, Any] = {"scale": scale, "dtype": weight.dtype}
            for_matmul = None if any(side % _GRID for side in weight.shape) else partial(_for_matmul, **known)
            set_expansion(layer, "weight", weight.shape, partial(_expanded, **known), for_matmul)
            layer._parameters["weight"] = torch.nn.Parameter(data.to(home), requires_grad=False)


def _rounded(weight: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    # Torchao is imported late, because most recipes do without it.
    from torchao.quantization import Float8Tensor

    rounded = Float8Tensor.from_hp(weight, hp_value_lb=_LEAST_PEAK)
    return rounded.qdata.view(torch.uint8), rounded.scale


def _expanded(data: torch.Tensor, scale: torch.Tensor, dtype: torch.dtype) -> torch.Tensor:
    return data.view(torch.float8_e4m3fn).float().mul_(scale.to(data.device)).to(dtype)


def _for_matmul(data: torch.Tensor, scale: torch.Tensor, dtype: torch.dtype) -> torch.Tensor:
    """A linear layer with this weight rounds each token to 8 bits too, and multiplies in 8 bits."""
    from torchao.float8.inference import Float8MMConfig
    from torchao.quantization import Float8Tensor
    from torchao.quantization.quantize_.workflows import QuantizeTensorToFloat8Kwargs

    weight: torch.Tensor = Float8Tensor(
        data.view(torch.float8_e4m3fn),
        scale,
        block_size=[1, data.shape[1]],
        mm_config=Float8MMConfig(use_fast_accum=True),
        act_quant_kwargs=QuantizeTensorToFloat8Kwargs(hp_value_lb=_LEAST_PEAK),
        dtype=dtype,
    )
    return weight
