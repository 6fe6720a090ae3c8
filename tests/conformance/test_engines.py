"""Every entry renders, stops and replays exactly, in process and under every placement."""

import pytest
import torch

from jobs.catalog.reading import load_catalog
from jobs.catalog.traits import TRAITS, Capability
from jobs.errors import InvalidRequest, Stopped
from jobs.gpu.families import FAMILIES
from jobs.gpu.families.family import Given
from jobs.gpu.loader import Loader
from jobs.planning.request import LoraChoice
from jobs.storage.tensors import read_tensors, tensor_chunks
from tests.conformance.conftest import TINY
from tests.support.device import DEVICE
from tests.support.engines import Recorder, noise, plan_for, render, same, start_of

# The results under each of these placements are compared with those of a resident model.
PLACEMENTS = ["model_offload", "group_offload"]


@pytest.fixture(scope="module")
def engine(model):
    return Loader(DEVICE).engine_for(model)


@pytest.fixture(scope="module")
def undisturbed(model):
    """Renders the last kind of segment that the entry renders itself, on a fresh engine.

    Returns the segment, what it was given, the result and the transformer's outputs.
    """
    engine, plan = Loader(DEVICE).engine_for(model), plan_for(model)
    segment, given = plan.segment(0), start_of(plan)
    if not model.successor:
        segment, given = plan.segment(1), Given(render(engine, segment, given)[0].carry)
    return segment, given, *render(engine, segment, given)


def assert_equal(rendered, expected):
    assert torch.equal(rendered.frames, expected.frames)
    assert same(rendered.carry.values(), expected.carry.values())
    assert rendered.sound is expected.sound is None or torch.equal(rendered.sound, expected.sound)


def own_start(model):
    """A model with a successor leaves every segment that starts from a picture to that."""
    return None if model.successor else "image"


def test_every_entry_is_covered_with_its_own_family_and_dtypes(catalog):
    assert TINY.keys() == load_catalog().keys()
    assert {catalog[name].family for name in TINY} == set(FAMILIES) == set(TRAITS)
    inherited = {"family", "dtype", "vae_dtype", "sampler", "guidance_scale", "flow_shift", "distilled", "options"}
    for name, tiny in TINY.items():
        assert catalog[tiny].model_dump(include=inherited) == catalog[name].model_dump(include=inherited)
        assert catalog[tiny].own_loras.keys() == catalog[name].own_loras.keys()


@pytest.mark.parametrize("start", [None, "image", "video"])
def test_frames_size_and_steps_are_as_planned(model, engine, start):
    plan = plan_for(model, start=start, size="70x34", num_frames=model.segment_frames + 1)
    given, kept = start_of(plan), 0
    for segment in map(plan.segment, range(plan.segments_total)):
        recorder = Recorder()
        renderer = Loader(DEVICE).engine_for(model.successor) if model.successor and given.carry else engine
        rendered = renderer.render(segment, given, recorder)
        assert rendered.frames.shape == (segment.render_frames, plan.sampling.height, plan.sampling.width, 3)
        assert recorder.steps == [(done + 1, len(recorder.steps)) for done in range(len(recorder.steps))]
        kept += len(rendered.frames[segment.overlap :][: segment.frames])
        given = Given(rendered.carry)
    assert (plan.segments_total, kept) == (2, plan.num_frames)


@pytest.mark.parametrize("start", ["image", "video"])
def test_the_start_reaches_the_transformer(model, engine, start):
    plan = plan_for(model, start=start)
    engine = Loader(DEVICE).engine_for(model.successor) if model.successor else engine
    given = start_of(plan)
    changed = given.carry["frames"].clone()
    changed[-1] = 255 - changed[-1]
    outputs = [render(engine, plan.segment(0), case)[1][0] for case in (given, Given({"frames": changed}))]
    assert not torch.equal(*outputs)


