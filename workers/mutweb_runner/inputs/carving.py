"""Turns a test's own text into a script: fixtures are written out, and what it asserts is evaluated."""

from __future__ import annotations
import __future__

import ast
import builtins
import contextlib
import inspect
import re
import sys
import textwrap
import types
from collections.abc import Callable, Mapping
from importlib.util import resolve_name
from typing import Any
from unittest import TestCase, mock

import pytest

from mutweb_contract.probe_messages import MONKEYPATCH, Script
from mutweb_runner.inputs import set_ups
from mutweb_runner.inputs.flattening import DEFINITIONS, Bare, flattened, is_a_patch
from mutweb_runner.inputs.naming import Names, Unwritable
from mutweb_runner.inputs.origins import Function, additions_to, assignment_of, definitions_of, parameter_of
from mutweb_runner.inputs.rewriting import (
    AsPlainStatements,
    WithParameter,
    attributes_of_self,
    free_names,
    quote_annotations,
)
from mutweb_runner.inputs.shared_state import Undoing, imported_by
from mutweb_runner.inputs.spelling import Speller
from mutweb_runner.inputs.temporaries import InTmpPath

_MOST_STATEMENTS, _MOST_ADDITIONS, _DEEPEST = 150, 6, 2
_HELPER_LINES, _CLASS_LINES = 16, 120
_MAKE_FOLDERS = ("_pytest.tmpdir", "_pytest.legacypath")
# A test of chance is no test to suggest, even with a seed.
_SEEDS = re.compile(r"[\w.]*(manual_)?seed\(")


def carve(item: Any, names: Names, in_full: bool = False, widely: bool = False) -> Script:
    """Call it after the fixtures are made, and before the test can change them.

    In full, its blocks are kept, and long classes of its module are written out and not imported.
    Widely, it has all the set-up that ran before it, although some of that may be more than a search allows.
    """
    carver = _Carver(item, names, in_full, widely)
    for name in set_ups.unnamed_fixtures(item) if widely else ():
        carver.take(name)
    for set_up in set_ups.hidden_set_ups(item) if widely else set_ups.own_set_ups(item):
        carver.inline(set_up)
    carver.inline(item.function)
    return Script(tuple(carver.speller.imports.values()), "\n".join(carver.statements[:_MOST_STATEMENTS]))


