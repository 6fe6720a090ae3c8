"""A transformer that comes from one file gives what its folder gives, or is refused."""

import shutil

import gguf
import pytest
import torch
from diffusers import WanTransformer3DModel
from safetensors.torch import load_file, save_file

from jobs.catalog.entries import WeightFiles
from jobs.errors import ModelUnavailable
from jobs.gpu.loader import Loader
from jobs.gpu.weights import sources
from jobs.planning.request import LoraChoice
from tests.support.device import DEVICE
from tests.support.engines import Recorder, plan_for, render, same, start_of
from tests.support.layouts import publishers_name

IN_FOLDER = "diffusion_pytorch_model.safetensors"
MATRIX = "blocks.0.ffn.0.weight"


def published(model, component="transformer", prefix=""):
    tensors = load_file(model.source / component / IN_FOLDER)
    return {prefix + publishers_name(name, model.family): tensor for name, tensor in tensors.items()}


def from_files(model, folder, write, suffix="safetensors"):
    """Returns the entry with a file for each transformer, and with a source that lacks the transformers' weights."""
    shutil.copytree(model.source, folder / "source")
    files = {}
    for key, component in (("file", "transformer"), ("file_2", "transformer_2")):
        if (model.source / component).exists():
            (folder / "source" / component / IN_FOLDER).unlink()
            files[key] = f"{component}.{suffix}"
            write(component, folder / files[key])
    return model.model_copy(update={"source": folder / "source", "transformer": WeightFiles(source=folder, **files)})


def outputs_of(model, placement=None):
    plan = plan_for(model)
    return render(Loader(DEVICE, placement).engine_for(model), plan.segment(0), start_of(plan))[1]


@pytest.mark.parametrize(
    ("model_id", "prefix"),
    [
        ("tiny-a14b-fast", ""),
        ("tiny-vace", "diffusion_model."),
        *((name, "model.diffusion_model.") for name in ("tiny-wan", "tiny-ltx", "tiny-ltx2")),
    ],
)
def test_safetensors_in_the_publishers_layout_give_exactly_the_folders_output(catalog, tmp_path, model_id, prefix):
    model = catalog[model_id]

    def write(component, path):
        save_file(published(model, component, prefix) | {"vae.decoder.weight": torch.ones(1)}, path)

    assert same(outputs_of(from_files(model, tmp_path, write)), outputs_of(model))


@pytest.mark.parametrize("model_id", ["tiny-a14b", "tiny-helios-distilled"])
def test_safetensors_in_diffusers_layout_give_exactly_the_folders_output(catalog, tmp_path, model_id):
    model = catalog[model_id]
    one_file = from_files(model, tmp_path, lambda name, path: shutil.copy(model.source / name / IN_FOLDER, path))
    assert same(outputs_of(one_file), outputs_of(model))


@pytest.fixture(scope="module")
def wide(catalog, tmp_path_factory):
    """GGUF quantises rows in blocks of 32 values, which is more than the other tiny models have."""
    model, folder = catalog["tiny-a14b-fast"], tmp_path_factory.mktemp("wide")
    shutil.copytree(model.source, folder / "source")
    torch.manual_seed(0)
    config = WanTransformer3DModel.load_config(model.source / "transformer") | {
        "attention_head_dim": 32,
        "ffn_dim": 256,
    }
    for component in ("transformer", "transformer_2"):
        WanTransformer3DModel.from_config(config).save_pretrained(folder / "source" / component)
    save_file({"blocks.0.ffn.0.diff": torch.randn(256, 64) / 8}, folder / "lora.safetensors")
    lora = model.loras["a"].model_copy(update={"source": folder, "file": "lora.safetensors", "file_2": None})
    return model.model_copy(update={"source": folder / "source", "own_loras": {}, "loras": {"a": lora}})


def is_quantised(name, tensor):
    return name.startswith("blocks.") and tensor.ndim == 2


def in_fp8(tensors, scale_name="scale_weight"):
    stored = dict(tensors)
    for name, tensor in tensors.items():
        if is_quantised(name, tensor):
            scale = tensor.abs().max() / torch.finfo(torch.float8_e4m3fn).max
            stored[name] = (tensor / scale).to(torch.float8_e4m3fn)
            stored[name.removesuffix("weight") + scale_name] = scale
    marker = {"scaled_fp8": torch.zeros(2).to(torch.float8_e4m3fn)} if scale_name == "scale_weight" else {}
    return stored | marker


