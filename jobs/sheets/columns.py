"""Decides which field each column of a file goes to."""

import re
from collections.abc import Callable, Iterable
from typing import Any

from jobs.errors import InvalidRequest
from jobs.planning.batch.manifest import METADATA
from jobs.planning.fields import Shape
from jobs.planning.request import ROW_FIELDS, RowRequest, parse_as
from jobs.sheets.cells import parse_cell
from jobs.sheets.headings import field_named, misspelt_field
from jobs.sheets.paths import ID_OR_DATA
from jobs.sheets.sheet import Sheet

MAX_COLUMNS = 200
# An input is given as an id, a `data:` URL, or a path that ends in a suffix and may stand in quotes.
_INPUT = re.compile(ID_OR_DATA.pattern + r"|.*\.[A-Za-z][A-Za-z0-9]{1,4}[\"'”’]?", re.DOTALL)
# In a shot list, `Size` says how close the camera is.
_FRAMING = re.compile(
    r"\b([ebmvx]?(cu|ls|ws)|[fm]s|mfs|ots|pov|[23]-?s(hot)?|close|closeup|medium|mid|wide|long|full|insert|shot)\b",
    re.IGNORECASE,
)


class Columns:
    """A bad heading is reported once, and not for every row."""

    def __init__(self, sheet: Sheet, cells_under: Callable[[str], Iterable[Any]]) -> None:
        """`cells_under` yields those cells under a heading that are not empty."""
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

    def _choose(self, heading: str, line: int, cells: Iterable[Any]) -> str | None:
        if (field := field_named(heading)) == "size" and _are_framings(cells):
            self._sheet.note(f"The column {heading[:100]!r} holds sizes of shots, and is kept as metadata.")
            return METADATA + heading
        if field:
            self._sheet.columns[field] = heading
            return field
        if heading.lower().startswith(METADATA):
            return METADATA + heading[len(METADATA) :]
        if len(self._targets) > MAX_COLUMNS:
            self._sheet.complain(line, None, f"There are more than {MAX_COLUMNS} columns.")
            return None
        if near := misspelt_field(heading):
            advice = f"Did you mean `{near}`? To keep it as a note, call it `{METADATA}{heading}`."
            self._sheet.complain(line, heading, f"This is not a field. {advice}")
            return None
        self._sheet.note(f"The column {heading[:100]!r} is no field, and is kept as metadata.")
        return METADATA + heading


def _are_framings(cells: Iterable[Any]) -> bool:
    texts = [str(cell)[:100] for cell in cells]
    has_pixels = any(re.search("[0-9]{2}", text) for text in texts)
    return not has_pixels and 2 * sum(bool(_FRAMING.search(text)) for text in texts) >= len(texts) > 0


def misfit(field: str, value: Any, *, decimal_comma: bool = False) -> str | None:
    """Says why a cell is no value of this field."""
    if field == "continues" and isinstance(value, int):
        return None
    if ROW_FIELDS[field].shape == Shape.INPUT:
        # An id or a URL may be wrapped in an object.
        given = next(iter(value.values())) if isinstance(value, dict) and len(value) == 1 else value
        return None if isinstance(given, str) and _INPUT.fullmatch(given) else "It must be a file's name, or an id."
    try:
        parsed = parse_cell(field, value, decimal_comma=decimal_comma) if isinstance(value, str) else value
        parse_as(RowRequest, {"prompt": "a", field: parsed})
    except (ValueError, InvalidRequest) as error:
        return str(error)
    return None
