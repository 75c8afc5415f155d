"""A started command, and the way to end all that it started."""

import contextlib
import os
import signal
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import IO, NamedTuple


class Launch(NamedTuple):
    command: list[str]
    folder: Path
    environment: Mapping[str, str]
    output: IO[bytes]
    errors: IO[bytes]
    descriptors: Sequence[int] = ()


class Process:
    """Runs with the rights of its caller."""

    def __init__(self, popen: subprocess.Popen[bytes]) -> None:
        self._popen = popen
        #: The limit that it was stopped for, in words.
        self.excess = ""
        #: Private hosts that it asked the proxy for.
        self.refused: list[str] = []
        self._killed = False

    def wait(self, seconds: float) -> int | None:
        """Its exit status, or None if it still runs."""
        with contextlib.suppress(subprocess.TimeoutExpired):
            return self._popen.wait(seconds)
        return None

    def kill(self) -> None:
        """Its children may outlive it. Only once, since an empty group's number can be given to another."""
        if not self._killed:
            self._killed = True
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(self._popen.pid, signal.SIGKILL)
            self._popen.wait()


def start_unconfined(launch: Launch) -> Process:
    return Process(
        subprocess.Popen(
            launch.command,
            cwd=launch.folder,
            env=launch.environment,
            stdin=subprocess.DEVNULL,
            stdout=launch.output,
            stderr=launch.errors,
            pass_fds=launch.descriptors,
            # With no terminal nothing can prompt, and one signal reaches all its children.
            start_new_session=True,
        )
    )


def tail(output: IO[bytes], max_bytes: int) -> str:
    """The end of what a process wrote. By descriptor, since the process may have replaced the file."""
    size = os.fstat(output.fileno()).st_size
    return os.pread(output.fileno(), max_bytes, max(size - max_bytes, 0)).decode(errors="replace").strip()
