"""`longtake render`: submit, follow, save."""

import hashlib
import json
import secrets
import shlex
import uuid
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Option

from jobs.catalog import find_model, load_catalog
from jobs.cli.client import Json, Refused, check_writable
from jobs.cli.connection import Connection, Server
from jobs.cli.display import print_json, say
from jobs.cli.follow import follow, raise_unless_completed
from jobs.cli.stack import running_stack
from jobs.cli.videos import AsJson, default_target
from jobs.errors import InvalidRequest
from jobs.plan import make_plan
from jobs.spec import parse_request

INTERRUPTED = 130


def render(
    prompt: Annotated[str, typer.Argument(help="What the video shows.")],
    output: Annotated[
        Path | None, Option("--output", "-o", dir_okay=False, help="The MP4 to write. Default: the job's name or id.")
    ] = None,
    model: Annotated[
        str | None, Option(help="demo (a toy that draws a ball; the default here), wan2.2-5b, ltx, or one of your own.")
    ] = None,
    seconds: Annotated[float | None, Option(help="The length. Default: 5.")] = None,
    num_frames: Annotated[int | None, Option(help="The length, in frames.")] = None,
    at: Annotated[
        list[str] | None, Option(metavar="SECONDS=PROMPT", help="Changes the prompt from then on. May be repeated.")
    ] = None,
    timeline: Annotated[str | None, Option(metavar="JSON", help="The same, as the API takes it.")] = None,
    size: Annotated[str | None, Option(metavar="WxH", help="Default: the model's own.")] = None,
    width: int | None = None,
    height: int | None = None,
    fps: Annotated[int | None, Option(help="For models that take it (ltx).")] = None,
    seed: Annotated[int | None, Option(help="Default: a random one, which is printed.")] = None,
    negative_prompt: str | None = None,
    num_inference_steps: Annotated[int | None, Option("--num-inference-steps", "--steps")] = None,
    guidance_scale: float | None = None,
    flow_shift: float | None = None,
    priority: Annotated[str | None, Option(help="low, normal or high.")] = None,
    name: Annotated[str | None, Option(help="Names the saved file.")] = None,
    metadata: Annotated[str | None, Option(metavar="JSON", help="An object of your own, kept with the job.")] = None,
    detach: Annotated[bool, Option("--detach", help="Only submit, and print the job's id.")] = False,
    server: Server = None,
    as_json: AsJson = False,
) -> None:
    """Render a video and save it. Ctrl-C cancels. After a crash, the same command picks its job up again."""
    request = parse_request(
        {
            "prompt": prompt,
            "model": model,
            "seconds": seconds,
            "num_frames": num_frames,
            "timeline": _timeline(at, timeline),
            "size": size,
            "width": width,
            "height": height,
            "fps": fps,
            "seed": seed,
            "negative_prompt": negative_prompt,
            "num_inference_steps": num_inference_steps,
            "guidance_scale": guidance_scale,
            "flow_shift": flow_shift,
            "priority": priority,
            "name": name,
            "metadata": _parse_json("metadata", metadata),
        }
    )
    fields = request.model_dump(exclude_defaults=True)
    with Connection(server) as connection:
        settings = connection.settings
        if not connection.server and not running_stack(settings):
            # Refuse now what the API would refuse, before any download.
            entry = find_model(load_catalog(settings.models), model or settings.default_model or "demo")
            make_plan(request, entry, max_seconds=settings.max_seconds, drawn_seed=secrets.randbits(32))
            model = entry.id
        if detach:
            _submit_only(connection, fields, as_json)
            return
        check_writable(output or Path("video.mp4"))  # Now, not after hours of rendering.
        if model:
            connection.need_worker_for(model)
        job, target = _render_and_save(connection, fields, output)
    say(f"Saved {job['seconds']} s of video, seed {job['seed']}, to:", style="green")
    if as_json:
        print_json(job | {"file": str(target)})
    else:
        print(target)


