"""Inputs that are the outputs of other jobs."""

from collections.abc import Callable, Collection, Mapping
from typing import Any, TypeVar

from jobs.planning.inputs import PENDING, Input, InputRole, Need
from jobs.planning.kind import Plan
from jobs.planning.video.plan import VideoPlan
from jobs.stored import StoredObject

P = TypeVar("P", bound=Plan)


def output_of(plan: Plan, need: Need | None, item: StoredObject = PENDING) -> Input:
    return Input(item=item, media=plan.output, need=need and need.model_copy(update={"models": tuple(plan.models)}))


def is_still(key: int | None) -> bool:
    """A batch keeps its stills as it does its shots, with takes and picks. Their keys and positions are negative."""
    return key is not None and key < 0


def in_batch(plan: P, batch_id: str) -> P:
    """Names the batch in each need for a shot. A batch has no id yet while it is planned."""
    return _with_needs(plan, lambda given, need: (given.item, {"batch_id": batch_id} if need.shot else {}))


def waiting_again(plan: P, *, same_takes: bool = False) -> P:
    """Returns the plan with its needs for shots unmet, and with all others too if it has only borrowed their outputs.
    With `same_takes` it needs the very jobs that it had, and not those that fill their shots by then."""

    def unmet(given: Input, need: Need) -> tuple[StoredObject, Mapping[str, Any]]:
        item = PENDING if need.shot or plan.KIND.borrows_inputs else given.item
        return item, {"job_id": None} if need.shot and not same_takes else {}

    return _with_needs(plan, unmet)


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


def sources_of(plan: VideoPlan) -> dict[int, str | None]:
    """Maps each shot and each still that the take needs to the take of it that this has got, if it has."""
    return {given.need.shot: given.need.job_id for given in plan.all_inputs if given.need and given.need.shot}


def followed_shot(plan: VideoPlan) -> int | None:
    return next((key for key in sources_of(plan) if not is_still(key)), None)


def stills_of(plan: VideoPlan) -> tuple[int, ...]:
    """Returns the keys of the stills to start from and to end on, with 0 for none, and then of those to refer to."""

    def keys(role: InputRole) -> list[int]:
        needs = (given.need for given in plan.inputs.with_role(role))
        return [need.shot for need in needs if need and need.shot and is_still(need.shot)]

    if not any(map(is_still, sources_of(plan))):
        return ()
    return *(keys(InputRole.START) or [0]), *(keys(InputRole.END) or [0]), *keys(InputRole.REFERENCE)


def rendered_again(plan: VideoPlan, needed: Collection[int]) -> VideoPlan | None:
    """Returns the plan for another render of a take, in a shot that now needs these shots and stills.

    A take from before an update may have needed others, and to wait for those could close a circle. So it keeps what
    it had from them. If it never got that, it cannot be rendered.
    """
    inputs = plan.all_inputs
    for part, given in enumerate(inputs):
        if given.need and given.need.shot and given.need.shot not in needed:
            if given.is_pending:
                return None
            inputs[part] = given.model_copy(update={"need": None})
    return waiting_again(plan.with_inputs(inputs))


def with_followers(shots: Collection[int], follows: dict[int, int]) -> set[int]:
    """Adds the shots that continue these, however indirectly. `follows` must be in the batch's order."""
    found = set(shots)
    for shot, earlier in follows.items():
        if earlier in found:
            found.add(shot)
    return found
