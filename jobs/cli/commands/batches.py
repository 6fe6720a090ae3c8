"""Commands that only batches have. `show`, `watch`, `cancel`, `retry` and `download` take a batch's id too."""

import sys
import uuid
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from jobs.cli.batch_download import download_batch
from jobs.cli.client.connection import Connection, Server, up_command
from jobs.cli.client.http import Json, check_writable, is_batch, path_of
from jobs.cli.client.ids import whole_id
from jobs.cli.display.batches import (
    describe_losses,
    follow_batch,
    name_of_film,
    positions,
    print_batches,
    print_preview,
    say_what_is_out_of_date,
    summary,
)
from jobs.cli.display.output import print_json, print_result, say
from jobs.cli.flags.batch import local_batch, with_batch_flags
from jobs.cli.flags.common import INTERRUPTED, AsJson
from jobs.cli.take_files import save_stills
from jobs.errors import LongtakeError

BatchFile = Annotated[
    Path, Argument(metavar="FILE", exists=True, help="A workbook, CSV, JSON, a text of prompts, or a folder of images.")
]
DryRun = Annotated[bool, Option("--dry-run", help="Only show what would render, and what that will take.")]
Wait = Annotated[bool, Option("--wait", help="Show a live table until the batch ends.")]
Yes = Annotated[bool, Option("--yes", "-y", help="Do not ask before shots are set aside or takes are cancelled.")]
BatchId = Annotated[str, Argument(metavar="BATCH", help="The batch's name, its id, or the start of that.")]


@with_batch_flags
def submit(
    file: BatchFile,
    name: Annotated[str | None, Option(help="Names the batch and its folder. Default: the file's name.")] = None,
    update: Annotated[
        str | None, Option(metavar="BATCH", help="Change this batch, and render only the rows that differ.")
    ] = None,
    dry_run: DryRun = False,
    yes: Yes = False,
    wait: Wait = False,
    output: Annotated[
        Path | None, Option("--output", "-o", file_okay=False, help="Wait, and download the videos into this folder.")
    ] = None,
    server: Server = None,
    as_json: AsJson = False,
    **flags: Any,
) -> None:
    """Submit a file of jobs as a batch, and print its id. If one row is bad, nothing is stored."""
    local = local_batch(file, **flags)
    path = path_of_batch(whole_id(update, server, "batch")) if update else None
    if output:
        check_writable(output / "video.mp4")
    with Connection(server, workers=None) as connection:
        with local.uploaded(connection.client) as fields:
            default_name = None if update else file.resolve().stem[:200] or None
            fields |= {"name": name or fields.get("name") or default_name, "dry_run": dry_run}
            if path:
                batch = send_change(connection, "PUT", path, fields, yes=yes)
            else:
                batch = send_once(connection, "POST", "/batches", fields)
        see_through(connection, batch, output, wait=wait, as_json=as_json)


def send_change(connection: Connection, method: str, path: str, fields: Json, *, yes: bool) -> Json:
    """First says which finished shots the change sets aside and which takes it cancels. On a terminal, it asks."""
    preview = send_once(connection, method, path, fields | {"dry_run": True})
    if fields["dry_run"]:
        return preview
    for line in describe_losses(preview):
        say(line, style="yellow")
    if preview["losses"] and sys.stdin.isatty() and not yes:
        typer.confirm("Go on?", abort=True, err=True)
        # The answer holds only for the batch as it was shown.
        return send_once(connection, method, path, fields, revision=preview["revision"])
    return send_once(connection, method, path, fields)


def send_once(connection: Connection, method: str, path: str, fields: Json, **params: int) -> Json:
    # With the idempotency key, sending the request again cannot store its jobs twice.
    options = {"json": fields, "params": params, "headers": {"Idempotency-Key": str(uuid.uuid4())}}
    return connection.keep_trying(lambda client: client.call(method, path, **options), tries=3)


def see_through(connection: Connection, batch: Json, output: Path | None, *, wait: bool, as_json: bool) -> None:
    """Reports on a batch that has just got jobs, or on a dry run. It then waits and downloads, if it is asked to."""
    for warning in batch["warnings"]:
        say(warning, style="yellow")
    if batch["object"] == "batch.preview":
        print_result(batch, as_json, print_preview)
        return
    _introduce(batch)
    if not as_json:
        print(batch["id"], flush=True)
    if wait or output:
        if batch["completed_at"] is None:
            connection.need_worker_for(*batch["models"])
        batch = wait_for_batch(connection, batch)
    else:
        say_how_to_start(connection, batch)
    if output and batch["stills_only"]:
        say(f"Saved the stills to {save_stills(connection, batch['id'], output)}", style="green")
        say_what_is_out_of_date(batch)
    elif output:
        say(f"Saved to {download_batch(connection, batch, output, None)}", style="green")
    else:
        say_what_is_out_of_date(batch)
    if as_json:
        print_json(batch)
    if wait or output:
        raise_if_any_is_lost(batch)


