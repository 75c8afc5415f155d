"""Turns a test's own text into a script: fixtures are written out, and what it asserts is evaluated."""

from __future__ import annotations

import ast
import contextlib
import inspect
import re
import sys
import textwrap
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from mutweb_contract.probe_messages import Script
from mutweb_runner.inputs.naming import Names, Unwritable, path_of_module
from mutweb_runner.inputs.origins import assignment_of, parameter_of
from mutweb_runner.inputs.spelling import Speller

_MOST_STATEMENTS, _HELPER_LINES, _DEEPEST = 150, 16, 2
_EXPECTS = re.compile(r"raises|warns|assertRaises|assertWarns|assert_raises|deprecated_call|subTest")
# A test of chance is no test to suggest, even with a seed.
_SEEDS = re.compile(r"[\w.]*(manual_)?seed\(")


def carve(item: Any, names: Names) -> Script:
    """Call it after the fixtures are made, and before the test can change them."""
    carver = _Carver(item, names)
    for name in ("setUp", "setup_method"):
        if path_of_module(getattr(set_up := getattr(item.instance, name, None), "__module__", None)):
            carver.inline(set_up)
    carver.inline(item.function)
    return Script(tuple(carver.speller.imports.values()), "\n".join(carver.statements[:_MOST_STATEMENTS]))


class _WithoutSelf(ast.NodeTransformer):
    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        if isinstance(node.value, ast.Name) and node.value.id == "self":
            return ast.Name(node.attr, node.ctx)
        return self.generic_visit(node)

    def visit_AnnAssign(self, node: ast.AnnAssign) -> ast.AST:
        self.generic_visit(node)
        return ast.copy_location(ast.Assign([node.target], node.value), node) if node.value else ast.Pass()

    def visit_ClassDef(self, node: ast.ClassDef) -> ast.AST:
        return node


class _WithParameter(ast.NodeTransformer):
    """Writes out a fixture's `request.param`, and keeps only the branches that it takes."""

    def __init__(self, source: str) -> None:
        self._source = source

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        if ast.unparse(node) == "request.param":
            return ast.parse(self._source, mode="eval").body
        return self.generic_visit(node)

    def visit_If(self, node: ast.If) -> Any:
        self.generic_visit(node)
        if any(isinstance(each, (ast.Name, ast.Call)) for each in ast.walk(node.test)):
            return node
        return node.body if eval(ast.unparse(node.test), {}) else node.orelse or ast.Pass()


class _Bare(ast.NodeTransformer):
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


class _Carver:
    def __init__(self, item: Any, names: Names) -> None:
        self._item = item
        self.speller = Speller(names)
        self.statements: list[str] = []
        self._bound: set[str] = set()
        self._depth = 0

    def inline(self, function: Any, result: str | None = None) -> None:
        """A fixture's `return` or `yield` is assigned to `result`."""
        function = inspect.unwrap(getattr(function, "__func__", function))
        definition = _definition(function)
        if not isinstance(definition, ast.FunctionDef):
            raise Unwritable
        for name in (argument.arg for argument in definition.args.args):
            if name in self._item.funcargs and name not in self._bound:
                self._bound.add(name)
                with contextlib.suppress(Unwritable, OSError):
                    self._argument(name, definition, function.__globals__)
        parameters = getattr(getattr(self._item, "callspec", None), "params", {})
        if result in parameters:
            definition = _WithParameter(self.speller.source(parameters[result])).visit(definition)
        for statement in _flattened(_WithoutSelf().visit(definition).body):
            given = statement.value if isinstance(statement, ast.Expr) else statement
            if isinstance(given, (ast.Return, ast.Yield)):
                if result and given.value:
                    self._add(
                        ast.parse(f"{result} = {ast.unparse(given.value)}").body[0], function.__globals__
                    )
                return
            if not self._inlined_helper(statement, function.__globals__):
                self._add(statement, function.__globals__)

    def _inlined_helper(self, statement: ast.stmt, scope: Mapping[str, Any]) -> bool:
        """A method of the test's class, such as `self.check(text)`, gives way to its body."""
        call, targets = getattr(statement, "value", None), getattr(statement, "targets", [ast.Name("result")])
        if not (isinstance(statement, (ast.Expr, ast.Assign)) and isinstance(call, ast.Call)):
            return False
        method = getattr(self._item.instance, ast.unparse(call.func), None)
        if not (inspect.ismethod(method) and path_of_module(method.__module__)) or self._depth >= _DEEPEST:
            return False
        try:
            given = inspect.signature(method).bind(*call.args, **{str(k.arg): k.value for k in call.keywords})
            given.apply_defaults()
            values = {
                name: ast.unparse(each) if isinstance(each, ast.expr) else self.speller.source(each)
                for name, each in given.arguments.items()
            }
            for name, value in values.items():
                if name != value:
                    self._add(ast.parse(f"{name} = {value}").body[0], scope)
            self._depth += 1
            try:
                self.inline(method, ast.unparse(targets[0]))
            finally:
                self._depth -= 1
        except (TypeError, Unwritable, OSError, SyntaxError):
            return False
        return True

    def _argument(self, name: str, taker: ast.FunctionDef, scope: Mapping[str, Any]) -> None:
        fixture = self._item._fixtureinfo.name2fixturedefs.get(name, [None])[-1]
        try:
            self.statements.append(f"{name} = {self.speller.source(self._item.funcargs[name])}")
        except Unwritable:
            if fixture and path_of_module(fixture.func.__module__):
                self.inline(fixture.func, name)
            else:
                value = self._item.funcargs[name]
                self._rebuild(name, value, lambda: parameter_of(name, self._item, taker), scope)

    def _rebuild(
        self, name: str, value: Any, origin: Callable[[], ast.stmt], scope: Mapping[str, Any]
    ) -> None:
        """For an object that was built before the test: as it was then, or else from its attributes."""
        try:
            self._add(origin(), scope)
        except Unwritable:
            self.speller.guesses = True
            try:
                self.statements.append(f"{name} = {self.speller.source(value)}")
            finally:
                self.speller.guesses = False

    def _add(self, statement: ast.stmt, scope: Mapping[str, Any]) -> None:
        """What cannot be written is left unbound. The engine drops the statements that then fail."""
        nodes = list(ast.walk(statement))
        # A test module may have a loop variable of the same name left over.
        opened = (node.optional_vars for node in nodes if isinstance(node, ast.withitem))
        self._bound |= {each.id for each in opened if isinstance(each, ast.Name)}
        for name in (
            node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load)
        ):
            if name not in self._bound and (name in scope or hasattr(self._item.instance, name)):
                self._bound.add(name)
                with contextlib.suppress(Unwritable, OSError, TypeError):
                    self._bind(
                        name, scope[name] if name in scope else getattr(self._item.instance, name), scope
                    )
        if isinstance(statement, (ast.FunctionDef, ast.ClassDef)):
            self._bound.add(statement.name)
        if isinstance(statement, ast.Assign):
            self._bound |= {each.id for each in statement.targets if isinstance(each, ast.Name)}
        if not _SEEDS.match(text := ast.unparse(statement)):
            self.statements.append(text)

    def _bind(self, name: str, value: Any, scope: Mapping[str, Any]) -> None:
        def origin() -> ast.stmt:
            return assignment_of(name, scope, self._item.cls)

        if inspect.ismodule(value) and sys.modules.get(value.__name__) is not value:
            self._add(origin(), scope)
        elif inspect.ismodule(value):
            if (path := path_of_module(value.__name__)) is None or self.speller.names.is_source(path):
                self.speller.named(value, name)
        elif self.speller.names.home(value):
            self.speller.named(value, name)
        elif holder := self.speller.names.holder(name, value):
            self.speller.imports.setdefault(name, f"from {holder} import {name}")
        elif inspect.isclass(value) or (inspect.isfunction(value) and value.__name__ == name):
            helper = _Bare().visit(_definition(value))
            text = ast.unparse(helper)
            if text.count("\n") < _HELPER_LINES:
                self._add(helper, getattr(value, "__globals__", scope))
                self.statements += [f"{name} = {value.__name__}"] if value.__name__ != name else []
        else:
            try:
                self.statements.append(f"{name} = {self.speller.source(value)}")
            except Unwritable:
                self._rebuild(name, value, origin, scope)


