"""Measures a whole sandbox from outside. The kernel's limits are for one process, or spare root."""

import contextlib
import os
import stat
import time
from collections.abc import Sequence
from pathlib import Path

from mutweb_engine.sandbox import files
from mutweb_engine.sandbox.limits import MB, Limits

_TICKS_A_SECOND = os.sysconf("SC_CLK_TCK")
_PAGE_BYTES = os.sysconf("SC_PAGE_SIZE")
# Walking a large folder is slow, so it gets at most this share of the time.
_WALKING_SHARE = 0.02
_WALK_EVERY_SECONDS = 1


class Meter:
    def __init__(self, pid: int, limits: Limits, folders: Sequence[Path], output: int) -> None:
        self._pid = pid
        self._limits = limits
        self._folders = folders
        self._output = output
        self._next_walk = time.monotonic() + _WALK_EVERY_SECONDS

    def excess(self) -> str:
        """The limit that has been passed, in words, if any has."""
        limits = self._limits
        pids, threads = [self._pid], 0
        for pid in pids:
            for thread in _names(f"/proc/{pid}/task"):
                threads += 1
                pids += map(int, _read(f"/proc/{pid}/task/{thread}/children").split())
            if max(threads, len(pids)) > limits.processes:
                return f"its processes and threads passed {limits.describe('processes')}"
        # The fields of proc_pid_stat(5), from the third.
        stats = {
            pid: fields for pid in pids if (fields := _read(f"/proc/{pid}/stat").rpartition(b")")[2].split())
        }
        if sum(sum(map(int, each[11:15])) for each in stats.values()) > limits.cpu_seconds * _TICKS_A_SECOND:
            return f"its CPU time passed {limits.describe('cpu_seconds')}"
        resident = {pid: int(fields[21]) * _PAGE_BYTES for pid, fields in stats.items()}
        memory = limits.memory_mb * MB
        if sum(resident.values()) > memory and sum(_share(*each) for each in resident.items()) > memory:
            return f"its memory passed {limits.describe('memory_mb')}"
        return self.stored_excess(pids, walk=time.monotonic() > self._next_walk)

    def stored_excess(self, pids: Sequence[int] = (), walk: bool = True) -> str:
        if os.fstat(self._output).st_size > self._limits.output_mb * MB:
            return f"its output passed {self._limits.describe('output_mb')}"
        if walk:
            started = time.thread_time()
            used = sum(map(files.size, self._folders)) + _nameless_bytes(pids)
            pause = max((time.thread_time() - started) / _WALKING_SHARE, _WALK_EVERY_SECONDS)
            self._next_walk = time.monotonic() + pause
            if used >= self._limits.disk_mb * MB:
                return f"its files passed {self._limits.describe('disk_mb')}"
        return ""


def _share(pid: int, resident: int) -> int:
    """Counts a page that forks share only once among them. Slow, so it is asked only when it matters."""
    after = _read(f"/proc/{pid}/smaps_rollup").partition(b"\nPss:")[2]
    return int(after.split()[0]) * 1024 if after else resident


def _nameless_bytes(pids: Sequence[int]) -> int:
    """Files that were deleted and are still open."""
    sizes = {}
    for pid in pids:
        for descriptor in _names(f"/proc/{pid}/fd"):
            with contextlib.suppress(OSError):
                found = os.stat(f"/proc/{pid}/fd/{descriptor}")
                if stat.S_ISREG(found.st_mode) and not found.st_nlink:
                    sizes[found.st_dev, found.st_ino] = found.st_blocks * 512
    return sum(sizes.values())


def _names(folder: str) -> list[str]:
    with contextlib.suppress(OSError):
        return os.listdir(folder)
    return []


def _read(path: str) -> bytes:
    with contextlib.suppress(OSError), open(path, "rb", buffering=0) as file:
        return file.read()
    return b""
