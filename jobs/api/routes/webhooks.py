"""Each owner's secret for webhooks, and whether they were delivered."""

from typing import Annotated, Literal

from fastapi import APIRouter, Query
from pydantic import BaseModel, Field

from jobs.api.context import BATCH_ID, JOB_ID, UseContext
from jobs.api.errors import ApiError
from jobs.api.views import Page
from jobs.ledger import owners, webhooks
from jobs.ledger.tables import ADMIN
from jobs.ledger.webhooks import State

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


class WebhookSecret(BaseModel):
    object: Literal["webhook.secret"] = "webhook.secret"
    owner: str
    secret: str | None = Field(description="Null while the server has no LONGTAKE_WEBHOOK_SECRET, and so sends none")


@router.get("/webhooks/secret")
def get_secret(context: UseContext) -> WebhookSecret:
    """The secret with which your owner's webhooks are signed."""
    owner, of_admin = context.caller.owner, context.services.settings.webhook_secrets
    own = owners.webhook_secrets_of(context.services.db, owner, of_admin)
    return WebhookSecret(owner=owner, secret=own[0] if of_admin else None)


@router.post("/webhooks/secret")
def renew_secret(context: UseContext) -> WebhookSecret:
    """Draws a new secret. The two before it go on signing, so no delivery is refused while you change over."""
    if context.caller.owner == ADMIN:
        message = "The secret of the owner admin is LONGTAKE_WEBHOOK_SECRET. List a new one there, before the old one."
        raise ApiError(409, "secret_is_a_setting", message)
    owners.renew_webhook_secret(context.services.db, context.caller.owner)
    context.journal.write()
    return get_secret(context)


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
