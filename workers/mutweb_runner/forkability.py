"""Whether a fork of this process would behave like the process itself."""

from __future__ import annotations

import contextlib
import fcntl
import os
import stat

from mutweb_runner import processes


class Forkability:
    """Made before any of the project's code runs, and asked afterwards."""

    def __init__(self) -> None:
        self._descriptors = _stateful_descriptors()

    def obstacle(self) -> str | None:
        if len(processes.thread_ids(os.getpid())) > 1:
            # torch after computing on several threads, and CUDA once started, hang in a forked child.
            return "collection leaves threads running"
        if processes.descendants(os.getpid()):
            return "collection leaves processes running"
        if _stateful_descriptors() - self._descriptors:
            return "collection leaves a file or socket open"
        return None


def _stateful_descriptors() -> set[tuple[int, int]]:
    """Forks share a file's position and a socket's stream. pytest's capture files have no name."""
    found = set()
    for descriptor in map(int, os.listdir("/proc/self/fd")):
        with contextlib.suppress(OSError):
            status = os.fstat(descriptor)
            readable = fcntl.fcntl(descriptor, fcntl.F_GETFL) & os.O_ACCMODE != os.O_WRONLY
            named_file = stat.S_ISREG(status.st_mode) and status.st_nlink > 0
            if readable and (named_file or stat.S_ISSOCK(status.st_mode) or stat.S_ISFIFO(status.st_mode)):
                found.add((status.st_dev, status.st_ino))
    return found
