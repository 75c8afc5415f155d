"""The statements of a script so far. Each comes after what binds the names that it uses."""

from __future__ import annotations
import __future__

import ast
import builtins
import inspect
import re
import sys
import types
from collections.abc import Callable, Mapping
from importlib.util import resolve_name
from typing import Any
from unittest import TestCase

import pytest

from mutweb_contract.probe_messages import MONKEYPATCH
from mutweb_runner.inputs import set_ups
from mutweb_runner.inputs.flattening import DEFINITIONS, Bare
from mutweb_runner.inputs.naming import Names, Unwritable
from mutweb_runner.inputs.origins import (
    additions_to,
    assignment_of,
    definition_of,
    definitions_of,
    import_of,
)
from mutweb_runner.inputs.rewriting import (
    AsPlainStatements,
    attributes_of_self,
    free_names,
    quote_annotations,
)
from mutweb_runner.inputs.shared_state import Undoing, imported_by
from mutweb_runner.inputs.spelling import Speller

_MOST_ADDITIONS, _HELPER_LINES, _CLASS_LINES = 6, 16, 120
# The search sets its own, and only where the input draws and the project's code does not.
_SEEDS = re.compile(r"[\w.]*(manual_)?seed\(")
#: What was found on the CPU need not hold on another device.
_HAS_A_GPU = re.compile(r"\btorch\.(cuda|(backends\.)?mps|xpu|accelerator)\.is_available\(\)")


class Transcript:
    def __init__(self, item: Any, names: Names, in_full: bool) -> None:
        """In full, long classes of the test's module are written out and not imported."""
        self._item, self._in_full = item, in_full
        self.speller = Speller(names)
        self.statements: list[str] = []
        self.bound: set[str] = set()
        #: Functions and classes that wait for what they use to be written first.
        self._unready: set[str] = set()
        self.imported_here: dict[str, Any] = {}

    def bring_monkeypatch(self) -> None:
        if MONKEYPATCH not in self.statements:
            self.speller.named(pytest)
            self.statements.append(MONKEYPATCH)

    def rebuild(
        self, name: str, value: Any, origin: Callable[[], ast.stmt], scope: Mapping[str, Any]
    ) -> None:
        """For an object that was built before the test: as it was then, or else from its attributes."""
        try:
            self.add(origin(), scope)
        except Unwritable:
            self.speller.guesses = True
            try:
                self.statements.append(f"{name} = {self.speller.source(value)}")
            finally:
                self.speller.guesses = False

    def add(self, statement: ast.stmt, scope: Mapping[str, Any]) -> None:
        """What cannot be written is left unbound. The engine drops the statements that then fail."""
        if isinstance(statement, ast.ImportFrom) and statement.level:
            statement.module = resolve_name(
                "." * statement.level + (statement.module or ""), scope["__package__"]
            )
            statement.level = 0
        # A test module may have a loop variable of the same name left over.
        opened = (node.optional_vars for node in ast.walk(statement) if isinstance(node, ast.withitem))
        self.bound |= {each.id for each in opened if isinstance(each, ast.Name)}
        own = {statement.name} if isinstance(statement, DEFINITIONS) else set()
        self.bound |= own
        self._unready |= own
        for name in list(free_names(statement)):
            if name not in self.bound and (name in scope or hasattr(self._item.instance, name)):
                self.bound.add(name)
                try:
                    self._bind(
                        name, scope[name] if name in scope else getattr(self._item.instance, name), scope
                    )
                except (Unwritable, OSError, TypeError):
                    self._import_from_the_tests(name, scope)
        if scope.get("annotations") is __future__.annotations:
            unknown = set(free_names(statement)) - self.bound - vars(builtins).keys()
            quote_annotations(statement, unknown | self._unready)
        self._unready -= own
        if isinstance(statement, ast.Assign):
            self.bound |= {each.id for each in statement.targets if isinstance(each, ast.Name)}
        self.imported_here |= imported_by(statement)
        imported = {name: scope[name] for name in self.speller.imports.keys() & scope.keys()}
        undoing = Undoing(imported | self.imported_here)
        texts = [ast.unparse(each) for each in undoing.visit(ast.Module([statement], [])).body]
        if undoing.has_patched:
            self.bring_monkeypatch()
        self.statements += [_HAS_A_GPU.sub("False", text) for text in texts if not _SEEDS.match(text)]

    def _import_from_the_tests(self, name: str, scope: Mapping[str, Any]) -> None:
        """pytest would run a test once more in a file that imports it."""
        value = scope.get(name)
        is_a_test = name.lower().startswith("test") or (
            inspect.isclass(value) and issubclass(value, TestCase)
        )
        parts = scope["__name__"].split(".")
        if name not in scope or is_a_test:
            return
        if (statement := import_of(name, scope)) and "conftest" not in statement:
            self.speller.imports.setdefault(name, statement)
        elif parts[-1] != "conftest" and all(map(str.isidentifier, parts)):
            self.speller.imports.setdefault(name, f"from {scope['__name__']} import {name}")

    def _bind(self, name: str, value: Any, scope: Mapping[str, Any]) -> None:
        def origin() -> ast.stmt:
            return assignment_of(name, scope, self._item.cls)

        if inspect.ismodule(value) and sys.modules.get(value.__name__) is not value:
            self.add(origin(), scope)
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
            self._define([definition_of(value)], vars(sys.modules[value.__module__]))
            self.statements += [f"{name} = {value.__name__}"] if value.__name__ != name else []
        else:
            try:
                self.statements.append(f"{name} = {self.speller.source(value)}")
            except Unwritable:
                self.rebuild(name, value, origin, scope)
                self._add_to(name, scope)

    def _define_method(self, name: str, function: Any) -> None:
        """One of the test's class, as a function. If it keeps state on `self`, it gets one of its own."""
        definition = definition_of(function)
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
        self.add(ast.parse(binding).body[0], function.__globals__)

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
            self.add(helper, scope)

    def _add_to(self, name: str, scope: Mapping[str, Any]) -> None:
        """What the test names comes first, as a command that it runs."""
        additions = additions_to(name, scope) if name in scope else []
        given = [each for each in self._item.funcargs.values() if type(each) in (str, list, tuple)]
        words = set(re.findall(r"\w+", f"{inspect.getsource(self._item.function)} {given}"))
        named = [each for each in additions if getattr(each, "name", "") in words]
        others = [each for each in additions if not (named and hasattr(each, "name"))]
        wanted = [*named, *others][:_MOST_ADDITIONS]
        for addition in (each for each in additions if each in wanted):
            if getattr(addition, "name", "_") not in self.bound - {"_"}:
                self.add(Bare().visit(addition), scope)


def _is_defined_in_the_tests(value: Any) -> bool:
    return (inspect.isclass(value) or inspect.isfunction(value)) and set_ups.is_ours(value)
