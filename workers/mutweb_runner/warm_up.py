"""Loads, once, what each fork would otherwise load for itself."""

from __future__ import annotations

import contextlib
import re
import sys
import warnings
from importlib import import_module
from typing import Any

from mutweb_contract.messages import HEAVY_MODULES, WarmUp
from mutweb_runner.startup import COPY, STANDARD_LIBRARY, inside

# These do something when imported.
_NEVER = ("__main__", "antigravity", "this", "readline", "rlcompleter", "idlelib", "turtle", "test")


def observe() -> WarmUp:
    modules = [name for name, module in list(sys.modules.items()) if _is_safe(name, module)]
    cache = getattr(re, "_cache", {})
    return WarmUp(modules, [(key[1], int(key[2])) for key in list(cache) if key[0] is str])


def apply(warm_up: dict[str, Any], heavy: bool) -> None:
    """Without `heavy`, only the parts of a heavy library that is loaded already."""
    with warnings.catch_warnings():
        # What warns stays cold, so that it warns in the test, as it would in a plain run.
        warnings.simplefilter("error")
        for name in warm_up["modules"]:
            if name not in HEAVY_MODULES:
                with contextlib.suppress(Exception):
                    import_module(name)
        for pattern, flags in warm_up["patterns"]:
            with contextlib.suppress(Exception):
                re.compile(pattern, flags)
    for name in HEAVY_MODULES:
        if name in warm_up["modules"] and (heavy or name.partition(".")[0] in sys.modules):
            with contextlib.suppress(Exception):
                import_module(name)


def _is_safe(name: str, module: Any) -> bool:
    file = getattr(module, "__dict__", {}).get("__file__")
    if not isinstance(file, str) or name.partition(".")[0] in _NEVER or inside(file, COPY):
        return False
    return name in HEAVY_MODULES or (inside(file, STANDARD_LIBRARY) and "-packages" not in file)
