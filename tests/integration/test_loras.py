"""LoRAs, in the layouts that people have, change a model's weights as they should, and come off exactly."""

import json

import pytest
import torch
from safetensors.torch import save_file

from jobs import faults
from jobs.catalog.entries import Lora
from jobs.errors import JobFailed
from jobs.gpu.loader import Loader
from jobs.planning.request import LoraChoice
from tests.support.device import DEVICE
from tests.support.engines import plan_for, render, same, start_of
from tests.support.layouts import publishers_name

RANK = 2
LAYERS = ["blocks.0.attn1.to_q", "blocks.1.attn2.to_out.0", "blocks.2.ffn.net.0.proj", "blocks.2.ffn.net.2", "proj_out"]


def wan_name(name):
    return publishers_name(name, "wan")


# Each layout gives a layer's name in the file, the endings of its two matrices, and whether it has an alpha.
LAYOUTS = {
    "diffusers": ("transformer.{}".format, "lora_A.weight", "lora_B.weight", False),
    "ComfyUI": (lambda name: f"diffusion_model.{wan_name(name)}", "lora_down.weight", "lora_up.weight", True),
    "Kohya": (lambda name: f"lora_unet_{wan_name(name).replace('.', '_')}", "lora_down.weight", "lora_up.weight", True),
    "DiffSynth": (wan_name, "lora_A.default.weight", "lora_B.default.weight", False),
    "PEFT, wrapped": ("module.base_model.model.{}".format, "lora_A.ink.weight", "lora_B.ink.weight", False),
    "compiled blocks": (lambda name: name.replace(".attn", "._orig_mod.attn"), "lora_A.weight", "lora_B.weight", False),
}


@pytest.fixture(scope="module")
def model(catalog):
    return catalog["tiny-a14b"].model_copy(update={"dtype": "float32"})


@pytest.fixture(scope="module")
def shared_loader():
    return Loader(DEVICE)


@pytest.fixture
def loader(shared_loader, model):
    shared_loader.engine_for(model)
    shared_loader.use_loras([])
    return shared_loader


def offering(model, folder, **files):
    """Returns the entry with a LoRA for each file, which is for its first expert."""
    for name, tensors in files.items():
        save_file(tensors, folder / f"{name}.safetensors")
    return model.model_copy(update={"loras": {name: Lora(source=folder, file=f"{name}.safetensors") for name in files}})


def weights_of(transformer):
    """Returns the weights as the layers read them."""
    paths = (name.rpartition(".") for name, _ in transformer.named_parameters())
    return {owner + dot + leaf: getattr(transformer.get_submodule(owner), leaf).clone() for owner, dot, leaf in paths}


def assert_changes(loader, model, choices, expected):
    first, second = loader.engine_for(model).family.transformers.values()
    before, untouched = weights_of(first), weights_of(second)
    loader.use_loras(choices)
    for name, weight in weights_of(first).items():
        torch.testing.assert_close(weight, before[name] + expected.get(name, 0), msg=name)
    assert same(weights_of(second).values(), untouched.values())
    loader.use_loras([])
    assert same(weights_of(first).values(), before.values())


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_adds_the_product_of_its_matrices(loader, model, tmp_path, layout):
    name_of, down_ending, up_ending, has_alpha = LAYOUTS[layout]
    transformer, tensors, expected = loader.engine_for(model).family.pipeline.transformer, {}, {}
    for name in LAYERS:
        rows, columns = transformer.get_submodule(name).weight.shape
        down, up = torch.randn(RANK, columns), torch.randn(rows, RANK)
        tensors |= {f"{name_of(name)}.{down_ending}": down, f"{name_of(name)}.{up_ending}": up}
        tensors |= {f"{name_of(name)}.alpha": torch.tensor(3.0)} if has_alpha else {}
        expected[f"{name}.weight"] = 0.5 * (3 / RANK if has_alpha else 1) * up @ down
    assert_changes(loader, offering(model, tmp_path, ink=tensors), [LoraChoice(name="ink", scale=0.5)], expected)


def test_differences_reach_biases_and_norms_on_only_some_layers(loader, model, tmp_path):
    changes = {
        "blocks.0.self_attn.q.diff_b": ("blocks.0.attn1.to_q.bias", torch.randn(24)),
        "blocks.0.self_attn.norm_q.diff": ("blocks.0.attn1.norm_q.weight", torch.randn(24)),
        "blocks.1.norm3.diff": ("blocks.1.norm2.weight", torch.randn(24)),
        "blocks.1.diff_m": ("blocks.1.scale_shift_table", torch.randn(1, 6, 24)),
        "patch_embedding.diff": ("patch_embedding.weight", torch.randn(24, 36, 1, 2, 2)),
        "head.head.diff_b": ("proj_out.bias", torch.randn(64)),
        # LoRAs for Wan 2.1 have this layer, and people use them on Wan 2.2, which lacks it.
        "blocks.0.cross_attn.k_img.diff_b": ("none", torch.randn(24)),
    }
    tensors = {f"diffusion_model.{key}": tensor for key, (_, tensor) in changes.items()}
    assert_changes(loader, offering(model, tmp_path, ink=tensors), [LoraChoice(name="ink")], dict(changes.values()))


