"""Turns a test's own text into a script: fixtures are written out, and what it asserts is evaluated."""

from __future__ import annotations

import ast
import contextlib
import inspect
from collections.abc import Mapping
from typing import Any
from unittest import mock

from mutweb_contract.probe_messages import Script
from mutweb_runner.inputs import set_ups
from mutweb_runner.inputs.flattening import flattened, is_a_patch
from mutweb_runner.inputs.in_django import set_ups as django_set_ups
from mutweb_runner.inputs.naming import Names, Unwritable
from mutweb_runner.inputs.origins import Function, definition_of, parameter_of
from mutweb_runner.inputs.rewriting import AsPlainStatements, WithParameter
from mutweb_runner.inputs.temporaries import InTmpPath
from mutweb_runner.inputs.transcript import Transcript

_MOST_STATEMENTS, _DEEPEST = 150, 2
_MAKE_FOLDERS = ("_pytest.tmpdir", "_pytest.legacypath")


def carve(item: Any, names: Names, in_full: bool = False, widely: bool = False) -> Script:
    """Call it after the fixtures are made, and before the test can change them.

    In full, its blocks are kept, and long classes of its module are written out and not imported.
    Widely, it has all the set-up that ran before it, although some of that may be more than a search allows.
    """
    carver = _Carver(item, names, in_full, widely)
    django_set_ups.write_prelude(item, carver.written)
    for name in set_ups.unnamed_fixtures(item) if widely else ():
        carver.take(name)
    for set_up in set_ups.hidden_set_ups(item) if widely else set_ups.own_set_ups(item):
        carver.inline(set_up)
    carver.inline(item.function)
    written = carver.written
    return Script(tuple(written.speller.imports.values()), "\n".join(written.statements[:_MOST_STATEMENTS]))


