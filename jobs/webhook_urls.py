"""Checks a `webhook_url` at submit. Its host name is resolved, and the address checked, only at each delivery."""

from urllib.parse import urlsplit

from jobs.addresses import literal_address, may_dial
from jobs.errors import InvalidRequest
from jobs.settings import Settings

NOT_ALLOWED = "is a private or special address. The operator can allow it with LONGTAKE_WEBHOOK_NETWORKS."


def check_webhook_url(url: str | None, settings: Settings) -> None:
    if url is None:
        return
    if not settings.webhook_secrets:
        message = "`webhook_url` cannot be used until the operator sets LONGTAKE_WEBHOOK_SECRET."
        raise InvalidRequest("webhook_url", message, "unsupported_field")
    address = literal_address(urlsplit(url).hostname or "")
    if address is not None and not may_dial(address, settings.allowed_networks):
        raise InvalidRequest("webhook_url", f"`webhook_url`: {address} {NOT_ALLOWED}")


def receiver_of(url: str) -> str:
    """Returns the URL's host and port, which are safe to show. The rest of a URL may be a secret."""
    return urlsplit(url).netloc.rpartition("@")[2].lower()
