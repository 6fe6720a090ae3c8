"""The `longtake schedule` commands."""

from contextlib import ExitStack
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any
from zoneinfo import ZoneInfo

import typer
from rich.console import Console
from typer import Argument, Option
from tzlocal import get_localzone_name

from jobs.cli.client.connection import Connection, Server
from jobs.cli.client.http import Json
from jobs.cli.client.ids import the_only
from jobs.cli.commands.batches import BatchFile, say_how_to_start, send_once
from jobs.cli.display.output import plain, print_json, print_result, say
from jobs.cli.flags.batch import local_batch, with_batch_flags
from jobs.cli.flags.common import AsJson
from jobs.errors import LongtakeError

app = typer.Typer(help="Submit a file of jobs again and again, by the clock.", no_args_is_help=True)

Which = Annotated[str, Argument(metavar="NAME", help="The schedule's name, its id, or the start of that.")]
CRON_HELP = 'When: minute, hour, day, month and weekday, such as "0 18 * * 1-5".'
CatchUp = Annotated[
    str | None, Option(metavar="skip|once", help="Skip the runs missed during downtime, or run once. Default: skip.")
]
Overlap = Annotated[
    str | None, Option(metavar="skip|allow", help="Skip or allow a run while another is unfinished. Default: skip.")
]


@app.command()
@with_batch_flags
def create(
    file: BatchFile,
    cron: Annotated[str, Option(help=CRON_HELP)],
    name: Annotated[str | None, Option(help="Default: the file's name.")] = None,
    timezone: Annotated[str | None, Option(help="Such as Europe/Berlin. Default: this machine's.")] = None,
    catch_up: CatchUp = None,
    overlap: Overlap = None,
    server: Server = None,
    as_json: AsJson = False,
    **flags: Any,
) -> None:
    """Store a snapshot of a file, and of the files that it names, and submit it at each due time."""
    fields = {"name": name or file.resolve().stem, "cron": cron, "catch_up": catch_up, "overlap": overlap}
    fields["timezone"] = timezone or _local_zone()
    local = local_batch(file, **flags)
    with Connection(server) as connection, local.uploaded(connection.client) as batch:
        _print(connection.client.call("POST", "/schedules", json=fields | {"batch": batch}), as_json)
        if connection.own_stack:
            say("Schedules fire only while a stack is running: longtake up", style="yellow")


@app.command()
@with_batch_flags
def update(
    which: Which,
    file: Annotated[
        Path | None,
        Argument(exists=True, help="A file of jobs to replace the stored one. Give --set and --sweep again."),
    ] = None,
    cron: Annotated[str | None, Option(help=CRON_HELP)] = None,
    name: str | None = None,
    timezone: str | None = None,
    catch_up: CatchUp = None,
    overlap: Overlap = None,
    enabled: Annotated[bool | None, Option("--enable/--disable", show_default=False)] = None,
    server: Server = None,
    as_json: AsJson = False,
    **flags: Any,
) -> None:
    """Change a schedule. Anything that you do not give stays as it is."""
    if file is None and any(value is not None and value is not False for value in flags.values()):
        raise LongtakeError(
            "--model, --set, --sweep, --webhook-url and the flags for takes and films are stored with the file "
            "of jobs. To change them, give it again."
        )
    fields: Json = {"name": name, "cron": cron, "timezone": timezone, "catch_up": catch_up, "overlap": overlap}
    local = local_batch(file, **flags) if file else None
    with Connection(server) as connection, ExitStack() as uploads:
        old = _find(connection, which)
        fields |= {"enabled": enabled, "batch": local and uploads.enter_context(local.uploaded(connection.client))}
        new = connection.client.call("PATCH", f"/schedules/{old['id']}", json=fields)
    gone = [field for place in ("defaults", "sweep") for field in old[place] if field not in new[place]]
    if gone := gone + [
        name for name in ("webhook_url", "takes", "storyboard", "film") if old.get(name) and not new[name]
    ]:
        say(f"The new snapshot no longer sets or sweeps: {', '.join(gone)}.", style="yellow")
    _print(new, as_json)


@app.command("list")
def list_schedules(server: Server = None, as_json: AsJson = False) -> None:
    """List schedules."""
    with Connection(server) as connection:
        found = list(connection.client.pages("/schedules"))
    if as_json:
        print_json(found)
    elif not found:
        say("No schedules.")
    for schedule in [] if as_json else found:
        coming = f"next {_time(schedule, schedule['next_runs'][0])}" if schedule["next_runs"] else "disabled"
        last = "".join(f", last {run['status']}" for run in schedule["runs"])
        _line(f"{schedule['name']}: {_when(schedule)}, {schedule['total']} jobs, {coming}{last}")


@app.command()
def show(which: Which, server: Server = None, as_json: AsJson = False) -> None:
    """Show a schedule's next times and past runs."""
    with Connection(server) as connection:
        _print(connection.client.call("GET", f"/schedules/{_find(connection, which)['id']}"), as_json)


@app.command()
def run(which: Which, server: Server = None, as_json: AsJson = False) -> None:
    """Submit a schedule's batch now, and print the batch's id."""
    with Connection(server) as connection:
        batch = send_once(connection, "POST", f"/schedules/{_find(connection, which)['id']}/run", {})
        say_how_to_start(connection, batch)
    print_result(batch, as_json, batch["id"])


@app.command()
def delete(which: Which, server: Server = None, as_json: AsJson = False) -> None:
    """Delete a schedule. The batches that it made stay."""
    with Connection(server) as connection:
        reply = connection.client.call("DELETE", f"/schedules/{_find(connection, which)['id']}")
    print_result(reply, as_json, lambda _: say("Deleted."))


def _find(connection: Connection, which: str) -> Json:
    known, start = list(connection.client.pages("/schedules")), which.removeprefix("schedule_")
    found = [each for each in known if each["name"] == which]
    if found := found or [each for each in known if len(start) >= 4 and each["id"].startswith(f"schedule_{start}")]:
        return the_only(which, found)
    raise LongtakeError(f"There is no schedule {which!r}. `longtake schedule list` shows them.")


def _local_zone() -> str:
    try:
        return get_localzone_name() or "UTC"
    except (LookupError, ValueError) as error:
        raise LongtakeError(f"This machine's time zone is unclear, so give --timezone. {error}") from error


def _print(schedule: Json, as_json: bool) -> None:
    if as_json:
        print_json(schedule)
        return
    for warning in schedule["warnings"]:
        say(warning, style="yellow")
    _line(f"{schedule['name']} ({schedule['id']})")
    rules = f"catch_up {schedule['catch_up']}, overlap {schedule['overlap']}"
    jobs = f"{schedule['total']} jobs on {', '.join(schedule['models'])}"
    _line(f"{jobs}: {_when(schedule)}, in {schedule['timezone']}; {rules}")
    _line(f"Next: {', '.join(_time(schedule, due) for due in schedule['next_runs'][:3]) or 'never; it is disabled'}")
    for past in schedule["runs"]:
        _line(f"{_time(schedule, past['due_at'])}  {past['status']:<9}  {past['batch_id'] or past['message']}")


def _when(schedule: Json) -> str:
    return f"{schedule['cron']} ({schedule['cron_in_words']})"


def _time(schedule: Json, moment: float) -> str:
    return f"{datetime.fromtimestamp(moment, ZoneInfo(schedule['timezone'])):%a %Y-%m-%d %H:%M %Z}"


def _line(text: str) -> None:
    Console().print(plain(text), soft_wrap=True)
