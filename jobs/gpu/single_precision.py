"""Computes in float32 where a pipeline asks for float64, which Apple's GPUs lack."""

from collections.abc import Callable
from typing import Any

import torch
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_map


class SinglePrecision(TorchFunctionMode):
    """Helios' schedulers and LTX-2.5's position embeddings ask for it, in several places deep inside diffusers."""

    def __torch_function__(
        self, function: Callable[..., Any], types: Any, arguments: Any = (), options: Any = None
    ) -> Any:
        if function is torch.Tensor.double:
            function = torch.Tensor.float
        elif function is torch.Tensor.to and arguments[0].dtype == torch.float64:
            arguments = (arguments[0].float(), *arguments[1:])
        arguments, options = tree_map(
            lambda each: torch.float32 if each is torch.float64 else each, (arguments, options)
        )
        return function(*arguments, **options or {})
