"""Query parameters that routes share, and the refusal of one that is misspelt."""

import difflib
from datetime import UTC, datetime
from typing import Annotated

from fastapi import Query, Request
from fastapi.routing import APIRoute
from pydantic import AfterValidator

from jobs.api.errors import ApiError

OWNER_NAME = r"^\w[\w.@+-]{0,63}$"
NO_NUL = r"^[^\x00]*$"
_MOST_CHECKED = 50

OwnerFilter = Annotated[str | None, Query(pattern=OWNER_NAME, description="An admin sees every owner's without it")]
# This takes Unix seconds, a date, or a date with a time. Without a zone, those are in UTC.
Moment = Annotated[datetime, AfterValidator(lambda moment: moment.replace(tzinfo=moment.tzinfo or UTC))]


async def refuse_near_misses(request: Request) -> None:
    """A parameter that is nearly one of the route's would otherwise be ignored without a word.

    Other parameters are still ignored, because proxies and clients add their own.
    """
    route: APIRoute = request.scope["route"]
    known = [field.alias for field in route.dependant.query_params]
    for name in [name for name in request.query_params if name not in known][:_MOST_CHECKED]:
        # A parameter such as `metadata.KEY` stands for all that have its first part.
        first_part, dot, _ = name[:100].partition(".")
        if dot and f"{first_part}.KEY" in known:
            continue
        if near := difflib.get_close_matches(first_part.lower() + ".KEY" * bool(dot), known, n=1, cutoff=0.8):
            message = f"There is no parameter `{name[:100]}`. Did you mean `{near[0]}`?"
            raise ApiError(400, "unknown_parameter", message, name[:100])
