"""A request for a film, as a client states it."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from jobs.planning.fields import Shape
from jobs.planning.request import (
    METADATA_RULE,
    REFERENCE_FORMS,
    SIZE_PATTERN,
    Integer,
    Metadata,
    Name,
    Nested,
    Number,
    Request,
    WebhookUrl,
)

MAX_CLIPS = 5_000
MAX_CROSSFADE_SECONDS = 30
MAX_FPS = 120

FilmFormat = Literal["mp4", "mov"]


class ClipChoice(Nested):
    id: str
    from_seconds: Number = Field(0, ge=0)
    to_seconds: Number | None = Field(None, gt=0)


def _ids_as_choices(value: Any) -> Any:
    if not isinstance(value, list):
        return value
    return [{"id": item} if isinstance(item, str) else item for item in value[: MAX_CLIPS + 1]]


class FilmOptions(Request):
    """How a film is made from its clips. This is also the `film` of a batch."""

    crossfade: Number = Field(
        0, ge=0, le=MAX_CROSSFADE_SECONDS, description=f"a number of seconds from 0 to {MAX_CROSSFADE_SECONDS}"
    )
    soundtrack: Annotated[str | None, Shape.INPUT] = Field(
        None, description=f"a sound, or a video with sound: {REFERENCE_FORMS}"
    )
    size: str | None = Field(None, pattern=SIZE_PATTERN, description="WIDTHxHEIGHT in pixels, such as 1280x720")
    fps: Integer | None = Field(None, ge=1, le=MAX_FPS, description=f"a whole number from 1 to {MAX_FPS}")
    format: FilmFormat = Field("mp4", description="mp4 for H.264, or mov for ProRes")
    metadata: Metadata = Field({}, description=METADATA_RULE)
    webhook_url: WebhookUrl = None


class FilmRequest(FilmOptions):
    batch_id: Name | None = Field(None, description="the id of a batch")
    clips: Annotated[
        list[ClipChoice], Field(max_length=MAX_CLIPS, fail_fast=True), BeforeValidator(_ids_as_choices)
    ] = Field(
        [],
        description=f"a list of at most {MAX_CLIPS} clips, each the id of a video or a file, "
        'or {"id": "...", "from_seconds": 1, "to_seconds": 4}',
    )
