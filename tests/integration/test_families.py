"""What each family hands to its real pipeline, with model offload on."""

import functools
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from diffusers import (
    LTXConditionPipeline,
    WanVACEPipeline,
)

from jobs.attempt.checkpoints import calls_in, name_outputs
from jobs.catalog.traits import TRAITS, Capability, Components, Traits
from jobs.errors import Stopped
from jobs.gpu import loader
from jobs.gpu.families.family import Decoded, Family, Given, Latents
from jobs.gpu.frames import to_eight_bit
from jobs.gpu.loader import Loader
from jobs.storage.tensors import read_tensors, tensor_chunks
from tests.support.device import DEVICE
from tests.support.engines import Recorder, noise, plan_for, render, same, start_of, transformer_calls

PIPELINES = (WanVACEPipeline, LTXConditionPipeline)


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
    engine = Loader(DEVICE, "model_offload").engine_for(model)
    calls.clear()  # These are the calls of the loader's self-test.
    return engine


def render_both(model, calls, **fields):
    engine, plan = load(model, calls), plan_for(model, **fields)
    rendered, _ = render(engine, plan.segment(0), start_of(plan))
    render(engine, plan.segment(1), Given(rendered.carry))
    return rendered.frames.permute(0, 3, 1, 2) / 255


@pytest.mark.parametrize(("model_id", "guidance"), [("tiny-wan", 5), ("tiny-a14b", 3.5)])
def test_wan_has_the_publishers_settings_and_dtypes(catalog, model_id, guidance):
    pipeline, sampling = (
        Loader(DEVICE).engine_for(catalog[model_id]).family.pipeline,
        plan_for(catalog[model_id]).sampling,
    )
    dtypes = (pipeline.transformer.dtype, pipeline.text_encoder.dtype, pipeline.vae.dtype)
    assert dtypes == (torch.bfloat16, torch.bfloat16, torch.float32)
    assert (sampling.sampler, sampling.flow_shift, sampling.guidance_scale) == ("unipc", 5, guidance)
    assert pipeline.tokenizer.unk_token_id not in pipeline.tokenizer("a quick fox").input_ids


def test_ltx_gets_the_publishers_settings_and_the_last_frames(catalog, calls):
    frames = render_both(catalog["tiny-ltx"], calls, fps=30, negative_prompt="a lazy dog")
    (pipeline, first), (_, second) = calls
    assert type(pipeline) is LTXConditionPipeline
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
    engine = Loader(DEVICE).engine_for(catalog["tiny-wan"])
    plan = plan_for(catalog["tiny-wan"], num_inference_steps=30, flow_shift=50)
    with transformer_calls(engine) as seen:
        rendered, _ = render(engine, plan.segment(1), Given({"frames": noise(plan, 1)}))
    assert [inputs["timestep"].max().item() for _, inputs in seen[:4]] == [999] * 4
    assert len(rendered.frames) == 9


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
    assert (pipeline.scheduler.config.flow_shift, arguments["guidance_scale"]) == (16, 5)
    other = Given(given.carry, given.source, 255 - references)
    assert not same(render(engine, plan.segment(1), other)[1], outputs)
    assert engine.fingerprint(plan.segment(1), other) != engine.fingerprint(plan.segment(1), given)


@pytest.mark.parametrize(("frames", "kept_latents"), [(13, [0, 3]), (10, [0, 3]), (9, [0, 2])])
def test_vace_keeps_a_lone_start_image_and_a_keyframe_through_its_masks_downsampling(
    catalog, calls, frames, kept_latents
):
    model = catalog["tiny-vace"].model_copy(update={"min_segment_frames": 13})
    engine, plan = Loader(DEVICE).engine_for(model), plan_for(model, start="image", num_frames=frames, end_image="x")
    with transformer_calls(engine) as seen:
        render(engine, plan.segment(0), Given(start_of(plan).carry, keyframe=noise(plan, 1)))
    mask = seen[0][1]["control_hidden_states"][0, 32:].mean((0, 2, 3))
    assert mask.tolist() == [float(latent not in kept_latents) for latent in range(4)]
    video, last = np.stack(calls[-1][1]["video"]), 4 * kept_latents[1]
    assert (video[last - 3 : last + 1] == noise(plan, 1).numpy()).all()


def test_ltx_gets_a_keyframe_on_the_last_frame_that_is_kept(catalog, calls):
    engine, plan = load(catalog["tiny-ltx"], calls), plan_for(catalog["tiny-ltx"], num_frames=21, end_image="x")
    render(engine, plan.segment(0), Given(keyframe=noise(plan, 1)))
    ((_, arguments),) = calls
    assert (arguments["num_frames"], [each.frame_index for each in arguments["conditions"]]) == (25, [20])


