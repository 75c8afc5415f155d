"""Finds the project's own code, and the shortest public way to import a thing."""

from __future__ import annotations

import builtins
import os
import sys
from collections.abc import Collection, Iterator
from functools import cache
from itertools import accumulate
from types import FunctionType, ModuleType
from typing import Any

from mutweb_contract.probe_messages import SCRIPT_MODULE
from mutweb_runner.inputs.in_django.parts import is_a_model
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


def _only_uses(module: ModuleType, name: str, value: Any) -> bool:
    """As `admin.py` does a model: it neither defines it nor passes it on."""
    names = vars(module)
    if "__path__" in names or (type(listed := names.get("__all__")) in (list, tuple) and name in listed):  # type: ignore[operator]
        return False
    is_defined = type(value) is FunctionType or issubclass(type(value), type)
    return is_defined and value.__module__ != module.__name__


class Names:
    def __init__(self, test_files: Collection[str]) -> None:
        self._test_files = set(test_files)
        self._homes: dict[int, tuple[str, str]] = {}
        places = [
            (
                (is_private(name), _only_uses(module, key, value), len(name), is_private(key)),
                id(value),
                name,
                key,
            )
            for name, module in self.modules()
            for key, value in list(vars(module).items())[::-1]
            if not key.startswith("__") and self._is_made_here(value)
        ]
        for _, identity, name, key in sorted(places, key=lambda each: each[0]):
            self._homes.setdefault(identity, (name, key))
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
        if not (isinstance(module, str) and isinstance(name, str)):
            return None
        if path_of_module(module):
            # A copy of a test's model would have no table.
            is_offered = is_a_model(value) and vars(sys.modules[module]).get(name) is value
            return (module, name) if is_offered else None
        packages = accumulate(module.split("."), lambda package, name: f"{package}.{name}")
        for candidate in sorted([module.lstrip("_"), *packages], key=_obscurity):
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
