"""Reads a text of prompts: one on each line, or one in each paragraph."""

import itertools

from jobs.sheets.sheet import Sheet


def read_prompts(sheet: Sheet, lines: list[str], *, by_paragraph: bool) -> None:
    numbered = [(number, line.strip()) for number, line in enumerate(lines, start=1)]
    if comments := sum(line.startswith("#") for _, line in numbered):
        skipped = "1 line that starts with # was" if comments == 1 else f"{comments} lines that start with # were"
        sheet.note(f"{skipped} skipped. To start a prompt with that sign, write \\#.")
    kept = [(number, line[1:] if line.startswith("\\#") else line) for number, line in numbered if line[:1] != "#"]
    paragraphs = [list(group) for has_text, group in itertools.groupby(kept, lambda each: bool(each[1])) if has_text]
    for part in paragraphs if by_paragraph else ([line] for paragraph in paragraphs for line in paragraph):
        sheet.add(part[0][0], {"prompt": " ".join(line for _, line in part)})
    if not by_paragraph and any(_looks_wrapped([line for _, line in each], len(paragraphs)) for each in paragraphs):
        sheet.warnings.append(
            f"Each of the {len(sheet.jobs)} lines is a job, but they look like {len(paragraphs)} wrapped "
            f"prompt{'s' * (len(paragraphs) > 1)}. To read each paragraph as one, add --paragraphs, or tick that box "
            "in the dashboard."
        )


def _looks_wrapped(lines: list[str], paragraphs: int) -> bool:
    """A sentence runs on into the next line, and the paragraph's last line ends it."""
    if len(lines) < 2 or lines[-1].endswith(","):
        return False
    runs_on = any(
        line.endswith(",") or (lines[0][0].isupper() and following[0].islower() and line[-1] not in ".!?")
        for line, following in itertools.pairwise(lines)
    )
    return runs_on and (paragraphs > 1 or lines[-1][-1] in ".!?")
