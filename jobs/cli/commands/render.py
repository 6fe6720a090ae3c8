"""`longtake render` and `longtake still`, which submit one job and save what it makes."""

from pathlib import Path
from typing import Annotated, Any

import typer

from jobs.catalog.entries import find_video_model
from jobs.catalog.reading import load_catalog
from jobs.cli.client.connection import Connection, Server
from jobs.cli.client.http import Order
from jobs.cli.commands.storyboard import render_as_storyboard
from jobs.cli.flags.batch import StillModel
from jobs.cli.flags.common import AsJson
from jobs.cli.flags.request import fields_from, files_from, with_request_flags
from jobs.cli.local.stack import running_stack
from jobs.cli.order import Detach, Output, carry_out
from jobs.errors import InvalidRequest, UnreadableMedia
from jobs.planning.inputs import Input, inputs_of
from jobs.planning.request import VIDEO_FIELDS, parse_request
from jobs.planning.still import StillRequest, parse_still
from jobs.planning.video.planner import make_plan
from jobs.settings import Settings
from jobs.stored import StoredObject


@with_request_flags(after="output")
def render(
    prompt: Annotated[str, typer.Argument(help="What the video shows.")],
    output: Output = None,
    storyboard: Annotated[
        bool,
        typer.Option(
            "--storyboard",
            help="Make a still for each segment, and render the shots between them on all GPUs at once, as a batch. "
            "The price is that motion starts anew at each still.",
        ),
    ] = False,
    still_model: StillModel = None,
    detach: Detach = False,
    server: Server = None,
    as_json: AsJson = False,
    **flags: Any,
) -> None:
    """Render a video and save it. Ctrl-C cancels. After a crash, the same command picks its job up again."""
    request = parse_request({"prompt": prompt} | fields_from(flags))
    order = Order("/videos", request.model_dump(exclude_defaults=True), files_from(flags))
    model = request.model
    if storyboard:
        render_as_storyboard(request, order.files, still_model, output, server, detach=detach, as_json=as_json)
        return
    if still_model:
        raise InvalidRequest("still_model", "`still_model` goes only with `storyboard`.")
    with Connection(server) as connection:
        if not connection.server and not running_stack(connection.settings):
            model = _check_locally(order, connection.settings)
        carry_out(connection, order, model, output, detach=detach, as_json=as_json)


@with_request_flags(after="output", only=StillRequest.model_fields)
def still(
    prompt: Annotated[str, typer.Argument(help="What the picture shows.")],
    output: Output = None,
    detach: Detach = False,
    server: Server = None,
    as_json: AsJson = False,
    **flags: Any,
) -> None:
    """Render a still and save it as a PNG. With --detach, its id can stand for an image at once."""
    if output and output.suffix.lower() != ".png":
        raise InvalidRequest("output", f"A still is a PNG, so `output` must end in .png. Got {output.name!r}.")
    request = parse_still(
        {"prompt": prompt} | {name: value for name, value in fields_from(flags).items() if value != []}
    )
    order = Order("/stills", request.model_dump(exclude_defaults=True), files_from(flags))
    with Connection(server) as connection:
        carry_out(connection, order, None, output, detach=detach, as_json=as_json)


def _check_locally(order: Order, settings: Settings) -> str:
    """Refuses what the API would refuse, before a model is downloaded for it. Returns the model's id."""
    catalog = load_catalog(settings.models)
    model = find_video_model(catalog, order.fields.get("model") or settings.default_model or "demo")
    # Nothing has been uploaded yet, so each file's path stands in for its id.
    paths = [*(path for _, path in order.files), *order.keyframe_files]
    probed, fields = {str(path): _probe(path) for path in paths}, dict(order.fields)
    for field, path in order.files:
        fields[field] = [*fields.get(field, []), str(path)] if VIDEO_FIELDS[field].is_list else str(path)
    request = parse_request(fields)
    inputs = inputs_of(request, lambda _field, path: probed[path])
    make_plan(request, model, inputs, max_seconds=settings.max_seconds, drawn_seed=0, catalog=catalog)
    return model.id


def _probe(path: Path) -> Input:
    # This is imported here because it is slow to import, and most commands have no input.
    from jobs.media.probe import probe

    try:
        with path.open("rb") as file:
            return Input(item=StoredObject("", 0, ""), media=probe(file))
    except UnreadableMedia as error:
        raise InvalidRequest(None, f"The file {path} {error}") from error
