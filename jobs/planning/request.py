"""A request for a video, as a client states it. What depends on the model is checked in `planner.py`.

This is the only place that declares a request's fields. The form, a sheet's columns, the flags of `longtake render`
and the job object follow from it, through `fields.py`.
"""

import difflib
import hashlib
import json
import re
import unicodedata
from collections.abc import Mapping
from typing import Annotated, Any, Literal, TypeVar
from urllib.parse import urlsplit

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from jobs.catalog.traits import Capability
from jobs.errors import InvalidRequest
from jobs.planning.fields import Flag, FreeText, Headings, Needs, OnlyTakes, Shape, fields_of

MAX_PROMPT_CHARACTERS = 20_000
MAX_TIMELINE_ENTRIES = 5_000
MAX_METADATA_BYTES = 16_384
MAX_STEPS = 200
MAX_REFERENCE_IMAGES = 8
MAX_KEYFRAMES = 500
MAX_LORAS = 8
MAX_TAKES = 50
MAX_CROSSFADE_SECONDS = 30
MAX_SUBTITLE_CHARACTERS = 1000
MAX_URL_CHARACTERS = 2000
SIZE_PATTERN = r"^ *[0-9]{1,9} *[xX×] *[0-9]{1,9} *$"

_HAS_NUL = "It has an invisible character, U+0000, that cannot be stored. Type the text again."

Priority = Literal["low", "normal", "high"]


