"""Commands about jobs that exist."""

import itertools
from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from jobs.cli.client import Json
from jobs.cli.connection import Connection, Server
from jobs.cli.display import print_job, print_jobs, print_json, say
from jobs.cli.follow import follow, raise_unless_completed
from jobs.errors import LongtakeError
from jobs.filenames import file_stem

VideoId = Annotated[str, Argument(metavar="ID", help="The job's id.")]
AsJson = Annotated[bool, Option("--json", help="Print JSON, for scripts.")]


class Variant(StrEnum):
    VIDEO = "video"
    PARTIAL = "partial"
    THUMBNAIL = "thumbnail"


def list_videos(
    status: Annotated[str | None, Option(help="queued, in_progress, completed, failed or cancelled.")] = None,
    limit: Annotated[int, Option(min=1)] = 20,
    server: Server = None,
    as_json: AsJson = False,
) -> None:
    """List jobs, the newest first."""
    with Connection(server) as connection:
        jobs = list(itertools.islice(connection.client.videos(status), limit))
    if as_json:
        print_json(jobs)
    elif jobs:
        print_jobs(jobs)
    else:
        say("No jobs.")


def show(video_id: VideoId, server: Server = None, as_json: AsJson = False) -> None:
    """Show a job."""
    with Connection(server) as connection:
        (print_json if as_json else print_job)(connection.client.get(video_id))


def watch(video_id: VideoId, server: Server = None, as_json: AsJson = False) -> None:
    """Follow a job until it ends; fail unless it completes. Ctrl-C leaves it running."""
    with Connection(server) as connection:
        job = connection.client.get(video_id)
        if connection.own_stack and job["completed_at"] is None:
            raise LongtakeError(f"No stack is running. Start one: longtake up --model {job['model']}")
        job = follow(connection, job)
    (print_json if as_json else print_job)(job)
    raise_unless_completed(job)


def cancel(video_id: VideoId, server: Server = None, as_json: AsJson = False) -> None:
    """Cancel a job. Its finished segments are kept."""
    with Connection(server) as connection:
        job = connection.client.cancel(video_id)
    if as_json:
        print_json(job)
    else:
        print(f"{job['id']} is {job['status']}, with {job['segments_done']} of {job['segments_total']} segments.")


def download(
    video_id: VideoId,
    output: Annotated[Path | None, Option("--output", "-o", help="A file or a folder. Default: this folder.")] = None,
    variant: Annotated[Variant, Option(help="partial is what has been rendered so far.")] = Variant.VIDEO,
    server: Server = None,
    as_json: AsJson = False,
) -> None:
    """Save a job's video."""
    with Connection(server) as connection:
        job = connection.client.get(video_id)
        target = output if output and not output.is_dir() else default_target(job, variant, output or Path())
        connection.client.download(video_id, variant, target)
    if as_json:
        print_json(job | {"file": str(target.absolute())})
    else:
        print(target.absolute())


def default_target(job: Json, variant: str, folder: Path = Path()) -> Path:
    """Named after the job. Names need not be unique, so a file that has the name already is left alone."""
    suffix = {"video": ".mp4", "partial": ".partial.mp4", "thumbnail": ".webp"}[variant]
    stem = file_stem(job["name"], job["id"])
    if stem != job["id"] and (folder / f"{stem}{suffix}").exists():
        stem = f"{stem}-{job['id'][-8:]}"
    return folder / f"{stem}{suffix}"
