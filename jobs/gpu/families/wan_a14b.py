"""Wan 2.2 I2V A14B: one transformer for the noisy steps and one for the rest. Every segment starts from an image.

With the LoRAs of Stable Video Infinity, the same weights start instead from two latents: that of the video's first
image, which keeps the subject, and the last of the segment before, which keeps the motion.
"""

from pathlib import Path
from typing import Any

import torch
from diffusers import WanImageToVideoPipeline
from diffusers.utils.torch_utils import randn_tensor

from jobs.gpu.families.family import Call, Carry, Given, Result, leading_frames
from jobs.gpu.families.wan_parts import FRAMES_PER_LATENT, WithTwoExperts, set_scheduler
from jobs.gpu.frames import to_pipeline_input, to_vae_input
from jobs.planning.video.plan import Segment


class _Pipeline(WanImageToVideoPipeline):  # type: ignore[misc]
    # If this is set, the transformer gets it in place of the mask and the latents that are made from the image.
    condition: torch.Tensor | None = None

    def prepare_latents(self, *arguments: Any) -> Any:
        if self.condition is None:
            return super().prepare_latents(*arguments)
        *_, dtype, device, generator, _latents, _last_image = arguments
        shape = (1, self.vae.config.z_dim, *self.condition.shape[2:])
        return randn_tensor(shape, generator=generator, device=device, dtype=dtype), self.condition.to(device)


class WanA14b(WithTwoExperts):
    def load(self, folder: Path, **options: Any) -> list[Any]:
        return [_Pipeline.from_pretrained(folder, **options)]

    def prepare(self, segment: Segment, given: Given, generator: torch.Generator) -> Call:
        assert given.carry is not None  # The planner refuses a job without a start.
        pipeline = self.pipelines[0]
        set_scheduler(pipeline, segment)
        if self.model.traits.carries_frames:
            image = leading_frames(segment, given.carry)
            pipeline.condition = None if given.keyframe is None else self._to_keyframe(segment, image, given.keyframe)
        else:
            # The pipeline insists on an image, although it does not use it beside a condition.
            image = torch.zeros((1, segment.sampling.height, segment.sampling.width, 3), dtype=torch.uint8)
            pipeline.condition = self._from_latents(segment, given.carry)
        return Call(pipeline, {**self.arguments_for_experts(segment), "image": to_pipeline_input(image)})

    def carry_from(self, segment: Segment, call: Call, result: Result) -> Carry:
        if self.model.traits.carries_frames:
            return super().carry_from(segment, call, result)
        first = call.pipeline.condition[:, FRAMES_PER_LATENT:, :1]
        return {"first": first.contiguous(), "last": result.latents[:, :, -1:].float().cpu().contiguous()}

    def _to_keyframe(self, segment: Segment, image: torch.Tensor, keyframe: torch.Tensor) -> torch.Tensor:
        """The pipeline's own `last_image` would land on the last frame that is rendered, which may be trimmed."""
        # The keyframe is held to the end of its latent, because the model knows only latents that end on an image.
        held = range(segment.last_kept, segment.last_kept + 1 + -segment.last_kept % FRAMES_PER_LATENT)
        pipeline, vae = self.pipelines[0], self.pipelines[0].vae
        stills = to_vae_input(torch.cat([image, keyframe]), pipeline._execution_device, vae.dtype)
        video = stills.new_zeros((1, 3, segment.render_frames, *stills.shape[3:]))
        video[:, :, :1], video[:, :, held.start : held.stop] = stills[:, :, :1], stills[:, :, 1:]
        return _masked(self.encode_video(video), known_frames=[0, *held])

    def _from_latents(self, segment: Segment, carry: Carry) -> torch.Tensor:
        if "frames" in carry:
            known = self.encode_frames(leading_frames(segment, carry))
        else:
            known = torch.cat([carry["first"], carry["last"]], dim=2)
        count = (segment.render_frames - 1) // FRAMES_PER_LATENT + 1
        # The LoRAs were trained with zeros after these latents, and with a mask that marks only the first.
        return _masked(torch.nn.functional.pad(known, (0, 0, 0, 0, 0, count - known.shape[2])), known_frames=[0])


def _masked(latents: torch.Tensor, known_frames: list[int]) -> torch.Tensor:
    """Puts the mask before the latents. It has a channel for each frame of a latent, and frame 0 fills the first."""
    _, _, count, height, width = latents.shape
    known = torch.zeros((count - 1) * FRAMES_PER_LATENT + 1)
    known[known_frames] = 1
    mask = torch.cat([known[:1].expand(FRAMES_PER_LATENT), known[1:]]).view(count, FRAMES_PER_LATENT).T
    return torch.cat([mask[None, :, :, None, None].expand(-1, -1, -1, height, width), latents], dim=1)