def _submit_only(connection: Connection, fields: Json, as_json: bool) -> None:
    job = connection.client.create(fields, str(uuid.uuid4()))
    _introduce(connection, job)
    if connection.own_stack:
        say(f"The job is stored. It starts when you run: longtake up --model {job['model']}", style="yellow")
    if as_json:
        print_json(job)
    else:
        print(job["id"])


def _render_and_save(connection: Connection, fields: Json, output: Path | None) -> tuple[Json, Path]:
    ticket = _ticket(connection, fields, output)
    job = _submit_or_pick_up(connection, fields, ticket)
    try:
        _introduce(connection, job)
        connection.need_worker_for(job["model"])
        job = follow(connection, job)
    except KeyboardInterrupt:
        job = connection.client.cancel(job["id"])
        if job["status"] == "cancelled":
            ticket.unlink(missing_ok=True)
            _say_cancelled(connection, job, output)
            raise typer.Exit(INTERRUPTED) from None
    if job["status"] != "completed":
        ticket.unlink(missing_ok=True)
    raise_unless_completed(job)
    target = (output or default_target(job, "video")).absolute()
    connection.keep_trying(lambda client: client.download(job["id"], "video", target), tries=5)
    ticket.unlink(missing_ok=True)
    return job, target


def _ticket(connection: Connection, fields: Json, output: Path | None) -> Path:
    """A file named after the command, which holds its idempotency key until the video is saved."""
    command = json.dumps([connection.server, fields, str((output or Path()).absolute())], sort_keys=True)
    folder = connection.settings.data_dir / "renders"
    folder.mkdir(parents=True, exist_ok=True)
    return folder / hashlib.sha256(command.encode()).hexdigest()


def _submit_or_pick_up(connection: Connection, fields: Json, ticket: Path) -> Json:
    client = connection.client
    if ticket.exists() and (key := ticket.read_text()):
        job = client.create(fields, key)
        if job["status"] not in ("failed", "cancelled"):
            say(f"Picking up this command's job, at {job['segments_done']} of {job['segments_total']} segments.")
            return job
    ticket.write_text(key := str(uuid.uuid4()))
    try:
        return client.create(fields, key)
    except Refused:
        ticket.unlink()
        raise


def _introduce(connection: Connection, job: Json) -> None:
    segments = f"{job['segments_total']} segment{'s' * (job['segments_total'] > 1)}"
    say(f"Job {job['id']}: {job['seconds']} s at {job['size']}, {job['fps']} fps, in {segments}, on {job['model']}.")
    if job["model"] == "demo" and (demo := connection.client.model("demo")):
        say(f"demo: {demo['description']} For real video, use --model wan2.2-5b on a GPU.", style="dim")
    for warning in job["warnings"]:
        say(warning, style="yellow")


def _say_cancelled(connection: Connection, job: Json, output: Path | None) -> None:
    say(f"Cancelled after {job['segments_done']} of {job['segments_total']} segments.")
    if job["segments_done"]:
        command = ["longtake", "download", job["id"], "--variant", "partial"]
        command += ["-o", str(output)] if output else []
        command += ["--server", connection.server] if connection.server else []
        say(f"To save them: {shlex.join(command)}")


def _timeline(changes: list[str] | None, as_json: str | None) -> Any:
    if changes and as_json:
        raise InvalidRequest("timeline", "Give either --at or --timeline, not both.")
    if any("=" not in change for change in changes or []):
        raise InvalidRequest("timeline", "--at must be SECONDS=PROMPT, such as --at '12.5=a blue ball'.")
    if changes:
        return [dict(zip(("at", "prompt"), change.split("=", 1), strict=True)) for change in changes]
    return _parse_json("timeline", as_json)


def _parse_json(field: str, text: str | None) -> Any:
    try:
        return None if text is None else json.loads(text)
    except ValueError as error:
        raise InvalidRequest(field, f"--{field} must be JSON: {error}.") from error
