import copy
import json
from types import SimpleNamespace

import diffusers
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import ValidationError

from jobs.catalog.reading import load_catalog
from jobs.catalog.traits import Capability
from jobs.errors import InvalidRequest
from jobs.gpu.engine import Engine
from jobs.gpu.families.family import Given
from jobs.planning.inputs import InputRole
from jobs.planning.request import parse_request
from jobs.planning.schedule import Snapshot
from jobs.planning.video.plan import Sampling, Segment, VideoPlan
from jobs.planning.video.planner import make_plan
from jobs.settings import Settings
from tests.support.engines import an_input, inputs_with

CATALOG = load_catalog()
VIDEO_MODELS = [model.id for model in CATALOG.values() if not model.traits.only_stills]


def plan_for(model="demo", **fields):
    inputs = inputs_with(start=None if CATALOG[model].can(Capability.TEXT_TO_VIDEO) else an_input("image"))
    return make_plan(
        parse_request({"prompt": "first", **fields}), CATALOG[model], inputs, max_seconds=3600, drawn_seed=77
    )


def segments_of(plan):
    return [plan.segment(index) for index in range(plan.segments_total)]


@settings(derandomize=True, database=None, deadline=None)
@given(st.sampled_from(VIDEO_MODELS), st.integers(1, 2000))
def test_segments_cover_every_frame_once_on_the_models_grid(model_id, num_frames):
    model, covered = CATALOG[model_id], []
    for segment in segments_of(plan_for(model_id, num_frames=num_frames)):
        assert segment.frames > 0
        assert segment.overlap + segment.frames <= segment.render_frames <= model.segment_frames
        assert segment.render_frames % model.frame_grid == 1
        assert segment.overlap == (model.overlap if covered else 0)
        covered += range(segment.start, segment.start + segment.frames)
    assert covered == list(range(num_frames))


def test_a_short_last_segment_is_rendered_short():
    assert [segment.render_frames for segment in segments_of(plan_for("wan2.2-5b", seconds=7))] == [121, 49]


def test_the_size_is_rounded_up_to_the_grid_and_warned_about():
    plan = plan_for("wan2.2-5b", size="1280×720")
    assert (plan.width, plan.height, plan.sampling.width, plan.sampling.height) == (1280, 720, 1280, 736)
    assert "trained for 1280x704" in plan.warnings[0]
    assert plan_for("wan2.2-5b").warnings == ()


def test_a_prompt_that_will_be_cut_gets_a_warning():
    assert "cut short" in plan_for(prompt="球" * 40).warnings[0]


@pytest.mark.parametrize(("given_seed", "seed"), [(None, 77), (-1, 77), (0, 0), (2**64 - 1, 2**64 - 1), ("42", 42)])
def test_a_seed_is_drawn_only_when_asked(given_seed, seed):
    assert plan_for(seed=given_seed).seeds == ((0, seed),)


def test_no_two_segments_of_neighbouring_seeds_share_their_noise():
    seeds = [segment.seed for seed in (1, 2) for segment in segments_of(plan_for(seed=seed))]
    assert len(set(seeds)) == len(seeds)


def test_timeline_entries_move_to_the_nearest_boundary():
    # Segments start at frames 0, 17, 29, 41 and 53.
    timeline = [{"at": 36 / 16, "prompt": "third"}, {"at": 22 / 16, "prompt": "second"}, {"at": 4, "prompt": "last"}]
    prompts = [segment.prompt for segment in segments_of(plan_for(num_frames=65, timeline=timeline))]
    assert prompts == ["first", "second", "second", "third", "last"]


def test_a_timeline_may_repeat_the_prompt_at_zero():
    assert plan_for(timeline=[{"at": 0, "prompt": "first"}]).prompts == ((0, "first"),)


def test_only_a_model_conditioned_on_fps_takes_another():
    assert plan_for("ltx", fps=30, seconds=2).num_frames == 60
    with pytest.raises(InvalidRequest, match="must be 24"):
        plan_for("wan2.2-5b", fps=30)


def test_metadata_of_any_depth_gets_a_refusal():
    metadata = {}
    for _ in range(5000):
        metadata = {"a": metadata}
    with pytest.raises(InvalidRequest, match="8 levels"):
        plan_for(metadata=metadata)


def format_1(**changes):
    sampling = {"width": 64, "height": 64, "fps": 16, "num_inference_steps": 8, "guidance_scale": 1.0}
    sampling |= {"flow_shift": None, "negative_prompt": "", "max_prompt_tokens": 32, "options": {}}
    stored = {"format_version": 1, "model": "demo", "width": 64, "height": 64, "num_frames": 30, "family": "ltx"}
    stored |= {"segment_frames": 17, "min_segment_frames": 1, "frame_grid": 4, "overlap": 5}
    return stored | {"prompts": [[0, "a"], [2, "b"]], "sampling": sampling | changes, "seeds": [[0, 5]]}


def stored_input(key, type_="image"):
    return {"item": {"key": key, "size": 1, "sha256": "digest"}, "media": {"type": type_, "width": 64, "height": 64}}


