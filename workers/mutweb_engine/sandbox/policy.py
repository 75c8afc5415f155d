"""What code in a sandbox may see and use."""

import os
import sys
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path

from mutweb_engine.sandbox.limits import Limits

#: The Python that mutweb's own environment was made from.
BASE_PYTHON = os.path.realpath(getattr(sys, "_base_executable", sys.executable))

_SYSTEM = ("usr", "bin", "sbin", "lib", "lib32", "lib64", "sys/devices/system/cpu")
# By name, since /etc also holds keys and the settings of servers.
_ETC = (
    *("alternatives", "ld.so.*", "passwd", "group", "hosts", "nsswitch.conf", "protocols", "services"),
    *("localtime", "timezone", "os-release", "debian_version", "mime.types", "fonts", "python3*", "java-*"),
    *("ssl/certs", "ssl/cert.pem", "ssl/openssl.cnf", "pki/tls/certs", "pki/ca-trust", "ca-certificates"),
    "crypto-policies",
)


@dataclass(frozen=True)
class Relay:
    """A server that wants a password. The sandbox asks for a stand-in name, and the proxy signs in."""

    stand_in: str
    origin: str
    credentials: tuple[str, str] = field(repr=False)


@dataclass(frozen=True)
class Network:
    """The public internet, through a proxy."""

    #: URLs whose servers may be reached though they are private, and those that never may.
    allowed: tuple[str, ...] = ()
    denied: tuple[str, ...] = field(default=(), repr=False)
    relays: tuple[Relay, ...] = ()
    #: A file of the certificates to trust when relaying.
    certificates: str | None = None


@dataclass(frozen=True)
class Sandbox:
    limits: Limits = field(default_factory=Limits)
    #: Besides the system's programs and libraries. None may lie in a folder that untrusted code can write.
    readable: tuple[Path, ...] = ()
    writable: tuple[Path, ...] = ()
    #: Kept from view even inside a readable folder. One that lies inside these is still shown.
    hidden: tuple[Path, ...] = ()
    network: Network | None = None
    gpu: bool = False

    def reading(self, *paths: Path) -> "Sandbox":
        return replace(self, readable=(*self.readable, *paths))

    def writing(self, *paths: Path) -> "Sandbox":
        return replace(self, writable=(*self.writable, *paths))

    def all_readable(self) -> list[Path]:
        return [path for path in (*_system(), *self.readable) if os.path.exists(path)]

    def shows(self, place: Path) -> bool:
        """Whether a real path is among what the sandbox can read and cannot change."""
        shown = {path.resolve(): True for path in self.all_readable()}
        shown |= {path.resolve(): False for path in (*self.hidden, *self.writable)}
        return next((shown[folder] for folder in (place, *place.parents) if folder in shown), False)


@cache
def _system() -> list[Path]:
    return [
        *(Path("/", name) for name in _SYSTEM),
        *(path for name in _ETC for path in Path("/etc").glob(name)),
    ]
