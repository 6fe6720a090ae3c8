"""Who has used the devices."""

from datetime import UTC
from typing import Annotated, Any, Literal, cast, get_args

from fastapi import APIRouter, Query, Response
from pydantic import BaseModel, Field

from jobs.api.context import UseContext
from jobs.api.parameters import Moment, OwnerFilter
from jobs.api.views.money import Cost
from jobs.errors import InvalidRequest
from jobs.ledger.owners.usage import AMOUNTS, Grouping, usage_by
from jobs.planning.batch.manifest import table_csv

GROUPINGS = get_args(Grouping)

router = APIRouter(tags=["owners"])


class UsageRow(BaseModel):
    """It has only those of the first four fields that it is grouped by."""

    owner: str | None = None
    model: str | None = None
    user: str | None = None
    day: str | None = None
    gpu_seconds: float = Field(description="Failed and cancelled work included")
    jobs: int = Field(description="Those that ended, in whatever way. Films are not counted")
    video_seconds: float = Field(description="Those that were rendered")
    control_seconds: float = Field(description="The time that control workers spent on joining videos and on films")
    idle_seconds: float = Field(description="The time for which workers with a price started, loaded or had no job")
    cost: Cost


class Usage(BaseModel):
    object: Literal["list"]
    data: list[UsageRow]


@router.get(
    "/usage", response_model=Usage, response_model_exclude_unset=True, responses={200: {"content": {"text/csv": {}}}}
)
def get_usage(
    context: UseContext,
    first: Annotated[Moment | None, Query(alias="from", description="The first day, in UTC")] = None,
    last: Annotated[Moment | None, Query(alias="to", description="The last day, which is included")] = None,
    group_by: Annotated[list[str] | None, Query(description="owner (the default), model, user, day")] = None,
    owner: OwnerFilter = None,
    format: Literal["csv", "json"] = "json",
) -> Usage | Response:
    groups = list(dict.fromkeys(name.strip() for names in group_by or ["owner"] for name in names.split(",")))
    if not set(groups) <= set(GROUPINGS):
        raise InvalidRequest("group_by", f"`group_by` must be one or more of {', '.join(GROUPINGS)}, with commas.")
    if first and last and first > last:
        raise InvalidRequest("to", "`to` must not be before `from`.")
    first_day, last_day = (moment.astimezone(UTC).date() if moment else None for moment in (first, last))
    db, scope = context.services.db, context.caller.narrowed_to(owner)
    sums = usage_by(db, cast(list[Grouping], groups), owner=scope, first_day=first_day, last_day=last_day)
    rows = list(map(_rounded, sums))
    if format == "json":
        return Usage(object="list", data=[UsageRow(**row) for row in rows])
    headers = {"Content-Disposition": 'attachment; filename="usage.csv"'}
    return Response(table_csv([*groups, *AMOUNTS], rows), media_type="text/csv", headers=headers)


def _rounded(row: dict[str, Any]) -> dict[str, Any]:
    seconds = {name: round(row[name], 3) for name in AMOUNTS}
    return (
        {name: value or None for name, value in row.items()}
        | seconds
        | {"jobs": int(row["jobs"]), "cost": round(row["cost"], 6) or None}
    )