def test_a_stored_plan_of_format_1_gives_the_same_segments():
    last = segments_of(VideoPlan.model_validate(format_1()))[-1]
    assert (last.index, last.start, last.frames, last.render_frames, last.prompt) == (2, 29, 1, 9, "b")
    assert last.seed == 1874237924371168


def test_a_stored_plan_of_format_1_keeps_its_inputs_and_is_stored_again_as_format_3():
    inputs = {"start": stored_input("start"), "source": stored_input("source", "video")}
    plan = VideoPlan.model_validate(
        format_1() | {"inputs": inputs | {"references": [stored_input("a"), stored_input("b")]}}
    )
    assert [(entry.role, entry.input.item.key) for entry in plan.inputs.root] == [
        (InputRole.START, "start"),
        (InputRole.SOURCE, "source"),
        (InputRole.REFERENCE, "a"),
        (InputRole.REFERENCE, "b"),
    ]
    stored = plan.model_dump_json()
    assert (json.loads(stored)["format_version"], VideoPlan.model_validate_json(stored)) == (3, plan)
    assert VideoPlan.model_validate(json.loads(stored) | {"format_version": 2}) == plan


def test_a_stored_schedule_of_format_1_finds_its_inputs():
    batch = {"jobs": [{"prompt": "a", "input_reference": "sha256:1"}]}
    stored = {"format_version": 1, "batch": batch, "default_model": "demo", "inputs": {"sha256:1": stored_input("key")}}
    (job,) = Snapshot.model_validate(stored).plan(CATALOG, Settings()).takes
    assert job.planned.plan.inputs.first(InputRole.START).item.key == "key"


EVERY_SETTING = {"guidance_scale_2": 3.0, "flow_shift": 5.0, "strength": 0.5, "color_anchor": True}
EVERY_SETTING |= {"lora": {"name": "a", "scale": 1.0}, "options": {"timesteps": [1000, 0.5]}}


# Longtake 0.1.0 computed these values. If one changes, an upgrade discards the stored steps of every running job.
@pytest.mark.parametrize(
    ("sampling", "fingerprint"),
    [
        ({}, "957a6e12577681764e4f7460b908c2bf3daa004ba39b6d0f746ed499f65a50c9"),
        (EVERY_SETTING, "0800bf6ad527f29ff1a5e8178e021e60b1a6ad2cb986aa60631cb84ea931cbbe"),
    ],
)
def test_a_plan_of_format_1_keeps_its_fingerprint(monkeypatch, sampling, fingerprint):
    for library in (torch, diffusers):
        monkeypatch.setattr(library, "__version__", "1.0")
    engine = SimpleNamespace(_identity="weights", _lora_digest="", _device=torch.device("cpu"))
    frames, anchor, source, references = (torch.full((2,), value, dtype=torch.uint8) for value in (1, 2, 3, 4))
    given = Given({"frames": frames, "anchor": anchor}, source, references)
    assert Engine.fingerprint(engine, VideoPlan.model_validate(format_1(**sampling)).segment(1), given) == fingerprint


def test_a_new_field_changes_the_fingerprint_only_of_segments_that_use_it():
    class LaterSampling(Sampling):
        sharpness: float = 0

    class LaterSegment(Segment):
        sampling: LaterSampling
        loops: bool = False

    old = VideoPlan.model_validate(format_1()).segment(1)
    fields = old.model_dump()
    assert LaterSegment(**fields).as_fingerprinted() == old.as_fingerprinted()
    for used in ({"loops": True}, {"sampling": fields["sampling"] | {"sharpness": 1}}):
        assert LaterSegment(**fields | used).as_fingerprinted() != old.as_fingerprinted()


def stored_plan_with_every_part():
    stored = format_1(**EVERY_SETTING) | {"inputs": {"start": stored_input("start")}}
    return VideoPlan.model_validate(stored | {"origin": {"job_id": "old", "segment": 1}}).model_dump(mode="json")


@pytest.mark.parametrize(
    "path",
    [
        (),
        ("sampling",),
        ("sampling", "lora"),
        ("origin",),
        ("inputs", 0),
        ("inputs", 0, "input"),
        ("inputs", 0, "input", "item"),
        ("inputs", 0, "input", "media"),
    ],
    ids=str,
)
def test_an_unknown_field_anywhere_is_refused_unless_the_reader_asks_to_ignore_it(path):
    known = stored_plan_with_every_part()
    part = newer = copy.deepcopy(known)
    for key in path:
        part = part[key]
    part["sharpness"] = 1
    with pytest.raises(ValidationError, match="sharpness"):
        VideoPlan.model_validate(newer)
    assert VideoPlan.model_validate(newer, extra="ignore") == VideoPlan.model_validate(known)


def test_an_input_with_an_unknown_role_counts_as_an_unknown_field():
    known = stored_plan_with_every_part()
    newer = known | {"inputs": [*known["inputs"], {"role": "smell", "input": stored_input("roses", "scent")}]}
    with pytest.raises(ValidationError, match="smell"):
        VideoPlan.model_validate(newer)
    assert VideoPlan.model_validate(newer, extra="ignore") == VideoPlan.model_validate(known)