@pytest.mark.parametrize("trimmed", [0, 3])
def test_a_keyframe_reaches_the_transformer_unless_it_is_refused(model, engine, trimmed):
    fields = {"start": "image", "end_image": "x", "num_frames": max(1, model.segment_frames - trimmed)}
    if not model.can(Capability.KEYFRAMES):
        with pytest.raises(InvalidRequest, match="cannot take `end_image`"):
            plan_for(model, **fields)
        return
    plan = plan_for(model, **fields)
    engine = Loader(DEVICE).engine_for(model.successor) if model.successor else engine
    cases = [Given(start_of(plan).carry, keyframe=noise(plan, 1, seed)) for seed in (1, 2)]
    assert not same(*(render(engine, plan.segment(0), case)[1] for case in cases))
    assert len({engine.fingerprint(plan.segment(0), case) for case in cases}) == 2


def test_each_part_of_the_carry_reaches_the_transformer_and_the_fingerprint(engine, undisturbed):
    segment, given, _, outputs = undisturbed
    for name, tensor in (given.carry or {}).items():
        other = torch.Generator().manual_seed(9).get_state() if name == "generator" else 1 - tensor
        changed = Given(given.carry | {name: other})
        assert not same(render(engine, segment, changed)[1], outputs), name
        assert engine.fingerprint(segment, changed) != engine.fingerprint(segment, given)
    assert engine.fingerprint(segment.model_copy(update={"seed": 1}), given) != engine.fingerprint(segment, given)


@pytest.mark.parametrize("placement", PLACEMENTS)
def test_cancels_leave_no_trace_and_resume_is_exact(model, undisturbed, placement):
    segment, given, expected, outputs = undisturbed
    engine = Loader(DEVICE, placement).engine_for(model)
    if given.carry:
        stored = b"".join(tensor_chunks(given.carry))
        given = Given(read_tensors([stored], len(stored)))
    plan = plan_for(model, start=own_start(model), seed=8)
    for part in ("text_encoder", "decode", *["encode"] * plan.has_carry(0)):
        engine.forget_job()
        with pytest.raises(Stopped):
            engine.render(plan.segment(0), start_of(plan), Recorder(stop_in=part))
    # The stop comes in the last call, which is the second expert's if the model has two.
    stopped = Recorder(stop_in="transformer", stop_after=len(outputs) // (2 if model.can(Capability.SOUND) else 1) - 1)
    with pytest.raises(Stopped):
        engine.render(segment, given, stopped)
    engine.forget_job()
    assert not any(cached is not None for cached in getattr(engine.family.vae, "_feat_map", []))
    resumed = Recorder(saved=stopped.calls)
    assert_equal(engine.render(segment, given, resumed), expected)
    assert same(stopped.outputs + resumed.outputs, outputs)
    assert len(resumed.calls) == 1


@pytest.mark.parametrize("placement", PLACEMENTS)
def test_one_lora_then_two_then_none_ends_as_a_fresh_worker(model, undisturbed, placement):
    segment, given, expected, outputs = undisturbed
    loader = Loader(DEVICE, placement)
    engine = loader.engine_for(model)
    seen = []
    for names in ("a", "ba"):
        loader.use_loras([LoraChoice(name=name, scale=1) for name in names])
        seen.append((render(engine, segment, given)[1][-1], engine.fingerprint(segment, given)))
    loader.use_loras([])
    rendered, again = render(engine, segment, given)
    assert_equal(rendered, expected)
    assert same(again, outputs)
    seen.append((again[-1], engine.fingerprint(segment, given)))
    assert len({output.float().numpy().tobytes() for output, _ in seen}) == 3
    assert len({fingerprint for _, fingerprint in seen}) == 3


def test_low_memory_mode_takes_the_smallest_placement_and_tiles(model):
    loader = Loader(DEVICE, "resident")
    engine = loader.engine_for(model, low_memory=True)
    # The picture must be wider than one tile of the model's VAE.
    width = 320
    plan = plan_for(model.model_copy(update={"max_side": width}), 1, own_start(model), size=f"{width}x64", num_frames=5)
    assert render(engine, plan.segment(0), start_of(plan))[0].frames.shape[1:3] == (64, width)
    assert engine.family.vae.use_tiling
    assert loader.placement == "group_offload"
