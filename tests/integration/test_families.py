"""Both families on the real pipelines, in their production dtypes, from folders with a SentencePiece tokenizer."""

import functools

import pytest
import torch
from diffusers import LTXConditionPipeline, WanImageToVideoPipeline, WanPipeline

from jobs.attempt.attempt import Stopped
from jobs.attempt.flags import StopReason
from jobs.catalog import load_catalog
from jobs.errors import ModelUnavailable
from jobs.gpu import loader, weights
from jobs.gpu.hooks import Observer
from jobs.gpu.loader import Loader
from jobs.plan import make_plan
from jobs.spec import VideoRequest

MODELS = ["tiny-wan", "tiny-ltx"]


class Recorder(Observer):
    def __init__(self, saved=(), stop_in=None):
        self.saved, self.stop_in, self.outputs = list(saved), stop_in, []

    def before_block(self, part):
        if part == self.stop_in:
            raise Stopped(StopReason.REVOKED)

    def recall(self):
        return self.saved.pop(0) if self.saved else None

    def record(self, output):
        self.outputs.append(output.clone())


@pytest.fixture(scope="module")
def catalog(tiny_catalog):
    return load_catalog(tiny_catalog)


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

    for pipeline_class in (WanPipeline, WanImageToVideoPipeline, LTXConditionPipeline):
        monkeypatch.setattr(pipeline_class, "__call__", watch(pipeline_class.__call__))
    return seen


def two_segments(model, **fields):
    request = VideoRequest(prompt="a quick fox", num_frames=2 * model.segment_frames - model.overlap, **fields)
    plan = make_plan(request, model, max_seconds=60, drawn_seed=3)
    return plan.segment(0), plan.segment(1)


def render_both(model, calls, **fields):
    engine = Loader("cpu", "model_offload").engine_for(model)
    assert len(calls) == 2  # The self-test.
    calls.clear()
    first, second = two_segments(model, **fields)
    rendered = engine.render(first, None, Observer())
    engine.render(second, rendered.carry, Observer())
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


def test_ltx_gets_the_publishers_settings_and_the_tail(catalog, calls):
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


@pytest.mark.parametrize("placement", ["resident", "model_offload", "group_offload"])
@pytest.mark.parametrize("model_id", MODELS)
def test_interrupts_leave_no_trace_and_replay_is_exact(catalog, model_id, placement):
    engine = Loader("cpu", placement).engine_for(catalog[model_id])
    first, second = two_segments(catalog[model_id])
    carry = engine.render(first, None, Observer()).carry
    whole = Recorder()
    expected = engine.render(second, carry, whole).frames
    for part in ("text_encoder", "encode", "transformer", "decode"):
        engine.forget_job()
        with pytest.raises(Stopped):
            engine.render(second, carry, Recorder(stop_in=part))
    assert not any(cached is not None for cached in getattr(engine.family.pipelines[0].vae, "_feat_map", []))
    resumed = Recorder(saved=whole.outputs[:2])
    assert torch.equal(engine.render(second, carry, resumed).frames, expected)
    torch.testing.assert_close(resumed.outputs, whole.outputs[2:], rtol=0, atol=0)


@pytest.mark.parametrize("model_id", MODELS)
def test_the_carry_shapes_the_next_segment_and_its_fingerprint(catalog, model_id):
    engine = Loader("cpu").engine_for(catalog[model_id])
    first, second = two_segments(catalog[model_id])
    carry = engine.render(first, None, Observer()).carry
    inverted = {"frames": 255 - carry["frames"]}
    recorders = Recorder(), Recorder()
    engine.render(second, carry, recorders[0])
    engine.render(second, inverted, recorders[1])
    assert not torch.equal(recorders[0].outputs[0], recorders[1].outputs[0])
    reseeded = second.model_copy(update={"seed": 1})
    cases = [(second, carry), (second, inverted), (reseeded, carry)]
    assert len({engine.fingerprint(*case) for case in cases}) == 3


@pytest.mark.parametrize("model_id", MODELS)
def test_low_memory_mode_takes_the_next_placement_and_tiles(catalog, model_id):
    engine = Loader("cpu", "resident").engine_for(catalog[model_id], low_memory=True)
    first, _ = two_segments(catalog[model_id], size="576x64")
    assert engine.render(first, None, Observer()).frames.shape[1:3] == (64, 576)
    assert engine.family.pipelines[0].vae.use_tiling
    assert engine.family.pipelines[0]._all_hooks


def test_a_placement_that_does_not_fit_gives_way_to_the_next(catalog, monkeypatch):
    def place(pipelines, placement, device, real=loader.place):
        if placement == "resident":
            raise torch.OutOfMemoryError
        real(pipelines, placement, device)

    monkeypatch.setattr(loader, "place", place)
    assert Loader("cpu", "resident").engine_for(catalog["tiny-wan"]).family.pipelines[0]._all_hooks


def test_the_self_test_catches_what_would_fail_every_job(catalog):
    with pytest.raises(ModelUnavailable, match="Cannot load tiny-ltx"):
        Loader("cpu").engine_for(catalog["tiny-ltx"].model_copy(update={"vae_dtype": "float32"}))


def test_a_model_too_large_for_the_host_is_refused_before_loading(catalog, monkeypatch):
    monkeypatch.setattr(weights, "host_memory", lambda: 1000)
    with pytest.raises(ModelUnavailable, match="GB of RAM"):
        Loader("cpu").engine_for(catalog["tiny-wan"])


def test_a_gpu_that_torch_cannot_use_is_no_silent_reason_to_take_the_cpu(catalog, monkeypatch):
    monkeypatch.setattr(loader.shutil, "which", lambda program: program)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: False)
    with pytest.raises(ModelUnavailable, match="cannot use a GPU"):
        Loader().engine_for(catalog["tiny-wan"])


def test_wan_continues_when_its_first_two_timesteps_round_to_one(catalog):
    engine = Loader("cpu").engine_for(catalog["tiny-wan"])
    _, second = two_segments(catalog["tiny-wan"], num_inference_steps=30, flow_shift=50)
    rendered = engine.render(second, {"frames": torch.zeros((1, 64, 64, 3), dtype=torch.uint8)}, Observer())
    assert engine.family.pipelines[1].scheduler.timesteps[:2].tolist() == [999, 999]
    assert len(rendered.frames) == 9


def test_low_memory_mode_stays_on_the_device_if_the_host_has_no_room(catalog, monkeypatch):
    def place(pipelines, placement, device, real=loader.place):
        if placement != "resident":
            raise MemoryError
        real(pipelines, placement, device)

    monkeypatch.setattr(loader, "place", place)
    pipeline = Loader("cpu", "resident").engine_for(catalog["tiny-wan"], low_memory=True).family.pipelines[0]
    assert (pipeline.vae.use_tiling, hasattr(pipeline.transformer, "_hf_hook")) == (True, False)
