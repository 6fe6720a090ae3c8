"""Turns a file's headings and cells into a request's fields."""

import difflib
import json
import re
from typing import Any

from jobs.planning.fields import Shape
from jobs.planning.request import VIDEO_FIELDS
from jobs.sheets.sheet import Sheet

FIELD_BY_HEADING = {heading: name for name, field in VIDEO_FIELDS.items() for heading in field.headings}
METADATA = "metadata."
MAX_COLUMNS = 200


def field_named(heading: str) -> str | None:
    return FIELD_BY_HEADING.get(_normal(heading))


def _normal(heading: str) -> str:
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", heading.strip().strip("*:# "))
    return re.sub(r"[\s_-]+", "_", words).lower()


class Columns:
    """Decides which field each heading's cells go to. A bad heading is reported once, and not for every row."""

    def __init__(self, sheet: Sheet) -> None:
        self._sheet = sheet
        self._targets: dict[str, str | None] = {}

    def target(self, heading: str, line: int) -> str | None:
        """Returns a field's name, or `metadata.` followed by a key, or None if the heading is refused."""
        if heading not in self._targets:
            self._targets[heading] = self._choose(heading.strip(), line)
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

    def _choose(self, heading: str, line: int) -> str | None:
        if field := field_named(heading):
            self._sheet.columns[field] = heading
            return field
        if heading.lower().startswith(METADATA):
            return METADATA + heading[len(METADATA) :]
        if len(self._targets) > MAX_COLUMNS:
            self._sheet.complain(line, None, f"There are more than {MAX_COLUMNS} columns.")
            return None
        without_unit = re.sub(r"_?[(\[].*", "", _normal(heading[:100]))
        for near in difflib.get_close_matches(without_unit, FIELD_BY_HEADING, n=1, cutoff=0.75):
            advice = f"Did you mean `{near}`? To keep it as a note, call it `{METADATA}{heading}`."
            self._sheet.complain(line, heading, f"This is not a field. {advice}")
            return None
        self._sheet.warnings.append(f"The column {heading[:100]!r} is no field, and is kept as metadata.")
        return METADATA + heading


def parse_cell(field: str, text: str, *, decimal_comma: bool = False) -> Any:
    """Turns a cell's text into the value of a field.

    It raises ValueError for text that could be read in two ways. A value that is merely wrong is passed on, because
    the request's own check explains it better.
    """
    if field not in VIDEO_FIELDS:
        return text
    shape = VIDEO_FIELDS[field].shape
    is_list_of_inputs = shape == Shape.INPUT and VIDEO_FIELDS[field].is_list
    if shape in (Shape.WHOLE_NUMBER, Shape.NUMBER):
        return _number(field, text, decimal_comma)
    if shape == Shape.JSON or ((shape == Shape.NAME_AND_SCALE or is_list_of_inputs) and text[:1] in ("{", "[")):
        try:
            return json.loads(text)
        except (ValueError, RecursionError) as error:
            raise ValueError(f"`{field}` must be JSON: {error}.") from None
    if shape == Shape.NAME_AND_SCALE:
        name, _, scale = text.partition(":")
        return {"name": name.strip(), "scale": _number(field, scale.strip(), decimal_comma) or None}
    if is_list_of_inputs:
        return (
            [text] if text.startswith("data:") else [part.strip() for part in re.split(r"[;|\n]", text) if part.strip()]
        )
    return text.lower() if shape == Shape.CHOICE else text


def _number(field: str, text: str, decimal_comma: bool) -> str:
    text = text.removeprefix("'").replace("\u2212", "-")
    if field == "seed" and re.fullmatch(r"[\d.,]+[eE]\+?\d+", text):
        raise ValueError(
            f"A spreadsheet has rounded this seed to {text}. Format the column as text, and type it again."
        )
    if grouped := re.fullmatch(r"[1-9]\d{0,2}([.,])\d{3}", text):
        is_decimal_mark = (grouped[1] == ",") == decimal_comma
        if VIDEO_FIELDS[field].shape == Shape.WHOLE_NUMBER or not is_decimal_mark:
            raise ValueError(f"{text} can be read in two ways. Write it without a separator for thousands.")
    return text.replace(",", ".") if re.fullmatch(r"-?\d*,\d+", text) else text
