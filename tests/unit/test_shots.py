"""How a batch's rows become shots, and how an edited sheet is matched with them."""

from dataclasses import replace

import pytest

from jobs.catalog.reading import load_catalog
from jobs.planning.batch import BatchRequest
from jobs.planning.inputs import Input, Media
from jobs.planning.needs import followed_shot
from jobs.planning.restate import comparable
from jobs.planning.revision import RedoRequest, Shot, Standing, plan_redo, plan_update
from jobs.planning.shots import Expansion, Planner
from jobs.settings import Settings
from jobs.sheets.read import read_sheet
from jobs.stored import StoredObject

CATALOG = load_catalog()
IMAGE = Input(item=StoredObject("key", 1, "sum"), media=Media(type="image", width=832, height=480))
PLANNER = Planner(CATALOG, Settings(), "demo", lambda *_: IMAGE)


def expansion(rows, **fields):
    return Expansion(BatchRequest(jobs=rows, **{"defaults": {"prompt": "a"}} | fields), PLANNER)


def standing(rows, *, as_released=False):
    shots = enumerate(expansion(rows).run(), start=1)
    return [
        Standing(Shot(key, None if as_released else shot.digest, shot.takes, followed_shot(shot.plan)), str(key), shot)
        for key, shot in shots
    ]


def test_a_sweep_draws_one_seed_for_each_row():
    seeds = [shot.plan.seeds[0][1] for shot in expansion([{}, {}], sweep={"num_inference_steps": [2, 4, 8]}).run()]
    assert (len(set(seeds[:3])), len(set(seeds[3:])), len(set(seeds))) == (1, 1, 2)


def test_swept_prompts_that_start_alike_get_different_names():
    prompts = [f"A fox runs through the {place}" for place in ("snow", "rain")] + ["A hare"]
    names = [shot.name for shot in expansion([{"name": "x"}], sweep={"prompt": prompts}).run()]
    assert names == ["x prompt=A fox runs throug (1)", "x prompt=A fox runs throug (2)", "x prompt=A hare"]


def test_each_variant_continues_the_like_variant_at_its_size():
    shots = expansion(
        [{"size": "32x48"}, {}], defaults={"prompt": "a", "continues": "previous"}, sweep={"seed": [1, 2]}
    ).run()
    assert [(followed_shot(shot.plan), shot.plan.width) for shot in shots] == [(None, 32), (None, 32), (1, 32), (2, 32)]


A, B, C = ({"prompt": text} for text in "abc")
NEXT = {"prompt": "next", "continues": "previous"}


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ([A, B, C], [C, A, B], [(3, 0), (1, 0), (2, 0)]),
        ([A, B, C], [A, {"prompt": "edited"}, C], [(1, 0), (2, 1), (3, 0)]),
        ([A, A], [A, A, A], [(1, 0), (2, 0), (None, 1)]),
        ([A | {"name": "x"}], [A | {"name": "y", "priority": "low", "seed": -1}], [(1, 0)]),
        ([A | {"name": "x"}, B], [B, C | {"name": "x"}], [(2, 0), (1, 1)]),
        ([A | {"seed": 1}], [A | {"seed": 2}], [(1, 1)]),
        ([A | {"seconds": "2"}], [A | {"seconds": 2.0, "model": "demo"}], [(1, 0)]),
        ([A], [A | {"takes": 3}], [(1, 2)]),
        ([A, NEXT, NEXT, B], [C, NEXT, NEXT, B], [(1, 1), (2, 1), (3, 1), (4, 0)]),
        ([A, NEXT], [B, A, NEXT], [(None, 1), (1, 0), (2, 0)]),
        ([A, NEXT], [A, B, NEXT], [(1, 0), (None, 1), (2, 1)]),
    ],
)
def test_which_shot_each_row_is_and_how_many_takes_it_gets(old, new, expected):
    outcomes = plan_update(expansion(new), standing(old), next_key=100)
    assert [(each.shot.key if each.shot.key < 100 else None, len(each.new_takes)) for each in outcomes] == expected


