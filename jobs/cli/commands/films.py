"""`longtake film`, which has the server make a film and saves it."""

import re
from contextlib import closing
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from jobs.cli.client.connection import Connection, Server
from jobs.cli.client.http import Client, Json, Order, check_writable, is_batch
from jobs.cli.client.ids import look_up
from jobs.cli.client.uploads import Uploads
from jobs.cli.flags.common import AsJson, Crossfade, FilmFps, FilmSize, Soundtrack, Webhook, given, parse_json
from jobs.cli.order import Detach, carry_out
from jobs.errors import LongtakeError

_NUMBER = r"(\d+(?:\.\d+)?)?"


def film(
    clips: Annotated[
        list[str],
        Argument(metavar="ID...", help="Batches, jobs and files. CLIP@1-4 takes the seconds from 1 to 4 of one."),
    ],
    output: Annotated[
        Path | None, Option("--output", "-o", dir_okay=False, help="The .mp4 to write, or a .mov for ProRes.")
    ] = None,
    crossfade: Crossfade = None,
    soundtrack: Soundtrack = None,
    no_soundtrack: Annotated[bool, Option("--no-soundtrack", help="Leave out that of the batch's last film.")] = False,
    size: FilmSize = None,
    fps: FilmFps = None,
    format_: Annotated[str | None, Option("--format", metavar="mp4|mov", help="Default: that of --output.")] = None,
    name: Annotated[str | None, Option(help="Names the saved file.")] = None,
    metadata: Annotated[str | None, Option(metavar="JSON", help="An object of your own, kept with the job.")] = None,
    webhook_url: Webhook = None,
    detach: Detach = False,
    server: Server = None,
    as_json: AsJson = False,
) -> None:
    """Make a film of a batch's picked takes, or of any clips. A batch's film keeps the options of its last one."""
    fields: Json = {"crossfade": crossfade, "size": size, "fps": fps, "format": _format(format_, output), "name": name}
    fields = given(fields | {"metadata": parse_json("metadata", metadata), "webhook_url": webhook_url})
    check_writable(output or Path("film.mp4"))
    with Connection(server, workers=None) as connection, closing(Uploads(lambda: connection.client)) as uploads:
        if soundtrack or no_soundtrack:
            fields["soundtrack"] = uploads.with_ids(str(soundtrack), Path()) if soundtrack else False
        chosen = [_clip(connection.client, uploads, text) for text in clips]
        if len(chosen) == 1 and is_batch(chosen[0]["id"]):
            fields["batch_id"] = chosen[0]["id"]
        else:
            fields["clips"] = [
                clip
                for each in chosen
                for clip in (_shots(connection.client, each["id"]) if is_batch(each["id"]) else [each])
            ]
        carry_out(connection, Order("/films", fields), None, output, detach=detach, as_json=as_json)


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
    rows, clips = client.manifest(batch_id)["data"], []
    for row in rows:
        if row["id"] is None:
            raise LongtakeError(f"A film needs every shot, and shot #{row['position']} of {batch_id} is deleted.")
        shares_a_frame = row["storyboard"] and row is not rows[-1]
        clips.append(
            given({"id": row["id"], "to_seconds": (row["num_frames"] - 1) / row["fps"] if shares_a_frame else None})
        )
    return clips
