"""`longtake render`: a flag for every field of a request."""

from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Option

from jobs.catalog.entries import find_model, load_catalog
from jobs.cli.client import Order
from jobs.cli.connection import Connection, Server
from jobs.cli.flags import AsJson, At, Timeline, Webhook, parse_json, parse_timeline
from jobs.cli.local.stack import running_stack
from jobs.cli.order import Detach, Output, carry_out
from jobs.errors import InvalidRequest, UnreadableMedia
from jobs.planning.inputs import Input, Inputs
from jobs.planning.planner import make_plan
from jobs.planning.request import parse_request
from jobs.settings import Settings
from jobs.stored import StoredObject


def _input(*names: str, help: str) -> Any:
    return Option(*names, metavar="FILE", help=help, rich_help_panel="Inputs")


def render(
    prompt: Annotated[str, typer.Argument(help="What the video shows.")],
    output: Output = None,
    model: Annotated[
        str | None,
        Option(help="demo (a toy that draws a ball; the default here), wan2.2-5b, or another of the catalog."),
    ] = None,
    seconds: Annotated[float | None, Option(help="The length. Default: 5, or that of --video.")] = None,
    num_frames: Annotated[int | None, Option(help="The length, in frames.")] = None,
    at: At = None,
    timeline: Timeline = None,
    size: Annotated[str | None, Option(metavar="WxH", help="Default: the model's own, in the input's shape.")] = None,
    width: int | None = None,
    height: int | None = None,
    fps: Annotated[int | None, Option(help="For models that take it (ltx).")] = None,
    seed: Annotated[int | None, Option(help="Default: a random one, which is printed.")] = None,
    image: Annotated[
        list[Path] | None,
        _input("--image", "--continue", "--input-reference", help="An image to start from, or a video to continue."),
    ] = None,
    video: Annotated[list[Path] | None, _input("--video", "--video-reference", help="For video to video.")] = None,
    strength: Annotated[
        float | None, Option(help="For --video: 0 keeps it, 1 changes most.", rich_help_panel="Inputs")
    ] = None,
    reference_images: Annotated[
        list[Path] | None,
        _input("--reference-image", "--reference-images", help="A character to keep (VACE). May be repeated."),
    ] = None,
    lora: Annotated[str | None, Option(metavar="NAME[:SCALE]", help="A LoRA from the catalog.")] = None,
    color_anchor: Annotated[bool, Option("--color-anchor", help="Hold the colours against drift.")] = False,
    negative_prompt: str | None = None,
    num_inference_steps: Annotated[int | None, Option("--num-inference-steps", "--steps")] = None,
    guidance_scale: float | None = None,
    guidance_scale_2: Annotated[float | None, Option(help="For the last steps of wan2.2-a14b.")] = None,
    flow_shift: float | None = None,
    priority: Annotated[str | None, Option(help="low, normal or high.")] = None,
    name: Annotated[str | None, Option(help="Names the saved file.")] = None,
    metadata: Annotated[str | None, Option(metavar="JSON", help="An object of your own, kept with the job.")] = None,
    webhook_url: Webhook = None,
    detach: Detach = False,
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
            "timeline": parse_timeline(at, timeline),
            "size": size,
            "width": width,
            "height": height,
            "fps": fps,
            "seed": seed,
            "strength": strength,
            "lora": dict(zip(("name", "scale"), lora.rsplit(":", 1), strict=False)) if lora else None,
            "color_anchor": color_anchor,
            "negative_prompt": negative_prompt,
            "num_inference_steps": num_inference_steps,
            "guidance_scale": guidance_scale,
            "guidance_scale_2": guidance_scale_2,
            "flow_shift": flow_shift,
            "priority": priority,
            "name": name,
            "webhook_url": webhook_url,
            "metadata": parse_json("metadata", metadata),
        }
    )
    paths = {"input_reference": image, "video_reference": video, "reference_images": reference_images}
    order = Order("/videos", request.model_dump(exclude_defaults=True), _files(paths))
    with Connection(server) as connection:
        if not connection.server and not running_stack(connection.settings):
            model = _check_locally(order, connection.settings)
        carry_out(connection, order, model, output, detach=detach, as_json=as_json)


def _files(paths: dict[str, list[Path] | None]) -> list[tuple[str, Path]]:
    files = []
    for field, given in paths.items():
        for path in given or []:
            if field != "reference_images" and given != [path]:
                raise InvalidRequest(field, f"`{field}` takes one file, and got {len(given or [])}.")
            if not path.is_file():
                raise InvalidRequest(field, f"There is no file {path}.")
            files.append((field, path))
    return files


def _check_locally(order: Order, settings: Settings) -> str:
    """Refuses now what the API would refuse, before any download of a model. Returns the model's id."""
    model = find_model(load_catalog(settings.models), order.fields.get("model") or settings.default_model or "demo")
    probed = [(field, _probe(path)) for field, path in order.files]
    references = tuple(given for field, given in probed if field == "reference_images")
    inputs = Inputs(
        start=dict(probed).get("input_reference"), source=dict(probed).get("video_reference"), references=references
    )
    named = {field: "given" for field, _ in probed} | {"reference_images": ["given"] * len(references)}
    make_plan(parse_request(order.fields | named), model, inputs, max_seconds=settings.max_seconds, drawn_seed=0)
    return model.id


def _probe(path: Path) -> Input:
    from jobs.media.probe import probe  # Slow to import, and most commands have no input.

    try:
        with path.open("rb") as file:
            return Input(item=StoredObject("", 0, ""), media=probe(file))
    except UnreadableMedia as error:
        raise InvalidRequest(None, f"The file {path} {error}") from error
