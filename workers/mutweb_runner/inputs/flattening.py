"""Takes the assertions out of a test's statements, and leaves what they assert on."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator

_EXPECTS = re.compile(r"raises|warns|assertRaises|assertWarns|assert_raises|deprecated_call|subTest")
_PATCHES = re.compile(r"(\w+\.)*patch(\.\w+)?\(")


class Bare(ast.NodeTransformer):
    """Takes from a helper what it does not need to run: assertions, annotations and docstrings."""

    def visit_Assert(self, node: ast.Assert) -> ast.AST:
        return ast.Pass()

    def visit_Expr(self, node: ast.Expr) -> ast.AST:
        is_idle = isinstance(node.value, ast.Constant) or re.match(r"[\w.]*assert", ast.unparse(node))
        return ast.Pass() if is_idle else node

    def visit_ClassDef(self, node: ast.ClassDef) -> ast.AST:
        self.generic_visit(node)
        node.body = _without_pass(node.body)
        return node

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        self.generic_visit(node)
        node.body = _without_pass(node.body)
        node.returns = None
        for argument in (each for each in ast.walk(node.args) if isinstance(each, ast.arg)):
            argument.annotation = None
        return node


def _without_pass(body: list[ast.stmt]) -> list[ast.stmt]:
    return [each for each in body if not isinstance(each, ast.Pass)] or [ast.Pass()]


def flattened(body: list[ast.stmt]) -> Iterator[ast.stmt]:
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
        elif isinstance(statement, ast.For) and _asserts(statement):
            first = f"{ast.unparse(statement.target)} = next(iter({ast.unparse(statement.iter)}))"
            yield from flattened([ast.parse(first).body[0], *statement.body])
        elif isinstance(statement, (ast.With, ast.If, ast.Try)) and _must_be_opened(statement):
            for item in getattr(statement, "items", ()):
                yield from _entered(item)
            yield from flattened(statement.body)
        elif isinstance(statement, (ast.FunctionDef, ast.ClassDef)):
            yield Bare().visit(statement)
        elif not isinstance(call, ast.Constant) and not _asserts(statement):
            yield statement


def is_a_patch(node: ast.expr) -> bool:
    return bool(_PATCHES.match(ast.unparse(node)))


def _entered(item: ast.withitem) -> list[ast.stmt]:
    """Most context managers give themselves. A patch lasts until the script ends."""
    source = ast.unparse(item.context_expr)
    if is_a_patch(item.context_expr):
        source += ".start()"
    elif _EXPECTS.search(source) or not item.optional_vars:
        return []
    target = f"{ast.unparse(item.optional_vars)} = " if item.optional_vars else ""
    return ast.parse(target + source.replace("monkeypatch.context()", "monkeypatch")).body


def _asserts(statement: ast.stmt) -> bool:
    return any(
        isinstance(each, ast.Assert) or getattr(each, "attr", getattr(each, "id", "")).startswith("assert")
        for each in ast.walk(statement)
    )


def _must_be_opened(block: ast.stmt) -> bool:
    """It asserts, expects or patches, or it is a fixture's `with` or `try` around what that gives."""
    gives = any(isinstance(getattr(each, "value", None), ast.Yield) for each in getattr(block, "body", ()))
    managers = [each.context_expr for each in getattr(block, "items", ())]
    return (
        gives
        or _asserts(block)
        or any(is_a_patch(each) or _EXPECTS.search(ast.unparse(each)) for each in managers)
    )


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
    else:
        if any(
            isinstance(node, (ast.Call, ast.Attribute, ast.Subscript, ast.BinOp, ast.Compare))
            for node in ast.walk(test)
        ):
            yield ast.Expr(test)
        return
    for part in parts:
        yield from _operands(part)
