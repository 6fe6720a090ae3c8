"""Works out what fits on a device: how much of a model stays there, and how large the VAE's tiles may be.

These are pure functions without torch, so that a machine can be checked before a model is downloaded.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import get_args

from jobs.catalog.entries import Model
from jobs.gpu.weights.sources import GB
from jobs.settings import Placement

# The placements are listed from the fastest to the one that needs the least memory on the device.
LADDER: tuple[Placement, ...] = get_args(Placement)
# A model may use this share of the memory. The rest is for the driver and a desktop.
USABLE_SHARE = 0.92
# The catalog's figures count only tensors. The allocator's fragments and the libraries' workspaces come on top.
MARGIN = 1.15
# Group offload holds the running block, the next one and the layers outside the blocks.
SHARE_IN_GROUP_OFFLOAD = 0.08
# Tiles overlap by this many pixels, and every VAE's compression divides it.
TILE_OVERLAP = 64
SMALLEST_TILE = 256
# Smaller tiles cost more time than it takes to move the transformer out of their way.
SMALLEST_GOOD_TILE = 512
# A tiled decode holds this many copies of the clip, whatever the size of its tiles.
CLIP_COPIES = 4.5
# The encode of one frame needs at most this share of a decode's memory.
STILL_SHARE = 1 / 8


@dataclass(frozen=True)
class Volume:
    frames: int
    width: int
    height: int


@dataclass(frozen=True)
class Tiles:
    """A tile begins every `width` and `height` pixels, and reaches `TILE_OVERLAP` pixels into the next."""

    width: int
    height: int


def device_bytes(placement: Placement, model: Model, sizes: Mapping[str, int]) -> int:
    """The memory that a placement needs for a segment of the entry's own size. `sizes` are those of its components."""
    components, clip = model.traits.components, _own_clip(model)
    step, on_device = MARGIN * model.working_memory_gb * GB, _weights_in_decode(placement, model, sizes)
    if placement == "resident":
        return int(on_device + max(step, _vae_bytes(model, clip)))
    decode = _least_vae_bytes(model, clip, SMALLEST_TILE)
    if placement == "text_offload":
        return int(on_device + max(step, decode))
    transformer = max(sizes.get(name, 0) for name in components.transformers)
    if placement == "group_offload":
        return int(on_device + max(SHARE_IN_GROUP_OFFLOAD * transformer + step, decode))
    return int(on_device + max(transformer + step, decode))


def placements_that_fit(model: Model, sizes: Mapping[str, int], memory: int) -> list[Placement]:
    """Returns the best first. `memory` is the card's total."""
    order = list(LADDER)
    if _least_vae_bytes(model, _own_clip(model), SMALLEST_GOOD_TILE) > room_for_vae(
        "text_offload", model, sizes, memory
    ):
        order = ["resident", "model_offload", "text_offload", "group_offload"]
    return [placement for placement in order if device_bytes(placement, model, sizes) <= USABLE_SHARE * memory]


def room_for_vae(placement: Placement, model: Model, sizes: Mapping[str, int], memory: int) -> int:
    return int(USABLE_SHARE * memory) - _weights_in_decode(placement, model, sizes)


def choose_tiles(model: Model, clip: Volume, room: int) -> Tiles | None:
    """Returns the fewest tiles that fit, or the smallest if none does. Returns None if the whole clip fits."""
    if _vae_bytes(model, clip) <= room:
        return None
    choices = [Tiles(width, height) for width in _strides(clip.width) for height in _strides(clip.height)]
    if not (fitting := [tiles for tiles in choices if _vae_bytes(model, clip, tiles) <= room]):
        return choices[-1]
    return min(fitting, key=lambda tiles: (count_tiles(clip, tiles), tiles.width + tiles.height))


def fits_beside_steps(model: Model, clip: Volume, room: int) -> bool:
    """Whether `room` holds the decode of a whole clip and the steps of the next at once."""
    own = _own_clip(model)
    growth = clip.frames * clip.width * clip.height / (own.frames * own.width * own.height)
    return _vae_bytes(model, clip) + growth * MARGIN * model.working_memory_gb * GB <= room


def count_tiles(clip: Volume, tiles: Tiles | None) -> int:
    return math.ceil(clip.width / tiles.width) * math.ceil(clip.height / tiles.height) if tiles else 1


def _own_clip(model: Model) -> Volume:
    return Volume(model.segment_frames, *map(int, model.size.split("x")))


def _weights_in_decode(placement: Placement, model: Model, sizes: Mapping[str, int]) -> int:
    components = model.traits.components
    kept = {"resident": components.names, "text_offload": (*components.transformers, *components.codecs)}
    return sum(sizes.get(name, 0) for name in kept.get(placement, components.codecs))


def _strides(side: int) -> range:
    """The widest comes first."""
    smallest, grid = SMALLEST_TILE - TILE_OVERLAP, TILE_OVERLAP // 2
    return range(max(smallest, math.ceil(side / grid) * grid), smallest - 1, -grid)


def _least_vae_bytes(model: Model, clip: Volume, side: int) -> float:
    return min(_vae_bytes(model, clip), _vae_bytes(model, clip, Tiles(side - TILE_OVERLAP, side - TILE_OVERLAP)))


def _vae_bytes(model: Model, clip: Volume, tiles: Tiles | None = None) -> float:
    fixed = model.vae_bytes_per_pixel * (STILL_SHARE if clip.frames == 1 and not model.traits.only_stills else 1)
    per_pixel = MARGIN * (fixed + model.vae_bytes_per_pixel_and_frame * clip.frames)
    if tiles is None:
        return per_pixel * clip.width * clip.height
    pixels = min(clip.width, tiles.width + TILE_OVERLAP) * min(clip.height, tiles.height + TILE_OVERLAP)
    values = 3 * clip.frames * clip.width * clip.height
    return per_pixel * pixels + CLIP_COPIES * values * (4 if model.vae_dtype == "float32" else 2)
