"""Changes a literal a little and keeps its type, so that it stays an input that a caller might pass."""

import re
from collections.abc import Sequence
from random import Random
from typing import Any

from mutweb_contract.probe_messages import PROJECT
from mutweb_engine.suggestions.patterns import sample

_NUMBERS = (0, 1, -1, 2, 3, 10, 100)
#: Such a constant may count bits.
_WIDTHS = (7, 8, 15, 16, 31, 32, 63, 64)
_PIECES = (
    *" \n\t.,:;/-_#=+*?!&%@'\"\\()[]{}<>|$",
    "0",
    "1",
    "9",
    "a",
    "A",
    "z",
    "é",
    "\xff",
    "..",
    "  ",
    "\r\n",
    "//",
    "X",
)
LONGEST = 300


class Literals:
    def __init__(
        self,
        chance: Random,
        own: Sequence[object],
        near: Sequence[object],
        seen: Sequence[object],
        far: Sequence[object] = (),
        models: Sequence[str] = (),
    ) -> None:
        """Constants of the mutant's lines and function, values that tests passed, and those of its file.

        The `models` are texts of other tests that hold one of those constants.
        """
        self._chance = chance
        self._paths = list(dict.fromkeys(filter(is_a_path, seen)))
        seen = [each for each in seen if not is_a_path(each)]
        self._numbers = [
            [each for each in some if isinstance(each, int | float) and abs(each) < 1e18]
            for some in (own, near, seen)
        ]
        self._texts = [
            [_as_text(each) for each in some if isinstance(each, str | bytes)]
            for some in (own, near, seen, far, [each for each in models if not is_a_path(each)])
        ]

    def varied(self, value: Any) -> Any:
        if isinstance(value, bool):
            return not value
        if isinstance(value, int | float):
            return self._number(value)
        if is_a_path(value):
            return self._chance.choice([value, *self._paths])
        if isinstance(value, str):
            return self._text(value)[: len(value) + LONGEST]
        if isinstance(value, bytes):
            return self._text(_as_text(value))[: len(value) + LONGEST].encode("latin-1", "replace")
        if isinstance(value, dict):
            keys = self._items([key for key in value if isinstance(key, str | int | bytes)], self.text())
            keys += [self.text()] if self._chance.random() < 0.2 else []
            return {key: value.get(key, next(iter(value.values()), self.any())) for key in keys}
        if isinstance(value, list | tuple):
            return type(value)(self._items(list(value), self.any()))
        if isinstance(value, set):
            return set(self._items(sorted(value, key=repr), self.any())) or value
        return self.any()

    def any(self) -> Any:
        return self._chance.choice([self.integer, self.text])()

    def integer(self) -> int:
        return int(self._number(self._chance.choice(_NUMBERS)))

    def real(self) -> float:
        return float(self._number(float(self._chance.choice(_NUMBERS))))

    def text(self) -> str:
        return self._known_text(("a", "b", "", "abc"))

    def _known_text(self, otherwise: Sequence[str]) -> str:
        text = str(self._pick(self._texts, otherwise))
        return sample(text, self._chance) if self._chance.random() < 0.7 else text

    def _pick(self, sources: Sequence[Sequence[Any]], otherwise: Sequence[Any]) -> Any:
        return self._chance.choice(self._chance.choice([*filter(None, sources), otherwise]))

    def _number(self, value: float) -> float:
        if not abs(value) < 1e18:
            return value + 1
        chance, known = self._chance, self._pick(self._numbers, _NUMBERS)
        other, step = self._pick(self._numbers, _NUMBERS), chance.choice([-1, 0, 0, 1])
        options = [
            known + step,
            known + step,
            known,
            value + step,
            -value,
            known * other + step,
            known + other,
        ]
        options += [value * 2, value / 2, value + known, chance.randint(-3, 12), known - other]
        options += [chance.uniform(0, 2 * known), 10 ** chance.uniform(0, 6), value * known]
        if isinstance(known, int) and known in _WIDTHS:
            options += [2 ** (known - chance.randrange(2)) - chance.randrange(2)] * 2
        if isinstance(value, float) or (isinstance(known, float) and chance.random() < 0.5):
            options += [known + step / 2, known * (1 + step / 100), chance.random(), value + 0.1]
            return float(f"{chance.choice(options):.{chance.choice([2, 4, 12])}g}")
        return int(chance.choice(options))

    def _text(self, text: str) -> str:
        chance = self._chance
        # Words, runs of digits and single marks are what parsers see.
        tokens = re.findall(r"[^\W\d]+|\d+|.", text, re.DOTALL) if chance.random() < 0.7 else list(text)
        if "\n" in text.strip() and chance.random() < 0.5:
            return self._lines(text.splitlines(keepends=True))
        start = chance.choice([0, len(tokens), *[chance.randint(0, len(tokens))] * 3])
        end = min(start + chance.choice([0, 0, 1, 1, 1, 2, 3, len(tokens)]), len(tokens))
        before, part, after = "".join(tokens[:start]), "".join(tokens[start:end]), "".join(tokens[end:])
        known = self._known_text(_PIECES)
        match chance.randrange(16):
            case 0:
                return known
            case 1 | 2:
                return before + after
            case 3:
                return before + part * chance.choice([2, 2, 3, min(abs(self.integer()), LONGEST)]) + after
            case 4:
                return chance.choice([before + part.swapcase() + after, text.upper(), text.lower(), ""])
            case 5:
                return re.sub(r"\d{1,18}", lambda at: self._digits(at[0]), text)
            case 6:
                length = min(abs(self.integer()), LONGEST)
                return (text + (text[-1:] or "a") * length)[:length]
            case 7 | 8:
                pieces = re.findall(r"\w+|.", known, re.DOTALL)
                at = chance.randint(0, len(pieces))
                return before + "".join(pieces[at : at + chance.choice([1, 1, 2, 4, len(pieces)])]) + after
            case 9:
                return before + chance.choice(_PIECES) + after
            case 10:
                return (
                    text + chance.choice(["", " ", *re.findall(r"\W", text)]) + chance.choice([text, known])
                )
            case 11:
                piece = chance.choice([*_PIECES, *re.findall(r"\W", known)])
                return chance.choice([piece + text, text + piece, before + piece + part + after])
            case 12:
                return before + chance.choice(tokens or [""]) + part + after
            case 13:
                # Two texts of one format can be joined where each has a mark, such as a URL's `#`.
                mark = chance.choice(re.findall(r"\W", known) or [""])
                head = text.partition(mark)[0] if mark and chance.random() < 0.7 else text
                return head + known[known.find(mark) :]
        return before + known + after

    def _lines(self, lines: list[str]) -> str:
        """A line moves, goes, or comes again, from this text or another."""
        chance = self._chance
        line = (
            chance.choice(self.text().splitlines() or [""]) if chance.random() < 0.3 else chance.choice(lines)
        )
        if line in lines and chance.random() < 0.5:
            lines.remove(line)
            if chance.random() < 0.5:
                return "".join(lines)
        lines.insert(chance.randint(0, len(lines)), line.removesuffix("\n") + "\n")
        return "".join(lines)

    def _digits(self, digits: str) -> str:
        return str(abs(int(self._number(int(digits))))) if self._chance.random() < 0.5 else digits

    def _items(self, items: list[Any], stranger: Any) -> list[Any]:
        chance = self._chance
        if not items:
            return [stranger]
        at = chance.randrange(len(items))
        length = min(abs(self.integer()), 24)
        options = [items[:at] + items[at + 1 :], [], items[::-1], [*items, items[at]], [items[at]]]
        options += [(items * length)[:length], [*items, self.varied(items[at])]]
        if isinstance(items[at], str):
            options.append([*items[: at + 1], self.text(), *items[at + 1 :]])
        return chance.choice(options)


def is_a_path(value: object) -> bool:
    """Of one of the project's files. With a letter changed it would be of none."""
    return isinstance(value, str) and value.startswith(PROJECT)


def _as_text(value: str | bytes) -> str:
    return value if isinstance(value, str) else value.decode("latin-1")
