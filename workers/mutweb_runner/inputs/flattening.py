"""Takes the assertions out of a test's statements, and leaves what they assert on."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from copy import deepcopy
from itertools import count
from typing import Any

from mutweb_runner.inputs.in_django.parts import is_set_up
from mutweb_runner.inputs.origins import Function

_EXPECTS = re.compile(r"raises|warns|assertRaises|assertWarns|assert_raises|deprecated_call|subTest")
_MOST_TURNS = 6
DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
_FAILS = re.compile(r"(pytest\.)?fail\(")
_PATCHES = re.compile(r"(\w+\.)*patch(\.\w+)?\(")
_OVERRIDES = re.compile(r"(?:\w+\.)*((?:override|modify)_settings\()")


class Bare(ast.NodeTransformer):
    """Takes the assertions from a helper. Annotations and docstrings stay, as the project may read them."""

    def visit_Assert(self, node: ast.Assert) -> ast.AST:
        return ast.Pass()

    def visit_Expr(self, node: ast.Expr) -> ast.AST:
        return ast.Pass() if re.match(r"[\w.]*assert", ast.unparse(node)) else node

    def visit_ClassDef(self, node: ast.ClassDef | Function) -> ast.AST:
        self.generic_visit(node)
        node.body = _without_pass(node.body)
        return node

    visit_FunctionDef = visit_AsyncFunctionDef = visit_ClassDef


class _Keeping(Bare):
    """In a block, only a variable can keep what was asserted until it is looked at."""

    def __init__(self, numbers: Iterator[int]) -> None:
        self._numbers = numbers

    def visit_Assert(self, node: ast.Assert | ast.Expr) -> Any:
        values = [ast.unparse(each) for each in flattened([node])]
        return ast.parse(
            "\n".join(f"asserted_{next(self._numbers)} = {each}" for each in values) or "pass"
        ).body

    def visit_Expr(self, node: ast.Expr) -> Any:
        if _EXPECTS.search(ast.unparse(getattr(node.value, "func", ast.Pass()))):
            return ast.Pass()
        return self.visit_Assert(node) if _asserts(node) else node

    def visit_With(self, node: ast.With) -> ast.AST:
        return ast.Pass() if _expects(node) else self.generic_visit(node)

    def visit_ClassDef(self, node: ast.ClassDef | Function) -> Any:
        return Bare().visit(node)

    visit_FunctionDef = visit_AsyncFunctionDef = visit_ClassDef


def _without_pass(body: list[ast.stmt]) -> list[ast.stmt]:
    return [each for each in body if not isinstance(each, ast.Pass)] or [ast.Pass()]


def flattened(
    body: list[ast.stmt], keeps_blocks: bool = False, numbers: Iterator[int] | None = None
) -> Iterator[ast.stmt]:
    """An opened block gives short inputs. A kept one leaves its `with`, and runs its whole loop."""
    numbers = numbers or count(1)
    for statement in body:
        call = statement.value if isinstance(statement, ast.Expr) else None
        if isinstance(statement, ast.Assert):
            yield from _operands(statement.test)
        elif isinstance(call, ast.Call) and _EXPECTS.search(callee := ast.unparse(call.func)):
            if rest := call.args[2 if "Regex" in callee else 1 :]:
                yield ast.Expr(ast.Call(rest[0], rest[1:], call.keywords))
        elif isinstance(call, ast.Call) and re.search(r"\bassert\w*$", ast.unparse(call.func)):
            for argument in call.args[:2]:
                yield from _operands(argument)
        elif isinstance(statement, (ast.AsyncWith, ast.AsyncFor, ast.While)) or (
            keeps_blocks and _may_be_kept(statement)
        ):
            yield _Keeping(numbers).visit(statement)
        elif isinstance(statement, ast.For) and _asserts(statement):
            for item in _first_items(statement.iter):
                turn = ast.parse(f"{ast.unparse(statement.target)} = {item}").body
                yield from flattened([*turn, *deepcopy(statement.body)], keeps_blocks, numbers)
        elif isinstance(statement, (ast.With, ast.If, ast.Try)) and _must_be_opened(statement):
            for item in getattr(statement, "items", ()):
                yield from _entered(item)
            yield from flattened(statement.body, keeps_blocks, numbers)
        elif isinstance(statement, DEFINITIONS):
            yield Bare().visit(statement)
        elif not (isinstance(call, ast.Constant) or isinstance(statement, ast.Pass) or _asserts(statement)):
            yield statement


def _first_items(items: ast.expr) -> list[str]:
    if isinstance(items, (ast.List, ast.Tuple)) and ast.Starred not in map(type, items.elts):
        return [ast.unparse(each) for each in items.elts[:_MOST_TURNS]]
    if counted := re.fullmatch(r"range\((?:(\d+), )?\d+\)", ast.unparse(items)):
        return [counted[1] or "0"]
    return [f"next(iter({ast.unparse(items)}))"]


def is_a_patch(node: ast.expr) -> bool:
    return bool(_PATCHES.match(source := ast.unparse(node)) or (is_set_up() and _OVERRIDES.match(source)))


def _entered(item: ast.withitem) -> list[ast.stmt]:
    """Most context managers give themselves. A patch lasts until the script ends."""
    source = ast.unparse(item.context_expr)
    if _OVERRIDES.match(source) and is_set_up():
        return ast.parse(_OVERRIDES.sub(r"\1", source, count=1) + ".enable()").body
    if is_a_patch(item.context_expr):
        source += ".start()"
    elif _EXPECTS.search(source) or not item.optional_vars:
        return []
    target = f"{ast.unparse(item.optional_vars)} = " if item.optional_vars else ""
    return ast.parse(target + source.replace("monkeypatch.context()", "monkeypatch")).body


def _asserts(statement: ast.stmt) -> bool:
    return any(
        isinstance(each, ast.Assert)
        or getattr(each, "attr", getattr(each, "id", "")).startswith("assert")
        or _expects(each)
        or (isinstance(each, ast.ExceptHandler) and bool(_FAILS.match(ast.unparse(each.body[0]))))
        for each in ast.walk(statement)
    )


def _must_be_opened(block: ast.stmt) -> bool:
    """It asserts, expects or patches, or it is a fixture's `with` or `try` around what that gives."""
    return _asserts(block) or _frames_the_test(block)


