"""How a model is loaded, and what happens when one does not fit."""

import shutil
import subprocess
import sys

import pytest
import torch

from jobs.errors import ModelUnavailable
from jobs.gpu import devices, loader
from jobs.gpu.engine import Engine
from jobs.gpu.families import import_family
from jobs.gpu.loader import Loader
from jobs.gpu.memory.host import cgroup_limits
from jobs.gpu.transformers import Transformers
from jobs.gpu.weights import sources
from tests.support.engines import plan_for, render, start_of
from tests.support.second_device import second_device


def test_a_placement_that_does_not_fit_gives_way_to_the_next(catalog, monkeypatch):
    def place(modules, placement, device, real=loader.place_text_encoders):
        if placement == "resident":
            raise torch.OutOfMemoryError
        real(modules, placement, device)

    monkeypatch.setattr(loader, "place_text_encoders", place)
    worker = Loader("cpu", "resident")
    worker.engine_for(catalog["tiny-wan"])
    assert worker.placement == "text_offload"


def test_the_self_test_catches_what_would_fail_every_job(catalog):
    with pytest.raises(ModelUnavailable, match="Cannot load tiny-ltx"):
        Loader("cpu").engine_for(catalog["tiny-ltx"].model_copy(update={"options": {"no_such_argument": 1}}))


def test_a_model_too_large_for_the_host_is_refused_before_loading(catalog, monkeypatch):
    monkeypatch.setattr(loader, "host_memory", lambda: 1000)
    with pytest.raises(ModelUnavailable, match="GB of RAM"):
        Loader("cpu").engine_for(catalog["tiny-wan"])


def test_a_gpu_that_torch_cannot_use_is_no_silent_reason_to_take_the_cpu(catalog, monkeypatch):
    monkeypatch.setattr(devices, "has_nvidia_card", lambda: True)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: False)
    with pytest.raises(ModelUnavailable, match="cannot use a GPU"):
        Loader().engine_for(catalog["tiny-wan"])


def test_low_memory_mode_stays_on_the_device_if_the_host_has_no_room(catalog, monkeypatch):
    def place(modules, placement, device, real=loader.place_text_encoders):
        if placement != "resident":
            raise MemoryError
        real(modules, placement, device)

    monkeypatch.setattr(loader, "place_text_encoders", place)
    worker = Loader("cpu", "resident")
    vae = worker.engine_for(catalog["tiny-wan"], low_memory=True).family.vae
    assert (vae.use_tiling, worker.placement) == (True, "resident")


@pytest.mark.parametrize(("model_id", "dtype"), [("tiny-wan", torch.float16), ("tiny-ltx", torch.float32)])
def test_a_card_without_bfloat16_renders_in_another_dtype(catalog, model_id, dtype):
    import_family(catalog[model_id].family)
    with second_device(generation=(7, 5)):
        assert Loader().engine_for(catalog[model_id]).family.pipeline.transformer.dtype == dtype
        with pytest.raises(ModelUnavailable, match="needs bfloat16"):
            Loader().engine_for(catalog["tiny-helios"])


