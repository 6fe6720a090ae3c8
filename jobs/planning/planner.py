"""Turns a request and its model's catalog entry into a plan. Everything that can be refused is refused here."""

import math
import re
from collections.abc import Iterable

from jobs.catalog.entries import Model
from jobs.errors import InvalidRequest
from jobs.planning.inputs import Inputs, Media
from jobs.planning.plan import Changes, Plan, Sampling, format_seconds, round_up
from jobs.planning.request import LoraChoice, TimelineEntry, VideoRequest

MIN_SIDE = 16
# Of a seed that is drawn: what JavaScript and spreadsheets keep exactly.
SEED_BITS = 32
NO_INPUTS = Inputs()


def make_plan(
    request: VideoRequest, model: Model, inputs: Inputs = NO_INPUTS, *, max_seconds: float, drawn_seed: int
) -> Plan:
    _check_capabilities(request, model)
    _check_inputs(request, model, inputs)
    shaping = inputs.source or inputs.start
    source = inputs.source.media if inputs.source else None
    width, height = _size(request, model, shaping.media if shaping else None)
    fps = _fps(request, model, shaping.media if shaping else None)
    if request.seconds is not None or request.num_frames is not None:
        num_frames = count_frames(request.seconds, request.num_frames, fps, max_seconds)
    elif source and source.seconds > max_seconds:
        limit = f"The source lasts {format_seconds(source.seconds)} s, and the limit is {format_seconds(max_seconds)}."
        raise InvalidRequest("video_reference", f"{limit} Give `seconds` to take only its beginning.")
    else:
        num_frames = max(1, round(fps * (source.seconds if source else min(model.seconds, max_seconds))))
    plan = Plan(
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
        sampling=_sampling(request, model, width, height, fps),
        inputs=inputs,
    )
    check_source_lasts(plan, "seconds" if request.num_frames is None else "num_frames")
    if request.timeline:
        plan = plan.model_copy(update={"prompts": place_prompts(plan, request.timeline, {0: request.prompt})})
    return with_warnings(plan, model)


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


def check_source_lasts(plan: Plan, param: str) -> None:
    source = plan.inputs.source
    if source and plan.num_frames > source.media.seconds * plan.fps + 1:
        length = format_seconds(source.media.seconds)
        raise InvalidRequest(param, f"`{param}` must not go past the end of `video_reference`, at {length} s.")


def place_prompts(plan: Plan, timeline: Iterable[TimelineEntry], fixed: dict[int, str]) -> Changes[str]:
    """Moves each change of prompt to the nearest start of a segment. `fixed` is where `prompt` takes effect."""
    placed = {index: ("`prompt`", prompt) for index, prompt in fixed.items()}
    for entry in timeline:
        label = f"the entry at {entry.at:g} s"
        if entry.at * plan.fps >= plan.num_frames:
            end = format_seconds(plan.num_frames / plan.fps)
            raise InvalidRequest("timeline", f"`timeline`: {label} is past the end. `at` must be less than {end}.")
        other_label, other_prompt = placed.setdefault(plan.nearest_start(entry.at), (label, entry.prompt))
        if other_prompt != entry.prompt:
            step = format_seconds((plan.segment_frames - plan.overlap) / plan.fps)
            raise InvalidRequest(
                "timeline",
                f"`timeline`: {other_label} and {label} fall in one segment, which takes one prompt. "
                f"With model {plan.model} the prompt can change every {step} s.",
            )
    return tuple((index, prompt) for index, (_, prompt) in sorted(placed.items()))


def with_warnings(plan: Plan, model: Model) -> Plan:
    warnings = []
    if model.trained_sizes and f"{plan.sampling.width}x{plan.sampling.height}" not in model.trained_sizes:
        sizes = " and ".join(model.trained_sizes)
        warnings.append(f"Model {model.id} was trained for {sizes}; {plan.width}x{plan.height} may look worse.")
    if any(_estimate_tokens(prompt) > model.max_prompt_tokens for _, prompt in plan.prompts):
        warnings.append(
            f"Model {model.id} reads {model.max_prompt_tokens} tokens of a prompt; this one may be cut short."
        )
    if model.step_cache:
        warnings.append(f"Model {model.id} uses a step cache, which is faster and changes the picture.")
    return plan.model_copy(update={"warnings": tuple(warnings)})


def _check_capabilities(request: VideoRequest, model: Model) -> None:
    needs = {
        "video_reference": "video_to_video" if request.video_reference else None,
        "strength": "strength" if request.strength is not None else None,
        "reference_images": "reference_images" if request.reference_images else None,
        "flow_shift": "flow_shift" if request.flow_shift is not None else None,
        "guidance_scale_2": "guidance_scale_2" if request.guidance_scale_2 is not None else None,
        "color_anchor": "color_anchor" if request.color_anchor else None,
    }
    for field, capability in needs.items():
        if capability and capability not in model.capabilities:
            advice = f"Leave it out, or choose a model that GET /v1/models lists with `{capability}`."
            raise InvalidRequest(field, f"Model {model.id} cannot take `{field}`. {advice}", "unsupported_field")
    for field in ("num_inference_steps", "guidance_scale") if model.distilled else ():
        if getattr(request, field) not in (None, own := getattr(model, field)):
            message = f"Model {model.id} is distilled, so `{field}` must be {own:g}. Leave it out."
            raise InvalidRequest(field, message, "unsupported_field")


