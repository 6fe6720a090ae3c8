"""Commands that list, show, change, watch, cancel and download existing jobs and batches."""

import itertools
import sys
from datetime import datetime
from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, confirm

from jobs.cli.batch_download import download_batch
from jobs.cli.client.connection import Connection, Server, up_command
from jobs.cli.client.http import is_batch, path_of
from jobs.cli.client.ids import look_up, whole_id
from jobs.cli.commands.batches import raise_if_any_is_lost, steer
from jobs.cli.display.batches import follow_batch, print_batches
from jobs.cli.display.follow import follow, raise_unless_completed
from jobs.cli.display.output import print_job, print_jobs, print_json, print_result, say
from jobs.cli.flags.common import AsJson, OwnerFilter, parse_json
from jobs.cli.order import default_target
from jobs.errors import LongtakeError

VideoId = Annotated[str, Argument(metavar="ID", help="A job or a batch: its name, its id, or the start of that.")]

_TIMES = ["%Y-%m-%d", "%Y-%m-%d %H:%M", "%Y-%m-%dT%H:%M", "%Y-%m-%dT%H:%M:%S"]
_LOCAL_TIME = "Such as 2026-12-31 or '2026-12-31 18:00', in local time."


class Variant(StrEnum):
    VIDEO = "video"
    PARTIAL = "partial"
    THUMBNAIL = "thumbnail"
    SPRITESHEET = "spritesheet"
    TIMELINE = "timeline"
    SUBTITLES = "subtitles"
    PACKAGE = "package"


def list_videos(
    status: Annotated[str | None, Option(help="queued, in_progress, completed, failed or cancelled.")] = None,
    batch: Annotated[str | None, Option(metavar="ID", help="List all of this batch's shots, in order.")] = None,
    batches: Annotated[bool, Option("--batches", help="List batches, not jobs.")] = False,
    search: Annotated[str | None, Option("--search", "-q", metavar="WORDS", help="Of the name or a prompt.")] = None,
    model: str | None = None,
    kind: Annotated[str | None, Option(help="video, still or film.")] = None,
    owner: OwnerFilter = None,
    user: str | None = None,
    metadata: Annotated[list[str] | None, Option(metavar="KEY=VALUE", help="May be repeated.")] = None,
    created_after: Annotated[datetime | None, Option(formats=_TIMES, metavar="DATE", help=_LOCAL_TIME)] = None,
    created_before: Annotated[datetime | None, Option(formats=_TIMES, metavar="DATE", help=_LOCAL_TIME)] = None,
    limit: Annotated[int | None, Option(min=1, help="Default: 20.")] = None,
    server: Server = None,
    as_json: AsJson = False,
) -> None:
    """List or search jobs, the newest first."""
    batch = batch and whole_id(batch, server, "batch")
    filters = {"q": search, "model": model, "kind": kind, "user": user}
    times = {"created_after": created_after, "created_before": created_before}
    filters |= {name: moment.astimezone().isoformat() for name, moment in times.items() if moment}
    for key, equals, value in (pair.partition("=") for pair in metadata or ()):
        if not equals:
            raise LongtakeError("--metadata must be KEY=VALUE, such as --metadata scene=12.")
        filters[f"metadata.{key}"] = value
    if batches and any(filters.values()):
        raise LongtakeError("Batches can be filtered only by --owner.")
    filters |= {} if batches else {"status": status, "batch_id": batch, "order": "asc" if batch else None}
    with Connection(server) as connection:
        listing = connection.client.pages("/batches" if batches else "/videos", owner=owner, **filters)
        found = list(itertools.islice(listing, limit or (None if batch else 20)))
    if as_json:
        print_json(found)
    elif found:
        (print_batches if batches else print_jobs)(found)
    else:
        say("No batches." if batches else "No jobs.")


def show(video_id: VideoId, server: Server = None, as_json: AsJson = False) -> None:
    """Show a job or a batch."""
    video_id = whole_id(video_id, server)
    with Connection(server) as connection:
        print_result(connection.client.get(video_id), as_json, print_job)


