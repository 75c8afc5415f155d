"""Compiles a mutant in the project's own Python, and says which code objects it changes."""

from __future__ import annotations
import __future__

import ast
import copy
import hashlib
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from importlib.util import decode_source
from inspect import CO_ASYNC_GENERATOR, CO_GENERATOR
from types import CodeType
from typing import Any

from mutweb_contract.messages import LineEdit
from mutweb_contract.statements import lines_of


@dataclass
class Compiled:
    digest: str
    same_as_original: bool
    #: Each changed code object and those around it, as (original, mutated).
    changes: list[tuple[CodeType, CodeType]]


@dataclass
class _Unit:
    """An outermost function or statement. Compiling it alone is many times faster than compiling its file."""

    first_line: int
    node: ast.stmt
    classes: list[ast.ClassDef]


class OriginalFile:
    def __init__(self, content: bytes, filename: str) -> None:
        source = decode_source(content)
        self._filename = filename
        self._lines = source.split("\n")
        self._flags = 0
        self._code = self._compile(source)
        self._flags = self._code.co_flags & __future__.annotations.compiler_flag
        self._units = {
            line: unit
            for unit in _units(self._compile(source, ast.PyCF_ONLY_AST), [])
            for line in range(unit.first_line, (unit.node.end_lineno or 0) + 1)
        }
        self._originals: dict[int, tuple[CodeType, str]] = {0: (self._code, digest(self._code))}
        self.code_objects = set(_all_code(self._code))

    def mutate(self, edit: LineEdit) -> Compiled | None:
        """None when the edit gives no usable mutant."""
        unit = self._units.get(edit.line)
        if unit is not self._units.get(edit.end_line):
            unit = None
        if unit and unit.first_line not in self._originals:
            try:
                code = self._compile_unit(unit, None)
                self._originals[unit.first_line] = code, digest(code)
            except SyntaxError:  # It shares a line with something else.
                unit = None
        key = unit.first_line if unit else 0
        try:
            mutated = self._compile_unit(unit, edit)
        except (SyntaxError, ValueError):
            return None
        original, original_digest = self._originals[key]
        changes = list(_changes(original, mutated))
        # Without its last `yield` a function changes for every caller, whether or not that line runs.
        if any((old.co_flags ^ new.co_flags) & (CO_GENERATOR | CO_ASYNC_GENERATOR) for old, new in changes):
            return None
        mutated_digest = digest(mutated)
        return Compiled(f"{key}:{mutated_digest}", mutated_digest == original_digest, changes)

    def _compile_unit(self, unit: _Unit | None, edit: LineEdit | None) -> CodeType:
        first, last = (unit.first_line, unit.node.end_lineno) if unit else (1, len(self._lines))
        lines = self._lines[first - 1 : last]
        if edit:
            lines[edit.line - first : edit.end_line - first + 1] = [edit.text]
        text = "\n".join(lines) + "\n"
        # A form feed resets the indentation.
        if unit and lines[0][: unit.node.col_offset].rpartition("\f")[2]:
            # The classes around it decide name mangling and `super()`, so they are kept, emptied.
            body = self._compile("\n" * (first - 2) + "if 1:\n" + text, ast.PyCF_ONLY_AST).body[0].body
            for outer in reversed(unit.classes):
                shell = copy.copy(outer)
                shell.body, body = body, [shell]
            module: str | ast.Module = ast.Module(body, [])
        else:
            module = "\n" * (first - 1) + text
        code: CodeType = self._compile(module)
        return code

    def _compile(self, source: str | ast.Module, flags: int = 0) -> Any:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return compile(source, self._filename, "exec", self._flags | flags, dont_inherit=True)


def _units(node: ast.AST, classes: list[ast.ClassDef]) -> Iterator[_Unit]:
    for child in ast.iter_child_nodes(node):
        if isinstance(child, (ast.FunctionDef, ast.AsyncFunctionDef)):
            # A decorator in parentheses may start below its `@`; that is too rare to be worth a unit.
            if all(decorator.col_offset == child.col_offset + 1 for decorator in child.decorator_list):
                yield _Unit(lines_of(child)[0], child, classes)
        elif isinstance(child, (ast.Assign, ast.Expr)) and _alone_on_its_lines(child, node):
            yield _Unit(child.lineno, child, classes)
        elif not isinstance(child, ast.expr):
            yield from _units(child, [*classes, child] if isinstance(child, ast.ClassDef) else classes)


def _alone_on_its_lines(statement: ast.stmt, parent: ast.AST) -> bool:
    if not isinstance(parent, (ast.Module, ast.ClassDef)):
        return False
    first, last = statement.lineno, statement.end_lineno
    neighbours = parent.body[max((index := parent.body.index(statement)) - 1, 0) : index + 2]
    shared = any(
        other is not statement and (other.end_lineno == first or other.lineno == last) for other in neighbours
    )
    return not shared and getattr(parent, "lineno", None) != first


def _nested(code: CodeType) -> list[CodeType]:
    return [constant for constant in code.co_consts if isinstance(constant, CodeType)]


def _all_code(code: CodeType) -> Iterator[CodeType]:
    yield code
    for inner in _nested(code):
        yield from _all_code(inner)


def _changes(old: CodeType, new: CodeType) -> Iterator[tuple[CodeType, CodeType]]:
    if old == new or digest(old) == digest(new):
        return
    yield old, new
    old_nested, new_nested = _nested(old), _nested(new)
    # If they do not pair up, the edit dropped a lambda or comprehension and left the others alone.
    if len(old_nested) == len(new_nested):
        for pair in zip(old_nested, new_nested):
            yield from _changes(*pair)


def digest(code: CodeType) -> str:
    """Of all that decides what the code does, which its line numbers do not."""
    constants = [digest(item) if isinstance(item, CodeType) else _spelled(item) for item in code.co_consts]
    names = (code.co_name, code.co_names, code.co_varnames, code.co_freevars, code.co_cellvars)
    shape = (code.co_flags, code.co_argcount, code.co_posonlyargcount, code.co_kwonlyargcount)
    behaviour = (code.co_code, getattr(code, "co_exceptiontable", b""), constants, names, shape)
    return hashlib.sha256(ascii(behaviour).encode()).hexdigest()[:32]


def _spelled(constant: Any) -> str:
    # repr refuses an integer of more than 4,300 digits.
    return hex(constant) if type(constant) is int else repr(constant)
