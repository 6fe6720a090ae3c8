"""A job's resolved settings, and the segments that follow from them. `planner.py` makes a plan from a request."""

import bisect
import hashlib
import itertools
import uuid
from collections.abc import Sequence
from operator import itemgetter
from typing import Any, Literal, Self, TypeVar

from pydantic import model_validator

from jobs.catalog.entries import Options, Sampler
from jobs.planning.inputs import Frozen, Input, InputRole, Inputs
from jobs.planning.kind import JobKind, Origin, Plan, Stage
from jobs.planning.request import LoraChoice

T = TypeVar("T")

# A value that changes over a video, as (first segment, value) pairs in order. The first pair is for segment 0.
Changes = tuple[tuple[int, T], ...]


class Sampling(Frozen):
    """The settings that all segments of a job pass to the pipeline. The size is rounded up to the model's grid.

    The planner fills each setting from the request's field of the same name, or else from the catalog entry's, and
    the job object shows those that a request can set.
    """

    # These must have no default, or `Segment.as_fingerprinted` would leave them out and stored steps would be lost.
    width: int
    height: int
    fps: int
    num_inference_steps: int
    guidance_scale: float
    guidance_scale_2: float | None
    flow_shift: float | None
    negative_prompt: str
    max_prompt_tokens: int
    options: Options
    strength: float | None
    lora: LoraChoice | None
    color_anchor: bool
    # A new setting goes below. It needs a default that renders as before, because stored plans do not have it.
    sampler: Sampler = "unipc"
    boundary_ratio: float | None = None
    # A job's only LoRA is kept in `lora`. If it has several, they are all kept here.
    loras: tuple[LoraChoice, ...] = ()
    generate_sound: bool = False

    @property
    def all_loras(self) -> tuple[LoraChoice, ...]:
        return (self.lora,) if self.lora else self.loras


class Segment(Frozen):
    """One call of the pipeline. Of its `render_frames`, the first `overlap` repeat what came before and are dropped,
    the next `frames` go into the video from frame `start` on, and any others are trimmed."""

    index: int
    start: int
    frames: int
    overlap: int
    render_frames: int
    carry_frames: int
    prompt: str
    seed: int
    # These say whether the job's prompt and seed differ from the previous segment's. Both are true for the first.
    new_prompt: bool
    new_seed: bool
    sampling: Sampling
    ends_on_keyframe: bool = False

    @property
    def last_kept(self) -> int:
        """The last of the rendered frames that goes into the video, counted from 0. A keyframe belongs on it."""
        return self.overlap + self.frames - 1

    def as_fingerprinted(self) -> str:
        """The text that stands for this segment in the fingerprint of its checkpoints.

        Fields that hold their default are left out. So a field that a later release adds changes the fingerprint
        only of the jobs that use it, and the checkpoints of all other jobs survive the upgrade.
        """
        return self.model_dump_json(exclude_defaults=True)


