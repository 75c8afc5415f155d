"""Which folders an input may list, and other orders of their entries: each file system has its own."""

from __future__ import annotations

import glob
import os
import pathlib
import sys
from collections.abc import Callable
from functools import partial
from types import FrameType
from typing import Any

from mutweb_runner.inputs import scratch
from mutweb_runner.inputs.naming import path_of

#: Gives names in another order.
Order = Callable[[list[Any]], list[Any]]

_listdir, _scandir = os.listdir, os.scandir
#: Those that are the same in every checkout, each with whether it holds code.
steady_folders: dict[str, bool] = {}


def is_steady(folder: object, caller: FrameType) -> bool:
    while caller.f_back and caller.f_globals is globals():
        caller = caller.f_back
    if "importlib" in caller.f_code.co_filename or scratch.holds(folder):
        return True
    path = path_of(os.path.abspath(folder)) if isinstance(folder, (str, pathlib.Path)) else None
    return path in steady_folders and (not steady_folders[path] or _is_for_an_import(caller))


def _is_for_an_import(caller: FrameType) -> bool:
    """Such code has no use for the order, and passes over the caches that come and go beside modules."""
    return "importlib" in caller.f_code.co_filename or caller.f_globals.get("__name__") == "pkgutil"


class Turning:
    """An order in which each entry comes first at one turn, and last at another."""

    def __init__(self) -> None:
        self.turn = self.most_entries = 0

    def __call__(self, names: list[Any]) -> list[Any]:
        if not _is_for_an_import(sys._getframe(2)):
            self.most_entries = max(self.most_entries, len(names))
        names, at = sorted(names), self.turn % (len(names) or 1)
        return names[at:] + names[:at]


class _Entries:
    """Stands for what `os.scandir` gives."""

    def __init__(self, order: Order, path: Any = ".") -> None:
        with _scandir(path) as entries:
            named = {each.name: each for each in entries}
        self._entries = (named[name] for name in order(list(named)))

    def __iter__(self) -> _Entries:
        return self

    def __next__(self) -> Any:
        return next(self._entries)

    def __enter__(self) -> _Entries:
        return self

    def close(self, *_: Any) -> None:
        pass

    __exit__ = close


def _names(order: Order, path: Any = ".") -> list[Any]:
    return order(_listdir(path))


def use(order: Order) -> None:
    """For the rest of this process."""
    # Some versions of `pathlib` and `glob` keep these functions in their classes.
    library = [each for module in (pathlib, glob) for each in vars(module).values() if isinstance(each, type)]
    for name, real, function in (("listdir", _listdir, _names), ("scandir", _scandir, _Entries)):
        setattr(os, name, stand_in := partial(function, order))
        os.supports_fd.add(stand_in)
        for holder in (each for each in library if getattr(each, name, None) is real):
            setattr(holder, name, staticmethod(stand_in))
