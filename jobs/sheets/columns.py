"""Decides which field each column of a file goes to."""

import re
from collections.abc import Callable, Iterable
from typing import Any

from jobs.errors import InvalidRequest
from jobs.planning.batch.manifest import METADATA
from jobs.planning.fields import Shape
from jobs.planning.request import ROW_FIELDS, RowRequest, parse_as
from jobs.sheets.cells import parse_cell
from jobs.sheets.headings import field_named, first_field_named, misspelt_field
from jobs.sheets.paths import ID_OR_DATA
from jobs.sheets.sheet import Sheet

MAX_COLUMNS = 200
# An input is given as an id, a `data:` URL, or a path that ends in a suffix and may stand in quotes.
_INPUT = re.compile(ID_OR_DATA.pattern + r"|.*\.[A-Za-z][A-Za-z0-9]{1,4}[\"'”’]?", re.DOTALL)
_ANSWERS = {"yes", "no", "y", "n", "x", "true", "false"}
# The fields of each pair say the same thing, so a row can have only one of them.
_RIVALS = {"seconds": "num_frames", "num_frames": "seconds", "loras": "lora"}


class Columns:
    """A bad heading is reported once, and not for every row."""

    def __init__(
        self,
        sheet: Sheet,
        headings: Iterable[str],
        cells_under: Callable[[str], Iterable[tuple[int, Any]]],
        *,
        decimal_comma: bool = False,
    ) -> None:
        """`cells_under` yields the line and the value of each cell under a heading that is not empty."""
        self._sheet = sheet
        self._cells_under = cells_under
        self._decimal_comma = decimal_comma
        self._targets: dict[str, str | None] = {}
        # A later heading gives way to these, even if it stands before them.
        self._first_fields = set(map(first_field_named, headings))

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
        if near := misspelt_field(heading):
            advice = f"Did you mean `{near}`? To keep it as a note, call it `{METADATA}{heading}`."
            self._sheet.complain(line, heading, f"This is not a field. {advice}")
            return None
        self._sheet.warnings.append(f"The column {heading[:100]!r} is no field, and is kept as metadata.")
        return METADATA + heading

    def _choose_later_field(self, heading: str, field: str, cells: Iterable[tuple[int, Any]]) -> str:
        # A heading that is close to an older one has always been refused, so no sheet has notes under it. Its bad
        # cells are reported, which is better than to render without them.
        if not misspelt_field(heading) and (reason := self._reason_for_notes(field, cells)):
            self._sheet.warnings.append(f"The column {heading[:100]!r} is kept as metadata, because {reason}")
            return METADATA + heading
        self._sheet.columns[field] = heading
        self._sheet.warnings.append(f"The column {heading[:100]!r} is taken as the field `{field}`.")
        return field

    def _reason_for_notes(self, field: str, cells: Iterable[tuple[int, Any]]) -> str | None:
        for name in (field, _RIVALS.get(field, field)):
            if name in self._sheet.columns or name in self._first_fields:
                return f"`{name}` already has a column."
        cells = list(cells)
        if field == "continues" and cells and all(str(value).lower() in _ANSWERS for _, value in cells):
            return "it holds yes or no, and not the name of an earlier row."
        only_files = cells and all(isinstance(value, str) and not ID_OR_DATA.fullmatch(value) for _, value in cells)
        if ROW_FIELDS[field].shape == Shape.INPUT and only_files and not self._sheet.may_name_files:
            return "it holds no id, and the server reads no file by its name. `longtake submit` uploads such files."
        for line, value in cells:
            if fault := misfit(field, value, decimal_comma=self._decimal_comma):
                return f"line {line} holds something that `{field}` does not take. {fault}"
        return None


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
