"""What was read from a file of jobs: the jobs, their places in the file, and any problems."""

import itertools
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from jobs.errors import Problem
from jobs.planning.batch.request import advice_on_notes


@dataclass
class Sheet:
    jobs: list[dict[str, Any]] = field(default_factory=list)
    # Where each job starts in the file.
    lines: list[int] = field(default_factory=list)
    # This maps a field's name to the heading that it has in the file.
    columns: dict[str, str] = field(default_factory=dict)
    # A JSON file may also give `defaults`, `sweep` and `name`, which are kept here.
    settings: dict[str, Any] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)

    def add(self, line: int, job: dict[str, Any]) -> None:
        self.jobs.append(job)
        self.lines.append(line)

    def note(self, text: str) -> None:
        """A note says how the file was read where that is hardly in doubt, so a client may fold it away."""
        self.warnings.append(f"Note: {text}")

    def complain(self, line: int, column: str | None, message: str) -> None:
        self.problems.append(Problem(None, line, column, message))

    def reject_cell(self, index: int, field: str, message: str) -> None:
        line, heading = self.lines[index] if self.lines else None, self.columns.get(field)
        self.problems.append(Problem(index + 1, line, heading or field, message + advice_on_notes(field, heading)))

    def as_batch(self, overrides: dict[str, Any]) -> dict[str, Any]:
        """Returns the batch as the API takes it. `defaults`, `sweep` and `film` in `overrides` add to the file's."""
        batch = self.settings | overrides
        for place in ("defaults", "sweep", "film"):
            if self.settings.get(place) is not None and isinstance(overrides.get(place), dict):
                # A value that is not an object is left as it is, so that the API refuses it.
                own = self.settings[place]
                batch[place] = own | overrides[place] if isinstance(own, dict) else own
        origin = {"lines": self.lines, "columns": self.columns, "warnings": self.warnings}
        return batch | {"jobs": self.jobs, "origin": origin}


def without_cell(row: dict[str, Any], field: str) -> dict[str, Any]:
    """Takes out a cell that has been reported, so that the rest of its row can be checked."""
    rest = {name: value for name, value in row.items() if name != field}
    # Without its clip, the row would be reported a second time, for lacking a prompt.
    return {"prompt": "unused"} if field == "clip" else rest


def some_names(names: Iterable[str]) -> str:
    first = [name[:100] for name in itertools.islice(names, 11)]
    return ", ".join(first[:10]) + ", and more" * (len(first) > 10)
