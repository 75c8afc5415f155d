"""Finds the project's own code, and the shortest public way to import a thing."""

from __future__ import annotations

import builtins
import os
import sys
from collections.abc import Collection, Iterator
from functools import cache
from types import ModuleType
from typing import Any

from mutweb_contract.probe_messages import SCRIPT_MODULE
from mutweb_runner.startup import COPY, inside


class Unwritable(Exception):
    """No short source gives this value."""


@cache
def path_of(filename: str) -> str | None:
    """From the copy's root, for a file in it."""
    real = filename if filename.startswith("<") else os.path.realpath(filename)
    return real[len(COPY) + 1 :] if inside(real, COPY) else None


def path_of_module(name: str | None) -> str | None:
    return path_of(getattr(sys.modules.get(name or ""), "__file__", None) or "<none>")


def is_own(kind: type) -> bool:
    """The project or a script defines it."""
    module = kind.__module__
    return module != "builtins" and (module == SCRIPT_MODULE or path_of_module(module) is not None)


def is_private(dotted: str) -> bool:
    return any(part.startswith("_") and not part.endswith("__") for part in dotted.split("."))


def _obscurity(module: str) -> tuple[bool, int]:
    return is_private(module), len(module)


class Names:
    def __init__(self, test_files: Collection[str]) -> None:
        self._test_files = set(test_files)
        self._homes: dict[int, tuple[str, str]] = {}
        # The worst come first, to be overwritten.
        for name, module in sorted(self.modules(), key=lambda each: _obscurity(each[0]))[::-1]:
            for key, value in sorted(vars(module).items(), key=lambda each: not is_private(each[0])):
                if not key.startswith("__") and self._is_made_here(value):
                    self._homes[id(value)] = name, key
        #: Names that a script's variable must not hide.
        self.taken = {name for _, name in self._homes.values()} | {*dir(builtins), "dt", "np", "re", "torch"}

    def is_source(self, path: str | None) -> bool:
        """Whether it is the project's, and neither a test nor a test's helper."""
        if path is None or path in self._test_files:
            return False
        return not {"tests", "test", "conftest.py"} & set(path.split("/"))

    def modules(self) -> Iterator[tuple[str, ModuleType]]:
        return (each for each in list(sys.modules.items()) if self.is_source(path_of_module(each[0])))

    def home(self, value: Any) -> tuple[str, str] | None:
        """The module and the name."""
        if id(value) in self._homes:
            return self._homes[id(value)]
        try:
            module, name = getattr(value, "__module__", None), getattr(value, "__name__", None)
        except Exception:  # A proxy may do anything.
            return None
        if not (isinstance(module, str) and isinstance(name, str)) or path_of_module(module):
            return None
        parts = module.split(".")
        for candidate in [module.lstrip("_"), *(".".join(parts[: end + 1]) for end in range(len(parts)))]:
            if vars(sys.modules.get(candidate, object)).get(name) is value:
                return candidate, name
        return None

    def holder(self, name: str, table: Any) -> str | None:
        """The module that a test imported one of the project's tables from."""
        if type(table) not in (list, tuple, dict, set, frozenset) or not table:
            return None
        found = (each for each, module in self.modules() if vars(module).get(name) is table)
        return min(found, key=_obscurity, default=None)

    def exported(self) -> dict[str, str]:
        """By `module.name`, the shorter or more public module that offers the same thing."""
        return {
            f"{name}.{key}": home[0]
            for name, module in self.modules()
            for key, value in list(vars(module).items())
            if (home := self._homes.get(id(value))) and home[1] == key
        }

    def _is_made_here(self, value: Any) -> bool:
        if type(value) is object:  # A sentinel.
            return True
        try:
            if not callable(value):
                return self.is_source(path_of_module(type(value).__module__))
            # A command of click's stands for the function that it was made from.
            callback = getattr(value, "__dict__", {}).get("callback") or value
            return any(self.is_source(path_of_module(each.__module__)) for each in (value, callback))
        except Exception:  # A proxy may do anything.
            return False
