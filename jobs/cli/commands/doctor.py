"""The `doctor` command."""

from dataclasses import asdict
from typing import Annotated

import typer
from rich.console import Console
from rich.text import Text

from jobs.cli.commands.roles import role_settings
from jobs.cli.display.output import plain, print_json
from jobs.cli.flags.common import AsJson

STYLES = {"ok": "green", "warning": "yellow", "failed": "red", "skipped": "dim"}


def doctor(
    models: Annotated[
        list[str] | None, typer.Option("--model", help="A model to check. May be repeated. Default: the default one.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Check the database, the broker, the storage, the device and the models, and say how to mend what is wrong."""
    from jobs.cli.commands.checks import Checkup

    settings, findings = role_settings(), []
    for finding in Checkup(settings).findings(models or [settings.default_model or "demo"]):
        findings.append(finding)
        if not as_json:
            status = Text(f"{finding.status:<8}", STYLES[finding.status])
            Console(highlight=False).print(status, plain(f"{finding.check}: {finding.message}"), soft_wrap=True)
    if as_json:
        print_json(list(map(asdict, findings)))
    raise typer.Exit(any(finding.status == "failed" for finding in findings))
