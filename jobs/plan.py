"""Turns a request and its model's catalog entry into a plan. Everything that can be refused is refused here."""

import bisect
import hashlib
import re
from typing import Literal

from pydantic import BaseModel, ConfigDict

from jobs.catalog import Model
from jobs.errors import InvalidRequest
from jobs.spec import VideoRequest

MIN_SIDE = 16


class Frozen(BaseModel):
    model_config = ConfigDict(frozen=True)


class Sampling(Frozen):
    """What all segments of a job pass to the pipeline. The size is on the model's grid."""

    width: int
    height: int
    fps: int
    num_inference_steps: int
    guidance_scale: float
    flow_shift: float | None
    negative_prompt: str
    max_prompt_tokens: int
    options: dict[str, bool | float]


class Segment(Frozen):
    """One call of the pipeline. Of its `render_frames`, the first `overlap` repeat the carry and are dropped,
    the next `frames` go into the video from frame `start` on, and any others are trimmed."""

    index: int
    start: int
    frames: int
    overlap: int
    render_frames: int
    carry_frames: int
    prompt: str
    seed: int
    sampling: Sampling


class Plan(Frozen):
    """Stored with the job. Segments are derived, so the way they are derived is part of the format."""

    format_version: Literal[1] = 1
    model: str
    width: int
    height: int
    num_frames: int
    seed: int
    segment_frames: int
    min_segment_frames: int
    frame_grid: int
    overlap: int
    # (first segment, prompt), in order, from segment 0.
    prompts: tuple[tuple[int, str], ...]
    sampling: Sampling
    warnings: tuple[str, ...] = ()

    @property
    def fps(self) -> int:
        return self.sampling.fps

    @property
    def segments_total(self) -> int:
        return self.segment_at(self.num_frames - 1) + 1

    def segment_at(self, frame: int) -> int:
        return max(0, (frame - self.overlap) // (self.segment_frames - self.overlap))

    def start_of(self, index: int) -> int:
        """The first frame of a segment; past the last segment, the video's length."""
        start = self.overlap + index * (self.segment_frames - self.overlap) if index else 0
        return min(start, self.num_frames)

    def segment(self, index: int) -> Segment:
        start = self.start_of(index)
        frames = self.start_of(index + 1) - start
        overlap = self.overlap if index else 0
        # A short last segment is rendered short: at full length, one more frame could cost ten minutes.
        needed = max(overlap + frames, self.min_segment_frames, self.overlap)
        _, prompt = self.prompts[bisect.bisect_right(self.prompts, index, key=lambda entry: entry[0]) - 1]
        return Segment(
            index=index,
            start=start,
            frames=frames,
            overlap=overlap,
            render_frames=min(_round_up(needed - 1, self.frame_grid) + 1, self.segment_frames),
            carry_frames=self.overlap,
            prompt=prompt,
            # Hashed, since seed + index would give neighbouring seeds the same noise, one segment apart.
            seed=int.from_bytes(hashlib.sha256(f"{self.seed}/{index}".encode()).digest()[:7]),
            sampling=self.sampling,
        )


def make_plan(request: VideoRequest, model: Model, *, max_seconds: float, drawn_seed: int) -> Plan:
    width, height = _size(request, model)
    fps = _fps(request, model)
    if request.flow_shift is not None and model.flow_shift is None:
        raise InvalidRequest("flow_shift", f"Model {model.id} has no `flow_shift`. Leave it out.", "unsupported_field")
    sampling = Sampling(
        width=_round_up(width, model.grid),
        height=_round_up(height, model.grid),
        fps=fps,
        num_inference_steps=request.num_inference_steps or model.num_inference_steps,
        guidance_scale=model.guidance_scale if request.guidance_scale is None else request.guidance_scale,
        flow_shift=request.flow_shift or model.flow_shift,
        negative_prompt=model.negative_prompt if request.negative_prompt is None else request.negative_prompt,
        max_prompt_tokens=model.max_prompt_tokens,
        options=model.options,
    )
    if request.negative_prompt and sampling.guidance_scale <= 1:
        message = "`negative_prompt` has no effect unless `guidance_scale` is above 1. Raise that, or leave it out."
        raise InvalidRequest("negative_prompt", message, "unsupported_field")
    plan = Plan(
        model=model.id,
        width=width,
        height=height,
        num_frames=_num_frames(request, model, fps, max_seconds),
        seed=drawn_seed if request.seed in (None, -1) else request.seed,
        segment_frames=model.segment_frames,
        min_segment_frames=model.min_segment_frames,
        frame_grid=model.frame_grid,
        overlap=model.overlap,
        prompts=((0, request.prompt),),
        sampling=sampling,
    )
    plan = plan.model_copy(update={"prompts": _place_prompts(request, plan)})
    return plan.model_copy(update={"warnings": _warnings(plan, model)})


def format_seconds(seconds: float) -> str:
    return f"{seconds:.3f}".rstrip("0").rstrip(".")


def _round_up(value: int, grid: int) -> int:
    return -(-value // grid) * grid


def _size(request: VideoRequest, model: Model) -> tuple[int, int]:
    if request.width is None and request.height is None:
        width, height = map(int, re.findall(r"\d+", request.size or model.size))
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


def _fps(request: VideoRequest, model: Model) -> int:
    low, high = model.fps_range or (model.fps, model.fps)
    if request.fps is not None and not low <= request.fps <= high:
        allowed = str(low) if low == high else f"from {low} to {high}"
        raise InvalidRequest("fps", f"`fps` must be {allowed} for model {model.id}.")
    return request.fps or model.fps


def _num_frames(request: VideoRequest, model: Model, fps: int, max_seconds: float) -> int:
    if request.num_frames is not None:
        if request.seconds is not None:
            raise InvalidRequest("num_frames", "Give either `seconds` or `num_frames`, not both.")
        if request.num_frames > (most := round(max_seconds * fps)):
            raise InvalidRequest("num_frames", f"`num_frames` must be from 1 to {most} at {fps} fps.")
        return request.num_frames
    seconds = request.seconds or min(model.seconds, max_seconds)
    if seconds > max_seconds or round(seconds * fps) < 1:
        allowed = f"from {format_seconds(1 / fps)} (one frame) to {format_seconds(max_seconds)}"
        raise InvalidRequest("seconds", f"`seconds` must be {allowed}.")
    return round(seconds * fps)


def _place_prompts(request: VideoRequest, plan: Plan) -> tuple[tuple[int, str], ...]:
    """Moves each change of prompt to the nearest start of a segment."""
    placed = {0: ("`prompt`", request.prompt)}
    for entry in request.timeline:
        label = f"the entry at {entry.at:g} s"
        frame = entry.at * plan.fps
        if frame >= plan.num_frames:
            end = format_seconds(plan.num_frames / plan.fps)
            raise InvalidRequest("timeline", f"`timeline`: {label} is past the end. `at` must be less than {end}.")
        index = plan.segment_at(int(frame))
        if index + 1 < plan.segments_total and plan.start_of(index + 1) - frame <= frame - plan.start_of(index):
            index += 1
        other_label, other_prompt = placed.setdefault(index, (label, entry.prompt))
        if other_prompt != entry.prompt:
            first, later = (
                format_seconds(n / plan.fps) for n in (plan.segment_frames, plan.segment_frames - plan.overlap)
            )
            raise InvalidRequest(
                "timeline",
                f"`timeline`: {other_label} and {label} fall in one segment, which takes one prompt. "
                f"With model {plan.model} the prompt can change at {first} s, and every {later} s after that.",
            )
    return tuple((index, prompt) for index, (_, prompt) in sorted(placed.items()))


def _warnings(plan: Plan, model: Model) -> tuple[str, ...]:
    warnings = []
    if model.trained_sizes and f"{plan.sampling.width}x{plan.sampling.height}" not in model.trained_sizes:
        sizes = " and ".join(model.trained_sizes)
        warnings.append(f"Model {model.id} was trained for {sizes}; {plan.width}x{plan.height} may look worse.")
    if any(_estimate_tokens(prompt) > model.max_prompt_tokens for _, prompt in plan.prompts):
        warnings.append(
            f"Model {model.id} reads {model.max_prompt_tokens} tokens of a prompt; this one may be cut short."
        )
    return tuple(warnings)


def _estimate_tokens(text: str) -> int:
    """Without the tokenizer: one for a short Latin word, a piece of a long one, or any other character."""
    return len(re.findall(r"[A-Za-z]{1,7}|\S", text)) + 1
