"""A loaded model, which renders one segment at a time."""

import hashlib
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import diffusers
import torch
from torch._dynamo.exc import FailOnRecompileLimitHit, TorchDynamoException

from jobs.errors import EngineFault, JobFailed, LongtakeError, OutOfMemory, describe
from jobs.gpu.color import pass_anchor_on, pull_to_anchor
from jobs.gpu.families.family import Call, Carry, Family, Given, Result
from jobs.gpu.frames import to_eight_bit
from jobs.gpu.hooks import Hooks, Observer
from jobs.gpu.prompts import Prompts
from jobs.planning.plan import Segment

_OUT_OF_MEMORY = re.compile(
    # The last is how cuDNN says that no workspace fits.
    r"out of memory|(can't|cannot) allocate memory|ALLOC_FAILED|bad_alloc|Invalid buffer size|unable to find an engine",
    re.IGNORECASE,
)
# A compiler fails for a full disk or a killed subprocess, and a new process starts its count of compiles again.
_ENGINE_ERRORS = (torch.AcceleratorError, TorchDynamoException, FailOnRecompileLimitHit)
_DEVICE_FAULT = re.compile(r"CUDA (driver )?error|CU(BLAS|DNN|SOLVER)_STATUS|cuDNN (error|Frontend)|NCCL")


@dataclass(frozen=True)
class Rendered:
    # 8-bit (frame, height, width, RGB), on the host, before overlap, trim and crop.
    frames: torch.Tensor
    carry: Carry


class Engine:
    def __init__(self, family: Family, device: torch.device, identity: str, room_to_decode: int) -> None:
        """`identity` names the weights and how they are run. The VAE tiles when it needs more than `room_to_decode`."""
        self.family = family
        self.lora_digest = ""
        self._device = device
        self._identity = identity
        self._room_to_decode = room_to_decode
        self._prompts = Prompts(family)
        self._hooks = Hooks(family.pipelines[0], device, compiled=family.model.compile)
        for pipeline in family.pipelines:
            pipeline.set_progress_bar_config(disable=True)
            pipeline.video_processor.postprocess_video = to_eight_bit

    @property
    def can_replay(self) -> bool:
        """A step cache would miss the steps that are replayed, and then skip others than it did the first time."""
        return not self.family.model.step_cache

    def render(self, segment: Segment, given: Given, observer: Observer) -> Rendered:
        with sorted_errors():
            try:
                anchored = replace(given, carry=pull_to_anchor(segment, given.carry))
                call, result = self._call_pipeline(segment, anchored, observer)
            except BaseException:
                self.family.clean_up()
                raise
            expected = (segment.render_frames, segment.sampling.height, segment.sampling.width, 3)
            if (shape := tuple(result.frames.shape)) != expected:
                message = f"The model returned {shape} for {expected}. Check the grids in its catalog entry."
                raise JobFailed("wrong_output_shape", message)
            carry = self.family.carry_from(segment, call, result)
            return Rendered(result.frames, pass_anchor_on(segment, given.carry, carry))

    def fingerprint(self, segment: Segment, given: Given) -> str:
        """Of all that shapes the transformer's outputs. A replay from other inputs would be accepted silently.

        Placement and tiling are left out, so that running out of memory in the decode does not cost every step.
        """
        setting = (self._identity, self.lora_digest, self._device.type, torch.__version__, diffusers.__version__)
        digest = hashlib.sha256(f"{setting}{segment.model_dump_json()}".encode())
        carry = given.carry or {}
        for tensor in (*(carry[name] for name in sorted(carry)), given.source, given.references):
            if tensor is not None:
                digest.update(tensor.contiguous().view(torch.uint8).numpy().data)
        return digest.hexdigest()

    def forget_job(self) -> None:
        self._prompts.forget()
        self._hooks.forget_job()

    @torch.no_grad()
    def _call_pipeline(self, segment: Segment, given: Given, observer: Observer) -> tuple[Call, Result]:
        sampling, shared = segment.sampling, self.family.pipelines[0]
        steps_done, latents = 0, torch.empty(0)

        def after_step(_pipeline: Any, _step: int, _timestep: Any, tensors: dict[str, Any]) -> dict[str, Any]:
            # Counted here, since a pyramid starts again from 0 at each stage.
            nonlocal steps_done, latents
            steps_done, latents = steps_done + 1, tensors["latents"]
            observer.after_step(steps_done, call.steps or sampling.num_inference_steps)
            return {}

        shared.vae.use_tiling = self._tiles(segment)
        with self._hooks.observed_by(observer):
            embeddings = self._prompts.embeddings(segment)
            # The LTX VAE draws from the global generator.
            torch.manual_seed(segment.seed)
            # On the CPU, so that a seed gives the same noise on every device.
            generator = torch.Generator().manual_seed(segment.seed)
            call = self.family.prepare(segment, given, generator)
            arguments = {
                "width": sampling.width,
                "height": sampling.height,
                "num_frames": segment.render_frames,
                "num_inference_steps": sampling.num_inference_steps,
                "guidance_scale": sampling.guidance_scale,
                "generator": generator,
                "callback_on_step_end": after_step,
                "output_type": "pt",
                **embeddings,
                **call.arguments,
            }
            with self._hooks.around_transformers():
                output = call.pipeline(**{name: value for name, value in arguments.items() if value is not None})
        return call, Result(output.frames, latents, generator)

    def _tiles(self, segment: Segment) -> bool:
        return self.family.decode_bytes(segment) > self._room_to_decode


@contextmanager
def sorted_errors() -> Iterator[None]:
    """Says whose fault an error from torch or diffusers is."""
    try:
        yield
    except LongtakeError:
        raise
    except Exception as error:
        if isinstance(error, torch.OutOfMemoryError | MemoryError) or _OUT_OF_MEMORY.search(str(error)):
            raise OutOfMemory(describe(error)) from error
        if isinstance(error, _ENGINE_ERRORS) or _DEVICE_FAULT.search(str(error)):
            raise EngineFault(describe(error)) from error
        advice = "Try the model's own size and settings."
        raise JobFailed(
            "pipeline_error", f"The model's pipeline refused the job. {advice} {describe(error)}"
        ) from error
