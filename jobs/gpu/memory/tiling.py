"""Lets a VAE work in tiles whenever a clip is too large for it."""

from collections.abc import Callable
from typing import Any

import torch

from jobs.gpu.memory.fit import TILE_OVERLAP, Tiles, Volume


def tile_when_needed(vae: Any, frame_grid: int, choose: Callable[[Volume], Tiles | None]) -> None:
    """Decides for each call, because diffusers' one switch would also tile the encode of a single frame."""
    encode, decode, scale = vae._encode, vae._decode, vae.spatial_compression_ratio

    def encode_what_fits(video: torch.Tensor, **options: Any) -> Any:
        _set_tiles(vae, choose(Volume(video.shape[2], video.shape[4], video.shape[3])))
        return encode(video, **options)

    def decode_what_fits(latents: torch.Tensor, *arguments: Any, **options: Any) -> Any:
        _, _, count, height, width = latents.shape
        # Even a single frame's decode needs more than an encode does, so it counts as two.
        _set_tiles(vae, choose(Volume(max(2, (count - 1) * frame_grid + 1), width * scale, height * scale)))
        return decode(latents, *arguments, **options)

    vae._encode, vae._decode = encode_what_fits, decode_what_fits


def _set_tiles(vae: Any, tiles: Tiles | None) -> None:
    vae.use_tiling = tiles is not None
    if tiles:
        vae.tile_sample_stride_width, vae.tile_sample_min_width = tiles.width, tiles.width + TILE_OVERLAP
        vae.tile_sample_stride_height, vae.tile_sample_min_height = tiles.height, tiles.height + TILE_OVERLAP
