"""What differs between families. The engine does everything else."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch

from jobs.catalog.entries import Model
from jobs.errors import ModelUnavailable
from jobs.gpu.memory.fit import Tiles, Volume
from jobs.gpu.memory.tiling import tile_when_needed
from jobs.gpu.weights.one_file import load_transformer
from jobs.gpu.weights.sources import locate_transformers
from jobs.planning.video.plan import Segment

# The carry is what a segment passes on to the next. The carry of the first segment, if it has one, holds the start
# image or the end of the video to continue, under "frames", and that video's sound under "sound".
Carry = dict[str, torch.Tensor]


@dataclass(frozen=True)
class Given:
    """What a segment is rendered from. Frames are 8-bit (frame, height, width, RGB), at the size that is rendered."""

    carry: Carry | None = None
    # For video to video, this holds one frame of the source for each frame that is rendered.
    source: torch.Tensor | None = None
    references: torch.Tensor | None = None
    # This holds the one frame that the segment must end on.
    keyframe: torch.Tensor | None = None
    # This is the sound that the picture must follow, as (channel, sample), for the time of all the rendered frames.
    sound: torch.Tensor | None = None

    def tensors(self) -> Iterator[torch.Tensor]:
        """Yields every tensor in a fixed order. The fingerprint of a checkpoint hashes them in that order."""
        carry = self.carry or {}
        yield from (carry[name] for name in sorted(carry))
        yield from (value for value in vars(self).values() if isinstance(value, torch.Tensor))


@dataclass(frozen=True)
class Call:
    pipeline: Any
    # The engine passes the size, steps, guidance, prompt and generator, and adds these. To leave one of the
    # engine's arguments out, give it here as None.
    arguments: dict[str, Any]
    # This is set if the call takes another number of steps than the job's `num_inference_steps`.
    steps: int | None = None


@dataclass(frozen=True)
class Result:
    frames: torch.Tensor
    # These are the latents after the last step.
    latents: torch.Tensor
    generator: torch.Generator
    # This is all that the pipeline returned.
    output: Any


class Family(ABC):
    # The names under which a pipeline's call takes the values that its `encode_prompt` returns, in the same order.
    embedding_names: tuple[str, ...] = ("prompt_embeds", "negative_prompt_embeds")
    # How many prompts' embeddings a job keeps. One takes 4 MB on Wan, and a timeline may have thousands of prompts.
    prompts_kept = 32

    def __init__(self, model: Model, folder: Path) -> None:
        # The loader replaces this for a job of another entry that has the same weights.
        self.model = model
        self.components = model.traits.components
        dtypes = {"default": getattr(torch, model.dtype)}
        dtypes |= dict.fromkeys(self.components.codecs, getattr(torch, model.vae_dtype))
        from_files = {
            name: load_transformer(path, folder / name, dtypes["default"], self.to_diffusers_names)
            for name, path in locate_transformers(model).items()
        }
        self.pipelines = self.load(folder, dtype=dtypes, use_safetensors=True, local_files_only=True, **from_files)

    @staticmethod
    def to_diffusers_names(weights: dict[str, Any]) -> dict[str, Any]:
        """Renames a transformer's weights from the publisher's layout, which LoRAs and one-file checkpoints use."""
        return weights

    @abstractmethod
    def load(self, folder: Path, **options: Any) -> list[Any]:
        """Returns the family's pipelines. Where two have a component of the same name, they must share it."""

    @abstractmethod
    def prepare(self, segment: Segment, given: Given, generator: torch.Generator) -> Call:
        """Says how to call a pipeline. It may run the VAE, and draw from the generator that the pipeline then gets."""

    def carry_from(self, segment: Segment, call: Call, result: Result) -> Carry:
        """Carries the last frames that are kept and not trimmed, since an extension goes on from the video's end."""
        return {"frames": result.frames[: segment.overlap + segment.frames][-segment.carry_frames :].clone()}

    def sound_from(self, result: Result) -> torch.Tensor | None:
        """The sound that the model made, from the first rendered frame on, as (channel, sample)."""
        return None

    def make_room_for_decode(self) -> None:
        """Under model offload, the VAE evicts only the last transformer, which a low `boundary_ratio` never runs."""
        for transformer in self.transformers[:-1]:
            if hasattr(transformer, "_hf_hook"):
                transformer.to("cpu")

    def clean_up(self) -> None:
        """Drops what an interrupted call left in the modules."""
        self.pipelines[0].maybe_free_model_hooks()

    def set_tiling(self, choose: Callable[[Volume], Tiles | None]) -> None:
        """From now on, the VAE works on each clip in the tiles that `choose` returns for it."""
        tile_when_needed(self.pipelines[0].vae, self.model.frame_grid, choose)

    @property
    def transformers(self) -> list[Any]:
        return self.modules(self.components.transformers)

    def modules(self, paths: Iterable[str]) -> list[Any]:
        """Finds components, or modules inside them, in any of the pipelines. It skips a missing optional one."""
        found = []
        for path in paths:
            name, _, inner = path.partition(".")
            candidates = (getattr(pipeline, name, None) for pipeline in self.pipelines)
            if (component := next((each for each in candidates if each is not None), None)) is not None:
                found.append(component.get_submodule(inner))
            elif name not in self.components.optional:
                raise ModelUnavailable(f"The pipelines of {self.model.id} have no component {name}.")
        return found


def leading_frames(segment: Segment, carry: Carry) -> torch.Tensor:
    """The frames that the segment must begin with: its overlap, or else the start image."""
    return last_frames(carry["frames"], segment.overlap or 1)


def last_frames(frames: torch.Tensor, count: int) -> torch.Tensor:
    """Returns the last `count` frames. If there are too few, it repeats the first."""
    return frames[torch.arange(len(frames) - count, len(frames)).clamp(min=0)]
