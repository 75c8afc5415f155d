"""Compares two arrays by more than another processor's rounding, and picks what a test asserts of them."""

import base64
import json
import math
import re
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from mutweb_contract.probe_messages import Fact, Observation

#: By a float's bits, as powers of ten: the tolerance below the largest cell's, and the least tolerance.
_PRECISIONS = {16: (1, -2), 32: (3, -5), 64: (5, -9)}
#: The mutant must be this many tolerances away.
_CLEARLY = 5
_MOST_LISTED = 9
_NUMBER = re.compile(r"-?\d[\d.]*(?:E[-+]\d+)?")
_UNTRUSTED = (ValueError, TypeError, ArithmeticError, LookupError, RecursionError)


def compare(original: Observation, mutant: Observation) -> None:
    """Their facts of kind "cells" give way to ones that a test can assert."""
    ours, theirs = (
        {one[:2]: one for one in each.facts if one.kind == "cells"} for each in (original, mutant)
    )
    for seen in (original, mutant) if ours or theirs else ():
        seen.facts = [fact for fact in seen.facts if fact.kind != "cells"]
    for key, fact in ours.items():
        try:
            if key not in theirs:
                original.facts += _Array.of(fact).listed()
            elif fact != theirs[key]:
                parts = _Array.of(fact).against(_Array.of(theirs[key]))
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
    cells: NDArray[np.float64]

    @classmethod
    def of(cls, fact: Fact) -> "_Array":
        shape, bits, stride, is_plain, packed = json.loads(fact.value)
        return cls(fact, shape, bits, stride, is_plain, np.frombuffer(base64.b64decode(packed)))

    def listed(self) -> list[Fact]:
        return [self._whole(self.cells)] if self._can_be_listed else []

    def against(self, other: "_Array") -> list[Fact]:
        """One fact for each, or none if they are close."""
        if (self.shape, self.stride) != (other.shape, other.stride):
            return []
        with np.errstate(all="ignore"):
            gaps = np.nan_to_num(abs(self.cells - other.cells), nan=math.inf) * np.isfinite(self.cells)
        at = int(np.argmax(gaps := np.nan_to_num(gaps)))
        if gaps[at] <= (_CLEARLY * 10.0**self._last_digit if self.bits else 0):
            return []
        return [
            self._whole(each.cells) if self._can_be_listed else self._one(each.cells, at)
            for each in (self, other)
        ]

    @property
    def _can_be_listed(self) -> bool:
        return 0 < math.prod(self.shape) <= _MOST_LISTED and bool(np.isfinite(self.cells).all())

    @cached_property
    def _last_digit(self) -> int:
        """A sum's error goes with its largest term, so a cell near zero is no more exact than the others."""
        digits, least = _PRECISIONS[min(max(self.bits, 16), 64)]
        largest = abs(self.cells[np.isfinite(self.cells)]).max(initial=10.0**least)
        return max(math.floor(math.log10(largest)) - digits, least)

    def _whole(self, cells: NDArray[np.float64]) -> Fact:
        if not self.shape:
            return self._fact("" if self.is_plain else ".item()", self._text(cells[0]))
        reading = "" if self.is_plain else f"{'.flatten()' * (len(self.shape) > 1)}.tolist()"
        return self._fact(reading, f"[{', '.join(map(self._text, cells))}]")

    def _one(self, cells: NDArray[np.float64], at: int) -> Fact:
        index = ", ".join(map(str, np.unravel_index(at * self.stride, self.shape)))
        return self._fact(f"[{index}]{'' if self.is_plain else '.item()'}", self._text(cells[at]))

    def _fact(self, reading: str, value: str) -> Fact:
        return Fact(self.fact.step, self.fact.about + reading, "rounded" if self.bits else "equals", value)

    def _text(self, cell: float) -> str:
        if not math.isfinite(cell):
            return str(cell)
        return str(
            Decimal(f"{round(cell / 10.0**self._last_digit)}E{self._last_digit}") if self.bits else int(cell)
        )
