"""Finds the node of a syntax tree that an edit of its lines changes."""

from __future__ import annotations

import ast
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from mutweb_contract.messages import LineEdit
from mutweb_contract.statements import lines_of

#: A statement is parsed for each of its mutants, so a longer table would take the square of its length.
_MOST_LINES = 200
_ELIF = re.compile(r"^(\s*)elif\b")


class Locator:
    def __init__(self, source: str, tree: ast.Module) -> None:
        self._lines = source.split("\n")
        #: For each line, the outermost first.
        self._statements: dict[int, list[ast.stmt]] = defaultdict(list)
        for node in ast.walk(tree):
            if isinstance(node, ast.stmt) and len(lines := lines_of(node)) <= _MOST_LINES:
                for line in lines:
                    self._statements[line].append(node)

    def change(self, edit: LineEdit) -> tuple[ast.AST, ast.AST] | None:
        """The smallest expression or statement that holds it, and what that becomes."""
        for statement in reversed(self._statements[edit.line]):
            if edit.end_line in lines_of(statement) and (edited := self._edited(statement, edit)):
                return _narrowed(statement, edited)
        return None

    def _edited(self, statement: ast.stmt, edit: LineEdit) -> ast.stmt | None:
        """None for a statement that shares a line with another."""
        own = lines_of(statement)
        before, after = self._lines[own[0] - 1 : edit.line - 1], self._lines[edit.end_line : own[-1]]
        text = _ELIF.sub(r"\1if", "\n".join([*before, edit.text, *after]))
        try:
            parsed = ast.parse("if 1:\n" + text).body[0] if statement.col_offset else ast.parse(text)
        except (SyntaxError, ValueError):
            return None
        assert isinstance(parsed, (ast.If, ast.Module))
        first, *others = parsed.body
        return first if not others and first.col_offset == statement.col_offset else None


def _narrowed(old: ast.AST, new: ast.AST) -> tuple[ast.AST, ast.AST]:
    """Down the one part in which they differ, for as long as there is just one."""
    found = old, new
    while type(old) is type(new):
        olds, news = list(_parts(old)), list(_parts(new))
        differing = [pair for pair in zip(olds, news) if not _alike(*pair)]
        if len(olds) != len(news) or len(differing) != 1 or not isinstance(differing[0][0], ast.AST):
            break
        old, new = differing[0]
        if isinstance(old, (ast.expr, ast.stmt)) and isinstance(new, ast.AST):
            found = old, new
    return found


def _parts(node: ast.AST) -> Iterator[Any]:
    for _, field in ast.iter_fields(node):
        yield from field if isinstance(field, list) else [field]


def _alike(one: object, other: object) -> bool:
    if type(one) is not type(other) or not isinstance(one, ast.AST):
        return type(one) is type(other) and one == other
    assert isinstance(other, ast.AST)
    ones, others = list(_parts(one)), list(_parts(other))
    return len(ones) == len(others) and all(map(_alike, ones, others))
