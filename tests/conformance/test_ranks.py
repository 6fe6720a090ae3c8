"""Several ranks give the picture of one. They run in processes of their own, since a rank's death ends the others."""

import pytest
import torch

from jobs.catalog.reading import load_catalog
from jobs.errors import Stopped
from jobs.gpu.families.family import Given
from jobs.gpu.library_logs import adopt_library_logs
from jobs.gpu.loader import Loader
from jobs.gpu.ranks.split import Share
from jobs.planning.request import LoraChoice
from jobs.verify.apart import running_apart
from tests.support.device import DEVICE
from tests.support.engines import Recorder, noise, plan_for, render, same, start_of

pytestmark = pytest.mark.skipif(DEVICE == "cuda" and torch.cuda.device_count() < 2, reason="It needs two cards.")

# Among these are shares of equal and of unequal sizes, a timestep for each token, two experts, sound and a memory.
CASES = [
    ("tiny-wan", {}),
    ("tiny-a14b-fast", {"size": "48x48"}),
    ("tiny-ltx", {"size": "96x32", "end_image": "x"}),
    ("tiny-ltx2", {"size": "192x64", "end_image": "x"}),
    ("tiny-helios-distilled", {}),
]


def two_segments(loader, model, fields):
    engine, plan = loader.engine_for(model), plan_for(model, **fields)
    loader.use_loras([LoraChoice(name="a", scale=0.1)])
    first, outputs = render(engine, plan.segment(0), start_of(plan))
    second = plan.segment(1), Given(first.carry, keyframe=noise(plan, 1) if "end_image" in fields else None)
    return engine, second, first.frames, outputs


def compare(send, catalog_path, folder):
    adopt_library_logs()
    catalog, shared, found = load_catalog(catalog_path), Loader(DEVICE, speed="plain", gpus=2, folder=folder), {}
    for name, fields in CASES:
        # In float32, another order of sums hardly shows, and so a wrong split stands out.
        model = catalog[name].model_copy(update={"dtype": "float32", "vae_dtype": "float32"})
        alone, second, frames, expected = two_segments(Loader(DEVICE), model, fields)
        engine, _, own_frames, outputs = two_segments(shared, model, fields)
        expected, later = expected + render(alone, *second)[1], render(engine, *second)[1]
        with pytest.raises(Stopped):
            engine.render(*second, stopped := Recorder(stop_in="transformer", stop_after=1))
        engine.render(*second, resumed := Recorder(stopped.calls))
        found[name] = {
            "gpus": (engine.recipe.gpus, engine.warnings),
            "outputs": max(float((a - b).norm() / b.norm()) for a, b in zip(outputs + later, expected, strict=True))
            < 1e-4,
            "frames": int((own_frames.int() - frames).abs().max()) <= 1,
            "resumes": same(stopped.outputs + resumed.outputs, later),
        }
    send(found)

    gathered, demo, dropped = Share.gathered, catalog["tiny-demo"], []
    expected = two_segments(Loader(DEVICE), demo, {})[3]
    for number, spoil in enumerate((lambda whole: whole.no_such_thing, lambda whole: whole.flip(1))):
        Share.gathered = lambda share, output, spoil=spoil: spoil(gathered(share, output))
        shared.engine_for(catalog["tiny-wan"].model_copy(update={"id": f"other-{number}"}))
        engine, *_, outputs = two_segments(shared, demo, {})
        dropped.append((engine.recipe.gpus, engine.recipe.left_out["gpus"][:13], same(outputs, expected)))
    send(dropped)


def test_two_ranks_give_the_picture_of_one_and_a_split_that_fails_is_dropped(tiny_catalog, tmp_path):
    with running_apart(compare, tiny_catalog, tmp_path) as receive:
        good = {"gpus": (2, []), "outputs": True, "frames": True, "resumes": True}
        assert receive() == {name: good for name, _ in CASES}
        assert receive() == [(1, "It fails with", True), (1, "Its result is", True)]
