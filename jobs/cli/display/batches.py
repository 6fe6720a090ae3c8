"""Prints batches, previews of batches, and a batch's progress."""

import shlex
import time
from collections.abc import Iterator
from datetime import timedelta
from decimal import Decimal
from typing import Any

from rich.console import Console, Group
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table

from jobs.cli.client.connection import Connection
from jobs.cli.client.http import Json
from jobs.cli.display.follow import NOTICE_AFTER_SECONDS, is_served
from jobs.cli.display.output import LOG_SECONDS, errors, plain, say
from jobs.planning.batch.shots import shot_label
from jobs.planning.film.request import MAIN

POLL_SECONDS = 0.5
ROWS_SHOWN = 12
NAMED_AT_MOST = 20


def summary(batch: Json) -> str:
    counts = ", ".join(f"{count} {status.replace('_', ' ')}" for status, count in batch["counts"].items() if count)
    eta = f", ETA {timedelta(seconds=round(batch['eta_seconds']))}" if batch["eta_seconds"] is not None else ""
    others = sum(batch["take_counts"].values())
    more = f"; {others} other takes" * bool(others)
    if stills := sum(batch["still_counts"].values()):
        more += f"; {batch['still_counts']['completed']} of {stills} stills"
    more += f"; cost {as_money(batch['cost'])}" if batch["cost"] else ""
    for film in batch["films"]:
        more += f"; {name_of_film(film)} {'out of date' if film['out_of_date'] else film['status'].replace('_', ' ')}"
    return f"{batch['status'].replace('_', ' ')}, {batch['progress']}%: {counts or 'no jobs'}{more}{eta}"


def as_money(amount: float) -> str:
    return f"{amount:,.2f}" if amount >= 0.1 else f"{Decimal(f'{amount:.2g}'):f}"


def name_of_film(film: Json) -> str:
    return "film" if film["version"] == MAIN else f"film {film['version']!r}"


def positions(shots: list[int]) -> str:
    return ", ".join(f"#{position}" for position in shots[:NAMED_AT_MOST]) + " and more" * (len(shots) > NAMED_AT_MOST)


def name_shots(shots: list[Json]) -> str:
    places = ((-1 if shot["is_still"] else shot["position"], shot["name"]) for shot in shots[:NAMED_AT_MOST])
    labels = [shot_label(*place).removeprefix("shot ") for place in places]
    return ", ".join(labels) + f", and {len(shots) - NAMED_AT_MOST} more" * (len(shots) > NAMED_AT_MOST)


def describe_losses(preview: Json) -> Iterator[str]:
    effects = {
        "set_aside": "These shots leave the batch's order, and are set aside with their takes",
        "cancelled": "The unfinished takes of these shots are cancelled",
    }
    for effect, words in effects.items():
        if shots := [shot for shot in preview["losses"] if effect in shot["effects"]]:
            yield f"{words}: {name_shots(shots)}."


def awaits_approval(batch: Json) -> bool:
    return bool(batch["stills_only"] and batch["status"] == "paused")


def say_what_is_out_of_date(batch: Json) -> None:
    if awaits_approval(batch):
        look = f"`longtake takes {batch['id']} --stills` lists the stills"
        say(f"The shots are held. {look}, and `longtake resume {batch['id']}` starts the shots.", style="yellow")
    if behind := batch["behind_shots"]:
        problem = f"An older take fills these shots, because the new one was lost: {positions(behind)}."
        retry = f"To try again: longtake retry {batch['id']}{' --cancelled' * bool(batch['to_retry']['cancelled'])}"
        advice = retry if any(batch["to_retry"].values()) else "Update the batch from its sheet to render them."
        say(f"{problem} {advice}", style="yellow")
    if drafts := batch["draft_shots"]:
        problem = f"These shots are drafts beside the finals: {positions(drafts)}."
        say(f"{problem} To render them as finals: longtake redo {batch['id']} --finals", style="yellow")
    if shots := ",".join(f"#{position}" for position in batch["out_of_date_shots"]):
        problem = "Some shots were made from a take or a still that is no longer picked."
        say(f"{problem} To render them again: longtake redo {batch['id']} --shots '{shots}'", style="yellow")
    if stills := ",".join(batch["out_of_date_stills"]):
        problem = "Some stills were made from a portrait or a still that is no longer picked."
        say(f"{problem} To draw them again: longtake redo {batch['id']} --stills --shots {stills}", style="yellow")
    for film in (film for film in batch["films"] if film["out_of_date"]):
        command = ["longtake", "film", batch["id"], *[f"--version={film['version']}"] * (film["version"] != MAIN)]
        say(f"The {name_of_film(film)} is out of date. To make it again: {shlex.join(command)}", style="yellow")


