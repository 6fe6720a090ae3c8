"""Each part of a recipe takes effect, and one that fails is dropped with its reason."""

import pytest
import torch
from diffusers.models.attention_dispatch import AttentionBackendName, _AttentionBackendRegistry
from safetensors.torch import save_file
from torch._dynamo.testing import CompileCounter

from jobs import faults
from jobs.catalog.entries import Lora
from jobs.catalog.recipe import Recipe
from jobs.gpu import loader
from jobs.gpu.loader import Loader
from jobs.gpu.speed import blocks, eight_bit, vae
from jobs.gpu.weights import lora_files
from jobs.planning.request import LoraChoice
from tests.support.device import DEVICE
from tests.support.engines import plan_for, render, same, start_of, transformer_calls

KERNEL = "_native_math"
EVERYTHING = Recipe(
    speed="fast",
    attention=KERNEL,
    compile=True,
    merged_loras=True,
    channels_last=True,
    fp8=True,
    fp8_matmul=True,
    bfloat16_decode=True,
)


@pytest.fixture(autouse=True)
def compiles(monkeypatch):
    """The blocks are traced for real, but no kernels are built, which would take minutes."""
    counter, real = CompileCounter(), torch.compile
    monkeypatch.setattr(torch, "compile", lambda function, options, **rest: real(function, backend=counter, **rest))
    forget = blocks.compiled.cache_clear
    yield counter
    forget()
    torch.compiler.reset()


def loader_with(monkeypatch, recipe, **options):
    monkeypatch.setattr(loader, "choose_recipe", lambda *_: recipe)
    return Loader(DEVICE, **options)


def first_segment(engine, **fields):
    plan = plan_for(engine.family.model, **fields)
    return render(engine, plan.segment(0), start_of(plan))


def distance(outputs, expected):
    return float((outputs[0].float() - expected[0].float()).norm() / expected[0].float().norm())


def spoil(monkeypatch, name, change):
    """Has `change` take what the part's own code computes."""

    def spoiled(real):
        return lambda *arguments, **options: change(real(*arguments, **options))

    if name == KERNEL:
        backends, key = _AttentionBackendRegistry._backends, AttentionBackendName(KERNEL)
        monkeypatch.setitem(backends, key, spoiled(backends[key]))
    elif name == "compile":
        monkeypatch.setattr(blocks, "compiled", lambda kind: spoiled(kind.forward))
    else:
        module, function = {
            "merged_loras": (lora_files, "_in_one_product"),
            "channels_last": (vae, "to_channels_last"),
            "bfloat16_decode": (vae, "to_bfloat16"),
            "fp8": (eight_bit, "_expanded"),
            "fp8_matmul": (torch, "_scaled_mm"),
        }[name]
        monkeypatch.setattr(module, function, spoiled(getattr(module, function)))


def refuse(_):
    raise RuntimeError("no kernel for this card")


FAULTS = {"It fails with RuntimeError: no kernel": refuse, "Its result is off by": lambda result: -result}
PARTS = [KERNEL, "compile", "merged_loras", "channels_last", "bfloat16_decode", "fp8", "fp8_matmul"]


@pytest.fixture(scope="module")
def model(catalog):
    """The trained model, in whose picture a wrong number would show."""
    demo = catalog["tiny-demo"]
    own = {"own_loras": {"own": demo.loras["b"].model_copy(update={"scale": 0.001})}}
    return demo.model_copy(update=own | ({"dtype": "bfloat16"} if DEVICE == "cuda" else {}))


def test_all_parts_together_give_nearly_the_plain_picture(model, monkeypatch, compiles):
    expected, outputs = first_segment(Loader(DEVICE).engine_for(model))
    engine = loader_with(monkeypatch, EVERYTHING).engine_for(model)
    rendered, own_outputs = first_segment(engine)
    assert (engine.recipe, engine.warnings, compiles.frame_count) == (EVERYTHING, [], 2)
    assert 0 < distance(own_outputs, outputs) < 0.1
    assert 0 < (rendered.frames.float() - expected.frames).abs().mean() < 2


@pytest.mark.parametrize("reason", FAULTS)
@pytest.mark.parametrize("name", PARTS)
def test_a_part_that_fails_is_dropped_with_its_reason_and_leaves_no_trace(model, monkeypatch, name, reason):
    # Tracing would only cost time in the other cases.
    recipe = EVERYTHING if name == "compile" else EVERYTHING.model_copy(update={"compile": False})
    without = recipe.without({name: ""})
    expected, outputs = first_segment(loader_with(monkeypatch, without).engine_for(model))
    spoil(monkeypatch, name, FAULTS[reason])
    worker = loader_with(monkeypatch, recipe)
    engine = worker.engine_for(model)
    rendered, own_outputs = first_segment(engine)
    assert (engine.recipe.parts, list(engine.recipe.left_out)) == (without.parts, [name])
    assert engine.recipe.left_out[name].startswith(reason)
    assert (same(own_outputs, outputs), torch.equal(rendered.frames, expected.frames)) == (True, True)
    assert worker.holds(model, low_memory=False)


