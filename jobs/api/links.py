"""Makes and checks signed links to a job's content. A `<video>` tag needs one, because it cannot send a key.

A link is signed with the API key that asked for it. So every API process accepts the link, until that key is withdrawn.
"""

import hashlib
import hmac
import re
import time
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from urllib.parse import urlencode

from fastapi import Request

from jobs.api.errors import ApiError

_CONTENT_PATH = re.compile(r"/v1/videos/video_[0-9a-f]{32}/content")


def make_link(path: str, params: Mapping[str, object], key: str | None) -> str:
    """Returns the path with its query, signed if there is a key. `params` must include `expires`."""
    pairs = [(name, str(value)) for name, value in params.items() if value is not None]
    return f"{path}?{urlencode([*pairs, ('signature', _sign(path, pairs, key))] if key else pairs)}"


def is_link(request: Request) -> bool:
    readable = request.method in ("GET", "HEAD") and _CONTENT_PATH.fullmatch(request.scope["path"])
    return bool(readable) and "signature" in request.query_params


def check_link(request: Request, keys: Sequence[str]) -> None:
    pairs = [pair for pair in request.query_params.multi_items() if pair[0] != "signature"]
    given = request.query_params["signature"].encode()
    if not any(hmac.compare_digest(given, _sign(request.scope["path"], pairs, key).encode()) for key in keys):
        raise ApiError(401, "invalid_link", "This link was changed, or its API key was withdrawn. Ask for a new link.")
    if int(request.query_params["expires"]) < time.time():
        raise ApiError(401, "link_expired", "This link has expired. Ask for a new one.")


def prepare_links(keys: Iterable[str]) -> None:
    """Derives each API key's signing key when the API starts, so that no request has to wait for that."""
    for key in keys:
        _stretched(key)


def _sign(path: str, pairs: Iterable[tuple[str, str]], key: str) -> str:
    return hmac.new(_stretched(key), f"{path}?{urlencode(sorted(pairs))}".encode(), hashlib.sha256).hexdigest()


@cache
def _stretched(key: str) -> bytes:
    """Derives a signing key. This is slow on purpose, so that a weak API key is slow to guess from a shared link."""
    return hashlib.pbkdf2_hmac("sha256", key.encode(), b"longtake links", 200_000)
