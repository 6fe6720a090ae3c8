"""Makes a batch of a file or a folder on this machine, and uploads the files that its rows name."""

import json
import re
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

from jobs.cli.client.http import Client, Json, Refused
from jobs.cli.client.uploads import Uploads
from jobs.errors import InvalidBatch, InvalidRequest, Problem
from jobs.planning.fields import Shape
from jobs.planning.film.request import FILE_FIELDS
from jobs.planning.request import ROW_FIELDS, unknown_field
from jobs.sheets.cells import parse_cell
from jobs.sheets.folders import MAX_CAPTION_BYTES, read_folder
from jobs.sheets.headings import field_named
from jobs.sheets.paths import INPUT_FIELDS, replace_paths_in_cast
from jobs.sheets.read import MAX_FILE_BYTES, read_sheet
from jobs.sheets.sheet import Sheet, without_cell
from jobs.textfiles import read_text_file

MAX_RANGE = 1_000_000
# An update keeps its batch's sweep unless it gives another, or this.
NO_SWEEP = "none"


class LocalBatch:
    def __init__(
        self,
        path: Path,
        model: str | None,
        defaults: list[str] | None,
        sweeps: list[str] | None,
        options: Json,
        cast: Path | None = None,
        *,
        paragraphs: bool = False,
    ) -> None:
        """`options` are more fields of the batch."""
        self._folder = path if path.is_dir() else path.parent
        self._sheet = _read_folder(path) if path.is_dir() else _read_file(path, paragraphs)
        self._flags: Json = {"defaults": {"model": model} if model else {}}
        self._flags["defaults"] |= fields_of_flags(defaults)
        self._flags |= options | ({"cast": _read_cast(cast)} if cast else {})
        self._folder_of_cast = cast.parent if cast else self._folder
        for flag in sweeps or []:
            sweep = self._flags.setdefault("sweep", {})
            if flag != NO_SWEEP:
                field, text = _split_flag(flag)
                sweep.setdefault(field, []).extend(_sweep_values(field, text))

    @contextmanager
    def uploaded(self, client: Client) -> Iterator[Json]:
        """Uploads the batch's files, and yields the batch as the API takes it.

        The uploaded files are deleted afterwards, because jobs and schedules keep their own hold on an input.
        """
        with closing(uploads := Uploads(lambda: client)):
            batch = self._sheet.as_batch(self._flags)
            batch["jobs"] = [self._row_with_ids(uploads, index) for index in range(len(self._sheet.jobs))]
            for place in ("defaults", "sweep", "film"):
                # A path in a flag counts from the current folder, and a path in the file from the file's folder.
                for field in (*INPUT_FIELDS, *FILE_FIELDS) if isinstance(batch.get(place), dict) else ():
                    if batch[place].get(field) is not None:
                        folder = Path() if field in self._flags.get(place, ()) else self._folder
                        batch[place] = batch[place] | {field: uploads.with_ids(batch[place][field], folder)}
            if "cast" in batch:
                id_of = partial(uploads.with_ids, folder=self._folder_of_cast)
                batch["cast"] = replace_paths_in_cast(batch["cast"], id_of)
            if self._sheet.problems:
                raise InvalidBatch([*self._sheet.problems, *_problems_on_server(client, batch)])
            yield batch

    def _row_with_ids(self, uploads: Uploads, index: int) -> Json:
        sheet, row = self._sheet, dict(self._sheet.jobs[index])
        for field in INPUT_FIELDS:
            if field not in row:
                continue
            try:
                row[field] = uploads.with_ids(row[field], self._folder)
            except InvalidRequest as error:
                sheet.reject_cell(index, field, str(error))
                row = without_cell(row, field)
        return row


def _problems_on_server(client: Client, batch: Json) -> list[Problem]:
    """Asks the server for the problems that only it can find, so that one run of the command lists them all."""
    with suppress(Refused):
        try:
            client.call("POST", "/batches", json=batch | {"dry_run": True})
        except InvalidBatch as error:
            return error.problems
    return []


def _read_folder(folder: Path) -> Sheet:
    def read(name: str) -> bytes:
        with (folder / name).open("rb") as file:
            return file.read(MAX_CAPTION_BYTES + 1)

    return read_folder([path.name for path in folder.iterdir() if path.is_file()], read)


def _read_file(path: Path, paragraphs: bool) -> Sheet:
    with path.open("rb") as file:
        return read_sheet(file.read(MAX_FILE_BYTES + 1), path.name, paragraphs=paragraphs)


def _read_cast(path: Path) -> Any:
    try:
        return json.loads(read_text_file(path))
    except (ValueError, RecursionError) as error:
        example = '{"Mara": {"description": "a tall woman", "images": ["mara.jpg"]}}'
        raise InvalidRequest("cast", f"`cast` must be JSON, such as {example}. In {path}: {error}.") from None


def fields_of_flags(flags: list[str] | None) -> Json:
    """A field without a value is null, which in an update removes the batch's default."""
    pairs = map(_split_flag, flags or [])
    return {
        field: _flag_value(field, text) if text or ROW_FIELDS[field].may_be_empty else None for field, text in pairs
    }


def _split_flag(flag: str) -> tuple[str, str]:
    name, equals, text = flag.partition("=")
    if not equals:
        raise InvalidRequest(None, f"--set and --sweep take FIELD=VALUE, such as seconds=10. Got {flag!r}.")
    if (field := field_named(name)) is None:
        raise unknown_field(name, list(ROW_FIELDS))
    return field, text


def _flag_value(field: str, text: str) -> Any:
    try:
        return parse_cell(field, text.strip())
    except ValueError as error:
        raise InvalidRequest(field, str(error)) from error


def _sweep_values(field: str, text: str) -> list[Any]:
    # Text, JSON and paths can hold commas of their own, so for them each flag gives one value.
    if ROW_FIELDS[field].is_free_text or ROW_FIELDS[field].shape in (Shape.JSON, Shape.INPUT, Shape.TIMED_INPUTS):
        return [_flag_value(field, text)]
    values: list[Any] = []
    for part in text.split(","):
        if span := re.fullmatch(r"\s*(\d+)\.\.(\d+)\s*", part):
            if not 0 <= int(span[2]) - int(span[1]) < MAX_RANGE:
                raise InvalidRequest(field, f"The range {part} must rise, and have at most {MAX_RANGE} values.")
            values += range(int(span[1]), int(span[2]) + 1)
        else:
            values.append(_flag_value(field, part))
    return values
