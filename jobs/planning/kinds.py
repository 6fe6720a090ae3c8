"""Lists the kinds of job."""

from typing import Any, Literal

from jobs.planning.film.plan import FilmPlan
from jobs.planning.kind import Plan
from jobs.planning.still import StillPlan
from jobs.planning.video.plan import VideoPlan

KindName = Literal["video", "film", "still"]
PLANS: dict[str, type[Plan]] = {plan.KIND.name: plan for plan in (VideoPlan, FilmPlan, StillPlan)}


def read_plan(stored: dict[str, Any], extra: Literal["ignore"] | None = None) -> Plan:
    """A video's stored plan does not name its kind."""
    return PLANS[stored.get("kind", "video")].model_validate(stored, extra=extra)
