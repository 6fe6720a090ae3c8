"""Commands that only batches have. `show`, `watch`, `cancel`, `retry` and `download` take a batch's id too."""

import uuid
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from jobs.cli.batch_display import follow_batch, print_batches, print_preview, summary
from jobs.cli.batch_download import download_batch
from jobs.cli.batch_file import Defaults, LocalBatch, Model, Sweeps
from jobs.cli.client import Json, check_writable, is_batch, path_of
from jobs.cli.connection import Connection, Server
from jobs.cli.display import print_json, say
from jobs.cli.flags import INTERRUPTED, AsJson, Webhook
from jobs.errors import LongtakeError

BatchFile = Annotated[
    Path, Argument(metavar="FILE", exists=True, help="CSV, JSON, JSON Lines, a prompt a line, or a folder of images.")
]
BatchId = Annotated[str, Argument(metavar="BATCH", help="The batch's id.")]


def submit(
    file: BatchFile,
    model: Model = None,
    defaults: Defaults = None,
    sweeps: Sweeps = None,
    name: Annotated[str | None, Option(help="Names the batch and its folder. Default: the file's name.")] = None,
    webhook_url: Webhook = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Only show the jobs, and what they will take.")] = False,
    wait: Annotated[bool, Option("--wait", help="Show a live table until the batch ends.")] = False,
    output: Annotated[
        Path | None, Option("--output", "-o", file_okay=False, help="Wait, and download the videos into this folder.")
    ] = None,
    server: Server = None,
    as_json: AsJson = False,
) -> None:
    """Submit a file of jobs as a batch, and print its id. If one row is bad, nothing is stored."""
    local = LocalBatch(file, model, defaults, sweeps, webhook_url)
    if output:
        check_writable(output / "video.mp4")
    with Connection(server, workers=None) as connection:
        with local.uploaded(connection.client) as fields:
            fields |= {"name": name or fields.get("name") or file.resolve().stem[:200] or None, "dry_run": dry_run}
            # With the idempotency key, sending the request again cannot store the batch twice.
            options = {"json": fields, "headers": {"Idempotency-Key": str(uuid.uuid4())}}
            batch = connection.keep_trying(lambda client: client.call("POST", "/batches", **options), tries=3)
        for warning in batch["warnings"]:
            say(warning, style="yellow")
        if dry_run:
            (print_json if as_json else print_preview)(batch)
            return
        say(f"Batch {batch['id']}: {batch['total']} jobs, on {', '.join(batch['models']) or 'no model'}.")
        if not as_json:
            print(batch["id"], flush=True)
        if wait or output:
            connection.need_worker_for(*batch["models"])
            batch = _wait(connection, batch)
        else:
            say_how_to_start(connection, batch)
        if output:
            say(f"Saved to {download_batch(connection, batch, output, None)}", style="green")
    if as_json:
        print_json(batch)
    if wait or output:
        raise_unless_all_completed(batch)


def pause(batch_id: BatchId, server: Server = None, as_json: AsJson = False) -> None:
    """Pause a batch. Its running jobs save a checkpoint and free their GPUs."""
    steer(batch_id, "pause", server, as_json)


def resume(batch_id: BatchId, server: Server = None, as_json: AsJson = False) -> None:
    """Resume a paused batch."""
    steer(batch_id, "resume", server, as_json)


def steer(batch_id: str, action: str, server: str | None, as_json: bool, **params: bool) -> None:
    if not is_batch(batch_id):
        raise LongtakeError(f"{batch_id!r} is not the id of a batch. `longtake list --batches` shows them.")
    with Connection(server) as connection:
        batch = connection.client.call("POST", f"{path_of(batch_id)}/{action}", params=params)
        if action in ("resume", "retry"):
            say_how_to_start(connection, batch)
    if as_json:
        print_json(batch)
    else:
        print_batches([batch])


def say_how_to_start(connection: Connection, batch: Json) -> None:
    if connection.own_stack and batch["models"]:
        flags = " ".join(f"--model {model}" for model in batch["models"])
        say(f"The batch is stored. It starts when you run: longtake up {flags}", style="yellow")


def raise_unless_all_completed(batch: Json) -> None:
    if batch["counts"]["completed"] < batch["total"]:
        causes = f"`longtake list --batch {batch['id']} --status failed` shows why, and `longtake retry` goes on."
        raise LongtakeError(f"The batch is {summary(batch)}. {causes if batch['counts']['failed'] else ''}".strip())


def _wait(connection: Connection, batch: Json) -> Json:
    try:
        batch = follow_batch(connection, batch)
    except KeyboardInterrupt:
        say(f"The batch is not cancelled. To follow it: longtake watch {batch['id']}")
        say_how_to_start(connection, batch)
        raise typer.Exit(INTERRUPTED) from None
    say(f"The batch is {summary(batch)}.")
    return batch
