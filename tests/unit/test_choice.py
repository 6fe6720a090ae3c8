"""Which recipe each card gets."""

import pytest

from jobs.catalog.reading import load_catalog
from jobs.catalog.recipe import Recipe
from jobs.gpu.machine import Machine
from jobs.gpu.speed.choice import choose_recipe, split_problem

CATALOG = load_catalog()
WAN = CATALOG["wan2.2-a14b-fast"]
TUNED = {"compile": True, "merged_loras": True, "channels_last": True}
FAST = TUNED | {"attention": "sage_hub", "bfloat16_decode": True, "fp8": True, "fp8_matmul": True}


def card(generation, *packages):
    return Machine(device="cuda", generation=generation, cards=4, packages=list(packages))


def test_the_default_is_tuned_on_a_card_and_plain_elsewhere():
    assert choose_recipe(WAN, card(90)).parts == TUNED | {"attention": "_native_cudnn"}
    for model, machine in ((WAN, Machine()), (WAN, Machine(device="mps")), (CATALOG["demo"], card(90))):
        assert choose_recipe(model, machine) == Recipe()


@pytest.mark.parametrize(
    ("machine", "speed", "gpus", "kernels"),
    [
        (card(75, "flash_attn"), "tuned", 1, [None]),
        (card(86), "tuned", 1, [None]),
        (card(89, "flash_attn", "sageattention"), "tuned", 1, ["flash"]),
        (card(90, "flash_attn_interface"), "tuned", 1, ["_flash_3", "_native_cudnn"]),
        (card(90, "flash_attn_interface"), "tuned", 2, ["_native_cudnn"]),
        (card(120, "flash_attn_interface", "sageattention"), "fast", 1, ["sage", "sage_hub", "_native_cudnn"]),
        (card(90, "sageattention"), "plain", 1, [None]),
    ],
)
def test_the_kernels_follow_the_card_and_the_packages(machine, speed, gpus, kernels):
    recipe = choose_recipe(WAN, machine, speed, gpus)
    assert [recipe.attention, *recipe.spare_kernels] == kernels


def test_fast_rounds_to_8_bits_only_where_that_gains_time():
    assert choose_recipe(WAN, card(89), "fast").parts == FAST
    assert choose_recipe(WAN, Machine(), "fast").parts == TUNED
    older = choose_recipe(WAN, card(80), "fast")
    assert (older.fp8, "RTX 40" in older.left_out["fp8_matmul"]) == (False, True)


def test_an_entrys_keys_override_single_parts_and_the_setting_its_speed():
    entry = WAN.model_copy(update={"speed": "fast", "compile": False, "attention": "native"})
    assert choose_recipe(entry, card(90)).parts == Recipe(**FAST | {"compile": False, "attention": "native"}).parts
    assert choose_recipe(entry, card(90), "plain").parts == {"attention": "native"}
    assert choose_recipe(WAN.model_copy(update={"fp8": True}), card(86), "plain").parts.keys() == {
        "fp8",
        "merged_loras",
    }


def test_a_started_job_keeps_to_its_recipe_but_gets_nothing_that_the_operator_has_not_allowed():
    fast, tuned = (choose_recipe(WAN, card(90), speed) for speed in ("fast", "tuned"))
    uncompiled = tuned.without({"compile": "No compiler"})
    for started_with in (Recipe(), tuned, uncompiled):
        kept = choose_recipe(WAN, card(90, "flash_attn_interface"), "fast", started_with=started_with)
        assert (kept.speed, kept.parts) == (started_with.speed, started_with.parts)
    assert choose_recipe(WAN, card(90), started_with=fast) == tuned
    assert tuned.as_recorded(earlier=fast).speed == "fast"


@pytest.mark.parametrize(
    ("model", "gpus", "problem"),
    [
        (WAN, 3, "must be one of: 1, 2, 4, 5, 8, 10, 20, 40"),
        (WAN, 8, "can use 4"),
        (CATALOG["vace-14b"], 2, "cannot be split"),
        (WAN.model_copy(update={"step_cache": 0.1}), 2, "has a step_cache"),
    ],
)
def test_a_split_that_cannot_work_is_refused_with_what_would(model, gpus, problem):
    assert problem in split_problem(model, card(90), gpus, heads=40)
    assert split_problem(model, card(90), 1, heads=40) is split_problem(WAN, card(90), 4, heads=40) is None
