"""Plans a branch: a new job that keeps an old one's first segments. This is retry, redo, extend and remix."""

from dataclasses import dataclass
from typing import TypeVar

from jobs.catalog.entries import Model
from jobs.catalog.traits import TRAITS
from jobs.errors import InvalidRequest
from jobs.planning.kind import Origin
from jobs.planning.request import BranchRequest
from jobs.planning.still import StillPlan, still_again
from jobs.planning.video.keyframes import keyframes_after_resize
from jobs.planning.video.plan import Changes, VideoPlan, format_seconds, real_changes, value_at
from jobs.planning.video.planner import check_source_lasts, count_frames, place_prompts, with_warnings

T = TypeVar("T")


@dataclass(frozen=True)
class Branch:
    plan: VideoPlan
    # How many of the old job's segments the new one starts with.
    kept: int


def plan_branch(
    request: BranchRequest,
    old: VideoPlan,
    old_id: str,
    segments_done: int,
    model: Model,
    *,
    max_seconds: float,
    drawn_seed: int,
) -> Branch:
    if isinstance(old, StillPlan):
        return Branch(with_warnings(still_again(request, old, old_id, drawn_seed), model), 0)
    num_frames = old.num_frames
    if request.seconds is not None or request.num_frames is not None:
        num_frames = count_frames(request.seconds, request.num_frames, old.fps, max_seconds)
    fork = _fork(request, old, segments_done, num_frames)
    joints = {index: start for index, start in old.joints if start <= old.num_frames}
    if fork == old.segments_total and num_frames > old.num_frames and TRAITS[old.family].carries_frames:
        # A trimmed segment carries the last frames that it kept, so the next segment can start right after them.
        joints[fork] = old.num_frames
    inputs = keyframes_after_resize(old.inputs, num_frames)
    plan = old.model_copy(update={"num_frames": num_frames, "joints": tuple(joints.items()), "inputs": inputs})
    check_source_lasts(plan, "seconds" if request.num_frames is None else "num_frames")
    fork = min(fork, plan.segments_total)
    kept = fork if not fork or plan.start_of(fork) == old.start_of(fork) else fork - 1
    seed = drawn_seed if request.seed == -1 else request.seed
    if num_frames < old.num_frames and kept < fork:
        fork = kept  # A last segment that is cut shorter comes out differently, so it is rendered again.
    elif fork == plan.segments_total:
        _check_nothing_changes(request, plan, seed, grown=num_frames > old.num_frames)
    seeds = old.seeds if seed is None else _before((*_before(old.seeds, fork), (fork, seed)), plan.segments_total)
    changes = {
        "prompts": real_changes(_prompts(request, plan, fork, old.start_of(fork))),
        "seeds": real_changes(seeds),
        "origin": Origin(job_id=old_id, segment=fork),
        "max_gpu_seconds": request.max_gpu_seconds or old.max_gpu_seconds,
    }
    plan = with_warnings(plan.model_copy(update=changes), model)
    if request.from_seconds is not None and old.start_of(fork) > request.from_seconds * old.fps + 1:
        earlier, later = (format_seconds(old.start_of(index) / old.fps) for index in (fork - 1, fork))
        moved = f"`from_seconds` moved on to {later}, where a segment starts. To redo more, give {earlier}."
        plan = plan.model_copy(update={"warnings": (*plan.warnings, moved)})
    if len(inputs.root) < len(old.inputs.root):
        dropped = "The images that the old video was to show after the new one's end are left out."
        plan = plan.model_copy(update={"warnings": (*plan.warnings, dropped)})
    return Branch(plan, kept)


def _check_nothing_changes(request: BranchRequest, plan: VideoPlan, seed: int | None, *, grown: bool) -> None:
    """Refuses a new prompt or seed in a branch that has no segment after the fork for it to take effect in."""
    if request.prompt in (None, plan.prompts[-1][1]) and seed in (None, plan.seeds[-1][1]) and not request.timeline:
        return
    if grown:
        longer = plan.model_copy(update={"num_frames": plan.num_frames + plan.segment_frames})
        least = format_seconds(longer.start_of(plan.segments_total) / plan.fps)
        message = f"Model {plan.model} takes a new prompt or seed only at {least} s. Make the video longer than that."
        raise InvalidRequest("seconds", message)
    message = "Nothing is left to render anew. Give `from_seconds` to redo a part, or more `seconds` to extend."
    raise InvalidRequest("from_seconds", message, "missing_field")


def _fork(request: BranchRequest, old: VideoPlan, segments_done: int, num_frames: int) -> int:
    """Returns the first segment in which the new job may differ from the old one."""
    if request.from_seconds is None:
        return segments_done
    frame = request.from_seconds * old.fps
    if frame >= num_frames:
        end = format_seconds(num_frames / old.fps)
        raise InvalidRequest("from_seconds", f"`from_seconds` must be less than the new video's length, {end} s.")
    if frame < old.num_frames + 0.5:
        # A time before the video's end asks for a redo, even if that end is the nearest boundary of a segment.
        fork = old.segments_total if round(frame) == old.num_frames < num_frames else old.nearest_start(frame / old.fps)
        if fork <= segments_done:
            return fork
    done = format_seconds(old.start_of(segments_done) / old.fps)
    raise InvalidRequest("from_seconds", f"`from_seconds` must be at most {done}, which is what has been rendered.")


def _prompts(request: BranchRequest, plan: VideoPlan, fork: int, frames_kept: int) -> Changes[str]:
    """`prompt` holds from the fork to the next change. The later changes stay, unless `timeline` replaces them."""
    # A change at the old end belongs to the new part, even if the segment that holds that end is rendered again.
    end, start = frames_kept / plan.fps, plan.start_of(fork) / plan.fps
    timeline = [
        entry.model_copy(update={"at": start}) if end <= entry.at < start else entry for entry in request.timeline or []
    ]
    given = dict(place_prompts(plan, timeline, {fork: request.prompt} if request.prompt else {}))
    for index, prompt in given.items():
        if index < fork and prompt != value_at(plan.prompts, index):
            at = format_seconds(plan.start_of(fork) / plan.fps)
            message = f"`timeline` would change the part that is kept, before {at} s. Give an earlier `from_seconds`."
            raise InvalidRequest("timeline", message)
    prompts = dict(plan.prompts if request.timeline is None else _before(plan.prompts, max(fork, 1)))
    prompts |= {index: prompt for index, prompt in given.items() if index >= fork}
    return _before(tuple(sorted(prompts.items())), plan.segments_total)


def _before(changes: Changes[T], index: int) -> Changes[T]:
    return tuple(change for change in changes if change[0] < index)
