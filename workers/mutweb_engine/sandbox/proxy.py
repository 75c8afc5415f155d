"""A sandbox's only way out: an HTTP proxy that resolves each name itself and connects to what it checked."""

import contextlib
import select
import socket
import socketserver
import ssl
import threading
from collections.abc import Iterable
from http.server import BaseHTTPRequestHandler
from typing import Any
from urllib.parse import SplitResult, urlsplit

from mutweb_engine import addresses
from mutweb_engine.sandbox.policy import Network, Relay

_MAX_CONNECTIONS = 200
_SILENCE_SECONDS = 300
_CONNECT_SECONDS = 30
_CHUNK_BYTES = 1 << 16
_MAX_REFUSALS_KEPT = 10
_PORTS = {"http": 80, "https": 443, "redis": 6379, "rediss": 6379, "postgres": 5432, "postgresql": 5432}
_OWN_HEADERS = ("connection", "proxy-connection", "proxy-authorization")


class Proxy(socketserver.ThreadingTCPServer):
    daemon_threads = True
    timeout = 0

    def __init__(self, listener: socket.socket, network: Network) -> None:
        socketserver.BaseServer.__init__(self, listener.getsockname(), _Handler)
        self.socket = listener
        self.network = network
        self.closed = False
        #: The first few hosts that were not let through.
        self.refused: list[str] = []
        self._free = threading.Semaphore(_MAX_CONNECTIONS)

    def verify_request(self, request: Any, client_address: Any) -> bool:
        return self._free.acquire(blocking=False)

    def finish_request(self, request: Any, client_address: Any) -> None:
        try:
            with contextlib.suppress(OSError):
                super().finish_request(request, client_address)
        finally:
            self._free.release()

    def server_close(self) -> None:
        self.closed = True
        super().server_close()

    def connect(self, host: str, port: int) -> socket.socket:
        found = addresses.resolve(host)
        # By address and not by name: once connected, a client can ask that server for any name.
        allowed, denied = _endpoints(self.network.allowed, port), _endpoints(self.network.denied, port)
        if not all((addresses.is_public(each) or each in allowed) and each not in denied for each in found):
            if host not in self.refused and len(self.refused) < _MAX_REFUSALS_KEPT:
                self.refused.append(host)
            raise addresses.PrivateAddress(host)
        for address in found[:-1]:
            with contextlib.suppress(OSError):
                return socket.create_connection((address, port), _CONNECT_SECONDS)
        return socket.create_connection((found[-1], port), _CONNECT_SECONDS)


class _Handler(BaseHTTPRequestHandler):
    server: Proxy
    timeout = _SILENCE_SECONDS
    # Unbuffered, so that what follows the headers is still in the socket.
    rbufsize = 0

    def _serve(self) -> None:
        tunnel = self.command == "CONNECT"
        try:
            url = urlsplit(f"//{self.path}" if tunnel else self.path)
            if not url.hostname:
                raise ValueError
            if relay := next(
                (one for one in self.server.network.relays if one.stand_in == url.hostname), None
            ):
                return self._relay(relay, url)
            upstream = self.server.connect(url.hostname, url.port or 80)
        except addresses.PrivateAddress:
            return self.send_error(403, "The sandbox reaches no private address")
        except ValueError:
            return self.send_error(400)
        except OSError:
            return self.send_error(502, "The host does not answer")
        with upstream:
            upstream.settimeout(_SILENCE_SECONDS)
            if tunnel:
                self.wfile.write(b"HTTP/1.1 200 Connected\r\n\r\n")
            else:
                kept = [
                    f"{name}: {text}"
                    for name, text in self.headers.items()
                    if name.lower() not in _OWN_HEADERS
                ]
                head = [f"{self.command} {_target(url)} {self.request_version}", *kept, "Connection: close"]
                upstream.sendall("\r\n".join([*head, "", ""]).encode("latin-1"))
            self._splice(upstream)
        return None

    do_CONNECT = do_GET = do_HEAD = do_POST = do_PUT = do_PATCH = do_DELETE = do_OPTIONS = _serve

    def _splice(self, upstream: socket.socket) -> None:
        ends = {
            self.connection.fileno(): (self.connection, upstream),
            upstream.fileno(): (upstream, self.connection),
        }
        poll = select.poll()
        for descriptor in ends:
            poll.register(descriptor, select.POLLIN)
        while not self.server.closed and (ready := poll.poll(_SILENCE_SECONDS * 1000)):
            for descriptor, _ in ready:
                source, target = ends[descriptor]
                if not (data := source.recv(_CHUNK_BYTES)):
                    return
                target.sendall(data)

    def _relay(self, relay: Relay, url: SplitResult) -> None:
        import httpx

        if self.command not in ("GET", "HEAD"):
            return self.send_error(405)
        trust = ssl.create_default_context(cafile=self.server.network.certificates)
        headers = {"Accept": self.headers.get("Accept", "*/*"), "Accept-Encoding": "identity"}
        stand_in = f"http://{relay.stand_in}"
        with (
            contextlib.suppress(httpx.HTTPError, httpx.InvalidURL),
            httpx.Client(auth=relay.credentials, verify=trust, timeout=_SILENCE_SECONDS) as client,
            client.stream(self.command, relay.origin + _target(url), headers=headers) as answer,
        ):
            kind = answer.headers.get("Content-Type", "application/octet-stream")
            self.send_response(answer.status_code)
            self.send_header("Content-Type", kind)
            if "Location" in answer.headers:
                self.send_header("Location", answer.headers["Location"].replace(relay.origin, stand_in))
            self.end_headers()
            if "html" in kind or "json" in kind:
                # An index's pages link to its files, which want the password too.
                self.wfile.write(answer.read().replace(relay.origin.encode(), stand_in.encode()))
            else:
                for chunk in answer.iter_bytes():
                    self.wfile.write(chunk)
        return None

    def log_message(self, format: str, *args: Any) -> None:
        """What untrusted code asks for does not belong in the worker's log."""


def _target(url: SplitResult) -> str:
    return (url.path or "/") + (f"?{url.query}" if url.query else "")


def _endpoints(urls: Iterable[str], port: int) -> set[str]:
    """The addresses of those servers that listen on a port."""
    found: set[str] = set()
    for text in urls:
        with contextlib.suppress(OSError, ValueError):
            url = urlsplit(text)
            if url.hostname and (url.port or _PORTS.get(url.scheme)) == port:
                found.update(addresses.resolve(url.hostname))
    return found
