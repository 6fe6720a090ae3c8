"""What each family hands to its real pipeline, with model offload on."""

import functools

import numpy as np
import pytest
import torch
from diffusers import (
    HeliosPipeline,
    HeliosPyramidPipeline,
    LTXConditionPipeline,
    WanImageToVideoPipeline,
    WanPipeline,
    WanVACEPipeline,
)

from jobs.gpu.families.family import Given
from jobs.gpu.loader import Loader
from tests.support.engines import noise, plan_for, render, same, start_of

PIPELINES = (
    WanPipeline,
    WanImageToVideoPipeline,
    WanVACEPipeline,
    LTXConditionPipeline,
    HeliosPipeline,
    HeliosPyramidPipeline,
)


@pytest.fixture
def calls(monkeypatch):
    """Watches the real pipelines' calls."""
    seen = []

    def watch(original):
        @functools.wraps(original)
        def call(pipeline, **arguments):
            seen.append((pipeline, arguments))
            return original(pipeline, **arguments)

        return call

    for pipeline_class in PIPELINES:
        monkeypatch.setattr(pipeline_class, "__call__", watch(pipeline_class.__call__))
    return seen


def load(model, calls):
    engine = Loader("cpu", "model_offload").engine_for(model)
    assert len(calls) == 2  # The self-test.
    calls.clear()
    return engine


def render_both(model, calls, **fields):
    engine, plan = load(model, calls), plan_for(model, **fields)
    rendered, _ = render(engine, plan.segment(0), start_of(plan))
    render(engine, plan.segment(1), Given(rendered.carry))
    return rendered.frames.permute(0, 3, 1, 2) / 255


def test_wan_gets_the_publishers_settings_and_the_last_frame(catalog, calls):
    frames = render_both(catalog["tiny-wan"], calls, size="90x50")
    (from_text, first), (from_image, second) = calls
    assert (type(from_text), type(from_image)) == (WanPipeline, WanImageToVideoPipeline)
    assert from_text.transformer is from_image.transformer
    for pipeline, arguments in calls:
        assert pipeline.config.expand_timesteps
        assert pipeline._all_hooks
        assert (type(pipeline.scheduler).__base__.__name__, pipeline.scheduler.config.flow_shift) == (
            "UniPCMultistepScheduler",
            5,
        )
        dtypes = (pipeline.transformer.dtype, pipeline.text_encoder.dtype, pipeline.vae.dtype)
        assert dtypes == (torch.bfloat16, torch.bfloat16, torch.float32)
        expected = {"width": 96, "height": 64, "num_frames": 9, "num_inference_steps": 3, "guidance_scale": 5}
        assert expected.items() <= arguments.items()
    with torch.no_grad():
        embeddings = from_text.encode_prompt(
            "a quick fox", catalog["wan2.2-5b"].negative_prompt, max_sequence_length=512
        )
    assert torch.equal(second["prompt_embeds"], embeddings[0])
    assert torch.equal(second["negative_prompt_embeds"], embeddings[1])
    assert from_text.tokenizer.unk_token_id not in from_text.tokenizer("a quick fox").input_ids
    assert "image" not in first
    assert torch.equal(second["image"], frames[-1:])


def test_ltx_gets_the_publishers_settings_and_the_last_frames(catalog, calls):
    frames = render_both(catalog["tiny-ltx"], calls, fps=30, negative_prompt="a lazy dog")
    (pipeline, first), (_, second) = calls
    assert type(pipeline) is LTXConditionPipeline
    assert pipeline._all_hooks
    assert {module.dtype for module in (pipeline.transformer, pipeline.text_encoder, pipeline.vae)} == {torch.bfloat16}
    expected = {"num_frames": 25, "frame_rate": 30, "guidance_scale": 3, "guidance_rescale": 0.7}
    expected |= {"decode_timestep": 0.05, "decode_noise_scale": 0.025}
    for arguments in (first, second):
        assert expected.items() <= arguments.items()
        assert "timesteps" not in arguments
    with torch.no_grad():
        embeddings, mask, negative, _ = pipeline.encode_prompt("a quick fox", "a lazy dog")
    assert torch.equal(second["prompt_embeds"], embeddings)
    assert torch.equal(second["prompt_attention_mask"], mask)
    assert torch.equal(second["negative_prompt_embeds"], negative)
    assert "conditions" not in first
    (condition,) = second["conditions"]
    assert (condition.frame_index, condition.strength) == (0, 1)
    assert torch.equal(torch.stack(condition.video), frames[-9:])


def test_wan_continues_when_its_first_two_timesteps_round_to_one(catalog):
    engine = Loader("cpu").engine_for(catalog["tiny-wan"])
    plan = plan_for(catalog["tiny-wan"], num_inference_steps=30, flow_shift=50)
    rendered, _ = render(engine, plan.segment(1), Given({"frames": noise(plan, 1)}))
    assert engine.family.pipelines[1].scheduler.timesteps[:2].tolist() == [999, 999]
    assert len(rendered.frames) == 9


def test_a14b_gets_both_guidance_scales_and_the_last_frame(catalog, calls):
    frames = render_both(catalog["tiny-a14b"], calls, guidance_scale_2=2)
    pipeline, second = calls[1]
    assert (second["guidance_scale"], second["guidance_scale_2"], pipeline.scheduler.config.flow_shift) == (3.5, 2, 5)
    assert (pipeline.transformer_2.dtype, pipeline.vae.dtype) == (torch.bfloat16, torch.float32)
    assert pipeline.scheduler.timesteps[-1] < 900 < pipeline.scheduler.timesteps[0]  # Both experts ran.
    assert torch.equal(second["image"], frames[-1:])


