"""Tells the calls that read a clock, and which of those a test can stop."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from traceback import walk_stack
from types import FrameType, ModuleType
from typing import Any

from mutweb_runner.inputs.naming import path_of

_TIMERS = ("time", "monotonic", "perf_counter", "process_time", "thread_time", "clock_gettime")
_CLOCKS = {*_TIMERS, *(f"{name}_ns" for name in _TIMERS), "now", "utcnow", "today"}
#: With fewer arguments than this, these read the clock.
_CLOCKS_BY_DEFAULT = {"gmtime": 1, "localtime": 1, "ctime": 1, "asctime": 1, "strftime": 2}
_STOPPABLE = re.compile("(time|monotonic|perf_counter)(_ns)?")
_IN_LOCAL_TIME = {"fromtimestamp", "localtime", "ctime", "mktime", "astimezone", "timestamp"}
#: Of all the built-in functions that matter here.
NAMES = {*_CLOCKS, *_CLOCKS_BY_DEFAULT, *_IN_LOCAL_TIME, "stat", "lstat"}
_FILE_TIME = re.compile("st_[acm]time")

#: The project may compare that reading, which differs from machine to machine, with a stopped clock's.
_was_read_on_import = False


def home_of(function: Any) -> str:
    """The name of a built-in function's module or class."""
    owner = getattr(function, "__self__", None)
    return getattr(owner, "__name__", "") if isinstance(owner, (type, ModuleType)) else ""


def is_read_by(function: Any, frame: FrameType) -> bool:
    name, home = function.__name__, home_of(function)
    # In every version of Python, a call's instruction holds its number of arguments.
    needed = _CLOCKS_BY_DEFAULT.get(name, 0) if home == "time" else 0
    return (
        bool(needed and frame.f_code.co_code[frame.f_lasti + 1] < needed)
        or (name in _CLOCKS and home in ("time", "datetime", "date"))
        or (name in ("stat", "lstat") and _reads_a_files_time(frame))
    )


def uses_the_time_zone(function: Any) -> bool:
    return function.__name__ in _IN_LOCAL_TIME


def patchable_name(clock: Any, frame: FrameType) -> str | None:
    if _was_read_on_import or home_of(clock) != "time" or not _STOPPABLE.fullmatch(clock.__name__):
        return None
    imported = [name for name in frame.f_code.co_names if frame.f_globals.get(name) is clock]
    if not imported:
        return f"time.{clock.__name__}"
    return f"{frame.f_globals['__name__']}.{imported[0]}" if path_of(frame.f_code.co_filename) else None


@contextmanager
def watched_on_import() -> Iterator[None]:
    def on_event(frame: FrameType, event: str, function: Any) -> None:
        global _was_read_on_import
        if event == "c_call" and function.__name__ in _CLOCKS and is_read_by(function, frame):
            codes = (each.f_code for each, _ in walk_stack(frame))
            module = next(each for each in codes if each.co_name == "<module>")
            _was_read_on_import |= path_of(module.co_filename) is not None

    sys.setprofile(on_event)
    try:
        yield
    finally:
        sys.setprofile(None)


def _reads_a_files_time(frame: FrameType) -> bool:
    """That is when the project was checked out."""
    codes = (each.f_code for each, _ in islice(walk_stack(frame), 3))
    own = (each for each in codes if path_of(each.co_filename) or "genericpath" in each.co_filename)
    return any(_FILE_TIME.match(name) for each in own for name in each.co_names)
