"""Keeps the table in which jobs are searched.

A text is kept as its distinct words in one letter case, without accents. Each entry of the metadata is kept as a short
digest, so that it matches only as a whole and the row stays small.
"""

import hashlib
import json
import re
import unicodedata
from collections.abc import Iterable
from typing import Any

from sqlalchemy import Connection, Text, bindparam, cast, func, select, update

from jobs.ledger.db.database import in_chunks, insert_rows
from jobs.ledger.db.tables import findable, jobs
from jobs.planning.json_text import JsonText
from jobs.planning.kind import Plan
from jobs.planning.request import MAX_PROMPT_CHARACTERS

# The marks of other scripts, such as the Japanese and the Indian ones, make another letter, and so they stay.
_ACCENTS = re.compile("[\u0300-\u036f]")
_STROKES = str.maketrans("øłđı", "oldi")


def words_of(text: str) -> list[str]:
    bare = _ACCENTS.sub("", unicodedata.normalize("NFKD", text[:MAX_PROMPT_CHARACTERS])[: 4 * MAX_PROMPT_CHARACTERS])
    return list(dict.fromkeys(unicodedata.normalize("NFC", bare).casefold().translate(_STROKES).split()))


def label_of(key: str, value: Any) -> str:
    pair = [key, value if isinstance(value, str) else json.dumps(value)]
    return hashlib.sha256(json.dumps(pair).encode()).hexdigest()[:16]


def make_findable(connection: Connection, rows: list[dict[str, Any]], plans: Iterable[Plan]) -> None:
    """Takes the rows that have just been inserted into the table of jobs, and their plans."""
    stored = select(jobs.c.id, jobs.c.number).where(jobs.c.id.in_([row["id"] for row in rows]))
    numbers = {job.id: job.number for job in connection.execute(stored)}
    entries = [
        {name: row[name] for name in ("owner", "kind", "created_at")}
        | {"number": numbers[row["id"]], "model": plan.label}
        | {"prompt": " ".join(words_of(" ".join(plan.all_prompts)))}
        | _labelled(row["name"], row["metadata"])
        for row, plan in zip(rows, plans, strict=True)
    ]
    insert_rows(connection, findable, entries)


def relabel(connection: Connection, labels: Iterable[tuple[int, str | None, JsonText]]) -> None:
    """Takes the number of each job, with its new name and metadata."""
    row_bytes = func.length(cast(jobs.c.plan, Text)) + bindparam("more")
    job = update(jobs).where(jobs.c.number == bindparam("job")).values(row_bytes=row_bytes)
    entry = update(findable).where(findable.c.number == bindparam("job"))
    for chunk in in_chunks(labels, bytes_of=lambda label: len(label[2])):
        connection.execute(
            job, [{"job": number, "name": name, "metadata": text, "more": len(text)} for number, name, text in chunk]
        )
        connection.execute(entry, [{"job": number} | _labelled(name, text) for number, name, text in chunk])


def _labelled(name: str | None, metadata: JsonText) -> dict[str, str]:
    labels = (label_of(key, value) for key, value in json.loads(metadata).items())
    return {"name": " ".join(words_of(name or "")), "labels": " ".join(labels)}