@pytest.mark.parametrize("with_source", [False, True])
def test_vace_gets_the_last_frames_then_the_control_under_a_mask(catalog, calls, with_source):
    engine, plan = load(catalog["tiny-vace"], calls), plan_for(catalog["tiny-vace"])
    carried, source, references = noise(plan, 5), noise(plan, 13, seed=1), noise(plan, 2, seed=2)
    given = Given({"frames": carried}, source if with_source else None, references)
    _, outputs = render(engine, plan.segment(1), given)
    ((pipeline, arguments),) = calls
    control = source[5:] if with_source else torch.full_like(source[5:], 128)
    assert np.array_equal(np.stack(arguments["video"]), torch.cat([carried, control]).numpy())
    assert [mask.getextrema() for mask in arguments["mask"]] == [(0, 0)] * 5 + [(255, 255)] * 8
    assert np.array_equal(np.stack(arguments["reference_images"]), references.numpy())
    assert (pipeline.scheduler.config.flow_shift, arguments["guidance_scale"]) == (3, 5)
    other = Given(given.carry, given.source, 255 - references)
    assert not same(render(engine, plan.segment(1), other)[1], outputs)
    assert engine.fingerprint(plan.segment(1), other) != engine.fingerprint(plan.segment(1), given)


@pytest.mark.parametrize("model_id", ["tiny-ltx", "tiny-ltx-distilled"])
@pytest.mark.parametrize("strength", [0, 0.6, 1])
def test_ltx_starts_from_the_source_under_as_much_noise_as_the_strength(catalog, calls, model_id, strength):
    engine, plan = load(catalog[model_id], calls), plan_for(catalog[model_id], video_reference="x", strength=strength)
    timesteps = []
    engine.family.pipelines[0].transformer.register_forward_pre_hook(
        lambda _module, _arguments, named: timesteps.append(named["timestep"].max().item()), with_kwargs=True
    )
    first, second = (render(engine, plan.segment(0), Given(source=noise(plan, 25, seed)))[1] for seed in (0, 1))
    assert timesteps[0] == pytest.approx(1000 * strength, abs=0.1)
    assert same(first, second) == (strength == 1)


def test_distilled_ltx_gets_its_fixed_timesteps(catalog, calls):
    render_both(catalog["tiny-ltx-distilled"], calls)
    assert (calls[1][1]["timesteps"], calls[1][1]["guidance_scale"]) == ((1000, 993, 987, 981, 975, 909, 725, 0.03), 1)


@pytest.mark.parametrize("model_id", ["tiny-helios", "tiny-helios-distilled"])
def test_chained_helios_segments_equal_one_long_call(catalog, model_id):
    model = catalog[model_id]
    engine, plan = Loader("cpu").engine_for(model), plan_for(model, segments=4)
    pipeline, decoded = engine.family.pipelines[0], []
    to_eight_bit = pipeline.video_processor.postprocess_video
    pipeline.video_processor.postprocess_video = lambda video, **_: decoded.append(video) or to_eight_bit(video)
    given = Given()
    for index in range(4):
        given = Given(render(engine, plan.segment(index), given)[0].carry)
    distilled = {"pyramid_num_inference_steps_list": [2, 2, 2], "is_amplify_first_chunk": True, "guidance_scale": 1}
    pipeline(
        prompt="a quick fox",
        negative_prompt=model.negative_prompt,
        width=64,
        height=64,
        num_frames=132,
        generator=torch.Generator().manual_seed(plan.segment(0).seed),
        **(distilled if model.distilled else {"num_inference_steps": 3, "guidance_scale": 5}),
    )
    *segments, whole = decoded
    assert whole.shape[2] == 129
    assert torch.equal(torch.cat(segments, dim=2)[:, :, :129], whole)
    assert (pipeline.transformer.dtype, pipeline.vae.dtype) == (torch.bfloat16, torch.float32)


def test_a_new_seed_takes_over_from_the_generator_that_helios_carries(catalog):
    engine, plan = Loader("cpu").engine_for(catalog["tiny-helios"]), plan_for(catalog["tiny-helios"])
    given = Given(render(engine, plan.segment(0), Given())[0].carry)
    reseeded = plan.model_copy(update={"seeds": ((0, 3), (1, 4))})
    assert not same(render(engine, plan.segment(1), given)[1], render(engine, reseeded.segment(1), given)[1])


def test_the_colour_anchor_undoes_drift_but_not_a_change_of_prompt(catalog, calls):
    model = catalog["tiny-wan"]
    engine, plain = load(model, calls), plan_for(model, segments=4, start="image")
    plan = plan_for(model, 4, "image", color_anchor=True, timeline=[{"at": 17 / 24, "prompt": "a lazy dog"}])
    first, _ = render(engine, plan.segment(0), start_of(plan))
    assert torch.equal(first.frames, render(engine, plain.segment(0), start_of(plain))[0].frames)

    def image_for(index, carry):
        rendered, _ = render(engine, plan.segment(index), Given(carry))
        return (calls[-1][1]["image"].permute(0, 2, 3, 1) * 255).round(), rendered.carry

    frames = first.carry["frames"]
    drifted = first.carry | {"frames": (frames * 0.9 + torch.tensor([20, 0, 8])).round().to(torch.uint8)}
    image, after = image_for(1, drifted)
    assert (image - frames).abs().mean() < 1 < (drifted["frames"].float() - frames).abs().mean()
    assert torch.equal(after["anchor"], first.carry["anchor"])
    image, after = image_for(2, drifted)
    assert torch.equal(image, drifted["frames"].float())
    assert not torch.equal(after["anchor"], first.carry["anchor"])
    assert torch.equal(image_for(3, after)[0], after["frames"].float())