def test_a_batch_from_before_updates_is_compared_by_its_plans():
    old = standing([A, B, C | {"name": "c"}], as_released=True)
    outcomes = plan_update(expansion([B, A | {"seconds": 1}, C | {"name": "c"}]), old, next_key=100)
    assert [(each.shot.key, len(each.new_takes)) for each in outcomes] == [(2, 0), (1, 1), (3, 0)]


@pytest.mark.parametrize("model", CATALOG)
@pytest.mark.parametrize("fields", [{}, {"guidance_scale": 2, "negative_prompt": ""}])
def test_a_redo_without_changes_plans_the_same_take(model, fields):
    distilled = any(each.distilled for each in CATALOG[model].with_successor)
    (old,) = standing([{"model": model, "input_reference": "image", "seconds": 7.3} | ({} if distilled else fields)])
    (outcome,), _ = plan_redo(RedoRequest(), [old], PLANNER, storyboard=False)
    assert outcome.new_takes == [old.take.plan]


def test_on_another_model_a_redo_keeps_what_was_chosen_and_takes_that_models_own_settings():
    row = {"input_reference": "image", "seconds": 4, "seed": 5, "color_anchor": True, "size": "832x480"}
    old = standing([row | {"model": "wan2.2-a14b-fast"}])
    (outcome,), _ = plan_redo(RedoRequest(set={"model": "wan2.2-5b"}), old, PLANNER, storyboard=False)
    assert comparable(outcome.new_takes[0]) == comparable(standing([row | {"model": "wan2.2-5b"}])[0].take.plan)


def test_a_drafts_steps_and_size_do_not_follow_it_to_another_model_or_into_a_later_edit():
    row = {"num_inference_steps": 2, "seed": 1}
    (final,), _ = plan_redo(RedoRequest(set={"model": "wan2.2-5b"}), standing([row]), PLANNER, storyboard=False)
    (edited,) = plan_update(expansion([row | B]), [Standing(final.shot, "1", final.take)], next_key=100)
    direct = [standing([{"seed": 1, "model": "wan2.2-5b"} | each])[0].take.plan for each in (A, B)]
    assert list(map(comparable, [*final.new_takes, *edited.new_takes])) == list(map(comparable, direct))


def test_an_edit_keeps_the_pick_among_given_seeds_and_says_when_a_redo_overrides_it():
    row = {"seed": 10, "takes": 3}
    (old,) = standing([row])
    picked = [replace(old, take=replace(old.take, plan=old.take.take(2)))]
    for edit, seeds in ((B, [12, 10, 11]), ({"seed": 11}, [11, 12, 13])):
        (outcome,) = plan_update(expansion([row | edit]), picked, next_key=100)
        assert [take.seeds[0][1] for take in outcome.new_takes] == seeds
    (final,), _ = plan_redo(RedoRequest(set={"num_inference_steps": 9}), [old], PLANNER, storyboard=False)
    (outcome,) = plan_update(
        expansion([row | {"num_inference_steps": 30}]), [Standing(final.shot, "1", final.take)], 100
    )
    assert (outcome.new_takes, "what a redo has set" in outcome.warning) == ([], True)


def test_a_value_that_is_added_to_a_sweep_gets_its_rows_seed():
    (shot,) = expansion([A], sweep={"num_inference_steps": [2]}).run()
    old = [Standing(Shot(1, shot.digest), "1", shot)]
    _, added = plan_update(expansion([A], sweep={"num_inference_steps": [2, 4]}), old, next_key=100)
    assert added.new_takes[0].seeds == shot.plan.seeds


def test_as_a_default_previous_chains_the_rows_that_have_no_image():
    rows = [{"input_reference": "image"}, {}, {"input_reference": "image"}, {}]
    shots = expansion(rows, defaults=NEXT).run()
    assert [followed_shot(shot.plan) for shot in shots] == [None, 1, None, 3]


def test_notes_under_the_new_headings_stay_notes():
    sheet = read_sheet(b"prompt,takes,continues\na,the first was best,yes\n", "shots.csv")
    assert sheet.jobs == [{"prompt": "a", "metadata": {"takes": "the first was best", "continues": "yes"}}]
    mixed = read_sheet(b"name,prompt,continues\na,a,no\nb,b,a\n", "shots.csv")
    assert [job["continues"] for job in mixed.jobs] == ["no", "a"]
