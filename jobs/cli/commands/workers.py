"""Commands that show the workers, and take them out of service."""

import time
from typing import Annotated
from urllib.parse import quote

from typer import Argument, Context, Option, Typer

from jobs.catalog.recipe import Recipe
from jobs.cli.client.connection import Connection, Server
from jobs.cli.client.http import Client, Json
from jobs.cli.display.output import print_json, print_table, say
from jobs.cli.flags.common import AsJson
from jobs.errors import LongtakeError

POLL_SECONDS = 1

app = Typer(invoke_without_command=True)

Names = Annotated[
    list[str], Argument(metavar="WORKER...", help="An id, the start of one, or a host for its GPU workers.")
]


@app.callback()
def list_workers(context: Context, server: Server = None, as_json: AsJson = False) -> None:
    """List the live workers, or drain and resume them."""
    if not context.invoked_subcommand:
        with Connection(server) as connection:
            _show(_live(connection.client), as_json)


@app.command()
def drain(
    names: Names,
    wait: Annotated[bool, Option("--wait", help="Return only when they hold no job any more.")] = False,
    server: Server = None,
    as_json: AsJson = False,
) -> None:
    """Let workers finish their jobs, and give them no others."""
    with Connection(server) as connection:
        workers = _steer(connection.client, names, "drain")
        ids = {worker["id"] for worker in workers}
        # This looks at least once more, because a job may have been on its way to a worker.
        while wait:
            time.sleep(POLL_SECONDS)
            workers = [worker for worker in connection.keep_trying(_live) if worker["id"] in ids]
            wait = any(worker["running"] for worker in workers)
    _show(workers, as_json)


@app.command()
def resume(names: Names, server: Server = None, as_json: AsJson = False) -> None:
    """Let drained workers take jobs again."""
    with Connection(server) as connection:
        _show(_steer(connection.client, names, "resume"), as_json)


def _live(client: Client) -> list[Json]:
    return list(client.call("GET", "/workers")["data"])


def _steer(client: Client, names: list[str], action: str) -> list[Json]:
    live = _live(client)
    ids = dict.fromkeys(worker_id for name in names for worker_id in _ids_for(name, live))
    return [client.call("POST", f"/workers/{quote(worker_id, safe='')}/{action}") for worker_id in ids]


def _ids_for(name: str, live: list[Json]) -> list[str]:
    if on_host := [each["id"] for each in live if each["role"] == "gpu" and each["id"].partition("@")[2] == name]:
        return on_host
    found = [each["id"] for each in live if name and each["id"].startswith(name)]
    if not found:
        raise LongtakeError(f"There is no live worker or host {name[:200]!r}. `longtake workers` shows them.")
    if len(found) > 1:
        raise LongtakeError("\n  ".join([f"{name!r} may mean any of these. Give more of the id:", *found]))
    return found


def _show(workers: list[Json], as_json: bool) -> None:
    if as_json:
        print_json(workers)
    elif workers:
        print_table(("id", "state", "card", "models", "speed", "version", "problem"), map(_row, workers))
        for worker in (worker for worker in workers if worker["recipe"]):
            for part, reason in worker["recipe"]["left_out"].items():
                say(f"{worker['id']} runs without {part}. {reason}", style="yellow")
    else:
        say("No worker is alive.")


def _row(worker: Json) -> tuple[object, ...]:
    models, speed = ",".join(worker["models"]) or None, worker["recipe"] and Recipe.model_validate(worker["recipe"])
    return worker["id"], _state(worker), worker["card"], models, speed, worker["version"], _problem(worker)


def _state(worker: Json) -> str:
    if worker["drained"]:
        return "draining" if worker["running"] else "drained"
    return "sick" if worker["error"] else "busy" if worker["running"] else "idle"


def _problem(worker: Json) -> str | None:
    return worker["error"] or next(iter(worker["errors"].values()), None)
