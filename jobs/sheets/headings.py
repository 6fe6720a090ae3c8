"""Says which field a heading names."""

import difflib
import re

from jobs.planning.request import ROW_FIELDS

_HEADINGS = {heading: name for name, field in ROW_FIELDS.items() for heading in field.headings}
# A heading that has only such words is spelt rightly, however close it is to a field's, as `Speed` is to `seed`.
_USUAL_WORDS = re.compile(
    "action|angle|audio|camera|cast|code|continuity|count|date|day|desc|description|dialogue|end|frame|framing|in|label|"
    "lens|lights?|list|location|mood|move|notes?|order|out|pages?|props?|ref|reference|reel|scene|set|setup|shoot|shot|"
    "sides?|size|slate|sound|speed|start|state|status|step|style|take|time|timing|titles?|type|video|vfx|weight"
)
# Each unit has the fields that it can stand after, and the field that the column then is.
_UNITS = {
    "s|secs?|seconds?|(h?h:)?m?m:ss": {
        name: name for name in ("seconds", "from_seconds", "to_seconds", "voice_at", "crossfade")
    },
    "f|frames?": {"seconds": "num_frames", "num_frames": "num_frames"},
    "px|pixels?|w_?[x×]_?h": {name: name for name in ("size", "width", "height")},
    "fps|hz": {"fps": "fps"},
}


def field_named(heading: str) -> str | None:
    name, unit = _name_and_unit(heading)
    if (field := _HEADINGS.get(name)) is None or unit is None:
        return field
    return next((fields.get(field) for units, fields in _UNITS.items() if re.fullmatch(units, unit)), None)


def misspelt_field(heading: str) -> str | None:
    name = _name_and_unit(heading[:100])[0]
    if name not in _HEADINGS and all(map(_USUAL_WORDS.fullmatch, name.split("_"))):
        return None
    return next(iter(difflib.get_close_matches(name, _HEADINGS, n=1, cutoff=0.75)), None)


def is_unit(cell: str) -> bool:
    return any(re.fullmatch(units, _normal(cell[:100].strip("()[]"))) for units in _UNITS)


def _name_and_unit(heading: str) -> tuple[str, str | None]:
    name, *unit = re.split(r"_?[(\[]", _normal(heading), maxsplit=1)
    return name.removesuffix("."), unit[0].strip("_.)]").removeprefix("in_") if unit else None


def _normal(heading: str) -> str:
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", heading.strip().strip("*:# ").replace("LoRA", "Lora"))
    return re.sub(r"[\s_-]+", "_", words).lower()
