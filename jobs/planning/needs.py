"""Inputs that are the videos of other jobs."""

from collections.abc import Callable, Collection, Mapping
from typing import Any, TypeVar

from jobs.planning.inputs import PENDING, Input, Media, Need
from jobs.planning.kind import Plan
from jobs.planning.video.plan import VideoPlan
from jobs.stored import StoredObject

P = TypeVar("P", bound=Plan)


def video_of(plan: Plan, need: Need | None, item: StoredObject = PENDING) -> Input:
    """Describes the video that a plan gives. That is known before the video exists."""
    media = Media(
        type="video",
        width=plan.width,
        height=plan.height,
        seconds=plan.seconds,
        fps=float(plan.fps),
        last=plan.time_of(plan.num_frames - 1),
        sound=plan.has_sound,
    )
    return Input(item=item, media=media, need=need and need.model_copy(update={"models": tuple(plan.models)}))


def in_batch(plan: P, batch_id: str) -> P:
    """Names the batch in each need for a shot. A batch has no id yet while it is planned."""
    return _with_needs(plan, lambda given, need: (given.item, {"batch_id": batch_id} if need.shot else {}))


def waiting_again(plan: P, *, same_takes: bool = False) -> P:
    """Returns the plan with its needs unmet. With `same_takes` it needs the very jobs that it had, and not those that
    fill their shots by then."""
    return _with_needs(plan, lambda _, need: (PENDING, {"job_id": None} if need.shot and not same_takes else {}))


def _with_needs(plan: P, change: Callable[[Input, Need], tuple[StoredObject, Mapping[str, Any]]]) -> P:
    """`change` gives an input's new object, and the changes to its need."""
    inputs = plan.all_inputs
    if not any(given.need for given in inputs):
        return plan
    for part, given in enumerate(inputs):
        if given.need:
            item, update = change(given, given.need)
            inputs[part] = Input(item=item, media=given.media, need=given.need.model_copy(update=update))
    return plan.with_inputs(inputs)


def followed_shot(plan: VideoPlan) -> int | None:
    return next((given.need.shot for given in plan.all_inputs if given.need), None)


def source_of(plan: VideoPlan) -> str | None:
    """Returns the take that this one went on from, once it has got its video."""
    return next((given.need.job_id for given in plan.all_inputs if given.need and given.need.shot), None)


def rendered_again(plan: VideoPlan, follows: int | None) -> VideoPlan | None:
    """Returns the plan for another render of a take, in a shot that now continues the shot `follows`.

    A take from before an update may have continued another shot, and to wait for that one could close a circle. So it
    keeps the video that it had. If it never got one, it cannot be rendered.
    """
    if followed_shot(plan) in (None, follows):
        return waiting_again(plan) if followed_shot(plan) else plan
    if plan.is_waiting:
        return None
    return plan.with_inputs([given.model_copy(update={"need": None}) for given in plan.all_inputs])


def with_followers(shots: Collection[int], follows: dict[int, int]) -> set[int]:
    """Adds the shots that continue these, however indirectly. `follows` must be in the batch's order."""
    found = set(shots)
    for shot, earlier in follows.items():
        if earlier in found:
            found.add(shot)
    return found