class _Carver:
    def __init__(self, item: Any, names: Names, in_full: bool, widely: bool) -> None:
        self._item, self._in_full, self._widely = item, in_full, widely
        self.written = Transcript(item, names, in_full)
        self._depth = 0
        self._temporaries = InTmpPath()

    def take(self, name: str) -> None:
        """A fixture that is there only for what it does."""
        if name not in self.written.bound and set_ups.is_ours(fixture := self._fixture(name)):
            self.written.bound.add(name)
            with contextlib.suppress(Unwritable, OSError):
                self.inline(fixture, name)

    def _fixture(self, name: str) -> Any:
        return getattr(self._item._fixtureinfo.name2fixturedefs.get(name, [None])[-1], "func", None)

    def inline(self, function: Any, result: str | None = None) -> None:
        """A fixture's `return` or `yield` is assigned to `result`."""
        function = inspect.unwrap(getattr(function, "__func__", function))
        definition = definition_of(function)
        if not isinstance(definition, (ast.FunctionDef, ast.AsyncFunctionDef)):
            raise Unwritable
        for name in (argument.arg for argument in definition.args.args):
            if name in self._item.funcargs and name not in self.written.bound:
                self.written.bound.add(name)
                with contextlib.suppress(Unwritable, OSError):
                    self._argument(name, definition, function.__globals__)
        parameters = getattr(getattr(self._item, "callspec", None), "params", {})
        if result in parameters:
            definition = WithParameter(self.written.speller.source(parameters[result])).visit(definition)
        definition.body = [
            each for each in definition.body if not set_ups.calls_its_base(each, definition.name)
        ]
        is_the_test = definition.name == self._item.function.__name__
        definition.decorator_list[:0] = _patches_of(self._item.cls) if is_the_test and self._item.cls else []
        takes_cls = [each.arg for each in definition.args.args[:1]] == ["cls"]
        django_set_ups.WithoutSelf().visit(definition)
        AsPlainStatements(self._item.cls, takes_cls).generic_visit(definition)
        self._temporaries.generic_visit(definition)
        # The script would lack the teardown.
        may_be_torn_down = self._widely and not is_the_test
        for statement in flattened(self._under_its_patches(definition), self._in_full):
            given = statement.value if isinstance(statement, ast.Expr) else statement
            if isinstance(given, (ast.Return, ast.Yield)):
                if result and given.value:
                    self.written.add(
                        ast.parse(f"{result} = {ast.unparse(given.value)}").body[0], function.__globals__
                    )
                return
            if ast.unparse(statement).startswith("addCleanup("):
                continue
            if may_be_torn_down and set_ups.is_a_command(
                statement, {*function.__globals__, *self.written.imported_here}
            ):
                continue
            if not self._inlined_helper(statement, function.__globals__):
                self.written.add(statement, function.__globals__)

    def _under_its_patches(self, definition: Function) -> list[ast.stmt]:
        """A decorator that patches becomes a `with`. The lowest one gives the first mock."""
        patches = [each for each in reversed(definition.decorator_list) if is_a_patch(each)]
        mocks = (each.arg for each in definition.args.args if each.arg not in ("self", *self._item.funcargs))
        items = [
            ast.withitem(each, ast.Name(next(mocks, "_"), ast.Store()) if _makes_a_mock(each) else None)
            for each in patches
        ]
        return [ast.copy_location(ast.With(items, definition.body), definition)] if items else definition.body

    def _inlined_helper(self, statement: ast.stmt, scope: Mapping[str, Any]) -> bool:
        """A method of the test's class, such as `self.check(text)`, gives way to its body."""
        call, targets = getattr(statement, "value", None), getattr(statement, "targets", [ast.Name("result")])
        call = call.value if isinstance(call, ast.Await) else call
        if not (isinstance(statement, (ast.Expr, ast.Assign)) and isinstance(call, ast.Call)):
            return False
        method = getattr(self._item.instance, ast.unparse(call.func), None)
        if not (inspect.ismethod(method) and set_ups.is_ours(method)) or self._depth >= _DEEPEST:
            return False
        try:
            given = inspect.signature(method).bind(*call.args, **{str(k.arg): k.value for k in call.keywords})
            given.apply_defaults()
            values = {name: self._source_of(each) for name, each in given.arguments.items()}
            for name, value in values.items():
                if name != value:
                    self.written.add(ast.parse(f"{name} = {value}").body[0], scope)
            self._depth += 1
            try:
                self.inline(method, ast.unparse(targets[0]))
            finally:
                self._depth -= 1
        except (TypeError, Unwritable, OSError, SyntaxError):
            return False
        return True

    def _source_of(self, argument: Any) -> str:
        """An expression, those that `*args` or `**kwargs` took, or a default."""
        if isinstance(argument, ast.expr):
            return ast.unparse(argument)
        if type(argument) is tuple:
            return f"({''.join(f'{self._source_of(each)}, ' for each in argument)})"
        if type(argument) is dict:
            return (
                "{" + ", ".join(f"{key!r}: {self._source_of(each)}" for key, each in argument.items()) + "}"
            )
        return self.written.speller.source(argument)

    def _argument(self, name: str, taker: Function, scope: Mapping[str, Any]) -> None:
        if name == "monkeypatch":
            self.written.bring_monkeypatch()
        elif name == "mocker":
            self.written.speller.named(mock)
            self.written.bound.add("mock")
        elif name != "tmp_path":
            self._made_argument(name, taker, scope)

    def _made_argument(self, name: str, taker: Function, scope: Mapping[str, Any]) -> None:
        fixture = self._fixture(name)
        # By its module, since a project may have a `tmpdir` of its own.
        if fixture and fixture.__module__ in _MAKE_FOLDERS:
            return
        if fixture and fixture.__module__.startswith("pytest_django."):
            django_set_ups.write_fixture(name, self.written)
            return
        if self._widely and set_ups.does_more_than_give(fixture, self._item.funcargs[name]):
            self.inline(fixture, name)
            return
        try:
            self.written.statements.append(
                f"{name} = {self.written.speller.source(self._item.funcargs[name])}"
            )
        except Unwritable:
            if set_ups.is_ours(fixture):
                self.inline(fixture, name)
            else:
                value = self._item.funcargs[name]
                self.written.rebuild(name, value, lambda: parameter_of(name, self._item, taker), scope)


def _patches_of(test_class: type) -> list[ast.expr]:
    """They go around each of its tests."""
    try:
        return [each for each in getattr(definition_of(test_class), "decorator_list", ()) if is_a_patch(each)]
    except (OSError, TypeError):  # It was made by a call.
        return []


def _makes_a_mock(patch: ast.expr) -> bool:
    """It is given nothing to put in place."""
    kind = ast.unparse(patch).partition("(")[0].rpartition(".")[2]
    given = len(getattr(patch, "args", ())) + sum(
        each.arg == "new" for each in getattr(patch, "keywords", ())
    )
    return given == {"patch": 1, "object": 2}.get(kind)
