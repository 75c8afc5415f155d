"""Makes new inputs from those at hand: another value, one more argument, one more call."""

import ast
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from random import Random

from mutweb_contract.probe_messages import Script
from mutweb_engine.suggestions.arguments import Arguments
from mutweb_engine.suggestions.hints import Hints, Parameter, Signature, last_name
from mutweb_engine.suggestions.literals import Literals
from mutweb_engine.suggestions.scripts import Parsed
from mutweb_engine.suggestions.target import Target

_MOST_STATEMENTS = 16
_SPECIAL_CALLS = {
    "__getitem__": "{0}[{1}]",
    "__contains__": "{1} in {0}",
    "__setitem__": "{0}[{1}] = {2}",
    "__delitem__": "del {0}[{1}]",
    "__call__": "{0}({3})",
}
_OPERATORS = {"__eq__": "==", "__lt__": "<", "__le__": "<=", "__gt__": ">", "__ge__": ">=", "__add__": "+"}
_OPERATORS |= {"__ne__": "!=", "__mul__": "*", "__sub__": "-", "__and__": "&", "__or__": "|"}


class Way(IntEnum):
    """How an input gets to the mutant, the most like a real caller first."""

    AS_TESTS_DO = 0
    BY_A_PUBLIC_NAME = 1
    BY_A_PRIVATE_NAME = 2


@dataclass
class Parent:
    """An input worth varying."""

    parsed: Parsed
    #: By variable, the project's classes that it is an instance of.
    classes: Mapping[str, Sequence[str]] = field(default_factory=dict)
    #: A test made this very input.
    is_seed: bool = False
    #: No other input was varied to make it.
    is_start: bool = False
    way: Way = Way.AS_TESTS_DO


