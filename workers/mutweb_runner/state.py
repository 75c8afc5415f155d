"""Notices when a test leaves state behind, through which a mutant could reach tests that never run it."""

from __future__ import annotations

import sys
from collections import Counter
from collections.abc import Iterable
from types import ModuleType
from typing import Any

from mutweb_contract.messages import SHARED
from mutweb_runner.process_state import process_state
from mutweb_runner.region import Region, is_project_module


def project_modules() -> dict[str, ModuleType]:
    return {name: module for name, module in list(sys.modules.items()) if is_project_module(module)}


class StateWatch:
    """The project's modules are shared; what only one test module can reach is a region of its own."""

    def __init__(self, items: Iterable[Any]) -> None:
        roots: dict[str, list[Any]] = {}
        for item in items:
            parameters = getattr(getattr(item, "callspec", None), "params", {})
            roots.setdefault(self.region_of(item), [getattr(item, "module", None)]).extend(
                parameters.values()
            )
        self._modules: dict[str, ModuleType] = {}
        self._module_count = 0
        self._shared = Region((), outside={id(held[0]) for held in roots.values()})
        self._take_in_new_modules()
        self._regions = {name: Region(held, self._shared) for name, held in roots.items()}
        owners = Counter(key for region in self._regions.values() for key in region.mutable)
        if common := [key for key, count in owners.items() if count > 1]:
            held = {key: value for region in self._regions.values() for key, value in region.mutable.items()}
            self._shared.extend(held[key] for key in common)
        self._removed_after_change: set[str] = set()
        self._process = process_state()

    @staticmethod
    def region_of(item: Any) -> str:
        return f"module:{item.nodeid.partition('::')[0]}"

    def add(self, name: str, value: Any) -> None:
        self._regions[name] = Region([value], self._shared)

    def remove(self, name: str) -> None:
        region = self._regions.pop(name, None)
        if region and region.changed():
            self._removed_after_change.add(name)

    def changed(self, names: Iterable[str]) -> list[str]:
        """Those of the named regions, and the shared one, that changed since the last call."""
        changed = [name for name in names if name in self._regions and self._regions[name].changed()]
        changed += self._removed_after_change
        self._removed_after_change.clear()
        before, self._process = self._process, process_state()
        if any([self._shared.changed(), self._take_in_new_modules(), before != self._process]):
            changed.append(SHARED)
        return changed

    def _take_in_new_modules(self) -> bool:
        replaced = any(sys.modules.get(name) is not module for name, module in self._modules.items())
        if len(sys.modules) == self._module_count and not replaced:
            return False
        before, self._modules, self._module_count = self._modules, project_modules(), len(sys.modules)
        # A library that a function has just imported may have been changed in the same breath.
        libraries = [sys.modules[name] for name in self._shared.imported if name in sys.modules]
        unwatched = any(id(library) not in self._shared for library in libraries)
        self._shared.extend([*self._modules.values(), *libraries])
        return unwatched or before != self._modules
