"""What a dry run says of a film."""

from typing import Literal

from pydantic import BaseModel, Field

from jobs.planning.film.plan import FilmPlan
from jobs.planning.film.rates import as_number


class FilmPreview(BaseModel):
    object: Literal["film.preview"] = "film.preview"
    version: str
    clips: int
    seconds: float
    size: str
    fps: int | float
    interpolation_seconds: float = Field(description="About how much longer `motion: interpolate` makes it take")
    warnings: list[str]


def preview_film(plan: FilmPlan) -> FilmPreview:
    return FilmPreview(
        version=plan.version,
        clips=len(plan.clips),
        seconds=round(plan.seconds, 3),
        size=f"{plan.width}x{plan.height}",
        fps=as_number(plan.fps),
        interpolation_seconds=round(plan.interpolation_seconds, 1),
        warnings=[*plan.warnings, *warnings_of_time(plan)],
    )


def warnings_of_time(plan: FilmPlan) -> list[str]:
    if not (seconds := plan.interpolation_seconds):
        return []
    unit, name = (3600, "h") if seconds > 5400 else (60, "min") if seconds > 90 else (1, "s")
    return [
        f"Interpolating the film's motion will take about {max(1, round(seconds / unit))} {name} on a control worker."
    ]
