"""Which folders an input may list, and a check that no test depends on the order of their entries."""

from __future__ import annotations

import glob
import os
import pathlib
from types import FrameType
from typing import Any

from mutweb_runner.inputs import scratch
from mutweb_runner.startup import COPY, inside

_listdir, _scandir = os.listdir, os.scandir


def is_steady(folder: object, caller: FrameType) -> bool:
    """It holds the same wherever the project is checked out. Beside code, caches come and go."""
    if "importlib" in caller.f_code.co_filename or caller.f_globals is globals():
        return True
    if not isinstance(folder, (str, os.PathLike)):
        return False
    path = os.path.realpath(folder)
    if scratch.holds(path):
        return True
    if path == COPY or not inside(path, COPY) or "/." in path[len(COPY) :]:
        return False
    if caller.f_globals.get("__name__") == "pkgutil" or not os.path.isdir(path):
        return True
    return not any(name.endswith((".py", ".pyc")) for name in _listdir(path))


class _Entries:
    """Stands for what `os.scandir` gives."""

    def __init__(self, path: Any = ".") -> None:
        with _scandir(path) as entries:
            self._entries = iter(sorted(entries, key=lambda each: hash(each.name)))

    def __iter__(self) -> _Entries:
        return self

    def __next__(self) -> Any:
        return next(self._entries)

    def __enter__(self) -> _Entries:
        return self

    def close(self, *_: Any) -> None:
        pass

    __exit__ = close


def _names(path: Any = ".") -> list[Any]:
    return sorted(_listdir(path), key=hash)


def order_as_sets_do() -> None:
    """Each file system has its own order. With this, the checks under other hash seeds try others."""
    # Some versions of `pathlib` and `glob` keep these functions in their classes.
    library = [each for module in (pathlib, glob) for each in vars(module).values() if isinstance(each, type)]
    for name, real, stand_in in (("listdir", _listdir, _names), ("scandir", _scandir, _Entries)):
        setattr(os, name, stand_in)
        for holder in (each for each in library if getattr(each, name, None) is real):
            setattr(holder, name, staticmethod(stand_in))
        os.supports_fd.add(stand_in)
