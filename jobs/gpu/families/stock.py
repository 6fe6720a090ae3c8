"""For a family that leaves its steps to diffusers' own pipeline."""

from dataclasses import dataclass
from typing import Any

import torch

from jobs.gpu.families.family import AfterStep, Family, Latents, Text
from jobs.planning.video.plan import Segment


@dataclass(frozen=True)
class Call:
    text: Text
    # The pipeline gets the size, steps, guidance, prompt and generator, and then these. To leave one of the former
    # out, give it here as None.
    arguments: dict[str, Any]
    # This is set if the call takes another number of steps than the job's `num_inference_steps`.
    steps: int | None = None


class _StepsDone(Exception):
    pass


class WithStockSteps(Family[Call]):
    # The names under which the pipeline takes the values that `encode_text` returns, in the same order.
    embedding_names: tuple[str, ...] = ("prompt_embeds",)
    # This is for a pipeline that decodes even when it is asked for latents.
    is_cut_short = False

    def denoise(self, segment: Segment, conditions: Call, generator: torch.Generator, after_step: AfterStep) -> Latents:
        sampling, text = segment.sampling, conditions.text
        steps, steps_done = conditions.steps or sampling.num_inference_steps, 0

        def on_step_end(_pipeline: Any, _step: int, _timestep: Any, tensors: dict[str, Any]) -> dict[str, Any]:
            # We count the steps ourselves, because Helios' pyramid starts again from 0 at each of its stages.
            nonlocal steps_done
            steps_done += 1
            after_step(steps_done, steps)
            if self.is_cut_short and steps_done == steps:
                raise _StepsDone(tensors["latents"])
            return {}

        arguments = {
            "width": sampling.width,
            "height": sampling.height,
            "num_frames": segment.render_frames,
            "num_inference_steps": sampling.num_inference_steps,
            "guidance_scale": sampling.guidance_scale,
            "generator": generator,
            "callback_on_step_end": on_step_end,
            "output_type": "latent",
            **dict(zip(self.embedding_names, text.prompt, strict=True)),
            **{f"negative_{name}": value for name, value in zip(self.embedding_names, text.negative, strict=False)},
            **conditions.arguments,
        }
        try:
            output = self.pipeline(**{name: value for name, value in arguments.items() if value is not None})
        except _StepsDone as done:
            return Latents(done.args[0])
        return Latents(output[0])
