"""A still: a job that renders one short segment, and keeps its last frame as a PNG."""

from collections.abc import Mapping
from typing import Any, Literal

from pydantic import create_model

from jobs.catalog.entries import Model
from jobs.errors import InvalidRequest
from jobs.planning.inputs import Inputs, Media
from jobs.planning.kind import JobKind, Origin, Stage
from jobs.planning.request import BranchRequest, Request, VideoRequest, parse_as
from jobs.planning.video.checks import check_inputs, check_settings
from jobs.planning.video.plan import VideoPlan, round_up
from jobs.planning.video.planner import loras_of, sampling_of, size_of, with_warnings

_CONTENT = ("prompt", "model", "size", "width", "height", "seed", "reference_images", "num_inference_steps")
_OTHERS = ("lora", "loras", "priority", "metadata", "webhook_url", "user")
_FIELDS: dict[str, Any] = {
    name: (field.annotation, field)
    for name, field in VideoRequest.model_fields.items()
    if name in (*_CONTENT, *_OTHERS)
}
StillRequest = create_model("StillRequest", __base__=Request, **_FIELDS)


class StillPlan(VideoPlan):
    # The GPU worker completes it. So what waits for it is ready before that worker's next job is chosen.
    KIND = JobKind("still", (Stage.RENDER,))

    kind: Literal["still"] = "still"

    @property
    def container(self) -> str:
        return "png"

    @property
    def output(self) -> Media:
        return Media(type="image", width=self.width, height=self.height)

    def time_of(self, frame: int) -> float:
        return 0


def parse_still(fields: Mapping[str, Any]) -> VideoRequest:
    """A still's fields are some of a video's."""
    parse_as(StillRequest, fields)
    return parse_as(VideoRequest, fields)


def plan_still(request: VideoRequest, model: Model, inputs: Inputs, *, drawn_seed: int) -> StillPlan:
    check_settings(request, model)
    check_inputs(request, inputs)
    width, height = size_of(request, model, None)
    rendered = {"width": round_up(width, model.grid), "height": round_up(height, model.grid), "fps": model.fps}
    sampling = sampling_of(request, model, loras_of(request, model), **rendered)
    plan = StillPlan(
        **model.model_dump(include={"family", "segment_frames", "min_segment_frames", "frame_grid", "overlap"}),
        model=model.id,
        width=width,
        height=height,
        num_frames=1,
        prompts=((0, request.prompt),),
        seeds=((0, drawn_seed if request.seed in (None, -1) else request.seed),),
        sampling=sampling.model_copy(update={"generate_sound": False}),
        inputs=inputs,
    )
    return with_warnings(plan, model)


def still_again(request: BranchRequest, old: StillPlan, old_id: str, drawn_seed: int) -> StillPlan:
    """This is the branch of a still, which can keep nothing."""
    for name in (name for name in ("seconds", "num_frames", "from_seconds", "timeline") if getattr(request, name)):
        raise InvalidRequest(name, f"{old_id} is a still, so it takes no `{name}`.", "unsupported_field")
    changes: dict[str, Any] = {"origin": Origin(job_id=old_id, segment=0)}
    changes |= {"prompts": ((0, request.prompt),)} if request.prompt else {}
    changes |= {} if request.seed is None else {"seeds": ((0, drawn_seed if request.seed == -1 else request.seed),)}
    return old.model_copy(update=changes)
