"""Runs an entry at its real size, with every large module on torch's `meta` device, where tensors have only shapes.

The engine and the pipeline run on the host as usual, because they need values, such as timesteps. Each large module
gets its inputs as shapes, and returns zeros of the shape that it has worked out.
"""

import math
import weakref
from collections import defaultdict
from contextlib import contextmanager, nullcontext
from functools import partial
from unittest import mock

import torch
from diffusers import DiffusionPipeline
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map_only

from jobs.catalog.traits import Capability
from jobs.gpu.engine import Engine
from jobs.gpu.families import import_family
from jobs.gpu.families.family import Given
from jobs.gpu.hooks import Observer
from jobs.gpu.memory.fit import Volume, choose_tiles
from jobs.gpu.memory.tiling import tile_when_needed
from jobs.gpu.transformers import Transformers
from tests.support.engines import noise, plan_for, start_of
from tests.support.full_size import empty_components

CPU = torch.device("cpu")


class _Counting(TorchDispatchMode):
    """Counts the bytes of the tensors that are alive."""

    def __init__(self):
        super().__init__()
        self.alive = self.peak = 0
        self._seen = set()

    def __torch_dispatch__(self, operator, types, arguments=(), options=None):
        if operator is torch.ops.aten._local_scalar_dense.default and arguments[0].is_meta:
            # A text encoder asks whether it may skip its mask. No other value is ever read.
            assert arguments[0].dtype == torch.bool
            return False
        # A module's buffers, such as its table of positions, are real tensors.
        inputs = [each for each in tree_leaves((arguments, options)) if isinstance(each, torch.Tensor)]
        if any(each.is_meta for each in inputs) and not all(each.is_meta for each in inputs):
            arguments, options = _as_meta((arguments, options))
        result = operator(*arguments, **options or {})
        given = {id(each.untyped_storage()) for each in inputs}
        for tensor in tree_leaves(result):
            if isinstance(tensor, torch.Tensor) and id(storage := tensor.untyped_storage()) not in given:
                self._add(storage)
        return result

    def _add(self, storage):
        if id(storage) not in self._seen:
            self._seen.add(id(storage))
            self.alive += storage.nbytes()
            self.peak = max(self.peak, self.alive)
            weakref.finalize(storage, self._drop, id(storage), storage.nbytes())

    def _drop(self, key, size):
        self._seen.discard(key)
        self.alive -= size


def _as_meta(values):
    return tree_map_only(torch.Tensor, lambda tensor: tensor.to("meta"), values)


def _flash_attention(query, key, value, *_, **__):
    """On `meta`, torch would build the whole matrix of scores, which a GPU's kernels never do."""
    assert query.shape[-1] == key.shape[-1]
    assert key.shape[-2] == value.shape[-2]
    return query.new_empty((*query.shape[:-1], value.shape[-1]))


def peak_of(function, *arguments, **options):
    """Returns the function's result on `meta`, and the most bytes that it held at once, with its inputs."""
    with (
        mock.patch("torch.nn.functional.scaled_dot_product_attention", _flash_attention),
        # Helios turns autocast off, which torch cannot do for `meta`.
        mock.patch("torch.autocast", lambda *_, **__: nullcontext()),
        torch.no_grad(),
        _Counting() as counting,
    ):
        arguments, options = _as_meta((arguments, options))
        return function(*arguments, **options), counting.peak


def _bridged(function, peaks):
    results = {}

    def call(*arguments, **options):
        shapes = repr(tree_map_only(torch.Tensor, lambda tensor: (tensor.shape, tensor.dtype), (arguments, options)))
        if shapes not in results:
            results[shapes], peak = peak_of(function, *arguments, **options)
            peaks.append(peak)
        return tree_map_only(torch.Tensor, lambda each: torch.zeros(each.shape, dtype=each.dtype), results[shapes])

    return call


