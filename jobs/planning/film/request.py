"""A request for a film, as a client states it."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from jobs.planning.fields import Shape
from jobs.planning.film.rates import MAX_FPS, parse_rate
from jobs.planning.request import (
    CROSSFADE_RULE,
    MAX_CROSSFADE_SECONDS,
    METADATA_RULE,
    REFERENCE_FORMS,
    SIZE_PATTERN,
    CutFields,
    Metadata,
    Name,
    Nested,
    Number,
    Request,
    WebhookUrl,
)

MAX_CLIPS = 5_000
MAIN = "main"
# These fields name an input.
FILE_FIELDS = ("soundtrack", "subtitles")
# A batch's film keeps the options of the last one, but false takes one of these back.
REMOVABLE_FIELDS = (*FILE_FIELDS, "loudness", "size", "fps")

FilmFormat = Literal["mp4", "mov"]
Fit = Literal["pad", "crop"]
Motion = Literal["repeat", "interpolate"]


class ClipChoice(Nested, CutFields):
    id: str


def _ids_as_choices(value: Any) -> Any:
    if not isinstance(value, list):
        return value
    return [{"id": item} if isinstance(item, str) else item for item in value[: MAX_CLIPS + 1]]


class FilmOptions(Request):
    """How a film is made from its clips. This is also the `film` of a batch."""

    version: Name = Field(MAIN, max_length=40, description="a name of 1 to 40 characters, such as vertical")
    crossfade: Number = Field(0, ge=0, le=MAX_CROSSFADE_SECONDS, description=CROSSFADE_RULE)
    soundtrack: Annotated[str | None, Shape.INPUT] = Field(
        None, description=f"a sound, or a video with sound: {REFERENCE_FORMS}"
    )
    soundtrack_gain_db: Number = Field(0, ge=-60, le=20, description="a number of decibels from -60 to 20")
    loudness: Number | None = Field(None, ge=-40, le=-8, description="a number of LUFS from -40 to -8, such as -16")
    subtitles: Annotated[str | None, Shape.INPUT] = Field(
        None, description="an SRT or a WebVTT file: an upload, a `data:` URL, or the id of a file"
    )
    size: str | None = Field(None, pattern=SIZE_PATTERN, description="WIDTHxHEIGHT in pixels, such as 1280x720")
    fit: Fit = Field("pad", description="pad for black bars, or crop")
    fps: Annotated[int | str, BeforeValidator(parse_rate, json_schema_input_type=float | str), Shape.TEXT] | None = (
        Field(None, description=f'a rate from 1 to {MAX_FPS}, such as 25, 29.97 or "30000/1001"')
    )
    motion: Motion = Field("repeat", description="repeat or interpolate")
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
        'or {"id": "...", "from_seconds": 1, "to_seconds": 4}, which may also have '
        "`crossfade`, `voice`, `voice_at` and `subtitle`",
    )
    dry_run: bool = Field(False, description="true or false")
