"""Turns a request and its model's catalog entry into a plan. Everything that can be refused is refused here."""

import math
import operator
import re
from collections.abc import Iterable
from typing import TypeVar

from jobs.catalog.entries import Catalog, Model
from jobs.catalog.traits import Capability
from jobs.errors import InvalidRequest
from jobs.planning.inputs import Input, InputRole, Inputs, JobInput, Media
from jobs.planning.request import LoraChoice, TimelineEntry, VideoRequest
from jobs.planning.video.checks import check_capabilities, check_inputs, check_start
from jobs.planning.video.keyframes import joints_for_keyframes, place_keyframes
from jobs.planning.video.plan import Changes, Sampling, VideoPlan, format_seconds, round_up
from jobs.stored import StoredObject

P = TypeVar("P", bound=VideoPlan)

MIN_SIDE = 16
# A seed that we draw has this many bits, so that JavaScript and spreadsheets keep it exactly.
SEED_BITS = 32
NO_INPUTS = Inputs()
_SETTINGS = set(Sampling.model_fields) - {"lora", "loras"}


def make_plan(
    request: VideoRequest,
    model: Model,
    inputs: Inputs = NO_INPUTS,
    *,
    max_seconds: float,
    drawn_seed: int,
    catalog: Catalog | None = None,
) -> VideoPlan:
    """With a `catalog`, the refusal of a field names the models that can take it."""
    check_capabilities(request, model, catalog or {})
    check_inputs(request, inputs)
    source = _media(inputs, InputRole.SOURCE)
    # Where the request leaves them out, the video takes its shape and its frame rate from this input.
    shaping = (
        source or _media(inputs, InputRole.START) or _media(inputs, InputRole.KEYFRAME) or _media(inputs, InputRole.END)
    )
    width, height = size_of(request, model, shaping)
    fps = _fps(request, model, shaping)
    num_frames = _length(request, model, inputs, fps, max_seconds)
    rendered = {"width": round_up(width, model.grid), "height": round_up(height, model.grid), "fps": fps}
    sampling, *later = (
        sampling_of(request, each, loras_of(request, model), **rendered) for each in model.with_successor
    )
    plan = VideoPlan(
        model=model.id,
        family=model.family,
        width=width,
        height=height,
        num_frames=num_frames,
        segment_frames=model.segment_frames,
        min_segment_frames=model.min_segment_frames,
        frame_grid=model.frame_grid,
        overlap=model.overlap,
        prompts=((0, request.prompt),),
        seeds=((0, drawn_seed if request.seed in (None, -1) else request.seed),),
        sampling=sampling,
        successor_sampling=next(iter(later), None),
        inputs=inputs,
        max_gpu_seconds=request.max_gpu_seconds,
    )
    check_source_lasts(plan, "seconds" if request.num_frames is None else "num_frames")
    if request.keyframes or request.end_image:
        plan = plan.model_copy(update={"inputs": place_keyframes(plan, request)})
        plan = plan.model_copy(update={"joints": joints_for_keyframes(plan)})
    check_start(model, plan.inputs)
    if request.timeline:
        plan = plan.model_copy(update={"prompts": place_prompts(plan, request.timeline, {0: request.prompt})})
    return with_warnings(plan, model)


def trial_plan(model: Model, prompt: str, *, segments: int, from_image: bool) -> VideoPlan:
    """Plans whole segments of the entry's own size, for a trial in which the caller makes any start image itself."""
    image = Input(item=StoredObject("", 0, ""), media=Media(type="image", width=1, height=1))
    inputs = Inputs((JobInput(role=InputRole.START, input=image),) if from_image else ())
    frames = segments * (model.segment_frames - model.overlap) + model.overlap
    request = VideoRequest(prompt=prompt, size=model.size, num_frames=frames)
    return make_plan(request, model, inputs, max_seconds=3600, drawn_seed=0)


def _length(request: VideoRequest, model: Model, inputs: Inputs, fps: int, max_seconds: float) -> int:
    if request.seconds is not None or request.num_frames is not None:
        return count_frames(request.seconds, request.num_frames, fps, max_seconds)
    for role, what in ((InputRole.SOURCE, "source"), (InputRole.AUDIO, "sound")):
        if (media := _media(inputs, role)) is None:
            continue
        if media.seconds > max_seconds:
            limit = (
                f"The {what} lasts {format_seconds(media.seconds)} s, and the limit is {format_seconds(max_seconds)}."
            )
            raise InvalidRequest(role.value, f"{limit} Give `seconds` to take only its beginning.")
        return max(1, round(fps * media.seconds))
    return max(1, round(fps * min(model.seconds, max_seconds)))