def change(
    video_id: VideoId,
    priority: Annotated[str | None, Option(help="low, normal or high. A batch's goes to all of its jobs.")] = None,
    name: Annotated[str | None, Option(help="An empty one removes the name.")] = None,
    metadata: Annotated[str | None, Option(metavar="JSON", help="Replaces the old as a whole.")] = None,
    server: Server = None,
    as_json: AsJson = False,
) -> None:
    """Change the priority, the name or the metadata of a job or a batch."""
    if (priority, name, metadata) == (None, None, None):
        raise LongtakeError("Give --priority, --name or --metadata.")
    fields = {"priority": priority, "name": name, "metadata": parse_json("metadata", metadata)}
    path = path_of(whole_id(video_id, server))
    with Connection(server) as connection:
        print_result(connection.client.call("PATCH", path, json=fields), as_json, print_job)


def watch(video_id: VideoId, server: Server = None, as_json: AsJson = False) -> None:
    """Follow a job or a batch until it ends; fail unless all of it completes. Ctrl-C leaves it running."""
    video_id = whole_id(video_id, server)
    with Connection(server) as connection:
        found = connection.client.get(video_id)
        if connection.own_stack and found["completed_at"] is None:
            raise LongtakeError(f"No stack is running. Start one: {up_command(connection, found)}")
        found = (follow_batch if is_batch(video_id) else follow)(connection, found)
    print_result(found, as_json, print_job)
    (raise_if_any_is_lost if is_batch(video_id) else raise_unless_completed)(found)


def cancel(video_id: VideoId, server: Server = None, as_json: AsJson = False) -> None:
    """Cancel a job, or all unfinished jobs of a batch. Finished segments are kept."""
    video_id = whole_id(video_id, server)
    if is_batch(video_id):
        steer(video_id, "cancel", server, as_json)
        return
    with Connection(server) as connection:
        job = connection.client.cancel(video_id)
    print_result(
        job,
        as_json,
        f"{job['id']} is {job['status']}, with {job['segments_done']} of {job['segments_total']} segments.",
    )


def delete(
    ids: Annotated[list[str], Argument(metavar="ID...", help="Jobs or batches: names, ids, or the starts of ids.")],
    yes: Annotated[bool, Option("--yes", "-y", help="Do not ask first. Only a terminal is asked.")] = False,
    server: Server = None,
    as_json: AsJson = False,
) -> None:
    """Delete jobs, or batches with all their jobs. Their videos are removed for good."""
    with Connection(server) as connection:
        client = connection.client
        # All are found first, so that a mistake in one of them deletes nothing.
        found = [client.get(each) for each in dict.fromkeys(look_up(client, text) for text in ids)]
        if not yes and sys.stdin.isatty():
            say("\n".join(f"{each['id']}  {each['name'] or ''}" for each in found))
            confirm("Delete for good?", abort=True, err=True)
        # A batch goes last, because it takes its jobs with it.
        replies = [
            client.call("DELETE", path_of(each)) for each in sorted((each["id"] for each in found), key=is_batch)
        ]
    print_result(
        replies if len(ids) > 1 else replies[0], as_json, "\n".join(f"{reply['id']} is deleted." for reply in replies)
    )


def download(
    video_id: VideoId,
    output: Annotated[
        Path | None,
        Option("--output", "-o", help="A file or a folder. Default: the current folder, or one named after the batch."),
    ] = None,
    variant: Annotated[
        Variant,
        Option(help="partial is what is rendered so far. A film's package is a ZIP for an editor."),
    ] = Variant.VIDEO,
    join: Annotated[
        Path | None, Option(metavar="FILM.mp4", help="Join a batch's shots as they are, as .mp4, .mov or .mkv.")
    ] = None,
    server: Server = None,
    as_json: AsJson = False,
) -> None:
    """Save a job's video, or a batch's videos and its manifest. A batch's videos are skipped if already saved."""
    video_id = whole_id(video_id, server)
    if variant != Variant.VIDEO if is_batch(video_id) else join:
        raise LongtakeError("--variant is for a job, and --join for a batch.")
    with Connection(server) as connection:
        found = connection.client.get(video_id)
        if is_batch(video_id):
            target = download_batch(connection, found, output, join)
        else:
            target = output if output and not output.is_dir() else default_target(found, variant, output or Path())
            connection.client.download(video_id, variant, target)
    print_result(found | {"file": str(target.absolute())}, as_json, target.absolute())
    if is_batch(video_id):
        raise_if_any_is_lost(found)
