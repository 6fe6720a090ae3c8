"""Makes and checks signed links to content. A `<video>` tag or a browser's download needs one, having no key.

A link is signed with the API key that asked for it. So every API process accepts the link, until that key is withdrawn.
"""

import hashlib
import hmac
import re
import time
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from typing import Annotated, Literal
from urllib.parse import urlencode

from fastapi import Query, Request
from pydantic import BaseModel, Field

from jobs.api.callers import OPERATOR, Caller
from jobs.api.errors import ApiError
from jobs.ledger.db.database import Database
from jobs.ledger.owners.keys import KEY_ID, Key, live_keys

MAX_LINK_SECONDS = 86_400

_CONTENT_PATH = re.compile(r"/v1/(videos/video|batches/batch)_[0-9a-f]{32}/content")

Lifetime = Annotated[int, Query(ge=1, le=MAX_LINK_SECONDS, description="The link's lifetime in seconds")]


class Link(BaseModel):
    object: Literal["link"] = "link"
    url: str = Field(description="A path with its query, to put after the server's address")
    expires_at: int


def make_link(
    path: str, params: Mapping[str, object], seconds: int, caller: Caller, operators_keys: Sequence[str]
) -> Link:
    """The link is signed if the caller has a key."""
    expires = int(time.time()) + seconds
    named = {**params, "expires": expires, "key_id": caller.key and caller.key.id}
    pairs = [(name, str(value)) for name, value in named.items() if value is not None]
    if caller.key or caller.operators_key:
        signing_key = _signing_key(caller.operators_key or next(iter(operators_keys), ""), caller.key)
        pairs.append(("signature", _sign(path, pairs, signing_key)))
    return Link(url=f"{path}?{urlencode(pairs)}", expires_at=expires)


def is_link(request: Request) -> bool:
    readable = request.method in ("GET", "HEAD") and _CONTENT_PATH.fullmatch(request.scope["path"])
    return bool(readable) and "signature" in request.query_params


def check_link(request: Request, operators_keys: Sequence[str], db: Database) -> Caller:
    """Returns the caller who made the link."""
    pairs = [pair for pair in request.query_params.multi_items() if pair[0] != "signature"]
    given, key_id = request.query_params["signature"].encode(), request.query_params.get("key_id", "")
    key = live_keys(db, [key_id]).get(key_id) if re.fullmatch(KEY_ID, key_id) else None
    signing_keys = [_signing_key(each, key) for each in operators_keys or ([""] if key else [])]
    if not any(hmac.compare_digest(given, _sign(request.scope["path"], pairs, each).encode()) for each in signing_keys):
        raise ApiError(401, "invalid_link", "This link was changed, or a key that signed it was withdrawn. Ask again.")
    if int(request.query_params["expires"]) < time.time():
        raise ApiError(401, "link_expired", "This link has expired. Ask for a new one.")
    return Caller.with_key(key) if key else OPERATOR


def prepare_links(keys: Iterable[str]) -> None:
    """Derives each API key's signing key when the API starts, so that no request has to wait for that."""
    for key in keys:
        _stretched(key)


def _signing_key(operators_key: str, key: Key | None) -> bytes:
    """The operator's key goes into a stored key's links too, so that a copy of the database can sign none."""
    return hmac.digest(_stretched(operators_key), key.digest.encode(), "sha256") if key else _stretched(operators_key)


def _sign(path: str, pairs: Iterable[tuple[str, str]], signing_key: bytes) -> str:
    return hmac.new(signing_key, f"{path}?{urlencode(sorted(pairs))}".encode(), hashlib.sha256).hexdigest()


@cache
def _stretched(key: str) -> bytes:
    """Derives a signing key. This is slow on purpose, so that a weak API key is slow to guess from a shared link."""
    return hashlib.pbkdf2_hmac("sha256", key.encode(), b"longtake links", 200_000)
