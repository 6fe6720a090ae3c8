"""A loaded model, which renders one segment at a time."""

import hashlib
import re
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import diffusers
import torch
from torch._dynamo.exc import FailOnRecompileLimitHit, TorchDynamoException

from jobs.errors import EngineFault, JobFailed, LongtakeError, OutOfMemory, describe
from jobs.gpu.color import pass_anchor_on, pull_to_anchor
from jobs.gpu.families.family import Call, Carry, Family, Given, Result
from jobs.gpu.frames import to_eight_bit
from jobs.gpu.hooks import Hooks, Observer
from jobs.gpu.memory.fit import choose_tiles
from jobs.gpu.prompts import Prompts
from jobs.gpu.single_precision import SinglePrecision
from jobs.planning.video.plan import Segment

_OUT_OF_MEMORY = re.compile(
    # "Unable to find an engine" is how cuDNN says that there is no room for its workspace.
    r"out of memory|(can't|cannot) allocate memory|ALLOC_FAILED|bad_alloc|Invalid buffer size|unable to find an engine",
    re.IGNORECASE,
)
# A failure of the compiler is not the job's fault. It comes from a full disk, a killed subprocess or the limit on
# compiles in one process, so the job may well succeed in a new process.
_ENGINE_ERRORS = (torch.AcceleratorError, TorchDynamoException, FailOnRecompileLimitHit)
_DEVICE_FAULT = re.compile(r"CUDA (driver )?error|CU(BLAS|DNN|SOLVER)_STATUS|cuDNN (error|Frontend)|NCCL")


@dataclass(frozen=True)
class Rendered:
    # The frames are 8-bit (frame, height, width, RGB) and on the host. They still have their overlap, and are neither
    # trimmed nor cropped.
    frames: torch.Tensor
    carry: Carry
    # This is the sound for the time of those frames, as (channel, sample). It may end a little before they do.
    sound: torch.Tensor | None = None


class Engine:
    def __init__(self, family: Family, device: torch.device, identity: str, room_for_vae: int) -> None:
        """`identity` names the weights and how they are run. The VAE tiles when it needs more than `room_for_vae`."""
        self.family = family
        self.lora_digest = ""
        self._device = device
        self._identity = identity
        self._prompts = Prompts(family)
        self._hooks = Hooks(family, device)
        family.set_tiling(partial(choose_tiles, family.model, room=room_for_vae))
        for pipeline in family.pipelines:
            pipeline.set_progress_bar_config(disable=True)
            pipeline.video_processor.postprocess_video = to_eight_bit

    @property
    def can_replay(self) -> bool:
        """A step cache would not see the replayed steps, and so would skip different steps than the first time."""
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
            sound = self.family.sound_from(result) if given.sound is None else given.sound
            return Rendered(result.frames, pass_anchor_on(segment, given.carry, carry), sound)

    def fingerprint(self, segment: Segment, given: Given) -> str:
        """Hashes all that shapes the transformer's outputs, so that no job replays steps made from other inputs.

        Placement and tiling are left out. A job that runs out of memory in the decode can therefore replay all its
        steps in low-memory mode.
        """
        setting = (self._identity, self.lora_digest, self._device.type, torch.__version__, diffusers.__version__)
        digest = hashlib.sha256(f"{setting}{segment.as_fingerprinted()}".encode())
        for tensor in given.tensors():
            digest.update(tensor.contiguous().view(torch.uint8).numpy().data)
        return digest.hexdigest()

    def forget_job(self) -> None:
        self._prompts.forget()
        self._hooks.forget_job()

    @torch.no_grad()
    def _call_pipeline(self, segment: Segment, given: Given, observer: Observer) -> tuple[Call, Result]:
        sampling = segment.sampling
        steps_done, latents = 0, torch.empty(0)

        def after_step(_pipeline: Any, _step: int, _timestep: Any, tensors: dict[str, Any]) -> dict[str, Any]:
            # We count the steps ourselves, because Helios' pyramid starts again from 0 at each of its stages.
            nonlocal steps_done, latents
            steps_done, latents = steps_done + 1, tensors["latents"]
            steps = call.steps or sampling.num_inference_steps
            observer.after_step(steps_done, steps)
            if steps_done == steps:
                self.family.make_room_for_decode()
            return {}

        with self._hooks.observed_by(observer):
            embeddings = self._prompts.embeddings(segment)
            # The LTX VAE draws from the global generator.
            torch.manual_seed(segment.seed)
            # The generator is on the CPU, so that a seed gives the same noise on every device.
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
            with self._hooks.around_transformers(), SinglePrecision() if self._device.type == "mps" else nullcontext():
                output = call.pipeline(**{name: value for name, value in arguments.items() if value is not None})
        return call, Result(output.frames, latents, generator, output)


@contextmanager
def sorted_errors() -> Iterator[None]:
    """Turns an error from torch or diffusers into one of ours, which says whose fault it is."""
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
