"""Puts the files that were uploaded with a sheet in place of the paths in its cells.

A browser tells only the name of a file, and not its folder. So a path is matched by its last part.
"""

from collections.abc import Mapping
from functools import partial
from pathlib import PureWindowsPath
from typing import Any

from jobs.errors import InvalidRequest
from jobs.filenames import loosely
from jobs.planning.film.request import FILE_FIELDS
from jobs.sheets.paths import INPUT_FIELDS, replace_paths, replace_paths_in_cast, unquoted
from jobs.sheets.sheet import Sheet, some_names, without_cell


def attach(sheet: Sheet, attachments: Mapping[str, str]) -> None:
    """`attachments` maps the name of each file to its id."""
    ids = {loosely(name): file_id for name, file_id in attachments.items()}
    if len(ids) < len(attachments):
        raise InvalidRequest("attachments", "Two of `attachments` have nearly the same name. Rename one of them.")
    paths_seen: dict[str, PureWindowsPath] = {}
    id_of = partial(_id_of, ids, paths_seen)
    for index, row in enumerate(sheet.jobs):
        for field in (name for name in INPUT_FIELDS if name in sheet.jobs[index]):
            try:
                row[field] = replace_paths(row[field], id_of)
            except InvalidRequest as error:
                sheet.reject_cell(index, field, str(error))
                row = sheet.jobs[index] = without_cell(row, field)
    for place in ("defaults", "sweep", "film"):
        fields: Any = sheet.settings.get(place)
        for field in fields.keys() & {*INPUT_FIELDS, *FILE_FIELDS} if isinstance(fields, dict) else ():
            fields[field] = replace_paths(fields[field], id_of)
    if "cast" in sheet.settings:
        sheet.settings["cast"] = replace_paths_in_cast(sheet.settings["cast"], id_of)
    if unused := some_names(name for name in attachments if loosely(name) not in paths_seen):
        sheet.warnings.append(f"The shot list does not name these files, so they are not used: {unused}.")


def _id_of(ids: Mapping[str, str], paths_seen: dict[str, PureWindowsPath], text: str) -> str:
    # This kind of path takes both a slash and a backslash as a separator.
    path = PureWindowsPath(loosely(unquoted(text)))
    if path.name not in ids:
        raise InvalidRequest("attachments", f"{text[:300]} is not among the `attachments`.")
    if (other := paths_seen.setdefault(path.name, path)) != path:
        message = f"{text[:300]} and {other.as_posix()[:300]} cannot be told apart by their names. Rename one of them."
        raise InvalidRequest("attachments", message)
    return ids[path.name]
