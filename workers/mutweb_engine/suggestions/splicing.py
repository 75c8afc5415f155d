"""Steps that bring a piece of another test into an input, where it needs nothing that the input lacks."""

import ast
import builtins
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from random import Random

from mutweb_contract.probe_messages import Script
from mutweb_engine.suggestions.hints import is_literal, last_name
from mutweb_engine.suggestions.parents import Parent
from mutweb_engine.suggestions.scripts import MOST_STATEMENTS, Parsed, names_in

_LONGEST = 200
_TYPES = (
    "int",
    "str",
    "float",
    "bool",
    "bytes",
    "list",
    "dict",
    "tuple",
    "object",
    "list[int]",
    "int | None",
)
_TYPING_MODULES = {"typing", "typing_extensions", "collections.abc"}

#: Source, and the imports that it may need.
Piece = tuple[str, Sequence[str]]


class Splicing:
    def __init__(self, chance: Random, tests: Sequence[Parsed]) -> None:
        self._chance, self._tests = chance, tests

    def other_expression(self, parent: Parent) -> Script:
        """An argument or an item that is more than a literal, or a type."""
        parsed, chance = parent.parsed, self._chance
        if (types := list(_types_in(parsed))) and chance.random() < 0.6:
            return parsed.replacing(chance.choice(types), *self.type())
        node = chance.choice(list(_values_in(parsed)))
        return parsed.replacing(node, *chance.choice(self._by_role[parsed.roles[node]]))

    def one_more_statement(self, parent: Parent) -> Script:
        """What another test does with variables of the same names."""
        parsed, chance = parent.parsed, self._chance
        needs = chance.choice([each for each in self._by_needs if each <= parsed.variables])
        text, imports = chance.choice(self._by_needs[needs])
        texts = list(parsed.texts[: MOST_STATEMENTS - 1])
        texts.insert(chance.randint(max(len(texts) - 2, 1), len(texts)), text)
        return parsed.of(texts, imports)

    def type(self) -> Piece:
        if self._types and self._chance.random() < 0.5:
            return self._chance.choice(self._types)
        return self._chance.choice(_TYPES), ()

    @cached_property
    def _types(self) -> list[Piece]:
        pieces = (piece_of(test, node) for test in self._tests for node in _types_in(test))
        return list(dict(filter(None, pieces)).items())

    @cached_property
    def _by_role(self) -> dict[str, list[Piece]]:
        found: dict[str, dict[str, Sequence[str]]] = defaultdict(dict)
        for test in self._tests:
            for node in _values_in(test):
                found[test.roles[node]].update(filter(None, [piece_of(test, node)]))
        return {role: list(pieces.items()) for role, pieces in found.items()}

    @cached_property
    def _by_needs(self) -> dict[frozenset[str], list[Piece]]:
        found: dict[frozenset[str], dict[str, Sequence[str]]] = defaultdict(dict)
        for test in self._tests:
            for statement, text in zip(test.statements, test.texts, strict=True):
                needs = frozenset(names_in(statement) & test.variables)
                if needs and len(text) < _LONGEST and isinstance(statement, ast.Expr | ast.Assign):
                    found[needs][text] = test.script.imports
        return {needs: list(pieces.items()) for needs, pieces in found.items()}


def piece_of(test: Parsed, node: ast.expr) -> Piece | None:
    """None if it needs a variable of its test."""
    own = {each.arg for each in ast.walk(node) if isinstance(each, ast.arg)}
    text = test.text(node)
    is_usable = len(text) < _LONGEST and (names_in(node) - own).isdisjoint(test.variables)
    return (text, test.script.imports) if is_usable else None


def _values_in(script: Parsed) -> Iterator[ast.expr]:
    for node in script.nodes:
        match node:
            case ast.Call(_, placed, named):
                yield from (each for each in placed if not isinstance(each, ast.Starred))
                yield from (each.value for each in named if each.arg)
            case ast.Assign([ast.Name()], value):
                yield value
            case ast.List(items) | ast.Tuple(items) | ast.Dict(_, items):
                yield from (each for each in items if not is_literal(each))


def _types_in(script: Parsed) -> Iterator[ast.expr]:
    """Annotations, and built-in classes and type hints that are passed and not called."""
    words = (each.split() for each in script.script.imports)
    typing = {each[-1] for each in words if each[1] in _TYPING_MODULES}
    inner = {each.func for each in script.calls}
    inner |= {each.value for each in script.nodes if isinstance(each, ast.Subscript | ast.Attribute)}
    for node in script.nodes:
        if isinstance(node, ast.arg | ast.AnnAssign) and node.annotation:
            yield node.annotation
        elif isinstance(node, ast.Name | ast.Attribute | ast.Subscript) and node not in inner:
            root = getattr(node, "value", node)
            is_built_in = isinstance(root, ast.Name) and last_name(node) in _TYPES
            if (is_built_in and hasattr(builtins, last_name(root))) or names_in(root) & typing:
                yield node
