"""The arguments of a plainly parametrised test, read from its marks without making pytest's items."""

from __future__ import annotations

import inspect
import math
from itertools import product
from typing import Any

import pytest

from mutweb_runner.direct import only_harmless_plugins

_MAX_CASES = 10_000


def plain_cases(deferred: Any) -> list[dict[str, Any]] | None:
    """None unless parameters are all that pytest would give the function, and all that it would heed."""
    function, module = deferred.defined, deferred.parent
    if not inspect.isfunction(function) or hasattr(module.obj, "pytest_generate_tests"):
        return None
    if not only_harmless_plugins(deferred.config, ["pytest_generate_tests", "pytest_pycollect_makeitem"]):
        return None
    # This leans on how recent versions list fixtures.
    if getattr(pytest, "version_tuple", ())[:2] < (8, 1):
        return None
    # A package can have set-up functions of its own.
    packages = [node for node in module.listchain() if isinstance(node, pytest.Package)]
    if any((node.path / "__init__.py").stat().st_size for node in packages):
        return None
    autouse = deferred.session._fixturemanager._getautousenames
    if any(module.iter_markers()) or deferred.config.getini("usefixtures") or any(autouse(module)):
        return None
    axes = [_axis(mark) for mark in getattr(function, "pytestmark", [])]
    if not axes or not all(axes) or math.prod(map(len, axes)) > _MAX_CASES:
        return None
    cases = [{name: value for part in parts for name, value in part.items()} for parts in product(*axes)]
    code = function.__code__
    is_plain = not code.co_flags & (inspect.CO_COROUTINE | inspect.CO_VARARGS | inspect.CO_VARKEYWORDS)
    return cases if is_plain and cases[0].keys() == set(code.co_varnames[: code.co_argcount]) else None


def _axis(mark: Any) -> list[dict[str, Any]]:
    """Empty for anything but names and a sequence of bare values."""
    if mark.name != "parametrize" or mark.kwargs or len(mark.args) != 2:
        return []
    given, rows = mark.args
    if type(rows) not in (list, tuple, set, frozenset):
        return []
    names = [name.strip() for name in given.split(",")] if isinstance(given, str) else list(given)
    if any(type(row).__name__ == "ParameterSet" for row in rows) or "" in names:
        return []
    if isinstance(given, str) and len(names) == 1:
        return [{names[0]: row} for row in rows]
    if not all(type(row) in (list, tuple) and len(row) == len(names) for row in rows):
        return []
    return [dict(zip(names, row)) for row in rows]