class VideoPlan(Plan):
    """Its segments are not stored, so how they are derived is part of the format."""

    KIND = JobKind("video", (Stage.RENDER, Stage.ASSEMBLE))

    format_version: Literal[3] = 3
    model: str
    family: str
    width: int
    height: int
    num_frames: int
    segment_frames: int
    min_segment_frames: int
    frame_grid: int
    overlap: int
    prompts: Changes[str]
    seeds: Changes[int]
    # These are pairs of (segment, its first frame), in order. There is one after each segment that may be short,
    # because of a keyframe, or because the video once ended there.
    joints: tuple[tuple[int, int], ...] = ()
    sampling: Sampling
    # If the model renders only from text, its successor renders with these settings each segment that has a carry.
    successor_sampling: Sampling | None = None
    inputs: Inputs = Inputs()
    origin: Origin | None = None
    warnings: tuple[str, ...] = ()
    max_gpu_seconds: float | None = None

    @model_validator(mode="before")
    @classmethod
    def _read_other_versions(cls, stored: Any) -> Any:
        if not isinstance(stored, dict):
            return stored
        if stored.get("format_version") == 1:
            stored = _from_format_1(stored)
        if stored.get("format_version") == 2:
            # Format 2 had no keyframes, and is otherwise the same.
            stored = stored | {"format_version": 3}
        return _set_unknown_roles_apart(stored)

    @property
    def fps(self) -> int:
        return self.sampling.fps

    @property
    def continues_a_video(self) -> bool:
        start = self.inputs.first(InputRole.START)
        return start is not None and start.media.type == "video"

    @property
    def makes_sound(self) -> bool:
        """Whether the segments have sound. The sound of a video-to-video job's source is added only at the end."""
        return self.sampling.generate_sound or self.inputs.first(InputRole.AUDIO) is not None

    @property
    def has_sound(self) -> bool:
        source = self.inputs.first(InputRole.SOURCE)
        return self.makes_sound or bool(source and source.media.sound)

    @property
    def rendered_by(self) -> str:
        return self.model

    @property
    def all_prompts(self) -> list[str]:
        return [text for _, text in self.prompts]

    def prompt_of(self, index: int) -> str:
        return value_at(self.prompts, index)

    def described(self) -> dict[str, Any]:
        def timed(name: str, changes: Changes[Any]) -> list[dict[str, Any]]:
            return [{"at": self.start_of(index) / self.fps, name: value} for index, value in changes]

        fields = self.sampling.model_dump() | self.inputs.described(self.fps) | {"loras": self.sampling.all_loras}
        fields |= {"prompt": self.prompts[0][1], "timeline": timed("prompt", real_changes(self.prompts)[1:])}
        fields |= {"seed": self.seeds[-1][1], "seeds": timed("seed", self.seeds)}
        return fields | {"max_gpu_seconds": self.max_gpu_seconds}

    @property
    def all_inputs(self) -> list[Input]:
        return [entry.input for entry in self.inputs.root]

    def with_inputs(self, inputs: Sequence[Input]) -> Self:
        pairs = zip(self.inputs.root, inputs, strict=True)
        return self.model_copy(
            update={"inputs": Inputs(tuple(entry.model_copy(update={"input": new}) for entry, new in pairs))}
        )

    @property
    def segments_total(self) -> int:
        return self.segment_at(self.num_frames - 1) + 1

    @property
    def work_per_frame(self) -> float:
        """Pixels times passes of the transformer. The time that a model takes is roughly in proportion to this."""
        sampling = self.sampling
        return (
            sampling.width * sampling.height * sampling.num_inference_steps * (2 if sampling.guidance_scale > 1 else 1)
        )

    @property
    def work(self) -> float:
        return self.work_per_frame * self.frames_to_render(0)

    def frames_to_render(self, first: int) -> int:
        """How many frames the pipeline renders from this segment to the end, with overlaps and trimmed frames."""
        total = self.segments_total
        short = {index - 1 for index, _ in (*self.joints, (total, 0)) if first < index <= total}
        return (total - first - len(short)) * self.segment_frames + sum(
            self._render_frames(self._overlap_of(index) + self.start_of(index + 1) - self.start_of(index))
            for index in short
        )

    def segment_at(self, frame: int) -> int:
        index, start = self._known_start(frame, part=1)
        return index + (frame - start) // (self.segment_frames - self.overlap) if index else 0

    def start_of(self, index: int) -> int:
        known, start = self._known_start(index, part=0)
        return min(start + (index - known) * (self.segment_frames - self.overlap), self.num_frames)

    def nearest_start(self, seconds: float) -> int:
        """The segment that starts nearest to a time within the video."""
        frame = seconds * self.fps
        index = self.segment_at(int(frame))
        later = index + 1 < self.segments_total and self.start_of(index + 1) - frame <= frame - self.start_of(index)
        return index + later

    def segment(self, index: int) -> Segment:
        start = self.start_of(index)
        frames = self.start_of(index + 1) - start
        overlap = self._overlap_of(index)
        prompt, seed = value_at(self.prompts, index), value_at(self.seeds, index)
        return Segment(
            index=index,
            start=start,
            frames=frames,
            overlap=overlap,
            render_frames=self._render_frames(overlap + frames),
            carry_frames=self.overlap,
            prompt=prompt,
            # The seed is hashed, because seed + index would give neighbouring seeds the same noise, one segment apart.
            seed=int.from_bytes(hashlib.sha256(f"{seed}/{index}".encode()).digest()[:7]),
            new_prompt=not index or prompt != value_at(self.prompts, index - 1),
            new_seed=not index or seed != value_at(self.seeds, index - 1),
            sampling=self.successor_sampling if self.successor_sampling and self.has_carry(index) else self.sampling,
            ends_on_keyframe=self.keyframe_of(index) is not None,
        )

    def has_carry(self, index: int) -> bool:
        return index > 0 or self.inputs.start is not None

    def hands_over_at(self, index: int) -> bool:
        return self.successor_sampling is not None and not self.has_carry(index - 1) and 0 < index < self.segments_total

    def keyframe_of(self, index: int) -> Input | None:
        """The image that a segment must end on."""
        last = self.start_of(index + 1) - 1
        return self.inputs.at_frame(last) if last or self.continues_a_video else None

    def _render_frames(self, used: int) -> int:
        # A short last segment is rendered short. Otherwise one more frame of video could cost ten minutes.
        needed = max(used, self.min_segment_frames, self.overlap)
        return min(round_up(needed - 1, self.frame_grid) + 1, self.segment_frames)

    def _overlap_of(self, index: int) -> int:
        return self.overlap if index or self.continues_a_video else 0

    def _known_start(self, limit: int, part: int) -> tuple[int, int]:
        """The last known pair of (segment, its first frame) whose `part` is at most `limit`.

        From one such pair to the next, segments start at even intervals.
        """
        if place := bisect.bisect_right(self.joints, limit, key=itemgetter(part)):
            return self.joints[place - 1]
        second = (1, self.segment_frames - self._overlap_of(0))
        return second if second[part] <= limit else (0, 0)


