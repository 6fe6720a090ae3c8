"""Lets a module work out one of its weights each time that it reads it.

This is how a quantised weight is expanded and a LoRA is added. The stored weight never changes, and never moves to
another place in the module. So taking a LoRA off is exact, and offload and fp8 need to know nothing about either.
"""

from collections.abc import Callable, Sequence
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
    # Each takes the weight in float32, and may change it in place.
    patches: tuple[Change, ...] = ()

    def apply(self, stored: torch.Tensor) -> torch.Tensor:
        weight = self.expand(stored) if self.expand else stored
        if not self.patches:
            return weight
        patched = weight.to(torch.float32, copy=True)
        for patch in self.patches:
            patched = patch(patched)
        return patched.to(weight.dtype)


def shapes_of(model: Any) -> dict[str, torch.Size]:
    """The shape of each of the model's weights as it is read, by its full name."""
    return {path: _overlay_of(model, path).shape for path, _ in model.named_parameters()}


def set_expansion(model: Any, path: str, shape: torch.Size, expand: Change) -> None:
    _set_overlay(model, path, Overlay(shape, expand))


def set_patches(model: Any, path: str, patches: Sequence[Change]) -> None:
    _set_overlay(model, path, replace(_overlay_of(model, path), patches=tuple(patches)))


def _overlay_of(model: Any, path: str) -> Overlay:
    owner, _, name = path.rpartition(".")
    module = model.get_submodule(owner)
    overlay: Overlay | None = vars(module).get("overlays", {}).get(name)
    return overlay or Overlay(module._parameters[name].shape)


def _set_overlay(model: Any, path: str, overlay: Overlay) -> None:
    owner, _, name = path.rpartition(".")
    module = model.get_submodule(owner)
    overlays = vars(module).get("overlays", {}) | {name: overlay}
    module.overlays = {name: each for name, each in overlays.items() if each.expand or each.patches}
    plain: type = getattr(module, "class_without_overlays", type(module))
    module.__class__ = _reading_through(plain, frozenset(module.overlays)) if module.overlays else plain


@cache
def _reading_through(plain: type, names: frozenset[str]) -> type:
    """Like layers share one such class, so that one compiled block serves them all.

    Torch's own `parametrize` makes a class for each layer, and every block would then be compiled separately.
    """

    def reader(name: str) -> property:
        return property(lambda module: module.overlays[name].apply(module._parameters[name]))

    members: dict[str, object] = {name: reader(name) for name in names}
    return type(plain.__name__, (plain,), members | {"class_without_overlays": plain})
