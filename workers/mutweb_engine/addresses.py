"""Tells the public internet from the server's own network, for hosts that a user named."""

import ipaddress
import socket

from mutweb_engine.errors import UsageError

_NAT64 = ipaddress.ip_network("64:ff9b::/96")


class PrivateAddress(UsageError):
    def __init__(self, host: str) -> None:
        super().__init__(
            f"{host} is on a private network, which only an administrator's project may reach.",
            "Give a public address, or ask an administrator to create the project.",
        )


def is_public(address: str) -> bool:
    parsed = ipaddress.ip_address(address)
    if isinstance(parsed, ipaddress.IPv6Address):
        translated = ipaddress.IPv4Address(parsed.packed[-4:]) if parsed in _NAT64 else None
        parsed = parsed.ipv4_mapped or parsed.sixtofour or translated or parsed
    return parsed.is_global and not parsed.is_multicast and not _is_this_machine(str(parsed))


def resolve(host: str) -> list[str]:
    return [str(info[4][0]) for info in socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)]


def public_addresses(host: str) -> list[str]:
    """Connect to one of these and not to the name, which may resolve differently a second time."""
    found = resolve(host)
    if not all(map(is_public, found)):
        raise PrivateAddress(host)
    return found


def _is_this_machine(address: str) -> bool:
    """Its own public address leads past its firewall. Connecting a UDP socket sends nothing."""
    try:
        with socket.socket(socket.AF_INET6 if ":" in address else socket.AF_INET, socket.SOCK_DGRAM) as probe:
            probe.connect((address, 9))
            return ipaddress.ip_address(probe.getsockname()[0]) == ipaddress.ip_address(address)
    except OSError:
        return False
