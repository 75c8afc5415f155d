"""Steps that change an input's own functions and classes, which are what a decorator or a metaclass takes."""

import ast
from collections.abc import Sequence
from copy import copy
from functools import cached_property
from random import Random

from mutweb_contract.probe_messages import Script
from mutweb_engine.suggestions.hints import Function, last_name
from mutweb_engine.suggestions.literals import Literals
from mutweb_engine.suggestions.parents import Parent
from mutweb_engine.suggestions.scripts import Parsed
from mutweb_engine.suggestions.splicing import Piece, Splicing, piece_of
from mutweb_engine.suggestions.target import Target

_MOST_LINES = 8
_OF_METHODS = ("staticmethod", "classmethod", "property")
_ERRORS = ("ValueError", "KeyError", "TypeError", "RuntimeError", "StopIteration")
_MORE_PARAMETERS = ("extra={}", "*args", "*, extra={}", "**kwargs")


class Definitions:
    def __init__(
        self, chance: Random, target: Target, literals: Literals, splicing: Splicing, tests: Sequence[Parsed]
    ) -> None:
        self._chance, self._target, self._literals = chance, target, literals
        self._splicing, self._tests = splicing, tests

    def other(self, parent: Parent) -> Script:
        node = self._chance.choice(parent.parsed.definitions)
        if self._chance.random() < 0.3:
            return self._other_decorators(parent.parsed, node)
        if isinstance(node, ast.ClassDef):
            return self._chance.choice([self._other_members] * 3 + [self._other_bases])(parent.parsed, node)
        steps = [
            self._other_body,
            self._other_body,
            self._other_parameters,
            self._annotated,
            self._other_kind,
        ]
        return self._chance.choice(steps)(parent.parsed, node)

    def _other_decorators(self, parsed: Parsed, node: Function | ast.ClassDef) -> Script:
        chance, decorators = self._chance, list(node.decorator_list)
        is_a_method = isinstance(node, Function) and node not in parsed.statements
        text, imports = chance.choice(
            [*self._decorators, *((each, ()) for each in _OF_METHODS if is_a_method)]
        )
        at = chance.randint(0, len(decorators))
        if decorators[at:] and chance.random() < 0.6:
            gone = decorators.pop(at)
            if isinstance(gone, ast.Attribute) and chance.random() < 0.6:
                # As `deleter` in place of `setter`.
                text = f"{ast.unparse(gone.value)}.{chance.choice(self._target.entries)[2]}"
            elif chance.random() < 0.5:
                return parsed.with_parts(node, decorator_list=decorators)
        decorators.insert(at, _expression(text))
        return parsed.with_parts(node, imports, decorator_list=decorators)

    def _other_members(self, parsed: Parsed, node: ast.ClassDef) -> Script:
        """One less, or one from a class of this input or of another test."""
        chance, members = self._chance, list(node.body)
        if chance.random() < 0.3:
            del members[chance.randrange(len(members))]
            return parsed.with_parts(node, body=members or [ast.Pass()])
        own: list[Piece] = [(ast.unparse(each), ()) for each in _members_in(parsed)]
        text, imports = chance.choice(chance.choice([own, self._members]))
        members.insert(chance.choice([0, len(members)]), ast.parse(text).body[0])
        return parsed.with_parts(node, imports, body=members)

    def _other_bases(self, parsed: Parsed, node: ast.ClassDef) -> Script:
        """It derives from an earlier class as well, or a class derives from it in its place."""
        earlier = [
            each for each in parsed.statements if isinstance(each, ast.ClassDef) and each.lineno < node.lineno
        ]
        if earlier and self._chance.random() < 0.5:
            base = ast.Name(self._chance.choice(earlier).name)
            return parsed.with_parts(node, bases=self._chance.choice([[base], [base, *node.bases]]))
        at, name = parsed.statements.index(node), f"{node.name}Base"
        renamed = parsed.texts[at].replace(f"class {node.name}", f"class {name}", 1)
        heir = copy(node)
        heir.bases, heir.keywords = [ast.Name(name)], []
        heir.body = self._chance.choice([[ast.Pass()], [self._chance.choice(node.body)]])
        return parsed.of([*parsed.texts[:at], renamed, ast.unparse(heir), *parsed.texts[at + 1 :]])

    def _other_body(self, parsed: Parsed, node: Function) -> Script:
        """It raises, gives back what it was given, or gets a docstring."""
        chance, words = self._chance, self._target.near_words
        names = [each.arg for each in _parameters(node)]
        error = chance.choice([*_ERRORS, *(each for each in _ERRORS if each in words)])
        text = chance.choice(
            [
                f"raise {error}",
                f"return [{', '.join(names)}]",
                f"return {self._literals.any()!r}",
                "yield 1",
                "'Summary.'",
            ]
        )
        kept = node.body if text.startswith("'") else []
        return parsed.with_parts(node, body=[*ast.parse(text).body, *kept])

    def _other_parameters(self, parsed: Parsed, node: Function) -> Script:
        given = [*filter(None, [ast.unparse(node.args)])]
        if _parameters(node) and self._chance.random() < 0.3:
            given[0] += f"={self._literals.any()!r}"
        else:
            given.append(self._chance.choice(_MORE_PARAMETERS).format(repr(self._literals.any())))
        return parsed.with_parts(node, args=ast.parse(f"def f({', '.join(given)}): pass").body[0].args)  # type: ignore[attr-defined]

    def _annotated(self, parsed: Parsed, node: Function) -> Script:
        text, imports = self._splicing.type()
        parameter = self._chance.choice([*_parameters(node), None])
        if parameter is None:
            return parsed.with_parts(node, imports, returns=_expression(text))
        return parsed.with_parts(parameter, imports, annotation=_expression(text))

    def _other_kind(self, parsed: Parsed, node: Function) -> Script:
        """With `async` or without."""
        lines, at = parsed.script.body.split("\n"), node.lineno - 1
        old, new = (
            ("async def ", "def ") if isinstance(node, ast.AsyncFunctionDef) else ("def ", "async def ")
        )
        lines[at] = lines[at].replace(old, new, 1)
        return Script(parsed.script.imports, "\n".join(lines))

    @cached_property
    def _decorators(self) -> list[Piece]:
        """Those that lead to the mutant come twice."""
        leading = {name for _, _, name in self._target.entries}
        found = [
            (piece, last_name(each) in leading)
            for test in self._tests
            for node in test.definitions
            for each in node.decorator_list
            if (piece := piece_of(test, each))
        ]
        pieces = {text: (imports, leads) for (text, imports), leads in found}
        return [(text, imports) for text, (imports, leads) in pieces.items() for _ in range(1 + leads)]

    @cached_property
    def _members(self) -> list[Piece]:
        found = {ast.unparse(each): test.script.imports for test in self._tests for each in _members_in(test)}
        return list(found.items())


def _parameters(node: Function) -> list[ast.arg]:
    named = (each for each in ast.walk(node.args) if isinstance(each, ast.arg))
    return [each for each in named if each.arg not in ("self", "cls")]


def _members_in(script: Parsed) -> list[ast.stmt]:
    members = (each for node in script.definitions if isinstance(node, ast.ClassDef) for each in node.body)
    return [each for each in members if (each.end_lineno or 0) - each.lineno < _MOST_LINES]


def _expression(text: str) -> ast.expr:
    return ast.parse(text, mode="eval").body