def _from_format_1(stored: dict[str, Any]) -> dict[str, Any]:
    """Format 1 held its inputs under a key for each role, and could leave out four of the sampling settings."""
    inputs = stored.get("inputs", {})
    entries = [(InputRole.START, inputs.get("start")), (InputRole.SOURCE, inputs.get("source"))]
    entries += [(InputRole.REFERENCE, image) for image in inputs.get("references", ())]
    left_out = {"guidance_scale_2": None, "strength": None, "lora": None, "color_anchor": False}
    return stored | {
        "format_version": 2,
        "inputs": [{"role": role, "input": given} for role, given in entries if given],
        "sampling": left_out | stored.get("sampling", {}),
    }


def _set_unknown_roles_apart(stored: dict[str, Any]) -> dict[str, Any]:
    """Turns each input whose role only a newer release knows into an unknown field of the plan.

    The plan is then refused as usual, but a reader that passes `extra="ignore"` can still show the job.
    """
    entries = stored.get("inputs")
    if not isinstance(entries, list):
        return stored
    roles = set(InputRole)
    unknown = {entry["role"]: entry for entry in entries if entry["role"] not in roles}
    return stored | unknown | {"inputs": [entry for entry in entries if entry["role"] in roles]}


def new_job_id() -> str:
    return f"video_{uuid.uuid4().hex}"


def value_at(changes: Changes[T], index: int) -> T:
    return changes[bisect.bisect_right(changes, index, key=lambda change: change[0]) - 1][1]


def real_changes(changes: Changes[T]) -> Changes[T]:
    """Leaves out each change to the value that holds already."""
    return tuple(next(same) for _, same in itertools.groupby(changes, key=lambda change: change[1]))


def round_up(value: int, grid: int) -> int:
    return -(-value // grid) * grid


def format_seconds(seconds: float) -> str:
    return f"{seconds:.3f}".rstrip("0").rstrip(".")
