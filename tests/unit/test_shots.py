"""How a batch's rows become shots, and how an edited sheet is matched with them."""

from dataclasses import replace

import pytest

from jobs.catalog.reading import load_catalog
from jobs.planning.batch.board import Board, StoredTake
from jobs.planning.batch.changes import Pick, Redo, Update
from jobs.planning.batch.expansion import Expansion
from jobs.planning.batch.request import BatchRequest
from jobs.planning.batch.revise import plan_revision
from jobs.planning.batch.rows import Planner
from jobs.planning.inputs import Input, Media
from jobs.planning.needs import followed_shot
from jobs.planning.video.restate import comparable
from jobs.settings import Settings
from jobs.stored import StoredObject

CATALOG = load_catalog()
IMAGE = Input(item=StoredObject("key", 1, "sum"), media=Media(type="image", width=832, height=480))
PLANNER = Planner(CATALOG, Settings(), "demo", lambda *_: IMAGE)


def expansion(rows, **fields):
    return Expansion(BatchRequest(jobs=rows, **{"defaults": {"prompt": "a"}} | fields), PLANNER)


class Batch:
    """A batch in memory, whose takes complete at once."""

    def __init__(self, rows, **fields):
        self.takes = {}
        self.board = Board("batch_" + "0" * 32, read_take=lambda take_id: StoredTake(self.takes[take_id]))
        self.first = self.update(rows, **fields)

    def update(self, rows, **fields):
        return self.change(Update(expansion(rows, **fields).batch))

    def change(self, change):
        """Returns the plans of the new takes."""
        board, revision = self.board, plan_revision(self.board, change, PLANNER)
        done = {shot.key: replace(shot, statuses=dict.fromkeys(shot.takes, "completed")) for shot in revision.shots}
        self.takes |= {take.id: self._rendered(take.planned) for take in revision.takes}
        self.board = replace(board, revision=board.revision + 1, shots=board.shots | done, positions=revision.positions)
        self.revision = revision
        return [take.planned.plan for take in revision.takes]

    def _rendered(self, take):
        met = [given.model_copy(update={"item": IMAGE.item}) for given in take.plan.all_inputs]
        return replace(take, plan=take.plan.with_inputs(met))

    def outcomes(self):
        """For each row, this is its shot's position at the submit, and the number of takes that it has just got."""
        new = [take.shot for take in self.revision.takes]
        return [(key if key <= len(self.first) else None, new.count(key)) for key in self.board.positions]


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


A, B, C, D = ({"prompt": text} for text in "abcd")
NEXT = {"prompt": "next", "continues": "previous"}


def numbered(*rows):
    return [row | {"name": str(number)} for number, row in enumerate(rows, start=1)]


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
        (numbered(A, B, C), numbered(A, D, B, C), [(1, 0), (None, 1), (2, 0), (3, 0)]),
        (numbered(A, B, C), numbered(B, C), [(2, 0), (3, 0)]),
        (numbered(A, B, A), numbered(D, A, B, A), [(None, 1), (1, 0), (2, 0), (3, 0)]),
        (numbered(A, B, C), numbered(D, A, B | {"seconds": 1}, C), [(None, 1), (1, 0), (2, 1), (3, 0)]),
        (numbered(A, B, C), numbered(A, C, B), [(1, 0), (3, 0), (2, 0)]),
        (numbered(A, B, C), numbered(A, D, C), [(1, 0), (2, 1), (3, 0)]),
    ],
)
def test_which_shot_each_row_is_and_how_many_takes_it_gets(old, new, expected):
    (batch := Batch(old)).update(new)
    assert batch.outcomes() == expected


def test_a_batch_from_before_updates_is_compared_by_its_plans():
    batch = Batch([A, B, C | {"name": "c"}])
    for key, shot in batch.board.shots.items():
        batch.board.shots[key] = replace(shot, row=replace(shot.row, digest=None), versions={"None/None": 0})
    batch.update([B, A | {"seconds": 1}, C | {"name": "c"}])
    assert batch.outcomes() == [(2, 0), (1, 1), (3, 0)]


@pytest.mark.parametrize("model", [model.id for model in CATALOG.values() if not model.traits.only_stills])
@pytest.mark.parametrize("fields", [{}, {"guidance_scale": 2, "negative_prompt": ""}])
def test_a_redo_without_changes_plans_the_same_take(model, fields):
    distilled = any(each.distilled for each in CATALOG[model].with_successor)
    batch = Batch([{"model": model, "input_reference": "image", "seconds": 7.3} | ({} if distilled else fields)])
    assert batch.change(Redo()) == batch.first


def test_on_another_model_a_redo_keeps_what_was_chosen_and_takes_that_models_own_settings():
    row = {"input_reference": "image", "seconds": 4, "seed": 5, "color_anchor": True, "size": "832x480"}
    (final,) = Batch([row | {"model": "wan2.2-a14b-fast"}]).change(Redo(set={"model": "wan2.2-5b"}))
    assert comparable(final) == comparable(Batch([row | {"model": "wan2.2-5b"}]).first[0])


def test_a_drafts_steps_and_size_do_not_follow_it_to_another_model_or_into_a_later_edit():
    batch = Batch([row := {"num_inference_steps": 2, "seed": 1}])
    made = [*batch.change(Redo(set={"model": "wan2.2-5b"})), *batch.update([row | B])]
    direct = Batch([{"seed": 1, "model": "wan2.2-5b"} | each for each in (A, B)]).first
    assert list(map(comparable, made)) == list(map(comparable, direct))


def test_an_edit_keeps_the_pick_among_given_seeds_and_says_when_a_redo_overrides_it():
    row = {"seed": 10, "takes": 3}
    for edit, seeds in ((B, [12, 10, 11]), ({"seed": 11}, [11, 12, 13])):
        batch = Batch([row])
        batch.change(Pick(1, list(batch.takes)[2]))
        assert [plan.seeds[0][1] for plan in batch.update([row | edit])] == seeds
    (batch := Batch([row])).change(Redo(set={"num_inference_steps": 9}))
    assert batch.update([row | {"num_inference_steps": 30}]) == []
    assert "what a redo has set" in batch.revision.warnings[0]


def test_a_value_that_is_added_to_a_sweep_gets_its_rows_seed():
    batch = Batch([A], sweep={"num_inference_steps": [2]})
    (added,) = batch.update([A], sweep={"num_inference_steps": [2, 4]})
    assert added.seeds == batch.first[0].seeds


def test_as_a_default_previous_chains_the_rows_that_have_no_image():
    rows = [{"input_reference": "image"}, {}, {"input_reference": "image"}, {}]
    shots = expansion(rows, defaults=NEXT).run()
    assert [followed_shot(shot.plan) for shot in shots] == [None, 1, None, 3]