def _check_inputs(request: VideoRequest, model: Model, inputs: Inputs) -> None:
    if not inputs.start and not model.traits.text_to_video:
        message = f"Model {model.id} needs `input_reference`: an image to start from, or a video to continue."
        raise InvalidRequest("input_reference", message, "missing_field")
    if any(reference.media.type != "image" for reference in inputs.references):
        raise InvalidRequest("reference_images", "`reference_images` must be images, and one is a video.")
    if not inputs.source:
        if request.strength is not None:
            raise InvalidRequest("strength", "`strength` goes only with `video_reference`.", "unsupported_field")
    elif inputs.source.media.type != "video":
        message = "`video_reference` must be a video, and this is an image. To start from it, use `input_reference`."
        raise InvalidRequest("video_reference", message)
    elif inputs.start and inputs.start.media.type != "image":
        raise InvalidRequest("input_reference", "With `video_reference`, `input_reference` must be an image.")
    elif request.color_anchor:
        message = "`color_anchor` does not go with `video_reference`, whose colours may rightly change."
        raise InvalidRequest("color_anchor", message, "unsupported_field")


def _sampling(request: VideoRequest, model: Model, width: int, height: int, fps: int) -> Sampling:
    guidance = model.guidance_scale if request.guidance_scale is None else request.guidance_scale
    for field in ("negative_prompt", "guidance_scale_2"):
        if guidance <= 1 and getattr(request, field) not in (None, "", guidance):
            message = f"`{field}` has no effect unless `guidance_scale` is above 1. Leave it out."
            raise InvalidRequest(field, message, "unsupported_field")
    second_guidance = guidance if request.guidance_scale_2 is None else request.guidance_scale_2
    strength = model.strength if request.strength is None else request.strength
    return Sampling(
        width=round_up(width, model.grid),
        height=round_up(height, model.grid),
        fps=fps,
        num_inference_steps=request.num_inference_steps or model.num_inference_steps,
        guidance_scale=guidance,
        guidance_scale_2=second_guidance if model.traits.two_experts else None,
        flow_shift=request.flow_shift or model.flow_shift,
        negative_prompt=model.negative_prompt if request.negative_prompt is None else request.negative_prompt,
        max_prompt_tokens=model.max_prompt_tokens,
        options=model.options,
        strength=strength if request.video_reference and model.traits.strength else None,
        lora=_lora(request.lora, model) if request.lora else None,
        color_anchor=request.color_anchor,
    )


def _lora(choice: LoraChoice, model: Model) -> LoraChoice:
    if choice.name not in model.loras:
        known = f"must be one of: {', '.join(model.loras)}" if model.loras else "must be left out: the catalog has none"
        raise InvalidRequest("lora", f"For model {model.id}, `lora` {known}. Got {choice.name!r}.", "lora_not_found")
    return LoraChoice(name=choice.name, scale=model.loras[choice.name].scale if choice.scale is None else choice.scale)


def _size(request: VideoRequest, model: Model, shaping: Media | None) -> tuple[int, int]:
    if request.width is None and request.height is None:
        if shaping and request.size is None:
            return _size_like(shaping, model)
        width, height = _sides(request.size or model.size)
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
    """The input's shape at the model's native area, on its grid."""
    aspect = media.width / media.height
    for width, height in map(_sides, (model.size, *model.trained_sizes)):
        if abs(math.log(width / height / aspect)) < 0.05:
            return width, height
    area = math.prod(_sides(model.size))
    low, high = round_up(MIN_SIDE, model.grid), model.max_side // model.grid * model.grid
    width, height = (round(math.sqrt(area * ratio) / model.grid) * model.grid for ratio in (aspect, 1 / aspect))
    return max(low, min(width, high)), max(low, min(height, high))


def _sides(size: str) -> tuple[int, int]:
    width, height = map(int, re.findall(r"\d+", size))
    return width, height


def _fps(request: VideoRequest, model: Model, shaping: Media | None) -> int:
    low, high = model.fps_range or (model.fps, model.fps)
    if request.fps is not None and not low <= request.fps <= high:
        allowed = str(low) if low == high else f"from {low} to {high}"
        raise InvalidRequest("fps", f"`fps` must be {allowed} for model {model.id}.")
    return request.fps or (round(shaping.fps) if shaping and low <= round(shaping.fps) <= high else model.fps)


def _estimate_tokens(text: str) -> int:
    """Without the tokenizer: one for a short Latin word, a piece of a long one, or any other character."""
    return len(re.findall(r"[A-Za-z]{1,7}|\S", text)) + 1
