import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from jobs.catalog.entries import load_catalog
from jobs.catalog.traits import Capability
from jobs.errors import InvalidRequest
from jobs.planning.plan import Plan
from jobs.planning.planner import make_plan
from jobs.planning.request import parse_request
from tests.support.engines import an_input, inputs_with

CATALOG = load_catalog()


def plan_for(model="demo", **fields):
    inputs = inputs_with(start=None if CATALOG[model].can(Capability.TEXT_TO_VIDEO) else an_input("image"))
    return make_plan(
        parse_request({"prompt": "first", **fields}), CATALOG[model], inputs, max_seconds=3600, drawn_seed=77
    )


def segments_of(plan):
    return [plan.segment(index) for index in range(plan.segments_total)]


@settings(derandomize=True, database=None, deadline=None)
@given(st.sampled_from(sorted(CATALOG)), st.integers(1, 2000))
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


def test_a_stored_plan_of_format_1_gives_the_same_segments():
    sampling = {"width": 64, "height": 64, "fps": 16, "num_inference_steps": 8, "guidance_scale": 1.0}
    sampling |= {"flow_shift": None, "negative_prompt": "", "max_prompt_tokens": 32, "options": {}}
    stored = {"format_version": 1, "model": "demo", "width": 64, "height": 64, "num_frames": 30, "family": "ltx"}
    stored |= {"segment_frames": 17, "min_segment_frames": 1, "frame_grid": 4, "overlap": 5}
    stored |= {"prompts": [[0, "a"], [2, "b"]], "sampling": sampling, "seeds": [[0, 5]]}
    last = segments_of(Plan.model_validate(stored))[-1]
    assert (last.index, last.start, last.frames, last.render_frames, last.prompt) == (2, 29, 1, 9, "b")
    assert last.seed == 1874237924371168
