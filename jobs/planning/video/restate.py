"""Turns a plan back into the fields of a request: for a manifest, for a redo, and to compare takes."""

from collections.abc import Callable
from typing import Any

from jobs.catalog.entries import Model
from jobs.catalog.traits import TRAITS
from jobs.planning.fields import Shape
from jobs.planning.film.rates import as_number
from jobs.planning.inputs import InputRole
from jobs.planning.kind import Plan
from jobs.planning.needs import waiting_again
from jobs.planning.request import VIDEO_FIELDS
from jobs.planning.still import StillPlan, StillRequest
from jobs.planning.video.keyframes import joints_for_keyframes
from jobs.planning.video.plan import Sampling, VideoPlan, real_changes

Fields = dict[str, Any]

# These are the request's fields that a plan holds under the same name, and that a catalog entry may fill in.
SETTINGS = [name for name in VIDEO_FIELDS if name in Sampling.model_fields and name not in ("width", "height", "lora")]


def content_of(plan: VideoPlan, name_input: Callable[[int], str]) -> Fields:
    """What the video shows. `name_input` gives the reference for an input, from its place in the plan's inputs."""
    fields: Fields = {"prompt": plan.prompts[0][1], "seed": plan.seeds[0][1], "size": f"{plan.width}x{plan.height}"}
    if changes := real_changes(plan.prompts)[1:]:
        fields["timeline"] = [{"at": plan.start_of(index) / plan.fps, "prompt": text} for index, text in changes]
    for part, entry in enumerate(plan.inputs.root):
        field, reference = VIDEO_FIELDS[entry.role], name_input(part)
        if field.shape == Shape.TIMED_INPUTS:
            fields.setdefault(field.name, []).append({"at": (entry.frame or 0) / plan.fps, "image": reference})
        elif field.is_list:
            fields.setdefault(field.name, []).append(reference)
        else:
            fields[field.name] = reference
    return fields


def settings_of(plan: VideoPlan) -> Fields:
    """The settings that took effect, without those that a request for this plan would have to leave out."""
    capabilities, sampling = TRAITS[plan.family].capabilities, plan.sampling
    settings = sampling.model_dump(include=set(SETTINGS), mode="json")
    settings["loras"] = [lora.model_dump() for lora in sampling.all_loras] or None
    left_out = {name for name in SETTINGS if VIDEO_FIELDS[name].needs not in (None, *capabilities)}
    if sampling.guidance_scale <= 1:
        left_out |= {"negative_prompt", "guidance_scale_2"}
    if plan.inputs.first(InputRole.AUDIO):
        left_out.add("generate_sound")
    if later := plan.successor_sampling:
        # Each of the two models has used its own value, and one value in a request would hold for both.
        left_out |= {name for name in SETTINGS if getattr(later, name) != getattr(sampling, name)}
    return {name: value for name, value in settings.items() if name not in left_out and value is not None}


def chosen_settings(plan: VideoPlan, model: Model | None) -> Fields:
    """The settings that differ from the model's own, and so should outlast a change of model."""
    own = {"color_anchor": False, "generate_sound": True} | (model.model_dump(include=set(SETTINGS)) if model else {})
    chosen = {name: value for name, value in settings_of(plan).items() if value != own.get(name)}
    if (second := plan.sampling.guidance_scale_2) is not None:
        implied = chosen.get("guidance_scale") or own.get("guidance_scale_2") or own.get("guidance_scale")
        chosen.pop("guidance_scale_2", None)
        if second != implied and "guidance_scale_2" in settings_of(plan):
            chosen["guidance_scale_2"] = second
    return chosen


def request_of(plan: VideoPlan, name_input: Callable[[int], str], model: Model | None) -> Fields:
    """The fields that make this again, without its length and without the settings that are the model's own."""
    fields = content_of(plan, name_input) | chosen_settings(plan, model) | {"model": plan.model}
    if isinstance(plan, StillPlan):
        return {name: value for name, value in fields.items() if name in StillRequest.model_fields}
    return fields


def seed_changes(plan: VideoPlan) -> list[Fields]:
    return [{"at": plan.start_of(index) / plan.fps, "seed": seed} for index, seed in real_changes(plan.seeds)[1:]]


def beyond_a_request(plan: VideoPlan) -> list[str]:
    """Names what branches have put into the plan that no request for a new job can ask for."""
    lost = [f"the change to seed {change['seed']} at {change['at']:g} s" for change in seed_changes(plan)]
    if plan.origin and plan.joints:
        fresh = plan.model_copy(update={"joints": joints_for_keyframes(plan)})
        if any(fresh.start_of(index) != start for index, start in plan.joints if start < plan.num_frames):
            lost.append("the seam where it was extended")
    return lost


def comparable(plan: Plan) -> Fields:
    """Everything that shapes the video, with each input named by its content."""
    if not isinstance(plan, VideoPlan):
        shape = {"size": f"{plan.width}x{plan.height}", "fps": as_number(plan.fps), "num_frames": plan.num_frames}
        own = plan.described()[plan.KIND.name]
        return shape | {name: own[name] for name in own if name not in ("rate", "asked_size", "asked_fps")}
    inputs = plan.all_inputs
    content = content_of(plan, lambda part: inputs[part].identity)
    length = {"model": plan.model, "num_frames": plan.num_frames, "seed_changes": seed_changes(plan)}
    return content | length | settings_of(plan)


def comparable_in_chain(plan: VideoPlan) -> Fields:
    """Names the shots and the stills that the take needs, and not the takes that filled them at the time."""
    return comparable(waiting_again(plan))
