"""Compares two arrays by more than another processor's rounding, and picks what a test asserts of them."""

import base64
import json
import math
import re
from dataclasses import dataclass, replace
from decimal import Decimal

import numpy as np
from numpy.typing import NDArray

from mutweb_contract.probe_messages import Fact, Observation
from mutweb_engine.suggestions.scripts import value_of

#: By a float's bits, as powers of ten: the tolerance below the largest cell's, and the least tolerance.
_PRECISIONS = {16: (1, -2), 32: (3, -5), 64: (5, -9)}
#: The mutant must be this many tolerances away.
_CLEARLY = 5
#: A cell this large that both sides share is a mask's, and says nothing of the others' rounding.
_MASKING = 1e8
_MOST_LISTED, _MOST_AXES = 9, 64
_NUMBER = re.compile(r"-?\d+(?:\.\d+)?(?:E[-+]\d+)?")
_UNTRUSTED = (ValueError, TypeError, ArithmeticError, LookupError, RecursionError)

Cells = NDArray[np.float64]


def compare(original: Observation, mutant: Observation) -> None:
    """Their facts of kind "cells" give way to ones that a test can assert."""
    places = {fact[:2] for seen in (original, mutant) for fact in seen.facts if fact.kind == "cells"}
    if not places:
        return
    ours, theirs = (_take(seen, places) for seen in (original, mutant))
    for place, fact in ours.items():
        try:
            if place not in theirs:
                original.facts += _Array.of(fact).listed()
            elif fact != theirs[place]:
                parts = _Array.of(fact).against(_Array.of(theirs[place]))
                for seen, part in zip((original, mutant), parts, strict=False):
                    seen.facts.append(part)
        except _UNTRUSTED:
            continue


def approximately(fact: Fact) -> str:
    """The source of what a fact of kind "rounded" equals."""
    last_digit = Decimal(_NUMBER.findall(fact.value)[0]).as_tuple().exponent
    return f"pytest.approx({trimmed(fact.value)}, abs=1e{last_digit})"


def trimmed(value: str) -> str:
    return _NUMBER.sub(lambda number: repr(float(number[0]) + 0.0), value)


def _take(seen: Observation, places: set[tuple[int, str]]) -> dict[tuple[int, str], Fact]:
    """Only its many digits show that a float was a 32-bit one, so 1.0 on one side is a plain fact."""
    taken = {fact[:2]: fact for fact in seen.facts if fact[:2] in places and _holds_numbers(fact)}
    seen.facts = [fact for fact in seen.facts if fact.kind != "cells" and taken.get(fact[:2]) is not fact]
    return taken


def _holds_numbers(fact: Fact) -> bool:
    value = value_of(fact.value) if fact.kind in ("equals", "near") else None
    items = value if isinstance(value, list) and value else [value]
    return fact.kind == "cells" or all(type(each) is float for each in items)


@dataclass
class _Array:
    fact: Fact
    shape: list[int]
    #: 0 for whole numbers.
    bits: int
    #: Of a large array only every so many cells are known.
    stride: int
    #: It is a float or a list.
    is_plain: bool
    cells: Cells

    @classmethod
    def of(cls, fact: Fact) -> "_Array":
        if fact.kind != "cells":
            floats = np.array(value_of(fact.value), dtype=float)
            return cls(fact, list(floats.shape), 32, 1, True, floats.ravel())
        shape, bits, stride, is_plain, packed = json.loads(fact.value)
        if len(shape) > _MOST_AXES or any(type(each) is not int for each in [*shape, bits, stride]):
            raise TypeError
        if len(cells := np.frombuffer(base64.b64decode(packed))) != -(-math.prod(shape) // stride):
            raise ValueError
        return cls(fact, shape, bits, stride, is_plain, cells)

    def listed(self) -> list[Fact]:
        return [self._whole(self._last_digit(self.cells))] if self._can_be_listed else []

    def against(self, other: "_Array") -> list[Fact]:
        """One fact for each, or none if they are close. An array's shape has a fact of its own."""
        if self.shape != other.shape or self.stride != other.stride:
            return [*self.listed(), *other.listed()] if self.is_plain else []
        sides, is_same = (self, replace(self, cells=other.cells)), self.cells == other.cells
        is_masked = is_same & (abs(self.cells) >= _MASKING)
        digit = self._last_digit(self.cells[~is_masked])
        with np.errstate(all="ignore"):
            gaps = np.nan_to_num(abs(self.cells - other.cells), nan=math.inf)
        at = int(np.argmax(gaps := np.where(np.isfinite(self.cells), gaps, 0)))
        if gaps[at] > (_CLEARLY * 10.0**digit if self.bits else 0):
            is_short = self._can_be_listed and not is_masked.any()
            return [each._whole(digit) if is_short else each._one(at, digit) for each in sides]
        lost = np.flatnonzero(np.isinf(self.cells) & ~is_same)
        return [each._as_text(int(lost[0])) for each in sides] if len(lost) else []

    @property
    def _can_be_listed(self) -> bool:
        return 0 < math.prod(self.shape) <= _MOST_LISTED and bool(np.isfinite(self.cells).all())

    def _last_digit(self, cells: Cells) -> int:
        """A sum's error goes with its largest term, so a cell near zero is no more exact than the others."""
        digits, least = _PRECISIONS[min(max(self.bits, 16), 64)]
        largest = abs(cells[np.isfinite(cells)]).max(initial=10.0**least)
        return max(math.floor(math.log10(largest)) - digits, least)

    def _whole(self, digit: int) -> Fact:
        if not self.shape:
            return self._one(0, digit)
        reading = "" if self.is_plain else f"{'.flatten()' * (len(self.shape) > 1)}.tolist()"
        texts = (self._text(each, digit) for each in self.cells)
        return self._fact(self.fact.about + reading, f"[{', '.join(texts)}]")

    def _one(self, at: int, digit: int) -> Fact:
        return self._fact(self._cell(at), self._text(self.cells[at], digit))

    def _as_text(self, at: int) -> Fact:
        return Fact(self.fact.step, f"str({self._cell(at)})", "equals", repr(str(self.cells[at])))

    def _cell(self, at: int) -> str:
        index = ", ".join(map(str, np.unravel_index(at * self.stride, self.shape)))
        return f"{self.fact.about}{f'[{index}]' * bool(self.shape)}{'' if self.is_plain else '.item()'}"

    def _fact(self, about: str, value: str) -> Fact:
        return Fact(self.fact.step, about, "rounded" if self.bits else "equals", value)

    def _text(self, cell: float, digit: int) -> str:
        if not math.isfinite(cell):
            return str(cell)
        return str(Decimal(f"{round(cell / 10.0**digit)}E{digit}") if self.bits else int(cell))
