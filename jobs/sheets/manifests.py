"""Reads a batch's manifest as a file of jobs, so that submitting it again gives the same ones."""

from collections.abc import Iterable
from typing import Any

from jobs.planning.batch.manifest import COLUMNS, FIELD_COLUMNS, METADATA, RECORD_COLUMNS, text_of_cell
from jobs.planning.request import ROW_FIELDS
from jobs.sheets.cells import parse_cell
from jobs.sheets.sheet import Sheet
from jobs.sheets.table import Header, Record

_REPORT = {*COLUMNS, *RECORD_COLUMNS} - {"name", "prompt", "seed", "model", "seconds", "size"}
_NAMED_AT_MOST = 50


def is_manifest(headings: Iterable[str]) -> bool:
    return set(headings) >= set(COLUMNS)


def read_manifest_table(sheet: Sheet, header: Header, records: Iterable[Record]) -> None:
    rows = []
    for line, cells in records:
        row = {}
        for heading, cell in zip(header.headings, cells, strict=False):
            try:
                if heading and cell:
                    text = text_of_cell(cell)
                    decimal_comma = header.delimiter == ";"
                    row[heading] = (
                        text if heading in _REPORT else parse_cell(heading, text, decimal_comma=decimal_comma)
                    )
            except ValueError as error:
                sheet.complain(line, heading, str(error))
        rows += [(line, row)] if row else []
    if not set(header.headings) & set(FIELD_COLUMNS):
        sheet.warnings.append("This manifest has no inputs, and no settings but the seed, model, length and size.")
    read_manifest_rows(sheet, rows)


def read_manifest_rows(sheet: Sheet, rows: Iterable[tuple[int, dict[str, Any]]]) -> None:
    lost, storyboard = [], True
    # Each variant has a row here, so an update must not apply the batch's sweep to them again.
    sheet.settings["sweep"] = {}
    for line, row in rows:
        shot, cannot = f"Shot {row.get('position')}", row.get("cannot_restore")
        if row.get("status") == "deleted":
            lost.append(f"{shot} was deleted, and is left out.")
            continue
        if cannot:
            lost.append(
                f"{shot} is submitted without {'; '.join(map(str, cannot)) if isinstance(cannot, list) else cannot}."
            )
        storyboard &= bool(row.get("clip")) or str(row.get("storyboard")).lower() == "true"
        sheet.add(line, _job(row))
    sheet.warnings += lost[:_NAMED_AT_MOST] + ["There are more such shots."] * (len(lost) > _NAMED_AT_MOST)
    if storyboard and sheet.jobs and not any("deleted" in each for each in lost):
        _as_storyboard(sheet)
    for job in sheet.jobs:
        # Both give the length. People edit `seconds`, but a storyboard would add a frame to that.
        job.pop("seconds" if sheet.settings.get("storyboard") or "seconds" not in job else "num_frames", None)


def _job(row: dict[str, Any]) -> dict[str, Any]:
    given = {heading: value for heading, value in row.items() if heading not in _REPORT and value not in (None, [])}
    job = {heading: value for heading, value in given.items() if heading in ROW_FIELDS}
    own = {heading.removeprefix(METADATA): value for heading, value in given.items() if heading not in ROW_FIELDS}
    if own and isinstance(rest := job.get("metadata", {}), dict):
        job["metadata"] = own | rest
    return job


def _as_storyboard(sheet: Sheet) -> None:
    ends = [job.pop("end_image", None) for job in sheet.jobs if "clip" not in job]
    sheet.add(sheet.lines[-1], {"input_reference": next(reversed(ends), None)})
    sheet.settings["storyboard"] = True