class Variation:
    def __init__(
        self,
        chance: Random,
        target: Target,
        hints: Hints,
        modules: Mapping[str, str],
        seeds: Sequence[Parsed],
        others: Sequence[Parsed],
    ) -> None:
        """The `seeds` reach the mutant, and the `others` are from other tests."""
        self._chance, self._target, self._hints, self._modules = chance, target, hints, modules
        seen = [value for seed in seeds for _, value in seed.literals if not isinstance(value, bool)]
        self._literals = Literals(chance, target.constants, target.near_constants, seen)
        self._arguments = Arguments(chance, hints, self._literals, modules)
        self._calls: dict[str, list[tuple[Parsed, ast.Call]]] = defaultdict(list)
        for seed in [*seeds, *others]:
            for call in seed.calls:
                self._calls[last_name(call.func)].append((seed, call))
        self._own_names = {function.name for function in target.functions}
        self._steps: dict[Callable[[Parent], Script | None], float] = {
            self._other_value: 10,
            self._other_argument: 1.5,
            self._one_more_keyword: 3,
            self._one_argument_less: 1,
            self._one_more_call: 3,
            self._borrowed_argument: 1.5,
            self._other_member: 0.7,
            self._other_class: 0.7,
            self._other_statements: 0.7,
        }

    def of(self, parent: Parent) -> Script | None:
        self._arguments.imports.clear()
        [step] = self._chance.choices(list(self._steps), list(self._steps.values()))
        try:
            return step(parent)
        except (IndexError, TypeError, ValueError, OverflowError):  # It has nothing of that kind to change.
            return None

    def from_signature(self) -> Script | None:
        """A call of the mutant's own function, for when no test's call can be written down."""
        target, arguments = self._target, self._arguments
        if target.path not in self._modules:
            return None
        if target.computed_name and (not target.functions or self._chance.random() < 0.1):
            name = target.computed_name
            return Script((f"from {self._modules[target.path]} import {name}",), name)
        if not target.functions:
            return None
        arguments.imports.clear()
        name = target.functions[0].name
        if not target.classes:
            given = arguments.required_by(next(iter(self._hints.signatures.get(name, ())), None))
            imports = (f"from {self._modules[target.path]} import {name}", *arguments.imports)
            return Script(imports, f"{name}({', '.join(given)})")
        owner = self._hints.classes.get(target.classes[0].name)
        if not (owner and (made := arguments.instance_of(target.classes[0].name))):
            return None
        call = self._use("subject", owner.methods[name], ["subject"]) if name in owner.methods else None
        return Script(tuple(arguments.imports), "\n".join(filter(None, [f"subject = {made}", call])))

    def _other_value(self, parent: Parent) -> Script:
        node, value = self._chance.choice(parent.parsed.literals)
        for _ in range(self._chance.choice([1, 1, 1, 2, 3])):
            value = self._literals.varied(value)
        return parent.parsed.replacing(node, repr(value))

    def _other_argument(self, parent: Parent) -> Script:
        """One that its parameter is given elsewhere, or that equals another argument."""
        parsed, chance = parent.parsed, self._chance
        call = chance.choice(parsed.calls)
        parameters = chance.choice(self._hints.of_callee(last_name(call.func))).parameters
        named = {each.name: each for each in parameters}
        pairs = [*zip(parameters, call.args, strict=False)]
        pairs += [
            (named.get(each.arg, Parameter(each.arg)), each.value) for each in call.keywords if each.arg
        ]
        parameter, node = chance.choice(pairs)
        twin = parsed.text(
            chance.choice(parsed.literals)[0] if chance.random() < 0.5 else chance.choice(pairs)[1]
        )
        text = twin if chance.random() < 0.4 else self._arguments.of(parameter)
        return parsed.replacing(node, text, self._arguments.imports)

    def _borrowed_argument(self, parent: Parent) -> Script:
        """One that another test gives the same function."""
        parsed, chance = parent.parsed, self._chance
        call = chance.choice(parsed.calls)
        seed, other = chance.choice(self._calls[last_name(call.func)])
        given, at = _arguments_of(parsed, call), chance.randrange(len(other.args) + len(other.keywords))
        text = _arguments_of(seed, other)[at]
        if at < len(other.args):
            return parsed.replacing(call.args[at], text, seed.script.imports)
        kept = [each for each in given if each.partition("=")[0] != text.partition("=")[0]]
        return parsed.calling(call, [*kept, text], seed.script.imports)

    def _one_more_keyword(self, parent: Parent) -> Script:
        parsed, target, options, weights = parent.parsed, self._target, [], []
        for call in parsed.calls:
            given = {keyword.arg for keyword in call.keywords}
            for signature in self._hints.of_callee(last_name(call.func))[:3]:
                offered = signature.parameters[len(call.args) :] + (
                    target.parameters if signature.is_open else []
                )
                for parameter in (each for each in offered if each.default and each.name not in given):
                    if not parameter.name.startswith("_"):
                        options.append((call, parameter))
                        weights.append(
                            1
                            + 3 * (parameter.name in target.near_words)
                            + 8 * (parameter.name in target.words)
                        )
        [(call, parameter)] = self._chance.choices(options, weights)
        added = f"{parameter.name}={self._arguments.of(parameter)}"
        return parsed.calling(call, [*_arguments_of(parsed, call), added], self._arguments.imports)

    def _one_argument_less(self, parent: Parent) -> Script:
        call = self._chance.choice(parent.parsed.calls)
        given = _arguments_of(parent.parsed, call)
        del given[self._chance.randrange(max(len(call.args) - 1, 0), len(given))]
        return parent.parsed.calling(call, given)

    def _one_more_call(self, parent: Parent) -> Script | None:
        chance, texts = self._chance, list(parent.parsed.texts)
        variable = chance.choice(list(parent.classes))
        classes = [
            self._hints.classes[name] for name in parent.classes[variable] if name in self._hints.classes
        ]
        methods = [
            each
            for one in classes
            for each in one.methods.values()
            if each.name[0] != "_" or each.name[1:2] == "_"
        ]
        [method] = chance.choices(methods, [6 if each.name in self._own_names else 1 for each in methods])
        if len(texts) >= _MOST_STATEMENTS or not (call := self._use(variable, method, list(parent.classes))):
            return None
        made = max(
            index for index, text in enumerate(["", *texts]) if not index or text.startswith(f"{variable} = ")
        )
        texts.insert(chance.choice([len(texts), chance.randint(made or len(texts), len(texts))]), call)
        return parent.parsed.of(texts, self._arguments.imports)

    def _use(self, variable: str, method: Signature, variables: Sequence[str]) -> str | None:
        if method.is_property:
            return f"{variable}.{method.name}" + "".join(
                f" = {each}" for each in self._arguments.required_by(method)
            )
        if method.name in _OPERATORS:
            other = self._chance.choice([*variables, repr(self._literals.any())])
            return f"{variable} {_OPERATORS[method.name]} {other}"
        given = self._arguments.required_by(method)
        known = self._calls[method.name]
        if known and self._chance.random() < 0.5:
            seed, call = self._chance.choice(known)
            given = _arguments_of(seed, call)
            self._arguments.imports += seed.script.imports
        if method.name in _SPECIAL_CALLS:
            return _SPECIAL_CALLS[method.name].format(variable, *[*given, "0", "0"][:2], ", ".join(given))
        return None if method.name.startswith("__") else f"{variable}.{method.name}({', '.join(given)})"

    def _other_member(self, parent: Parent) -> Script:
        """Of an enum."""
        node = self._chance.choice([each for each in parent.parsed.nodes if isinstance(each, ast.Attribute)])
        members = [member for each in self._hints.lineage(last_name(node.value)) for member in each.members]
        return parent.parsed.replacing(
            node, f"{parent.parsed.text(node.value)}.{self._chance.choice(members)}"
        )

    def _other_class(self, parent: Parent) -> Script:
        """One with the same base."""
        classes, call = self._hints.classes, self._chance.choice(parent.parsed.calls)
        family = self._hints.lineage(last_name(call.func))[-1]
        kin = [name for name in classes if name[0] != "_" and self._hints.lineage(name)[-1] is family]
        name = self._chance.choice([each for each in kin if classes[each].path in self._modules])
        return parent.parsed.replacing(
            call.func, name, [f"from {self._modules[classes[name].path]} import {name}"]
        )

    def _other_statements(self, parent: Parent) -> Script | None:
        """One less, or one done again."""
        texts = list(parent.parsed.texts)
        at = self._chance.randrange(len(texts))
        if self._chance.random() < 0.5:
            del texts[at]
        else:
            texts.insert(self._chance.randint(at + 1, len(texts)), texts[at])
        return parent.parsed.of(texts) if 0 < len(texts) <= _MOST_STATEMENTS else None


def _arguments_of(parsed: Parsed, call: ast.Call) -> list[str]:
    return [parsed.text(each) for each in [*call.args, *call.keywords]]  # type: ignore[arg-type]
