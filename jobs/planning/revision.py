"""Plans new takes for a batch that exists: a redo of its shots, or an update from an edited sheet."""

import json
import secrets
from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Annotated

from pydantic import Field

from jobs.errors import InvalidBatch, InvalidRequest, Problem
from jobs.planning.batch import Fields, over
from jobs.planning.inputs import Input, Need, Role
from jobs.planning.needs import followed_shot, rendered_again, video_of, waiting_again
from jobs.planning.plan import Plan
from jobs.planning.planner import SEED_BITS
from jobs.planning.request import VIDEO_FIELDS, Integer, Request, check_nested, unknown_field
from jobs.planning.restate import chosen_settings, comparable, comparable_in_chain, content_of
from jobs.planning.shots import Expansion, Planned, Planner

# A redo may set these, but they do not outlast an edit of the row, which would otherwise have no effect.
_OF_THE_ROW = {"name", "prompt", "timeline", "seed", "seconds", "num_frames", "metadata", "user", *Role}
# What suits one model ruins another, so a change of model leaves these behind.
_OF_THE_MODEL = {"num_inference_steps", "guidance_scale", "guidance_scale_2", "flow_shift", "boundary_ratio"}
NOTHING_CHANGES = "Some shots have these settings already, so their new takes will be the same as the picked ones."


class RedoRequest(Request):
    set: Fields = Field({}, description="an object with the fields to change")
    shots: Annotated[list[Integer] | None, Field(min_length=1, fail_fast=True)] = Field(
        None, description="a list of the shots' positions, from 1"
    )
    dry_run: bool = Field(False, description="true or false")


@dataclass(frozen=True)
class Shot:
    """A place in a batch, and what a later update must remember of it."""

    # This names the shot for good, while its position may change.
    key: int
    # This is None for a shot that was stored before batches could be updated.
    digest: str | None = None
    takes: int = 1
    # This is the key of the shot that this one continues.
    follows: int | None = None
    # These are the fields that redos have set.
    finals: Fields = field(default_factory=dict)


@dataclass(frozen=True)
class Standing:
    """A shot with the take that fills it, unless that was deleted."""

    shot: Shot
    job_id: str | None
    take: Planned | None
    # The take has not got the video that it continues yet, and will go on from whichever take fills that shot.
    is_waiting: bool = False
    # The take has failed, or was cancelled.
    is_lost: bool = False


@dataclass(frozen=True)
class Outcome:
    """What becomes of a shot. The first of `new_takes` fills it if `refilled`."""

    shot: Shot
    take: Planned | None
    new_takes: Sequence[Plan] = ()
    refilled: bool = False
    # The row has changed, so the shot's unfinished takes are of no use.
    outdated: bool = False
    # The row has another name or other metadata, which its takes get too.
    relabelled: bool = False
    # The take stays, but waits for a shot that gets a new take. Those that continue it cannot keep their videos.
    will_differ: bool = False
    warning: str | None = None


def plan_redo(
    request: RedoRequest, standing: Sequence[Standing], planner: Planner, storyboard: bool
) -> tuple[list[Outcome], list[str]]:
    """Returns what becomes of every shot, and the warnings."""
    _check_redo(request, len(standing))
    chosen = set(request.shots or range(1, len(standing) + 1))
    outcomes, problems = [], []
    remade: set[int] = set()
    warnings: dict[str, None] = {}
    for position, each in enumerate(standing, start=1):
        shot, old = each.shot, each.take
        outcome = Outcome(shot, old)
        try:
            if old and position in chosen:
                new = _redone(old, shot, request.set, planner, storyboard)
                told = (*_changes_of_composition(old.plan, new.plan), *new.plan.warnings)
                new = replace(new, plan=new.plan.model_copy(update={"warnings": told}))
                finals = over(shot.finals, {name: request.set[name] for name in request.set.keys() - _OF_THE_ROW})
                if new.plan.model != old.plan.model:
                    finals = {name: finals[name] for name in finals if name in request.set or name not in _OF_THE_MODEL}
                    finals = over(finals, {"size": f"{new.plan.width}x{new.plan.height}"})
                outcome = Outcome(replace(shot, finals=finals), new, [new.plan], refilled=True)
                warnings |= dict.fromkeys(told)
                if not (each.is_lost or shot.follows) and comparable(new.plan) == comparable(old.plan):
                    warnings[NOTHING_CHANGES] = None
            elif old and shot.follows in remade:
                outcome = _following(outcome, each)
            elif position in (request.shots or ()):
                raise InvalidRequest(None, "This shot's takes are all deleted. Update the batch from its sheet.")
        except InvalidRequest as error:
            problems.append(Problem(position, None, error.param, str(error)))
        outcomes.append(outcome)
        remade |= {shot.key} if outcome.refilled or outcome.will_differ else set()
    if problems:
        raise InvalidBatch(problems)
    return outcomes, list(warnings)[:20]


