"""Turns a file's headings and cells into a request's fields."""

import difflib
import json
import re
from collections.abc import Callable, Iterable
from typing import Any

from jobs.errors import InvalidRequest
from jobs.planning.fields import Shape
from jobs.planning.manifest import METADATA
from jobs.planning.request import ROW_FIELDS, RowRequest, parse_as
from jobs.sheets.sheet import Sheet

FIELD_BY_HEADING = {heading: name for name, field in ROW_FIELDS.items() for heading in field.headings}
# These fields came after sheets did, so a sheet that works may already have notes under one of their names. Add every
# new field here.
LATER_FIELDS = {"audio_reference", "boundary_ratio", "end_image", "generate_sound", "keyframes", "loras"}
LATER_FIELDS |= {"continues", "takes"}
_FIRST_HEADINGS = {heading: name for heading, name in FIELD_BY_HEADING.items() if name not in LATER_FIELDS}
MAX_COLUMNS = 200
# An input is given as an id, a `data:` URL, or a path that ends in a suffix.
_INPUT = re.compile(r"(file|video|input)_[0-9a-f]{32}(_\d+)?|data:.*|.*\.[A-Za-z][A-Za-z0-9]{1,4}", re.DOTALL)


def field_named(heading: str) -> str | None:
    return FIELD_BY_HEADING.get(_normal(heading))


def first_field_named(heading: str) -> str | None:
    """Leaves out the later fields, so that they do not change which line of a file counts as its headings."""
    return _FIRST_HEADINGS.get(_normal(heading))


def _misspelt_field(heading: str) -> str | None:
    without_unit = re.sub(r"_?[(\[].*", "", _normal(heading[:100]))
    return next(iter(difflib.get_close_matches(without_unit, _FIRST_HEADINGS, n=1, cutoff=0.75)), None)


def _normal(heading: str) -> str:
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", heading.strip().strip("*:# ").replace("LoRA", "Lora"))
    return re.sub(r"[\s_-]+", "_", words).lower()


class Columns:
    """Decides which field each heading's cells go to. A bad heading is reported once, and not for every row."""

    def __init__(self, sheet: Sheet, cells_under: Callable[[str], Iterable[tuple[int, Any]]]) -> None:
        """`cells_under` yields the line and the value of each cell under a heading that is not empty."""
        self._sheet = sheet
        self._cells_under = cells_under
        self._targets: dict[str, str | None] = {}

    def target(self, heading: str, line: int) -> str | None:
        """Returns a field's name, or `metadata.` followed by a key, or None if the heading is refused."""
        if heading not in self._targets:
            self._targets[heading] = self._choose(heading.strip(), line, self._cells_under(heading))
        return self._targets[heading]

    def job(self, cells: dict[str, Any], line: int) -> dict[str, Any]:
        fields, extra = {}, {}
        for heading, value in cells.items():
            target = self.target(heading, line) or ""
            if target.startswith(METADATA):
                extra[target.removeprefix(METADATA)] = value
            elif target in fields:
                self._sheet.complain(line, heading, f"`{target}` is given twice.")
            elif target:
                fields[target] = value
        if extra and isinstance(metadata := fields.get("metadata") or {}, dict):
            fields["metadata"] = extra | metadata
        return fields

    def _choose(self, heading: str, line: int, cells: Iterable[tuple[int, Any]]) -> str | None:
        if field := first_field_named(heading):
            self._sheet.columns[field] = heading
            return field
        if heading.lower().startswith(METADATA):
            return METADATA + heading[len(METADATA) :]
        if len(self._targets) > MAX_COLUMNS:
            self._sheet.complain(line, None, f"There are more than {MAX_COLUMNS} columns.")
            return None
        if field := field_named(heading):
            return self._choose_later_field(heading, field, cells)
        if near := _misspelt_field(heading):
            advice = f"Did you mean `{near}`? To keep it as a note, call it `{METADATA}{heading}`."
            self._sheet.complain(line, heading, f"This is not a field. {advice}")
            return None
        self._sheet.warnings.append(f"The column {heading[:100]!r} is no field, and is kept as metadata.")
        return METADATA + heading

    def _choose_later_field(self, heading: str, field: str, cells: Iterable[tuple[int, Any]]) -> str:
        # A heading that is close to an older one has always been refused, so no sheet has notes under it. Its bad
        # cells are reported, which is better than to render without them.
        if not _misspelt_field(heading) and (reason := self._reason_for_notes(field, cells)):
            self._sheet.warnings.append(f"The column {heading[:100]!r} is kept as metadata, because {reason}.")
            return METADATA + heading
        self._sheet.columns[field] = heading
        self._sheet.warnings.append(f"The column {heading[:100]!r} is taken as the field `{field}`.")
        return field

    def _reason_for_notes(self, field: str, cells: Iterable[tuple[int, Any]]) -> str | None:
        if field in self._sheet.columns:
            return f"`{field}` already has a column"
        return next(
            (
                f"line {line} holds something that `{field}` does not take"
                for line, value in cells
                if not _fits(field, value)
            ),
            None,
        )


def _fits(field: str, value: Any) -> bool:
    if field == "continues":
        return isinstance(value, str | int) and str(value).lower() not in ("yes", "no", "true", "false")
    if ROW_FIELDS[field].shape == Shape.INPUT:
        # An id or a URL may be wrapped in an object.
        given = next(iter(value.values())) if isinstance(value, dict) and len(value) == 1 else value
        return isinstance(given, str) and bool(_INPUT.fullmatch(given))
    try:
        parse_as(RowRequest, {"prompt": "a", field: parse_cell(field, value) if isinstance(value, str) else value})
    except (ValueError, InvalidRequest):
        return False
    return True


def parse_cell(field: str, text: str, *, decimal_comma: bool = False) -> Any:
    """Turns a cell's text into the value of a field.

    It raises ValueError for text that could be read in two ways. A value that is merely wrong is passed on, because
    the request's own check explains it better.
    """
    if field not in ROW_FIELDS:
        return text
    shape, is_list = ROW_FIELDS[field].shape, ROW_FIELDS[field].is_list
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
        return {"at": _number(field, at.strip(), decimal_comma), "image": image.strip()}
    return text.lower() if shape == Shape.CHOICE else text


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