def _introduce(batch: Json) -> None:
    if "renewed_shots" not in batch:
        jobs = batch["total"] + sum([*batch["take_counts"].values(), *batch["still_counts"].values()])
        say(f"Batch {batch['id']}: {jobs} jobs, on {', '.join(batch['models']) or 'no model'}.")
        return
    renewed = batch["renewed_shots"]
    which = f": {positions(renewed)}" if 0 < len(renewed) <= 20 else ""
    say(f"Batch {batch['id']}: {len(renewed)} of {batch['total']} shots get new takes{which}.")
    if (
        batch["changes"]["counts"].keys() - {"renewed"}
        or batch["changes"]["still_counts"]
        or batch["changes"]["reordered"]
        or batch["changes"]["cut_changed"]
    ):
        say(f"Revision {batch['revision']}: {batch['changes']['description']}. `longtake undo` takes it back.")


def path_of_batch(batch_id: str) -> str:
    if not is_batch(batch_id):
        raise LongtakeError(f"{batch_id!r} is not the id of a batch. `longtake list --batches` shows them.")
    return path_of(batch_id)


def pause(batch_id: BatchId, server: Server = None, as_json: AsJson = False) -> None:
    """Pause a batch. Its running jobs save a checkpoint and free their GPUs."""
    steer(batch_id, "pause", server, as_json)


def resume(batch_id: BatchId, server: Server = None, as_json: AsJson = False) -> None:
    """Resume a paused batch, or start the shots of one that was submitted with --stills-only."""
    steer(batch_id, "resume", server, as_json)


def steer(batch_id: str, action: str, server: str | None, as_json: bool, **params: float) -> None:
    path = f"{path_of_batch(whole_id(batch_id, server, 'batch'))}/{action}"
    with Connection(server) as connection:
        batch = connection.client.call("POST", path, params=params)
        for warning in batch["warnings"] if action == "retry" else ():
            say(warning, style="yellow")
        say_what_is_out_of_date(batch)
        if action in ("resume", "retry"):
            say_how_to_start(connection, batch)
    print_result(batch, as_json, lambda _: print_batches([batch]))


def say_how_to_start(connection: Connection, batch: Json) -> None:
    if connection.own_stack and batch["completed_at"] is None:
        say(f"The batch is stored. It starts when you run: {up_command(connection, batch)}", style="yellow")


def raise_if_any_is_lost(batch: Json) -> None:
    """A job that is still unfinished is not lost."""
    if sum(batch["counts"][status] for status in ("completed", "queued", "in_progress")) < batch["total"]:
        causes = f"`longtake list --batch {batch['id']} --status failed` shows why, and `longtake retry` goes on."
        raise LongtakeError(f"The batch is {summary(batch)}. {causes if batch['counts']['failed'] else ''}".strip())
    if batch["stills_only"] and batch["to_retry"]["failed"]:
        causes = "`longtake list --kind still --status failed` shows why, and `longtake retry` tries again."
        raise LongtakeError(f"Some stills have failed. {causes}")
    if behind := batch["behind_shots"]:
        raise LongtakeError(f"These shots lack the take that was last asked for: {positions(behind)}.")
    for film in (film for film in batch["films"] if film["last_status"] == "failed"):
        causes = f"`longtake show {film['id']}` says why" if film["status"] == "failed" else "The one before it is back"
        listing = f"`longtake takes {film['id']}` lists its films."
        raise LongtakeError(f"The batch's {name_of_film(film)} has failed. {causes}. {listing}")


def wait_for_batch(connection: Connection, batch: Json) -> Json:
    try:
        batch = follow_batch(connection, batch)
    except KeyboardInterrupt:
        say(f"The batch is not cancelled. To follow it: longtake watch {batch['id']}")
        say_how_to_start(connection, batch)
        raise typer.Exit(INTERRUPTED) from None
    say(f"The batch is {summary(batch)}.")
    return batch
