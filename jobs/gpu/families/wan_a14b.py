"""Wan 2.2 I2V A14B: one transformer for the noisy steps and one for the rest. Every segment starts from an image.

With the LoRAs of Stable Video Infinity, the same weights start instead from two latents: that of the video's first
image, which keeps the subject, and the last of the segment before, which keeps the motion.
"""

from pathlib import Path
from typing import Any

import torch
from diffusers import WanImageToVideoPipeline

from jobs.gpu.families.family import AfterStep, Carry, Given, Latents, Text, leading_frames
from jobs.gpu.families.wan import Wan, WanConditions
from jobs.gpu.families.wan_parts import FRAMES_PER_LATENT, count_latents
from jobs.gpu.frames import to_vae_input
from jobs.planning.video.plan import Segment


class WanA14b(Wan):
    def load(self, folder: Path, **options: Any) -> Any:
        return WanImageToVideoPipeline.from_pretrained(folder, **options)

    def condition(self, segment: Segment, given: Given, text: Text, generator: torch.Generator) -> WanConditions:
        assert given.carry is not None  # The planner refuses a job without a start.
        if not self.model.traits.carries_frames:
            return WanConditions(text, beside=self._from_latents(segment, given.carry))
        image = to_vae_input(leading_frames(segment, given.carry), self.device, self.vae.dtype)
        video, known = image.new_zeros((1, 3, segment.render_frames, *image.shape[3:])), [0]
        video[:, :, :1] = image
        if given.keyframe is not None:
            # The keyframe is held to the end of its latent, because the model knows only latents that end on an image.
            held = range(segment.last_kept, segment.last_kept + 1 + -segment.last_kept % FRAMES_PER_LATENT)
            video[:, :, held.start : held.stop] = to_vae_input(given.keyframe, self.device, self.vae.dtype)
            known += held
        return WanConditions(text, beside=_masked(self.encode_video(video), known))

    def denoise(
        self, segment: Segment, conditions: WanConditions, generator: torch.Generator, after_step: AfterStep
    ) -> Latents:
        video = super().denoise(segment, conditions, generator, after_step).video
        if self.model.traits.carries_frames:
            return Latents(video)
        assert conditions.beside is not None
        first, last = conditions.beside[:, FRAMES_PER_LATENT:, :1], video[:, :, -1:].float().cpu()
        return Latents(video, carry={"first": first.contiguous(), "last": last.contiguous()})

    def _from_latents(self, segment: Segment, carry: Carry) -> torch.Tensor:
        if "frames" in carry:
            known = self.encode_frames(leading_frames(segment, carry))
        else:
            known = torch.cat([carry["first"], carry["last"]], dim=2)
        # The LoRAs were trained with zeros after these latents, and with a mask that marks only the first.
        padding = (0, 0, 0, 0, 0, count_latents(segment) - known.shape[2])
        return _masked(torch.nn.functional.pad(known, padding), known_frames=[0])


def _masked(latents: torch.Tensor, known_frames: list[int]) -> torch.Tensor:
    """Puts the mask before the latents. It has a channel for each frame of a latent, and frame 0 fills the first."""
    _, _, count, height, width = latents.shape
    known = torch.zeros((count - 1) * FRAMES_PER_LATENT + 1)
    known[known_frames] = 1
    mask = torch.cat([known[:1].expand(FRAMES_PER_LATENT), known[1:]]).view(count, FRAMES_PER_LATENT).T
    return torch.cat([mask[None, :, :, None, None].expand(-1, -1, -1, height, width), latents], dim=1)
