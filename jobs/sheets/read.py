"""Works out a file's format from its content and, where that leaves doubt, from its name."""

import io
import re
from collections.abc import Iterator
from pathlib import PurePath

from jobs.errors import InvalidRequest
from jobs.sheets.delimited import find_header, has_text_above, is_surely_a_header, records_below
from jobs.sheets.documents import holds_jobs, read_json
from jobs.sheets.manifests import is_manifest, read_manifest_table
from jobs.sheets.prompts import read_prompts
from jobs.sheets.sheet import Sheet
from jobs.sheets.table import Header, Record, read_table
from jobs.sheets.workbooks import is_workbook, table_in
from jobs.textfiles import NOT_TEXT, decoded

MAX_FILE_BYTES = 32 << 20
MAX_LINES = 200_000
# A chat program puts a fence around a table, and may say something before it and after it.
_FENCED = re.compile(r'(?P<above>(?:[^"`\n]*\n){0,5})```\w* *\n(?P<inside>.*\n)``` *(?P<below>\n[^`]*)?', re.DOTALL)


def read_sheet(data: bytes, filename: str, *, paragraphs: bool = False) -> Sheet:
    """With `paragraphs`, the file is a text that has a prompt in each paragraph."""
    if len(data) > MAX_FILE_BYTES:
        raise _refusal(f"A file of jobs must be at most {MAX_FILE_BYTES} bytes.")
    sheet, suffix = Sheet(), PurePath(filename).suffix.lower()
    if paragraphs and (is_workbook(data) or suffix in (".csv", ".tsv", ".json", ".jsonl", ".ndjson")):
        raise InvalidRequest("paragraphs", "`paragraphs` is for a text of prompts, and not for a table or JSON.")
    if is_workbook(data):
        header, rows = table_in(sheet, data)
        _check_length(len(rows))
        records = enumerate(rows[header.end :], start=header.end + 1)
        _read_records(sheet, header, records, below_text=any(map(any, rows[: header.index])))
    else:
        _read_text(sheet, _unfenced(sheet, plain_text(sheet, data)), suffix, paragraphs)
    if not sheet.jobs and not sheet.problems:
        raise _refusal("The file has no jobs.")
    _warn_of_frame_counts(sheet)
    return sheet


def plain_text(sheet: Sheet, data: bytes) -> str:
    """Returns the text with \\n at the end of each line."""
    try:
        text, encoding = decoded(data)
    except UnicodeError:
        raise _refusal(f"The file {NOT_TEXT}") from None
    if "\0" in text or text.startswith("{\\rtf"):
        raise _refusal("The file is not plain text. Save it as text.")
    warning = f"The text is not UTF-8, and was read as {encoding}. If letters look wrong, save it as UTF-8."
    if not encoding.lower().startswith("utf") and not text.isascii() and warning not in sheet.warnings:
        sheet.warnings.append(warning)
    # Files that were joined have a byte order mark inside, and DOS programs end with a Ctrl-Z.
    return re.sub(r"\r\r?\n|\r", "\n", text).replace("\ufeff", "").removesuffix("\x1a")


def _read_text(sheet: Sheet, text: str, suffix: str, paragraphs: bool) -> None:
    # Spreadsheets write an empty row for every row that was ever formatted, so those are dropped from the end.
    text = text[: text.find("\n", len(text.rstrip(",;\t \n"))) + 1 or None]
    _check_length(text.count("\n"))
    lines, is_table = io.StringIO(text).readlines(), suffix in (".csv", ".tsv")
    starts_as_json = re.match(r'\s*+(\[\s*+\{?|\{)\s*+"', text)
    if paragraphs:
        read_prompts(sheet, lines, by_paragraph=True)
    elif suffix in (".json", ".jsonl", ".ndjson") or (starts_as_json and (suffix != ".txt" or holds_jobs(text))):
        read_json(sheet, text)
    elif (header := find_header(lines)) and (is_table or is_surely_a_header(lines, header)):
        _read_records(sheet, header, records_below(sheet, lines, header), below_text=has_text_above(lines, header))
    elif is_table and text.strip():
        advice = "Add a line of headings, one of them `prompt`. For a prompt a line, give the file the suffix .txt."
        raise _refusal(f"The file has no heading that names a field. {advice}")
    else:
        if starts_as_json:
            sheet.warnings.append("The text starts like JSON, but is no JSON of jobs. So each line is one prompt.")
        read_prompts(sheet, lines, by_paragraph=False)


def _read_records(sheet: Sheet, header: Header, records: Iterator[Record], *, below_text: bool) -> None:
    (read_manifest_table if is_manifest(header.headings) else read_table)(sheet, header, records)
    if below_text:
        sheet.note(f"The headings are in line {header.index + 1}. What stands above them was skipped.")


def _unfenced(sheet: Sheet, text: str) -> str:
    """Every line keeps its number."""
    if text.count("```") != 2 or not (fenced := _FENCED.fullmatch(text)):
        return text
    if (fenced["above"] + (fenced["below"] or "")).strip():
        sheet.note("What stands outside the ``` fence was skipped.")
    return "\n" * (fenced["above"].count("\n") + 1) + fenced["inside"]


def _warn_of_frame_counts(sheet: Sheet) -> None:
    """Video models render 4n + 1 frames, so other tools count lengths such as 81 and 121."""
    lengths = {str(job["seconds"]) for job in sheet.jobs if "seconds" in job}
    if lengths and all(re.fullmatch("[0-9]{2,4}", each) and int(each) > 32 and int(each) % 4 == 1 for each in lengths):
        sheet.warnings.append(
            f"The column {sheet.columns.get('seconds', 'seconds')!r} is read as seconds, but "
            f"{', '.join(sorted(lengths, key=int)[:3])} look like frame counts. If they are, call the column `frames`."
        )


def _check_length(lines: int) -> None:
    if lines > MAX_LINES:
        raise _refusal(f"A file of jobs must have at most {MAX_LINES} lines.")


def _refusal(message: str) -> InvalidRequest:
    return InvalidRequest("file", message, "invalid_file")
