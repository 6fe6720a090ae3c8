"""What a careful user would write instead of Longtake: one process, a loop over segments, one encode at the end.

It loads once, and then renders the plan on each line of its input, so that it is as warm as a worker.
"""

import sys
import time
from pathlib import Path
from typing import Any

import torch
from diffusers import LTXConditionPipeline
from diffusers.pipelines.ltx.pipeline_ltx_condition import LTXVideoCondition

from jobs.gpu.library_logs import adopt_library_logs
from jobs.media.encode import encode_segment
from jobs.planning.video.plan import VideoPlan


@torch.no_grad()
def render(pipeline: Any, plan: VideoPlan, output: Path) -> None:
    """The plan gives only the settings and the seeds, so that both sides render the same video."""
    sampling, kept, conditions = plan.sampling, [], None
    embeddings, mask, _, _ = pipeline.encode_prompt(
        plan.prompts[0][1], do_classifier_free_guidance=False, max_sequence_length=sampling.max_prompt_tokens
    )
    for segment in map(plan.segment, range(plan.segments_total)):
        torch.manual_seed(segment.seed)
        (video,) = pipeline(
            conditions=conditions,
            prompt_embeds=embeddings,
            prompt_attention_mask=mask,
            width=sampling.width,
            height=sampling.height,
            num_frames=segment.render_frames,
            frame_rate=sampling.fps,
            num_inference_steps=sampling.num_inference_steps,
            guidance_scale=sampling.guidance_scale,
            generator=torch.Generator().manual_seed(segment.seed),
            output_type="pt",
            **{name: value for name, value in sampling.options.items() if name not in ("image_blur", "image_crf")},
        ).frames
        frames = video.mul_(255).round_().to(torch.uint8)
        conditions = [LTXVideoCondition(video=list(frames[-plan.overlap :] / 255), frame_index=0)]
        kept.append(frames[segment.overlap :].permute(0, 2, 3, 1))
    output.write_bytes(encode_segment(torch.cat(kept).contiguous().numpy(), plan.fps))


def main(model: str, output: str) -> None:
    adopt_library_logs()
    pipeline = LTXConditionPipeline.from_pretrained(model)
    pipeline.set_progress_bar_config(disable=True)
    for line in sys.stdin:
        started = time.perf_counter()
        render(pipeline, VideoPlan.model_validate_json(line), Path(output))
        print(time.perf_counter() - started, flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
