"""Commands that make a new job from an old one, and render only what is new."""

from pathlib import Path
from typing import Annotated

from typer import Argument, BadParameter, Option

from jobs.cli.client.connection import Connection, Server
from jobs.cli.client.http import Json, Order, is_batch, path_of
from jobs.cli.client.ids import whole_id
from jobs.cli.commands.batches import DryRun, Wait, steer
from jobs.cli.commands.takes import Stills, redo_batch
from jobs.cli.commands.videos import VideoId
from jobs.cli.display.output import say
from jobs.cli.flags.common import AsJson, At, Timeline, given, parse_timeline
from jobs.cli.order import Detach, Output, carry_out
from jobs.errors import LongtakeError
from jobs.planning.batch.shots import LOST
from jobs.planning.request import BranchRequest, parse_as

Prompt = Annotated[str | None, Option(help="The prompt for the new part. Default: the old one.")]
Seed = Annotated[int | None, Option(help="The seed for the new part; -1 draws one.")]
Replace = Annotated[bool, Option("--replace", help="Take the old job's place in its batch.")]


def retry(
    video_id: VideoId,
    seed: Seed = None,
    cancelled: Annotated[bool, Option("--cancelled", help="For a batch: its cancelled jobs too.")] = False,
    max_gpu_seconds: Annotated[float | None, Option(help="A new limit on each job's device time.")] = None,
    replace: Replace = False,
    output: Output = None,
    detach: Detach = False,
    server: Server = None,
    as_json: AsJson = False,
) -> None:
    """Go on with a failed or cancelled job from its last finished segment, or with all failed jobs of a batch."""
    video_id = whole_id(video_id, server)
    limit = given({"max_gpu_seconds": max_gpu_seconds})
    if not is_batch(video_id):
        _branch(video_id, {"seed": seed, "replace": replace} | limit, output, server, detach=detach, as_json=as_json)
    elif seed is not None or output:
        raise LongtakeError("--seed and --output are for one job, not for a batch.")
    else:
        steer(video_id, "retry", server, as_json, cancelled=cancelled, **limit)


def redo(
    video_id: VideoId,
    from_seconds: Annotated[float | None, Option("--from", help="For a job: the second to render again from.")] = None,
    prompt: Prompt = None,
    seed: Seed = None,
    at: At = None,
    timeline: Timeline = None,
    seconds: Annotated[float | None, Option(help="The length of the whole new video. Default: the old one's.")] = None,
    replace: Replace = False,
    changes: Annotated[
        list[str] | None,
        Option("--set", metavar="FIELD=VALUE", help="For a batch: a field to change. May be repeated."),
    ] = None,
    shots: Annotated[
        str | None, Option(metavar="A,B", help="For a batch: shots by name, or by position as in '#2'. Default: all.")
    ] = None,
    stills: Stills = False,
    finals: Annotated[
        bool, Option("--finals", help="For a batch: render its drafts with the finals' settings.")
    ] = False,
    dry_run: DryRun = False,
    wait: Wait = False,
    output: Annotated[Path | None, Option("--output", "-o", help="The MP4 to write, or a batch's folder.")] = None,
    detach: Detach = False,
    server: Server = None,
    as_json: AsJson = False,
) -> None:
    """Keep a video's beginning and render the rest anew, or render a batch's picked takes again on their seeds.

    For one video with no other change, it draws a new seed.
    """
    video_id = whole_id(video_id, server)
    if is_batch(video_id):
        if any(flag is not None for flag in (from_seconds, prompt, seed, at, timeline, seconds)):
            raise LongtakeError("For a batch, give what changes with --set, such as --set steps=30.")
        options = {"stills": stills, "finals": finals, "dry_run": dry_run, "wait": wait, "as_json": as_json}
        redo_batch(video_id, changes, shots, output, server, **options)
        return
    if changes or shots or stills or finals or dry_run:
        raise LongtakeError("--set, --shots, --stills, --finals and --dry-run are for a batch.")
    if from_seconds is None:
        raise BadParameter("Give the second from which to render again.", param_hint="--from")
    fields = {"prompt": prompt, "seed": seed, "timeline": parse_timeline(at, timeline)}
    if all(value is None for value in fields.values()):
        fields["seed"] = -1
    fields |= {"from_seconds": from_seconds, "seconds": seconds, "replace": replace}
    _branch(video_id, fields, output, server, detach=detach, as_json=as_json)


def extend(
    video_id: Annotated[str, Argument(metavar="ID", help="A job: its name, its id, or the start of that.")],
    by: Annotated[float, Option(min=0, help="The seconds to add.")],
    prompt: Prompt = None,
    seed: Seed = None,
    at: At = None,
    timeline: Timeline = None,
    replace: Replace = False,
    output: Output = None,
    detach: Detach = False,
    server: Server = None,
    as_json: AsJson = False,
) -> None:
    """Make a video longer. The times of --at count from the start of the whole video."""
    video_id = whole_id(video_id, server, "video")
    fields = {
        "prompt": prompt,
        "seed": seed,
        "timeline": parse_timeline(at, timeline),
        "seconds": by,
        "replace": replace,
    }
    request = parse_as(BranchRequest, fields).model_dump(exclude_defaults=True)
    _order(Order("/videos/extensions", request | {"video": video_id}), video_id, output, server, detach, as_json)


def _branch(
    video_id: str, fields: Json, output: Path | None, server: str | None, *, detach: bool, as_json: bool
) -> None:
    request = parse_as(BranchRequest, fields).model_dump(exclude_defaults=True)
    _order(Order(f"{path_of(video_id)}/branch", request), video_id, output, server, detach, as_json)


def _order(order: Order, video_id: str, output: Path | None, server: str | None, detach: bool, as_json: bool) -> None:
    with Connection(server) as connection:
        if is_batch(video_id):
            raise LongtakeError(f"This takes one job. `longtake list --batch {video_id}` shows the batch's.")
        old = connection.client.get(video_id)
        is_retry = old["status"] in LOST and order.fields.keys() <= {"max_gpu_seconds"}
        if old["batch_position"] and not is_retry and not order.fields.get("replace"):
            say("The new job will stand alone. With --replace, it takes the old one's place in its batch.", style="dim")
        # No model is passed, so a worker is started only once the server has accepted the job and named its model.
        carry_out(connection, order, None, output, detach=detach, as_json=as_json)
