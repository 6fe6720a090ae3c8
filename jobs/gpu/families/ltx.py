"""LTX-Video, from 0.9.5 on. Each segment is conditioned on the tail of the one before."""

from pathlib import Path
from typing import Any

from diffusers import LTXConditionPipeline
from diffusers.pipelines.ltx.pipeline_ltx_condition import LTXVideoCondition

from jobs.gpu.families.family import Carry, Family
from jobs.gpu.frames import to_pipeline_input
from jobs.plan import Segment


class Ltx(Family):
    embedding_names = (
        "prompt_embeds",
        "prompt_attention_mask",
        "negative_prompt_embeds",
        "negative_prompt_attention_mask",
    )

    def load(self, folder: Path, **options: Any) -> list[Any]:
        # Whatever class the folder's index names: only this one takes a video as its condition.
        return [LTXConditionPipeline.from_pretrained(folder, **options)]

    def prepare(self, segment: Segment, carry: Carry | None) -> tuple[Any, dict[str, Any]]:
        sampling = segment.sampling
        arguments: dict[str, Any] = {**sampling.options, "frame_rate": sampling.fps}
        if arguments.pop("even_timesteps", False):
            steps = sampling.num_inference_steps
            arguments["timesteps"] = [1000 * (steps - step) / steps for step in range(steps)]
        if carry is not None:
            tail = list(to_pipeline_input(carry["frames"]))
            arguments["conditions"] = [LTXVideoCondition(video=tail, frame_index=0)]
        return self.pipelines[0], arguments

    def decode_bytes(self, segment: Segment) -> int:
        # The whole clip at once: about a dozen copies of 128 channels at a quarter of each side.
        return 200 * segment.render_frames * segment.sampling.width * segment.sampling.height
