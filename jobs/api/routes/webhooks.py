"""Reports whether each webhook was delivered."""

from typing import Annotated, Literal

from fastapi import APIRouter, Query
from pydantic import BaseModel, Field

from jobs.api.context import BATCH_ID, JOB_ID, UseContext
from jobs.api.views.replies import Page
from jobs.ledger.jobs import webhooks
from jobs.ledger.jobs.webhooks import State

router = APIRouter(tags=["webhooks"])


class WebhookView(BaseModel):
    id: str = Field(description="The event's id")
    object: Literal["webhook"] = "webhook"
    type: str
    subject_id: str = Field(description="The id of the job or the batch that ended")
    receiver: str = Field(description="The URL's host and port")
    status: State
    tries: int
    next_try_at: float | None
    last_error: str | None
    created_at: float


@router.get("/webhooks")
def list_webhooks(
    context: UseContext,
    after: Annotated[str | None, Query(pattern=r"^evt_[0-9a-f]{32}$")] = None,
    limit: Annotated[int, Query(ge=1, le=100)] = 20,
    subject_id: Annotated[str | None, Query(pattern=f"{JOB_ID}|{BATCH_ID}")] = None,
    status: State | None = None,
) -> Page[WebhookView]:
    """Lists webhooks, the newest first."""
    db = context.services.db
    found = webhooks.list_webhooks(
        db, limit=limit + 1, after=after, owner=context.caller.scope, subject_id=subject_id, status=status
    )
    views = [WebhookView.model_validate(webhook, from_attributes=True) for webhook in found[:limit]]
    return Page[WebhookView].of(views, has_more=len(found) > limit)
