"""Renders picked takes again: whole, with some fields changed, or as a branch from their middle."""

import json
import secrets
from dataclasses import replace

from jobs.catalog.entries import Model, find_model
from jobs.catalog.traits import Capability
from jobs.errors import InvalidBatch, InvalidRequest, Problem
from jobs.planning.batch.board import BatchSettings
from jobs.planning.batch.cast import Cast
from jobs.planning.batch.changes import Redo, Retake, labels_of
from jobs.planning.batch.films import check_waiting_films
from jobs.planning.batch.request import Fields, over
from jobs.planning.batch.reviser import Reviser
from jobs.planning.batch.rows import Planned, Planner
from jobs.planning.batch.shots import shot_id
from jobs.planning.inputs import InputRole
from jobs.planning.json_text import as_json
from jobs.planning.needs import followed_shot, is_still, rendered_again
from jobs.planning.request import CUT_FIELDS, VIDEO_FIELDS, check_nested, unknown_field
from jobs.planning.still import StillPlan
from jobs.planning.video.branch import plan_branch
from jobs.planning.video.plan import VideoPlan
from jobs.planning.video.planner import SEED_BITS
from jobs.planning.video.restate import comparable, comparable_in_chain, request_of

# A redo may set these, but they do not outlast an edit of the row, which would otherwise have no effect.
_OF_THE_ROW = {
    "name",
    "prompt",
    "timeline",
    "seed",
    "seconds",
    "num_frames",
    "metadata",
    "user",
    "webhook_url",
    *InputRole,
}
# What suits one model ruins another, so a change of model leaves these behind.
_OF_THE_MODEL = {"num_inference_steps", "guidance_scale", "guidance_scale_2", "flow_shift", "boundary_ratio"}
# A shot crops its still, and so hides at most this share of it.
MOST_CHANGE_OF_SHAPE = 0.05
_NOTHING_CHANGES = "Some shots have these settings already, so their new takes will be the same as the picked ones."
_OUT_OF_CHAIN = "The take waited for a shot or a still that the row no longer needs. Pick another."


def plan_redo(reviser: Reviser, request: Redo, planner: Planner) -> None:
    _check_fields(request.set)
    planner = replace(planner, delivery=reviser.settings.delivery)
    chosen, changes, problems = _keys_of(reviser, request.shots or []), request.set, []
    if request.finals:
        finals, drafts = reviser.drafts()
        if finals is None or not (chosen := chosen or set(drafts)):
            raise InvalidRequest("finals", "No shot is a draft beside finals, so `finals` has nothing to render.")
        changes = over(finals, changes)
    changes, named = Cast(reviser.settings.cast).in_fields(changes)
    if named:
        reviser.warn("A redo keeps the take's reference images. To give it another character's, edit the sheet.")
    for key, position in reviser.positions.items():
        try:
            if (basis := reviser.shots[key].basis) and (key in chosen or not (chosen or is_still(key))):
                _redo_shot(reviser, key, basis, changes, planner)
            elif key in chosen:
                raise InvalidRequest(None, "This shot's takes are all deleted. Update the batch from its sheet.")
            else:
                reviser.follow(key)
        except InvalidRequest as error:
            if is_still(key):
                raise
            problems.append(Problem(position, None, error.param, str(error)))
    if problems:
        raise InvalidBatch(problems)
    check_waiting_films(reviser)


