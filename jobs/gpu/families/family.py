"""What differs between families. The engine does everything else."""

import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Generic, TypeVar

import diffusers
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
# This takes the number of steps that are done, and of all the segment's steps.
AfterStep = Callable[[int, int], None]
Conditions = TypeVar("Conditions")

_LOCAL_SAFETENSORS = {"use_safetensors": True, "local_files_only": True}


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
class Text:
    """Each is what `encode_text` has returned. Without guidance, the negative prompt's is empty."""

    prompt: tuple[Any, ...]
    negative: tuple[Any, ...]


@dataclass(frozen=True)
class Latents:
    video: torch.Tensor
    sound: torch.Tensor | None = None
    # This is set, on the host, if the next segment goes on from latents and not from the last frames.
    carry: Carry | None = None


@dataclass(frozen=True)
class Decoded:
    # This is (1, RGB, frame, height, width) in [-1, 1].
    video: torch.Tensor
    # This is the sound that the model made, from the first rendered frame on, as (channel, sample).
    sound: torch.Tensor | None = None
    # The next segment gets this beside the last frames.
    carry: Carry = field(default_factory=dict)


class Family(ABC, Generic[Conditions]):
    def __init__(self, model: Model, folder: Path) -> None:
        # The loader replaces this for a job of another entry that has the same weights.
        self.model = model
        self.components = model.traits.components
        dtypes = {"default": getattr(torch, model.dtype)}
        dtypes |= dict.fromkeys(self.components.codecs, getattr(torch, model.vae_dtype))
        self.pipeline = self.load(folder, dtype=dtypes, **_LOCAL_SAFETENSORS, **self._from_files(model, folder))
        self.pipeline.set_progress_bar_config(disable=True)

    @staticmethod
    def to_diffusers_names(weights: dict[str, Any]) -> dict[str, Any]:
        """Renames a transformer's weights from the publisher's layout, which LoRAs and one-file checkpoints use."""
        return weights

    @classmethod
    def load_transformers(cls, model: Model, folder: Path) -> dict[str, Any]:
        """This is for a rank that needs no other component."""
        loaded = cls._from_files(model, folder)
        for name in model.traits.components.transformers:
            if name not in loaded and (config := folder / name / "config.json").exists():
                kind = getattr(diffusers, json.loads(config.read_bytes())["_class_name"])
                loaded[name] = kind.from_pretrained(
                    folder / name, dtype=getattr(torch, model.dtype), **_LOCAL_SAFETENSORS
                )
        return loaded

    @abstractmethod
    def load(self, folder: Path, **options: Any) -> Any:
        """Returns the pipeline that holds the family's components."""

    def encode_text(self, text: str, max_tokens: int) -> tuple[Any, ...]:
        options = {"do_classifier_free_guidance": False, "max_sequence_length": max_tokens}
        encoded = self.pipeline.encode_prompt(prompt=text, **options)
        return tuple(encoded[: len(encoded) // 2])  # The other half is for a negative prompt.

    @abstractmethod
    def condition(self, segment: Segment, given: Given, text: Text, generator: torch.Generator) -> Conditions:
        """Returns whatever the steps need. It may run the VAE's encoder, and draw from the generator."""

    @abstractmethod
    def denoise(
        self, segment: Segment, conditions: Conditions, generator: torch.Generator, after_step: AfterStep
    ) -> Latents:
        """It must call each transformer with keywords, `hidden_states` among them, and have it return a tuple."""

    @abstractmethod
    def decode(self, segment: Segment, latents: Latents) -> Decoded:
        pass

    def clean_up(self) -> None:
        """Drops what an interrupted step has left in the modules."""

    def set_tiling(self, choose: Callable[[Volume], Tiles | None]) -> None:
        """From now on, the VAE works on each clip in the tiles that `choose` returns for it."""
        tile_when_needed(self.vae, self.model.frame_grid, choose)

    @property
    def device(self) -> torch.device:
        return torch.device(self.pipeline._execution_device)

    @property
    def vae(self) -> Any:
        return self.pipeline.vae

    @property
    def transformers(self) -> dict[str, Any]:
        return {name: module for name in self.components.transformers for module in self.modules([name])}

    def modules(self, paths: Iterable[str]) -> list[Any]:
        """Finds components, or modules inside them. It skips a missing optional one."""
        found = []
        for path in paths:
            name, _, inner = path.partition(".")
            if (component := getattr(self.pipeline, name, None)) is not None:
                found.append(component.get_submodule(inner))
            elif name not in self.components.optional:
                raise ModelUnavailable(f"The pipeline of {self.model.id} has no component {name}.")
        return found

    @classmethod
    def _from_files(cls, model: Model, folder: Path) -> dict[str, Any]:
        return {
            name: load_transformer(path, folder / name, getattr(torch, model.dtype), cls.to_diffusers_names)
            for name, path in locate_transformers(model).items()
        }


def leading_frames(segment: Segment, carry: Carry) -> torch.Tensor:
    """The frames that the segment must begin with: its overlap, or else the start image."""
    return last_frames(carry["frames"], segment.overlap or 1)


def last_frames(frames: torch.Tensor, count: int) -> torch.Tensor:
    """Returns the last `count` frames. If there are too few, it repeats the first."""
    return frames[torch.arange(len(frames) - count, len(frames)).clamp(min=0)]
