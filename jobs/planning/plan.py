"""A job's resolved settings, and the segments that follow from them. `planner.py` makes a plan from a request."""

import bisect
import hashlib
from typing import Any, Literal, TypeVar

from pydantic import model_validator

from jobs.catalog.entries import Options
from jobs.planning.inputs import Frozen, Inputs, Role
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
    # A new setting goes here. It needs a default that renders as before, because stored plans do not have it.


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

    def as_fingerprinted(self) -> str:
        """The text that stands for this segment in the fingerprint of its checkpoints.

        Fields that hold their default are left out. So a field that a later release adds changes the fingerprint
        only of the jobs that use it, and the checkpoints of all other jobs survive the upgrade.
        """
        return self.model_dump_json(exclude_defaults=True)


class Origin(Frozen):
    """The job that this one branched from, and the first segment that may differ from it."""

    job_id: str
    segment: int


class Plan(Frozen):
    """A plan is stored with its job. Its segments are not stored, so how they are derived is part of the format."""

    format_version: Literal[2] = 2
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
    # Each extension of the video adds a pair of (segment, its first frame), because the segment before may be short.
    joints: tuple[tuple[int, int], ...] = ()
    sampling: Sampling
    inputs: Inputs = Inputs()
    origin: Origin | None = None
    warnings: tuple[str, ...] = ()

    @model_validator(mode="before")
    @classmethod
    def _read_other_versions(cls, stored: Any) -> Any:
        if not isinstance(stored, dict):
            return stored
        return _from_format_1(stored) if stored.get("format_version") == 1 else _set_unknown_roles_apart(stored)

    @property
    def fps(self) -> int:
        return self.sampling.fps

    @property
    def continues_a_video(self) -> bool:
        start = self.inputs.first(Role.START)
        return start is not None and start.media.type == "video"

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
        last = self.segments_total - 1
        start = self.start_of(last)
        overlap = self.overlap if last else 0
        return self.work_per_frame * (
            start + (last - 1) * overlap + self._render_frames(overlap + self.num_frames - start)
        )

    def segment_at(self, frame: int) -> int:
        index, start = max(known for known in self._known_starts() if known[1] <= frame)
        return index + (frame - start) // (self.segment_frames - self.overlap) if index else 0

    def start_of(self, index: int) -> int:
        """The first frame of a segment. For an index past the last segment, it is the video's length."""
        known, start = max(known for known in self._known_starts() if known[0] <= index)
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
        overlap = self.overlap if index or self.continues_a_video else 0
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
            sampling=self.sampling,
        )

    def _render_frames(self, used: int) -> int:
        # A short last segment is rendered short. Otherwise one more frame of video could cost ten minutes.
        needed = max(used, self.min_segment_frames, self.overlap)
        return min(round_up(needed - 1, self.frame_grid) + 1, self.segment_frames)

    def _known_starts(self) -> list[tuple[int, int]]:
        """Pairs of (segment, its first frame). From each of them to the next, segments start at even intervals."""
        second = self.segment_frames - self.overlap * self.continues_a_video
        return list(({0: 0, 1: second} | dict(self.joints)).items())


def _from_format_1(stored: dict[str, Any]) -> dict[str, Any]:
    """Format 1 held its inputs under a key for each role, and could leave out four of the sampling settings."""
    inputs = stored.get("inputs", {})
    entries = [(Role.START, inputs.get("start")), (Role.SOURCE, inputs.get("source"))]
    entries += [(Role.REFERENCE, image) for image in inputs.get("references", ())]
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
    known = [entry for entry in entries if entry["role"] in list(Role)]
    return stored | {entry["role"]: entry for entry in entries if entry not in known} | {"inputs": known}


def value_at(changes: Changes[T], index: int) -> T:
    return changes[bisect.bisect_right(changes, index, key=lambda change: change[0]) - 1][1]


def round_up(value: int, grid: int) -> int:
    return -(-value // grid) * grid


def format_seconds(seconds: float) -> str:
    return f"{seconds:.3f}".rstrip("0").rstrip(".")
