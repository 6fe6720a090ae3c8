"""A request for a video, as a client states it. What depends on the model is checked in `planning.py`."""

import difflib
import hashlib
import json
from collections.abc import Mapping
from typing import Annotated, Any, Literal, TypeVar
from urllib.parse import urlsplit

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from jobs.errors import InvalidRequest

MAX_PROMPT_CHARACTERS = 20_000
MAX_TIMELINE_ENTRIES = 5_000
MAX_METADATA_BYTES = 16_384
MAX_STEPS = 200
MAX_REFERENCE_IMAGES = 8
MAX_URL_CHARACTERS = 2000

Priority = Literal["low", "normal", "high"]


def _refuse_boolean(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("not a number")
    return value


def _check_text(text: str) -> str:
    text.encode()  # Refuses lone surrogates.
    if "\0" in text:
        raise ValueError("holds NUL")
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
Text = Annotated[str, Field(max_length=MAX_PROMPT_CHARACTERS), AfterValidator(_check_text)]
Prompt = Annotated[Text, AfterValidator(_refuse_blank)]
Name = Annotated[str, Field(min_length=1, max_length=200), AfterValidator(_check_text)]
Metadata = Annotated[dict[str, Any], AfterValidator(_check_metadata)]
WebhookUrl = Annotated[
    Annotated[str, Field(max_length=MAX_URL_CHARACTERS), AfterValidator(_check_url)] | None,
    Field(description=f"an http:// or https:// URL of at most {MAX_URL_CHARACTERS} characters, without spaces"),
]


class TimelineEntry(BaseModel):
    model_config = ConfigDict(extra="forbid")

    at: Number = Field(ge=0)
    prompt: Prompt


class LoraChoice(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    name: Name
    scale: Number | None = Field(None, ge=-4, le=4)


def _name_as_choice(value: Any) -> Any:
    return {"name": value} if isinstance(value, str) else value


# Each description says what the field must be; a refusal quotes it.
_PROMPT = f"text of 1 to {MAX_PROMPT_CHARACTERS} characters, not blank, without NUL"
_TIMELINE = (
    f'a list of at most {MAX_TIMELINE_ENTRIES} entries like {{"at": 12.5, "prompt": "..."}}, '
    "with `at` in seconds from 0 and a prompt that is not blank"
)
_PRIORITY = "low, normal or high"
_METADATA = f"a JSON object of at most {MAX_METADATA_BYTES} bytes and 8 levels, without NUL or NaN"
INPUT_FIELDS = ("input_reference", "video_reference", "reference_images")
REFERENCE_FORMS = "an upload, a `data:` URL, or the id of a file or of a completed video"


class Request(BaseModel):
    model_config = ConfigDict(extra="forbid")

    name: Name | None = Field(None, description="text of 1 to 200 characters, without NUL")

    def digest(self, context: str = "") -> str:
        """Equal for requests that ask for the same, and unchanged by fields that later releases add."""
        fields = json.dumps(self.model_dump(exclude_defaults=True), sort_keys=True)
        return hashlib.sha256(f"{context}{fields}".encode()).hexdigest()


class JobRequest(Request):
    """What a new job and a branch both take."""

    seconds: Number | None = Field(None, gt=0, description="a finite number above 0")
    num_frames: Integer | None = Field(None, ge=1, description="a whole number, 1 or more")
    seed: Integer | None = Field(
        None, ge=-1, lt=2**64, description=f"a whole number from 0 to {2**64 - 1}, or -1 to draw one"
    )
    webhook_url: WebhookUrl = None


class VideoRequest(JobRequest):
    prompt: Prompt = Field(description=_PROMPT)
    model: Name | None = Field(None, description="the id of a model that GET /v1/models lists")
    size: str | None = Field(
        None, pattern=r"^ *[0-9]{1,9} *[xX×] *[0-9]{1,9} *$", description="WIDTHxHEIGHT in pixels, such as 1280x720"
    )
    width: Integer | None = Field(None, description="an even number of pixels")
    height: Integer | None = Field(None, description="an even number of pixels")
    fps: Integer | None = Field(None, description="a whole number of frames a second")
    negative_prompt: Text | None = Field(
        None, description=f"text of at most {MAX_PROMPT_CHARACTERS} characters, without NUL"
    )
    num_inference_steps: Integer | None = Field(
        None, ge=1, le=MAX_STEPS, description=f"a whole number from 1 to {MAX_STEPS}"
    )
    guidance_scale: Number | None = Field(None, ge=0, le=50, description="a number from 0 to 50")
    guidance_scale_2: Number | None = Field(None, ge=0, le=50, description="a number from 0 to 50")
    flow_shift: Number | None = Field(None, ge=0.1, le=50, description="a number from 0.1 to 50")
    timeline: list[TimelineEntry] = Field([], max_length=MAX_TIMELINE_ENTRIES, description=_TIMELINE)
    # By now each input is an id: a file's, a video's, or for an upload its checksum.
    input_reference: str | None = Field(None, description=f"an image or a video: {REFERENCE_FORMS}")
    video_reference: str | None = Field(None, description=f"a video: {REFERENCE_FORMS}")
    reference_images: list[str] = Field(
        [], max_length=MAX_REFERENCE_IMAGES, description=f"a list of at most {MAX_REFERENCE_IMAGES} images"
    )
    strength: Number | None = Field(None, ge=0, le=1, description="a number from 0 (keep the source) to 1")
    lora: Annotated[LoraChoice | None, BeforeValidator(_name_as_choice)] = Field(
        None, description='a name from the catalog, or {"name": "...", "scale": 0.8} with a scale from -4 to 4'
    )
    color_anchor: bool = Field(False, description="true or false")
    priority: Priority = Field("normal", description=_PRIORITY)
    metadata: Metadata = Field({}, description=_METADATA)


class BranchRequest(JobRequest):
    """What is left out stays as it is in the old job."""

    from_seconds: Number | None = Field(None, ge=0, description="a number of seconds, 0 or more")
    prompt: Prompt | None = Field(None, description=_PROMPT)
    timeline: list[TimelineEntry] | None = Field(None, max_length=MAX_TIMELINE_ENTRIES, description=_TIMELINE)
    replace: bool = Field(False, description="true to take the old job's place in its batch, or false")
    priority: Priority | None = Field(None, description=_PRIORITY)
    metadata: Metadata | None = Field(None, description=_METADATA)


R = TypeVar("R", bound=Request)


def parse_request(fields: Mapping[str, Any]) -> VideoRequest:
    return parse_as(VideoRequest, fields)


def parse_as(kind: type[R], fields: Mapping[str, Any]) -> R:
    """A field that is null counts as left out."""
    given = {name: value for name, value in fields.items() if value is not None}
    for name in given:
        if name not in kind.model_fields:
            raise unknown_field(name, list(kind.model_fields))
    try:
        return kind.model_validate(given)
    except ValidationError as error:
        location = error.errors()[0]["loc"]
        name = str(location[0])
        allowed = kind.model_fields[name].description
        if name not in given:
            raise InvalidRequest(name, f"`{name}` is required. It must be {allowed}.", "missing_field") from None
        entry = f" Entry {location[1] + 1} is not." if len(location) > 1 and isinstance(location[1], int) else ""
        raise InvalidRequest(name, f"`{name}` must be {allowed}.{entry}") from None


def unknown_field(name: str, known: list[str]) -> InvalidRequest:
    name = name[:100].encode(errors="replace").decode()
    guess = "".join(f" Did you mean `{near}`?" for near in difflib.get_close_matches(name, known, n=1, cutoff=0.75))
    message = f"Unknown field `{name}`.{guess} The fields are: {', '.join(sorted(known))}."
    return InvalidRequest(name, message, "unknown_field")