def plan_retake(reviser: Reviser, change: Retake, planner: Planner) -> None:
    """With `replace` the branch fills the shot. Without it, it does so only as the retry of the wanted take."""
    key, old_id, request = change.shot, change.take_id, change.request
    if key not in reviser.positions:
        raise InvalidRequest("replace", f"The shot of {old_id} is set aside. Put its row back into the sheet first.")
    shot, old = reviser.shots[key], reviser.read(old_id)
    plan = old.planned.plan.model_copy(update={"max_gpu_seconds": reviser.limit_for(key, old_id)})
    if plan.is_waiting and rendered_again(plan, shot.row.needs) is None:
        raise InvalidRequest(None, _OUT_OF_CHAIN)
    model, seed = find_model(planner.catalog, plan.model), secrets.randbits(SEED_BITS)
    max_seconds = planner.settings.max_seconds
    if request.prompt:
        request = request.model_copy(
            update={"prompt": Cast(reviser.settings.cast).written_out("prompt", request.prompt)}
        )
    branch = plan_branch(request, plan, old_id, old.segments_done, model, max_seconds=max_seconds, drawn_seed=seed)
    labels = labels_of(request)
    labels["metadata"] = as_json(labels.get("metadata", old.planned.metadata))
    new = replace(old.planned, plan=branch.plan, **labels)
    if request.replace:
        # This take is of no use any more, and nor is an earlier branch of it that fills the shot.
        filler = shot.filler or old_id
        origin = reviser.read(filler).planned.plan.origin
        replaced = [old_id, *([filler] if origin and origin.job_id == old_id else [])]
        reviser.interrupt(key, [take_id for take_id in replaced if take_id in shot.unfinished])
    if not reviser.shots[key].is_alive(old_id) and comparable_in_chain(branch.plan) == comparable_in_chain(plan):
        new_id = reviser.add_retry(key, old_id, new, branch.kept)
    else:
        take = reviser.shots[key].takes[old_id]
        new_id = reviser.add_take(key, new, take.quality.finals, is_of_row=False, segments_done=branch.kept)
        reviser.annotate(key, old_id, replace(take, is_of_row=take.is_of_row and shot.statuses[old_id] == "completed"))
    if request.replace or old_id == shot.wanted:
        reviser.pick(key, new_id)
    for later in reviser.positions:
        reviser.follow(later)


def _check_fields(changes: Fields) -> None:
    for name in changes.keys() & CUT_FIELDS.keys():
        raise InvalidRequest("set", f"`{name}` belongs to the cut, and needs no new take. Put it into the sheet.")
    for name in changes.keys() - VIDEO_FIELDS.keys():
        raise InvalidRequest("set", f"`set`: {unknown_field(name, list(VIDEO_FIELDS))}")
    try:
        check_nested(changes, levels_left=10)
    except ValueError:
        raise InvalidRequest(
            "set", "`set` has an invisible character that cannot be stored, or is nested too deeply."
        ) from None


def _keys_of(reviser: Reviser, shots: list[int | str]) -> set[int]:
    key_of: dict[int | str, int] = {position: key for key, position in reviser.positions.items() if position > 0}
    key_of |= {shot_id(reviser.board.batch_id, key): key for key in reviser.positions}
    for shot in (shot for shot in shots if shot not in key_of):
        if isinstance(shot, int):
            raise InvalidRequest("shots", f"`shots` must be from 1 to {len(reviser.in_film)}. Got {shot}.")
        raise InvalidRequest("shots", f"`shots`: {shot} is not in this batch, or its row has left the sheet.")
    return {key_of[shot] for shot in shots}


def _redo_shot(reviser: Reviser, key: int, basis: str, changes: Fields, planner: Planner) -> None:
    shot, old = reviser.shots[key], reviser.read(basis).planned
    if any(not reviser.shots[each].statuses for each in shot.row.needs if each in reviser.shots):
        message = "Its still, or the shot that it continues, has no take left. Update the batch from its sheet first."
        raise InvalidRequest(None, message)
    limited = replace(old, plan=old.plan.model_copy(update={"max_gpu_seconds": reviser.limit_for(key, basis)}))
    new = _redone(limited, shot.row.needs, changes, planner, reviser.settings)
    told = (*_changes_of_composition(old.plan, new.plan), *new.plan.warnings)
    new = replace(new, plan=new.plan.model_copy(update={"warnings": told}))
    finals = over(shot.takes[basis].quality.finals, {name: changes[name] for name in changes.keys() - _OF_THE_ROW})
    if new.plan.model != old.plan.model:
        finals = {name: finals[name] for name in finals if name in changes or name not in _OF_THE_MODEL}
        cast = Cast(reviser.settings.cast).described_in(new.plan.all_prompts)
        if _gains_references(old.plan, planner.catalog[new.plan.model]) and not all(each.images for each in cast):
            reviser.warn("A redo gives a shot no portrait. To have the portraits too, set the model in the sheet.")
        finals = over(finals, {"size": f"{new.plan.width}x{new.plan.height}"})
    reviser.renew(key, basis, new, finals)
    if len(reviser.warnings) < 20:
        reviser.warn(*told)
    if shot.is_alive(basis) and not shot.row.needs and comparable(new.plan) == comparable(old.plan):
        reviser.warn(_NOTHING_CHANGES)


