"""The catalog's keys for single parts of a recipe, apart from `compile`, which is tested on a real worker."""

import pytest
import torch

from jobs.catalog.reading import load_catalog
from jobs.errors import ConfigurationError, EngineFault, ModelUnavailable, Stopped
from jobs.gpu.failures import sorted_errors
from jobs.gpu.families.family import Given
from jobs.gpu.loader import Loader
from jobs.gpu.weights import sources
from jobs.planning.request import LoraChoice
from tests.support.device import DEVICE
from tests.support.engines import Recorder, plan_for, render, same, start_of

SETTINGS = {"fp8": True, "attention": "_native_math", "step_cache": 1}
CASES = [
    ("tiny-wan", "fp8", "model_offload"),
    ("tiny-ltx", "fp8", "group_offload"),
    pytest.param("tiny-vace", "fp8", "resident", marks=pytest.mark.slow),
    pytest.param("tiny-helios", "fp8", "resident", marks=pytest.mark.slow),
    ("tiny-wan", "attention", "resident"),
    ("tiny-ltx", "attention", "resident"),
    ("tiny-wan", "step_cache", "group_offload"),
    pytest.param("tiny-a14b", "step_cache", "model_offload", marks=pytest.mark.slow),
    ("tiny-ltx", "step_cache", "resident"),
]


@pytest.mark.parametrize(("name", "setting", "placement"), CASES)
def test_it_takes_effect_and_cancel_resume_and_loras_still_work(catalog, name, setting, placement):
    model = catalog[name].model_copy(update={setting: SETTINGS[setting]})
    plan = plan_for(model, num_inference_steps=8)
    segment, given = plan.segment(0), start_of(plan)
    plain, loader = Loader(DEVICE).engine_for(catalog[name]), Loader(DEVICE, placement)
    engine = loader.engine_for(model)
    expected, outputs = render(engine, segment, given)
    assert not same(outputs, render(plain, segment, given)[1])
    assert engine.fingerprint(segment, given) != plain.fingerprint(segment, given)

    loader.use_loras([LoraChoice(name="a", scale=1)])
    assert not same(outputs, render(engine, segment, given)[1])
    loader.use_loras([])
    stopped = Recorder(stop_in="transformer", stop_after=3)
    with pytest.raises(Stopped):
        engine.render(segment, given, stopped)
    resumed = Recorder(saved=stopped.calls if engine.can_replay else [])
    assert torch.equal(engine.render(segment, given, resumed).frames, expected.frames)
    assert same((stopped.outputs if engine.can_replay else []) + resumed.outputs, outputs)


def test_placement_counts_fp8_weights_as_they_are_held(catalog):
    model = catalog["tiny-ltx"].model_copy(update={"fp8": True})
    blocks = Loader(DEVICE).engine_for(model).family.pipeline.transformer.transformer_blocks
    plain, halved = (sources.component_bytes(each, model.source)["transformer"] for each in (catalog[model.id], model))
    assert plain - halved == pytest.approx(sum(parameter.nbytes for parameter in blocks.parameters()), rel=0.1)


def test_a_failure_of_the_compiler_is_not_the_jobs():
    def broken(*_):
        raise OSError("No space left on device")

    with pytest.raises(EngineFault, match="No space left"), sorted_errors():
        torch.compile(lambda x: x + 1, backend=broken)(torch.ones(1))


def test_an_unknown_attention_backend_is_named_at_load(catalog):
    with pytest.raises(ModelUnavailable, match="must be one of the following"):
        Loader(DEVICE).engine_for(catalog["tiny-wan"].model_copy(update={"attention": "fast"}))


def test_a_step_cache_is_marked_on_the_job_and_refused_where_it_would_be_wrong(tmp_path):
    (path := tmp_path / "catalog.toml").write_text("[ltx]\nstep_cache = 0.1")
    assert "changes the picture" in plan_for(load_catalog(path)["ltx"]).warnings[0]
    path.write_text('["vace-1.3b"]\nstep_cache = 0.1')
    with pytest.raises(ConfigurationError, match="takes no step_cache"):
        load_catalog(path)


def test_each_distinct_text_is_encoded_once(catalog):
    model, encoded = catalog["tiny-wan"], []
    engine = Loader(DEVICE).engine_for(model)
    engine.family.pipeline.text_encoder.register_forward_hook(lambda *_: encoded.append(1))
    segment = plan_for(model).segment(0)
    outputs = [render(engine, segment.model_copy(update={"prompt": text}), Given())[1] for text in ("a", "fox") * 2]
    assert (len(encoded), same(outputs[0], outputs[2]), same(outputs[0], outputs[1])) == (3, True, False)
