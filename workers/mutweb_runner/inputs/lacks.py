"""Tells errors that come from what this machine lacks. A test that expects one would fail on another."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterator
from traceback import walk_tb
from typing import Any

from mutweb_contract.probe_messages import Trouble
from mutweb_runner.causes import with_causes

_GPU = re.compile(r"torch\.cuda|CUDA|NVIDIA|accelerator")
_ASKS_TO_INSTALL = re.compile(
    r"(?i)\b((not|n't|be) installed|(pip3?|conda|please|must|need to) install|(uv|poetry) add)\b"
    r"|(^|[.:;,!]\s)install\s"
)
_RAISES_INSTEAD = re.compile(r"patch[.(].*\b(ImportError|ModuleNotFoundError)\b")
#: The last part of the name that a patch sets to nothing.
_EMPTIED = re.compile(r"""patch[.(].*?(\w+)['"][,:] (?:new=)?(?:None|False)\b""")
_WORD = re.compile("[a-z]{3,}")

_script = ""
#: What the running input could not do without.
missing: Trouble | None = None


def begin(script: str) -> None:
    global _script, missing
    _script, missing = script, None


def are_behind(error: BaseException, ends_the_input: bool) -> bool:
    global missing
    lack = _lack_behind(error)
    if ends_the_input:
        missing = missing or lack
    return lack is not None


def _lack_behind(error: BaseException) -> Trouble | None:
    causes = list(with_causes(error))
    if "torch" in sys.modules and any(_mentions(_GPU, *_modules_of(each), *each.args) for each in causes):
        return "gpu"
    is_missed = any(
        isinstance(each, ImportError) or _mentions(_ASKS_TO_INSTALL, *each.args) for each in _reported(causes)
    )
    return "package" if is_missed and not _is_taken_away(causes) else None


def _reported(causes: list[BaseException]) -> Iterator[BaseException]:
    """A handler's own `raise` reports what it caught. Code that it calls instead has errors of its own."""
    for error in causes:
        yield error
        frames = [frame for frame, _ in walk_tb(error.__traceback__)]
        caught = getattr(error.__context__, "__traceback__", None)
        if error.__cause__ is None and caught and [caught.tb_frame] != frames[-1:]:
            return


def _is_taken_away(causes: list[BaseException]) -> bool:
    """By the input's own patch, and so on every machine."""
    said = " ".join(text for each in causes for text in each.args if isinstance(text, str))
    emptied = _WORD.findall(" ".join(_EMPTIED.findall(_script)).lower())
    return bool(_RAISES_INSTEAD.search(_script) or set(emptied).intersection(_WORD.findall(said.lower())))


def _modules_of(error: BaseException) -> Iterator[Any]:
    return (frame.f_globals.get("__name__") for frame, _ in walk_tb(error.__traceback__))


def _mentions(pattern: re.Pattern[str], *values: object) -> bool:
    return any(isinstance(each, str) and pattern.search(each) for each in values)
