"""Runs first in every Python process under test, as `sitecustomize`: makes imports find the copy."""

from __future__ import annotations

import os
import sys
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import module_from_spec, spec_from_file_location

ORIGINAL = os.environ["MUTWEB_ORIGINAL"]
COPY = os.environ["MUTWEB_COPY"]
STANDARD_LIBRARY = os.path.dirname(os.__file__)
STAGE = os.path.dirname(os.path.dirname(__file__))


def inside(path: str, folder: str) -> bool:
    return path == folder or path.startswith(folder + os.sep)


def in_copy(path: str) -> str | None:
    """The copy's counterpart of a path in the user's work tree."""
    real = os.path.realpath(path)
    if not inside(real, ORIGINAL) or inside(real, COPY):
        return None
    counterpart = COPY + real[len(ORIGINAL) :]
    return counterpart if os.path.exists(counterpart) else None


class Redirect:
    """An editable install points at the work tree, through a path entry, a finder or symbolic links."""

    def find_spec(self, name: str, path: list[str] | None = None, target: None = None) -> ModuleSpec | None:
        for finder in sys.meta_path[sys.meta_path.index(self) + 1 :]:  # type: ignore[arg-type]
            spec = finder.find_spec(name, path, target) if hasattr(finder, "find_spec") else None
            if spec:
                location = in_copy(spec.origin) if spec.has_location and spec.origin else None
                return spec_from_file_location(name, location) if location else spec
        return None


def install() -> None:
    sys.path[:] = [in_copy(entry) or entry for entry in sys.path]
    # After the standard library, as an install would be, but ahead of any installed copy.
    installed = [index for index, entry in enumerate(sys.path) if entry.endswith("-packages")]
    position = min(installed, default=len(sys.path))
    sys.path[position:position] = os.environ["MUTWEB_IMPORT_ROOTS"].split(os.pathsep)
    sys.meta_path.insert(0, Redirect())  # type: ignore[arg-type]
    _run_shadowed_sitecustomize()
    if "MUTWEB_TRACE" in os.environ:
        from mutweb_runner import tracer

        tracer.start()


def _run_shadowed_sitecustomize() -> None:
    spec = PathFinder.find_spec("sitecustomize", [entry for entry in sys.path if entry != STAGE])
    if spec and spec.loader:
        spec.loader.exec_module(module_from_spec(spec))
