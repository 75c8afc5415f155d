"""Steps that change the values in an input, and leave its calls as they are."""

import ast
import re
from collections.abc import Callable
from random import Random
from typing import Any

from mutweb_contract.probe_messages import Script
from mutweb_engine.suggestions.fixed_parts import planted
from mutweb_engine.suggestions.influence import Influence
from mutweb_engine.suggestions.literals import LONGEST, Literals, is_a_path
from mutweb_engine.suggestions.parents import Parent
from mutweb_engine.suggestions.scripts import value_of
from mutweb_engine.suggestions.target import Target

_MOST_ITEMS = 2000
_COMPARISONS = ("<", "<=", ">", ">=", "==", "!=")


class Values:
    def __init__(self, chance: Random, target: Target, literals: Literals) -> None:
        self._chance, self._target, self._literals = chance, target, literals
        self.influence = Influence(chance)

    def other(self, parent: Parent) -> Script:
        node, value = self._literal(parent)
        for _ in range(self._chance.choice([1, 1, 1, 2, 3])):
            value = self._literals.varied(value)
        return parent.parsed.replacing(node, repr(value))

    def emptied(self, parent: Parent) -> Script:
        """Code tells an empty value or a zero from the rest with no constant that would give that away."""
        node, value = self._chance.choice([each for each in parent.parsed.literals if each[1]])
        return parent.parsed.replacing(node, repr(type(value)()))

    def other_everywhere(self, parent: Parent) -> Script:
        """A key that is set and then read must change in both places."""
        _, value = self._chance.choice([each for each in parent.parsed.literals if _is_scalar(each[1])])
        text = repr(self._literals.varied(value))
        same = (node for node, each in parent.parsed.literals if type(each) is type(value) and each == value)
        return parent.parsed.replacing_each(dict.fromkeys(same, text))

    def aimed(self, parent: Parent) -> Script:
        """A value that was seen on the mutant's line gives way to what that line may compare it with."""
        chance, met = self._chance, [each for each in map(value_of, parent.met) if _is_scalar(each)]
        node, value = self._literal(parent, scalar=True)
        wanted: Any = chance.choice([*self._target.focus * 3, *self._target.constants, *met])
        if isinstance(wanted, int | float):
            wanted += chance.choice([-1, 0, 0, 1])
        if isinstance(value, int | float):
            number = len(wanted) if isinstance(wanted, str | bytes) else wanted
            seen = chance.choice([value, *(each for each in met if isinstance(each, int | float))])
            # The line may see it with something added, or in another unit.
            options = [number, value + number - seen, type(value)(value * number / (seen or 1))]
            return parent.parsed.replacing(node, repr(chance.choice(options)))
        text = _text(value)
        # Another entry of the same table shows where this one belongs.
        known = chance.choice([met, self._target.constants])
        parts = [at for each in known if (at := _find(_text(each), text))]
        words = re.finditer(r"\d+" if isinstance(wanted, int) else r"\w+", text)
        start, end = chance.choice(parts or [each.span() for each in words] or [(0, len(text))])
        new = _text(wanted)
        if not re.search(r"\w", new) and chance.random() < 0.5:
            # A separator needs something on each side.
            new = text[start:end] + new + chance.choice([text[start:end], self._literals.text()])
        return parent.parsed.replacing(node, _source_like(value, text[:start] + new + text[end:]))

    def planted(self, parent: Parent) -> Script:
        """Text gets what the mutant's function looks for at fixed places, such as a file's signature."""
        if not self._target.fixed_parts:
            raise LookupError
        return self._rewritten(parent, lambda text: planted(text, self._target.fixed_parts, self._chance))

    def resized(self, parent: Parent) -> Script:
        """Text gets a length that the mutant's line may compare with, and keeps its ends, such as quotes."""
        numbers = [each for each in self._target.constants if type(each) is int and 0 <= each <= LONGEST]
        wanted = self._chance.choice(numbers) + self._chance.choice([-1, 0, 0, 1])
        counts = [each for each in map(value_of, parent.met) if type(each) is int and abs(each) <= LONGEST]

        def resize(text: str) -> str:
            # The line may see the length with something added.
            length = max(len(text) + wanted - self._chance.choice([len(text), *counts]), 0)
            start = (text[:-1] + text[len(text) // 2] * length)[: max(length - 1, 0)]
            return start + text[-1:] * bool(length)

        return self._rewritten(parent, resize)

    def indexing(self, parent: Parent) -> Script:
        """A character gets the code that picks the mutant's entry from its table, in its block of Unicode."""
        place = self._chance.choice(self._target.places)

        def index(text: str) -> str:
            at = self._chance.choice([text.index(max(text)), self._chance.randrange(len(text))])
            return text[:at] + chr(ord(text[at]) // 256 * 256 + place) + text[at + 1 :]

        return self._rewritten(parent, index)

    def _rewritten(self, parent: Parent, change: Callable[[str], str]) -> Script:
        """A text, or the part of one that the mutant's line saw."""
        texts = [each for each in parent.parsed.literals if isinstance(each[1], str | bytes)]
        node, value = self.influence.pick(parent, [each for each in texts if not is_a_path(each[1])])
        text = _text(value)
        met = (each for each in map(value_of, parent.met) if isinstance(each, str | bytes))
        start, end = self._chance.choice(
            [(0, len(text)), *filter(None, (_find(_text(each), text) for each in met))]
        )
        text = text[:start] + change(text[start:end]) + text[end:]
        return parent.parsed.replacing(node, _source_like(value, text))

    def not_finite(self, parent: Parent) -> Script:
        node, _ = self._chance.choice([each for each in parent.parsed.literals if _is_scalar(each[1])])
        return parent.parsed.replacing(node, f"float({self._chance.choice(['nan', 'inf', '-inf'])!r})")

    def twin(self, parent: Parent) -> Script:
        """Boundaries lie where two values are equal."""
        node, value = self._chance.choice(parent.parsed.literals)
        alike = [each for _, each in parent.parsed.literals if type(each) is type(value) and each != value]
        return parent.parsed.replacing(node, repr(self._chance.choice(alike)))

    def of_another_type(self, parent: Parent) -> Script:
        """One that the mutant's function names."""
        node, value = self._chance.choice(parent.parsed.literals)
        items = list(value) if isinstance(value, list | tuple) else [value]
        options = {
            "None": None,
            "str": _text(value) if _is_scalar(value) else self._literals.text(),
            "bytes": _text(value).encode(errors="replace") if _is_scalar(value) else b"a",
            "int": self._literals.integer(),
            "float": self._literals.real(),
            "bool": self._chance.random() < 0.5,
            "list": items,
            "tuple": tuple(items),
            "dict": {"a": value},
        }
        named = [
            each
            for name, each in options.items()
            if name in self._target.types and type(each) is not type(value)
        ]
        return parent.parsed.replacing(node, repr(self._chance.choice(named)))

    def other_items(self, parent: Parent) -> Script:
        """Of a list whose items need not be literals."""
        parsed, chance = parent.parsed, self._chance
        node = chance.choice([each for each in parsed.nodes if isinstance(each, ast.List)])
        items = [parsed.text(each) for each in node.elts]
        item = items.pop(at := chance.randrange(len(items)))
        for _ in range(chance.choice([0, 1, 2])):
            items.insert(chance.choice([at, 0, len(items)]), item)
        return parsed.replacing(node, f"[{', '.join(items)}]")

    def many_items(self, parent: Parent) -> Script:
        """A list gets a length that the code names, such as a batch's size, too great to write out."""
        sizes = [each for each in self._target.constants if type(each) is int and 8 < each <= _MOST_ITEMS]
        size = self._chance.choice(sizes) + self._chance.choice([0, 1])
        if "] * " in parent.parsed.script.body:
            raise LookupError
        nodes = (each for each in parent.parsed.nodes if isinstance(each, ast.List | ast.Tuple))
        node = self._chance.choice([each for each in nodes if isinstance(each.ctx, ast.Load)])
        return parent.parsed.replacing(node, f"[{parent.parsed.text(node.elts[0])}] * {size}")

    def other_operands(self, parent: Parent) -> Script:
        parsed, chance = parent.parsed, self._chance
        node = chance.choice([each for each in parsed.nodes if isinstance(each, ast.Compare | ast.BinOp)])
        left, right = node.left, node.comparators[0] if isinstance(node, ast.Compare) else node.right
        one, other = parsed.text(left), parsed.text(right)
        if one.startswith("hash("):  # Which is the greater differs from run to run.
            raise LookupError
        if isinstance(node, ast.Compare) and chance.random() < 0.3:
            return parsed.replacing(node, f"{one} {chance.choice(_COMPARISONS)} {other}")
        return parsed.replacing_each(chance.choice([{left: other, right: one}, {left: other}, {right: one}]))

    def _literal(self, parent: Parent, scalar: bool = False) -> tuple[ast.expr, object]:
        """One that shows on the mutant's line, whole or in part, is likelier to matter there."""
        options = [each for each in parent.parsed.literals if not scalar or _is_scalar(each[1])]
        if self._chance.random() < 0.5:
            met = [_text(each) for each in map(value_of, parent.met) if _is_scalar(each)]
            options = [each for each in options if any(_shows(each[1], one) for one in met)] or options
        return self.influence.pick(parent, options)


def _source_like(value: object, text: str) -> str:
    return repr(text if isinstance(value, str) else text.encode("latin-1"))


def _shows(value: object, met: str) -> bool:
    if isinstance(value, str | bytes) and len(met) > 1:
        return met.lower() in _text(value).lower()
    return _is_scalar(value) and _text(value) == met


def _find(part: str, text: str) -> tuple[int, int] | None:
    start = text.lower().find(part.lower()) if part else -1
    return (start, start + len(part)) if start >= 0 else None


def _is_scalar(value: object) -> bool:
    return type(value) in (int, float, str, bytes) and not is_a_path(value)


def _text(value: Any) -> str:
    return value.decode("latin-1") if isinstance(value, bytes) else str(value)