def test_the_next_kernel_takes_the_place_of_one_that_is_missing(model, monkeypatch):
    recipe = Recipe(attention="sage", spare_kernels=("_flash_3", KERNEL))
    found = loader_with(monkeypatch, recipe).engine_for(model).recipe
    assert (found.attention, list(found.left_out)) == (KERNEL, ["sage", "_flash_3"])
    assert "install `sageattention" in found.left_out["sage"]


def test_a_kernel_that_is_wrong_only_at_a_jobs_size_is_dropped_for_that_size_alone(model, monkeypatch):
    plain, wide = Loader(DEVICE).engine_for(model), {"size": "128x64"}
    engine = loader_with(monkeypatch, Recipe(attention=KERNEL)).engine_for(model)
    with transformer_calls(engine) as calls:
        _, usual = first_segment(engine)
    tokens = calls[0][1]["hidden_states"].shape[1]
    spoil(monkeypatch, KERNEL, lambda result: result * (torch.nan if result.shape[1] > tokens else 1))
    assert same(first_segment(engine, **wide)[1], first_segment(plain, **wide)[1])
    assert engine.warnings[0].startswith(f"At this size, the worker renders without {KERNEL}.")
    engine.forget_job()
    assert (same(first_segment(engine)[1], usual), engine.warnings) == (True, [])
    assert not same(usual, first_segment(plain)[1])


def test_no_lora_and_no_scale_is_compiled_again(catalog, monkeypatch, compiles, tmp_path):
    save_file({"blocks.1.ffn.0.diff_b": torch.ones(32)}, tmp_path / "bias.safetensors")
    model = catalog["tiny-a14b-fast"]
    model = model.model_copy(update={"loras": model.loras | {"bias": Lora(source=tmp_path, file="bias.safetensors")}})
    worker = Loader(DEVICE, speed="tuned")
    engine = worker.engine_for(model)
    seen, before = [first_segment(engine)[1]], compiles.frame_count
    for scales in ({"a": 1}, {"a": 0.5}, {"a": 0.5, "b": 1}, {"bias": 1}, {}):
        worker.use_loras([LoraChoice(name=name, scale=scale) for name, scale in scales.items()])
        seen.append(first_segment(engine)[1])
    # One shape is the self-test's, and one the job's. Both experts share them.
    assert compiles.frame_count == before == 2
    assert [same(seen[0], outputs) for outputs in seen[1:]] == [False] * 4 + [True]


def test_own_loras_are_merged_and_the_next_entry_still_gets_exact_weights(catalog, monkeypatch):
    def tuned(name):
        return catalog[name].model_copy(update={"speed": "tuned", "compile": False})

    loads, worker = [], Loader(DEVICE)
    monkeypatch.setattr(faults, "handler", lambda point, context: point == "load" and loads.append(context["model"]))
    for name in ("tiny-a14b-fast", "tiny-a14b-fast", "tiny-a14b"):
        engine = worker.engine_for(tuned(name))
        assert not blocks.has_patches(engine.family.pipeline.transformer)
    assert loads == ["tiny-a14b-fast", "tiny-a14b"]
    assert same(first_segment(engine)[1], first_segment(Loader(DEVICE).engine_for(tuned("tiny-a14b")))[1])
    merged, added = (first_segment(Loader(DEVICE).engine_for(each))[1] for each in (tuned(loads[0]), catalog[loads[0]]))
    assert distance(merged, added) < 0.02 < distance(merged, first_segment(engine)[1])


def test_a_jobs_small_lora_is_not_lost_in_8_bits(model, monkeypatch):
    def change_by_lora(worker):
        engine, outputs = worker.engine_for(model), []
        for scale in (1e-4, 2e-4):
            worker.use_loras([LoraChoice(name="a", scale=scale)])
            outputs.append(first_segment(engine)[1][0])
        return [outputs[1] - outputs[0]]

    expected = change_by_lora(Loader(DEVICE))
    assert distance(change_by_lora(loader_with(monkeypatch, Recipe(fp8=True, fp8_matmul=True))), expected) < 0.2


def test_each_part_is_in_the_fingerprint(model, monkeypatch):
    plan, found = plan_for(model), set()
    for part, value in [("speed", "plain"), *EVERYTHING.model_copy(update={"compile": False}).parts.items()]:
        engine = loader_with(monkeypatch, Recipe(**{part: value})).engine_for(model)
        found.add(engine.fingerprint(plan.segment(0), start_of(plan)))
    assert len(found) == len(PARTS)


@pytest.mark.parametrize(("name", "step_cache"), [("demo", "0"), ("tiny-demo", "0.0")])
def test_plain_keeps_the_identity_that_stored_checkpoints_were_hashed_with(catalog, name, step_cache):
    off = f"'compile': False, 'attention': None, 'fp8': False, 'step_cache': {step_cache}"
    identity = Loader(DEVICE).engine_for(catalog[name])._identity
    assert identity.endswith(f"/{{'dtype': 'float32', 'vae_dtype': 'float32', {off}}}")
