"""A full disk makes sound tests fail, so a worker that is short of room takes no job and trusts no result."""

import shutil
import tempfile
from pathlib import Path

from mutweb_engine.environments.cache import Cache
from mutweb_engine.errors import CouldNotMeasure
from mutweb_engine.sandbox.limits import MB
from mutweb_worker import confinement

TO_START_MB, TO_GO_ON_MB = 100, 20
_MB_TO_FREE = 5000


class DiskFull(CouldNotMeasure):
    def __init__(self, output: str = "") -> None:
        super().__init__(
            "The worker's disk filled up during each attempt.",
            "Ask an administrator for more room in the worker's TMPDIR and cache.",
            output,
        )


def has_room(megabytes: int) -> bool:
    cache = confinement.cache_dir()
    folders = [Path(tempfile.gettempdir()), next(each for each in (cache, *cache.parents) if each.exists())]
    return all(shutil.disk_usage(folder).free >= megabytes * MB for folder in folders)


def make_room() -> None:
    if not has_room(TO_START_MB):
        most = confinement.policy().limits.cache_mb
        Cache(confinement.cache_dir(), "", most, lambda progress: None).free(_MB_TO_FREE)


def can_take_a_job() -> bool:
    make_room()
    return has_room(TO_START_MB)


def require_room() -> None:
    if not has_room(TO_GO_ON_MB):
        raise DiskFull