@contextmanager
def engine_on_meta(model, tiny, room_for_vae):
    """Yields the engine and, for each call of a module, its peaks. The tokenizer and the scheduler are `tiny`'s."""
    modules, peaks = empty_components(model), defaultdict(list)

    class OnMeta(import_family(model.family)):
        def load(self, folder, **options):
            given = {name: modules[name] for name in modules.keys() - {"latent_upsampler"}}
            pipeline = super().load(folder, **options | given)
            vars(pipeline).update(modules)
            return pipeline

    with mock.patch.object(DiffusionPipeline, "_execution_device", CPU):
        family = OnMeta(model, tiny.source)
        engine = Engine(family, Transformers(family.transformers, family.to_diffusers_names, CPU), "", room_for_vae)
        for name, module in modules.items():
            for method in ("_encode", "_decode") if name.endswith("vae") else ("forward",):
                setattr(module, method, _bridged(getattr(module, method), peaks[name, method]))
        yield engine, peaks


def measure(model, tiny):
    """Renders a whole segment of the entry's own size, with all that it can be given. Returns the catalog's figures."""
    fields = {} if model.distilled else {"num_inference_steps": 2}
    fields |= {"end_image": "x"} if model.can(Capability.KEYFRAMES) and not model.successor else {}
    plan = plan_for(model, **fields)
    segment, given = plan.segment(0), start_of(plan)
    with engine_on_meta(model, tiny, room_for_vae=math.inf) as (engine, peaks):
        if not model.successor:
            keyframe = noise(plan, 1) if "end_image" in fields else None
            references = noise(plan, 1) if model.can(Capability.REFERENCE_IMAGES) else None
            segment, given = plan.segment(1), Given({"frames": noise(plan, 25)}, None, references, keyframe)
            given = given if model.traits.carries_frames else Given({"frames": noise(plan, 1)})
        if model.traits.only_stills:
            given = Given({str(number): noise(plan, 1) for number in range(model.max_references)})
        # The engine checks that the frames have the shape that the plan expects.
        engine.render(segment, given, Observer())
    components = model.traits.components
    modules = {name: found[0] for name in components.modules if (found := engine.family.modules([name]))}
    sizes = {name: sum(weight.nbytes for weight in module.parameters()) / 1e9 for name, module in modules.items()}
    # Two lengths of a clip tell the VAE's need for each frame from the rest.
    pixels, lengths = segment.sampling.width * segment.sampling.height, (1 + 2 * model.frame_grid, model.segment_frames)
    if model.traits.only_stills:
        short = whole = max(peaks["vae", "_decode"]) / pixels
    else:
        short, whole = (decode_peak(model, Volume(frames, plan.width, plan.height)) / pixels for frames in lengths)
    per_frame = (whole - short) / (lengths[1] - lengths[0])
    assert max(peaks["vae", "_encode"], default=0) <= whole * pixels
    return {
        "memory_gb": math.ceil(sum(sizes.values())),
        "weights_gb": {name: round(size, 1) for name, size in sizes.items()},
        "working_memory_gb": round(
            max(max(peaks[name, "forward"], default=0) for name in components.transformers) / 1e9, 1
        ),
        "vae_bytes_per_pixel": max(0, 100 * round((short - per_frame * lengths[0]) / 100)),
        "vae_bytes_per_pixel_and_frame": round(per_frame),
    }


def vae_on_meta(model, room=math.inf):
    vae = empty_components(model, only="vae")["vae"]
    tile_when_needed(vae, model.frame_grid, partial(choose_tiles, model, room=room))
    return vae


def decode_peak(model, clip, room=math.inf):
    vae = vae_on_meta(model, room)
    sides = (clip.height // vae.spatial_compression_ratio, clip.width // vae.spatial_compression_ratio)
    channels = vae.config.get("z_dim") or vae.config.latent_channels
    latents = torch.empty(
        (1, channels, (clip.frames - 1) // model.frame_grid + 1, *sides), dtype=vae.dtype, device="meta"
    )
    timestep = [latents.new_zeros(1)] if vae.config.get("timestep_conditioning") else []
    decoded, peak = peak_of(vae.decode, latents, *timestep)
    assert decoded.sample.shape == (1, 3, clip.frames, clip.height, clip.width)
    return peak
