"""Submits one job, follows it and saves its video. `render`, `retry`, `redo` and `extend` all use this."""

import hashlib
import json
import shlex
import uuid
from pathlib import Path
from typing import Annotated

import typer

from jobs.cli.client.connection import Connection, up_command
from jobs.cli.client.http import Client, Json, Order, Refused, check_writable, is_film, suffix_of
from jobs.cli.display.follow import follow, raise_unless_completed
from jobs.cli.display.output import print_result, say
from jobs.cli.flags.common import INTERRUPTED
from jobs.errors import LongtakeError
from jobs.filenames import file_stem
from jobs.planning.video.plan import format_seconds

Output = Annotated[
    Path | None,
    typer.Option("--output", "-o", dir_okay=False, help="The file to write. Default: the job's name or id."),
]
Detach = Annotated[bool, typer.Option("--detach", help="Only submit, and print the job's id.")]


def carry_out(
    connection: Connection, order: Order, model: str | None, output: Path | None, *, detach: bool, as_json: bool
) -> None:
    if detach:
        job = connection.client.submit(order, str(uuid.uuid4()))
        _introduce(connection, job)
        if connection.own_stack:
            say(f"The job is stored. It starts when you run: {up_command(connection, job)}", style="yellow")
        result = job["id"]
    else:
        check_writable(output or Path("video.mp4"))  # Fail now, not after hours of rendering.
        if model:
            connection.need_worker_for(model)
        job, target = _render_and_save(connection, order, output)
        what = "the still" if job["kind"] == "still" else f"{job['seconds']} s of {job['kind']}"
        say(f"Saved {what} to:" if is_film(job) else f"Saved {what}, seed {job['seed']}, to:", style="green")
        job["file"] = result = str(target)
    print_result(job, as_json, result)


def _render_and_save(connection: Connection, order: Order, output: Path | None) -> tuple[Json, Path]:
    ticket = _ticket(connection, order, output)
    job = _submit_or_pick_up(connection, order, ticket)
    try:
        _introduce(connection, job)
        connection.need_worker_for(*connection.client.models_needed(job))
        job = follow(connection, job)
    except KeyboardInterrupt:
        job = connection.client.cancel(job["id"])
        if job["status"] == "cancelled":
            ticket.unlink(missing_ok=True)
            say(f"Cancelled after {job['segments_done']} of {job['segments_total']} segments.")
            _say_how_to_go_on(connection, job, output)
            raise typer.Exit(INTERRUPTED) from None
    try:
        raise_unless_completed(job)
    except LongtakeError:
        ticket.unlink(missing_ok=True)
        _say_how_to_go_on(connection, job, output)
        raise
    target = (output or default_target(job, "video")).absolute()
    connection.keep_trying(lambda client: client.download(job["id"], "video", target), tries=5)
    ticket.unlink(missing_ok=True)
    return job, target


def _ticket(connection: Connection, order: Order, output: Path | None) -> Path:
    """Returns the path of the file that holds this command's idempotency key and its job's id until the video is saved.

    The file's name is a hash of the command. So the same command, run again after a crash, finds the key and picks up
    its job.
    """
    files = [*order.files, *(("keyframes", path) for path in order.keyframe_files)]
    inputs = [(field, str(path.absolute()), path.stat().st_size, path.stat().st_mtime_ns) for field, path in files]
    target = str((output or Path()).absolute())
    command = json.dumps([connection.server, order.route, order.fields, inputs, target], sort_keys=True)
    folder = connection.settings.data_dir / "renders"
    folder.mkdir(parents=True, exist_ok=True)
    return folder / hashlib.sha256(command.encode()).hexdigest()


def _submit_or_pick_up(connection: Connection, order: Order, ticket: Path) -> Json:
    client = connection.client
    job = _earlier_job(client, order, ticket)
    if job and job["status"] not in ("failed", "cancelled"):
        say(f"Picking up this command's job, at {job['segments_done']} of {job['segments_total']} segments.")
        return job
    ticket.write_text(key := str(uuid.uuid4()))
    try:
        job = client.submit(order, key)
    except Refused as error:
        if error.status < 500:
            ticket.unlink()
        raise
    ticket.write_text(f"{key} {job['id']}")
    return job


def _earlier_job(client: Client, order: Order, ticket: Path) -> Json | None:
    key, _, job_id = (ticket.read_text() if ticket.exists() else "").partition(" ")
    if not key:
        return None
    if not job_id:
        try:
            return client.submit(order, key)
        except Refused as error:
            # Keyframes that are uploaded again make another request, and the refusal then says where the job is.
            if not (job_id := error.location.rpartition("/")[2]):
                raise
    try:
        return client.get(job_id)
    except Refused as error:
        if error.status == 404:
            return None
        raise


def _introduce(connection: Connection, job: Json) -> None:
    segments = f"{job['segments_total']} segment{'s' * (job['segments_total'] > 1)}"
    how = f"from {job['film']['clips']} clips" if is_film(job) else f"in {segments}, on {job['model']}"
    video = f"{job['seconds']} s at {job['size']}, {job['fps']} fps, {how}"
    still = f"a still of {job['size']}, on {job['model']}"
    say(f"Job {job['id']}: {still if job['kind'] == 'still' else video}.")
    if job["from_seconds"]:
        say(f"It keeps the first {job['from_seconds']:.2f} s of {job['branched_from']}.")
    if job["model"] == "demo" and (demo := connection.client.model("demo")):
        say(f"demo: {demo['description']} For real video, choose a --model from docs/models.md.", style="dim")
    if keyframes := job["keyframes"]:
        times = ", ".join(format_seconds(keyframe["at"]) for keyframe in keyframes[:10])
        say(f"Its keyframes are at {times}{' and later' * (len(keyframes) > 10)}, in seconds.")
    for warning in job["warnings"]:
        say(warning, style="yellow")


def _say_how_to_go_on(connection: Connection, job: Json, output: Path | None) -> None:
    flags = ["-o", str(output)] if output else []
    flags += ["--server", connection.server] if connection.server else []
    if job["segments_done"]:
        say(
            f"To save what was rendered: {shlex.join(['longtake', 'download', job['id'], '--variant=partial', *flags])}"
        )
    if job["segments_done"] or job["status"] == "cancelled":
        say(f"To go on from there: {shlex.join(['longtake', 'retry', job['id'], *flags])}")


def default_target(job: Json, variant: str, folder: Path = Path()) -> Path:
    """Returns a path named after the job.

    Jobs can share a name, so if that file exists, the end of the job's id is added instead of overwriting it.
    """
    video = suffix_of(job)
    others = {"thumbnail": ".webp", "spritesheet": ".spritesheet.jpg", "timeline": ".otio"}
    others |= {"subtitles": ".srt", "package": ".zip"}
    suffix = {"video": f".{video}", "partial": f".partial.{video}", **others}[variant]
    stem = file_stem(job["name"], job["id"])
    if stem != job["id"] and (folder / f"{stem}{suffix}").exists():
        stem = f"{stem}-{job['id'][-8:]}"
    return folder / f"{stem}{suffix}"