@pytest.mark.parametrize("model_id", ["tiny-ltx", "tiny-ltx-distilled"])
@pytest.mark.parametrize("strength", [0, 0.6, 1])
def test_ltx_starts_from_the_source_under_as_much_noise_as_the_strength(catalog, calls, model_id, strength):
    engine, plan = load(catalog[model_id], calls), plan_for(catalog[model_id], video_reference="x", strength=strength)
    timesteps = []
    engine.family.pipeline.transformer.register_forward_pre_hook(
        lambda _module, _arguments, named: timesteps.append(named["timestep"].max().item()), with_kwargs=True
    )
    first, second = (render(engine, plan.segment(0), Given(source=noise(plan, 25, seed)))[1] for seed in (0, 1))
    assert timesteps[0] == pytest.approx(1000 * strength, abs=0.1)
    assert same(first, second) == (strength == 1)


def test_distilled_ltx_gets_its_fixed_timesteps(catalog, calls):
    render_both(catalog["tiny-ltx-distilled"], calls)
    published = (1000, 993.7, 987.5, 981.2, 975, 909.4, 725, 421.9)
    assert (calls[1][1]["timesteps"], calls[1][1]["guidance_scale"]) == (published, 1)


@pytest.mark.parametrize("model_id", ["vace-1.3b", "vace-14b"])
def test_vace_takes_the_publishers_50_steps_under_a_shift_of_16(catalog, model_id):
    sampling = plan_for(catalog[model_id]).sampling
    assert (sampling.num_inference_steps, sampling.flow_shift) == (50, 16)


def test_ltx_blurs_a_start_image_and_compresses_it_as_the_publisher_does(catalog, calls):
    def condition_for(**options):
        sampling = plan.sampling.model_copy(update={"options": options})
        render(engine, plan.model_copy(update={"sampling": sampling}).segment(0), Given({"frames": image}))
        return (calls[-1][1]["conditions"][0].video[0] * 255).round()

    engine, plan = load(catalog["tiny-ltx"], calls), plan_for(catalog["tiny-ltx"], start="image")
    assert {"image_blur": 1, "image_crf": 29}.items() <= plan.sampling.options.items()
    image = torch.zeros((1, 64, 64, 3), dtype=torch.uint8)
    image[0, 20, 20] = 255
    # A job that was planned without these options keeps its image as it is.
    assert torch.equal(condition_for(), image[0].permute(2, 0, 1).float())
    # A Gaussian kernel of 3 with a sigma of 1 spreads a point like this.
    assert condition_for(image_blur=1)[0, 19:22, 18:23].tolist() == [
        [0, 19, 32, 19, 0],
        [0, 32, 52, 32, 0],
        [0, 19, 32, 19, 0],
    ]
    image = noise(plan, 1)
    blurred, compressed = condition_for(image_blur=1), condition_for(image_blur=1, image_crf=29)
    finer = condition_for(image_blur=1, image_crf=5)
    assert (finer - blurred).abs().mean() < (compressed - blurred).abs().mean() < 20


@pytest.mark.parametrize("model_id", ["tiny-helios", "tiny-helios-distilled"])
@pytest.mark.slow
def test_chained_helios_segments_equal_one_long_call(catalog, model_id):
    model = catalog[model_id]
    engine, plan = Loader(DEVICE).engine_for(model), plan_for(model, segments=4)
    pipeline, given, segments = engine.family.pipeline, Given(), []
    for index in range(4):
        segments.append(render(engine, plan.segment(index), given)[0])
        given = Given(segments[-1].carry)
    pipeline.video_processor.postprocess_video = lambda video, **_: to_eight_bit(video)
    distilled = {"pyramid_num_inference_steps_list": [2, 2, 2], "is_amplify_first_chunk": True, "guidance_scale": 1}
    whole = pipeline(
        prompt="a quick fox",
        negative_prompt=model.negative_prompt,
        width=64,
        height=64,
        num_frames=132,
        generator=torch.Generator().manual_seed(plan.segment(0).seed),
        **(distilled if model.distilled else {"num_inference_steps": 3, "guidance_scale": 5}),
    ).frames
    assert torch.equal(torch.cat([each.frames for each in segments])[:129], whole)
    assert (pipeline.transformer.dtype, pipeline.vae.dtype) == (torch.bfloat16, torch.float32)


@pytest.mark.slow
def test_a_new_seed_takes_over_from_the_generator_that_helios_carries(catalog):
    engine, plan = Loader(DEVICE).engine_for(catalog["tiny-helios"]), plan_for(catalog["tiny-helios"])
    given = Given(render(engine, plan.segment(0), Given())[0].carry)
    reseeded = plan.model_copy(update={"seeds": ((0, 3), (1, 4))})
    assert not same(render(engine, plan.segment(1), given)[1], render(engine, reseeded.segment(1), given)[1])


