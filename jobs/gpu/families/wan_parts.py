"""Wan's VAE and scheduler, which several families are built on."""

from typing import Any

from diffusers import UniPCMultistepScheduler

from jobs.gpu.families.family import Family
from jobs.planning.plan import Segment


class WithWanVae(Family):
    def decode_bytes(self, segment: Segment) -> int:
        # The VAE decodes a few frames at a time, so the size matters more than the length. It needs about 19 GiB at
        # 1280x704, plus two copies of the clip.
        return (23_000 + 24 * segment.render_frames) * segment.sampling.width * segment.sampling.height

    def clean_up(self) -> None:
        self.pipelines[0].vae.clear_cache()
        super().clean_up()


class _Scheduler(UniPCMultistepScheduler):  # type: ignore[misc]
    def set_timesteps(self, *arguments: Any, **options: Any) -> None:
        super().set_timesteps(*arguments, **options)
        # With many steps or a high shift the first two timesteps round to one number. The image pipeline would
        # then start at the second, and run off the end.
        self.set_begin_index(0)


def set_scheduler(pipeline: Any, segment: Segment) -> None:
    pipeline.scheduler = _Scheduler.from_config(
        pipeline.scheduler.config,
        prediction_type="flow_prediction",
        use_flow_sigmas=True,
        flow_shift=segment.sampling.flow_shift,
    )
