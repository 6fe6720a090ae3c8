"""Refuses a request whose fields or inputs do not suit its model, or each other."""

from collections import Counter

from jobs.catalog.entries import Catalog, Model
from jobs.catalog.traits import Capability
from jobs.errors import InvalidRequest
from jobs.planning.inputs import InputRole, Inputs, JobInput
from jobs.planning.request import VIDEO_FIELDS, VideoRequest

# A request may set several fields that its model cannot take. The order of the capabilities decides which is named.
_NEEDING_CAPABILITIES = [
    (field, capability) for capability in Capability for field in VIDEO_FIELDS.values() if field.needs == capability
]
_ONE_OF = {"image": "an image", "video": "a video", "audio": "a sound"}


def check_capabilities(request: VideoRequest, model: Model, catalog: Catalog) -> None:
    for field, capability in _NEEDING_CAPABILITIES:
        # Every model can do without a feature, so a switch that is off needs no capability.
        value = getattr(request, field.name)
        if value != field.default and value is not False and not model.can(capability):
            able = ", ".join(other.id for other in catalog.values() if other.can(capability))
            advice = "Leave it out, or choose a model that can"
            message = f"Model {model.id} cannot take `{field.name}`. {advice}{able and ': '}{able}."
            raise InvalidRequest(field.name, message, "unsupported_field")
    check_settings(request, model)


def check_settings(request: VideoRequest, model: Model) -> None:
    if (count := len(request.reference_images)) > model.max_references:
        message = f"Model {model.id} takes at most {model.max_references} `reference_images`, and these are {count}."
        raise InvalidRequest("reference_images", message)
    for each in model.with_successor:
        for name in ("num_inference_steps", "guidance_scale") if each.distilled else ():
            if getattr(request, name) not in (None, own := getattr(each, name)):
                message = f"Model {each.id} is distilled, so `{name}` must be {own:g}. Leave it out."
                raise InvalidRequest(name, message, "unsupported_field")


def check_inputs(request: VideoRequest, inputs: Inputs) -> None:
    left = Counter(entry.role for entry in inputs.root)
    for entry in reversed(inputs.root):
        try:
            _check_media_type(entry)
        except InvalidRequest as error:
            error.entry = left[entry.role] if VIDEO_FIELDS[entry.role].is_list else None
            raise
        left[entry.role] -= 1
    if request.audio_reference and request.generate_sound is not None:
        message = "`generate_sound` does not go with `audio_reference`, whose sound the video gets. Leave it out."
        raise InvalidRequest("generate_sound", message, "unsupported_field")
    start = inputs.first(InputRole.START)
    if not inputs.first(InputRole.SOURCE):
        if request.strength is not None:
            raise InvalidRequest("strength", "`strength` goes only with `video_reference`.", "unsupported_field")
    elif start and start.media.type != "image":
        raise InvalidRequest("input_reference", "With `video_reference`, `input_reference` must be an image.")
    elif request.color_anchor:
        message = "`color_anchor` does not go with `video_reference`, whose colours may rightly change."
        raise InvalidRequest("color_anchor", message, "unsupported_field")


def check_start(model: Model, inputs: Inputs) -> None:
    if inputs.start is None and model.needs_start:
        message = f"Model {model.id} needs `input_reference`: an image to start from, or a video to continue."
        raise InvalidRequest("input_reference", message, "missing_field")


def _check_media_type(entry: JobInput) -> None:
    field, media = VIDEO_FIELDS[entry.role], entry.input.media
    if media.type == "subtitles":
        raise InvalidRequest(field.name, f"The file in `{field.name}` has only subtitles.", "unreadable_input")
    name, wanted, given = field.name, field.only_takes, _ONE_OF[media.type]
    if wanted == "audio":
        if not media.sound:
            raise InvalidRequest(name, f"`{name}` must have sound, and this is {given} without any.")
    elif media.type == "audio":
        message = f"The file in `{name}` has no video track. For the picture to follow it, use `audio_reference`."
        raise InvalidRequest(name, message, "unreadable_input")
    elif wanted is not None and wanted != media.type:
        if field.is_list:
            raise InvalidRequest(name, f"`{name}` must be {wanted}s, and one is {given}.")
        problem = f"`{name}` must be {_ONE_OF[wanted]}, and this is {given}."
        raise InvalidRequest(name, f"{problem} To start from it, use `input_reference`.")
