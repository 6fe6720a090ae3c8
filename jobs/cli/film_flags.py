"""The flags with which a batch or a schedule orders takes, a storyboard and a film."""

from pathlib import Path
from typing import Annotated

from typer import Option

from jobs.cli.client import Json

Takes = Annotated[int | None, Option(help="Takes of each shot, on different seeds.")]
Storyboard = Annotated[bool, Option("--storyboard", help="Each shot goes from its row's image to the next row's.")]
Film = Annotated[bool, Option("--film", help="Make a film of the shots. The flags below imply it.")]
Crossfade = Annotated[float | None, Option(metavar="SECONDS", help="At each joint.")]
Soundtrack = Annotated[Path | None, Option(exists=True, dir_okay=False, help="A sound to mix into the film.")]
FilmSize = Annotated[str | None, Option(metavar="WxH", help="Default: the first shot's.")]
FilmFps = Annotated[int | None, Option(help="Default: the first shot's.")]
FilmFormat = Annotated[str | None, Option(metavar="mp4|mov", help="mov is ProRes.")]


def batch_options(
    takes: int | None,
    storyboard: bool,
    film: bool,
    crossfade: float | None,
    soundtrack: Path | None,
    size: str | None,
    fps: int | None,
    format_: str | None,
) -> Json:
    options = {"crossfade": crossfade, "soundtrack": soundtrack and str(soundtrack), "size": size, "fps": fps}
    options = given(options | {"format": format_})
    return given({"takes": takes, "storyboard": storyboard or None, "film": options if film or options else None})


def given(fields: Json) -> Json:
    return {name: value for name, value in fields.items() if value is not None}
