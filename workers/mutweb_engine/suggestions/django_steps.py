"""Steps for a Django project: another setting, field, request parameter or method."""

import ast
import re
from collections.abc import Iterator
from functools import cached_property
from random import Random

from mutweb_contract.probe_messages import Script
from mutweb_engine.suggestions.arguments import Arguments
from mutweb_engine.suggestions.hints import Hints, Parameter
from mutweb_engine.suggestions.literals import Literals
from mutweb_engine.suggestions.parents import Parent
from mutweb_engine.suggestions.scripts import MOST_STATEMENTS, Parsed
from mutweb_engine.suggestions.target import Target

_OVERRIDE_SETTINGS = "from django.test import override_settings"
_METHODS = ("get", "post", "put", "patch", "delete", "head")
_SENDER = re.compile(r"(?i)(client|factory|rf)(\(\))?$")
_OF_A_REQUEST = re.compile(r"request\.(GET|POST|data|query_params|META|headers)(\.get|\.getlist)?$")
_MAKING_A_ROW = re.compile(r"(\w+?)(?:\.objects\.create|Factory(?:\.create)?)?")
_TYPES_OF_FIELDS = {
    "Boolean": "bool",
    "Integer": "int",
    "Float": "float",
    "Decimal": "Decimal",
    "DateField": "date",
    "Duration": "timedelta",
    "Char|Text|Slug|Email|URL": "str",
}


class DjangoSteps:
    def __init__(
        self, chance: Random, target: Target, hints: Hints, literals: Literals, arguments: Arguments
    ) -> None:
        self._chance, self._target, self._hints = chance, target, hints
        self._literals, self._arguments = literals, arguments

    def one_more_setting(self, parent: Parent) -> Script:
        weights = [1 + 5 * (each.name in self._target.words) for each in self.settings]
        [setting], texts = self._chance.choices(self.settings, weights), parent.parsed.texts
        if f"_settings({setting.name}=" in parent.parsed.script.body or len(texts) >= MOST_STATEMENTS:
            raise LookupError
        override = f"override_settings({setting.name}={self._arguments.of(setting)}).enable()"
        return parent.parsed.of([override, *texts], [_OVERRIDE_SETTINGS, *self._arguments.imports])

    def one_more_field(self, parent: Parent) -> Script:
        """Of a row that the input makes. Those that the mutant's function names are likelier."""
        script, target = parent.parsed, self._target
        options = [
            (call, field)
            for call in script.calls
            if (making := _MAKING_A_ROW.fullmatch(script.text(call.func)))
            for field in self._fields_of(making[1])
            if field.name not in [each.arg for each in call.keywords]
        ]
        weights = [1 + 3 * (f.name in target.near_words) + 8 * (f.name in target.words) for _, f in options]
        [(call, field)] = self._chance.choices(options, weights)
        given = [*script.arguments(call), f"{field.name}={self._arguments.of(field)}"]
        return script.calling(call, given, self._arguments.imports)

    def one_more_parameter(self, parent: Parent) -> Script:
        """One that the mutant's function looks for in a request."""
        script, chance = parent.parsed, self._chance
        call, (place, key) = chance.choice(list(_requests(script))), chance.choice(self.parameters)
        known = self._hints.values.get(key) or ["'1'"]
        value = chance.choice([repr(self._literals.text()), repr(str(self._literals.integer())), *known[:3]])
        if place in ("META", "headers"):
            name = key if place == "META" else f"HTTP_{key.upper().replace('-', '_')}"
            return script.calling(call, [*script.arguments(call), f"{name}={value}"])
        data = [*call.args[1:2], *(each.value for each in call.keywords if each.arg == "data")]
        if not data:
            path, *rest = script.arguments(call)
            return script.calling(call, [path, f"{{{key!r}: {value}}}", *rest])
        given = script.text(data[0])
        entries = given[1:-1].rstrip(", ") if isinstance(data[0], ast.Dict) else f"**{given}"
        return script.replacing(data[0], f"{{{entries}{', ' * bool(entries)}{key!r}: {value}}}")

    def other_method(self, parent: Parent) -> Script:
        call = self._chance.choice(list(_requests(parent.parsed)))
        named = [each for each in _METHODS if each.upper() in self._target.near_constants]
        method = self._chance.choice([*named, "get", "post"])
        return parent.parsed.with_parts(call.func, attr=method)

    @cached_property
    def settings(self) -> list[Parameter]:
        """Those that the mutant's code reads, each with the default that it gives."""
        found: dict[str, Parameter] = {}
        for node in self._code:
            match node:
                case ast.Attribute(ast.Name("settings"), name) if name.isupper():
                    found.setdefault(name, Parameter(name))
                case ast.Call(
                    ast.Name("getattr" | "hasattr"), [ast.Name("settings"), ast.Constant(str(name)), *rest]
                ):
                    found[name] = Parameter(name, default=rest[0] if rest else None)
        return [each for each in found.values() if each.name.isidentifier()]

    @cached_property
    def parameters(self) -> list[tuple[str, str]]:
        """Each with the part of a request that holds it."""
        found = []
        for node in self._code:
            match node:
                case (
                    ast.Call(holder, [ast.Constant(str(key)), *_])
                    | ast.Subscript(holder, ast.Constant(str(key)))
                    | ast.Compare(ast.Constant(str(key)), [ast.In() | ast.NotIn()], [holder])
                ) if place := _OF_A_REQUEST.search(ast.unparse(holder)):
                    found.append((place[1], key))
        return found

    @cached_property
    def _code(self) -> list[ast.AST]:
        """The mutant's functions, and those that its lines call."""
        target, functions = self._target, self._hints.functions
        called = (each for name in sorted(target.words) for each in functions.get(name, ())[:2])
        return [node for each in [*target.functions, *called] for node in ast.walk(each)]

    def _fields_of(self, model: str) -> Iterator[Parameter]:
        for name, maker in (pair for each in self._hints.lineage(model) for pair in each.fields.items()):
            kinds = [kind for word, kind in _TYPES_OF_FIELDS.items() if re.search(word, maker)]
            yield from (Parameter(name, ast.Name(each)) for each in kinds[:1])


def _requests(script: Parsed) -> Iterator[ast.Call]:
    for call in script.calls:
        match call:
            case ast.Call(ast.Attribute(sender, method), [_, *_]) if method in _METHODS:
                if _SENDER.search(script.text(sender)):
                    yield call
