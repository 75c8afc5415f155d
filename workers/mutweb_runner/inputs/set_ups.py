"""Finds the project's functions that run before a test although it does not name them."""

from __future__ import annotations

import ast
import inspect
import re
from collections.abc import Collection, Iterator
from typing import Any

from mutweb_runner.inputs.in_django.parts import is_set_up
from mutweb_runner.inputs.naming import path_of_module

_OF_A_MODULE = ("setUpModule", "setup_module", "setup_function")
_OF_A_CLASS = ("setUpClass", "setup_class", "setUpTestData", "setUp", "asyncSetUp", "setup_method")
_PATCHES = re.compile(r"patch\b|\benviron\b")
_ENDS_IN_DJANGO = re.compile(r"\.objects\.|^\w+Factory\b|^baker\.|\.save\(\)$|_settings\(.*\.enable\(\)$")


def own_set_ups(item: Any) -> list[Any]:
    names = ("setUpTestData", "setUp", "setup_method")
    return [each for name in names if is_ours(each := getattr(item.instance, name, None))]


def hidden_set_ups(item: Any) -> list[Any]:
    """Its own too, in the order in which they ran."""
    found = [each for name in _OF_A_MODULE if is_ours(each := getattr(item.module, name, None))]
    return found + [each for name in _OF_A_CLASS for each in reversed([*_chain(item.cls, name)])]


def unnamed_fixtures(item: Any) -> list[str]:
    """From `autouse` and `usefixtures`."""
    return [name for name in item._fixtureinfo.initialnames if name not in item._fixtureinfo.argnames]


def does_more_than_give(fixture: Any, value: object) -> bool:
    """Then its value cannot stand for it."""
    return is_ours(fixture) and (value is None or bool(_PATCHES.search(inspect.getsource(fixture))))


def calls_its_base(statement: ast.stmt, method: str) -> bool:
    """`hidden_set_ups` finds what that would run."""
    call = rf"(await )?(super\(.*\)\.{method}\(\w*\)|[\w.]+\.{method}\((self|cls)\b.*\))"
    return method in _OF_A_CLASS and bool(re.fullmatch(call, ast.unparse(statement)))


def is_a_command(statement: ast.stmt, shared: Collection[str]) -> bool:
    """A call such as `configure(...)`, of one of the `shared` names. Unlike a patch, it does not end."""
    text = ast.unparse(statement)
    ends = _PATCHES.search(text) or (is_set_up() and _ENDS_IN_DJANGO.search(text))
    return isinstance(statement, ast.Expr) and re.split(r"\W", text)[0] in shared and not ends


def is_ours(function: object) -> bool:
    return bool(path_of_module(getattr(function, "__module__", None)))


def _chain(owner: type | None, name: str) -> Iterator[Any]:
    """A method, and each that it overrides and calls."""
    for base in getattr(owner, "__mro__", ()):
        if name in vars(base):
            if not is_ours(method := getattr(base, name)):
                return
            yield method
            if f".{name}(" not in inspect.getsource(method):
                return
