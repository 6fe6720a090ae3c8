"""Says which field a heading names."""

import difflib
import re

from jobs.planning.request import ROW_FIELDS

# These came after sheets did, so a sheet that works may already have notes under one of their names. Add every new
# field to the first list, and every new name for a field to the second.
_LATER_FIELDS = {"audio_reference", "boundary_ratio", "end_image", "generate_sound", "keyframes", "loras"}
_LATER_FIELDS |= {"continues", "takes", "user", "max_gpu_seconds"}
_LATER_NAMES = {
    "name": ("shot", "shot_name", "shot_id", "shot_no", "shot_number"),
    "seconds": ("length",),
    "input_reference": ("start_still", "start_image"),
    "end_image": ("end_still",),
}
_HEADINGS = {heading: name for name, field in ROW_FIELDS.items() for heading in field.headings}
_FIRST_HEADINGS = {heading: name for heading, name in _HEADINGS.items() if name not in _LATER_FIELDS}
_HEADINGS |= {heading: name for name, headings in _LATER_NAMES.items() for heading in headings}
# Each unit has the fields that it can stand after, and the field that the column then is.
_UNITS = {
    "s|secs?|seconds?|(h?h:)?m?m:ss": {"seconds": "seconds"},
    "f|frames?": {"seconds": "num_frames", "num_frames": "num_frames"},
    "px|pixels?|w_?[x×]_?h": {name: name for name in ("size", "width", "height")},
    "fps|hz": {"fps": "fps"},
}


def field_named(heading: str) -> str | None:
    name, unit = _name_and_unit(heading)
    if (field := _HEADINGS.get(name)) is None or unit is None:
        return field
    return next((fields.get(field) for units, fields in _UNITS.items() if re.fullmatch(units, unit)), None)


def first_field_named(heading: str) -> str | None:
    """Knows only the headings that the first release knew, which a sheet cannot have notes under."""
    return _FIRST_HEADINGS.get(_normal(heading))


def misspelt_field(heading: str) -> str | None:
    name = _name_and_unit(heading[:100])[0]
    return next(iter(difflib.get_close_matches(name, _FIRST_HEADINGS, n=1, cutoff=0.75)), None)


def is_unit(cell: str) -> bool:
    return any(re.fullmatch(units, _normal(cell[:100].strip("()[]"))) for units in _UNITS)


def _name_and_unit(heading: str) -> tuple[str, str | None]:
    name, *unit = re.split(r"_?[(\[]", _normal(heading), maxsplit=1)
    return name.removesuffix("."), unit[0].strip("_.)]").removeprefix("in_") if unit else None


def _normal(heading: str) -> str:
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", heading.strip().strip("*:# ").replace("LoRA", "Lora"))
    return re.sub(r"[\s_-]+", "_", words).lower()
