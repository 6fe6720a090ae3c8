"""Plans new takes for a batch that exists: a redo of its shots, or an update from an edited sheet."""

import json
import secrets
from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field, replace
from typing import Annotated

from pydantic import Field

from jobs.errors import InvalidBatch, InvalidRequest, Problem
from jobs.planning.batch import Fields, over
from jobs.planning.inputs import Input, Need, Role
from jobs.planning.needs import followed_shot, video_of, waiting_again
from jobs.planning.plan import Plan
from jobs.planning.planner import SEED_BITS
from jobs.planning.request import VIDEO_FIELDS, Integer, Request, check_nested, unknown_field
from jobs.planning.restate import chosen_settings, comparable, content_of
from jobs.planning.shots import Expansion, Planned, Planner

# A redo may set these, but they do not outlast an edit of the row, which would otherwise have no effect.
_OF_THE_ROW = {"name", "prompt", "timeline", "seed", "seconds", "num_frames", "metadata", *Role}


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


def plan_redo(
    request: RedoRequest, standing: Sequence[Standing], planner: Planner, storyboard: bool
) -> tuple[list[Outcome], list[str]]:
    """Returns what becomes of every shot, and the warnings."""
    _check_redo(request, len(standing))
    chosen = set(request.shots or range(1, len(standing) + 1))
    outcomes, problems = [], []
    remade: set[int] = set()
    warnings: dict[str, None] = {}
    for position, (shot, old) in enumerate(((each.shot, each.take) for each in standing), start=1):
        outcome = Outcome(shot, old)
        try:
            if old and position in chosen:
                new = _redone(old, request.set, planner, storyboard)
                told = (*_changes_of_composition(old.plan, new.plan), *new.plan.warnings)
                new = replace(new, plan=new.plan.model_copy(update={"warnings": told}))
                finals = over(shot.finals, {name: request.set[name] for name in request.set.keys() - _OF_THE_ROW})
                outcome = Outcome(replace(shot, finals=finals), new, [new.plan], refilled=True)
                warnings |= dict.fromkeys(told)
            elif old and shot.follows in remade:
                outcome = Outcome(shot, old, [taken_again(old.plan)], refilled=True)
            elif position in (request.shots or ()):
                raise InvalidRequest(None, "This shot's takes are all deleted. Submit its row again with --update.")
        except InvalidRequest as error:
            problems.append(Problem(position, None, error.param, str(error)))
        outcomes.append(outcome)
        remade |= {shot.key} if outcome.refilled else set()
    if problems:
        raise InvalidBatch(problems)
    return outcomes, list(warnings)[:20]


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


def _redone(old: Planned, changes: Fields, planner: Planner, storyboard: bool) -> Planned:
    plan = waiting_again(old.plan) if followed_shot(old.plan) else old.plan
    inputs = {f"kept {part}": given for part, given in enumerate(plan.all_inputs)}
    fields = content_of(plan, lambda part: f"kept {part}") | chosen_settings(plan, planner.catalog.get(plan.model))
    fields |= {"model": plan.model, "seconds": (plan.num_frames - storyboard) / plan.fps, "name": old.name}
    fields |= {"priority": old.priority, "webhook_url": old.webhook_url, "metadata": json.loads(old.metadata)}
    if followed_shot(plan) and "input_reference" in changes:
        raise InvalidRequest("input_reference", "This shot continues another, so it takes no `input_reference`.")

    def find(name: str, reference: str) -> Input:
        return inputs.get(reference) or planner.find(name, reference)

    seed = secrets.randbits(SEED_BITS)
    request, new = replace(planner, find=find).plan(over(fields, changes), storyboard=storyboard, seed=seed)
    if "seed" not in changes:
        # A take that was redone from its middle has a second seed, which the new take gets at the same time.
        times = [(plan.start_of(index) / plan.fps, value) for index, value in plan.seeds]
        seeds = {new.nearest_start(at): value for at, value in times if at * new.fps < new.num_frames}
        new = new.model_copy(update={"seeds": tuple(seeds.items())})
    return Planned.of(request, new)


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
    for index, (row, fields, old) in enumerate(zip(rows, row_fields, _match(rows, standing), strict=True)):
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

    def plan(self, changes: Fields, seed: int) -> Plan:
        earlier, storyboard = self.earlier, bool(self.expansion.batch.storyboard)
        start = video_of(earlier.take.plan, Need(shot=earlier.shot.key)) if earlier and earlier.take else None
        return self.expansion.planner.plan(over(self.fields, changes), storyboard=storyboard, seed=seed, start=start)[1]


def _updated(shot: Shot, old: Standing | None, row: Planned, replanner: _Replanner) -> Outcome:
    picked = old.take if old else None
    seed = (picked or row).plan.seeds[0][1]
    relabelled = picked is not None and (picked.name, picked.metadata) != (row.name, row.metadata)
    if not old or not picked or not _is_same(old, row) or old.shot.follows != shot.follows:
        new = replace(row, plan=replanner.plan(shot.finals, seed))
        takes = [new.take(number) for number in range(row.takes)]
        return Outcome(shot, new, takes, refilled=True, outdated=True, relabelled=relabelled)
    kept, added = replace(row, plan=picked.plan), []
    if row.takes > old.shot.takes:
        # The picked take may be any of the earlier ones, so a drawn seed is not counted on from its seed.
        draft = replace(row, plan=replanner.plan({}, secrets.randbits(SEED_BITS)))
        added = [draft.take(number) for number in range(old.shot.takes, row.takes)]
    shot = replace(shot, takes=max(row.takes, old.shot.takes))
    if replanner.earlier and replanner.earlier.refilled:
        return Outcome(shot, kept, [taken_again(picked.plan), *added], refilled=True, relabelled=relabelled)
    return Outcome(shot, kept, added, relabelled=relabelled)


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
