"""Commands for a batch's history."""

from datetime import datetime
from pathlib import Path
from typing import Annotated

from typer import Option

from jobs.cli.client.connection import Connection, Server
from jobs.cli.client.http import PAGE_SIZE, Json
from jobs.cli.client.ids import whole_id
from jobs.cli.commands.batches import BatchId, DryRun, Wait, Yes, path_of_batch, see_through, send_change
from jobs.cli.display.batches import name_shots
from jobs.cli.display.output import print_result, print_table
from jobs.cli.flags.common import AsJson

SHOTS_NAMED = 3


def history(batch_id: BatchId, server: Server = None, as_json: AsJson = False) -> None:
    """List a batch's revisions, the newest first, each with what it changed."""
    path, revisions = f"{path_of_batch(whole_id(batch_id, server, 'batch'))}/history", list[Json]()
    with Connection(server) as connection:
        page: Json = {"has_more": True}
        while page["has_more"]:
            after = {"after": revisions[-1]["number"]} if revisions else {}
            page = connection.client.call("GET", path, params={"limit": PAGE_SIZE} | after)
            revisions += page["data"]
    print_result(
        revisions,
        as_json,
        lambda _: print_table(("Revision", "When", "Change", "Effect", "Shots"), map(_as_row, revisions)),
    )


def undo(
    batch_id: BatchId,
    to: Annotated[int | None, Option(metavar="N", help="Go back to this revision of `longtake history`.")] = None,
    dry_run: DryRun = False,
    yes: Yes = False,
    wait: Wait = False,
    output: Annotated[
        Path | None, Option("--output", "-o", file_okay=False, help="Wait, and download the videos into this folder.")
    ] = None,
    server: Server = None,
    as_json: AsJson = False,
) -> None:
    """Put a batch's rows and picks back as they were before its last change. No take is lost."""
    path = f"{path_of_batch(whole_id(batch_id, server, 'batch'))}/undo"
    with Connection(server, workers=None) as connection:
        # The revision is fixed first, because an undo that is sent twice would otherwise undo itself.
        to = to or connection.client.call("POST", path, json={"to": to, "dry_run": True})["changes"]["to"]
        batch = send_change(connection, "POST", path, {"to": to, "dry_run": dry_run}, yes=yes)
        see_through(connection, batch, output, wait=wait, as_json=as_json)


def _as_row(revision: Json) -> tuple[object, ...]:
    when = f"{datetime.fromtimestamp(revision['created_at']):%Y-%m-%d %H:%M}"
    kind = revision["kind"] + (f" to {revision['to']}" if revision["to"] else "")
    shots = name_shots(revision["shots"][:SHOTS_NAMED]) + " and more" * (len(revision["shots"]) > SHOTS_NAMED)
    return revision["number"], when, kind, revision["description"], shots or None
