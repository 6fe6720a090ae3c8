"""Refuses a query parameter that is nearly one of the route's, which would otherwise be ignored without a word."""

import difflib

from fastapi import Request
from fastapi.routing import APIRoute

from jobs.api.errors import ApiError

_MOST_CHECKED = 50


async def refuse_near_misses(request: Request) -> None:
    """Other parameters are still ignored, because proxies and clients add their own."""
    route: APIRoute = request.scope["route"]
    known = [field.alias for field in route.dependant.query_params]
    for name in [name for name in request.query_params if name not in known][:_MOST_CHECKED]:
        if near := difflib.get_close_matches(name[:100].lower(), known, n=1, cutoff=0.8):
            message = f"There is no parameter `{name[:100]}`. Did you mean `{near[0]}`?"
            raise ApiError(400, "unknown_parameter", message, name[:100])
