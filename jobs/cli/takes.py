"""Commands to compare takes, to pick some, and to render the picks again."""

import json
import re
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Annotated

from rich.console import Console
from typer import Argument, Option

from jobs.cli.batch_display import say_what_is_out_of_date
from jobs.cli.batch_file import fields_of_flags
from jobs.cli.batches import see_through, send_once
from jobs.cli.client import Client, Json, check_writable, is_batch, path_of
from jobs.cli.connection import Connection, Server
from jobs.cli.display import plain, print_json, say
from jobs.cli.flags import AsJson
from jobs.cli.ids import look_up, whole_id
from jobs.cli.uploads import Uploads
from jobs.errors import LongtakeError
from jobs.filenames import file_stem
from jobs.planning.manifest import file_names
from jobs.sheets.paths import INPUT_FIELDS


def takes(
    video_id: Annotated[str, Argument(metavar="ID", help="A job, or a batch for the takes of all its shots.")],
    output: Annotated[
        Path | None, Option("--output", "-o", file_okay=False, help="Save the finished takes into this folder.")
    ] = None,
    server: Server = None,
    as_json: AsJson = False,
) -> None:
    """List the takes of a shot, or the branches of a job, with what tells them apart. A star marks the picked one."""
    video_id = whole_id(video_id, server)
    with Connection(server) as connection:
        client, listed = connection.client, []
        for stem, job_id in _shots_of(client, video_id):
            found = list(client.pages(f"{path_of(job_id)}/takes"))
            listed += found
            if not as_json:
                _print_takes(stem, found)
            for number, take in enumerate(found, start=1):
                if output and take["status"] == "completed":
                    # The id is in the name, because the numbers move up when a take is deleted.
                    suffix = take["film"]["format"] if take["film"] else "mp4"
                    if not (path := output / f"{stem}.take{number}.{take['id'][-8:]}.{suffix}").exists():
                        connection.keep_trying(
                            partial(Client.download, video_id=take["id"], variant="video", target=path), tries=5
                        )
    if as_json:
        print_json(listed)


def pick(
    ids: Annotated[list[str], Argument(metavar="ID...", help="Takes by their ids, or a batch's id and SHOT=TAKE.")],
    server: Server = None,
    as_json: AsJson = False,
) -> None:
    """Let takes fill their shots. After a batch's id, chase=2 or 7=2 picks the second take of that shot."""
    with Connection(server) as connection:
        client = connection.client
        first = look_up(client, ids[0], "batch" if any("=" in each for each in ids[1:]) else None)
        if is_batch(first):
            chosen = _numbered_takes(client, first, ids[1:])
        else:
            chosen = [look_up(client, each, "video") for each in ids]
        picked = [client.call("POST", f"{path_of(job_id)}/pick") for job_id in chosen]
        for job in picked:
            say(f"{job['id']} now fills shot {job['batch_position']}.")
        for batch_id in {job["batch_id"] for job in picked}:
            say_what_is_out_of_date(client.get(batch_id))
    if as_json:
        print_json(picked if len(ids) > 1 else picked[0])


def redo_batch(
    batch_id: str,
    changes: list[str] | None,
    shots: str | None,
    output: Path | None,
    server: str | None,
    *,
    dry_run: bool,
    wait: bool,
    as_json: bool,
) -> None:
    fields = fields_of_flags(changes)
    if output:
        check_writable(output / "video.mp4")
    with Connection(server, workers=None) as connection:
        rows = connection.client.manifest(batch_id)["data"] if shots else []
        positions = [_row_named(rows, shot)["position"] for shot in shots.split(",")] if shots else None
        with closing(Uploads(lambda: connection.client)) as uploads:
            fields |= {name: uploads.with_ids(fields[name], Path()) for name in fields.keys() & INPUT_FIELDS}
            request = {"set": fields, "shots": positions, "dry_run": dry_run}
            batch = send_once(connection, "POST", f"{path_of(batch_id)}/redo", request)
        see_through(connection, batch, output, wait=wait, as_json=as_json)


def _shots_of(client: Client, identifier: str) -> list[tuple[str, str]]:
    """Returns a name for each shot, with the id of one of its takes."""
    if not is_batch(identifier):
        return [(file_stem(client.get(identifier)["name"], identifier), identifier)]
    rows = client.manifest(identifier)["data"]
    names = file_names([(row["name"], row["prompt"] or "") for row in rows])
    return [(Path(name).stem, row["id"]) for name, row in zip(names, rows, strict=True) if row["id"]]


def _print_takes(stem: str, found: list[Json]) -> None:
    console, position = Console(), found[0]["batch_position"]
    console.print(plain(f"Shot {position}: {stem}" if position else stem), style="bold", soft_wrap=True)
    for number, take in enumerate(found, start=1):
        differs = (f"{name}={json.dumps(value, ensure_ascii=False)[:60]}" for name, value in take["differs"].items())
        line = f"{'*' if take['picked'] else ' '} {number:>2}  {take['id']}  {take['status']:<11} {' '.join(differs)}"
        console.print(plain(line.rstrip()), soft_wrap=True)


def _numbered_takes(client: Client, batch_id: str, choices: list[str]) -> list[str]:
    rows, ids = client.manifest(batch_id)["data"], []
    for choice in choices or [""]:
        if not (match := re.fullmatch(r"(.+)=([0-9]{1,6})", choice, re.DOTALL)):
            raise LongtakeError(f"After a batch's id, give SHOT=TAKE, such as 7=2. Got {choice!r}.")
        of_shot = _row_named(rows, match[1])["takes"]
        if not 1 <= int(match[2]) <= len(of_shot):
            raise LongtakeError(f"Shot {match[1]} has {len(of_shot)} takes, so there is no take {match[2]}.")
        ids.append(of_shot[int(match[2]) - 1]["id"])
    return ids


def _row_named(rows: list[Json], shot: str) -> Json:
    """A number is a position even if a shot has it as its name, because messages give shots by position."""
    found = [row for row in rows if str(row["position"]) == shot.strip()]
    found = found or [row for row in rows if row["name"] == shot.strip()]
    if len(found) != 1:
        raise LongtakeError(f"{len(found) or 'No'} shots are called {shot!r}. Give a position from 1 to {len(rows)}.")
    return found[0]
