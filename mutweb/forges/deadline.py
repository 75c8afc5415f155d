"""A limit on a request's whole time. httpx limits each read, which an answer that drips never exceeds."""

import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any


class Deadline:
    """For one client that makes one request at a time. Give httpx `trace` as the extension of that name."""

    def __init__(self) -> None:
        self._socket: socket.socket | None = None
        self._lock = threading.RLock()
        self._has_passed = False

    @contextmanager
    def within(self, seconds: float) -> Iterator[None]:
        """Past them, the connection is cut and TimeoutError is raised."""
        self._has_passed = False
        timer = threading.Timer(seconds, self._cut)
        timer.start()
        try:
            yield
        finally:
            timer.cancel()
            timer.join()
            # Even with no error, since a cut can look like the end of a body.
            if self._has_passed:
                raise TimeoutError

    def trace(self, event: str, info: dict[str, Any]) -> None:
        if event.endswith(".connect_tcp.complete"):
            with self._lock:
                self.close()
                # A copy, since TLS takes the original over.
                self._socket = info["return_value"].get_extra_info("socket").dup()
                if self._has_passed:
                    self._cut()

    def close(self) -> None:
        if self._socket:
            self._socket.close()

    def _cut(self) -> None:
        with self._lock, suppress(OSError):
            self._has_passed = True
            if self._socket:
                self._socket.shutdown(socket.SHUT_RDWR)
