"""Adds a use of an object that an input has made: a method, an operator, or a call of it."""

import ast
import re
from collections.abc import Mapping, Sequence
from random import Random

from mutweb_contract.probe_messages import Script
from mutweb_engine.suggestions.arguments import Arguments
from mutweb_engine.suggestions.hints import Function, Hints, Signature, signature_of
from mutweb_engine.suggestions.literals import Literals
from mutweb_engine.suggestions.parents import Parent
from mutweb_engine.suggestions.scripts import MOST_STATEMENTS, Parsed
from mutweb_engine.suggestions.target import Target

_SPECIAL_CALLS = {
    "__getitem__": "{0}[{1}]",
    "__contains__": "{1} in {0}",
    "__setitem__": "{0}[{1}] = {2}",
    "__delitem__": "del {0}[{1}]",
    "__call__": "{0}({3})",
    "__invert__": "~{0}",
    "__neg__": "-{0}",
    "__iter__": "list({0})",
    "__reversed__": "list(reversed({0}))",
    "__anext__": "await {0}.__anext__()",
    "__enter__": "with {0} as entered:\n    pass",
    "__exit__": "with {0}:\n    raise ValueError",
    "__aenter__": "async with {0} as entered:\n    pass",
    "__aexit__": "async with {0}:\n    raise ValueError",
    "__copy__": "copy.copy({0})",
    "__deepcopy__": "copy.deepcopy({0})",
    "__reduce__": "copy.deepcopy({0})",
    "__getstate__": "copy.deepcopy({0})",
    "__setstate__": "copy.deepcopy({0})",
}
_SPECIAL_CALLS |= {f"__{name}__": f"{name}({{0}})" for name in ("bool", "len", "str", "repr", "int", "next")}
_OPERATORS = {"__eq__": "==", "__lt__": "<", "__le__": "<=", "__gt__": ">", "__ge__": ">=", "__add__": "+"}
_OPERATORS |= {"__ne__": "!=", "__mul__": "*", "__sub__": "-", "__and__": "&", "__or__": "|"}
_OPERATORS |= {"__xor__": "^", "__truediv__": "/", "__floordiv__": "//", "__mod__": "%"}

#: By the callee's name, the calls that tests make.
KnownCalls = Mapping[str, Sequence[tuple[Parsed, ast.Call]]]


class Usage:
    def __init__(
        self,
        chance: Random,
        target: Target,
        hints: Hints,
        literals: Literals,
        arguments: Arguments,
        known: KnownCalls,
    ) -> None:
        self._chance, self._hints, self._literals = chance, hints, literals
        self._arguments, self._known = arguments, known
        self._own_names = {function.name for function in target.functions}
        # What the mutant's lines write, these are likely to read.
        self._related = {name for name, words in hints.words.items() if words & target.attributes}

    def one_more_call(self, parent: Parent) -> Script | None:
        chance, texts = self._chance, list(parent.parsed.texts)
        variable = chance.choice(list(parent.classes))
        classes, variables = (
            parent.classes[variable],
            [each for each in parent.classes if each.isidentifier()],
        )
        holder = re.split(r"\W", variable)[0]
        if holder.isdigit():
            step, name = int(holder), f"result{len(texts) if 'result' in ''.join(texts) else ''}"
            texts[step] = f"{name} = {texts[step]}"
            holder, variable = name, name + variable.removeprefix(holder)
        is_function = "function" in classes
        call = (
            self._call(variable, parent.parsed) if is_function else self._method(variable, classes, variables)
        )
        makers = [text.partition(" = ")[2] for text in texts if text.startswith(f"{variable} = ")]
        if makers and chance.random() < 0.08:
            # Dataclasses and the like compare with no method in the source.
            form = chance.choice(["{} == {}", "{} == {}", "hash({}) == hash({})"])
            call = form.format(variable, makers[-1])
        if len(texts) >= MOST_STATEMENTS or not call:
            return None
        made = max(
            index for index, text in enumerate(["", *texts]) if not index or text.startswith(f"{holder} = ")
        )
        texts.insert(chance.choice([len(texts), chance.randint(made or len(texts), len(texts))]), call)
        return parent.parsed.of(texts, self._arguments.imports)

    def of(self, variable: str, method: Signature, variables: Sequence[str]) -> str | None:
        if method.is_property:
            return f"{variable}.{method.name}" + "".join(
                f" = {each}" for each in self._arguments.required_by(method)
            )
        if method.name in _OPERATORS:
            other = self._chance.choice([*variables, variable, repr(self._literals.any())])
            return f"{variable} {_OPERATORS[method.name]} {other}"
        given = self._arguments.required_by(method)
        known = self._known.get(method.name)
        if known and self._chance.random() < 0.5:
            seed, call = self._chance.choice(known)
            given = seed.arguments(call)
            self._arguments.imports += seed.script.imports
        if method.name in _SPECIAL_CALLS:
            self._arguments.imports.append("import copy")
            return _SPECIAL_CALLS[method.name].format(variable, *[*given, "0", "0"][:2], ", ".join(given))
        return None if method.name.startswith("__") else f"{variable}.{method.name}({', '.join(given)})"

    def _call(self, variable: str, script: Parsed) -> str:
        """A decorated function most likely takes what its definition does."""
        own = [each for each in script.definitions if each.name == variable and isinstance(each, Function)]
        if own and self._chance.random() < 0.8:
            given = self._arguments.required_by(signature_of(own[-1], is_method=False))
        else:
            counts = [0, 0, 0, 1] if "." in variable else [0, 1, 1, 2, 3]
            given = [self._arguments.untyped() for _ in range(self._chance.choice(counts))]
        return f"{variable}({', '.join(given)})"

    def _method(self, variable: str, classes: Sequence[str], variables: Sequence[str]) -> str | None:
        methods = [
            each
            for name in classes
            if name in self._hints.classes
            for each in self._hints.classes[name].methods.values()
            if each.name[0] != "_" or each.name[1:2] == "_"
        ]
        weights = [
            1 + 5 * (each.name in self._own_names) + 3 * (each.name in self._related) for each in methods
        ]
        return self.of(variable, self._chance.choices(methods, weights)[0], variables)
