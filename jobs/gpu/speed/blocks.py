"""Runs a transformer's blocks by a recipe: split over devices, with its attention kernel, in 8 bits and compiled.

Only a block's own arithmetic is compiled. Its hooks, its offload and its LoRAs stay outside, so none of them makes it
compile again. Each new shape is first tried on one block, since a kernel may be wrong for some sizes only.
"""

import inspect
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import cache, partial
from typing import Any

import torch
from diffusers.models.attention_dispatch import AttentionBackendName
from torch.utils._pytree import tree_leaves, tree_map_only

from jobs.catalog.recipe import Recipe
from jobs.gpu.ranks.split import Share, Split, set_parallel_attention
from jobs.gpu.speed.trials import TOLERANCES, Trials, distance
from jobs.gpu.weights.overlays import has_patches, worked_out

# The parts are tried in this order, each on top of those before it.
PARTS = ("gpus", "attention", "fp8_matmul", "compile")
# Each shape is compiled separately, so torch's own limit of 8 is too low.
MOST_COMPILED_VARIANTS = 256

Inputs = dict[str, Any]


class BlockRunner:
    def __init__(self, recipe: Recipe, trials: Trials, split: Split | None) -> None:
        # The self-test takes the parts that fail out of this.
        self.recipe = recipe
        # This holds the reason for each other part that has failed on a shape of the current job.
        self.left_out_for_job: dict[str, str] = {}
        self.before_block: Callable[[], None] = lambda: None
        # This is entered around a trial, in which one block can take minutes.
        self.trying: Callable[[], AbstractContextManager[None]] = nullcontext
        self._trials, self._split = trials, split
        self._in_self_test = True
        self._by_shape: dict[str, Recipe] = {}
        self._split_pass: tuple[Recipe, Share] | None = None

    def take_over(self, blocks: Sequence[Any]) -> None:
        for block in blocks:
            block.forward = partial(self._forward, block, block is blocks[0], block is blocks[-1])

    def end_self_test(self) -> None:
        self._in_self_test, self._by_shape, self.left_out_for_job = False, {}, {}

    def _forward(self, block: Any, is_first: bool, is_last: bool, *positional: Any, **named: Any) -> Any:
        self.before_block()
        inputs = dict(zip(_parameters_of(block.__class__), positional, strict=False)) | named
        if is_first or self._split_pass is None:
            recipe, self._split_pass = self._recipe_for(block, inputs), None
            if not (share := self._share_of(block, inputs, recipe)):
                return _run(block, inputs, recipe, None)
            # From here to the last block, this rank holds only its share of the tokens.
            self._split_pass, inputs = (recipe, share), share.of_first_block(inputs)
        recipe, share = self._split_pass
        output = _run(block, inputs | share.inputs, recipe, share)
        return share.gathered(output) if is_last else output

    def _share_of(self, block: Any, inputs: Inputs, recipe: Recipe) -> Share | None:
        return self._split.share_of(block, inputs) if self._split and recipe.gpus > 1 else None

    def _recipe_for(self, block: Any, inputs: Inputs) -> Recipe:
        shapes = tree_map_only(torch.Tensor, lambda tensor: (*tensor.shape, tensor.dtype), inputs)
        case = repr((list(block._modules), shapes, self.recipe.fp8_matmul and has_patches(block)))
        if case not in self._by_shape:
            is_later_test = self._in_self_test and bool(self._by_shape)
            # No job has the self-test's shapes, so it is enough to compile one of them.
            wanted = self.recipe.model_copy(update={"compile": False}) if is_later_test else self.recipe
            with self.trying():
                self._by_shape[case] = self._tried(block, inputs, wanted, case)
            if self._in_self_test and not is_later_test:
                self.recipe = self._by_shape[case]
        recipe = self._by_shape[case]
        self.left_out_for_job |= {
            part: why for part, why in recipe.left_out.items() if part not in self.recipe.left_out
        }
        return recipe

    def _tried(self, block: Any, inputs: Inputs, recipe: Recipe, case: str) -> Recipe:
        expected = cache(partial(_run, block, inputs, Recipe(), None))
        for count, part in enumerate(PARTS, 1):
            while part in (parts := {name: value for name, value in recipe.parts.items() if name in PARTS[:count]}):
                attempt = partial(self._distance, block, inputs, Recipe(**parts), expected())
                name = parts[part] if part == "attention" else part
                tolerance = sum(TOLERANCES[each] for each in parts)
                if not (problem := self._trials.problem_with(name, attempt, tolerance, case)):
                    break
                recipe = recipe.without({name: problem})
        return recipe

    def _distance(self, block: Any, inputs: Inputs, recipe: Recipe, expected: Any) -> float:
        if recipe.attention:
            # This checks that the kernel is installed, or fetches it.
            _self_attention(block).set_attention_backend(recipe.attention)
        if share := self._share_of(block, inputs, recipe):
            found = share.gathered(_run(block, share.of_first_block(inputs) | share.inputs, recipe, share))
        else:
            found = _run(block, inputs, recipe, None)
        # A block adds to its inputs, and the first input of an output's shape is the one that it has added to.
        given = {each.shape: each for each in reversed(tree_leaves(inputs)) if isinstance(each, torch.Tensor)}
        pairs = zip(tree_leaves(found), tree_leaves(expected), strict=True)
        return float(torch.tensor([distance(one, other, given.get(other.shape)) for one, other in pairs]).max())


def blocks_of(transformer: Any) -> list[Any]:
    names = getattr(transformer, "_repeated_blocks", ())
    return [module for module in transformer.modules() if type(module).__name__ in names]


def _self_attention(block: Any) -> Any:
    """A block that attends to the picture and the text together has only one such layer."""
    return block.attn1 if hasattr(block, "attn1") else block.attn


def _run(block: Any, inputs: Inputs, recipe: Recipe, share: Share | None) -> Any:
    # Only self-attention gets the kernel. It is nearly all of the work, and the fast kernels refuse the text's mask.
    _self_attention(block).processor._attention_backend = recipe.attention and AttentionBackendName(recipe.attention)
    set_parallel_attention(block, share)
    # A LoRA's change is too small to survive another rounding to 8 bits.
    with worked_out(block, for_matmul=recipe.fp8_matmul and not has_patches(block)):
        return (compiled(block.__class__) if recipe.compile else block.__class__.forward)(block, **inputs)


@cache
def compiled(block_class: Any) -> Callable[..., Any]:
    # Without this, torch would silently run uncompiled once it reaches the limit.
    torch.compiler.config.fail_on_recompile_limit_hit = True
    torch.compiler.config.recompile_limit = MOST_COMPILED_VARIANTS
    # A kernel that serves many sizes, or that is chosen by timing, would make the frames depend on earlier jobs.
    return torch.compile(block_class.forward, dynamic=False, options={"deterministic": True})


@cache
def _parameters_of(block_class: Any) -> list[str]:
    return list(inspect.signature(block_class.forward).parameters)[1:]
