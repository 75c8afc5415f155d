"""Gives each job of the `gpu` queue a GPU of its own."""

import fcntl
import os
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import quote

from mutweb_engine.request import OnProgress, Progress
from mutweb_worker import heartbeat

_ASK_AGAIN_SECONDS = 0.2


def visible() -> list[str]:
    if (listed := os.environ.get("CUDA_VISIBLE_DEVICES")) is None:
        return [str(index) for index in range(len(heartbeat.gpus()))]
    return [name for name in map(str.strip, listed.split(",")) if name and not name.startswith("-")]


@contextmanager
def claimed(devices: Sequence[str], folder: Path, on_progress: OnProgress) -> Iterator[dict[str, str]]:
    """Yields the variables that show it to the job. The locks are files, so they hold between workers too."""
    while devices:
        folder.mkdir(parents=True, exist_ok=True)
        for device in devices:
            with (folder / f"gpu-{quote(device, safe='')}.lock").open("a") as lock:
                try:
                    fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                except BlockingIOError:
                    continue
                yield {"CUDA_VISIBLE_DEVICES": device}
                return
        on_progress(Progress("Waiting for a free GPU"))
        time.sleep(_ASK_AGAIN_SECONDS)
    yield {}
