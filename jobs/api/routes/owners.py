"""Owners, with their shares and caps."""

import re
from typing import Literal

from fastapi import APIRouter, Depends
from pydantic import BaseModel, ConfigDict, Field

from jobs.api.callers import admins_only
from jobs.api.context import Context, UseContext
from jobs.api.errors import ApiError
from jobs.api.intake.bodies import UseBody, body_schema
from jobs.api.parameters import OWNER_NAME
from jobs.ledger.db.tables import ADMIN
from jobs.ledger.owners import terms
from jobs.ledger.owners.keys import KeyRole
from jobs.planning.request import Integer, Number, Priority, parse_as, unknown_field

_COUNT = "a whole number, 0 or more"

router = APIRouter(tags=["owners"])


class Terms(BaseModel):
    """What is left out stays as it is, and null lifts a cap."""

    model_config = ConfigDict(extra="forbid")

    share: Number = Field(1, ge=0.001, le=1e6, description="a number from 0.001 to 1000000")
    max_running: Integer | None = Field(None, ge=0, lt=2**31, description=_COUNT)
    max_queued: Integer | None = Field(None, ge=0, lt=2**31, description=_COUNT)
    max_priority: Priority | None = Field(None, description="low, normal or high")
    gpu_hours_per_month: Number | None = Field(None, ge=0, description="a number, 0 or more")


class OwnerView(BaseModel):
    name: str
    object: Literal["owner"] = "owner"
    share: float
    max_running: int | None
    max_queued: int | None
    max_priority: Priority | None
    gpu_hours_per_month: float | None
    gpu_hours_left: float | None = Field(description="Of this calendar month, in UTC")


class OwnerList(BaseModel):
    object: Literal["list"] = "list"
    data: list[OwnerView]


class Me(OwnerView):
    role: KeyRole
    webhook_secret: str | None = Field(description="Null while the server has no LONGTAKE_WEBHOOK_SECRET")


@router.get("/me")
def get_own_owner(context: UseContext) -> Me:
    """Your key's owner, with its caps and the secret that signs its webhooks, and your role."""
    name, of_admin = context.caller.owner, context.services.settings.webhook_secrets
    secret = terms.webhook_secrets_of(context.services.db, name, of_admin)[0] if of_admin else None
    return Me(
        **dict(_find(context, name)), role="admin" if context.caller.is_admin else "member", webhook_secret=secret
    )


@router.post("/me/webhook_secret")
def renew_webhook_secret(context: UseContext) -> Me:
    """Draws a new secret. The two before it go on signing, so no delivery is refused while you change over."""
    if context.caller.owner == ADMIN:
        message = "The secret of the owner admin is LONGTAKE_WEBHOOK_SECRET. List a new one there, before the old one."
        raise ApiError(409, "secret_is_a_setting", message)
    terms.renew_webhook_secret(context.services.db, context.caller.owner)
    context.journal.write()
    return get_own_owner(context)


@router.get("/owners", dependencies=[Depends(admins_only)])
def list_owners(context: UseContext) -> OwnerList:
    return OwnerList(data=[_view(owner) for owner in terms.list_owners(context.services.db)])


@router.patch("/owners/{name}", dependencies=[Depends(admins_only)], openapi_extra=body_schema(Terms))
def change_owner(context: UseContext, name: str, body: UseBody) -> OwnerView:
    _find(context, name)
    for unknown in body.fields.keys() - Terms.model_fields.keys():
        raise unknown_field(unknown, list(Terms.model_fields))
    if values := parse_as(Terms, body.fields).model_dump(include=set(body.fields)):
        terms.change_owner(context.services.db, name, values)
        context.dispatch_soon()
        context.journal.write()
    return _find(context, name)


def _find(context: Context, name: str) -> OwnerView:
    if owner := re.fullmatch(OWNER_NAME, name) and terms.find_owner(context.services.db, name):
        return _view(owner)
    raise ApiError(
        404, "owner_not_found", f"There is no owner {name[:100]!r}. An owner comes to be with its first key."
    )


def _view(owner: terms.Owner) -> OwnerView:
    left = owner.gpu_hours_left
    return OwnerView(**vars(owner) | {"gpu_hours_left": left and round(max(0, left), 4)})
