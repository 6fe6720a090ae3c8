"""Decides who may call a server that has no password, and which addresses a webhook may be sent to."""

from collections.abc import Sequence
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address, ip_network
from urllib.parse import urlsplit

Address = IPv4Address | IPv6Address
Network = IPv4Network | IPv6Network

# Cloud providers run internal services at these addresses. We list them because Python counts them as global (older
# releases count only some of them so).
_CLOUD_SERVICES = (ip_network("192.0.0.0/24"), ip_network("168.63.129.16/32"))
_NAT64 = ip_network("64:ff9b::/96")


def literal_address(host: str) -> Address | None:
    try:
        return ip_address("127.0.0.1" if host == "localhost" else host)
    except ValueError:
        return None


def is_loopback(host: str) -> bool:
    address = literal_address(host)
    return address is not None and address.is_loopback


def foreign_header(host: str | None, origin: str | None) -> str | None:
    """Returns the name of the header that shows a request to come from another site, or None if neither does.

    Any web page can make a browser send a request to a server on loopback. The request then has that page's `Origin`.
    If the page has pointed its own domain name at loopback, the request has that name as its `Host` instead.
    """
    try:
        if host is not None and not is_loopback(urlsplit(f"//{host}").hostname or ""):
            return "Host"
    except ValueError:
        return "Host"
    return None if origin in (None, f"http://{host}", f"https://{host}") else "Origin"


def may_dial(address: Address, allowed: Sequence[Network]) -> bool:
    if isinstance(address, IPv6Address):
        through_nat = IPv4Address(address.packed[-4:]) if address in _NAT64 else None
        address = address.ipv4_mapped or address.sixtofour or through_nat or address
    if any(address in network for network in allowed):
        return True
    special = address.is_multicast or address.is_reserved or getattr(address, "is_site_local", False)
    return address.is_global and not special and not any(address in network for network in _CLOUD_SERVICES)
