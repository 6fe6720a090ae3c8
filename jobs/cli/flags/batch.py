"""The flags that say what a batch holds, which `submit` and the commands for schedules share."""

import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, TypeVar

from typer import Option

from jobs.cli.client.batch_file import LocalBatch
from jobs.cli.flags.common import Defaults, given
from jobs.cli.flags.film import film_fields, film_parameters

Command = TypeVar("Command", bound=Callable[..., None])
StillModel = Annotated[
    str | None, Option(help="The model for stills. Default: the shots' own if it makes stills, else flux.2-klein.")
]


def local_batch(
    file: Path,
    model: Annotated[str | None, Option(help="The model, for rows that name none.")] = None,
    defaults: Defaults = None,
    sweeps: Annotated[
        list[str] | None,
        Option("--sweep", metavar="FIELD=A,B", help="Each row with each value, or seed=1..4. For text, repeat it."),
    ] = None,
    paragraphs: Annotated[bool, Option("--paragraphs", help="In a text, each paragraph is a prompt.")] = False,
    webhook_url: Annotated[str | None, Option(metavar="URL", help="Is called when the batch ends.")] = None,
    takes: Annotated[int | None, Option(help="Takes of each shot, on different seeds.")] = None,
    storyboard: Annotated[
        bool, Option("--storyboard", help="Each shot goes from its row's image, or a still of its prompt, to the next.")
    ] = False,
    cast: Annotated[
        Path | None,
        Option(metavar="FILE", exists=True, dir_okay=False, help="JSON of the characters that prompts name as {Mara}."),
    ] = None,
    still_model: StillModel = None,
    still_takes: Annotated[int | None, Option(help="Takes of each still. Default: as many as its shot has.")] = None,
    chain_stills: Annotated[
        bool | None, Option("--chain-stills/--no-chain-stills", help="Each still has the one before as a reference.")
    ] = None,
    stills_only: Annotated[
        bool, Option("--stills-only", help="Render the stills, and hold the shots until `longtake resume`.")
    ] = False,
    film: Annotated[bool, Option("--film", help="Make a film of the shots. The flags below imply it.")] = False,
    **flags: Any,
) -> LocalBatch:
    of_film = film_fields(flags, "film_")
    options = {"webhook_url": webhook_url, "takes": takes, "storyboard": storyboard or None}
    options |= {"still_model": still_model, "still_takes": still_takes, "chain_stills": chain_stills}
    options |= {"stills_only": stills_only or None}
    options = given(options | {"film": of_film if film or of_film else None})
    return LocalBatch(file, model, defaults, sweeps, options, cast, paragraphs=paragraphs)


def with_batch_flags(command: Command) -> Command:
    """Typer reads a command's flags from its signature, so this puts those of `local_batch` in place of `**flags`."""
    parameters: list[Any] = list(inspect.signature(command).parameters.values())[:-1]
    parameters[-2:-2] = [*list(inspect.signature(local_batch).parameters.values())[1:-1], *film_parameters("film_")]
    command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    return command
