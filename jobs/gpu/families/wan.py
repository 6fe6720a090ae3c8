"""Wan 2.2 TI2V. Text to video for the first segment, then image to video from the last frame."""

from pathlib import Path
from typing import Any

from diffusers import UniPCMultistepScheduler, WanImageToVideoPipeline, WanPipeline

from jobs.gpu.families.family import Carry, Family
from jobs.gpu.frames import to_pipeline_input
from jobs.plan import Segment


class _Scheduler(UniPCMultistepScheduler):  # type: ignore[misc]
    def set_timesteps(self, *arguments: Any, **options: Any) -> None:
        super().set_timesteps(*arguments, **options)
        # With many steps or a high shift the first two timesteps round to one number. The image pipeline would
        # then start at the second, and run off the end.
        self.set_begin_index(0)


class Wan(Family):
    embedding_names = ("prompt_embeds", "negative_prompt_embeds")

    def load(self, folder: Path, **options: Any) -> list[Any]:
        from_text = WanPipeline.from_pretrained(folder, expand_timesteps=True, **options)
        # Not `from_pipe`, which would cast the shared modules to float32.
        from_image = WanImageToVideoPipeline(**from_text.components, expand_timesteps=True)
        self._scheduler_config = from_text.scheduler.config
        return [from_text, from_image]

    def prepare(self, segment: Segment, carry: Carry | None) -> tuple[Any, dict[str, Any]]:
        pipeline = self.pipelines[carry is not None]
        pipeline.scheduler = _Scheduler.from_config(self._scheduler_config, flow_shift=segment.sampling.flow_shift)
        arguments: dict[str, Any] = {**segment.sampling.options}
        if carry is not None:
            arguments["image"] = to_pipeline_input(carry["frames"])
        return pipeline, arguments

    def decode_bytes(self, segment: Segment) -> int:
        # A few frames at a time, so the size decides: about 19 GiB at 1280x704, and two copies of the clip.
        return (23_000 + 24 * segment.render_frames) * segment.sampling.width * segment.sampling.height

    def clean_up(self) -> None:
        self.pipelines[0].vae.clear_cache()
        super().clean_up()
