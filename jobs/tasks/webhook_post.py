"""Makes one try at delivering a webhook. It is signed as Standard Webhooks, and sent only to a checked address."""

import asyncio
import json
import socket
import ssl
from datetime import UTC, datetime
from functools import cache
from importlib.metadata import version
from ipaddress import ip_address

import httpx
import standardwebhooks

from jobs.addresses import may_dial
from jobs.errors import LongtakeError
from jobs.ledger.jobs.webhooks import Webhook
from jobs.settings import Settings
from jobs.webhook_urls import NOT_ALLOWED

USER_AGENT = f"Longtake/{version('longtake')}"
CONNECT_SECONDS = 5


class NotDelivered(LongtakeError):
    def __init__(self, cause: str, *, for_good: bool = False) -> None:
        super().__init__(cause)
        self.for_good = for_good


def post(webhook: Webhook, secrets: list[str], settings: Settings) -> None:
    if not secrets:
        raise NotDelivered("The control worker has no LONGTAKE_WEBHOOK_SECRET.")
    try:
        url = httpx.URL(webhook.url)
        status = asyncio.run(_send(url, _checked_addresses(url, settings), *_signed(webhook, secrets), settings))
    except TimeoutError:
        raise NotDelivered(f"No answer in {settings.webhook_timeout_seconds:g} s.") from None
    except (OSError, UnicodeError, httpx.TransportError, httpx.InvalidURL) as error:
        raise NotDelivered(f"{type(error).__name__}: {error}"[:300]) from error
    if not 200 <= status < 300:
        advice = " Redirects are not followed." if 300 <= status < 400 else ""
        raise NotDelivered(f"The receiver answered {status}.{advice}", for_good=status == httpx.codes.GONE)


def _checked_addresses(url: httpx.URL, settings: Settings) -> list[str]:
    answers = socket.getaddrinfo(url.raw_host.decode(), None, type=socket.SOCK_STREAM)
    found = list(dict.fromkeys(str(answer[4][0]) for answer in answers))
    allowed = [address for address in found if may_dial(ip_address(address), settings.allowed_networks)]
    if not allowed:
        raise NotDelivered(f"{url.host} {NOT_ALLOWED}")
    return allowed


def _signed(webhook: Webhook, secrets: list[str]) -> tuple[bytes, dict[str, str]]:
    event = {"id": webhook.id, "object": "event", "created_at": int(webhook.created_at), "type": webhook.type}
    body, now = json.dumps(event | {"data": {"id": webhook.subject_id}}), datetime.now(UTC)
    signatures = (standardwebhooks.Webhook(secret).sign(webhook.id, now, body) for secret in secrets)
    return body.encode(), {
        "Content-Type": "application/json",
        "User-Agent": USER_AGENT,
        "webhook-id": webhook.id,
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": " ".join(signatures),
    }


async def _send(url: httpx.URL, addresses: list[str], body: bytes, headers: dict[str, str], settings: Settings) -> int:
    """Posts to the first address that accepts a connection, and returns the reply's status.

    This is async so that one deadline covers the whole exchange. A receiver that sends its answer a byte at a time
    would never trigger a socket's timeout.
    """
    # Ignore proxies set in the environment, because a proxy would connect to an address that we have not checked.
    client = httpx.AsyncClient(verify=_tls(), trust_env=False, timeout=httpx.Timeout(None, connect=CONNECT_SECONDS))

    async def send_to(address: str) -> int:
        # Connect to the checked address, so that the host name is not resolved a second time. The certificate is still
        # verified against the host name.
        async with client.stream(
            "POST",
            url.copy_with(host=address),
            content=body,
            headers=headers | {"Host": url.netloc.decode()},
            extensions={"sni_hostname": url.raw_host.decode()},
        ) as reply:
            return reply.status_code

    async with asyncio.timeout(settings.webhook_timeout_seconds), client:
        for address in addresses[:-1]:
            try:
                return await send_to(address)
            except (httpx.ConnectError, httpx.ConnectTimeout):
                continue
        return await send_to(addresses[-1])


@cache
def _tls() -> ssl.SSLContext:
    return httpx.create_ssl_context()
