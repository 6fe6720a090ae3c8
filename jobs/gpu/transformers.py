"""A loaded model's transformers on one device, with their LoRAs, their kernels and their placement."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import torch
from diffusers import FirstBlockCacheConfig

from jobs.catalog.entries import Model
from jobs.catalog.recipe import Recipe
from jobs.gpu.memory.placement import place_transformers
from jobs.gpu.ranks.group import agree
from jobs.gpu.ranks.split import Split
from jobs.gpu.speed import eight_bit
from jobs.gpu.speed.blocks import PARTS, BlockRunner, blocks_of
from jobs.gpu.speed.trials import TOLERANCES, Trials, distance
from jobs.gpu.weights.lora import LoraSlot
from jobs.gpu.weights.lora_files import Patch, Rename, combined
from jobs.planning.request import LoraChoice
from jobs.settings import Placement

HOST = torch.device("cpu")


class Transformers:
    def __init__(self, modules: dict[str, Any], rename: Rename, device: torch.device) -> None:
        """Until they are prepared, they run as they are."""
        self.modules, self.device = modules, device
        self.loras = LoraSlot(modules, rename)
        self.runner = BlockRunner(Recipe(), Trials("", device), None)
        self._home = device
        self._leave_device: Callable[[], None] = lambda: None
        # This gets the function that makes a pass and its inputs, and may answer without calling it.
        self.around_pass: Callable[[Callable[[], Any], dict[str, Any]], Any] = lambda compute, _: compute()
        # This must come before any of diffusers' hooks, because removing one of those drops all that came after it.
        for name, module in modules.items():
            module.forward = partial(self._forward, name, module.forward)

    @property
    def recipe(self) -> Recipe:
        return self.runner.recipe

    @property
    def stay_on_device(self) -> bool:
        return self._home == self.device

    @torch.no_grad()
    def prepare(
        self, model: Model, recipe: Recipe, placement: Placement, trials: Trials, split: Split | None = None
    ) -> None:
        """The LoRAs are merged before the weights are rounded to 8 bits, since they are too small to survive that."""
        blocks = {name: blocks_of(module.requires_grad_(False)) for name, module in self.modules.items()}
        home = self._home = self.device if placement in ("resident", "text_offload") else HOST
        recipe = self._without_failing_weights(recipe, trials, getattr(torch, model.dtype))
        self.loras.device = self.device if placement == "resident" else HOST
        self.loras.in_one_product = recipe.merged_loras
        self.loras.use_own(model)
        if recipe.merged_loras:
            self.loras.merge_own(self.device, home)
        self.runner = BlockRunner(recipe, replace(trials, agree=agree) if split else trials, split)
        for name, transformer in self.modules.items():
            if recipe.fp8:
                eight_bit.quantise(blocks[name], self.device, home)
            if recipe.parts.keys() & PARTS:
                self.runner.take_over(blocks[name])
            if recipe.step_cache:
                transformer.enable_cache(FirstBlockCacheConfig(threshold=recipe.step_cache))
        by_module = {self.modules[name]: blocks[name] for name in blocks}
        self._leave_device = place_transformers(by_module, placement, self.device)

    def use_own_loras(self, model: Model) -> None:
        self.loras.use_own(model)

    def use_chosen_loras(self, choices: Sequence[LoraChoice], offered_by: Model) -> None:
        self.loras.use_chosen(choices, offered_by)

    def end_self_test(self) -> None:
        self.runner.end_self_test()

    def compute(self, name: str, forward: Callable[..., Any], inputs: dict[str, Any]) -> Any:
        """Makes one pass through the transformer `name`."""
        return forward(**inputs)

    def end_steps(self) -> None:
        """Drops what a segment's steps have left, and makes room for its decode."""
        for transformer in self.modules.values() if self.recipe.step_cache else ():
            transformer._reset_stateful_cache()
        self._leave_device()

    def _forward(self, name: str, forward: Callable[..., Any], **inputs: Any) -> Any:
        return self.around_pass(partial(self.compute, name, forward, inputs), inputs)

    def _without_failing_weights(self, recipe: Recipe, trials: Trials, dtype: torch.dtype) -> Recipe:
        """These two parts cannot be undone, so they are tried on a weight of our own."""
        for part, error_of in (("merged_loras", _merging_error), ("fp8", eight_bit.rounding_error)):
            if getattr(recipe, part):
                weight = torch.randn((256, 256), generator=torch.Generator().manual_seed(0)).to(self.device, dtype)
                if problem := trials.problem_with(part, partial(error_of, weight), TOLERANCES[part]):
                    recipe = recipe.without({part: problem})
        return recipe


def _merging_error(weight: torch.Tensor) -> float:
    patches = [(Patch(down=weight[:8], up=weight[:, :8], gain=0.5), 0.7)]
    found, expected = (combined(patches, in_one_product=each)(weight) for each in (True, False))
    return distance(found, expected, weight)
