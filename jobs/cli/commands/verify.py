"""The `verify` command."""

import os
from pathlib import Path
from typing import Annotated

import typer

from jobs.catalog.entries import find_model
from jobs.catalog.reading import load_catalog
from jobs.cli.display.output import say
from jobs.cli.local import machine
from jobs.cli.local.downloads import download_models
from jobs.errors import LongtakeError
from jobs.settings import load_settings


def verify(
    model_id: Annotated[str, typer.Argument(metavar="MODEL", help="A model of the catalog.")],
    tune: Annotated[bool, typer.Option("--tune", help="Also compare the time and picture of each speed.")] = False,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="The report's folder. Default: verify-MODEL.")
    ] = None,
) -> None:
    """Try a model on this machine: its picture, cancel, resume, speed and memory. Needs no server."""
    settings = load_settings()
    model = find_model(load_catalog(settings.models), model_id)
    folder = output or Path(f"verify-{model.id}")
    folder.mkdir(parents=True, exist_ok=True)
    if not machine.can_write_in(folder):
        raise LongtakeError(f"Cannot write in {folder}. Choose another folder with --output.")
    download_models(settings, [model.id])
    # A worker then finds the kernels that are compiled here.
    os.environ.setdefault("TORCHINDUCTOR_CACHE_DIR", str(settings.data_dir / "compiled"))

    # These are imported here because they import torch.
    from jobs.gpu.machine import inspect_machine
    from jobs.verify import picture, report, run

    found, findings = inspect_machine(settings.device), run.verify_model(model, say)
    (sheet := folder / "contact-sheet.png").unlink(missing_ok=True)
    try:
        if tune and findings.passed:
            findings.samples.update(run.tune(model, say))
    finally:
        if findings.segments:
            picture.contact_sheet(report.contact_rows(findings)).save(sheet)
        (folder / "report.md").write_text(text := report.report_text(model, found, findings), encoding="utf-8")
        print(text, end="")
        say(f"The report{' and a contact sheet are' if findings.segments else ' is'} in {folder}.")
    raise typer.Exit(not findings.passed)
