"""Finds the source that built a value when its test module was imported."""

from __future__ import annotations

import ast
import inspect
import re
import textwrap
from collections.abc import Iterator, Mapping
from functools import cache
from importlib.util import resolve_name
from typing import Any, Union

from mutweb_runner.inputs.naming import Unwritable

Function = Union[ast.FunctionDef, ast.AsyncFunctionDef]


def assignment_of(name: str, scope: Mapping[str, Any], owner: type | None) -> ast.stmt:
    """In the test's module if `scope` has the name, and else in its class or a base of that."""
    body = _module(scope.get("__file__", "")).body
    if name not in scope:
        family = [each.__name__ for each in getattr(owner, "__mro__", ())]
        classes = [each for each in body if isinstance(each, ast.ClassDef) and each.name in family]
        body = [statement for each in classes for statement in each.body]
    for statement in reversed(body):
        if isinstance(statement, (ast.Assign, ast.AnnAssign)) and statement.value:
            targets = statement.targets if isinstance(statement, ast.Assign) else [statement.target]
            if name in map(ast.unparse, targets):
                return _assignment(name, statement.value)
    raise Unwritable


def import_of(name: str, scope: Mapping[str, Any]) -> str | None:
    """The statement by which the test's module gets it, less any other names."""
    for statement in _module(scope["__file__"]).body if "__file__" in scope else ():
        for alias in statement.names if isinstance(statement, ast.ImportFrom) else ():
            if (alias.asname or alias.name) == name:
                relative = "." * statement.level + (statement.module or "")  # type: ignore[attr-defined]
                return f"from {resolve_name(relative, scope['__package__'])} import {ast.unparse(alias)}"
    return None


def definition_of(value: Any) -> ast.stmt:
    try:
        return ast.parse(textwrap.dedent(inspect.getsource(value))).body[0]
    except SyntaxError:  # A string that starts at the margin defeats `dedent`.
        indented = ast.parse(f"if 1:\n{inspect.getsource(value)}").body[0]
        assert isinstance(indented, ast.If)
        return indented.body[0]


def definitions_of(name: str, scope: Mapping[str, Any]) -> list[ast.stmt]:
    """More than one where a decorator gathers them, as it does overloads."""
    return [
        _copy(each) for each in _module(scope.get("__file__", "")).body if getattr(each, "name", "") == name
    ]


def additions_to(name: str, scope: Mapping[str, Any]) -> list[ast.stmt]:
    """What the test's module goes on to do to an object, such as to register a function with it."""
    found = []
    for statement in _module(scope.get("__file__", "")).body:
        users = [*getattr(statement, "decorator_list", ()), *getattr(statement, "targets", ())]
        users += [statement.value] if isinstance(statement, ast.Expr) else []
        is_a_test = str(getattr(statement, "name", "")).lower().startswith("test")
        if (
            not is_a_test
            and getattr(statement, "name", "") != name
            and any(re.match(rf"{name}[.\[(]", ast.unparse(each)) for each in users)
        ):
            found.append(_copy(statement))
    return found


def parameter_of(name: str, item: Any, definition: Function) -> ast.stmt:
    """From the row of `parametrize` that this case has."""
    value = item.funcargs[name]
    for names, rows, written in _tables(item, definition):
        if name in names and len(rows) == len(written):
            at = names.index(name)
            for row, source in zip(rows, written):
                cells: Any = getattr(source, "elts", ())
                if type(row).__name__ == "ParameterSet":
                    row, cells = row.values, getattr(source, "args", ())
                elif len(names) == 1:
                    row, cells = [row], [source]
                if row[at] is value and len(cells) == len(names):
                    return _assignment(name, cells[at])
    raise Unwritable


def _tables(item: Any, definition: Function) -> Iterator[tuple[list[str], Any, list[ast.expr]]]:
    """The names, the rows and the rows' source."""
    marks = [mark for mark in item.own_markers if mark.name == "parametrize"]
    calls = [each for each in definition.decorator_list if "parametrize" in ast.unparse(each).split("(")[0]]
    # The lowest decorator is applied first.
    for mark, call in zip(marks, reversed(calls)):
        if isinstance(call, ast.Call) and len(call.args) > 1 and isinstance(mark.args[1], (list, tuple)):
            names, table = mark.args[0], call.args[1]
            if isinstance(table, ast.Name):
                scope = inspect.unwrap(item.function).__globals__
                table = assignment_of(table.id, scope, item.cls).value  # type: ignore[attr-defined]
            listed = names.replace(",", " ").split() if isinstance(names, str) else list(names)
            yield listed, mark.args[1], getattr(table, "elts", [])


def _copy(statement: ast.stmt) -> ast.stmt:
    return ast.parse(ast.unparse(statement)).body[0]


def _assignment(name: str, value: ast.expr) -> ast.stmt:
    return ast.parse(f"{name} = {ast.unparse(value)}").body[0]


@cache
def _module(filename: str) -> ast.Module:
    with open(filename, "rb") as file:
        return ast.parse(file.read())