def count_frames(seconds: float | None, num_frames: int | None, fps: int, max_seconds: float) -> int:
    if num_frames is not None:
        if seconds is not None:
            raise InvalidRequest("num_frames", "Give either `seconds` or `num_frames`, not both.")
        if num_frames > (most := round(max_seconds * fps)):
            raise InvalidRequest("num_frames", f"`num_frames` must be from 1 to {most} at {fps} fps.")
        return num_frames
    if seconds is None or seconds > max_seconds or round(seconds * fps) < 1:
        allowed = f"from {format_seconds(1 / fps)} (one frame) to {format_seconds(max_seconds)}"
        raise InvalidRequest("seconds", f"`seconds` must be {allowed}.")
    return round(seconds * fps)


def check_source_lasts(plan: VideoPlan, param: str) -> None:
    source = plan.inputs.first(InputRole.SOURCE)
    if source and plan.num_frames > source.media.seconds * plan.fps + 1:
        length = format_seconds(source.media.seconds)
        raise InvalidRequest(param, f"`{param}` must not go past the end of `video_reference`, at {length} s.")


def place_prompts(plan: VideoPlan, timeline: Iterable[TimelineEntry], fixed: dict[int, str]) -> Changes[str]:
    """Moves each change of prompt to the nearest start of a segment.

    `fixed` holds the request's own `prompt`, under the index of the segment where it takes effect.
    """
    placed = {index: ("`prompt`", prompt) for index, prompt in fixed.items()}
    for number, entry in enumerate(timeline, start=1):
        label = f"the entry at {entry.at:g} s"
        if entry.at * plan.fps >= plan.num_frames:
            end = format_seconds(plan.seconds)
            message = f"`timeline`: {label} is past the end. Its time must be less than {end}."
            raise InvalidRequest("timeline", message, entry=number)
        other_label, other_prompt = placed.setdefault(plan.nearest_start(entry.at), (label, entry.prompt))
        if other_prompt != entry.prompt:
            step = format_seconds((plan.segment_frames - plan.overlap) / plan.fps)
            raise InvalidRequest(
                "timeline",
                f"`timeline`: {other_label} and {label} fall in one segment, which takes one prompt. "
                f"With model {plan.model} the prompt can change every {step} s.",
                entry=number,
            )
    return tuple((index, prompt) for index, (_, prompt) in sorted(placed.items()))


def with_warnings(plan: P, model: Model) -> P:
    warnings = []
    if model.trained_sizes and f"{plan.sampling.width}x{plan.sampling.height}" not in model.trained_sizes:
        sizes = " and ".join(model.trained_sizes)
        warnings.append(f"Model {model.id} was trained for {sizes}; {plan.width}x{plan.height} may look worse.")
    if any(_estimate_tokens(prompt) > model.max_prompt_tokens for _, prompt in plan.prompts):
        warnings.append(
            f"Model {model.id} reads {model.max_prompt_tokens} tokens of a prompt; this one may be cut short."
        )
    if (sound := _media(plan.inputs, InputRole.AUDIO)) and plan.num_frames > sound.seconds * plan.fps + 1:
        warnings.append(f"The sound ends at {format_seconds(sound.seconds)} s, and the rest of the video is silent.")
    if any(each.step_cache for each in model.with_successor):
        warnings.append(f"Model {model.id} uses a step cache, which is faster and changes the picture.")
    return plan.model_copy(update={"warnings": tuple(warnings)})


def _media(inputs: Inputs, role: InputRole) -> Media | None:
    given = inputs.first(role)
    # A still that will be made for this very job has no size yet.
    return given.media if given and (given.media.width or given.media.type != "image") else None


def sampling_of(request: VideoRequest, model: Model, loras: list[LoraChoice], **common: int) -> Sampling:
    """A setting is the request's if the request gives it, and otherwise the catalog entry's. A few need more work."""
    given = request.model_dump(include=_SETTINGS, exclude_none=True)
    settings = model.model_dump(include=_SETTINGS) | given | common
    guidance = settings["guidance_scale"]
    for field in ("negative_prompt", "guidance_scale_2"):
        if guidance <= 1 and getattr(request, field) not in (None, "", guidance):
            message = f"`{field}` has no effect unless `guidance_scale` is above 1. Leave it out."
            raise InvalidRequest(field, message, "unsupported_field")
    # A request's one guidance scale holds for both experts.
    second_guidance = given.get("guidance_scale_2", given.get("guidance_scale", model.guidance_scale_2 or guidance))
    makes_sound = model.can(Capability.SOUND) and not request.audio_reference
    settings |= {
        "guidance_scale_2": second_guidance if model.can(Capability.GUIDANCE_SCALE_2) else None,
        "strength": settings["strength"] if request.video_reference and model.can(Capability.STRENGTH) else None,
        "lora": loras[0] if len(loras) == 1 else None,
        "loras": loras if len(loras) > 1 else (),
        "generate_sound": makes_sound and request.generate_sound is not False,
    }
    return Sampling(**settings)


