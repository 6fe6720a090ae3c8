"""The list of commands."""

import signal
import sys
from importlib.metadata import version
from pathlib import Path
from typing import Annotated

import typer

from jobs.cli.client.http import Refused
from jobs.cli.commands import (
    batches,
    branches,
    doctor,
    films,
    fleet,
    history,
    keys,
    owners,
    recover,
    render,
    roles,
    schedules,
    space,
    takes,
    verify,
    videos,
    workers,
)
from jobs.cli.display.output import say
from jobs.cli.flags.command import Command
from jobs.cli.flags.names import with_flags
from jobs.errors import InvalidBatch, InvalidRequest, LongtakeError
from jobs.redaction import redact
from jobs.settings import export_env_file

app = typer.Typer(
    help="Longtake renders long AI videos, and loses no work to a crash, a restart or a cancel.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)

for making in (render.render, render.still):
    app.command(rich_help_panel="Videos")(making)
for command in (videos.show, videos.change, videos.watch, videos.cancel, videos.download, videos.delete):
    app.command(rich_help_panel="Videos")(command)
app.command("list", rich_help_panel="Videos")(videos.list_videos)
for branching in (branches.retry, branches.redo, branches.extend):
    app.command(rich_help_panel="New videos from old ones")(branching)
for bulk in (batches.submit, batches.pause, batches.resume, history.history, history.undo):
    app.command(rich_help_panel="Batches")(bulk)
app.add_typer(schedules.app, name="schedule", rich_help_panel="Batches")
for filming in (takes.takes, takes.pick, films.film):
    app.command(rich_help_panel="Takes and films")(filming)
for name, group in (("keys", keys.app), ("owners", owners.app), ("workers", workers.app)):
    app.add_typer(group, name=name, rich_help_panel="A shared farm")
for of_farm in (owners.usage, space.du, space.prune, fleet.demand, fleet.fleet):
    app.command(rich_help_panel="A shared farm")(of_farm)
for local in (roles.up, roles.pull, doctor.doctor, verify.verify):
    app.command(rich_help_panel="This machine")(local)
for role in (roles.migrate, roles.api, roles.worker, roles.beat, roles.flower):
    app.command(rich_help_panel="Production, one role each")(role)
app.command(rich_help_panel="After a restore of the database")(recover.recover)
for group in (app, schedules.app, keys.app, owners.app, workers.app):
    for registered in group.registered_commands:
        registered.cls = Command


def _print_version(asked: bool) -> None:
    if asked:
        print(f"longtake {version('longtake')}")
        raise typer.Exit


@app.callback()
def _options(
    _: Annotated[
        bool, typer.Option("--version", help="Print the version.", callback=_print_version, is_eager=True)
    ] = False,
) -> None:
    pass


def main() -> None:
    # Turn SIGTERM into SystemExit, so that clean-up code runs: it stops child processes and removes files.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(128 + signal.SIGTERM))
    try:
        export_env_file(Path(".env"))
        app(prog_name="longtake")
    except InvalidBatch as error:
        say("\n".join(map(str, error.problems)))
        say(f"Error: {str(error).partition(':')[0]}.", style="red")
        sys.exit(1)
    except (InvalidRequest, Refused) as error:
        say(f"Error: {redact(with_flags(str(error), typer.main.get_command(app), sys.argv[1:]))}", style="red")
        sys.exit(1)
    except (LongtakeError, OSError) as error:
        say(f"Error: {redact(str(error))}", style="red")
        sys.exit(1)