def _refuse_boolean(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("not a number")
    return value


def _check_text(text: str) -> str:
    text.encode()  # This raises for a lone surrogate, which no database can store.
    if "\0" in text:
        raise ValueError(_HAS_NUL)
    return text


def _refuse_blank(text: str) -> str:
    if not text.strip():
        raise ValueError("blank")
    return text


def _check_url(url: str) -> str:
    parts = urlsplit(url)
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
        raise ValueError("not HTTP")
    if not url.isprintable() or " " in url or "\\" in url:
        raise ValueError("read differently by different parsers")
    return url


def _check_metadata(metadata: dict[str, Any]) -> dict[str, Any]:
    check_nested(metadata, levels_left=8)
    if len(json.dumps(metadata, ensure_ascii=False, allow_nan=False).encode()) > MAX_METADATA_BYTES:
        raise ValueError("too large")
    return metadata


def check_nested(value: Any, levels_left: int) -> None:
    if isinstance(value, str):
        _check_text(value)
    elif isinstance(value, dict | list):
        if not levels_left:
            raise ValueError("too deep")
        for item in [*value, *value.values()] if isinstance(value, dict) else value:
            check_nested(item, levels_left - 1)


Integer = Annotated[int, BeforeValidator(_refuse_boolean)]
Number = Annotated[float, Field(allow_inf_nan=False), BeforeValidator(_refuse_boolean)]
Text = Annotated[str, Field(max_length=MAX_PROMPT_CHARACTERS), AfterValidator(_check_text), FreeText(may_be_empty=True)]
Prompt = Annotated[Text, AfterValidator(_refuse_blank)]
Name = Annotated[str, Field(min_length=1, max_length=200), AfterValidator(_check_text)]
Metadata = Annotated[dict[str, Any], AfterValidator(_check_metadata)]
WebhookUrl = Annotated[
    Annotated[str, Field(max_length=MAX_URL_CHARACTERS), AfterValidator(_check_url)] | None,
    Field(description=f"an http:// or https:// URL of at most {MAX_URL_CHARACTERS} characters, without spaces"),
]


class Nested(BaseModel):
    """An object within a request.

    Pydantic describes every fault that it finds, and a million of them take gigabytes. So this refuses a flood of
    keys as a whole, and every list or dictionary of checked values in a request must stop at its first fault too.
    """

    model_config = ConfigDict(extra="forbid")

    @model_validator(mode="before")
    @classmethod
    def _refuse_too_many_keys(cls, given: Any) -> Any:
        if isinstance(given, dict) and len(given) > 100:
            raise ValueError("too many keys")
        return given


class TimelineEntry(Nested):
    at: Number = Field(ge=0)
    prompt: Prompt


class Keyframe(Nested):
    at: Number = Field(ge=0)
    image: str


class LoraChoice(Nested):
    model_config = ConfigDict(frozen=True)

    name: Name
    scale: Number | None = Field(None, ge=-4, le=4)


def _name_as_choice(value: Any) -> Any:
    return {"name": value} if isinstance(value, str) else value


def _names_as_choices(value: Any) -> Any:
    return list(map(_name_as_choice, value[: MAX_LORAS + 1])) if isinstance(value, list) else value


# A field's description must complete the sentence "`field` must be ...", because a refusal quotes it that way.
_PROMPT = f"text of 1 to {MAX_PROMPT_CHARACTERS} characters, not blank"
_TIMELINE = (
    f'a list of at most {MAX_TIMELINE_ENTRIES} entries like {{"at": 12.5, "prompt": "..."}}, '
    "with `at` in seconds from 0 and a prompt that is not blank"
)
_KEYFRAMES = (
    f'a list of at most {MAX_KEYFRAMES} entries like {{"at": 4, "image": ...}}, '
    "with `at` in seconds from 0 and an image"
)
_LORA = 'a name from the catalog, or {"name": "...", "scale": 0.8} with a scale from -4 to 4'
_PRIORITY = "low, normal or high"
METADATA_RULE = f"a JSON object of at most {MAX_METADATA_BYTES} bytes and 8 levels"
REFERENCE_FORMS = "an upload, a `data:` URL, or the id of a file or of a completed video"
CROSSFADE_RULE = f"a number of seconds from 0 to {MAX_CROSSFADE_SECONDS}"
_SHOT_HEADINGS = Headings("shot", "shot_name", "shot_id", "shot_no", "shot_number")


class Request(BaseModel):
    model_config = ConfigDict(extra="forbid")

    name: Annotated[Name | None, FreeText(), _SHOT_HEADINGS, Flag("Names the saved file.")] = Field(
        None, description="text of 1 to 200 characters"
    )

    def digest(self, context: str = "") -> str:
        """Requests that ask for the same thing have the same digest.

        Defaults are left out, so that a field that a later release adds does not change it.
        """
        fields = json.dumps(self.model_dump(exclude_defaults=True), sort_keys=True)
        return hashlib.sha256(f"{context}{fields}".encode()).hexdigest()


class JobRequest(Request):
    """The fields that a new job and a branch both take."""

    seconds: Annotated[
        Number | None, Headings("duration", "length"), Flag("Default: 5, or the length of --video or --audio.")
    ] = Field(None, gt=0, description="a number above 0")
    num_frames: Annotated[Integer | None, Headings("frames"), Flag("The length, in frames.")] = Field(
        None, ge=1, description="a whole number, 1 or more"
    )
    seed: Annotated[Integer | None, Flag("Default: a random one, which is printed.")] = Field(
        None, ge=-1, lt=2**64, description=f"a whole number from 0 to {2**64 - 1}, or -1 to draw one"
    )
    webhook_url: Annotated[WebhookUrl, Flag("Is called when it ends.", metavar="URL")] = None
    user: Annotated[Name | None, FreeText(), Flag("Your own name for the person that it is for.")] = Field(
        None, description="text of 1 to 200 characters"
    )
    max_gpu_seconds: Annotated[Number | None, Flag("Stops the job once it has used this much device time.")] = Field(
        None, gt=0, description="a number of seconds above 0"
    )


class VideoRequest(JobRequest):
    prompt: Annotated[Prompt, Headings("prompts")] = Field(description=_PROMPT)
    model: Annotated[
        Name | None, Flag("demo (a toy that draws a ball; the default here), or another of the catalog.")
    ] = Field(None, description="the id of one of the server's models")
    size: Annotated[
        str | None, Headings("resolution"), Flag("Default: the model's own, in any input's shape.", metavar="WxH")
    ] = Field(None, pattern=SIZE_PATTERN, description="WIDTHxHEIGHT in pixels, such as 1280x720")
    width: Integer | None = Field(None, description="an even number of pixels")
    height: Integer | None = Field(None, description="an even number of pixels")
    fps: Annotated[Integer | None, Flag("For models that take it (ltx).")] = Field(
        None, description="a whole number of frames a second"
    )
    negative_prompt: Annotated[Text | None, Headings("negative")] = Field(
        None, description=f"text of at most {MAX_PROMPT_CHARACTERS} characters"
    )
    num_inference_steps: Annotated[
        Integer | None, Headings("steps"), Flag(names=("--num-inference-steps", "--steps"))
    ] = Field(None, ge=1, le=MAX_STEPS, description=f"a whole number from 1 to {MAX_STEPS}")
    guidance_scale: Annotated[Number | None, Headings("guidance", "cfg")] = Field(
        None, ge=0, le=50, description="a number from 0 to 50"
    )
    guidance_scale_2: Annotated[
        Number | None, Needs(Capability.GUIDANCE_SCALE_2), Flag("For the second expert of Wan A14B.")
    ] = Field(None, ge=0, le=50, description="a number from 0 to 50")
    flow_shift: Annotated[Number | None, Needs(Capability.FLOW_SHIFT)] = Field(
        None, ge=0.1, le=50, description="a number from 0.1 to 50"
    )
    boundary_ratio: Annotated[
        Number | None, Needs(Capability.BOUNDARY_RATIO), Flag("The second expert takes the steps below this noise.")
    ] = Field(None, ge=0, le=1, description="a number from 0 to 1")
    timeline: list[TimelineEntry] = Field([], max_length=MAX_TIMELINE_ENTRIES, fail_fast=True, description=_TIMELINE)
    # The API replaces each input by an id before it parses the request: a file's id, a video's id, or the checksum
    # of an upload.
    input_reference: Annotated[
        str | None,
        Headings("image", "start_image", "start_still"),
        Flag("An image to start from, or a video to continue.", names=("--image", "--continue", "--input-reference")),
    ] = Field(None, description=f"an image or a video: {REFERENCE_FORMS}")
    video_reference: Annotated[
        str | None,
        OnlyTakes("video"),
        Needs(Capability.VIDEO_TO_VIDEO),
        Headings("video"),
        Flag("For video to video.", names=("--video", "--video-reference")),
    ] = Field(None, description=f"a video: {REFERENCE_FORMS}")
    reference_images: Annotated[
        list[str],
        OnlyTakes("image"),
        Needs(Capability.REFERENCE_IMAGES),
        Headings("reference_image"),
        Flag("A character to keep. May be repeated.", names=("--reference-image", "--reference-images")),
    ] = Field(
        [],
        max_length=MAX_REFERENCE_IMAGES,
        fail_fast=True,
        description=f"a list of at most {MAX_REFERENCE_IMAGES} images",
    )
    end_image: Annotated[
        str | None, OnlyTakes("image"), Needs(Capability.KEYFRAMES), Headings("end_still"), Flag("The last frame.")
    ] = Field(None, description=f"an image: {REFERENCE_FORMS}")
    keyframes: Annotated[
        list[Keyframe],
        Shape.TIMED_INPUTS,
        OnlyTakes("image"),
        Needs(Capability.KEYFRAMES),
        Flag("An image to show at that time. May be repeated.", names=("--keyframe",)),
    ] = Field([], max_length=MAX_KEYFRAMES, fail_fast=True, description=_KEYFRAMES)
    audio_reference: Annotated[
        str | None,
        OnlyTakes("audio"),
        Needs(Capability.AUDIO_REFERENCE),
        Flag("A sound for the picture to follow.", names=("--audio", "--audio-reference")),
    ] = Field(None, description=f"a sound, or a video with sound: {REFERENCE_FORMS}")
    generate_sound: Annotated[
        bool | None, Needs(Capability.SOUND), Flag("Default: on, if the model makes sound.", ("--sound/--no-sound",))
    ] = Field(None, description="true or false")
    strength: Annotated[Number | None, Needs(Capability.STRENGTH), Flag("For --video: 0 keeps it, 1 changes most.")] = (
        Field(None, ge=0, le=1, description="a number from 0 (keep the source) to 1")
    )
    lora: Annotated[LoraChoice | None, BeforeValidator(_name_as_choice), Shape.NAME_AND_SCALE] = Field(
        None, description=_LORA
    )
    loras: Annotated[
        list[LoraChoice],
        Field(max_length=MAX_LORAS, fail_fast=True),
        BeforeValidator(_names_as_choices),
        Shape.NAME_AND_SCALE,
        Flag("A LoRA from the catalog. May be repeated.", names=("--lora",)),
    ] = Field([], description=f"a list of at most {MAX_LORAS} LoRAs, each {_LORA}")
    color_anchor: Annotated[
        bool, Needs(Capability.COLOR_ANCHOR), Headings("colour_anchor"), Flag("Hold the colours against drift.")
    ] = Field(False, description="true or false")
    priority: Annotated[Priority, Flag("low, normal or high.")] = Field("normal", description=_PRIORITY)
    metadata: Annotated[Metadata, Flag("An object of your own, kept with the job.")] = Field(
        {}, description=METADATA_RULE
    )


Takes = Annotated[Integer | None, Field(ge=1, le=MAX_TAKES, description=f"a whole number from 1 to {MAX_TAKES}")]


class CutFields(BaseModel):
    """How a film uses a clip. In a row, a change to one of these renders nothing."""

    from_seconds: Number = Field(0, ge=0, description="a number of seconds, 0 or more")
    to_seconds: Number | None = Field(None, gt=0, description="a number of seconds above 0")
    crossfade: Number | None = Field(None, ge=0, le=MAX_CROSSFADE_SECONDS, description=CROSSFADE_RULE)
    voice: Annotated[str | None, Shape.INPUT] = Field(
        None, description=f"a sound, or a video with sound: {REFERENCE_FORMS}"
    )
    voice_at: Number = Field(0, ge=0, description="a number of seconds, 0 or more")
    subtitle: Annotated[
        Annotated[str, Field(max_length=MAX_SUBTITLE_CHARACTERS), AfterValidator(_check_text)] | None,
        FreeText(),
        Headings("subtitles"),
    ] = Field(None, description=f"text of at most {MAX_SUBTITLE_CHARACTERS} characters")


class RowRequest(CutFields, VideoRequest):
    """A row of a batch."""

    takes: Takes = None
    continues: Annotated[Name | None, FreeText()] = Field(None, description="an earlier row's `name`, or previous")
    still_prompt: Annotated[Prompt | None, FreeText()] = Field(None, description=_PROMPT)
    clip: Annotated[str | None, Shape.INPUT] = Field(None, description=f"a video or an image: {REFERENCE_FORMS}")


class BranchRequest(JobRequest):
    """What is left out stays as it is in the old job."""

    from_seconds: Number | None = Field(None, ge=0, description="a number of seconds, 0 or more")
    prompt: Prompt | None = Field(None, description=_PROMPT)
    timeline: list[TimelineEntry] | None = Field(
        None, max_length=MAX_TIMELINE_ENTRIES, fail_fast=True, description=_TIMELINE
    )
    replace: bool = Field(False, description="true to take the old job's place in its batch, or false")
    priority: Priority | None = Field(None, description=_PRIORITY)
    metadata: Metadata | None = Field(None, description=METADATA_RULE)


class ChangeRequest(Request):
    """What is left out stays as it is. An empty `name` removes the name."""

    name: Annotated[str, Field(max_length=200), AfterValidator(_check_text)] | None = Field(
        None, description="text of at most 200 characters"
    )
    priority: Priority | None = Field(None, description=_PRIORITY)
    metadata: Metadata | None = Field(None, description=METADATA_RULE)


VIDEO_FIELDS = fields_of(VideoRequest)
ROW_FIELDS = fields_of(RowRequest)
CUT_FIELDS = fields_of(CutFields)

R = TypeVar("R", bound=BaseModel)


def parse_request(fields: Mapping[str, Any]) -> VideoRequest:
    return parse_as(VideoRequest, fields)


def parse_as(kind: type[R], fields: Mapping[str, Any]) -> R:
    """Checks the fields against a request model. A field that is null counts as left out."""
    given = {name: value for name, value in fields.items() if value is not None}
    for name in given:
        if name not in kind.model_fields:
            raise unknown_field(name, list(kind.model_fields))
    try:
        return kind.model_validate(given)
    except ValidationError as error:
        first = error.errors()[0]
        name, within = str(first["loc"][0]), first["loc"][1:]
        allowed = kind.model_fields[name].description
        if name not in given:
            raise InvalidRequest(name, f"`{name}` is required. It must be {allowed}.", "missing_field") from None
        entry = within[0] + 1 if within and isinstance(within[0], int) else None
        note = f" {_HAS_NUL}" if _HAS_NUL in first["msg"] else note_on_digits(first["input"])
        if first["type"].endswith("_parsing") and re.fullmatch(r"[-\d.]*,[\d,.]*", str(first["input"])[:50]):
            note = " Write it without a comma."
        which = f" Entry {entry} is not." if entry else ""
        raise InvalidRequest(name, f"`{name}` must be {allowed}.{which}{note}", entry=entry) from None


def note_on_digits(value: object) -> str:
    """A keyboard for Chinese or Japanese types digits that are hard to tell from the plain ones."""
    if not isinstance(value, str) or len(value) > 100 or not re.search("[０-９]", value):
        return ""
    return f" {value!r} has full-width digits. Type it as {unicodedata.normalize('NFKC', value)!r}."


def unknown_field(name: str, known: list[str]) -> InvalidRequest:
    name = name[:100].encode(errors="replace").decode()
    guess = "".join(f" Did you mean `{near}`?" for near in difflib.get_close_matches(name, known, n=1, cutoff=0.75))
    message = f"Unknown field `{name}`.{guess} The fields are: {', '.join(sorted(known))}."
    return InvalidRequest(name, message, "unknown_field")