def test_only_a_clip_that_needs_it_is_tiled_and_a_single_frames_encode_is_not(catalog):
    model = catalog["tiny-wan"].model_copy(update={"size": "640x64"})
    family, plan = import_family(model.family)(model, model.source), plan_for(model, start="image")
    transformers = Transformers(family.transformers, family.to_diffusers_names, torch.device("cpu"))
    engine, widths = Engine(family, transformers, "", room_for_vae=7 * 10**8), {"encoder": set(), "decoder": set()}
    for name, seen in widths.items():
        coder = getattr(family.vae, name)
        coder.register_forward_pre_hook(lambda _, inputs, seen=seen: seen.add(inputs[0].shape[-1]))
    render(engine, plan.segment(0), start_of(plan))
    # The encoder gets patches of 2 pixels, and the decoder latents of 16. The first tile overlaps the second by 64.
    assert widths == {"encoder": {640 // 2}, "decoder": {(320 + 64) // 16, 320 // 16}}


@pytest.mark.parametrize("boundary_ratio", [0.9, 0])
def test_one_expert_at_a_time_is_on_the_card_each_block_comes_ahead_and_none_stays(catalog, boundary_ratio):
    model, seen, in_decode = catalog["tiny-a14b-fast"], set(), set()
    import_family(model.family)
    with second_device() as card:
        engine = Loader(placement="model_offload").engine_for(model)
        experts = list(engine.family.transformers.values())

        def note(own, other):
            return lambda *_: seen.add((card.share_of(own.blocks[2]), card.share_of(other)))

        for own, other in (experts, experts[::-1]):
            own.blocks[1].register_forward_hook(note(own, other))
        engine.family.vae.decoder.register_forward_pre_hook(lambda *_: in_decode.update(map(card.share_of, experts)))
        plan = plan_for(model, boundary_ratio=boundary_ratio)
        render(engine, plan.segment(0), start_of(plan))
    assert (seen, in_decode) == ({(1, 0)}, {0})


def test_the_simulated_card_raises_where_a_real_one_would():
    with second_device():
        on_card = torch.ones(2).to("cuda")
        assert (on_card * torch.tensor(2.0))[torch.tensor([0])].device.type == "cuda"
        for fault in (lambda: on_card + torch.ones(2), lambda: torch.nn.Linear(2, 2)(on_card), on_card.numpy):
            with pytest.raises((RuntimeError, TypeError), match="cuda"):
                fault()


@pytest.mark.slow
def test_a_worker_imports_only_the_pipelines_of_the_model_that_it_loads():
    program = """
import sys
import jobs.attempt.stages.render
from jobs.catalog.reading import load_catalog
from jobs.gpu.loader import Loader

Loader("cpu").engine_for(load_catalog()["demo"])
print(*(name for name in ("helios", "ltx", "wan") if f"diffusers.pipelines.{name}" in sys.modules))
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True).split() == ["ltx"]


def test_weights_that_a_folder_holds_twice_count_once(catalog, tmp_path):
    model = catalog["demo"]
    folder = shutil.copytree(model.source, tmp_path / "copy")
    whole = folder / "transformer/diffusion_pytorch_model.safetensors"
    for name in ("first", "stale"):
        shutil.copy(whole, whole.with_name(f"{name}.safetensors"))
    whole.with_name(f"{whole.name}.index.json").write_text('{"weight_map": {"a": "first.safetensors"}}')
    assert sources.component_bytes(model, folder) == sources.component_bytes(model, model.source)


@pytest.mark.parametrize(
    ("membership", "limits"),
    [
        ("0::/farm/worker", {"farm/worker/memory.max": "max", "farm/memory.max": 5, "memory.max": 9}),
        ("4:cpu:/\n3:memory:/docker/abc\n0::/", {"memory/memory.limit_in_bytes": 5}),
        ("3:memory:/farm", {"memory/memory.limit_in_bytes": 2**63, "memory/farm/memory.limit_in_bytes": 5}),
    ],
    ids=["nested", "version 1 in a container", "version 1"],
)
def test_the_limit_of_any_enclosing_group_counts(tmp_path, membership, limits):
    for name, text in {"cgroup": membership, **limits}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{text}\n")
    assert min(cgroup_limits(tmp_path / "cgroup", tmp_path)) == 5


def test_an_entry_gets_its_own_placement_whichever_came_before(catalog):
    small = catalog["tiny-a14b"]
    large = small.model_copy(update={"id": "large", "working_memory_gb": 1000})
    Loader("cpu").engine_for(small)  # The libraries must not see the simulated device while they are imported.
    with second_device():
        shared, placements = Loader(), []
        for model in (small, large, small):
            shared.engine_for(model)
            placements.append(shared.placement)
    assert placements == ["resident", "group_offload", "resident"]
