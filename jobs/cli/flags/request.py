"""Gives a command a flag for each field of a request for a video, and reads the flags back as fields."""

import inspect
from collections.abc import Callable, Collection, Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any, TypeVar

from typer import Option

from jobs.cli.client.pasted_paths import find_file
from jobs.cli.flags.common import At, Timeline, parse_json, parse_timeline
from jobs.errors import InvalidRequest
from jobs.planning.fields import RequestField, Shape
from jobs.planning.request import VIDEO_FIELDS

Command = TypeVar("Command", bound=Callable[..., None])

# `--help` lists the flags that people use most before the others. A field that is not named here comes last.
_HELP_ORDER = (
    *("model", "seconds", "num_frames", "timeline", "size", "width", "height", "fps", "seed"),
    *("input_reference", "video_reference", "strength", "reference_images", "end_image", "keyframes"),
    *("audio_reference", "generate_sound", "loras", "color_anchor"),
    *("negative_prompt", "num_inference_steps", "guidance_scale", "guidance_scale_2", "flow_shift", "boundary_ratio"),
    *("priority", "name", "metadata"),
)
# The prompt is the command's argument, so it has no flag. One `--lora` gives `lora`, and more give `loras`.
_FIELDS = [
    VIDEO_FIELDS[name] for name in dict.fromkeys((*_HELP_ORDER, *VIDEO_FIELDS)) if name not in ("prompt", "lora")
]
_TYPES: dict[Shape, Any] = {
    Shape.WHOLE_NUMBER: int,
    Shape.NUMBER: float,
    Shape.SWITCH: bool,
    Shape.INPUT: Path,
    Shape.NAME_AND_SCALE: list[str],
    Shape.TIMED_INPUTS: list[str],
}
_METAVARS = {
    Shape.JSON: "JSON",
    Shape.NAME_AND_SCALE: "NAME[:SCALE]",
    Shape.INPUT: "FILE",
    Shape.TIMED_INPUTS: "SECONDS=FILE",
}


def with_request_flags(*, after: str, only: Collection[str] = VIDEO_FIELDS) -> Callable[[Command], Command]:
    """Typer reads a command's flags from its signature, so this puts them there, in place of `**flags`."""

    def add_flags(command: Command) -> Command:
        own = inspect.signature(command).parameters
        parameters = [parameter for parameter in own.values() if parameter.kind != parameter.VAR_KEYWORD]
        place = list(own).index(after) + 1
        parameters[place:place] = [each for field in _FIELDS if field.name in only for each in _parameters(field)]
        command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        return command

    return add_flags


def fields_from(flags: Mapping[str, Any]) -> dict[str, Any]:
    """The request's fields, apart from the inputs of `files_from`. A keyframe's image is a path."""
    fields = {
        field.name: _value(field, flags) for field in _FIELDS if field.shape != Shape.INPUT and field.name in flags
    }
    if len(fields["loras"]) == 1:
        (fields["lora"],) = fields.pop("loras")
    return fields


def files_from(flags: Mapping[str, Any]) -> list[tuple[str, Path]]:
    """The request's inputs, as pairs of a field's name and a file to upload."""
    given = ((field, flags[field.name]) for field in _FIELDS if field.shape == Shape.INPUT and flags.get(field.name))
    paths = [(field.name, path) for field, value in given for path in (value if field.is_list else [value])]
    return [(name, find_file(Path(), str(path))) for name, path in paths]


def _parameters(field: RequestField) -> Iterator[inspect.Parameter]:
    if field.name == "timeline":
        yield from (_parameter("at", At), _parameter("timeline", Timeline))
        return
    flag = field.flag
    # Typer adds a `--no-` form to a switch that has no explicit name. A switch that is off by default needs none.
    names = flag.names or ((f"--{field.name.replace('_', '-')}",) if field.default is False else ())
    metavar = flag.metavar or _METAVARS.get(field.shape)
    option = Option(*names, help=flag.help, metavar=metavar)
    kind = list[Path] if field.shape == Shape.INPUT and field.is_list else _TYPES.get(field.shape, str)
    yield _parameter(field.name, Annotated[kind | None, option])


def _parameter(name: str, annotation: Any) -> inspect.Parameter:
    return inspect.Parameter(name, inspect.Parameter.POSITIONAL_OR_KEYWORD, default=None, annotation=annotation)


def _value(field: RequestField, flags: Mapping[str, Any]) -> Any:
    value = flags[field.name]
    if field.name == "timeline":
        return parse_timeline(flags["at"], value)
    if field.shape == Shape.JSON:
        return parse_json(field.name, value)
    if field.shape == Shape.NAME_AND_SCALE:
        return [dict(zip(("name", "scale"), text.rsplit(":", 1), strict=False)) for text in value or [] if text]
    if field.shape == Shape.TIMED_INPUTS:
        return [_keyframe(text) for text in value or []]
    return value


def _keyframe(text: str) -> dict[str, str]:
    at, equals, name = text.partition("=")
    if not equals:
        raise InvalidRequest("keyframes", "--keyframe must be SECONDS=FILE, such as --keyframe 4=door.png.")
    return {"at": at, "image": str(find_file(Path(), name))}
