"""Commands that make and withdraw API keys."""

from datetime import datetime
from typing import Annotated

from typer import Argument, Option, Typer

from jobs.cli.client.connection import Connection, Server
from jobs.cli.client.ids import the_only
from jobs.cli.display.output import print_json, print_result, print_table, say
from jobs.cli.flags.common import AsJson, OwnerFilter
from jobs.errors import LongtakeError

app = Typer(help="Make and withdraw API keys. This needs an admin's key.", no_args_is_help=True)


@app.command()
def create(
    owner: Annotated[str, Argument(help="A person or a team. It comes to be with its first key.")],
    role: Annotated[
        str,
        Option(
            help="member sees only the owner's work, admin everything, and monitor only the demand and the metrics."
        ),
    ] = "member",
    name: Annotated[str | None, Option(help="What the key is for.")] = None,
    server: Server = None,
    as_json: AsJson = False,
) -> None:
    """Make a key, and print it. It is shown only this once."""
    with Connection(server) as connection:
        key = connection.client.call("POST", "/keys", json={"owner": owner, "role": role, "name": name})
    if as_json:
        print_json(key)
    else:
        say(f"This is {key['id']}, for {owner}. It is not shown again. Its user sets it as LONGTAKE_API_KEY.")
        print(key["key"])


@app.command("list")
def list_keys(owner: OwnerFilter = None, server: Server = None, as_json: AsJson = False) -> None:
    """List the keys, without their secrets."""
    with Connection(server) as connection:
        keys = list(connection.client.pages("/keys", owner=owner))
    if as_json:
        print_json(keys)
    else:
        rows = (
            (key["id"], key["owner"], key["role"], datetime.fromtimestamp(key["created_at"]).date(), key["name"])
            for key in keys
        )
        print_table(("id", "owner", "role", "created", "name"), rows)


@app.command()
def delete(
    key: Annotated[str, Argument(help="Its name, its id, or the start of that.")],
    server: Server = None,
    as_json: AsJson = False,
) -> None:
    """Withdraw a key at once, with its links. Its owner's jobs and schedules go on."""
    with Connection(server) as connection:
        keys, start = list(connection.client.pages("/keys")), key.removeprefix("key_")
        found = [each for each in keys if each["name"] == key]
        found = found or [each for each in keys if len(start) >= 4 and each["id"].startswith(f"key_{start}")]
        if not found:
            raise LongtakeError("There is no key with this name or id. `longtake keys list` shows them.")
        reply = connection.client.call("DELETE", f"/keys/{the_only(key, found)['id']}")
    print_result(reply, as_json, f"{reply['id']} is withdrawn.")
