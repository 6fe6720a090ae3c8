"""With the speed `plain`, the engine's steps give the very bits that diffusers' pipelines give."""

import pytest
import torch
from diffusers import WanImageToVideoPipeline, WanPipeline

from jobs.catalog.traits import Capability
from jobs.gpu.families.family import Given, Text
from jobs.gpu.families.wan_parts import scheduler_for
from jobs.gpu.frames import to_eight_bit, to_pipeline_input
from jobs.gpu.loader import Loader
from jobs.gpu.sound import to_our_rate
from tests.support.device import DEVICE
from tests.support.engines import noise, plan_for, render, same, start_of
from tests.support.ltx2_pipeline import TwoStagePipeline


def wan(family, segment, given, usual):
    sampling, loaded = segment.sampling, family.pipeline
    parts = {
        name: getattr(loaded, name) for name in ("tokenizer", "text_encoder", "vae", "transformer", "transformer_2")
    }
    parts["scheduler"] = scheduler_for(sampling, loaded.scheduler.config)
    boundary = sampling.boundary_ratio or loaded.config.boundary_ratio
    kind = WanImageToVideoPipeline if given.carry else WanPipeline
    pipeline = kind(**parts, boundary_ratio=boundary, expand_timesteps=loaded.config.expand_timesteps)
    arguments = {"image": to_pipeline_input(given.carry["frames"][-1:])} if given.carry else {}
    arguments |= {} if given.keyframe is None else {"last_image": to_pipeline_input(given.keyframe)}
    return pipeline, usual | arguments | {"guidance_scale_2": sampling.guidance_scale_2}


def ltx2(family, segment, given, usual):
    parts = family.pipeline.components | {"latent_upsampler": family.pipeline.latent_upsampler}
    arguments = {name: usual[name] for name in ("prompt", "max_sequence_length", "width", "height", "num_frames")}
    return TwoStagePipeline(**parts), arguments | {
        "generator": usual["generator"],
        "frame_rate": segment.sampling.fps,
        "conditions": family.condition(segment, given, Text((), ()), None).pictures,
        "keyframe_at": segment.last_kept,
        "known_mel": family.known_mel(given),
        "with_waveform": True,
    }


def with_stock_steps(family, segment, given, usual):
    """These have only a decode of their own."""
    arguments = usual | family.condition(segment, given, Text((), ()), usual["generator"]).arguments
    return family.pipeline, {name: value for name, value in arguments.items() if value is not None}


def flux2(family, segment, given, usual):
    pipeline, arguments = with_stock_steps(family, segment, given, usual)
    return pipeline, {name: value for name, value in arguments.items() if name != "negative_prompt"}


STOCK = {"flux2": flux2, "wan": wan, "wan-a14b": wan, "wan-t2v-a14b": wan, "ltx2": ltx2}


@torch.no_grad()
def stock_render(family, segment, given):
    """Returns the frames, the pipeline's own result and the transformer's outputs."""
    sampling, outputs, clips = segment.sampling, [], []
    usual = sampling.model_dump(include={"width", "height", "num_inference_steps", "guidance_scale", "negative_prompt"})
    usual |= {"prompt": segment.prompt, "num_frames": segment.render_frames, "output_type": "pt"}
    usual |= {
        "max_sequence_length": sampling.max_prompt_tokens,
        "generator": torch.Generator().manual_seed(segment.seed),
    }
    torch.manual_seed(segment.seed)
    pipeline, arguments = STOCK.get(family.model.family, with_stock_steps)(family, segment, given, usual)
    pipeline.set_progress_bar_config(disable=True)
    if family.model.traits.only_stills:
        pipeline.image_processor.postprocess = lambda picture, **_: clips.append(picture[:, :, None])
    else:
        pipeline.video_processor.postprocess_video = lambda video, **_: clips.append(video)
    for transformer in family.transformers.values():
        transformer.register_forward_hook(lambda _module, _inputs, own: outputs.extend(each.cpu() for each in own))
    result = pipeline(**arguments)
    return to_eight_bit(*clips), result, outputs


@pytest.mark.parametrize("case", ["first segment", "later segment", "keyframe"])
def test_plain_gives_the_bits_of_the_stock_pipeline(model, case):
    if model.family == "wan-a14b-long" or (case != "first segment" and model.successor):
        pytest.skip("Diffusers has no pipeline for this.")
    if case == "keyframe" and not model.can(Capability.KEYFRAMES):
        pytest.skip("It takes no keyframe.")
    # The second expert's own guidance must be told from the first's.
    fields = {"guidance_scale_2": 2} if model.traits.two_experts and not model.distilled else {}
    plan = plan_for(model, **fields, **{"end_image": "x"} if case == "keyframe" else {})
    engine, segment, given = Loader(DEVICE).engine_for(model), plan.segment(0), start_of(plan)
    if case != "first segment":
        keyframe = noise(plan, 1, seed=1) if case == "keyframe" else None
        segment, given = plan.segment(1), Given(render(engine, segment, given)[0].carry, keyframe=keyframe)
    rendered, outputs = render(engine, segment, given)
    frames, result, stock_outputs = stock_render(engine.family, segment, given)
    assert same(outputs, stock_outputs)
    assert torch.equal(rendered.frames, frames)
    if model.can(Capability.SOUND):
        rate = engine.family.pipeline.vocoder.config.output_sampling_rate
        assert torch.equal(rendered.sound, to_our_rate(result.waveform[0], rate))
