"""Commands that show what the storage holds, and make room in it."""

import sys
from typing import Annotated

from typer import Argument, Option, confirm

from jobs.cli.client.connection import Connection, Server
from jobs.cli.client.http import Json
from jobs.cli.client.ids import look_up
from jobs.cli.display.output import print_json, print_table
from jobs.cli.flags.common import AsJson, OwnerFilter
from jobs.runtime.disk import as_size

DEFAULT_DAYS = 30


def du(owner: OwnerFilter = None, server: Server = None, as_json: AsJson = False) -> None:
    """Show what the storage holds, by owner and kind."""
    with Connection(server) as connection:
        rows = connection.client.call("GET", "/storage", params={"owner": owner} if owner else {})["data"]
    if as_json:
        print_json(rows)
        return
    total: Json = {name: sum(row[name] for row in rows) for name in ("objects", "bytes")}
    total |= {"owner": "total", "kind": ""}
    cells = ((row["owner"], row["kind"], row["objects"], as_size(row["bytes"])) for row in (*rows, total))
    print_table(("owner", "kind", "objects", "size"), cells)


def prune(
    ids: Annotated[
        list[str] | None, Argument(metavar="[ID...]", help="Jobs or batches. Default: all old jobs.")
    ] = None,
    older_than_days: Annotated[
        float | None, Option("--older-than", metavar="DAYS", help=f"Default: {DEFAULT_DAYS}, or any age with an ID.")
    ] = None,
    owner: OwnerFilter = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Only say what it would free.")] = False,
    yes: Annotated[bool, Option("--yes", "-y", help="Do not ask first. Only a terminal is asked.")] = False,
    server: Server = None,
    as_json: AsJson = False,
) -> None:
    """Drop completed jobs' segments and carries, and keep their videos. Those jobs can no longer be extended."""
    with Connection(server) as connection:
        client, days = connection.client, DEFAULT_DAYS if older_than_days is None and not ids else older_than_days
        fields = {"ids": [look_up(client, text) for text in ids or ()], "older_than_days": days, "owner": owner}
        total = client.call("POST", "/storage/prune", json=fields | {"dry_run": True})
        if total["jobs"] and not dry_run:
            if not yes and sys.stdin.isatty():
                confirm(
                    f"Prune {total['jobs']} jobs for good, to free {as_size(total['bytes'])}?", abort=True, err=True
                )
            total = {"jobs": 0, "bytes": 0, "has_more": True}
            while total["has_more"]:
                reply = client.call("POST", "/storage/prune", json=fields)
                total = reply | {name: total[name] + reply[name] for name in ("jobs", "bytes")}
    if as_json:
        print_json(total)
    else:
        jobs, size = f"{total['jobs']} job{'s' * (total['jobs'] != 1)}", as_size(total["bytes"])
        print(f"Pruning {jobs} would free {size}." if dry_run else f"Pruned {jobs}, which freed {size}.")