def _may_be_kept(block: ast.stmt) -> bool:
    return isinstance(block, (ast.With, ast.For)) and _asserts(block) and not _frames_the_test(block)


def _frames_the_test(block: ast.stmt) -> bool:
    gives = any(isinstance(getattr(each, "value", None), ast.Yield) for each in getattr(block, "body", ()))
    return (
        gives or _expects(block) or any(is_a_patch(each.context_expr) for each in getattr(block, "items", ()))
    )


def _expects(block: ast.AST) -> bool:
    return any(_EXPECTS.search(ast.unparse(each.context_expr)) for each in getattr(block, "items", ()))


def _only_checks(test: ast.Compare) -> bool:
    """Other comparisons, as of two versions, may be the very code under test."""
    bounds = (getattr(each, "value", None) for each in [test.left, *test.comparators])
    return isinstance(test.ops[0], (ast.Eq, ast.Is, ast.IsNot)) or any(
        type(each) in (int, float) for each in bounds
    )


def _operands(test: ast.expr) -> Iterator[ast.stmt]:
    if isinstance(test, ast.BoolOp):
        parts = test.values
    elif isinstance(test, ast.UnaryOp) and isinstance(test.op, ast.Not):
        parts = [test.operand]
    elif isinstance(test, ast.Compare) and _only_checks(test):
        parts = [test.left, *test.comparators]
    elif isinstance(test, ast.Attribute) and ast.unparse(test).endswith(").status_code") and is_set_up():
        parts = [test.value]  # So that the whole response is compared.
    else:
        if any(
            isinstance(node, (ast.Call, ast.Attribute, ast.Subscript, ast.BinOp, ast.Compare, ast.Await))
            for node in ast.walk(test)
        ):
            yield ast.Expr(test)
        return
    for part in parts:
        yield from _operands(part)
