"""Tries a part of a recipe beside the plain path. A fault in a fast kernel may cost speed, but never a job."""

import hashlib
import logging
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import torch
from torch._dynamo.exc import FailOnRecompileLimitHit

from jobs.errors import describe
from jobs.faults import fault_point

# Each part may change a result by this share. Another order of sums moves one in bfloat16 by up to 1%, and rounding to
# 8 bits by about 4%. A broken kernel is off by most of it.
TOLERANCES = {
    "gpus": 0.03,
    "attention": 0.05,
    "compile": 0.03,
    "merged_loras": 0.02,
    "channels_last": 0.05,
    "fp8": 0.05,
    "fp8_matmul": 0.1,
    "bfloat16_decode": 0.08,
}
# These errors are not the part's fault, and the attempt has better answers to them.
_NOT_THE_PARTS = (torch.OutOfMemoryError, MemoryError, FailOnRecompileLimitHit)

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Trials:
    model_id: str
    device: torch.device
    # A trial keeps a note in this folder while it runs, from which the next process learns that this one died of it.
    notes: Path | None = None
    # This takes the problem that this rank has found, if any, and returns one that any rank has found.
    agree: Callable[[str | None], str | None] = lambda problem: problem

    def problem_with(self, part: str, distance: Callable[[], float], tolerance: float, case: object = "") -> str | None:
        """`distance` runs the part, and says how far it is off. `case` tells this trial from the part's others."""
        name = hashlib.sha256(f"{self.model_id} {part} {case}".encode()).hexdigest()
        note = self.notes and self.notes / f"{name}.trial"
        died = "The worker's process died while it tried this." if note and note.exists() else None
        if problem := self.agree(died) or self.agree(self._run(part, distance, tolerance, note)):
            log.warning("%s runs without %s. %s", self.model_id, part, problem)
        return problem

    def _run(self, part: str, distance: Callable[[], float], tolerance: float, note: Path | None) -> str | None:
        if note:
            note.touch()
        try:
            fault_point("trial", part=part, model=self.model_id)
            off = distance()
        except _NOT_THE_PARTS:
            raise
        except Exception as error:
            return f"It fails with {describe(error)[:300]}"
        finally:
            if self.device.type == "cuda":
                # If the kernel has broken CUDA for this process, this raises, and the note stays.
                torch.cuda.synchronize(self.device)
            if note:
                note.unlink(missing_ok=True)
        return None if off <= tolerance else f"Its result is off by {off:.1%}, and may be by {tolerance:.0%}."


def distance(found: torch.Tensor, expected: torch.Tensor, before: torch.Tensor | None = None) -> float:
    """Returns the error as a share of the result. Where that is a sum with `before`, it is a share of what was added,
    since the rest would hide it."""
    assert found.shape == expected.shape, f"The result is {tuple(found.shape)}, and not {tuple(expected.shape)}."
    exact = expected.float()
    error, size = (found.float() - exact).norm(), (exact if before is None else exact - before).norm()
    if not size.isfinite():
        return 0  # The model itself is broken, which the decode will report.
    rounding = torch.finfo(expected.dtype).eps * exact.norm()
    return float((error - rounding).clamp(min=0) / size.clamp(min=1e-12))