def loras_of(request: VideoRequest, model: Model) -> list[LoraChoice]:
    if request.lora and request.loras:
        raise InvalidRequest("loras", "Give either `lora` or `loras`, not both.")
    if request.lora:
        return [_lora("lora", request.lora, model)]
    names = [choice.name for choice in request.loras]
    for name in (name for name in names if names.count(name) > 1):
        raise InvalidRequest("loras", f"`loras` names {name!r} twice. Name it once, with the scale that you want.")
    return [_lora("loras", choice, model) for choice in request.loras]


def _lora(field: str, choice: LoraChoice, model: Model) -> LoraChoice:
    if choice.name not in model.loras:
        known = f"must be one of: {', '.join(model.loras)}" if model.loras else "must be left out: the catalog has none"
        raise InvalidRequest(field, f"For model {model.id}, `{field}` {known}. Got {choice.name!r}.", "lora_not_found")
    return LoraChoice(name=choice.name, scale=model.loras[choice.name].scale if choice.scale is None else choice.scale)


def size_of(request: VideoRequest, model: Model, shaping: Media | None) -> tuple[int, int]:
    if request.width is None and request.height is None:
        if shaping and request.size is None:
            return _size_like(shaping, model)
        width, height = sides_of(request.size or model.size)
        params = ("size", "size")
    elif request.size is not None:
        raise InvalidRequest("size", "Give either `size`, or `width` and `height`, not both.")
    elif request.width is None or request.height is None:
        missing = "width" if request.width is None else "height"
        raise InvalidRequest(missing, f"`{missing}` is missing: give `width` and `height` together.", "missing_field")
    else:
        width, height = request.width, request.height
        params = ("width", "height")
    for param, side in zip(params, (width, height), strict=True):
        if side % 2 or not MIN_SIDE <= side <= model.max_side:
            allowed = f"an even number of pixels from {MIN_SIDE} to {model.max_side}"
            raise InvalidRequest(param, f"`{param}`: for model {model.id}, each side must be {allowed}.")
    return width, height


def _size_like(media: Media, model: Model) -> tuple[int, int]:
    """A size on the model's grid that has the input's shape, and as many pixels as the model's own size."""
    aspect = media.width / media.height
    for width, height in map(sides_of, (model.size, *model.trained_sizes)):
        if abs(math.log(width / height / aspect)) < 0.05:
            return width, height
    area = math.prod(sides_of(model.size))
    low, high = round_up(MIN_SIDE, model.grid), model.max_side // model.grid * model.grid
    width, height = (round(math.sqrt(area * ratio) / model.grid) * model.grid for ratio in (aspect, 1 / aspect))
    return max(low, min(width, high)), max(low, min(height, high))


def own_size_for(shape: str, model: Model) -> str:
    """Returns the model's own size that is nearest to a film's shape, so that the film's size costs no GPU time."""
    aspect = operator.truediv(*sides_of(shape))
    if model.trained_sizes:
        sizes = (model.size, *model.trained_sizes)
        return min(sizes, key=lambda size: round(abs(math.log(operator.truediv(*sides_of(size)) / aspect)), 6))
    # The model takes any shape. Only the short side lies on its grid, so that the long one can match the film exactly.
    ratio = max(aspect, 1 / aspect)
    short = max(1, round(math.sqrt(math.prod(sides_of(model.size)) / ratio) / model.grid)) * model.grid
    sides = [min(max(MIN_SIDE, 2 * round(side / 2)), model.max_side) for side in (short * ratio, short)]
    return "x".join(map(str, sides if aspect >= 1 else sides[::-1]))


def sides_of(size: str) -> tuple[int, int]:
    width, height = map(int, re.findall(r"\d+", size))
    return width, height


def _fps(request: VideoRequest, model: Model, shaping: Media | None) -> int:
    low, high = model.fps_range or (model.fps, model.fps)
    if request.fps is not None and not low <= request.fps <= high:
        allowed = str(low) if low == high else f"from {low} to {high}"
        raise InvalidRequest("fps", f"`fps` must be {allowed} for model {model.id}.")
    return request.fps or (round(shaping.fps) if shaping and low <= round(shaping.fps) <= high else model.fps)


def _estimate_tokens(text: str) -> int:
    """The API has no tokenizer, so it counts one token for up to seven Latin letters, or for any other character."""
    return len(re.findall(r"[A-Za-z]{1,7}|\S", text)) + 1