def print_batches(batches: list[Json]) -> None:
    for batch in batches:
        Console().print(plain(f"{batch['id']}  {_one_line(batch['name'] or '')}  {summary(batch)}"), soft_wrap=True)


def print_preview(preview: Json) -> None:
    table = _table("File", "Model", "Seconds", "Size", "Seed", "Prompt")
    # A prompt is shown whole, because the cast's descriptions may be anywhere in it.
    table.columns[-1].no_wrap, table.columns[-1].overflow, table.columns[-1].min_width = False, "fold", 24
    for job in (*preview["stills"], *preview["jobs"]):
        seed = "drawn" if job["seed"] is None else job["seed"]
        seconds = "still" if job["file"].endswith(".png") else job["seconds"]
        references = f" (and {count} reference image{'s' * (count > 1)})" if (count := job["references"]) else ""
        _add_row(table, job["file"], job["model"], seconds, job["size"], seed, job["prompt"] + references)
    if table.row_count:
        Console().print(table)
    if kept := preview["kept_shots"]:
        print(f"{kept} shots would stay as they are.")
    if preview["revision"]:
        print(f"It would change this: {preview['changes']['description']}.")
    for line in describe_losses(preview):
        Console().print(plain(line), soft_wrap=True)
    if film := preview["film_seconds"]:
        print(f"A film of {film:g} s would be made.")
    hidden, hours = preview["total"] - len(preview["jobs"]), preview["gpu_hours"]
    cost = "GPU-hours are unknown until the model has run once" if hours is None else f"About {hours:.2g} GPU-hours"
    if hours and hours >= 10:
        cost = f"About {hours:,.0f} GPU-hours"
    cost += f", for a cost of {as_money(preview['cost'])}" if preview["cost"] else ""
    jobs = preview["takes"]
    length = timedelta(seconds=round(preview["seconds"]))
    print(f"... and {hidden} more.\n" * bool(hidden), end="")
    stills = f", and {preview['still_takes']} stills" * bool(preview["still_takes"])
    print(f"{jobs} jobs, {preview['segments']} segments, {length} of video{stills}. {cost}. Nothing was submitted.")


def follow_batch(connection: Connection, batch: Json) -> Json:
    batch_id, started, logged_at = batch["id"], time.monotonic(), -float("inf")
    said: set[str] = set()
    with Live(console=errors, transient=True, auto_refresh=False) as live:
        while batch["completed_at"] is None and not awaits_approval(batch):
            if errors.is_terminal:
                live.update(_live_view(connection, batch), refresh=True)
            elif time.monotonic() > logged_at + LOG_SECONDS:
                say(summary(batch))
                logged_at = time.monotonic()
            # If no worker can load a batch's only model, this raises. A batch with several models is followed further,
            # because the jobs of its other models can go on.
            unserved = [
                model for model in batch["models"] if not is_served(connection, model, len(batch["models"]) == 1)
            ]
            for model in set(unserved) - said if time.monotonic() > started + NOTICE_AFTER_SECONDS else ():
                said.add(model)
                say(f"No worker serves {model}. Start one: longtake worker --model {model}", style="yellow")
            time.sleep(POLL_SECONDS)
            batch = connection.keep_trying(lambda client: client.get(batch_id))
    return batch


def _live_view(connection: Connection, batch: Json) -> Group:
    def jobs_with(status: str, limit: int) -> list[Json]:
        params = {"batch_id": batch["id"], "status": status, "order": "asc", "limit": limit}
        page = connection.keep_trying(lambda client: client.call("GET", "/videos", params=params))
        return list(page["data"])

    shown: list[Json] = []
    for status in ("in_progress", "failed", "queued"):
        if batch["counts"][status] and len(shown) < ROWS_SHOWN:
            shown += jobs_with(status, min(ROWS_SHOWN - len(shown), 4 if status == "failed" else ROWS_SHOWN))
    table = _table("Shot", "State", "Done", "ETA", "Name or prompt")
    for job in shown:
        state = job["error"]["code"] if job["error"] else job["phase"] or job["status"]
        eta = "" if job["eta_seconds"] is None else timedelta(seconds=round(job["eta_seconds"]))
        _add_row(table, job["batch_position"], state, f"{job['progress']}%", eta, job["name"] or job["prompt"])
    return Group(plain(summary(batch)), ProgressBar(completed=batch["progress"], width=40), "", table)


def _table(*headings: str) -> Table:
    table = Table(box=None, pad_edge=False, expand=True)
    for heading in headings:
        table.add_column(heading, no_wrap=True, max_width=36, ratio=1 if heading == headings[-1] else None)
    table.columns[-1].max_width = None
    return table


def _add_row(table: Table, *cells: Any) -> None:
    table.add_row(*(plain(_one_line(str(cell))) for cell in cells))


def _one_line(text: str) -> str:
    return " ".join(text.split())
