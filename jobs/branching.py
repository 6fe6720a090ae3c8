"""Plans a branch: a new job that keeps an old one's first segments. This is retry, redo, extend and remix."""

from dataclasses import dataclass
from typing import TypeVar

from jobs.catalog import Model
from jobs.errors import InvalidRequest
from jobs.plan import Changes, Origin, Plan, format_seconds, value_at
from jobs.planning import check_source_lasts, count_frames, place_prompts, with_warnings
from jobs.spec import BranchRequest
from jobs.traits import TRAITS

T = TypeVar("T")


@dataclass(frozen=True)
class Branch:
    plan: Plan
    # How many of the old job's segments the new one starts with.
    kept: int


def plan_branch(
    request: BranchRequest,
    old: Plan,
    old_id: str,
    segments_done: int,
    model: Model,
    *,
    max_seconds: float,
    drawn_seed: int,
) -> Branch:
    num_frames = old.num_frames
    if request.seconds is not None or request.num_frames is not None:
        num_frames = count_frames(request.seconds, request.num_frames, old.fps, max_seconds)
    fork = _fork(request, old, segments_done, num_frames)
    joints = tuple(joint for joint in old.joints if joint[1] < old.num_frames)
    if fork == old.segments_total and num_frames > old.num_frames and TRAITS[old.family].carries_frames:
        # The carry of a trimmed segment is the tail of what it kept, so the next can start right there.
        joints = (*joints, (fork, old.num_frames))
    plan = old.model_copy(update={"num_frames": num_frames, "joints": joints})
    check_source_lasts(plan, "seconds" if request.num_frames is None else "num_frames")
    fork = min(fork, plan.segments_total)
    kept = fork if not fork or plan.start_of(fork) == old.start_of(fork) else fork - 1
    if fork == plan.segments_total and (request.prompt or request.timeline or request.seed is not None):
        if kept == fork:
            message = "Nothing is left to render anew. Give `from_seconds` to redo a part, or more `seconds` to extend."
            raise InvalidRequest("from_seconds", message, "missing_field")
        fork = kept
    seed = drawn_seed if request.seed == -1 else request.seed
    changes = {
        "prompts": _prompts(request, plan, fork),
        "seeds": old.seeds if seed is None else (*_before(old.seeds, fork), (fork, seed)),
        "origin": Origin(job_id=old_id, segment=fork),
    }
    return Branch(with_warnings(plan.model_copy(update=changes), model), kept)


def _fork(request: BranchRequest, old: Plan, segments_done: int, num_frames: int) -> int:
    """The first segment that may differ."""
    if request.from_seconds is None:
        return segments_done
    frame = request.from_seconds * old.fps
    if frame >= num_frames:
        end = format_seconds(num_frames / old.fps)
        raise InvalidRequest("from_seconds", f"`from_seconds` must be less than the new video's length, {end} s.")
    if frame < old.num_frames + 0.5:
        # Before the end, it means a redo, even if the end is the nearest boundary.
        fork = old.segments_total if round(frame) == old.num_frames < num_frames else old.nearest_start(frame / old.fps)
        if fork <= segments_done:
            return fork
    done = format_seconds(old.start_of(segments_done) / old.fps)
    raise InvalidRequest("from_seconds", f"`from_seconds` must be at most {done}, which is what has been rendered.")


def _prompts(request: BranchRequest, plan: Plan, fork: int) -> Changes[str]:
    """`prompt` holds from the fork to the next change. The later changes stay, unless `timeline` replaces them."""
    given = dict(place_prompts(plan, request.timeline or [], {fork: request.prompt} if request.prompt else {}))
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