class _Carver:
    def __init__(self, item: Any, names: Names, in_full: bool, widely: bool) -> None:
        self._item, self._in_full, self._widely = item, in_full, widely
        self.speller = Speller(names)
        self.statements: list[str] = []
        self._bound: set[str] = set()
        #: Functions and classes that wait for what they use to be written first.
        self._unready: set[str] = set()
        self._imported_here: dict[str, Any] = {}
        self._depth = 0
        self._temporaries = InTmpPath()

    def take(self, name: str) -> None:
        """A fixture that is there only for what it does."""
        if name not in self._bound and set_ups.is_ours(fixture := self._fixture(name)):
            self._bound.add(name)
            with contextlib.suppress(Unwritable, OSError):
                self.inline(fixture, name)

    def _fixture(self, name: str) -> Any:
        return getattr(self._item._fixtureinfo.name2fixturedefs.get(name, [None])[-1], "func", None)

    def inline(self, function: Any, result: str | None = None) -> None:
        """A fixture's `return` or `yield` is assigned to `result`."""
        function = inspect.unwrap(getattr(function, "__func__", function))
        definition = _definition(function)
        if not isinstance(definition, (ast.FunctionDef, ast.AsyncFunctionDef)):
            raise Unwritable
        for name in (argument.arg for argument in definition.args.args):
            if name in self._item.funcargs and name not in self._bound:
                self._bound.add(name)
                with contextlib.suppress(Unwritable, OSError):
                    self._argument(name, definition, function.__globals__)
        parameters = getattr(getattr(self._item, "callspec", None), "params", {})
        if result in parameters:
            definition = WithParameter(self.speller.source(parameters[result])).visit(definition)
        definition.body = [
            each for each in definition.body if not set_ups.calls_its_base(each, definition.name)
        ]
        takes_cls = [each.arg for each in definition.args.args[:1]] == ["cls"]
        AsPlainStatements(self._item.cls, takes_cls).generic_visit(definition)
        self._temporaries.generic_visit(definition)
        # The script would lack the teardown.
        may_be_torn_down = self._widely and definition.name != self._item.function.__name__
        for statement in flattened(self._under_its_patches(definition), self._in_full):
            given = statement.value if isinstance(statement, ast.Expr) else statement
            if isinstance(given, (ast.Return, ast.Yield)):
                if result and given.value:
                    self._add(
                        ast.parse(f"{result} = {ast.unparse(given.value)}").body[0], function.__globals__
                    )
                return
            if ast.unparse(statement).startswith("addCleanup("):
                continue
            if may_be_torn_down and set_ups.is_a_command(
                statement, {*function.__globals__, *self._imported_here}
            ):
                continue
            if not self._inlined_helper(statement, function.__globals__):
                self._add(statement, function.__globals__)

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
                    self._add(ast.parse(f"{name} = {value}").body[0], scope)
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
        return self.speller.source(argument)

    def _argument(self, name: str, taker: Function, scope: Mapping[str, Any]) -> None:
        if name == "monkeypatch":
            self._bring_monkeypatch()
        elif name == "mocker":
            self.speller.named(mock)
            self._bound.add("mock")
        elif name != "tmp_path":
            self._made_argument(name, taker, scope)

    def _bring_monkeypatch(self) -> None:
        if MONKEYPATCH not in self.statements:
            self.speller.named(pytest)
            self.statements.append(MONKEYPATCH)

    def _made_argument(self, name: str, taker: Function, scope: Mapping[str, Any]) -> None:
        fixture = self._fixture(name)
        # By its module, since a project may have a `tmpdir` of its own.
        if fixture and fixture.__module__ in _MAKE_FOLDERS:
            return
        if self._widely and set_ups.does_more_than_give(fixture, self._item.funcargs[name]):
            self.inline(fixture, name)
            return
        try:
            self.statements.append(f"{name} = {self.speller.source(self._item.funcargs[name])}")
        except Unwritable:
            if set_ups.is_ours(fixture):
                self.inline(fixture, name)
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
        if isinstance(statement, ast.ImportFrom) and statement.level:
            statement.module = resolve_name(
                "." * statement.level + (statement.module or ""), scope["__package__"]
            )
            statement.level = 0
        # A test module may have a loop variable of the same name left over.
        opened = (node.optional_vars for node in ast.walk(statement) if isinstance(node, ast.withitem))
        self._bound |= {each.id for each in opened if isinstance(each, ast.Name)}
        own = {statement.name} if isinstance(statement, DEFINITIONS) else set()
        self._bound |= own
        self._unready |= own
        for name in list(free_names(statement)):
            if name not in self._bound and (name in scope or hasattr(self._item.instance, name)):
                self._bound.add(name)
                try:
                    self._bind(
                        name, scope[name] if name in scope else getattr(self._item.instance, name), scope
                    )
                except (Unwritable, OSError, TypeError):
                    self._import_from_the_tests(name, scope)
        if scope.get("annotations") is __future__.annotations:
            unknown = set(free_names(statement)) - self._bound - vars(builtins).keys()
            quote_annotations(statement, unknown | self._unready)
        self._unready -= own
        if isinstance(statement, ast.Assign):
            self._bound |= {each.id for each in statement.targets if isinstance(each, ast.Name)}
        self._imported_here |= imported_by(statement)
        imported = {name: scope[name] for name in self.speller.imports.keys() & scope.keys()}
        undoing = Undoing(imported | self._imported_here)
        texts = [ast.unparse(each) for each in undoing.visit(ast.Module([statement], [])).body]
        if undoing.has_patched:
            self._bring_monkeypatch()
        self.statements += [text for text in texts if not _SEEDS.match(text)]

    def _import_from_the_tests(self, name: str, scope: Mapping[str, Any]) -> None:
        """pytest would run a test once more in a file that imports it."""
        value = scope.get(name)
        is_a_test = name.lower().startswith("test") or (
            inspect.isclass(value) and issubclass(value, TestCase)
        )
        parts = scope["__name__"].split(".")
        if name in scope and not is_a_test and parts[-1] != "conftest" and all(map(str.isidentifier, parts)):
            self.speller.imports.setdefault(name, f"from {scope['__name__']} import {name}")

    def _bind(self, name: str, value: Any, scope: Mapping[str, Any]) -> None:
        def origin() -> ast.stmt:
            return assignment_of(name, scope, self._item.cls)

        if inspect.ismodule(value) and sys.modules.get(value.__name__) is not value:
            self._add(origin(), scope)
        elif inspect.ismodule(value):
            if not value.__name__.endswith("conftest"):
                self.speller.named(value, name)
        elif self.speller.names.home(value):
            self.speller.named(value, name)
        elif holder := self.speller.names.holder(name, value):
            self.speller.imports.setdefault(name, f"from {holder} import {name}")
        elif name in scope and (definitions := definitions_of(name, scope)):
            self._define(definitions[-_MOST_ADDITIONS:], scope)
            self._add_to(name, scope)
        elif inspect.ismethod(value) and value.__self__ is self._item.instance and set_ups.is_ours(value):
            self._define_method(name, inspect.unwrap(value.__func__))
        elif _is_defined_in_the_tests(value) and (inspect.isclass(value) or value.__name__ == name):
            self._define([_definition(value)], vars(sys.modules[value.__module__]))
            self.statements += [f"{name} = {value.__name__}"] if value.__name__ != name else []
        else:
            try:
                self.statements.append(f"{name} = {self.speller.source(value)}")
            except Unwritable:
                self._rebuild(name, value, origin, scope)
                self._add_to(name, scope)

    def _define_method(self, name: str, function: Any) -> None:
        """One of the test's class, as a function. If it keeps state on `self`, it gets one of its own."""
        definition = _definition(function)
        if not isinstance(definition, (ast.FunctionDef, ast.AsyncFunctionDef)) or definition.decorator_list:
            raise Unwritable
        definition.name, used = name, attributes_of_self(Bare().visit(definition))
        if all(isinstance(each.ctx, ast.Load) for each in used):
            del definition.args.args[:1]
            self._define([AsPlainStatements(self._item.cls).visit(definition)], function.__globals__)
            return
        self._define([definition], function.__globals__)
        shared = sorted({each.attr for each in used if hasattr(self._item.instance, each.attr)} - {name})
        module, given = self.speller.named(types), ", ".join(f"{each}={each}" for each in shared)
        binding = f"{name} = {module}.MethodType({name}, {module}.SimpleNamespace({given}))"
        self._add(ast.parse(binding).body[0], function.__globals__)

    def _define(self, definitions: list[ast.stmt], scope: Mapping[str, Any]) -> None:
        helpers = [Bare().visit(each) for each in definitions]
        for helper in helpers:
            # Making it may be what runs the project's code.
            is_built = isinstance(helper, ast.ClassDef) or helper.decorator_list
            if ast.unparse(helper).count("\n") >= (
                _CLASS_LINES if is_built and self._in_full else _HELPER_LINES
            ):
                raise Unwritable
        for helper in helpers:
            self._add(helper, scope)

    def _add_to(self, name: str, scope: Mapping[str, Any]) -> None:
        """What the test names comes first, as a command that it runs."""
        additions = additions_to(name, scope) if name in scope else []
        given = [each for each in self._item.funcargs.values() if type(each) in (str, list, tuple)]
        words = set(re.findall(r"\w+", f"{inspect.getsource(self._item.function)} {given}"))
        named = [each for each in additions if getattr(each, "name", "") in words]
        others = [each for each in additions if not (named and hasattr(each, "name"))]
        wanted = [*named, *others][:_MOST_ADDITIONS]
        for addition in (each for each in additions if each in wanted):
            if getattr(addition, "name", "_") not in self._bound - {"_"}:
                self._add(Bare().visit(addition), scope)


def _is_defined_in_the_tests(value: Any) -> bool:
    return (inspect.isclass(value) or inspect.isfunction(value)) and set_ups.is_ours(value)


def _makes_a_mock(patch: ast.expr) -> bool:
    """It is given nothing to put in place."""
    kind = ast.unparse(patch).partition("(")[0].rpartition(".")[2]
    given = len(getattr(patch, "args", ())) + sum(
        each.arg == "new" for each in getattr(patch, "keywords", ())
    )
    return given == {"patch": 1, "object": 2}.get(kind)


def _definition(value: Any) -> ast.stmt:
    try:
        return ast.parse(textwrap.dedent(inspect.getsource(value))).body[0]
    except SyntaxError:  # A string that starts at the margin defeats `dedent`.
        indented = ast.parse(f"if 1:\n{inspect.getsource(value)}").body[0]
        assert isinstance(indented, ast.If)
        return indented.body[0]
