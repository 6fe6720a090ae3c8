"""Reads JSON and JSON Lines, and keeps the line of each job."""

import json
import re
from collections.abc import Iterator
from typing import Any

from jobs.planning.json_text import check_containers
from jobs.sheets.columns import Columns
from jobs.sheets.headings import field_named
from jobs.sheets.manifests import is_manifest, read_manifest_rows
from jobs.sheets.sheet import Sheet

_BATCH_KEYS = {"jobs", "defaults", "sweep"}
_BETWEEN_ITEMS = re.compile(r"[\s,]*")


def read_json(sheet: Sheet, text: str) -> None:
    """Reads a list of jobs, a batch as the API takes it, or one job after another."""
    check_containers(text, "file")
    jobs = list(_jobs(sheet, text))

    listed = jobs[0][1].get("data") if len(jobs) == 1 and isinstance(jobs[0][1], dict) else None
    if listed and isinstance(listed, list) and all(isinstance(row, dict) and is_manifest(row) for row in listed):
        read_manifest_rows(sheet, ((1, row) for row in listed))
        return

    def cells_under(key: str) -> Iterator[Any]:
        yield from (job[key] for _, job in jobs if isinstance(job, dict) and job.get(key) is not None)

    columns = Columns(sheet, cells_under)
    for line, job in jobs:
        if isinstance(job, dict):
            sheet.add(line, columns.job({key: value for key, value in job.items() if value is not None}, line))
        elif isinstance(job, str):
            sheet.add(line, {"prompt": job})
        else:
            sheet.complain(line, None, 'A job must be a prompt, or an object such as {"prompt": "..."}.')


def holds_jobs(text: str) -> bool:
    """Tells JSON from a text of prompts whose first one is written as JSON, which some models like."""
    if re.match(r"\s*+[\[{]\s*?\n", text):
        return True
    check_containers(text, "file")
    sheet = Sheet()
    jobs = [job for _, job in _jobs(sheet, text)]
    if sheet.settings or (jobs and not sheet.problems and text.lstrip().startswith("[")):
        return True
    keys = [{field_named(key) or key for key in job} for job in jobs if isinstance(job, dict)]
    requests = sum(bool(each & {"prompt", "input_reference", "video_reference", "data"}) for each in keys)
    return 2 * requests > len(jobs) + len(sheet.problems)


def _jobs(sheet: Sheet, text: str) -> Iterator[tuple[int, Any]]:
    try:
        whole = json.loads(text)
    except (ValueError, RecursionError) as error:
        if re.match(r"\s*(\[|\{\s*\n)", text) and "Extra data" not in str(error):
            sheet.complain(getattr(error, "lineno", 1), None, f"This is not JSON: {error}.")
            return iter(())
        return _one_after_another(sheet, text, 0)
    if isinstance(whole, list):
        return _one_after_another(sheet, text, text.index("[") + 1, len(whole))
    if not isinstance(whole, dict) or not whole.keys() & _BATCH_KEYS:
        return _one_after_another(sheet, text, 0)
    jobs = whole.pop("jobs", [{}])
    sheet.settings = whole
    if not isinstance(jobs, list):
        sheet.complain(1, None, "`jobs` must be a list.")
        return iter(())
    starts = [match.end() for match in re.finditer(r'"jobs"\s*:\s*\[', text)]
    return _one_after_another(sheet, text, starts[0], len(jobs)) if len(starts) == 1 else ((1, job) for job in jobs)


def _one_after_another(sheet: Sheet, text: str, at: int, count: int = -1) -> Iterator[tuple[int, Any]]:
    decoder, line, counted_to = json.JSONDecoder(), 1, 0
    while count and (at := _BETWEEN_ITEMS.match(text, at).end()) < len(text):  # type: ignore[union-attr]
        line, counted_to, count = line + text.count("\n", counted_to, at), at, count - 1
        try:
            job, at = decoder.raw_decode(text, at)
            yield line, job
        except (ValueError, RecursionError) as error:
            sheet.complain(line, None, f"This is not JSON: {getattr(error, 'msg', error)}.")
            at = text.find("\n", at) + 1 or len(text)
            if len(sheet.problems) > 1000:  # Give up, because each error costs a scan of the text before it.
                return
