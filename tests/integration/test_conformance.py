"""What every family must do. The tests load the real pipelines from diffusers folders, in their production dtypes."""

import pytest
import torch

from jobs.catalog.traits import TRAITS
from jobs.errors import Stopped
from jobs.gpu.families import FAMILIES
from jobs.gpu.families.family import Given
from jobs.gpu.loader import Loader
from jobs.planning.request import LoraChoice
from jobs.storage.tensors import read_tensors, tensor_chunks
from tests.support.engines import Recorder, plan_for, render, same, start_of

MODELS = ["tiny-wan", "tiny-a14b", "tiny-vace", "tiny-ltx", "tiny-helios", "tiny-helios-distilled"]
# The results under each of these placements are compared with those of a resident model.
PLACEMENTS = ["model_offload", "group_offload"]
QUICK_MODELS = ["tiny-wan", "tiny-ltx"]


@pytest.fixture(
    scope="module",
    params=[pytest.param(name, marks=() if name in QUICK_MODELS else pytest.mark.slow) for name in MODELS],
)
def model(request, catalog):
    return catalog[request.param]


@pytest.fixture(scope="module")
def engine(model):
    return Loader("cpu").engine_for(model)


@pytest.fixture(scope="module")
def undisturbed(model):
    """Renders a second segment on a fresh engine. Returns it, what it was given, its frames and its outputs."""
    engine, plan = Loader("cpu").engine_for(model), plan_for(model)
    carry = render(engine, plan.segment(0), start_of(plan))[0].carry
    rendered, outputs = render(engine, plan.segment(1), Given(carry))
    return plan.segment(1), Given(carry), rendered.frames, outputs


def test_every_family_is_covered(catalog):
    assert {catalog[name].family for name in MODELS} == set(FAMILIES) == set(TRAITS)


@pytest.mark.parametrize("start", [None, "image", "video"])
def test_frames_size_and_steps_are_as_planned(model, engine, start):
    plan = plan_for(model, start=start, size="70x34", num_frames=model.segment_frames + 1)
    given, kept = start_of(plan), 0
    for segment in map(plan.segment, range(plan.segments_total)):
        recorder = Recorder()
        rendered = engine.render(segment, given, recorder)
        assert rendered.frames.shape == (segment.render_frames, plan.sampling.height, plan.sampling.width, 3)
        assert recorder.steps == [(done + 1, len(recorder.steps)) for done in range(len(recorder.steps))]
        kept += len(rendered.frames[segment.overlap :][: segment.frames])
        given = Given(rendered.carry)
    assert (plan.segments_total, kept) == (2, plan.num_frames)


@pytest.mark.parametrize("start", ["image", "video"])
def test_the_start_reaches_the_transformer(model, engine, start):
    plan = plan_for(model, start=start)
    given = start_of(plan)
    changed = given.carry["frames"].clone()
    changed[-1] = 255 - changed[-1]
    outputs = [render(engine, plan.segment(0), case)[1][0] for case in (given, Given({"frames": changed}))]
    assert not torch.equal(*outputs)


def test_each_part_of_the_carry_reaches_the_transformer_and_the_fingerprint(engine, undisturbed):
    segment, given, _, outputs = undisturbed
    for name, tensor in given.carry.items():
        other = torch.Generator().manual_seed(9).get_state() if name == "generator" else 1 - tensor
        changed = Given(given.carry | {name: other})
        assert not torch.equal(render(engine, segment, changed)[1][0], outputs[0]), name
        assert engine.fingerprint(segment, changed) != engine.fingerprint(segment, given)
    assert engine.fingerprint(segment.model_copy(update={"seed": 1}), given) != engine.fingerprint(segment, given)


@pytest.mark.parametrize("placement", PLACEMENTS)
def test_cancels_leave_no_trace_and_resume_is_exact(model, undisturbed, placement):
    segment, given, frames, outputs = undisturbed
    engine = Loader("cpu", placement).engine_for(model)
    stored = b"".join(tensor_chunks(given.carry))
    given = Given(read_tensors([stored], len(stored)))
    plan = plan_for(model, start="image", seed=8)
    for part in ("text_encoder", "encode", "decode"):
        engine.forget_job()
        with pytest.raises(Stopped):
            engine.render(plan.segment(0), start_of(plan), Recorder(stop_in=part))
    # The stop comes in the last call, which is the second expert's if the model has two.
    stopped = Recorder(stop_in="transformer", stop_after=len(outputs) - 1)
    with pytest.raises(Stopped):
        engine.render(segment, given, stopped)
    assert not any(cached is not None for cached in getattr(engine.family.pipelines[0].vae, "_feat_map", []))
    resumed = Recorder(saved=stopped.calls)
    assert torch.equal(engine.render(segment, given, resumed).frames, frames)
    assert same(stopped.outputs + resumed.outputs, outputs)
    assert len(resumed.outputs) == 1


@pytest.mark.parametrize("placement", PLACEMENTS)
def test_lora_a_then_b_then_none_ends_as_a_fresh_worker(model, undisturbed, placement):
    segment, given, frames, outputs = undisturbed
    loader = Loader("cpu", placement)
    engine = loader.engine_for(model)
    seen = []
    for name in ("a", "b"):
        loader.use_lora(LoraChoice(name=name, scale=1))
        seen.append((render(engine, segment, given)[1][-1], engine.fingerprint(segment, given)))
    loader.use_lora(None)
    rendered, again = render(engine, segment, given)
    assert torch.equal(rendered.frames, frames)
    assert same(again, outputs)
    seen.append((again[-1], engine.fingerprint(segment, given)))
    assert len({output.float().numpy().tobytes() for output, _ in seen}) == 3
    assert len({fingerprint for _, fingerprint in seen}) == 3
    assert hasattr(engine.family.pipelines[0].transformer, "_hf_hook") == (placement == "model_offload")


def test_low_memory_mode_takes_the_next_placement_and_tiles(model):
    engine = Loader("cpu", "resident").engine_for(model, low_memory=True)
    # The picture must be wider than one tile of the model's VAE.
    width = 576 if model.family == "ltx" else 320
    plan = plan_for(model, size=f"{width}x64", start="image", num_frames=5)
    assert render(engine, plan.segment(0), start_of(plan))[0].frames.shape[1:3] == (64, width)
    assert engine.family.pipelines[0].vae.use_tiling
    assert engine.family.pipelines[0]._all_hooks