def test_the_alpha_in_a_diffusers_files_metadata_counts(loader, model, tmp_path):
    down, up, layer = torch.randn(RANK, 24), torch.randn(24, RANK), "transformer.blocks.0.attn1.to_q"
    tensors = {f"{layer}.lora_A.weight": down, f"{layer}.lora_B.weight": up}
    offered = offering(model, tmp_path, ink=tensors)
    metadata = {"lora_adapter_metadata": json.dumps({"transformer.lora_alpha": 8, "transformer.r": RANK})}
    save_file(tensors, tmp_path / "ink.safetensors", metadata)
    assert_changes(loader, offered, [LoraChoice(name="ink")], {"blocks.0.attn1.to_q.weight": 4 * up @ down})


def test_eight_loras_add_up_with_their_own_scales(loader, model, tmp_path):
    differences = {f"lora{number}": torch.randn(64) for number in range(8)}
    offered = offering(model, tmp_path, **{name: {"head.head.diff_b": each} for name, each in differences.items()})
    choices = [LoraChoice(name=name, scale=(number - 3) / 4) for number, name in enumerate(differences)]
    total = sum(choice.scale * differences[choice.name] for choice in choices)
    assert_changes(loader, offered, choices, {"proj_out.bias": total})


def test_a_jobs_lora_goes_on_top_of_the_entrys_own_and_each_expert_gets_its_file(catalog):
    def changes(model_id, *names):
        model = catalog[model_id].model_copy(update={"dtype": "float32"})
        loader.engine_for(model)
        loader.use_loras([LoraChoice(name=name) for name in names])
        experts = loader.engine_for(model).family.transformers.values()
        return torch.stack([each.proj_out.weight - each.proj_out._parameters["weight"] for each in experts])

    loader = Loader(DEVICE)
    own, chosen, both = changes("tiny-a14b-fast"), changes("tiny-a14b", "a"), changes("tiny-a14b-fast", "a")
    torch.testing.assert_close(both, own + chosen)
    assert min(own[0].norm(), own[1].norm(), (own[0] - own[1]).norm()) > 1


def test_a_lora_is_not_loaded_again_for_the_next_job(catalog, monkeypatch):
    loads = []
    monkeypatch.setattr(
        faults, "handler", lambda point, context: point == "lora.load" and loads.append(context["file"])
    )
    worker, plan = Loader(DEVICE), plan_for(catalog["tiny-ltx"])
    engine, outputs = worker.engine_for(catalog["tiny-ltx"]), []
    for name, scale in (("a", 1), ("a", 1), ("a", 0.5), ("b", 1)):
        worker.use_loras([LoraChoice(name=name, scale=scale)])
        outputs.append(render(engine, plan.segment(0), start_of(plan))[1])
    assert (same(outputs[0], outputs[1]), same(outputs[1], outputs[2])) == (True, False)
    assert loads == ["ltx-a.safetensors", "ltx-b.safetensors"]


GOOD = {"blocks.0.self_attn.q.diff_b": torch.ones(24)}
BAD = {
    "has the key blocks.1.ffn.0.hada_w1_a": GOOD | {"blocks.1.ffn.0.hada_w1_a": torch.ones(2, 2)},
    "its change is": GOOD | {"blocks.1.ffn.0.diff_b": torch.ones(5)},
    "only one of the two matrices": GOOD | {"blocks.1.ffn.0.lora_A.weight": torch.ones(2, 24)},
    "NaN": GOOD | {"blocks.1.ffn.0.diff_b": torch.full((32,), torch.nan)},
    "no weights for this model": {"down_blocks.0.conv.diff": torch.ones(2)},
}


@pytest.mark.parametrize("placement", ["resident", "model_offload", "group_offload"])
def test_a_lora_that_fails_says_why_and_leaves_the_model_as_it_was(catalog, tmp_path, placement):
    files = {f"bad{number}": tensors for number, tensors in enumerate(BAD.values())}
    model = offering(catalog["tiny-a14b-fast"], tmp_path, good=GOOD, gone=GOOD, cut=GOOD, **files)
    (tmp_path / "gone.safetensors").unlink()
    (tmp_path / "cut.safetensors").write_bytes((tmp_path / "good.safetensors").read_bytes()[:-9])
    causes = dict(zip(files, BAD, strict=True)) | {"gone": "no file", "cut": "cut off", "unknown": "has no LoRA"}
    worker, plan = Loader(DEVICE, placement), plan_for(model)
    engine = worker.engine_for(model)
    _, expected = render(engine, plan.segment(0), start_of(plan))
    for name, cause in causes.items():
        with pytest.raises(JobFailed, match=f"LoRA cannot be loaded. Check '{name}'.*{cause}"):
            worker.use_loras([LoraChoice(name="good"), LoraChoice(name=name)])
        assert same(render(engine, plan.segment(0), start_of(plan))[1], expected)


@pytest.mark.parametrize("scale", [0.0001, 0.5, 1])
def test_a_doras_scale_holds_for_its_whole_change(loader, model, tmp_path, scale):
    layer = "blocks.0.attn1.to_q"
    weight = loader.engine_for(model).family.pipeline.transformer.get_submodule(layer).weight.detach().cpu()
    down, up, lengths = torch.randn(RANK, 24), torch.randn(24, RANK), torch.rand(24, 1) + 1
    tensors = {f"{layer}.lora_A.weight": down, f"{layer}.lora_B.weight": up, f"{layer}.dora_scale": lengths}
    expected = {f"{layer}.weight": scale * (lengths * torch.nn.functional.normalize(weight + up @ down) - weight)}
    assert_changes(loader, offering(model, tmp_path, ink=tensors), [LoraChoice(name="ink", scale=scale)], expected)
