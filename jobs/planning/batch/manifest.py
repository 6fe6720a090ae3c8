"""A batch's report, and the names under which its videos are saved."""

import csv
import io
import json
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import PurePath
from typing import Any

from jobs.filenames import file_stem, loosely
from jobs.planning.request import ROW_FIELDS

COLUMNS = (
    "position",
    "name",
    "prompt",
    "seed",
    "status",
    "error",
    "file",
    "gpu_seconds",
    "model",
    "seconds",
    "size",
    "id",
)
# The columns above keep their places, because scripts read them. These are the fields of a request that they lack.
FIELD_COLUMNS = tuple(
    name
    for name in ROW_FIELDS
    if name not in (*COLUMNS, "width", "height", "lora", "takes", "webhook_url", "metadata", "still_prompt")
)
RECORD_COLUMNS = (
    "seed_changes",
    "take",
    "takes",
    "take_ids",
    "cannot_restore",
    "storyboard",
    "batch_id",
    "shot_id",
    "draft",
    "sha256",
)
METADATA = "metadata."
MOST_OWN_COLUMNS = 100
_NOT_USERS_TEXT = ("position", "gpu_seconds", "seconds", "day")
# A spreadsheet would read a cell that matches this as a formula, a date, a number or a truth value.
_NOT_TEXT = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r]|[\d\s.,:/eE%$()+-]+$|(true|false)$", re.IGNORECASE)
# A spreadsheet keeps 15 digits of a number and shows only 11, so a longer seed is written as text.
_EXACT_DIGITS = 11


def file_names(shots: Sequence[tuple[str | None, str]], suffix: str = "mp4") -> list[str]:
    """Takes a (name, prompt) for each shot. A shot without a name is called after its position and its prompt."""
    width = len(str(len(shots)))
    stems = [
        # A spreadsheet would take a name that starts with such a sign for a formula.
        file_stem(name, "").lstrip("=+@＝＋－＠ ._-")
        or f"{place:0{width}}-{file_stem(' '.join(prompt.split())[:50], 'video')}"
        for place, (name, prompt) in enumerate(shots, start=1)
    ]
    while repeated := {key for key, count in Counter(map(loosely, stems)).items() if count > 1}:
        stems = [
            f"{stem}-{place:0{width}}" if loosely(stem) in repeated else stem
            for place, stem in enumerate(stems, start=1)
        ]
    return [f"{stem}.{suffix}" for stem in stems]


def displaced_file_name(name: str, sha256: str) -> str:
    """A download gives a file this name when another take comes to have its old one."""
    return f"{(path := PurePath(name)).stem}.{sha256[:8]}{path.suffix}"


def manifest_csv(shots: Sequence[Mapping[str, Any]]) -> bytes:
    """Takes the rows of the manifest as JSON has them."""
    own = list(
        dict.fromkeys(key for shot in shots for key, value in _metadata(shot).items() if _fits_a_column(key, value))
    )
    own = own[:MOST_OWN_COLUMNS]
    columns = (*COLUMNS, *FIELD_COLUMNS, *RECORD_COLUMNS, *(METADATA + key for key in own), "metadata")

    def row_of(shot: Mapping[str, Any]) -> dict[str, Any]:
        rest, takes = dict(_metadata(shot)), shot.get("takes") or []
        cells = {METADATA + key: rest.pop(key) for key in own if _fits_a_column(key, rest.get(key))}
        cells |= {
            "takes": len(takes) if shot["position"] else None,
            "take_ids": " ".join(take["id"] for take in takes),
            "metadata": rest,
        }
        cells["cannot_restore"] = "; ".join(shot.get("cannot_restore") or ())
        return {**shot, **cells}

    return table_csv(columns, map(row_of, shots))


def table_csv(columns: Sequence[str], rows: Iterable[Mapping[str, Any]]) -> bytes:
    """Writes a table that a spreadsheet opens without changing any text."""
    # Without the byte order mark, Excel would read the file in the system's legacy encoding.
    text = io.TextIOWrapper(data := io.BytesIO(), "utf-8-sig", newline="", write_through=True)
    writer = csv.writer(text, quoting=csv.QUOTE_ALL)
    writer.writerow(columns)
    writer.writerows([_cell(column, row.get(column)) for column in columns] for row in rows)
    return data.getvalue()


def text_of_cell(cell: str) -> str:
    """Takes off the apostrophe that keeps a spreadsheet from changing a text."""
    return cell[1:] if cell.startswith("'") and _needs_apostrophe(cell[1:]) else cell


def _metadata(shot: Mapping[str, Any]) -> Mapping[str, Any]:
    return shot.get("metadata") or {}


def _fits_a_column(key: str, value: Any) -> bool:
    """Whatever would not be read back the same stays in the JSON of the last column."""
    return isinstance(value, str) and value != "" and key == " ".join(key.split()) and 0 < len(key) <= 100


def _cell(column: str, value: Any) -> str:
    if value in (None, [], {}) or (value == "" and column != "negative_prompt"):
        return ""
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    if column == "seed":
        return text if len(text) <= _EXACT_DIGITS else f"'{text}"
    return f"'{text}" if isinstance(value, str) and column not in _NOT_USERS_TEXT and _needs_apostrophe(text) else text


def _needs_apostrophe(text: str) -> bool:
    """An empty cell stands for the default, so an empty text is written as an apostrophe alone."""
    return not (bare := text.lstrip("'")) or bool(_NOT_TEXT.match(bare))
