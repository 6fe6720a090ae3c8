"""Making and withdrawing API keys."""

import re
from typing import Annotated, Literal

from fastapi import APIRouter, Depends, Query
from pydantic import BaseModel, Field

from jobs.api.callers import admins_only, not_found
from jobs.api.context import UseContext
from jobs.api.errors import ApiError
from jobs.api.intake.bodies import UseBody, body_schema
from jobs.api.parameters import OWNER_NAME, OwnerFilter
from jobs.api.views.replies import Deleted, Page
from jobs.ledger.owners import keys
from jobs.ledger.owners.keys import KEY_ID, Key, KeyRole
from jobs.planning.request import Request, parse_as

router = APIRouter(prefix="/keys", tags=["owners"], dependencies=[Depends(admins_only)])


class KeyRequest(Request):
    owner: str = Field(pattern=OWNER_NAME, description="1 to 64 letters, digits or _ . @ + -, without spaces")
    role: KeyRole = Field("member", description="member, admin or monitor")


class KeyView(BaseModel):
    id: str
    object: Literal["key"] = "key"
    owner: str
    role: KeyRole
    name: str | None = Field(description="What it is for")
    created_at: int


class NewKey(KeyView):
    key: str = Field(description="The secret, which no later reply shows")


@router.post("", openapi_extra=body_schema(KeyRequest))
def create_key(context: UseContext, body: UseBody) -> NewKey:
    request = parse_as(KeyRequest, body.fields)
    if not context.services.settings.accepted_keys:
        message = "Set LONGTAKE_API_KEYS and restart the API first. Without that key you could lock yourself out."
        raise ApiError(409, "keys_not_enabled", message)
    key, secret = keys.add_key(context.services.db, request.owner, request.role, request.name)
    return NewKey(**dict(_view(key)), key=secret)


@router.get("")
def list_keys(
    context: UseContext,
    after: Annotated[str | None, Query(pattern=KEY_ID)] = None,
    limit: Annotated[int, Query(ge=1, le=100)] = 100,
    owner: OwnerFilter = None,
) -> Page[KeyView]:
    """Those of LONGTAKE_API_KEYS are not among them."""
    found = keys.list_keys(context.services.db, limit=limit + 1, after=after, owner=owner)
    return Page[KeyView].of([_view(key) for key in found[:limit]], has_more=len(found) > limit)


@router.delete("/{key_id}")
def withdraw_key(context: UseContext, key_id: str) -> Deleted:
    """Its links and streams end with it. Its owner's jobs and schedules go on."""
    if not (re.fullmatch(KEY_ID, key_id) and keys.withdraw_key(context.services.db, key_id)):
        raise not_found(key_id, "key")
    context.journal.write()
    return Deleted(id=key_id, object="key.deleted")


def _view(key: Key) -> KeyView:
    return KeyView(id=key.id, owner=key.owner, role=key.role, name=key.name, created_at=int(key.created_at))