def _redone(old: Planned, needed: set[int], changes: Fields, planner: Planner, settings: BatchSettings) -> Planned:
    if (plan := rendered_again(old.plan, needed)) is None:
        raise InvalidRequest(None, _OUT_OF_CHAIN)
    inputs = {f"kept {part}": given for part, given in enumerate(plan.all_inputs)}
    fields = request_of(plan, lambda part: f"kept {part}", planner.catalog.get(plan.model))
    fields |= {"name": old.name, "priority": old.priority, "webhook_url": old.webhook_url, "user": old.user}
    fields |= {"metadata": json.loads(old.metadata)}
    if followed_shot(plan) and "input_reference" in changes:
        raise InvalidRequest("input_reference", "This shot continues another, so it takes no `input_reference`.")
    seed, planner, storyboard = secrets.randbits(SEED_BITS), planner.knowing(inputs), settings.storyboard
    if isinstance(plan, StillPlan):
        return _redone_still(plan, fields, changes, planner, seed)
    fields |= {"seconds": (plan.num_frames - storyboard) / plan.fps, "max_gpu_seconds": plan.max_gpu_seconds}
    if changes.get("model") not in (None, plan.model):
        fields = for_another_model(fields)
        if plan.model in planner.catalog:
            # A size or a rate that the old model would have had anyway is left to the new one.
            unsized = {name: value for name, value in fields.items() if name not in ("size", "fps")}
            own = planner.plan(unsized, storyboard=storyboard, seed=seed)[1]
            implied = {"size": f"{own.width}x{own.height}", "fps": own.fps}
            fields = {name: value for name, value in fields.items() if name not in implied or value != implied[name]}
        model = find_model(planner.catalog, str(changes["model"]))
        fields, planner = with_pictures_of_cast(fields, plan, model, Cast(settings.cast), planner)
    request, new = planner.plan(over(fields, changes), storyboard=storyboard, seed=seed)
    if "seed" not in changes:
        # A take that was redone from its middle has a second seed, which the new take gets at the same time.
        times = [(plan.start_of(index) / plan.fps, value) for index, value in plan.seeds]
        seeds = {new.nearest_start(at): value for at, value in times if at * new.fps < new.num_frames}
        new = new.model_copy(update={"seeds": tuple(seeds.items())})
    return Planned.of(request, new)


def _redone_still(old: StillPlan, fields: Fields, changes: Fields, planner: Planner, seed: int) -> Planned:
    fields = fields if changes.get("model") in (None, old.model) else for_another_model(fields)
    request, new = planner.plan_still(over(fields, changes), seed=seed)
    if abs(new.width / new.height * old.height / old.width - 1) > MOST_CHANGE_OF_SHAPE:
        message = (
            f"Its shots cannot take a still of {new.width}x{new.height}. Keep the shape of {old.width}x{old.height}."
        )
        raise InvalidRequest("size", message)
    return Planned.of(request, new)


def for_another_model(fields: Fields) -> Fields:
    return {name: value for name, value in fields.items() if name not in _OF_THE_MODEL}


def with_pictures_of_cast(
    fields: Fields, old: VideoPlan, model: Model, cast: Cast, planner: Planner
) -> tuple[Fields, Planner]:
    """A draft's model may take no references, while that of its final does."""
    images = (image for character in cast.described_in(old.all_prompts) for image in character.images)
    pictures = {f"cast {number}": image for number, image in enumerate(images)}
    if not (pictures and _gains_references(old, model)):
        return fields, planner
    return fields | {"reference_images": list(pictures)}, planner.knowing(pictures)


def _gains_references(old: VideoPlan, model: Model) -> bool:
    return model.can(Capability.REFERENCE_IMAGES) and not old.inputs.with_role(InputRole.REFERENCE)


def _changes_of_composition(old: VideoPlan, new: VideoPlan) -> list[str]:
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
