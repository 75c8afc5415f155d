"""The processes below this one, as Linux's /proc shows them."""

from __future__ import annotations

import contextlib
import ctypes
import os
import signal
from dataclasses import dataclass

_PR_SET_PDEATHSIG = 1
_PR_SET_CHILD_SUBREAPER = 36
_FUTEX_PRIVATE = 128
_GPU_DEVICES = ("/dev/nvidia", "/dev/kfd", "/dev/dxg")
_CAUGHT_SIGNALS = 31
_WAKING_SIGNALS = 1 << (signal.SIGALRM - 1) | 1 << (signal.SIGIO - 1)
_TICK_SECONDS = 1 / os.sysconf("SC_CLK_TCK")
_PAGE_BYTES = os.sysconf("SC_PAGE_SIZE")
_prctl = ctypes.CDLL(None).prctl


@dataclass
class Usage:
    cpu_seconds: float = 0.0
    #: Of the largest process: a sum would count the pages that forks share many times.
    memory: int = 0
    processes: int = 0
    #: Some thread is running, or waiting for a core or a disk.
    busy: bool = False
    #: Some thread is in a sleep that will end by itself.
    napping: bool = False


def adopt_orphans() -> None:
    """Keeps a daemonised grandchild below us, where it can be found and stopped."""
    _prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def die_with_parent() -> None:
    _prctl(_PR_SET_PDEATHSIG, int(signal.SIGKILL), 0, 0, 0)


def thread_ids(pid: int) -> list[str]:
    try:
        return os.listdir(f"/proc/{pid}/task")
    except OSError:
        return []


def descendants(pid: int) -> list[int]:
    found = [pid]
    for parent in found:
        for thread in thread_ids(parent):
            found += map(int, _read(f"/proc/{parent}/task/{thread}/children").split())
    return found[1:]


def usage() -> Usage:
    total = Usage()
    for pid in descendants(os.getpid()):
        if fields := _stat(f"/proc/{pid}"):
            total.processes += 1
            total.cpu_seconds += sum(map(int, fields[11:15])) * _TICK_SECONDS
            total.memory = max(total.memory, int(fields[21]) * _PAGE_BYTES)
        for thread in thread_ids(pid):
            task = f"/proc/{pid}/task/{thread}"
            total.busy = total.busy or _stat(task)[:1] in ([b"R"], [b"D"])
            total.napping = total.napping or b"nanosleep" in _read(f"{task}/wchan")
    return total


def endless_waits(pid: int) -> list[bytes] | None:
    """How often each thread has run, if all wait with no timeout for locks that only they can release."""
    fields = _stat(f"/proc/{pid}")
    if not fields or int(fields[_CAUGHT_SIGNALS]) & _WAKING_SIGNALS:
        return None
    runs = []
    for thread in thread_ids(pid):
        task = f"/proc/{pid}/task/{thread}"
        # The call's number, then the arguments of futex(2).
        call = _read(f"{task}/syscall").split()
        if b"futex" not in _read(f"{task}/wchan") or len(call) < 5:
            return None
        if not int(call[2], 16) & _FUTEX_PRIVATE or int(call[4], 16):
            return None
        runs += [line for line in _read(f"{task}/status").splitlines() if b"ctxt_switches" in line]
    return runs


def any_has_a_gpu_open() -> bool:
    for pid in descendants(os.getpid()):
        with contextlib.suppress(OSError):
            for descriptor in os.listdir(f"/proc/{pid}/fd"):
                with contextlib.suppress(OSError):
                    if os.readlink(f"/proc/{pid}/fd/{descriptor}").startswith(_GPU_DEVICES):
                        return True
    return False


def kill_descendants() -> None:
    while victims := descendants(os.getpid()):
        for pid in victims:
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        with contextlib.suppress(ChildProcessError):
            os.wait()


def _stat(folder: str) -> list[bytes]:
    """The fields of proc_pid_stat(5) from the third, the state, onward."""
    return _read(f"{folder}/stat").rpartition(b")")[2].split()


def _read(path: str) -> bytes:
    try:
        with open(path, "rb", buffering=0) as file:
            return file.read()
    except OSError:  # The process ended meanwhile.
        return b""
