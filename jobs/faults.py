"""Named points at which a test can pause or break a process, to force a race. They do nothing in production."""

from collections.abc import Callable
from typing import Any

handler: Callable[[str, dict[str, Any]], None] | None = None


def fault_point(point: str, **context: Any) -> None:
    if handler is not None:
        handler(point, context)
