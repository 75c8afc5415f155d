"""Tells errors that come from what this machine lacks. A test that expects one would fail on another."""

from __future__ import annotations

import re
from collections.abc import Iterator
from traceback import walk_tb
from typing import Any

from mutweb_contract.probe_messages import Trouble

_MOST_CAUSES = 10
_GPU = re.compile(r"torch\.cuda|CUDA|NVIDIA|accelerator")
_ASKS_TO_INSTALL = re.compile(r"(?i)\b((not|n't|be) installed|(pip3?|conda|please|must|need to) install)\b")
_TAKES_AWAY = re.compile(r"\b(monkey)?patch[.(].*\b(None|False|ImportError|ModuleNotFoundError)\b")


def lack_behind(error: BaseException, script: str, has_torch: bool) -> Trouble | None:
    causes = list(_with_causes(error))
    if has_torch and any(_mentions(_GPU, *_modules_of(each), *each.args) for each in causes):
        return "gpu"
    is_missed = any(
        isinstance(each, ImportError) or _mentions(_ASKS_TO_INSTALL, *each.args) for each in causes
    )
    # An input that takes a package away does so on every machine.
    return "package" if is_missed and not _TAKES_AWAY.search(script) else None


def _with_causes(error: BaseException | None) -> Iterator[BaseException]:
    for _ in range(_MOST_CAUSES):
        if error is None:
            return
        yield error
        error = error.__cause__ or error.__context__


def _modules_of(error: BaseException) -> Iterator[Any]:
    return (frame.f_globals.get("__name__") for frame, _ in walk_tb(error.__traceback__))


def _mentions(pattern: re.Pattern[str], *values: object) -> bool:
    return any(isinstance(each, str) and pattern.search(each) for each in values)
