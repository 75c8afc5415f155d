"""Has `monkeypatch` make a test's changes to modules, classes and the environment, so that they end."""

from __future__ import annotations

import ast
import inspect
import os
import re
from collections.abc import Mapping, MutableMapping
from typing import Any

_UNKNOWN = object()


class Undoing(ast.NodeTransformer):
    def __init__(self, imported: Mapping[str, Any]) -> None:
        """`imported` has the values of the names that a script shares with everything else."""
        self._imported = imported
        self.has_patched = False

    def visit_Assign(self, node: ast.Assign) -> Any:
        if not any(self._setting(target, "") for target in node.targets):
            return node
        # The value is worked out once, for the first target.
        values = [node.value, *[node.targets[0]] * len(node.targets)]
        pairs = zip(node.targets, map(ast.unparse, values))
        return self._instead(
            *(self._setting(to, value) or f"{ast.unparse(to)} = {value}" for to, value in pairs)
        )

    def visit_Delete(self, node: ast.Delete) -> Any:
        [target, *others] = node.targets
        removal = self._removal(target.value, target.slice) if isinstance(target, ast.Subscript) else None
        return self._instead(removal) if removal and not others else node

    def visit_Expr(self, node: ast.Expr) -> Any:
        call = node.value
        if not (isinstance(call, ast.Call) and isinstance(call.func, ast.Attribute) and call.args):
            return node
        is_variable = call.func.attr == "pop" and self._value_of(call.func.value) is os.environ
        return self._instead(self._removal(call.func.value, call.args[0]) or "") if is_variable else node

    def visit_ClassDef(self, node: ast.AST) -> ast.AST:
        return node

    visit_FunctionDef = visit_AsyncFunctionDef = visit_ClassDef

    def _setting(self, target: ast.expr, value: str) -> str | None:
        if not isinstance(target, (ast.Attribute, ast.Subscript)):
            return None
        holder, source = self._value_of(target.value), ast.unparse(target.value)
        if holder is _UNKNOWN:
            return None
        if isinstance(target, ast.Attribute):
            is_new = inspect.getattr_static(holder, target.attr, _UNKNOWN) is _UNKNOWN
            return f"monkeypatch.setattr({source}, {target.attr!r}, {value}{', raising=False' * is_new})"
        if holder is os.environ:
            return f"monkeypatch.setenv({ast.unparse(target.slice)}, {value})"
        is_a_table = isinstance(holder, MutableMapping)
        return f"monkeypatch.setitem({source}, {ast.unparse(target.slice)}, {value})" if is_a_table else None

    def _removal(self, table: ast.expr, key: ast.expr) -> str | None:
        if (holder := self._value_of(table)) is os.environ:
            return f"monkeypatch.delenv({ast.unparse(key)}, raising=False)"
        is_a_table = isinstance(holder, MutableMapping)
        return f"monkeypatch.delitem({ast.unparse(table)}, {ast.unparse(key)})" if is_a_table else None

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