def _without_pass(body: list[ast.stmt]) -> list[ast.stmt]:
    return [each for each in body if not isinstance(each, ast.Pass)] or [ast.Pass()]


def _definition(value: Any) -> ast.stmt:
    try:
        return ast.parse(textwrap.dedent(inspect.getsource(value))).body[0]
    except SyntaxError:  # A string that starts at the margin defeats `dedent`.
        indented = ast.parse(f"if 1:\n{inspect.getsource(value)}").body[0]
        assert isinstance(indented, ast.If)
        return indented.body[0]


def _flattened(body: list[ast.stmt]) -> Iterator[ast.stmt]:
    for statement in body:
        call = statement.value if isinstance(statement, ast.Expr) else None
        if isinstance(statement, ast.Assert):
            yield from _operands(statement.test)
        elif isinstance(statement, ast.With) and _EXPECTS.search(ast.unparse(statement.items[0])):
            yield from _flattened(statement.body)
        elif isinstance(call, ast.Call) and _EXPECTS.search(callee := ast.unparse(call.func)):
            if rest := call.args[2 if "Regex" in callee else 1 :]:
                yield ast.Expr(ast.Call(rest[0], rest[1:], call.keywords))
        elif isinstance(call, ast.Call) and re.search(r"\bassert\w*$", ast.unparse(call.func)):
            for argument in call.args[:2]:
                yield from _operands(argument)
        elif isinstance(statement, ast.For) and "assert" in ast.unparse(statement):
            first = f"{ast.unparse(statement.target)} = next(iter({ast.unparse(statement.iter)}))"
            yield from _flattened([ast.parse(first).body[0], *statement.body])
        elif isinstance(statement, (ast.With, ast.If, ast.Try)) and _must_be_opened(statement):
            # Most context managers give themselves.
            for each in (each for each in getattr(statement, "items", ()) if each.optional_vars):
                yield ast.parse(f"{ast.unparse(each.optional_vars)} = {ast.unparse(each.context_expr)}").body[
                    0
                ]
            yield from _flattened(statement.body)
        elif isinstance(statement, (ast.FunctionDef, ast.ClassDef)):
            yield _Bare().visit(statement)
        elif not isinstance(call, ast.Constant) and not re.search(r"\bassert", ast.unparse(statement)):
            yield statement


def _must_be_opened(block: ast.stmt) -> bool:
    """It asserts, or it is a fixture's `with` or `try` around what that gives."""
    gives = any(isinstance(getattr(each, "value", None), ast.Yield) for each in getattr(block, "body", ()))
    return gives or "assert" in ast.unparse(block)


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
