"""Commands for owners: their shares, their caps and their usage."""

import sys
from typing import Annotated
from urllib.parse import quote

from typer import Argument, Context, Option, Typer

from jobs.cli.client.connection import Connection, Server
from jobs.cli.client.http import Json
from jobs.cli.display.output import print_json, print_result, print_table, say
from jobs.cli.flags.common import AsJson, OwnerFilter
from jobs.errors import LongtakeError

_COLUMNS = ("name", "share", "max_running", "max_queued", "max_priority", "gpu_hours_per_month", "gpu_hours_left")

app = Typer(invoke_without_command=True)


@app.callback()
def list_owners(context: Context, server: Server = None, as_json: AsJson = False) -> None:
    """List the owners with their shares and caps, or set those. A member sees its own."""
    if context.invoked_subcommand:
        return
    with Connection(server) as connection:
        me = connection.client.call("GET", "/me")
        del me["webhook_secret"]
        owners = connection.client.call("GET", "/owners")["data"] if me["role"] == "admin" else [me]
    print_result(owners, as_json, _print_owners)


@app.command("set")
def set_terms(
    owner: Annotated[str, Argument(help="Its name.")],
    share: Annotated[str | None, Option(metavar="NUMBER", help="Its weight against other owners. At first 1.")] = None,
    max_running: Annotated[str | None, Option(metavar="N", help="Videos, and films, made at once.")] = None,
    max_queued: Annotated[str | None, Option(metavar="N", help="Unfinished jobs.")] = None,
    max_priority: Annotated[str | None, Option(metavar="PRIORITY", help="low, normal or high.")] = None,
    gpu_hours_per_month: Annotated[str | None, Option(metavar="HOURS")] = None,
    server: Server = None,
    as_json: AsJson = False,
) -> None:
    """Set an owner's share and caps. The value none lifts a cap."""
    given = zip(_COLUMNS[1:], (share, max_running, max_queued, max_priority, gpu_hours_per_month), strict=False)
    fields = {name: None if value.lower() == "none" else value for name, value in given if value is not None}
    if not fields:
        raise LongtakeError("Give something to set, such as --share 2.")
    with Connection(server) as connection:
        changed = connection.client.call("PATCH", f"/owners/{quote(owner, safe='', errors='replace')}", json=fields)
    print_result(changed, as_json, lambda _: _print_owners([changed]))


@app.command()
def secret(
    new: Annotated[bool, Option("--new", help="Draw a new one. The old one goes on signing beside it.")] = False,
    server: Server = None,
    as_json: AsJson = False,
) -> None:
    """Print the secret that signs your owner's webhooks."""
    with Connection(server) as connection:
        reply = connection.client.call(*(("POST", "/me/webhook_secret") if new else ("GET", "/me")))
    if reply["webhook_secret"] is None:
        raise LongtakeError("The server sends no webhooks, because it has no LONGTAKE_WEBHOOK_SECRET.")
    print_result(reply, as_json, reply["webhook_secret"])


def usage(
    first: Annotated[str | None, Option("--from", metavar="DATE", help="The first day, such as 2026-12-01.")] = None,
    last: Annotated[str | None, Option("--to", metavar="DATE", help="The last day. Days are in UTC.")] = None,
    group_by: Annotated[
        list[str] | None, Option(help="owner (the default), model, user or day. Takes several.")
    ] = None,
    owner: OwnerFilter = None,
    as_csv: Annotated[bool, Option("--csv", help="Print CSV, for a spreadsheet.")] = False,
    server: Server = None,
    as_json: AsJson = False,
) -> None:
    """Show who has used the GPUs, with failed, cancelled and deleted work."""
    given = {"from": first, "to": last, "group_by": group_by, "owner": owner}
    params = {name: value for name, value in given.items() if value}
    with Connection(server) as connection:
        if as_csv:
            sys.stdout.buffer.write(connection.client.read("/usage", params | {"format": "csv"}))
            return
        rows = connection.client.call("GET", "/usage", params=params)["data"]
    if as_json:
        print_json(rows)
    elif rows:
        print_table(list(rows[0]), (list(row.values()) for row in rows))
    else:
        say("No usage.")


def _print_owners(owners: list[Json]) -> None:
    print_table(_COLUMNS, ([owner[name] for name in _COLUMNS] for owner in owners))
