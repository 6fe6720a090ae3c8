"""A job's resolved settings, and the segments that follow from them. `planning.py` makes one."""

import bisect
import hashlib
from typing import Literal, TypeVar

from pydantic import BaseModel, ConfigDict

from jobs.catalog.entries import Options
from jobs.planning.inputs import Inputs
from jobs.planning.request import LoraChoice

T = TypeVar("T")

# (first segment, value), in order, from segment 0.
Changes = tuple[tuple[int, T], ...]


class Frozen(BaseModel):
    model_config = ConfigDict(frozen=True)


class Sampling(Frozen):
    """What all segments of a job pass to the pipeline. The size is on the model's grid."""

    width: int
    height: int
    fps: int
    num_inference_steps: int
    guidance_scale: float
    guidance_scale_2: float | None = None
    flow_shift: float | None
    negative_prompt: str
    max_prompt_tokens: int
    options: Options
    strength: float | None = None
    lora: LoraChoice | None = None
    color_anchor: bool = False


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
    # Whether the job's prompt, and its seed, differ from those of the segment before. Both hold for the first.
    new_prompt: bool
    new_seed: bool
    sampling: Sampling


class Origin(Frozen):
    """The job that this one branched from, and the first segment that may differ from it."""

    job_id: str
    segment: int


class Plan(Frozen):
    """Stored with the job. Segments are derived, so the way they are derived is part of the format."""

    format_version: Literal[1] = 1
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
    # (segment, its first frame) wherever a video was extended, since the segment before may be a short one.
    joints: tuple[tuple[int, int], ...] = ()
    sampling: Sampling
    inputs: Inputs = Inputs()
    origin: Origin | None = None
    warnings: tuple[str, ...] = ()

    @property
    def fps(self) -> int:
        return self.sampling.fps

    @property
    def continues_a_video(self) -> bool:
        return self.inputs.start is not None and self.inputs.start.media.type == "video"

    @property
    def segments_total(self) -> int:
        return self.segment_at(self.num_frames - 1) + 1

    @property
    def work_per_frame(self) -> float:
        """In pixels times passes of the transformer. A model's time is roughly in proportion."""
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
        """The first frame of a segment; past the last segment, the video's length."""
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
            # Hashed, since seed + index would give neighbouring seeds the same noise, one segment apart.
            seed=int.from_bytes(hashlib.sha256(f"{seed}/{index}".encode()).digest()[:7]),
            new_prompt=not index or prompt != value_at(self.prompts, index - 1),
            new_seed=not index or seed != value_at(self.seeds, index - 1),
            sampling=self.sampling,
        )

    def _render_frames(self, used: int) -> int:
        # A short last segment is rendered short: at full length, one more frame could cost ten minutes.
        needed = max(used, self.min_segment_frames, self.overlap)
        return min(round_up(needed - 1, self.frame_grid) + 1, self.segment_frames)

    def _known_starts(self) -> list[tuple[int, int]]:
        """After each of these, segments follow at even steps."""
        second = self.segment_frames - self.overlap * self.continues_a_video
        return list(({0: 0, 1: second} | dict(self.joints)).items())


def value_at(changes: Changes[T], index: int) -> T:
    return changes[bisect.bisect_right(changes, index, key=lambda change: change[0]) - 1][1]


def round_up(value: int, grid: int) -> int:
    return -(-value // grid) * grid


def format_seconds(seconds: float) -> str:
    return f"{seconds:.3f}".rstrip("0").rstrip(".")
