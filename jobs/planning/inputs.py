"""The images, videos and sounds that a job reads, each with the role that it plays."""

from collections.abc import Callable, Iterator
from enum import StrEnum
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, RootModel

from jobs.stored import StoredObject

MediaType = Literal["image", "video", "audio", "subtitles"]


class InputRole(StrEnum):
    """What a job does with an input. Each value is the name of the request field that gives such inputs.

    A job's inputs are stored in this order, so a new role goes at the end.
    """

    # An image to start from, or a video to continue.
    START = "input_reference"
    # The video that a video-to-video job follows.
    SOURCE = "video_reference"
    # An image of a character that the video should keep.
    REFERENCE = "reference_images"
    # The video's last frame.
    END = "end_image"
    # An image that the video must show at a given time.
    KEYFRAME = "keyframes"
    # A sound that the picture follows, and that the video carries.
    AUDIO = "audio_reference"


class Frozen(BaseModel):
    """A part of a plan. It refuses unknown fields, so that a worker never ignores what a newer API asked for."""

    model_config = ConfigDict(frozen=True, extra="forbid")


class Media(Frozen):
    """What a file holds. The size is as a player shows it: turned upright, with square pixels. A sound's is 0."""

    type: MediaType
    width: int
    height: int
    # An image has none of the fields below. `start` and `last` are the timestamps of the first and the last frame.
    seconds: float = 0
    fps: float = 0
    start: float = 0
    last: float = 0
    sound: bool = False
    # This video is an animated image, and was timed as browsers play it.
    animation: bool = Field(False, exclude_if=lambda animation: not animation)
    # This is the timecode of the first frame, such as 01:00:00:00, by which an editor finds its place in the file.
    timecode: str | None = Field(None, exclude_if=lambda timecode: timecode is None)


class Need(Frozen):
    """Says whose video an input is: a job's, or that of whichever take fills a shot when the waiting job starts."""

    # For a shot, this is None until the job has got its video.
    job_id: str | None = None
    batch_id: str | None = None
    # This is the shot's key, which stays the same when an update moves the shot.
    shot: int | None = None
    models: tuple[str, ...] = ()


# This stands in for a video that another job has yet to give.
PENDING = StoredObject("", 0, "")


class Input(Frozen):
    item: StoredObject
    media: Media
    need: Need | None = Field(None, exclude_if=lambda need: need is None)

    @property
    def is_pending(self) -> bool:
        return self.need is not None and self.item == PENDING

    @property
    def identity(self) -> str:
        """Inputs with the same identity hold the same, or will."""
        if self.need and self.is_pending:
            return self.need.job_id or f"shot {self.need.shot}"
        return f"sha256:{self.item.sha256}"

    def described(self) -> dict[str, Any]:
        media, digest = self.media, self.item.sha256 or None
        seconds = round(media.seconds, 3) if media.type != "image" else None
        return {"type": media.type, "size": f"{media.width}x{media.height}", "seconds": seconds, "sha256": digest}


class JobInput(Frozen):
    role: InputRole
    input: Input
    # The frame of the video that the input belongs to. It is None where the role alone says when the input is used.
    frame: int | None = None


class Inputs(RootModel[tuple[JobInput, ...]]):
    """All inputs of a job, as one list."""

    model_config = ConfigDict(frozen=True)

    root: tuple[JobInput, ...] = ()

    def with_role(self, role: InputRole) -> list[Input]:
        return [entry.input for entry in self.root if entry.role == role]

    def first(self, role: InputRole) -> Input | None:
        return next(iter(self.with_role(role)), None)

    @property
    def start(self) -> Input | None:
        """What the video starts from. A keyframe on the first frame serves as a start image."""
        return self.first(InputRole.START) or self.at_frame(0)

    def at_frame(self, frame: int) -> Input | None:
        return next((entry.input for entry in self.root if entry.frame == frame), None)

    def described(self, fps: int) -> dict[str, Any]:
        """The inputs as the API's job object shows them. It leaves out the roles that the job does not have."""
        fields: dict[str, Any] = {}
        for entry in sorted(self.root, key=lambda entry: entry.frame or 0):
            shown = entry.input.described()
            if entry.role == InputRole.KEYFRAME:
                fields.setdefault(entry.role, []).append({"at": (entry.frame or 0) / fps, "image": shown})
            else:
                fields[entry.role] = (
                    [*fields.get(entry.role, ()), shown] if entry.role == InputRole.REFERENCE else shown
                )
        return fields


def references_of(request: BaseModel) -> Iterator[tuple[InputRole, str]]:
    """Yields the id of each input that a request for a video names."""
    for role in InputRole:
        named = getattr(request, role) or []
        for reference in named if isinstance(named, list) else [named]:
            # The planner works out a keyframe's frame from its time.
            yield role, reference.image if role == InputRole.KEYFRAME else reference


def inputs_of(request: BaseModel, find: Callable[[str, str], Input]) -> Inputs:
    """`find` takes a field's name and an input's id."""
    return Inputs(tuple(JobInput(role=role, input=find(role.value, given)) for role, given in references_of(request)))
