"""FLUX.2 klein, which makes stills. Its segment is one frame, and each picture in its carry is a reference."""

import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from diffusers import Flux2KleinPipeline
from diffusers.loaders.single_file_utils import convert_flux2_transformer_checkpoint_to_diffusers
from PIL import Image, ImageOps

from jobs.gpu.families.family import Decoded, Given, Latents, Text
from jobs.gpu.families.stock import Call, WithStockSteps
from jobs.gpu.frames import run_decoder
from jobs.gpu.memory.fit import TILE_OVERLAP, Tiles, Volume
from jobs.planning.video.plan import Segment

# The pipeline refuses a reference that is smaller or narrower than this.
SMALLEST_SIDE, MOST_ASPECT = 64, 8
# The VAE's tiles overlap by a quarter, which must be a whole number of latents.
TILE_GRID = 32


class Flux2(WithStockSteps):
    to_diffusers_names = staticmethod(convert_flux2_transformer_checkpoint_to_diffusers)

    def load(self, folder: Path, **options: Any) -> Any:
        return Flux2KleinPipeline.from_pretrained(folder, **options)

    def encode_text(self, text: str, max_tokens: int) -> tuple[Any, ...]:
        return (self.pipeline.encode_prompt(prompt=text, max_sequence_length=max_tokens)[0],)

    def condition(self, segment: Segment, given: Given, text: Text, generator: torch.Generator) -> Call:
        references = [_padded(Image.fromarray(frames[-1].numpy())) for _, frames in sorted((given.carry or {}).items())]
        return Call(text, {"image": references or None, "num_frames": None})

    def decode(self, segment: Segment, latents: Latents) -> Decoded:
        return Decoded(run_decoder(self.vae, latents.video)[:, :, None])

    def set_tiling(self, choose: Callable[[Volume], Tiles | None]) -> None:
        vae, scale = self.vae, self.pipeline.vae_scale_factor

        def in_tiles(call: Callable[..., Any], pixels_each: int) -> Callable[..., Any]:
            def run(tensor: torch.Tensor, *arguments: Any, **options: Any) -> Any:
                tiles = choose(Volume(1, pixels_each * tensor.shape[3], pixels_each * tensor.shape[2]))
                vae.use_tiling = tiles is not None
                if tiles:
                    side = (min(tiles.width, tiles.height) + TILE_OVERLAP) // TILE_GRID * TILE_GRID
                    vae.tile_sample_min_size, vae.tile_latent_min_size = side, side // scale
                return call(tensor, *arguments, **options)

            return run

        vae._encode, vae._decode = in_tiles(vae._encode, 1), in_tiles(vae._decode, scale)


def _padded(picture: Image.Image) -> Image.Image:
    least = max(SMALLEST_SIDE, math.ceil(max(picture.size) / MOST_ASPECT))
    size = max(picture.width, least), max(picture.height, least)
    return picture if size == picture.size else ImageOps.pad(picture, size, color="white")
