"""Decides when a rented worker leaves, so that its machine stops costing money."""

from dataclasses import dataclass

# A worker that has given up this many attempts in a row cannot work, whatever its own checks say.
MOST_SETBACKS = 3


@dataclass(frozen=True)
class Lull:
    # This is the time since it last downloaded, loaded or rendered. Waiting for a service is none of those.
    seconds: float
    # It holds no job, and the database has just told it that none is ready for its models.
    is_unneeded: bool
    setbacks: int = 0


def why_leave(lull: Lull, idle_seconds: float, patience_seconds: float) -> str | None:
    if lull.setbacks >= MOST_SETBACKS:
        return f"It could not go on with {lull.setbacks} jobs in a row."
    if lull.is_unneeded and lull.seconds >= idle_seconds:
        return f"No job has come for {idle_seconds:g} s."
    if lull.seconds >= idle_seconds + patience_seconds:
        return f"It has not been able to work for {lull.seconds:.0f} s."
    return None
