"""What the commands print. Results go to standard output, and everything else to standard error."""

import json
import re
import time
from collections.abc import Callable, Iterable, Sequence
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any, Self, TypeVar

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn
from rich.table import Table
from rich.text import Text

from jobs.catalog.recipe import Recipe
from jobs.planning.inputs import InputRole

T = TypeVar("T")

# When there is no terminal to redraw, a line of progress is printed this often.
LOG_SECONDS = 10

errors = Console(stderr=True, highlight=False)


def plain(text: object) -> Text:
    """Makes a user's text safe to print: Rich reads no markup in it, and the terminal gets no control characters."""
    return Text(re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "�", str(text).replace("\r\n", "\n")))


def say(message: str, style: str | None = None) -> None:
    errors.print(plain(message), style=style, soft_wrap=True)


def print_json(value: object) -> None:
    print(json.dumps(value, indent=2))


def print_result(value: T, as_json: bool, for_people: Callable[[T], object] | str | Path) -> None:
    """`for_people` is a text to print, or a function that shows the value."""
    if as_json:
        print_json(value)
    elif callable(for_people):
        for_people(value)
    else:
        print(for_people)


def print_job(job: dict[str, Any]) -> None:
    """Also prints a batch."""
    table = Table.grid(padding=(0, 2))
    table.add_column(style="bold", no_wrap=True)
    table.add_column(overflow="fold")
    for field, value in job.items():
        # A film has the fields of a video, but nothing to say in them.
        if value in (None, "", [], {}) or field == "object" or (value == 0 and job.get("kind") == "film"):
            continue
        if field == "pruned" and not value:
            continue
        if field.endswith("_at"):
            value = _local_time(value)
        elif field == "error":
            value = f"{value['code']}: {value['message']}"
        elif field == "recipe":
            value = Recipe.model_validate(value)
        elif field == "timeline":
            value = "\n".join(f"{entry['at']:g} s: {entry['prompt']}" for entry in value)
        elif field in ("warnings", "models", "waits_for"):
            value = "\n".join(value)
        elif field == "keyframes":
            value = "\n".join(f"{entry['at']:g} s: {_describe_input(entry['image'])}" for entry in value)
        elif field in list(InputRole):
            value = "\n".join(map(_describe_input, value if isinstance(value, list) else [value]))
        elif field in (
            "metadata",
            "lora",
            "loras",
            "counts",
            "take_counts",
            "still_counts",
            "to_retry",
            "finals",
            "film",
        ):
            value = json.dumps(value, ensure_ascii=False)
        table.add_row(field, plain(value))
    Console().print(table)


def print_jobs(jobs: Iterable[dict[str, Any]]) -> None:
    """Prints one line for each job. An id is never cut short, because the user needs it for the next command."""
    console = Console()
    for job in jobs:
        state = f"{job['progress']}%" if job["status"] == "in_progress" else job["status"]
        what = " ".join((job["name"] or job["prompt"]).split())
        what = f"[{job['error']['code']}] {what}" if job["error"] else what
        line = plain(f"{job['id']}  {state:<9} {job['model']:<9} {job['seconds']:>6} s  {what}")
        line.truncate(max(console.width, 100), overflow="ellipsis")
        console.print(line, soft_wrap=True)


def print_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Prints each row as one line, however narrow the terminal is, so that no id is cut short."""
    table = Table(*headings, box=None, pad_edge=False)
    for row in rows:
        table.add_row(*(plain("-" if cell is None else " ".join(str(cell).split())) for cell in row))
    Console(width=10_000).print(table)


class ProgressDisplay:
    def __init__(self) -> None:
        columns = (BarColumn(bar_width=20), TaskProgressColumn(), TextColumn("{task.description}", markup=False))
        self._bars = Progress(*columns, console=errors, transient=True, disable=not errors.is_terminal)
        self._video = self._bars.add_task("", total=100)
        self._segment = self._bars.add_task("", visible=False)
        self._logged: tuple[object, float] = (None, 0)

    def __enter__(self) -> Self:
        self._bars.start()
        return self

    def __exit__(self, *_: object) -> None:
        if errors.is_terminal:
            self._bars.stop()

    def update(self, job: dict[str, Any]) -> None:
        rendering = job["phase"] == "rendering" and job["segment"] is not None
        step = f"step {job['step']}/{job['num_inference_steps']}" if rendering else ""
        doing = _doing(job, rendering)
        self._bars.update(self._video, completed=job["progress"], description=doing)
        self._bars.update(
            self._segment,
            completed=job["step"] or 0,
            total=job["num_inference_steps"],
            description=step,
            visible=rendering,
        )
        state = (job["phase"], rendering)
        if not errors.is_terminal and (state != self._logged[0] or time.monotonic() > self._logged[1] + LOG_SECONDS):
            say(f"{job['progress']:>3}% {doing}{step and ', '}{step}")
            self._logged = state, time.monotonic()


def _doing(job: dict[str, Any], rendering: bool) -> str:
    eta = "" if job["eta_seconds"] is None else f", ETA {timedelta(seconds=round(job['eta_seconds']))}"
    if rendering:
        return f"segment {job['segment'] + 1}/{job['segments_total']}{eta}"
    if job["phase"] == "loading":
        return "loading the model"
    if job["queue_position"]:
        return f"waiting, number {job['queue_position']} in the queue{eta}"
    return str(job["phase"] or job["status"])


def _describe_input(given: dict[str, Any]) -> str:
    size = "" if given["type"] == "audio" else f", {given['size']}"
    return f"{given['type']}{size}" + (f", {given['seconds']:g} s" if given["seconds"] else "")


def _local_time(unix_seconds: int) -> str:
    return f"{datetime.fromtimestamp(unix_seconds):%Y-%m-%d %H:%M:%S}"