def write_gguf(tensors, path, kind):
    writer = gguf.GGUFWriter(path, "wan")
    for name, tensor in tensors.items():
        if is_quantised(name, tensor):
            writer.add_tensor(name, gguf.quantize(tensor.numpy(), kind), raw_dtype=kind)
        else:
            writer.add_tensor(name, tensor.numpy())
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def quantised(model, folder, kind):
    def write(component, path):
        if kind.isupper():
            write_gguf(published(model, component), path, gguf.GGMLQuantizationType[kind])
        else:
            save_file(in_fp8(published(model, component), kind), path)

    return from_files(model, folder, write, "gguf" if kind.isupper() else "safetensors")


# Each bound is the relative error of rounding one weight to the format, and bfloat16 adds its own to that of Q8_0.
@pytest.mark.parametrize(
    ("kind", "bound"), [("scale_weight", 2**-5), ("weight_scale", 2**-5), ("Q8_0", 2**-7), ("Q4_0", 2**-4)]
)
def test_quantised_files_stay_small_and_within_their_error(wide, tmp_path, kind, bound):
    model = quantised(wide, tmp_path, kind)
    errors = [
        ((ours.float() - exact.float()).norm() / exact.float().norm()).item()
        for ours, exact in zip(outputs_of(model), outputs_of(wide), strict=True)
    ]
    print(f"{kind}: the output differs by {max(errors):.2%}.")
    assert 0 < max(errors) < bound
    for transformer in Loader(DEVICE).engine_for(model).family.transformers.values():
        stored = dict(transformer.named_parameters())["blocks.0.ffn.net.0.proj.weight"]
        assert stored.nbytes < 0.54 * 2 * 256 * 64


@pytest.mark.parametrize("kind", ["scale_weight", "Q8_0"])
@pytest.mark.parametrize("placement", ["model_offload", "group_offload"])
def test_quantised_weights_take_a_lora_and_replay_under_every_placement(wide, tmp_path, kind, placement):
    model, loader = quantised(wide, tmp_path, kind), Loader(DEVICE, placement)
    engine, plan, expected = loader.engine_for(model), plan_for(model), outputs_of(model)
    loader.use_loras([LoraChoice(name="a", scale=1)])
    assert not same(render(engine, plan.segment(0), start_of(plan))[1], expected)
    loader.use_loras([])
    resumed = Recorder(saved=[(output,) for output in expected[:2]])
    engine.render(plan.segment(0), start_of(plan), resumed)
    assert same(resumed.outputs, expected[2:])


def test_the_transformer_is_never_built_at_full_size(wide, tmp_path):
    model, devices = quantised(wide, tmp_path, "Q4_0"), set()

    def note_device(module, name, child):
        if isinstance(module, WanTransformer3DModel):
            devices.update(parameter.device.type for parameter in child.parameters())

    with torch.nn.modules.module.register_module_module_registration_hook(note_device):
        Loader(DEVICE).engine_for(model)
    assert devices == {"meta"}
    sizes = [sources.component_bytes(each, each.source)["transformer"] for each in (model, wide)]
    assert sizes[0] == (tmp_path / "transformer.gguf").stat().st_size < sizes[1]


def without(name):
    return lambda tensors: {key: tensor for key, tensor in tensors.items() if key != name}


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (without(MATRIX), r"Missing: blocks\.0\.ffn\.net\.0\.proj\.weight\.$"),
        (lambda tensors: tensors | {"blocks.9.ffn.0.weight": torch.ones(1)}, r"Left over: blocks\.9"),
        (lambda tensors: tensors | {MATRIX: torch.ones(5, 5)}, r"wrong shape: .*\(5, 5\) for \(32, 24\)"),
        (lambda tensors: without("blocks.0.ffn.0.scale_weight")(in_fp8(tensors)), "has no scale"),
        (lambda tensors: tensors | {MATRIX: tensors[MATRIX].to(torch.int8)}, "a quantisation that we do not read"),
    ],
)
def test_a_file_that_does_not_fit_is_refused_with_the_key_at_fault(catalog, tmp_path, spoil, cause):
    model = catalog["tiny-wan"]
    spoilt = from_files(model, tmp_path, lambda name, path: save_file(spoil(published(model, name)), path))
    with pytest.raises(ModelUnavailable, match=cause):
        Loader(DEVICE).engine_for(spoilt)


@pytest.mark.parametrize("kind", ["scale_weight", "Q8_0"])
def test_a_file_that_is_cut_off_is_named(wide, tmp_path, kind):
    model = quantised(wide, tmp_path, kind)
    path = tmp_path / model.transformer.file_2
    path.write_bytes(path.read_bytes()[:-5000])
    with pytest.raises(ModelUnavailable, match=f"{path.name}.*cut off"):
        Loader(DEVICE).engine_for(model)
