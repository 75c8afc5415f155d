"""Has `monkeypatch` make a test's changes to modules, classes and the environment, so that they end."""

from __future__ import annotations

import ast
import inspect
import os
import re
import sys
from collections.abc import Mapping, MutableMapping
from typing import Any

from mutweb_runner.inputs.in_django.parts import derives

_UNKNOWN = object()
_SETTINGS = "django.conf.LazySettings"


class Undoing(ast.NodeTransformer):
    def __init__(self, imported: Mapping[str, Any]) -> None:
        """`imported` has the values of the names that a script shares with everything else."""
        self._imported = imported
        self.has_patched = False

    def visit_Assign(self, node: ast.Assign) -> Any:
        # The value is worked out once, for the first target.
        values = [node.value, *[node.targets[0]] * len(node.targets)]
        pairs = [each for target, value in zip(node.targets, values) for each in _unpacked(target, value)]
        if not any(self._setting(*pair) for pair in pairs):
            return node
        return self._instead(
            *(self._setting(to, value) or f"{ast.unparse(to)} = {value}" for to, value in pairs)
        )

    def visit_AugAssign(self, node: ast.AugAssign) -> Any:
        setting = self._setting(node.target, ast.unparse(ast.BinOp(node.target, node.op, node.value)))
        return self._instead(setting) if setting else node

    def visit_Delete(self, node: ast.Delete) -> Any:
        removals = [self._removal(each) for each in node.targets]
        return self._instead(*filter(None, removals)) if all(removals) else node

    def visit_Expr(self, node: ast.Expr) -> Any:
        call = node.value
        if not (isinstance(call, ast.Call) and isinstance(call.func, ast.Attribute) and call.args):
            return node
        is_variable = call.func.attr == "pop" and self._value_of(call.func.value) is os.environ
        return self._instead(_unsetting(call.args[0])) if is_variable else node

    def visit_ClassDef(self, node: ast.AST) -> ast.AST:
        return node

    visit_FunctionDef = visit_AsyncFunctionDef = visit_ClassDef

    def _setting(self, target: ast.expr, value: str) -> str | None:
        if isinstance(target, ast.Subscript) and self._value_of(target.value) is os.environ:
            return f"monkeypatch.setenv({ast.unparse(target.slice)}, {value})"
        if isinstance(target, ast.Attribute) and derives(type(self._value_of(target.value)), _SETTINGS):
            return f"override_settings({target.attr}={value}).enable()"
        if not (place := self._place(target)):
            return None
        # The set-up may have made the attribute. Shrinking takes the keyword out where it did not.
        is_attribute = isinstance(target, ast.Attribute)
        return f"monkeypatch.set{place}, {value}{', raising=False' * is_attribute})"

    def _removal(self, target: ast.expr) -> str | None:
        if isinstance(target, ast.Subscript) and self._value_of(target.value) is os.environ:
            return _unsetting(target.slice)
        return f"monkeypatch.del{place})" if (place := self._place(target)) else None

    def _place(self, target: ast.expr) -> str | None:
        """The end of the method's name, and its first two arguments."""
        if not isinstance(target, (ast.Attribute, ast.Subscript)):
            return None
        holder, source = self._value_of(target.value), ast.unparse(target.value)
        if isinstance(target, ast.Subscript):
            return (
                f"item({source}, {ast.unparse(target.slice)}" if isinstance(holder, MutableMapping) else None
            )
        # A setter need not take back the value that it began with.
        is_a_property = isinstance(inspect.getattr_static(type(holder), target.attr, None), property)
        return None if holder is _UNKNOWN or is_a_property else f"attr({source}, {target.attr!r}"

    def _value_of(self, node: ast.expr) -> object:
        """Without running a property."""
        if not re.fullmatch(r"[\w.]+", dotted := ast.unparse(node)):
            return _UNKNOWN
        name, *attributes = dotted.split(".")
        value = self._imported.get(name, _UNKNOWN)
        for attribute in attributes:
            value = value if value is _UNKNOWN else inspect.getattr_static(value, attribute, _UNKNOWN)
        return value

    def _instead(self, *statements: str) -> list[ast.stmt]:
        self.has_patched = True
        return ast.parse("\n".join(statements)).body


def imported_by(statement: ast.stmt) -> dict[str, Any]:
    """By the names that it binds, those of its modules and their members that are loaded."""
    found = {}
    for alias in statement.names if isinstance(statement, (ast.Import, ast.ImportFrom)) else ():
        if isinstance(statement, ast.ImportFrom):
            home, name = vars(sys.modules.get(statement.module or "", object)), alias.name
        else:
            home, name = sys.modules, alias.name if alias.asname else alias.name.partition(".")[0]
        if name in home:
            found[alias.asname or name] = home[name]
    return found


def _unsetting(variable: ast.expr) -> str:
    return f"monkeypatch.delenv({ast.unparse(variable)}, raising=False)"


def _unpacked(target: ast.expr, value: ast.expr) -> list[tuple[ast.expr, str]]:
    """One by one, unless an item reads what another is assigned to, as in a swap."""
    targets, values = (getattr(each, "elts", []) for each in (target, value))
    is_plain = len(targets) == len(values) > 0 and ast.Starred not in map(type, [*targets, *values])
    if is_plain and not any(ast.unparse(each) in ast.unparse(value) for each in targets):
        return [(each, ast.unparse(item)) for each, item in zip(targets, values)]
    return [(target, ast.unparse(value))]
