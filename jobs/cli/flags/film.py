"""The flags for a film's options, which `film`, `submit` and the commands for schedules share."""

import inspect
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

from typer import Option

_FILE = {"exists": True, "dir_okay": False}
_FLAGS: dict[str, tuple[type, dict[str, Any]]] = {
    "version": (str, {"metavar": "NAME", "help": "Such as vertical. Each keeps its own options. Default: main."}),
    "crossfade": (float, {"metavar": "SECONDS", "help": "At each joint whose row gives none. Default: a cut."}),
    "soundtrack": (Path, {"help": "Music, which is lowered under each voice and fades out.", **_FILE}),
    "soundtrack_gain_db": (float, {"metavar": "DB", "help": "Such as -6, for quieter music."}),
    "loudness": (float, {"metavar": "LUFS", "help": "Such as -16 or -23. Default: only the peaks are limited."}),
    "subtitles": (Path, {"help": "An SRT or WebVTT file, in place of the clips' own.", **_FILE}),
    "size": (str, {"metavar": "WxH", "help": "Default: the first shot's."}),
    "fit": (str, {"metavar": "pad|crop", "help": "For clips of another shape. Default: pad, with black bars."}),
    "fps": (str, {"metavar": "RATE", "help": "Such as 25, 29.97 or 30000/1001. Default: the first shot's."}),
    "motion": (str, {"metavar": "repeat|interpolate", "help": "For clips of another rate. Interpolating is slow."}),
    "format": (str, {"metavar": "mp4|mov", "help": "mov is ProRes."}),
}
# Beside the flags for shots, these would be ambiguous.
_PREFIXED = ("version", "size", "fps", "format")


def film_parameters(prefix: str = "") -> list[inspect.Parameter]:
    """Typer reads a command's flags from its signature, into which the caller puts these."""
    return [
        inspect.Parameter(
            _flag_of(field, prefix),
            inspect.Parameter.POSITIONAL_OR_KEYWORD,
            default=None,
            annotation=Annotated[kind | None, Option(**options)],
        )
        for field, (kind, options) in _FLAGS.items()
    ]


def film_fields(flags: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """Returns the fields that are given. A file is still a path."""
    values = {field: flags[_flag_of(field, prefix)] for field in _FLAGS}
    return {
        field: str(value) if isinstance(value, Path) else value for field, value in values.items() if value is not None
    }


def _flag_of(field: str, prefix: str) -> str:
    return prefix + field if field in _PREFIXED else field
