"""Where keyframes go, and how they cut a video into segments."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from jobs.catalog.reading import load_catalog
from jobs.catalog.traits import Capability
from jobs.errors import InvalidRequest
from jobs.planning.inputs import InputRole, Inputs, JobInput
from jobs.planning.request import BranchRequest, parse_request
from jobs.planning.video.branch import plan_branch
from jobs.planning.video.plan import VideoPlan
from jobs.planning.video.planner import make_plan
from tests.support.engines import an_input

CATALOG = load_catalog()
STEERABLE = [model.id for model in CATALOG.values() if model.can(Capability.KEYFRAMES)]


def plan(model="demo", times=(), start=None, **fields):
    """The width of a keyframe's image is 100 more than its place in `times`, so that a test can tell which it is."""
    inputs = [JobInput(role=InputRole.START, input=an_input(start))] if start else []
    inputs += [JobInput(role=InputRole.KEYFRAME, input=an_input("image", 100 + place)) for place in range(len(times))]
    inputs += [JobInput(role=InputRole.END, input=an_input("image", 99))] * ("end_image" in fields)
    request = parse_request({"prompt": "a", "keyframes": [{"at": at, "image": "x"} for at in times]} | fields)
    return make_plan(request, CATALOG[model], Inputs(tuple(inputs)), max_seconds=3600, drawn_seed=0, catalog=CATALOG)


def branch(old, **fields):
    model = CATALOG[old.model]
    return plan_branch(BranchRequest(**fields), old, "old", old.segments_total, model, max_seconds=3600, drawn_seed=0)


def segments(of):
    return [of.segment(index) for index in range(of.segments_total)]


def closing_images(of):
    return {
        each.start + each.frames - 1: of.keyframe_of(each.index).media.width - 100
        for each in segments(of)
        if each.ends_on_keyframe
    }


def assert_whole(of):
    position = 0
    for each in segments(of):
        assert each.start == position
        assert each.overlap < each.overlap + each.frames <= each.render_frames <= of.segment_frames
        assert (each.render_frames - 1) % of.frame_grid == 0
        position += each.frames
    assert position == of.num_frames


@settings(deadline=None)
@given(st.sampled_from(STEERABLE), st.sampled_from([None, "image", "video"]), st.integers(2, 700), st.data())
def test_each_keyframe_closes_a_segment_that_is_as_long_as_it_can_be(model_id, start, length, data):
    model = CATALOG[model_id]
    frames = data.draw(st.lists(st.integers(1, length - 1), min_size=1, max_size=6, unique=True))
    start = start or (None if model.can(Capability.TEXT_TO_VIDEO) else "image")
    new = plan(model_id, [frame / model.fps for frame in frames], start, num_frames=length)
    assert_whole(new)
    assert closing_images(new) == {frame: place for place, frame in enumerate(frames)}
    # A model that renders only from text gives the first frame, and its successor goes from there.
    free_from = int(bool(model.successor) and not start)
    for each in (each for each in segments(new) if each.ends_on_keyframe):
        assert each.overlap + each.frames == model.segment_frames or each.start == free_from
        assert new.has_carry(each.index) or not model.successor
        free_from = each.start + each.frames
    assert segments(VideoPlan.model_validate_json(new.model_dump_json())) == segments(new)

    # A branch of any length, from any time, has every image that is within it on its frame.
    longer = data.draw(st.integers(1, 900))
    redo = {"from_seconds": data.draw(st.integers(0, min(length, longer) - 1)) / model.fps}
    branched = branch(new, num_frames=longer, **(redo if data.draw(st.booleans()) else {}))
    assert_whole(branched.plan)
    assert closing_images(branched.plan) == {frame: place for place, frame in enumerate(frames) if frame < longer}
    assert segments(branched.plan)[: branched.kept] == segments(new)[: branched.kept]


def test_a_time_moves_to_the_nearest_frame_and_the_videos_length_means_its_last():
    assert closing_images(plan(times=[1.03, 2.04, 3], seconds=3)) == {16: 0, 33: 1, 47: 2}


def test_a_keyframe_at_the_very_start_is_the_start_image():
    new = plan("wan2.2-a14b-fast", [0, 5], seconds=6)
    assert (new.inputs.start.media.width, closing_images(new)) == (100, {80: 1})


def test_an_end_image_stays_at_its_time_in_an_extension_and_is_reported_when_it_is_cut_off():
    old = plan(num_frames=40, end_image="x")
    longer, shorter = (branch(old, num_frames=frames) for frames in (60, 30))
    assert (longer.kept, closing_images(longer.plan)) == (old.segments_total, {39: -1})
    assert longer.plan.inputs.first(InputRole.END) is None
    assert closing_images(shorter.plan) == {}
    assert "are left out" in shorter.plan.warnings[-1]


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"times": [1, 1.01]}, "the keyframe at 1 s and the keyframe at 1.01 s fall on one frame"),
        ({"times": [5], "end_image": "x"}, "fall on one frame"),
        ({"times": [0], "start": "image"}, "`input_reference` and the keyframe at 0 s"),
        ({"times": [5.1]}, "past the video's end, at 5 s"),
        ({"times": [1e308]}, "past the video's end"),
        ({"times": [-1]}, "Entry 1 is not"),
        ({"times": [1] * 501}, "at most 500"),
        ({"times": [1], "model": "wan2.2-5b"}, "cannot take `keyframes`.*: demo, ltx"),
    ],
)
def test_keyframes_that_cannot_be_shown_are_refused(fields, cause):
    with pytest.raises(InvalidRequest, match=cause):
        plan(**fields)
