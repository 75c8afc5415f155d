"""Tells errors that come from what this machine lacks. A test that expects one would fail on another."""

from __future__ import annotations

import re
import sys
from traceback import walk_tb

from mutweb_contract.probe_messages import Trouble
from mutweb_runner.causes import messages, with_causes

_GPU = re.compile(r"torch\.cuda|CUDA|NVIDIA|accelerator")
_ASKS_TO_INSTALL = re.compile(
    r"(?i)\b((not|n't|be) installed|(pip3?|conda|please|must|need to) install|(uv|poetry) add)\b"
    r"|(\w \w+:|[.;,!])\sinstall\s"
)
_RAISES_INSTEAD = re.compile(r"patch[.(].*\b(ImportError|ModuleNotFoundError)\b")
#: The last part of the name that a patch sets to nothing.
_EMPTIED = re.compile(r"""patch[.(].*?(\w+)['"][,:] (?:new=)?(?:None|False)\b""")
_FLAG = re.compile("^_*(has|have|is)_|_(available|installed)$|^_+")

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
    causes = with_causes(error)
    said = messages(causes)
    modules = (frame.f_globals.get("__name__") for each in causes for frame, _ in walk_tb(each.__traceback__))
    if "torch" in sys.modules and _GPU.search(" ".join([said, *map(str, modules)])):
        return "gpu"
    # A handler's fallback counts too: nothing tells it from a helper that reports the lack.
    is_missed = any(isinstance(each, ImportError) for each in causes) or _ASKS_TO_INSTALL.search(said)
    return "package" if is_missed and not _is_taken_away(said) else None


def _is_taken_away(said: str) -> bool:
    """By the input's own patch, and so on every machine."""
    emptied = {_FLAG.sub("", name.lower()) for name in _EMPTIED.findall(_script)}
    return bool(_RAISES_INSTEAD.search(_script) or emptied.intersection(re.findall(r"\w+", said.lower())))
