"""The entries of Wan 2.2 A14B sample as their publishers do, and share their weights."""

import pytest
import torch

from jobs import faults
from jobs.gpu.families.family import Given
from jobs.gpu.loader import Loader
from tests.support.device import DEVICE
from tests.support.engines import plan_for, render, same, start_of, transformer_calls

# Wan2.2-Lightning takes the sigmas 1, 0.75, 0.5 and 0.25, and shifts each to 5s / (1 + 4s).
PUBLISHED_SIGMAS = [1, 15 / 16, 5 / 6, 5 / 8]


def passes(model, index, **fields):
    """Returns the expert and the sigma of each pass through a transformer."""
    plan = plan_for(model, **fields)
    loader, given = Loader(DEVICE), start_of(plan)
    for each in range(index + 1):
        engine = loader.engine_for(model.successor if each and model.successor else model)
        with transformer_calls(engine) as calls:
            given = Given(render(engine, plan.segment(each), given)[0].carry)
    return [expert for expert, _ in calls], [inputs["timestep"].item() / 1000 for _, inputs in calls]


@pytest.mark.parametrize("model_id", ["tiny-a14b-fast", "tiny-a14b-long", "tiny-t2v-fast"])
@pytest.mark.parametrize("index", [0, 1])
def test_a_fast_segment_takes_four_passes_at_the_publishers_sigmas(catalog, model_id, index):
    experts, sigmas = passes(catalog[model_id], index)
    assert experts == [0, 0, 1, 1]
    assert sigmas == pytest.approx(PUBLISHED_SIGMAS, abs=1e-6)


@pytest.mark.parametrize(("ratio", "expected"), [(0.95, [0, 1, 1, 1]), (0.7, [0, 0, 0, 1]), (0, [0, 0, 0, 0])])
def test_boundary_ratio_moves_the_change_of_experts(catalog, ratio, expected):
    assert passes(catalog["tiny-t2v-fast"], 1, boundary_ratio=ratio)[0] == expected


def test_entries_with_the_same_weights_share_them_and_render_as_on_a_fresh_worker(catalog, monkeypatch):
    def outputs(loader, model_id, **fields):
        plan = plan_for(catalog[model_id], **fields)
        engine = loader.engine_for(catalog[model_id])
        return render(engine, plan.segment(0), start_of(plan))[1], engine.fingerprint(plan.segment(0), start_of(plan))

    order = ["tiny-a14b-fast", "tiny-a14b-long", "tiny-a14b", "tiny-a14b-fast"]
    fresh = {model_id: outputs(Loader(DEVICE), model_id) for model_id in order}
    loads, shared = [], Loader(DEVICE)
    monkeypatch.setattr(faults, "handler", lambda point, context: point == "load" and loads.append(context["model"]))
    for model_id in order:
        computed, fingerprint = outputs(shared, model_id)
        assert (same(computed, fresh[model_id][0]), fingerprint) == (True, fresh[model_id][1])
        outputs(shared, model_id, boundary_ratio=0.1, flow_shift=9)
    assert loads == order[:1]


def test_a_long_take_goes_on_from_the_first_images_latent_and_the_last_latent(catalog):
    model = catalog["tiny-a14b-long"]
    engine, plan = Loader(DEVICE).engine_for(model), plan_for(model, segments=3)
    given, decoded, conditions = start_of(plan), [], []
    vae = engine.family.vae
    vae.post_quant_conv.register_forward_pre_hook(lambda _, inputs: decoded.append(inputs[0]))
    for index in range(3):
        with transformer_calls(engine) as calls:
            given = Given(render(engine, plan.segment(index), given)[0].carry)
        conditions.append(calls[0][1]["hidden_states"][0, 16:].float())
    mean, std = (torch.tensor(vae.config[name]).view(-1, 1, 1) for name in ("latents_mean", "latents_std"))
    for index, condition in enumerate(conditions):
        mask, latents = condition[:4], condition[4:]
        assert mask.mean((0, 2, 3)).tolist() == [1, 0, 0, 0]
        assert torch.equal(latents[:, 0], conditions[0][4:, 0])
        assert [bool(latent.any()) for latent in latents.unbind(1)] == [True, index > 0, False, False]
        if index:
            torch.testing.assert_close(latents[:, 1], (decoded[index - 1][0, :, -1] - mean) / std, atol=0.01, rtol=0.01)
