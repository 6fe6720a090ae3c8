"""The images and videos that a job reads."""

from collections.abc import Callable, Iterator
from typing import Literal

from pydantic import BaseModel, ConfigDict

from jobs.planning.request import VideoRequest
from jobs.stored import StoredObject


class Media(BaseModel):
    """What a file holds. The size is as a player shows it: turned upright, with square pixels."""

    model_config = ConfigDict(frozen=True)

    type: Literal["image", "video"]
    width: int
    height: int
    # The rest is for videos. `start` and `last` are the timestamps of the first and the last frame.
    seconds: float = 0
    fps: float = 0
    start: float = 0
    last: float = 0
    sound: bool = False


class Input(BaseModel):
    model_config = ConfigDict(frozen=True)

    item: StoredObject
    media: Media


class Inputs(BaseModel):
    model_config = ConfigDict(frozen=True)

    # An image to start from, or a video to continue.
    start: Input | None = None
    # For video to video.
    source: Input | None = None
    references: tuple[Input, ...] = ()

    def items(self) -> Iterator[StoredObject]:
        return (given.item for given in (self.start, self.source, *self.references) if given)


def inputs_of(request: VideoRequest, find: Callable[[str, str], Input]) -> Inputs:
    """`find` takes a field's name and an input's id."""
    start, source = request.input_reference, request.video_reference
    return Inputs(
        start=find("input_reference", start) if start else None,
        source=find("video_reference", source) if source else None,
        references=tuple(find("reference_images", image) for image in request.reference_images),
    )
