"""Renders one long prompt as a storyboard: stills for its timeline, the shots between them, and their film."""

import itertools
import math
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from urllib.parse import quote

from jobs.cli.client.connection import Connection
from jobs.cli.client.http import Client, Json, check_writable
from jobs.cli.client.uploads import Uploads
from jobs.cli.commands.batches import raise_if_any_is_lost, see_through, send_once, wait_for_batch
from jobs.cli.display.output import print_result, say
from jobs.cli.order import default_target
from jobs.errors import InvalidBatch, InvalidRequest
from jobs.planning.inputs import InputRole
from jobs.planning.request import VideoRequest
from jobs.planning.video.planner import count_frames

_OF_THE_WHOLE = {"prompt", "timeline", "seconds", "num_frames", "name", "seed", "webhook_url"}


def render_as_storyboard(
    request: VideoRequest,
    files: Sequence[tuple[str, Path]],
    still_model: str | None,
    output: Path | None,
    server: str | None,
    *,
    detach: bool,
    as_json: bool,
) -> None:
    given = {field for field, _ in files} | ({InputRole.KEYFRAME} if request.keyframes else set())
    for field in given & {InputRole.KEYFRAME, InputRole.SOURCE, InputRole.AUDIO}:
        raise InvalidRequest(field, f"`{field}` does not go with `storyboard`. Leave one of them out.")
    if not detach:
        check_writable(output or Path("video.mp4"))
    with Connection(server, workers=None) as connection:
        with closing(Uploads(lambda: connection.client)) as uploads:
            rows = storyboard_rows(request, _model_of(connection.client, request.model))
            defaults = request.model_dump(exclude_defaults=True, exclude=_OF_THE_WHOLE)
            for field, path in files:
                file_id = uploads.with_ids(str(path), Path())
                if field == InputRole.REFERENCE:
                    defaults.setdefault(field, []).append(file_id)
                else:
                    rows[0 if field == InputRole.START else -1]["input_reference"] = file_id
            fields = request.model_dump(include={"name", "webhook_url"}) | {"jobs": rows, "defaults": defaults}
            fields |= {"storyboard": True, "chain_stills": True, "still_model": still_model, "film": {}}
            try:
                batch = send_once(connection, "POST", "/batches", fields)
            except InvalidBatch as error:
                # The rows are ours, so a list of them would say nothing to the user.
                raise InvalidRequest(None, error.problems[0].message) from None
        if detach:
            see_through(connection, batch, None, wait=False, as_json=as_json)
        else:
            _save_film(connection, batch, output, as_json)


def storyboard_rows(request: VideoRequest, model: Json) -> list[Json]:
    """Cuts the time between two changes of prompt into shots of equal length, none of them longer than a segment."""
    fps, longest = request.fps or model["fps"], model["segment_frames"] - 1
    seconds = model["seconds"] if request.seconds is None and request.num_frames is None else request.seconds
    last_frame = max(1, count_frames(seconds, request.num_frames, fps, model["limits"]["max_seconds"]) - 1)
    prompts = {0: request.prompt}
    for entry in sorted(request.timeline, key=lambda entry: entry.at):
        if not max(prompts) < (frame := round(entry.at * fps)) < last_frame:
            message = f"`timeline`: the entry at {entry.at:g} s must lie within the video, and apart from the others."
            raise InvalidRequest("timeline", message)
        prompts[frame] = entry.prompt
    rows = []
    for start, end in itertools.pairwise([*prompts, last_frame]):
        count = math.ceil((end - start) / longest)
        joints = [(end - start) * number // count for number in range(count + 1)]
        rows += [{"prompt": prompts[start], "num_frames": b - a + 1} for a, b in itertools.pairwise(joints)]
    rows.append({"prompt": prompts[max(prompts)]})
    if request.seed in (None, -1):
        return rows
    return [row | {"seed": ((request.seed or 0) + number) % 2**64} for number, row in enumerate(rows)]


def _model_of(client: Client, model_id: str | None) -> Json:
    if model_id:
        return client.call("GET", f"/models/{quote(model_id)}")
    for model in (model for model in client.call("GET", "/models")["data"] if model["default"]):
        return dict(model)
    raise InvalidRequest("model", "`model` is required, because the server has no default.")


def _save_film(connection: Connection, batch: Json, output: Path | None, as_json: bool) -> None:
    stills = sum(batch["still_counts"].values())
    say(f"Batch {batch['id']}: {stills} stills and {batch['total']} shots, on {', '.join(batch['models'])}.")
    for warning in batch["warnings"]:
        say(warning, style="yellow")
    connection.need_worker_for(*batch["models"])
    raise_if_any_is_lost(batch := wait_for_batch(connection, batch))
    film = connection.keep_trying(lambda client: client.get(batch["film_id"]))
    target = (output or default_target(film, "video")).absolute()
    connection.keep_trying(lambda client: client.download(film["id"], "video", target), tries=5)
    say(f"Saved {film['seconds']} s of video to:", style="green")
    print_result(film | {"file": str(target)}, as_json, str(target))
