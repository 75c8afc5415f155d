"""One runner process. It executes untrusted code, so all that it sends is bounded and validated."""

import contextlib
import os
import signal
import socket
import subprocess
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from pydantic import TypeAdapter, ValidationError

from mutweb_contract.messages import MAX_MESSAGE_BYTES, MAX_TEXT_CHARACTERS, encode
from mutweb_engine.workspace import Workspace

Answer = TypeVar("Answer")

# How long a runner may take to exit. It runs the project's pytest_unconfigure, which may stop a server.
_GRACE_SECONDS, _HURRIED_GRACE_SECONDS = 30, 1


class RunnerLost(Exception):
    """The runner ended, fell silent or sent nonsense."""


class Runner:
    def __init__(
        self, python: str, mode: str, workspace: Workspace, subfolder: Path, environment: Mapping[str, str]
    ) -> None:
        self.workspace = workspace
        self._log = workspace.scratch / "output.log"
        self._socket, theirs = socket.socketpair()
        self._reader = self._socket.makefile("rb")
        with theirs, self._log.open("ab") as log:
            self._process = subprocess.Popen(
                [python, "-m", "mutweb_runner", mode, str(theirs.fileno())],
                cwd=workspace.copy / subfolder,
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                pass_fds=[theirs.fileno()],
                start_new_session=True,
            )

    def send(self, message: object) -> None:
        try:
            self._socket.sendall(encode(message))
        except OSError as error:
            raise RunnerLost("it ended unexpectedly") from error

    def receive(self, kind: type[Answer], timeout: float | None = None) -> Answer:
        try:
            self._socket.settimeout(timeout)
            line = self._reader.readline(MAX_MESSAGE_BYTES)
        except TimeoutError as error:
            raise RunnerLost(f"it gave no answer in {timeout:g} s") from error
        except OSError as error:
            raise RunnerLost("it ended unexpectedly") from error
        if not line:
            raise RunnerLost("it ended unexpectedly")
        try:
            answer: Answer = _adapter(kind).validate_json(line)  # type: ignore[arg-type]
        except ValidationError as error:
            raise RunnerLost("it sent a malformed message") from error
        return answer

    def output(self) -> str:
        """The end of what it printed, with the copy's paths made relative."""
        with self._log.open("rb") as log:
            log.seek(max(log.seek(0, os.SEEK_END) - MAX_TEXT_CHARACTERS, 0))
            return self.relative(log.read(MAX_TEXT_CHARACTERS).decode(errors="replace")).strip()

    def relative(self, text: str) -> str:
        return text.replace(f"{self.workspace.copy}/", "")

    def hang_up(self) -> None:
        """Safe from any thread. The runner stops its trial and exits; whoever waits for it is woken."""
        with contextlib.suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)

    def close(self, patiently: bool = True) -> None:
        self.hang_up()
        if self._process.returncode is None:
            try:
                self._process.wait(_GRACE_SECONDS if patiently else _HURRIED_GRACE_SECONDS)
            except subprocess.TimeoutExpired:
                os.killpg(self._process.pid, signal.SIGKILL)
                self._process.wait()
        self._reader.close()
        self._socket.close()


@cache
def _adapter(kind: Any) -> TypeAdapter[Any]:
    return TypeAdapter(kind)