def _following(kept: Outcome, old: Standing) -> Outcome:
    """Returns what becomes of an unchanged shot when the one that it continues gets a new take."""
    if not old.take or followed_shot(old.take.plan) != old.shot.follows:
        return kept  # The picked take is from before the row continued that shot.
    if old.is_waiting:
        return replace(kept, will_differ=True)
    return replace(kept, new_takes=[taken_again(old.take.plan), *kept.new_takes], refilled=True)


def taken_again(plan: Plan) -> Plan:
    """The same take from the start, going on from whichever take fills the shot before by then."""
    return waiting_again(plan).model_copy(update={"origin": None})


def _check_redo(request: RedoRequest, total: int) -> None:
    for name in request.set.keys() - VIDEO_FIELDS.keys():
        raise InvalidRequest("set", f"`set`: {unknown_field(name, list(VIDEO_FIELDS))}")
    try:
        check_nested(request.set, levels_left=10)
    except ValueError:
        raise InvalidRequest("set", "`set` must be valid text without NUL, and not nested deeply.") from None
    for position in (position for position in request.shots or () if not 1 <= position <= total):
        raise InvalidRequest("shots", f"`shots` must be from 1 to {total}. Got {position}.")


def _redone(old: Planned, shot: Shot, changes: Fields, planner: Planner, storyboard: bool) -> Planned:
    if (plan := rendered_again(old.plan, shot.follows)) is None:
        raise InvalidRequest(None, "The picked take waited for a shot that the row no longer continues. Pick another.")
    inputs = {f"kept {part}": given for part, given in enumerate(plan.all_inputs)}
    fields = content_of(plan, lambda part: f"kept {part}") | chosen_settings(plan, planner.catalog.get(plan.model))
    fields |= {"model": plan.model, "seconds": (plan.num_frames - storyboard) / plan.fps, "name": old.name}
    fields |= {"priority": old.priority, "webhook_url": old.webhook_url, "metadata": json.loads(old.metadata)}
    fields |= {"user": old.user, "max_gpu_seconds": plan.max_gpu_seconds}
    if followed_shot(plan) and "input_reference" in changes:
        raise InvalidRequest("input_reference", "This shot continues another, so it takes no `input_reference`.")

    def find(name: str, reference: str) -> Input:
        return inputs.get(reference) or planner.find(name, reference)

    seed = secrets.randbits(SEED_BITS)
    plan_from = partial(replace(planner, find=find).plan, storyboard=storyboard, seed=seed)
    if changes.get("model") not in (None, plan.model):
        unsized = {name: value for name, value in fields.items() if name != "size"}
        own = plan_from(unsized)[1] if plan.model in planner.catalog else None
        fields = _for_another_model(unsized if own and (own.width, own.height) == (plan.width, plan.height) else fields)
    request, new = plan_from(over(fields, changes))
    if "seed" not in changes:
        # A take that was redone from its middle has a second seed, which the new take gets at the same time.
        times = [(plan.start_of(index) / plan.fps, value) for index, value in plan.seeds]
        seeds = {new.nearest_start(at): value for at, value in times if at * new.fps < new.num_frames}
        new = new.model_copy(update={"seeds": tuple(seeds.items())})
    return Planned.of(request, new)


def _for_another_model(fields: Fields) -> Fields:
    return {name: value for name, value in fields.items() if name not in _OF_THE_MODEL}


def _changes_of_composition(old: Plan, new: Plan) -> list[str]:
    """A seed gives the same noise only in the same shape, and only the same model makes the same of it."""
    changes = {
        "model": old.model != new.model,
        "size": (old.sampling.width, old.sampling.height) != (new.sampling.width, new.sampling.height),
        "frame rate": old.fps != new.fps,
    }
    advice = "A start image or keyframes will still hold it."
    return [
        f"With another {what}, the same seed does not keep the composition. {advice}"
        for what, changed in changes.items()
        if changed
    ]


