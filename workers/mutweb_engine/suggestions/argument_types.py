"""Notices an argument of a type that its function was not written for."""

import ast
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence

from mutweb_engine.suggestions.hints import Hints, Parameter, assigned_by, last_name
from mutweb_engine.suggestions.scripts import Parsed, value_of

_FAMILIES = {
    "flag": "bool",
    "number": "int float complex Number Real Integral Decimal",
    "text": "str Text AnyStr Path PathLike Sequence Iterable",
    "bytes": "bytes bytearray memoryview AnyStr Buffer",
    "items": "list tuple set frozenset List Tuple Set Sequence Iterable Iterator Collection",
    "mapping": "dict Dict Mapping MutableMapping",
    "none": "None NoneType Optional",
}
_OF_NAME = {
    name: {family for family, names in _FAMILIES.items() if name in names.split()}
    for name in " ".join(_FAMILIES.values()).split()
}


class ArgumentTypes:
    def __init__(self, hints: Hints, seeds: Sequence[Parsed], checked: Collection[str]) -> None:
        """`checked` are the names of the types that the mutant's function asks for, which are all welcome."""
        self._hints, self._welcome = hints, _named(checked)
        self._given: dict[tuple[str, str], set[str]] = defaultdict(set)
        for seed in seeds:
            for callee, parameter, value in self._literal_arguments(seed):
                self._given[callee, parameter.name] |= _of_values([value])

    def are_misused_by(self, script: Parsed) -> bool:
        return any(self._is_misused(*each) for each in self._literal_arguments(script))

    def _is_misused(self, callee: str, parameter: Parameter, value: object) -> bool:
        known = self._given[callee, parameter.name] | _of_values(
            map(value_of, self._hints.values.get(parameter.name, ()))
        )
        if parameter.annotation:
            words = re.findall(r"\w+", ast.unparse(parameter.annotation))
            if not _OF_NAME.keys() >= {*words} - {"Union", "typing", "t"}:
                return False
            known |= _named(words)
        if isinstance(parameter.default, ast.Constant):
            known |= _of_values([parameter.default.value])
        return bool(known - {"none"}) and _of_values([value]).isdisjoint(known | self._welcome)

    def _literal_arguments(self, script: Parsed) -> Iterator[tuple[str, Parameter, object]]:
        """Written in the call, or held by a variable."""
        literals, variables = dict(script.literals), dict[str, ast.expr]()
        for statement in script.statements:
            for call in (each for each in ast.walk(statement) if isinstance(each, ast.Call)):
                for parameter, node in self._bound(call):
                    node = variables.get(node.id, node) if isinstance(node, ast.Name) else node
                    if node in literals:
                        yield last_name(call), parameter, literals[node]
            variables.update(assigned_by(statement))

    def _bound(self, call: ast.Call) -> list[tuple[Parameter, ast.expr]]:
        # With several functions of one name, the types of one say nothing of another.
        if len(signatures := self._hints.of_callee(last_name(call))) != 1:
            return []
        named = {each.name: each for each in signatures[0].parameters}
        by_place = zip((each for each in named.values() if not each.keyword_only), call.args, strict=False)
        return [*by_place, *((named[each.arg], each.value) for each in call.keywords if each.arg in named)]


def _named(names: Iterable[str]) -> set[str]:
    return {family for name in names for family in _OF_NAME.get(name, ())}


def _of_values(values: Iterable[object]) -> set[str]:
    return _named(type(each).__name__ for each in values)
