"""Who makes a request, and what is theirs to see."""

from dataclasses import dataclass, field
from typing import Self

from fastapi import Request

from jobs.api.errors import ApiError
from jobs.ledger.db.tables import ADMIN
from jobs.ledger.owners.keys import Key


@dataclass(frozen=True)
class Caller:
    owner: str
    is_admin: bool
    # At most one of these two is set: a key from the database, or one of LONGTAKE_API_KEYS.
    key: Key | None = None
    operators_key: str | None = field(default=None, repr=False)

    @classmethod
    def with_key(cls, key: Key) -> Self:
        return cls(key.owner, key.role == "admin", key)

    @property
    def scope(self) -> str | None:
        """The one owner whose things the caller sees, or None for all."""
        return None if self.is_admin else self.owner

    @property
    def is_monitor(self) -> bool:
        return self.key is not None and self.key.role == "monitor"

    def sees(self, owner: str | None) -> bool:
        return self.is_admin or owner == self.owner

    def narrowed_to(self, owner: str | None) -> str | None:
        """The scope of a list that asks for this owner's things."""
        if owner is None:
            return self.scope
        return owner if self.sees(owner) else NOBODY.owner


# No owner has an empty name.
NOBODY = Caller("", is_admin=False)
OPERATOR = Caller(ADMIN, is_admin=True)


def not_found(owned_id: str, kind: str) -> ApiError:
    """What belongs to another owner gets the very reply of what does not exist."""
    return ApiError(404, f"{kind}_not_found", f"There is no {kind} {owned_id[:100]!r}.")


async def admins_only(request: Request) -> None:
    if not request.state.caller.is_admin:
        raise ApiError(403, "admin_only", "This needs an admin's key, and yours is a member's.")


async def admins_and_monitors(request: Request) -> None:
    if not request.state.caller.is_monitor:
        await admins_only(request)
