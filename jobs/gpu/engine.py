"""A loaded model, which renders a segment in three steps: condition, denoise and decode."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from typing import Any

import diffusers
import torch

from jobs.catalog.recipe import Recipe
from jobs.errors import JobFailed
from jobs.gpu.color import pass_anchor_on, pull_to_anchor
from jobs.gpu.failures import sorted_errors
from jobs.gpu.families.family import Carry, Family, Given, Latents, Text
from jobs.gpu.frames import to_eight_bit
from jobs.gpu.hooks import Hooks, Observer
from jobs.gpu.memory.fit import Volume, choose_tiles, fits_beside_steps
from jobs.gpu.single_precision import SinglePrecision
from jobs.gpu.transformers import Transformers
from jobs.planning.video.plan import Segment

# A job keeps the embeddings of this many prompts. One takes up to 13 MB, and a timeline may have thousands.
PROMPTS_KEPT = 32


@dataclass(frozen=True)
class Rendered:
    # The frames are 8-bit (frame, height, width, RGB) and on the host. They still have their overlap, and are neither
    # trimmed nor cropped.
    frames: torch.Tensor
    carry: Carry
    # This is the sound for the time of those frames, as (channel, sample). It may end a little before they do.
    sound: torch.Tensor | None = None


class Engine:
    def __init__(self, family: Family[Any], transformers: Transformers, weights_digest: str, room_for_vae: int) -> None:
        """The VAE works in tiles when it needs more than `room_for_vae`."""
        self.family = family
        self.transformers = transformers
        self._weights_digest = weights_digest
        self._room_for_vae = room_for_vae
        self._device = transformers.device
        self._dtypes = family.model.model_dump(include={"dtype", "vae_dtype"})
        # Later segments then need not move the text encoder onto the device again.
        self._encode_text = lru_cache(PROMPTS_KEPT)(family.encode_text)
        self._hooks = Hooks(family, transformers)
        self._decode_stream = torch.cuda.Stream(self._device) if self._device.type == "cuda" else None
        family.set_tiling(partial(choose_tiles, family.model, room=room_for_vae))

    @property
    def recipe(self) -> Recipe:
        return self.transformers.recipe

    @property
    def warnings(self) -> list[str]:
        """These are for the current job."""
        failed = self.transformers.runner.left_out_for_job
        return [f"At this size, the worker renders without {part}. {reason}" for part, reason in failed.items()]

    @property
    def can_replay(self) -> bool:
        """A step cache would not see the replayed steps, and so would skip different steps than the first time."""
        return not self.recipe.step_cache

    def render(self, segment: Segment, given: Given, observer: Observer) -> Rendered:
        return self.decode(segment, given, self.denoise(segment, given, observer), observer)

    def denoise(self, segment: Segment, given: Given, observer: Observer) -> Latents:
        try:
            with self._running(observer):
                text = self._text_of(segment)
                # The LTX VAE draws from the global generator.
                torch.manual_seed(segment.seed)
                # The generator is on the CPU, so that a seed gives the same noise on every device.
                generator = torch.Generator().manual_seed(segment.seed)
                anchored = replace(given, carry=pull_to_anchor(segment, given.carry))
                conditions = self.family.condition(segment, anchored, text, generator)
                return self.family.denoise(segment, conditions, generator, observer.after_step)
        finally:
            self.transformers.end_steps()

    def decode(self, segment: Segment, given: Given, latents: Latents, observer: Observer) -> Rendered:
        with self._running(observer):
            decoded = self.family.decode(segment, latents)
            frames = to_eight_bit(decoded.video)
        expected = (segment.render_frames, segment.sampling.height, segment.sampling.width, 3)
        if (shape := tuple(frames.shape)) != expected:
            message = f"The model returned {shape} for {expected}. Check the grids in its catalog entry."
            raise JobFailed("wrong_output_shape", message)
        # These are the last frames that are kept and not trimmed, since an extension goes on from the video's end.
        last = frames[: segment.overlap + segment.frames][-segment.carry_frames :]
        carry = latents.carry or {"frames": last.clone()} | decoded.carry
        sound = decoded.sound if given.sound is None else given.sound
        return Rendered(frames, pass_anchor_on(segment, given.carry, carry), sound)

    def can_decode_aside(self, segment: Segment) -> bool:
        """Whether there is room to denoise the next segment while `decode_aside` decodes this one."""
        clip = Volume(segment.render_frames, segment.sampling.width, segment.sampling.height)
        is_free = self.recipe.speed != "plain" and self.transformers.stay_on_device
        return is_free and fits_beside_steps(self.family.model, clip, self._room_for_vae)

    def decode_aside(self, segment: Segment, given: Given, latents: Latents, observer: Observer) -> Rendered:
        """This is for another thread. The latents must be on the host, so that its stream waits for no other."""
        with torch.cuda.stream(self._decode_stream) if self._decode_stream else nullcontext():
            return self.decode(segment, given, latents, observer)

    def fingerprint(self, segment: Segment, given: Given) -> str:
        """Hashes all that shapes the transformer's outputs, so that no job replays steps made from other inputs.

        Placement and tiling are left out. A job that runs out of memory in the decode can therefore replay all its
        steps in low-memory mode.
        """
        setting = (self._identity, self._lora_digest, self._device.type, torch.__version__, diffusers.__version__)
        digest = hashlib.sha256(f"{setting}{segment.as_fingerprinted()}".encode())
        for tensor in given.tensors():
            digest.update(tensor.contiguous().view(torch.uint8).numpy().data)
        return digest.hexdigest()

    def forget_job(self) -> None:
        self._encode_text.cache_clear()
        self.transformers.runner.left_out_for_job.clear()
        self.family.clean_up()

    @property
    def _identity(self) -> str:
        # Stored checkpoints were hashed with these four parts, in this order, even where they were off.
        always = {"compile": False, "attention": None, "fp8": False, "step_cache": self.family.model.step_cache}
        return f"{self._weights_digest}/{self._dtypes | always | self.recipe.parts}"

    @property
    def _lora_digest(self) -> str:
        return self.transformers.loras.digest

    def _text_of(self, segment: Segment) -> Text:
        sampling = segment.sampling
        encode = partial(self._encode_text, max_tokens=sampling.max_prompt_tokens)
        return Text(encode(segment.prompt), encode(sampling.negative_prompt) if sampling.guidance_scale > 1 else ())

    @contextmanager
    def _running(self, observer: Observer) -> Iterator[None]:
        precision = SinglePrecision() if self._device.type == "mps" else nullcontext()
        with sorted_errors(), torch.no_grad(), precision, self._hooks.observed_by(observer):
            yield