def plan_update(
    expansion: Expansion, standing: Sequence[Standing], next_key: int, known_problems: Sequence[Problem] = ()
) -> list[Outcome]:
    """Returns what becomes of each row of the new sheet. A shot that is not among them is removed."""
    row_fields: list[Fields] = []
    expansion.fields = row_fields
    rows = expansion.run(known_problems)
    outcomes: list[Outcome] = []
    matched, variants = _match(rows, standing), expansion.batch.variants
    # A value that is added to a sweep gets the seed that its row has drawn.
    seeds = {index // variants: old.take.plan.seeds[0][1] for index, old in enumerate(matched) if old and old.take}
    for index, (row, fields, old) in enumerate(zip(rows, row_fields, matched, strict=True)):
        if row.given_seed is None and index // variants in seeds and "seed" not in expansion.batch.sweep:
            row = replace(row, plan=row.plan.model_copy(update={"seeds": ((0, seeds[index // variants]),)}))
        place = followed_shot(row.plan)
        earlier = outcomes[place - 1] if place else None
        follows = earlier.shot.key if earlier else None
        shot = replace(old.shot if old else Shot(next_key + index), digest=row.digest, takes=row.takes, follows=follows)
        try:
            outcomes.append(_updated(shot, old, row, _Replanner(expansion, fields, earlier)))
        except InvalidRequest as error:
            message = f"With the fields of this shot's last redo ({', '.join(shot.finals)}): {error}"
            raise InvalidBatch(
                [expansion.batch.problem(index // expansion.batch.variants, error.param, message)]
            ) from None
    return outcomes


@dataclass(frozen=True)
class _Replanner:
    """Plans a row again, now that its shot and the shot before it are known."""

    expansion: Expansion
    fields: Fields
    earlier: Outcome | None

    def plan(self, changes: Fields, seed: int, model: str) -> Plan:
        """`model` is the one that the row itself asks for."""
        fields = self.fields if changes.get("model") in (None, model) else _for_another_model(self.fields)
        earlier, storyboard = self.earlier, bool(self.expansion.batch.storyboard)
        start = video_of(earlier.take.plan, Need(shot=earlier.shot.key)) if earlier and earlier.take else None
        return self.expansion.planner.plan(over(fields, changes), storyboard=storyboard, seed=seed, start=start)[1]


def _updated(shot: Shot, old: Standing | None, row: Planned, replanner: _Replanner) -> Outcome:
    picked = old.take if old else None
    seed = (picked or row).plan.seeds[0][1]
    relabelled = picked is not None and (picked.name, picked.metadata) != (row.name, row.metadata)
    warning = None
    if not old or not picked or not _is_same(old, row) or old.shot.follows != shot.follows:
        new = replace(row, plan=replanner.plan(shot.finals, seed, row.plan.model))
        if not old or not picked or comparable_in_chain(new.plan) != comparable_in_chain(picked.plan):
            takes = _picked_seed_first([new.take(number) for number in range(row.takes)], picked)
            return Outcome(shot, new, takes, refilled=True, outdated=True, relabelled=relabelled)
        if any(comparable(row.plan).get(name) != comparable(new.plan).get(name) for name in shot.finals):
            warning = (
                f"A row has changed only in what a redo has set ({', '.join(shot.finals)}), so it does not render."
            )
    if row.plan.max_gpu_seconds != picked.plan.max_gpu_seconds:
        warning = "A changed `max_gpu_seconds` holds only for new takes. The takes that are stored keep their own."
    added = []
    if row.takes > old.shot.takes:
        # The picked take may be any of the earlier ones, so a drawn seed is not counted on from its seed.
        draft = replace(row, plan=replanner.plan({}, secrets.randbits(SEED_BITS), row.plan.model))
        added = [draft.take(number) for number in range(old.shot.takes, row.takes)]
    shot = replace(shot, takes=max(row.takes, old.shot.takes))
    kept = Outcome(shot, replace(row, plan=picked.plan), added, relabelled=relabelled, warning=warning)
    earlier = replanner.earlier
    return _following(kept, old) if earlier and (earlier.refilled or earlier.will_differ) else kept


def _picked_seed_first(takes: list[Plan], picked: Planned | None) -> list[Plan]:
    """A row that gives its seed has the same seeds again. The pick among them holds, unless that seed is the edit."""
    if picked is None or comparable_in_chain(takes[0]) | {"seed": 0} == comparable_in_chain(picked.plan) | {"seed": 0}:
        return takes
    return sorted(takes, key=lambda take: take.seeds[0][1] != picked.plan.seeds[0][1])


def _is_same(old: Standing, row: Planned) -> bool:
    if old.shot.digest is not None or old.take is None:
        return old.shot.digest == row.digest
    drawn = {"seed": None} if row.given_seed is None else {}
    return comparable(old.take.plan) | drawn == comparable(row.plan) | drawn


def _match(rows: Sequence[Planned], standing: Sequence[Standing]) -> list[Standing | None]:
    """Finds each row's shot: by name, or else by content, or else, for a row without a name, by its place."""
    found: list[int | None] = [None] * len(rows)
    free = set(range(len(standing)))

    def match_by(of_row: Callable[[Planned], Hashable], of_shot: Callable[[Standing], Hashable]) -> None:
        candidates: defaultdict[Hashable, deque[int]] = defaultdict(deque)
        for place in sorted(free):
            candidates[of_shot(standing[place])].append(place)
        for index, row in enumerate(rows):
            if found[index] is None and (mark := of_row(row)) is not None and candidates[mark]:
                free.remove(place := candidates[mark].popleft())
                found[index] = place

    def name_of(old: Standing) -> str | None:
        return old.take.name if old.take else None

    match_by(lambda row: (row.name, row.digest) if row.name else None, lambda old: (name_of(old), old.shot.digest))
    match_by(lambda row: row.name, name_of)
    match_by(lambda row: row.digest, lambda old: old.shot.digest)
    match_by(
        lambda row: row.plan.prompts, lambda old: old.take.plan.prompts if old.take and not old.shot.digest else None
    )
    for index, row in enumerate(rows):
        above = found[index - 1] if index else -1
        unmatched = found[index] is None and not row.name
        if unmatched and above is not None and above + 1 in free and not name_of(standing[above + 1]):
            free.remove(above + 1)
            found[index] = above + 1
    return [None if place is None else standing[place] for place in found]