def test_the_colour_anchor_undoes_drift_but_not_a_change_of_prompt(catalog):
    model, encoded = catalog["tiny-wan"], []
    engine, plain = Loader(DEVICE).engine_for(model), plan_for(model, segments=4, start="image")
    encode = engine.family.encode_frames
    engine.family.encode_frames = lambda frames: encoded.append(frames) or encode(frames)
    plan = plan_for(model, 4, "image", color_anchor=True, timeline=[{"at": 17 / 24, "prompt": "a lazy dog"}])
    first, _ = render(engine, plan.segment(0), start_of(plan))
    assert torch.equal(first.frames, render(engine, plain.segment(0), start_of(plain))[0].frames)

    def image_for(index, carry):
        rendered, _ = render(engine, plan.segment(index), Given(carry))
        return encoded[-1].float(), rendered.carry

    frames = first.carry["frames"]
    drifted = first.carry | {"frames": (frames * 0.9 + torch.tensor([20, 0, 8])).round().to(torch.uint8)}
    image, after = image_for(1, drifted)
    assert (image - frames).abs().mean() < 1 < (drifted["frames"].float() - frames).abs().mean()
    assert torch.equal(after["anchor"], first.carry["anchor"])
    image, after = image_for(2, drifted)
    assert torch.equal(image, drifted["frames"].float())
    assert not torch.equal(after["anchor"], first.carry["anchor"])
    assert torch.equal(image_for(3, after)[0], after["frames"].float())


class Layer(torch.nn.Module):
    def forward(self, values):
        return values.sin()


class Denoiser(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.layer = Layer()

    def forward(self, hidden_states, sound):
        return self.layer(hidden_states + sound), self.layer(hidden_states.mean() - sound)


class SoundFamily(Family):
    """A toy that has none of the usual components, and whose picture depends on both of its denoiser's outputs."""

    def load(self, folder, **options):
        modules = {"reader": Layer(), "denoiser": Denoiser(), "codec": torch.nn.ModuleDict({"painter": Layer()})}
        return SimpleNamespace(**modules, set_progress_bar_config=lambda **_: None)

    def encode_text(self, text, max_tokens):
        return (self.pipeline.reader(torch.tensor(float(len(text)))),)

    def condition(self, segment, given, text, generator):
        return text.prompt[0]

    def denoise(self, segment, sound, generator, after_step):
        sampling = segment.sampling
        picture = torch.randn((1, 3, segment.render_frames, sampling.height, sampling.width), generator=generator)
        for step in range(sampling.num_inference_steps):
            picture, sound = self.pipeline.denoiser(hidden_states=picture, sound=sound)
            after_step(step + 1, sampling.num_inference_steps)
        return Latents(picture)

    def decode(self, segment, latents):
        return Decoded(self.pipeline.codec.painter(latents.video))

    def set_tiling(self, choose):
        pass


def test_a_family_with_its_own_components_and_two_outputs_stops_and_replays(catalog, tmp_path, monkeypatch):
    components = Components(
        text_encoders=("reader",),
        transformers=("denoiser",),
        encoders=(),
        decoders=("codec.painter",),
        helpers=(),
        block_classes=("Layer",),
    )
    monkeypatch.setitem(TRAITS, "sound", Traits(frozenset({Capability.TEXT_TO_VIDEO}), components))
    monkeypatch.setitem(loader.FAMILIES, "sound", "SoundFamily")
    monkeypatch.setattr(loader, "import_family", lambda _: SoundFamily)
    (tmp_path / "model_index.json").touch()
    for name in ("reader", "denoiser", "codec"):
        (tmp_path / name).mkdir()
    model = catalog["demo"].model_copy(update={"family": "sound", "source": tmp_path})
    engine, segment = Loader(DEVICE).engine_for(model), plan_for(model, num_inference_steps=4).segment(0)
    for part in ("text_encoder", "decode"):
        with pytest.raises(Stopped):
            engine.render(segment, Given(), Recorder(stop_in=part))
    expected, outputs = render(engine, segment, Given())

    stopped = Recorder(stop_in="transformer", stop_after=3)
    with pytest.raises(Stopped):
        engine.render(segment, Given(), stopped)
    checkpoint = b"".join(tensor_chunks(name_outputs(stopped.calls)))
    resumed = Recorder(saved=calls_in(read_tensors([checkpoint], len(checkpoint))))
    assert torch.equal(engine.render(segment, Given(), resumed).frames, expected.frames)
    assert [len(call) for call in resumed.calls] == [2]
    assert same(stopped.outputs + resumed.outputs, outputs)


def test_a_checkpoint_with_one_output_for_each_call_has_the_names_of_the_first_release():
    stored = {"000001": torch.ones(1), "000000": torch.zeros(1)}
    assert list(calls_in(stored)) == [(0,), (1,)]
    assert name_outputs(list(calls_in(stored))) == stored
