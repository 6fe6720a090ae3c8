"""What a kind of job declares, and all that the ledger, dispatch and the views know of its plan."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum
from fractions import Fraction
from typing import TYPE_CHECKING, Any, ClassVar, Self

from jobs.planning.inputs import Frozen, Input, Media
from jobs.stored import StoredObject

# This stands in for the model's id wherever a stage needs no model.
NO_MODEL = ""


class Stage(StrEnum):
    WAIT = "wait"  # The job needs the output of another. No worker has a slot for this.
    RENDER = "render"  # A GPU worker renders the segments.
    ASSEMBLE = "assemble"  # A control worker joins the segments into the video.
    EDIT = "edit"  # A control worker makes a film.


@dataclass(frozen=True)
class JobKind:
    name: str
    # The first stage makes the segments, and the last completes the job.
    stages: tuple[Stage, ...]
    # Such a job holds the outputs of other jobs only until it ends.
    borrows_inputs: bool = False

    @property
    def renders(self) -> bool:
        return Stage.RENDER in self.stages


class Origin(Frozen):
    """The job that this one branched from, and the first segment that may differ from it."""

    job_id: str
    segment: int


class Plan(Frozen):
    """A job's resolved settings, which are stored with it. Each kind of job has a subclass."""

    KIND: ClassVar[JobKind]

    if TYPE_CHECKING:
        # A kind has each of these as a field or as a property, and Pydantic lets no base class leave that open.
        origin: Origin | None = None

        @property
        def width(self) -> int: ...
        @property
        def height(self) -> int: ...
        @property
        def fps(self) -> int | Fraction: ...
        @property
        def num_frames(self) -> int: ...
        @property
        def segments_total(self) -> int: ...
        @property
        def work(self) -> float: ...
        @property
        def has_sound(self) -> bool: ...
        @property
        def warnings(self) -> Sequence[str]: ...

    def time_of(self, frame: int) -> float:
        return float(frame / self.fps)

    @property
    def seconds(self) -> float:
        return self.time_of(self.num_frames)

    @property
    def rendered_by(self) -> str:
        """The model that a worker must serve."""
        return NO_MODEL

    @property
    def label(self) -> str:
        """What the API, the usage and the metrics give as the job's model."""
        return self.rendered_by or self.KIND.name

    @property
    def models(self) -> list[str]:
        """The models whose pictures the output shows."""
        return [self.rendered_by]

    @property
    def container(self) -> str:
        return "mp4"

    @property
    def output(self) -> Media:
        """What the job will give, which is known before it exists."""
        timing = {"seconds": self.seconds, "fps": float(self.fps), "last": self.time_of(self.num_frames - 1)}
        return Media(type="video", width=self.width, height=self.height, sound=self.has_sound, **timing)

    @property
    def columns(self) -> dict[str, str | None]:
        """What the job's row repeats of the plan, so that a batch's state can be read without any plan."""
        return {"version": None, "cut_digest": None}

    @property
    def all_inputs(self) -> list[Input]:
        raise NotImplementedError

    def name_of_input(self, part: int) -> str | None:
        """The name under which one of `all_inputs` was uploaded, if the plan keeps that."""
        return None

    @property
    def all_prompts(self) -> list[str]:
        return []

    @property
    def is_waiting(self) -> bool:
        return any(given.is_pending for given in self.all_inputs)

    def items(self) -> Iterator[StoredObject]:
        return (given.item for given in self.all_inputs if not given.is_pending)

    def stage_after(self, segments_done: int) -> Stage:
        return Stage.WAIT if self.is_waiting else self.KIND.stages[-1 if segments_done == self.segments_total else 0]

    def hands_over_at(self, index: int) -> bool:
        """Whether another model renders the segments from this one on."""
        return False

    def with_inputs(self, inputs: Sequence[Input]) -> Self:
        """Takes a replacement for each of `all_inputs`."""
        raise NotImplementedError

    def as_it_starts(self, draft_shots: Callable[[], Collection[int]] | None) -> Self:
        """This is called once all needs are met. It raises InvalidRequest if they do not suit the job after all."""
        return self

    def start_of(self, index: int) -> int:
        """The first frame of a segment. For an index past the last segment, it is the output's length."""
        raise NotImplementedError

    def segment_at(self, frame: int) -> int:
        raise NotImplementedError

    def prompt_of(self, index: int) -> str:
        return ""

    def described(self) -> dict[str, Any]:
        """The fields of the API's job object that are this kind's own."""
        raise NotImplementedError
