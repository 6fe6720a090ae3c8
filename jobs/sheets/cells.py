"""Turns the text of a cell, or of a flag, into the value of a field."""

import json
import re
from typing import Any

from jobs.planning.fields import Shape
from jobs.planning.request import ROW_FIELDS
from jobs.sheets.workbook_marks import UNCALCULATED

_SPREADSHEET_ERROR = re.compile(r"#(N/A|NAME\?|GETTING_DATA|[A-Z][A-Z/0]{2,11}!)|Err:5[0-9]{2}")
_NUMBER = r"[0-9]{1,9}(?:[.,][0-9]{1,9})?"
_CLOCK = re.compile(r"(?:([0-9]{1,3}):(?=[0-5][0-9]:))?([0-9]{1,4}):([0-5][0-9](?:[.,][0-9]{1,6})?)")
_WITH_UNITS = re.compile(
    rf"(?:({_NUMBER}) ?(?:m|mins?|minutes?)\.? ?)?(?:({_NUMBER}) ?(?:s|secs?|seconds?)\.?)?", re.IGNORECASE
)


def parse_cell(field: str, text: str, *, decimal_comma: bool = False) -> Any:
    """Raises ValueError for text that could be read in two ways.

    A value that is merely wrong is passed on, because the request's own check explains it better.
    """
    if field not in ROW_FIELDS:
        return text
    if text == UNCALCULATED:
        raise ValueError("This formula has no stored result. Open the file in a spreadsheet, and save it again.")
    if _SPREADSHEET_ERROR.fullmatch(text):
        raise ValueError(f"The spreadsheet shows the error {text} here.")
    shape, is_list = ROW_FIELDS[field].shape, ROW_FIELDS[field].is_list
    if field in ("seconds", "from_seconds", "to_seconds", "voice_at", "crossfade"):
        return _seconds(field, text, decimal_comma)
    if shape in (Shape.WHOLE_NUMBER, Shape.NUMBER):
        return _number(field, text, decimal_comma)
    if shape == Shape.JSON or ((shape == Shape.NAME_AND_SCALE or is_list) and text[:1] in ("{", "[")):
        try:
            return json.loads(text)
        except (ValueError, RecursionError) as error:
            raise ValueError(f"`{field}` must be JSON: {error}.") from None
    if not is_list:
        return _item(field, text, decimal_comma)
    # A `data:` URL holds a semicolon of its own.
    parts = [text] if text.startswith("data:") else re.split(r";(?!base64,)|[|\n]", text)
    return [_item(field, part.strip(), decimal_comma) for part in parts if part.strip()]


def _item(field: str, text: str, decimal_comma: bool) -> Any:
    shape = ROW_FIELDS[field].shape
    if shape == Shape.NAME_AND_SCALE:
        name, _, scale = text.partition(":")
        return {"name": name.strip(), "scale": _number(field, scale.strip(), decimal_comma) or None}
    if shape == Shape.TIMED_INPUTS:
        at, equals, image = text.partition("=")
        if not equals:
            raise ValueError(f"`{field}` must be SECONDS=FILE, with `;` between several, such as 4=a.png; 8=b.png.")
        return {"at": _seconds(field, at.strip(), decimal_comma), "image": image.strip()}
    return text.lower() if shape == Shape.CHOICE else text


def _seconds(field: str, text: str, decimal_comma: bool) -> str:
    """Takes a number, a time such as 0:08 or 00:00:08, or one with units such as 8s or 1 min 30 s."""
    text = " ".join(text.removeprefix("'").split())
    if clock := _CLOCK.fullmatch(text):
        hours, minutes, seconds = (float((part or "0").replace(",", ".")) for part in clock.groups())
        if clock[1] and not seconds and (hours or minutes):
            short = 60 * hours + minutes
            raise ValueError(
                f"The time {text} is ambiguous: a spreadsheet takes a typed {hours:.0f}:{minutes:02.0f} for hours and "
                f"minutes. Write {short:.0f} or {60 * short:.0f}, as a number of seconds."
            )
        return f"{3600 * hours + 60 * minutes + seconds:.6f}"
    if re.fullmatch(r"[0-9]+([:;][0-9]+){3}", text):
        raise ValueError(f"The timecode {text[:50]} does not say its frame rate. Write a number of seconds.")
    if text and (units := _WITH_UNITS.fullmatch(text)):
        minutes, seconds = (float(_number(field, part or "0", decimal_comma)) for part in units.groups())
        return f"{60 * minutes + seconds:.6f}"
    return _number(field, text, decimal_comma)


def _number(field: str, text: str, decimal_comma: bool) -> str:
    text = text.removeprefix("'").replace("\u2212", "-")
    if field == "seed" and re.fullmatch(r"[\d.,]+[eE]\+?\d+", text):
        raise ValueError(
            f"A spreadsheet has rounded this seed to {text}. Format the column as text, and type it again."
        )
    if grouped := re.fullmatch(r"[1-9]\d{0,2}([.,])\d{3}", text):
        is_decimal_mark = (grouped[1] == ",") == decimal_comma
        if ROW_FIELDS[field].shape == Shape.WHOLE_NUMBER or not is_decimal_mark:
            raise ValueError(f"{text} can be read in two ways. Write it without a separator for thousands.")
    return text.replace(",", ".") if re.fullmatch(r"-?\d*,\d+", text) else text
