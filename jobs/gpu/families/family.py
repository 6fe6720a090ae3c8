"""What differs between families. The engine does everything else."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch

from jobs.catalog.entries import Model
from jobs.planning.plan import Segment

# Before the first segment, a start image or the end of a video to continue, as "frames".
Carry = dict[str, torch.Tensor]


@dataclass(frozen=True)
class Given:
    """What a segment is rendered from. Frames are 8-bit (frame, height, width, RGB), at the size that is rendered."""

    carry: Carry | None = None
    # For video to video: one frame for each that is rendered.
    source: torch.Tensor | None = None
    references: torch.Tensor | None = None


@dataclass(frozen=True)
class Call:
    pipeline: Any
    # Beyond size, steps, guidance, prompt and generator. None takes one of those away.
    arguments: dict[str, Any]
    # If not the job's `num_inference_steps`.
    steps: int | None = None


@dataclass(frozen=True)
class Result:
    frames: torch.Tensor
    # After the last step.
    latents: torch.Tensor
    generator: torch.Generator


class Family(ABC):
    # What the pipelines' `encode_prompt` returns, in order, as their calls name it.
    embedding_names: tuple[str, ...] = ("prompt_embeds", "negative_prompt_embeds")

    def __init__(self, model: Model, folder: Path) -> None:
        self.model = model
        dtypes = {"default": getattr(torch, model.dtype), "vae": getattr(torch, model.vae_dtype)}
        self.pipelines = self.load(folder, dtype=dtypes, use_safetensors=True, local_files_only=True)

    @abstractmethod
    def load(self, folder: Path, **options: Any) -> list[Any]:
        """The family's pipelines, which share their modules."""

    @abstractmethod
    def prepare(self, segment: Segment, given: Given, generator: torch.Generator) -> Call:
        """May run the VAE, and draw from the generator that the pipeline gets next."""

    @abstractmethod
    def decode_bytes(self, segment: Segment) -> int:
        """An estimate of the memory that the VAE needs without tiling."""

    def carry_from(self, segment: Segment, call: Call, result: Result) -> Carry:
        """The tail of what is kept, not of what is trimmed: an extension goes on from the video's last frame."""
        return {"frames": result.frames[: segment.overlap + segment.frames][-segment.carry_frames :].clone()}

    def clean_up(self) -> None:
        """Drops what an interrupted call left in the modules."""
        self.pipelines[0].maybe_free_model_hooks()


def leading_frames(segment: Segment, carry: Carry) -> torch.Tensor:
    """The frames that the segment must begin with: its overlap, or else the start image."""
    return last_frames(carry["frames"], segment.overlap or 1)


def last_frames(frames: torch.Tensor, count: int) -> torch.Tensor:
    """Where there are too few, the first is repeated."""
    return frames[torch.arange(len(frames) - count, len(frames)).clamp(min=0)]


def transformers_of(pipeline: Any) -> list[Any]:
    return [module for name in ("transformer", "transformer_2") if (module := getattr(pipeline, name, None))]
