"""A machine that cannot run a model is told why, and what to do."""

import pytest

from jobs.catalog.reading import load_catalog
from jobs.gpu.machine import Machine
from jobs.gpu.preflight import as_run_on, problems

CATALOG = load_catalog()
GIB = 2**30
# PyPI's torch 2.13 is built for CUDA 13.0, which needs driver 580, and has kernels for these generations.
GOOD = {"device": "cuda", "card": "RTX 4090", "memory": 24 * GIB, "ram": 128 * GIB, "torch": "2.13.0+cu130"}
GOOD |= {"has_nvidia_card": True, "driver": "580.65.06", "generation": 89, "cuda": "13.0"}
GOOD |= {"built_for": [75, 80, 86, 90, 100, 120]}
UNUSABLE = {"device": "cpu", "card": None, "built_for": []}
T4 = {"card": "Tesla T4", "generation": 75, "memory": 15 * GIB}


def install(build):
    return f"`pip install --force-reinstall torch==2.13.0 --index-url https://download.pytorch.org/whl/{build}`"


def found(model_id="wan2.2-5b", **changes):
    return " ".join(problems(Machine(**GOOD | changes), CATALOG[model_id], CATALOG))


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        (UNUSABLE | {"driver": "579.1"}, ["driver is 579.1", "before 580", "CUDA 13.0", f"Run {install('cu126')}"]),
        (UNUSABLE | {"driver": "470.2"}, ["Update the driver to 580 or later."]),
        (UNUSABLE | {"driver": "570.1", "generation": 120}, ["Update the driver to 580 or later."]),
        (UNUSABLE | {"cuda": None}, ["it has no CUDA", f"Run {install('cu130')}"]),
        (UNUSABLE | {"cuda": None, "driver": "470.2"}, [f"580 or later, and run {install('cu130')}"]),
        (UNUSABLE | {"driver": None}, ["No NVIDIA driver answers", "`--gpus`"]),
        (UNUSABLE, ["Check CUDA_VISIBLE_DEVICES", "LONGTAKE_DEVICE=cpu"]),
        ({"card": "Tesla V100", "generation": 70}, ["generation 7.0", f"Run {install('cu126')}"]),
        ({"generation": 120, "cuda": "12.6", "built_for": [70, 80, 90]}, [f"Run {install('cu130')}"]),
        ({"generation": 37}, ["No build of this version of torch supports the card"]),
        ({"memory": 8 * GIB}, ["At 1280x704, wan2.2-5b needs a card with", "has 8.6", "fit this machine: ltx,"]),
        ({"memory": 2 * GIB}, ["Only `demo` fits"]),
        (
            {"memory": 12 * GIB, "ram": 16 * GIB},
            ["needs 24 GB of RAM", "there are 17 GB", "fit this machine: ltx, vace-1.3b."],
        ),
    ],
)
def test_each_failure_names_its_remedy(changes, expected):
    assert [part for part in expected if part not in found(**changes)] == [], found(**changes)


@pytest.mark.parametrize(
    ("model_id", "changes"),
    [
        ("wan2.2-5b", {}),
        ("wan2.2-5b", {"ram": 16 * GIB}),
        ("wan2.2-5b", {"driver": "535.1", "cuda": "12.6"}),
        ("wan2.2-5b", UNUSABLE | {"chosen": True}),
        ("wan2.2-5b", T4),
        ("demo", UNUSABLE),
    ],
)
def test_a_machine_that_can_run_a_model_hears_nothing(model_id, changes):
    assert found(model_id, **changes) == ""


def test_a_card_without_bfloat16_gets_a_dtype_that_works_or_a_refusal():
    def dtypes(model_id, **changes):
        model = as_run_on(Machine(**GOOD | changes), CATALOG[model_id])
        return model.dtype, model.vae_dtype

    assert dtypes("wan2.2-5b", **T4) == ("float16", "float32")
    assert dtypes("ltx", **T4) == ("float32", "float32")
    assert dtypes("wan2.2-5b", generation=80) == ("bfloat16", "float32")
    assert "needs 32 GB of RAM" in found("ltx", **T4 | {"ram": 16 * GIB})
    for model_id in ("ltx-2.5", "helios-base"):
        assert f"{model_id} needs bfloat16, which the Tesla T4 lacks" in found(model_id, **T4)
