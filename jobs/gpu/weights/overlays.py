"""Lets a module work out one of its weights each time that it reads it.

This is how a quantised weight is expanded and a job's LoRA is added. The stored weight does not change, and never moves
to another place in the module. So taking a LoRA off is exact, and offload needs to know nothing about either.
"""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import torch

Change = Callable[[torch.Tensor], torch.Tensor]


@dataclass(frozen=True)
class Overlay:
    # This is the shape of the weight as it is read, which differs from that of quantised bytes.
    shape: torch.Size
    expand: Change | None = None
    # This adds the LoRAs, and leaves the weight that it is given as it is.
    patch: Change | None = None
    # This takes the place of `expand` where the layer is to compute in the weight's 8 bits.
    for_matmul: Change | None = None

    def apply(self, stored: torch.Tensor) -> torch.Tensor:
        weight = self.expand(stored) if self.expand else stored
        return self.patch(weight) if self.patch else weight


def shapes_of(model: Any) -> dict[str, torch.Size]:
    """The shape of each of the model's weights as it is read, by its full name."""
    return {path: _overlay_of(model, path).shape for path, _ in model.named_parameters()}


def is_quantised(model: Any, path: str) -> bool:
    return _overlay_of(model, path).expand is not None


def has_patches(model: Any) -> bool:
    return any(each.patch for module in model.modules() for each in vars(module).get("overlays", {}).values())


def set_expansion(model: Any, path: str, shape: torch.Size, expand: Change, for_matmul: Change | None = None) -> None:
    _set_overlay(model, path, replace(_overlay_of(model, path), shape=shape, expand=expand, for_matmul=for_matmul))


def set_patch(model: Any, path: str, patch: Change | None) -> None:
    _set_overlay(model, path, replace(_overlay_of(model, path), patch=patch))


def merge_patch(model: Any, path: str, device: torch.device, home: torch.device) -> None:
    """Makes a weight's patch part of it for good. The work is done on `device`, and the weight is left on `home`."""
    overlay = _overlay_of(model, path)
    set_patch(model, path, None)
    weight = model.get_parameter(path)
    weight.data = overlay.apply(weight.data.to(device)).to(home)


@contextmanager
def worked_out(block: Any, *, for_matmul: bool) -> Iterator[None]:
    """Within this, the block has ordinary weights, so that the compiler sees the same block whatever lies over it."""
    with ExitStack() as undo:
        for module in block.modules():
            if overlays := vars(module).get("overlays"):
                undo.callback(module._parameters.update, dict(module._parameters))
                undo.callback(setattr, module, "__class__", type(module))
                for name, overlay in overlays.items():
                    read = overlay.for_matmul if for_matmul and overlay.for_matmul else overlay.apply
                    module._parameters[name] = torch.nn.Parameter(read(module._parameters[name]), requires_grad=False)
                module.__class__ = module.class_without_overlays
        yield


def _overlay_of(model: Any, path: str) -> Overlay:
    owner, _, name = path.rpartition(".")
    module = model.get_submodule(owner)
    overlay: Overlay | None = vars(module).get("overlays", {}).get(name)
    return overlay or Overlay(module._parameters[name].shape)


def _set_overlay(model: Any, path: str, overlay: Overlay) -> None:
    owner, _, name = path.rpartition(".")
    module = model.get_submodule(owner)
    overlays = vars(module).get("overlays", {}) | {name: overlay}
    module.overlays = {name: each for name, each in overlays.items() if each.expand or each.patch}
    plain: type = getattr(module, "class_without_overlays", type(module))
    module.__class__ = _reading_through(plain, frozenset(module.overlays)) if module.overlays else plain


@cache
def _reading_through(plain: type, names: frozenset[str]) -> type:
    """Like layers share one such class. Torch's own `parametrize` would move the stored weight to another name."""

    def reader(name: str) -> property:
        return property(lambda module: module.overlays[name].apply(module._parameters[name]))

    members: dict[str, object] = {name: reader(name) for name in names}
    return type(plain.__name__, (plain,), members | {"class_without_overlays": plain})
