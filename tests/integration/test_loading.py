"""How a model is loaded, and what happens when one does not fit."""

import subprocess
import sys

import pytest
import torch

from jobs.errors import ModelUnavailable
from jobs.gpu import loader, weights
from jobs.gpu.loader import Loader


def test_a_placement_that_does_not_fit_gives_way_to_the_next(catalog, monkeypatch):
    def place(family, placement, device, real=loader.place):
        if placement == "resident":
            raise torch.OutOfMemoryError
        real(family, placement, device)

    monkeypatch.setattr(loader, "place", place)
    assert Loader("cpu", "resident").engine_for(catalog["tiny-wan"]).family.pipelines[0]._all_hooks


def test_the_self_test_catches_what_would_fail_every_job(catalog):
    with pytest.raises(ModelUnavailable, match="Cannot load tiny-ltx"):
        Loader("cpu").engine_for(catalog["tiny-ltx"].model_copy(update={"vae_dtype": "float32"}))


def test_a_model_too_large_for_the_host_is_refused_before_loading(catalog, monkeypatch):
    monkeypatch.setattr(weights, "host_memory", lambda: 1000)
    with pytest.raises(ModelUnavailable, match="GB of RAM"):
        Loader("cpu").engine_for(catalog["tiny-wan"])


def test_a_gpu_that_torch_cannot_use_is_no_silent_reason_to_take_the_cpu(catalog, monkeypatch):
    monkeypatch.setattr(loader.shutil, "which", lambda program: program)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: False)
    with pytest.raises(ModelUnavailable, match="cannot use a GPU"):
        Loader().engine_for(catalog["tiny-wan"])


def test_low_memory_mode_stays_on_the_device_if_the_host_has_no_room(catalog, monkeypatch):
    def place(family, placement, device, real=loader.place):
        if placement != "resident":
            raise MemoryError
        real(family, placement, device)

    monkeypatch.setattr(loader, "place", place)
    pipeline = Loader("cpu", "resident").engine_for(catalog["tiny-wan"], low_memory=True).family.pipelines[0]
    assert (pipeline.vae.use_tiling, hasattr(pipeline.transformer, "_hf_hook")) == (True, False)


@pytest.mark.slow
def test_a_worker_imports_only_the_pipelines_of_the_model_that_it_loads():
    program = """
import sys
import jobs.attempt.render
from jobs.catalog.reading import load_catalog
from jobs.gpu.loader import Loader

Loader("cpu").engine_for(load_catalog()["demo"])
print(*(name for name in ("helios", "ltx", "wan") if f"diffusers.pipelines.{name}" in sys.modules))
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True).split() == ["ltx"]
