"""Runs a command for at most a while, and watches the memory of all its processes."""

import contextlib
import os
import signal
import subprocess
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import psutil

_LOOK_EVERY_SECONDS, _GRACE_SECONDS = 1, 15


@dataclass(frozen=True)
class Timing:
    seconds: float
    #: Shared pages count once.
    peak_mb: float
    was_stopped: bool


def variables(python: Path, folder: Path) -> dict[str, str]:
    """As with the environment activated, and the project installed in it as editable."""
    own = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    own |= {"PATH": f"{python.parent}{os.pathsep}{own['PATH']}", "VIRTUAL_ENV": str(python.parents[1])}
    # As mutweb does by itself.
    own["PYTHONHASHSEED"] = "0"
    return own | {"PYTHONPATH": f"{folder / 'src'}{os.pathsep}{folder}", "XDG_CACHE_HOME": f"{folder}-cache"}


def timed(
    command: Sequence[str], folder: Path, environment: Mapping[str, str], most_seconds: float
) -> Timing:
    """Its output goes to `out` and `err` beside the folder."""
    with (folder.parent / "out").open("w") as out, (folder.parent / "err").open("w") as err:
        started, peak = time.perf_counter(), 0.0
        process = subprocess.Popen(
            command, cwd=folder, env=environment, stdout=out, stderr=err, start_new_session=True
        )
        try:
            while process.returncode is None and time.perf_counter() - started < most_seconds:
                peak = max(peak, _memory_mb(process.pid))
                with contextlib.suppress(subprocess.TimeoutExpired):
                    process.wait(_LOOK_EVERY_SECONDS if time.perf_counter() - started > 1 else 0.1)
            return Timing(time.perf_counter() - started, peak, process.returncode is None)
        finally:
            family = _family(process.pid) if process.returncode is None else []
            for sent in (signal.SIGINT, signal.SIGKILL):
                with contextlib.suppress(ProcessLookupError, subprocess.TimeoutExpired):
                    os.killpg(process.pid, sent)
                    process.wait(_GRACE_SECONDS)
            # cosmic-ray's tests have a group of their own, and an endless one would slow every later run.
            for each in family:
                with contextlib.suppress(psutil.Error):
                    each.kill()


def _family(pid: int) -> list[psutil.Process]:
    try:
        root = psutil.Process(pid)
        return [root, *root.children(recursive=True)]
    except psutil.Error:
        return []


def _memory_mb(pid: int) -> float:
    total = 0
    for each in _family(pid):
        with contextlib.suppress(psutil.Error):
            total += each.memory_full_info().pss
    return total / 1e6
