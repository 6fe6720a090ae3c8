"""Every entry runs under every placement on a simulated GPU, which raises when tensors of two devices meet."""

from dataclasses import replace

import pytest
import torch

from jobs.catalog.traits import Capability
from jobs.errors import Stopped
from jobs.gpu.families.family import Given
from jobs.gpu.loader import Loader
from jobs.gpu.memory.fit import LADDER
from jobs.planning.request import LoraChoice
from jobs.storage.tensors import read_tensors, tensor_chunks
from tests.support.device import DEVICE
from tests.support.engines import Recorder, noise, plan_for, start_of
from tests.support.second_device import second_device


def as_stored(tensors):
    stored = b"".join(tensor_chunks(tensors))
    return read_tensors([stored], len(stored))


def render_with_everything(model, loader):
    """Renders a job with LoRAs and every input that the entry takes, and interrupts and resumes its last segment."""
    engine = loader.engine_for(model)
    loader.use_loras([LoraChoice(name=name) for name in "ab"])
    fields = {"start": None if model.successor else "image"}
    fields |= {"end_image": "x"} if model.can(Capability.KEYFRAMES) else {}
    fields |= {"video_reference": "x"} if model.can(Capability.VIDEO_TO_VIDEO) else {}
    fields |= {"strength": 0.99} if model.can(Capability.STRENGTH) else {}
    plan = plan_for(
        model, **fields, color_anchor=model.can(Capability.COLOR_ANCHOR) and "video_reference" not in fields
    )
    source = noise(plan, model.segment_frames, seed=1) if "video_reference" in fields else None
    references = noise(plan, 1, seed=2) if model.can(Capability.REFERENCE_IMAGES) else None
    segment, given, results = plan.segment(0), Given(start_of(plan).carry, source, references), []
    if not model.successor:
        sound = torch.sin(torch.arange(50_000) / 9).repeat(2, 1) if model.can(Capability.AUDIO_REFERENCE) else None
        results.append(engine.render(segment, replace(given, sound=sound), Recorder()))
        keyframe = noise(plan, 1, seed=3) if "end_image" in fields else None
        segment, given = plan.segment(1), Given(as_stored(results[0].carry), source, references, keyframe)
    engine.fingerprint(segment, given)
    stopped = Recorder(stop_in="transformer", stop_after=2)
    with pytest.raises(Stopped):
        engine.render(segment, given, stopped)
    results.append(engine.render(segment, given, Recorder(stopped.calls)))
    as_stored(results[-1].carry)
    return [tensor.numpy().tobytes() for each in results for tensor in (each.frames, each.sound) if tensor is not None]


@pytest.fixture(scope="module")
def on_the_cpu(model):
    """This also imports the libraries, which must not see the simulated device while they are imported."""
    return render_with_everything(model, Loader("cpu"))


@pytest.mark.parametrize("placement", LADDER)
def test_a_card_renders_what_the_cpu_renders_under_every_placement(model, on_the_cpu, placement):
    with second_device() as card:
        loader = Loader(placement=placement)
        assert render_with_everything(model, loader) == on_the_cpu
        family = loader.engine_for(model).family
        text_encoder, transformer, vae = map(card.share_of, family.modules(["text_encoder", "transformer", "vae"]))
    kept = {"resident": (1, 1, 1), "text_offload": (0, 1, 1), "model_offload": (0, 0, 1), "group_offload": (0, 0, 1)}
    assert (text_encoder, transformer, vae) == kept[placement]
    # These two copy the next block on a stream of its own, and tell the allocator which stream uses it.
    assert (card.recorded > 0) == (placement in ("model_offload", "group_offload"))


@pytest.mark.parametrize("placement", ["text_offload", "model_offload", "group_offload"])
def test_a_card_renders_what_the_cpu_renders_with_merged_loras_and_8_bits(model, placement):
    # The simulated card cannot compile, and is too old to multiply in 8 bits.
    model = model.model_copy(update={"speed": "tuned", "compile": False, "fp8": True, "attention": "native"})
    expected = render_with_everything(model, Loader("cpu"))
    with second_device(generation=(8, 0)):
        assert render_with_everything(model, Loader(placement=placement)) == expected


@pytest.mark.skipif(DEVICE == "cpu", reason="`make test-gpu` runs this.")
def test_a_real_card_renders_the_same_under_every_placement(model):
    rendered = {placement: render_with_everything(model, Loader(DEVICE, placement)) for placement in LADDER}
    assert [placement for placement in LADDER if rendered[placement] != rendered["resident"]] == []


@pytest.mark.skipif(DEVICE == "cpu", reason="`make test-gpu` runs this.")
@pytest.mark.parametrize("speed", ["tuned", "fast"])
def test_a_real_card_compiles_and_renders_the_same_twice(model, speed):
    loader = Loader(DEVICE, speed=speed)
    assert render_with_everything(model, loader) == render_with_everything(model, Loader(DEVICE, speed=speed))
    assert loader.engine_for(model).recipe.compile == (model.compile is not False)


@pytest.mark.usefixtures("on_the_cpu")
def test_an_apple_gpu_meets_no_float64(model):
    with second_device("mps") as card:
        loader = Loader()
        render_with_everything(model, loader)
        assert card.share_of(loader.engine_for(model).family.pipeline.transformer) == 1
