"""What a branch keeps, and what it changes."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from jobs.catalog.reading import load_catalog
from jobs.errors import InvalidRequest
from jobs.planning.request import BranchRequest, VideoRequest
from jobs.planning.video.branch import plan_branch
from jobs.planning.video.planner import make_plan
from jobs.planning.video.restate import content_of

CATALOG = load_catalog()


def plan(model="demo", **fields):
    return make_plan(VideoRequest(prompt="old", seed=1, **fields), CATALOG[model], max_seconds=3600, drawn_seed=0)


def branch(old, done=None, **fields):
    done = old.segments_total if done is None else done
    return plan_branch(BranchRequest(**fields), old, "old", done, CATALOG[old.model], max_seconds=3600, drawn_seed=99)


def segments(of):
    return [of.segment(index) for index in range(of.segments_total)]


def test_a_retry_is_the_same_plan_from_the_last_committed_segment():
    old = plan(seconds=5, timeline=[{"at": 3, "prompt": "later"}])
    new = branch(old, done=2)
    assert (new.kept, segments(new.plan)) == (2, segments(old))
    assert branch(old).kept == old.segments_total


def test_a_redo_changes_the_prompt_up_to_the_next_change_and_the_seed_to_the_end():
    old = plan(num_frames=65, timeline=[{"at": 53 / 16, "prompt": "later"}])
    new = branch(old, from_seconds=2, prompt="new", seed=-1)
    assert (new.kept, new.plan.seeds) == (2, ((0, 1), (2, 99)))
    assert [segment.prompt for segment in segments(new.plan)] == ["old", "old", "new", "new", "later"]
    assert branch(old, from_seconds=2, prompt="new", timeline=[]).plan.prompts == ((0, "old"), (2, "new"))
    assert branch(old, from_seconds=0, timeline=[]).plan.prompts == ((0, "old"),)


def test_a_redo_just_before_the_end_takes_the_last_segment():
    assert branch(plan(num_frames=41), from_seconds=2.5, seed=2).kept == 2


def test_an_extension_starts_at_the_very_frame_where_the_video_ends():
    new = branch(plan("wan2.2-5b", seconds=3), seconds=10, prompt="new")
    first, second, _ = segments(new.plan)
    assert (new.kept, first.frames, first.prompt, second.start, second.prompt) == (1, 72, "old", 72, "new")


def test_helios_renders_a_trimmed_segment_again_as_it_was():
    new = branch(plan("helios-distilled", num_frames=40), num_frames=99, prompt="new")
    assert (new.kept, [segment.prompt for segment in segments(new.plan)]) == (1, ["old", "old", "new"])


@pytest.mark.parametrize(
    ("done", "fields", "param", "cause"),
    [
        (2, {"from_seconds": 4}, "from_seconds", "at most 1.812"),
        (None, {"from_seconds": 5}, "from_seconds", "less than"),
        (None, {"from_seconds": 6, "seconds": 9}, "from_seconds", "at most 5"),
        (None, {"from_seconds": 3, "seconds": 2}, "from_seconds", "less than"),
        (None, {"prompt": "new"}, "from_seconds", "Nothing is left"),
        (None, {"from_seconds": 3, "timeline": [{"at": 1, "prompt": "new"}]}, "timeline", "is kept"),
        (None, {"seconds": 4000}, "seconds", "3600"),
    ],
)
def test_what_cannot_be_done_is_refused(done, fields, param, cause):
    with pytest.raises(InvalidRequest, match=cause) as refusal:
        branch(plan(seconds=5), done, **fields)
    assert refusal.value.param == param


@settings(derandomize=True, database=None, deadline=None, max_examples=300)
@given(st.sampled_from(["demo", "wan2.2-5b", "vace-1.3b", "helios-base"]), st.integers(1, 400), st.data())
def test_over_any_chain_of_branches_kept_segments_are_the_same_and_frames_are_covered_once(model, frames, data):
    old = plan(model, num_frames=frames)
    for turn in range(4):
        fields = {
            "num_frames": data.draw(st.none() | st.integers(1, 400)),
            "from_seconds": data.draw(st.none() | st.floats(0, old.num_frames / old.fps)),
            "prompt": data.draw(st.none() | st.just(f"turn {turn}")),
            "seed": data.draw(st.none() | st.just(turn + 2)),
        }
        done = data.draw(st.just(old.segments_total) | st.integers(0, old.segments_total))
        try:
            new = branch(old, done, **fields)
        except InvalidRequest:
            continue
        made = segments(new.plan)
        assert new.kept <= done
        assert made[: new.kept] == segments(old)[: new.kept]
        assert [frame for part in made for frame in range(part.start, part.start + part.frames)] == list(
            range(new.plan.num_frames)
        )
        assert all(0 < part.frames <= part.render_frames - part.overlap for part in made)
        assert not fields["prompt"] or fields["prompt"] in [part.prompt for part in made]
        old = new.plan


def test_an_extension_never_changes_the_frames_that_helios_has_rendered():
    old = plan("helios-distilled", seconds=6)
    assert branch(old, seconds=6.75, prompt="old").plan.prompts == old.prompts
    with pytest.raises(InvalidRequest, match=r"only at 6\.875 s"):
        branch(old, seconds=6.75, prompt="new")
    assert branch(old, seconds=10, timeline=[{"at": 6, "prompt": "new"}]).plan.prompts == ((0, "old"), (5, "new"))


def test_a_branch_says_truly_how_much_it_keeps():
    old = plan("wan2.2-5b", seconds=15)
    assert branch(old, seconds=8).plan.origin.segment == 1
    assert "To redo more, give 5.042" in branch(old, from_seconds=8, seed=2).plan.warnings[0]


def test_a_redo_that_keeps_the_prompt_or_the_seed_records_no_change_of_it():
    old = plan(seconds=5)
    new = branch(old, from_seconds=2, prompt="old", seed=1).plan
    assert (new.prompts, new.seeds) == (old.prompts, old.seeds)
    as_older_releases_stored_it = old.model_copy(update={"prompts": ((0, "old"), (2, "old"))})
    assert "timeline" not in content_of(as_older_releases_stored_it, str)
