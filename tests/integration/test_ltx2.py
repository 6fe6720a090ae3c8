"""LTX-2.5 samples as its publisher does, and holds the picture and the sound that a segment goes on from."""

import pytest
import torch

from jobs.gpu.families.family import Given
from jobs.gpu.loader import Loader
from tests.support.device import DEVICE
from tests.support.engines import noise, plan_for, render, same, transformer_calls

# The publisher's distilled pipeline takes the first eight at half the size, and the last three at the full size.
PUBLISHED_SIGMAS = [1, 0.99375, 0.9875, 0.98125, 0.975, 0.909375, 0.725, 0.421875, 0.909375, 0.725, 0.421875]
STAGES = [slice(0, 8), slice(8, 11)]


@pytest.fixture(scope="module")
def model(catalog):
    return catalog["tiny-ltx2"]


@pytest.fixture(scope="module")
def engine(model):
    return Loader(DEVICE, "model_offload").engine_for(model)


def inputs_of(engine, segment, given):
    with transformer_calls(engine) as calls:
        rendered, _ = render(engine, segment, given)
    return [inputs for _, inputs in calls], rendered


def test_two_stages_take_one_unguided_pass_at_each_of_the_publishers_sigmas(model, engine):
    calls, rendered = inputs_of(engine, plan_for(model).segment(0), Given())
    for stream in ("timestep", "audio_timestep"):
        assert [call[stream].max().item() / 1000 for call in calls] == pytest.approx(PUBLISHED_SIGMAS, abs=1e-6)
    assert [(len(call["hidden_states"]), call["height"]) for call in calls] == [(1, 1)] * 8 + [(1, 2)] * 3
    assert 0 <= 25 / 24 - rendered.sound.shape[1] / 48_000 < 0.05


def test_only_the_first_stage_adds_fresh_noise(model, engine):
    with transformer_calls(engine) as calls:
        _, outputs = render(engine, plan_for(model).segment(0), Given())
    for step, is_plain in ((6, False), (9, True)):
        before, after = (calls[each][1]["hidden_states"].float() for each in (step, step + 1))
        plain = before + (PUBLISHED_SIGMAS[step + 1] - PUBLISHED_SIGMAS[step]) * outputs[2 * step]
        assert ((after - plain).std() < 0.02) == is_plain


def test_the_overlaps_picture_and_sound_are_held_without_noise_in_both_stages(model, engine):
    plan = plan_for(model)
    calls, _ = inputs_of(engine, plan.segment(1), Given(render(engine, plan.segment(0), Given())[0].carry))
    for stage in (calls[each] for each in STAGES):
        # Nine frames are two latents of the picture, and nine of the sound lie wholly within their time.
        for stream, held in (("", 2 * stage[0]["height"] * stage[0]["width"]), ("audio_", 9)):
            first, last = (call[f"{stream}hidden_states"][0] for call in (stage[0], stage[-1]))
            assert (first == last).all(dim=1).tolist() == [True] * held + [False] * (len(first) - held)
            assert (stage[-1][f"{stream}timestep"][0] == 0).tolist() == (first == last).all(dim=1).tolist()


def test_a_given_sound_is_held_throughout_and_shapes_the_picture(model, engine):
    segment = plan_for(model).segment(0)
    sounds = [torch.sin(torch.arange(50_000) / period).repeat(2, 1) for period in (9, 40)]
    calls, rendered = inputs_of(engine, segment, Given(sound=sounds[0]))
    assert all(torch.equal(call["audio_hidden_states"], calls[0]["audio_hidden_states"]) for call in calls)
    assert not any(call["audio_timestep"].any() for call in calls)
    assert torch.equal(rendered.sound, sounds[0])
    assert not same(*(render(engine, segment, Given(sound=sound))[1][::2] for sound in sounds))


def test_a_video_without_sound_has_the_same_picture(model, engine):
    loud, quiet = (render(engine, plan_for(model, generate_sound=on).segment(0), Given())[0] for on in (True, False))
    assert torch.equal(loud.frames, quiet.frames)
    assert quiet.sound is None


def test_a_keyframe_sits_on_the_last_frame_that_is_kept(model, engine):
    plan = plan_for(model, num_frames=21, end_image="x")
    calls, _ = inputs_of(engine, plan.segment(0), Given(keyframe=noise(plan, 1)))
    assert plan.segment(0).render_frames == 25
    for call in (calls[0], calls[-1]):
        assert (call["video_coords"][0, 0, -1] * 24).tolist() == pytest.approx([20, 21])
        assert call["timestep"][0, -1] == 0


def test_the_transformer_gets_no_mask_that_masks_nothing(model, engine):
    calls, _ = inputs_of(engine, plan_for(model).segment(0), Given())
    assert {call[f"{part}encoder_attention_mask"] for call in calls for part in ("", "audio_")} == {None}
