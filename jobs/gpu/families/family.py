"""What differs between families. The engine does everything else."""

from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any

import torch

from jobs.catalog import Model
from jobs.plan import Segment

Carry = dict[str, torch.Tensor]


class Family(ABC):
    # What the pipelines' `encode_prompt` returns, in order, as their calls name it.
    embedding_names: tuple[str, ...]

    def __init__(self, model: Model, folder: Path) -> None:
        dtypes = {"default": getattr(torch, model.dtype), "vae": getattr(torch, model.vae_dtype)}
        self.pipelines = self.load(folder, dtype=dtypes, use_safetensors=True, local_files_only=True)

    @abstractmethod
    def load(self, folder: Path, **options: Any) -> list[Any]:
        """The family's pipelines, which share their modules."""

    @abstractmethod
    def prepare(self, segment: Segment, carry: Carry | None) -> tuple[Any, dict[str, Any]]:
        """The pipeline for this segment, and its arguments beyond size, steps, guidance, prompt and seed."""

    @abstractmethod
    def decode_bytes(self, segment: Segment) -> int:
        """An estimate of the memory that the VAE needs without tiling."""

    def carry_from(self, segment: Segment, frames: torch.Tensor) -> Carry:
        return {"frames": frames[-segment.carry_frames :].clone()}

    def clean_up(self) -> None:
        """Drops what an interrupted call left in the modules."""
        self.pipelines[0].maybe_free_model_hooks()
