"""Commands to compare takes, to pick some, and to render the picks again."""

import json
import re
from contextlib import closing
from pathlib import Path
from typing import Annotated

from rich.console import Console
from typer import Argument, Option

from jobs.cli.client.batch_file import fields_of_flags
from jobs.cli.client.connection import Connection, Server
from jobs.cli.client.http import Client, Json, check_writable, is_batch, path_of
from jobs.cli.client.ids import look_up, whole_id
from jobs.cli.client.shots import label_of, shot_named, shots_of
from jobs.cli.client.uploads import Uploads
from jobs.cli.commands.batches import see_through, send_once
from jobs.cli.display.batches import say_what_is_out_of_date
from jobs.cli.display.output import plain, print_json, say
from jobs.cli.flags.common import AsJson
from jobs.cli.take_files import save_takes, stills_to_list
from jobs.errors import LongtakeError
from jobs.filenames import file_stem
from jobs.planning.batch.manifest import file_names
from jobs.planning.batch.shots import shot_label
from jobs.sheets.paths import INPUT_FIELDS

Stills = Annotated[bool, Option("--stills", help="For a batch: its stills and portraits, in place of its shots.")]


def takes(
    video_id: Annotated[str, Argument(metavar="ID", help="A job, or a batch for the takes of all its shots.")],
    output: Annotated[
        Path | None, Option("--output", "-o", file_okay=False, help="Save the finished takes into this folder.")
    ] = None,
    stills: Stills = False,
    server: Server = None,
    as_json: AsJson = False,
) -> None:
    """List the takes of a shot, or the branches of a job, with what tells them apart. A star marks the picked one."""
    video_id = whole_id(video_id, server)
    with Connection(server) as connection:
        client, listed = connection.client, []
        for heading, stem, job_id in (stills_to_list if stills and is_batch(video_id) else _shots_of)(client, video_id):
            found = list(client.pages(f"{path_of(job_id)}/takes"))
            listed += found
            if not as_json:
                _print_takes(heading, found)
            if output:
                save_takes(connection, found, output, stem)
    if as_json:
        print_json(listed)


def pick(
    ids: Annotated[list[str], Argument(metavar="ID...", help="Takes by their ids, or a batch's id and SHOT=TAKE.")],
    stills: Stills = False,
    server: Server = None,
    as_json: AsJson = False,
) -> None:
    """Let takes fill their shots. After a batch's id, chase=2 picks the second take of the shot of that name.

    A number is a position unless a shot has it as its name, and '#7' always is.
    """
    with Connection(server) as connection:
        client = connection.client
        first = look_up(client, ids[0], "batch" if any("=" in each for each in ids[1:]) else None)
        if is_batch(first):
            chosen = _numbered_takes(shots_of(client, first, stills=stills), ids[1:])
        else:
            chosen = [look_up(client, each, "video") for each in ids]
        picked = [client.call("POST", f"{path_of(job_id)}/pick") for job_id in chosen]
        for job in picked:
            place = -1 if job["kind"] == "still" else job["batch_position"]
            say(f"{job['id']} now fills {shot_label(place, job['shot_name'])}.")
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
    stills: bool,
    finals: bool,
    dry_run: bool,
    wait: bool,
    as_json: bool,
) -> None:
    fields = fields_of_flags(changes)
    if output:
        check_writable(output / "video.mp4")
    with Connection(server, workers=None) as connection:
        known = shots_of(connection.client, batch_id, stills=stills) if shots or stills else []
        chosen = [shot_named(known, word) for word in shots.split(",")] if shots else known
        ids = [shot["id"] for shot in chosen] or None
        # A still has no drafts, so on its own seed and with no other change it would only come out the same.
        fields = {"seed": -1} if stills and not fields else fields
        with closing(Uploads(lambda: connection.client)) as uploads:
            fields |= {name: uploads.with_ids(fields[name], Path()) for name in fields.keys() & INPUT_FIELDS}
            request = {"set": fields, "shots": ids, "finals": finals, "dry_run": dry_run}
            batch = send_once(connection, "POST", f"{path_of(batch_id)}/redo", request)
        see_through(connection, batch, output, wait=wait, as_json=as_json)


def _shots_of(client: Client, identifier: str) -> list[tuple[str, str, str]]:
    """Returns a heading and a file's stem for each shot, with the id of one of its takes."""
    if not is_batch(identifier):
        stem, position = file_stem((job := client.get(identifier))["name"], identifier), job["batch_position"]
        return [(f"Shot #{position}: {stem}" if position else stem, stem, identifier)]
    rows = [row for row in client.manifest(identifier)["data"] if row["position"]]
    stems = [Path(name).stem for name in file_names([(row["name"], row["prompt"] or "") for row in rows])]
    return [
        (f"Shot #{row['position']}: {stem}", stem, row["id"])
        for stem, row in zip(stems, rows, strict=True)
        if row["id"]
    ]


def _print_takes(heading: str, found: list[Json]) -> None:
    console = Console()
    console.print(plain(heading), style="bold", soft_wrap=True)
    for take in found:
        differs = (f"{name}={json.dumps(value, ensure_ascii=False)[:60]}" for name, value in take["differs"].items())
        mark = "*" if take["picked"] else " "
        line = f"{mark} {take['take']:>2}  {take['id']}  {take['status']:<11} {' '.join(differs)}"
        console.print(plain(line.rstrip()), soft_wrap=True)


def _numbered_takes(shots: list[Json], choices: list[str]) -> list[str]:
    ids = []
    for choice in choices or [""]:
        if not (match := re.fullmatch(r"(.+)=([0-9]{1,6})", choice, re.DOTALL)):
            raise LongtakeError(f"After a batch's id, give SHOT=TAKE, such as chase=2. Got {choice!r}.")
        shot, number = shot_named(shots, match[1]), int(match[2])
        if number not in (own := {take["take"]: take["id"] for take in shot["takes"]}):
            known = ", ".join(map(str, own)) or "none"
            raise LongtakeError(f"There is no take {number} of {label_of(shot)}. Its takes are: {known}.")
        ids.append(own[number])
    return ids
