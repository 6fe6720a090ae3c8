"""`longtake film`, which has the server make a film and saves it."""

import inspect
import itertools
import math
import re
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from jobs.cli.client.batch_file import fields_of_flags
from jobs.cli.client.connection import Connection, Server
from jobs.cli.client.http import Client, Json, Order, check_writable, is_batch
from jobs.cli.client.ids import look_up
from jobs.cli.client.uploads import Uploads
from jobs.cli.display.output import print_result, say
from jobs.cli.flags.common import AsJson, Webhook, given, parse_json
from jobs.cli.flags.film import film_fields, film_parameters
from jobs.cli.order import Detach, carry_out
from jobs.errors import LongtakeError
from jobs.planning.film.request import FILE_FIELDS
from jobs.planning.request import CUT_FIELDS

_NUMBER = r"(\d+(?:\.\d+)?)?"


def _with_film_flags(command: Callable[..., None]) -> Callable[..., None]:
    own = list(inspect.signature(command).parameters.values())[:-1]
    command.__signature__ = inspect.Signature([*own[:2], *film_parameters(), *own[2:]])  # type: ignore[attr-defined]
    return command


@_with_film_flags
def film(
    clips: Annotated[
        list[str],
        Argument(metavar="ID...", help="Batches, jobs and files. CLIP@1-4 takes the seconds from 1 to 4 of one."),
    ],
    output: Annotated[
        Path | None, Option("--output", "-o", dir_okay=False, help="The .mp4 to write, or a .mov for ProRes.")
    ] = None,
    edits: Annotated[
        list[str] | None,
        Option(
            "--cut",
            metavar="CLIP:FIELD=VALUE",
            help="Such as 2:voice=line.wav. May be repeated. A batch's cut is in its sheet.",
        ),
    ] = None,
    no_soundtrack: Annotated[bool, Option("--no-soundtrack", help="Leave out that of the batch's last film.")] = False,
    no_subtitles: Annotated[bool, Option("--no-subtitles", help="Leave out the last film's file of them.")] = False,
    no_loudness: Annotated[bool, Option("--no-loudness", help="Leave out the last film's target.")] = False,
    name: Annotated[str | None, Option(help="Names the saved file.")] = None,
    metadata: Annotated[str | None, Option(metavar="JSON", help="An object of your own, kept with the job.")] = None,
    webhook_url: Webhook = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Only show what would be made, and how slow that is.")] = False,
    detach: Detach = False,
    server: Server = None,
    as_json: AsJson = False,
    **flags: Any,
) -> None:
    """Make a film of a batch's picked takes, or of any clips. Each version of a batch keeps its last options."""
    removed = {"soundtrack": no_soundtrack, "subtitles": no_subtitles, "loudness": no_loudness}
    fields: Json = {field: False for field, is_removed in removed.items() if is_removed} | film_fields(flags)
    fields |= {"format": _format(fields.get("format"), output), "name": name}
    fields = given(fields | {"metadata": parse_json("metadata", metadata), "webhook_url": webhook_url})
    check_writable(output or Path("film.mp4"))
    with Connection(server, workers=None) as connection, closing(Uploads(lambda: connection.client)) as uploads:
        fields |= {field: uploads.with_ids(fields[field], Path()) for field in fields.keys() & FILE_FIELDS}
        chosen = [_clip(connection.client, uploads, text) for text in clips]
        if len(chosen) == 1 and is_batch(chosen[0]["id"]):
            if edits:
                raise LongtakeError("A batch's cut is in its sheet. Edit that, and submit it with --update.")
            fields["batch_id"] = chosen[0]["id"]
        else:
            fields["clips"] = [
                clip
                for each in chosen
                for clip in (_shots(connection.client, each["id"]) if is_batch(each["id"]) else [each])
            ]
            for edit in edits or ():
                _apply(edit, fields["clips"], uploads)
        if dry_run:
            _show(connection.client.call("POST", "/films", json=fields | {"dry_run": True}), as_json)
        else:
            carry_out(connection, Order("/films", fields), None, output, detach=detach, as_json=as_json)


def _show(preview: Json, as_json: bool) -> None:
    for warning in preview["warnings"]:
        say(warning, style="yellow")
    film = f"{preview['seconds']:g} s at {preview['size']}, {preview['fps']} fps, from {preview['clips']} clips"
    print_result(preview, as_json, f"A film of {film}, would be made. Nothing was submitted.")


def _apply(edit: str, clips: list[Json], uploads: Uploads) -> None:
    match = re.fullmatch(rf"([0-9]{{1,4}}):({'|'.join(CUT_FIELDS)})=(.*)", edit, re.DOTALL)
    if not match or not 1 <= int(match[1]) <= len(clips):
        allowed = f"a clip from 1 to {len(clips)}, and one of {', '.join(CUT_FIELDS)}"
        raise LongtakeError(f"--cut must be CLIP:FIELD=VALUE, with {allowed}. Got {edit!r}.")
    (value,) = fields_of_flags([f"{match[2]}={match[3]}"]).values()
    clip = clips[int(match[1]) - 1]
    clips[int(match[1]) - 1] = given(
        clip | {match[2]: uploads.with_ids(value, Path()) if match[2] == "voice" else value}
    )


def _format(asked: str | None, output: Path | None) -> str | None:
    suffix = output.suffix.lower().removeprefix(".") if output else ""
    if suffix not in ("", "mp4", "mov") or (suffix and asked not in (None, suffix)):
        raise LongtakeError(
            f"--output must end in .{asked}." if asked else "--output must end in .mp4, or in .mov for ProRes."
        )
    return suffix or asked


def _clip(client: Client, uploads: Uploads, text: str) -> Json:
    trim = None if Path(text).is_file() else re.fullmatch(f"(.+)@{_NUMBER}-{_NUMBER}", text, re.DOTALL)
    source = trim[1] if trim else text
    is_a_file = Path(source).is_file() or re.fullmatch(r"file_[0-9a-f]{32}|.*\.[A-Za-z]\w{1,4}", source, re.DOTALL)
    clip = {"id": uploads.with_ids(source, Path()) if is_a_file else look_up(client, source, "video" if trim else None)}
    if trim and is_batch(clip["id"]):
        raise LongtakeError(f"A batch cannot be trimmed as a whole. Name its shots: longtake list --batch {clip['id']}")
    return given(clip | {"from_seconds": trim[2], "to_seconds": trim[3]}) if trim else clip


def _shots(client: Client, batch_id: str) -> list[Json]:
    """Returns the batch's clips, as its own film has them."""
    rows, clips = client.manifest(batch_id)["data"], list[Json]()
    for row, following in itertools.zip_longest(rows, rows[1:]):
        if row["status"] == "deleted":
            raise LongtakeError(f"A film needs every shot, and shot #{row['position']} of {batch_id} is deleted.")
        clips.append(given({"id": row["id"] or row["clip"]} | {field: row[field] for field in CUT_FIELDS}))
        if row.get("storyboard") and following and following["position"]:
            clips[-1]["to_seconds"] = min(row["to_seconds"] or math.inf, (row["num_frames"] - 1) / row["fps"])
            following["crossfade"] = following["crossfade"] or 0
    return clips
