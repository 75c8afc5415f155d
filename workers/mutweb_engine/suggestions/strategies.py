"""Which of ten candidate inputs to try next. Inputs are points in the unit cube.

After Patrick and Jia, "Kernel Density Adaptive Random Testing" (2015).
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

Points = NDArray[np.float64]

CANDIDATES = 10
#: The number of inputs after which ART gives way, as a line in the mutant count. See docs/suggestions.md.
SWITCH_AT_NONE, SWITCH_PER_MUTANT, EARLIEST_SWITCH = 228, -1.73, 10
_NARROWEST = 0.01


class Strategy:
    """Random testing: the candidates are drawn by chance, so the first is as good as any."""

    #: How many it needs to be shown.
    candidates = 1

    def choose(self, candidates: Points) -> int:
        return 0

    def tried(self, point: Points) -> None:
        """Called for each chosen input, at once."""

    def killed(self, point: Points) -> None:
        """Called for each input that killed a mutant which no earlier input had."""


class _Cloud:
    """Points that are added one by one, at a constant cost each."""

    def __init__(self) -> None:
        self._store, self._norms, self.count = np.empty((0, 0)), np.empty(0), 0

    def add(self, point: Points) -> None:
        if self.count == len(self._store):
            self._store = np.resize(self._store, (2 * self.count + 16, len(point)))
            self._norms = np.resize(self._norms, len(self._store))
        self._store[self.count], self._norms[self.count] = point, point @ point
        self.count += 1

    @property
    def points(self) -> Points:
        return self._store[: self.count]

    def squared_distances(self, others: Points) -> Points:
        found: Points = self._norms[: self.count] - 2 * others @ self.points.T
        return found + (others * others).sum(axis=1, keepdims=True)  # type: ignore[no-any-return]


class Adaptive(Strategy):
    """ART: the candidate whose nearest tried input is farthest."""

    candidates = CANDIDATES

    def __init__(self) -> None:
        self._tried = _Cloud()

    def choose(self, candidates: Points) -> int:
        return int(self._tried.squared_distances(candidates).min(axis=1).argmax()) if self._tried.count else 0

    def tried(self, point: Points) -> None:
        self._tried.add(point)


class KernelDensity(Strategy):
    """KD-ART: the candidate where killing inputs are densest, or with `intensify` off, sparsest."""

    candidates = CANDIDATES

    def __init__(self, intensify: bool) -> None:
        self._sign, self._killers, self._bandwidth = 1 if intensify else -1, _Cloud(), 1.0

    def choose(self, candidates: Points) -> int:
        if not self._killers.count:
            return 0
        exponents = self._killers.squared_distances(candidates) / (-2 * self._bandwidth**2)
        # In logarithms, since far from every killer the densities would all round to zero.
        return int((self._sign * np.logaddexp.reduce(exponents, axis=1)).argmax())

    def killed(self, point: Points) -> None:
        self._killers.add(point)
        scotts_factor = self._killers.count ** (-1 / (len(point) + 4))
        self._bandwidth = max(
            float(np.sqrt(self._killers.points.var(axis=0).mean())) * scotts_factor, _NARROWEST
        )


class Switching(Strategy):
    """ART for the first inputs, then KD-ART."""

    candidates = CANDIDATES

    def __init__(self, after: float, intensify: bool = True) -> None:
        self._left, self._first, self._then = after, Adaptive(), KernelDensity(intensify)

    def choose(self, candidates: Points) -> int:
        return (self._first if self._left > 0 else self._then).choose(candidates)

    def tried(self, point: Points) -> None:
        self._left -= 1
        if self._left > 0:
            self._first.tried(point)

    def killed(self, point: Points) -> None:
        self._then.killed(point)


#: Each is made from the number of mutants in the code under test.
STRATEGIES: dict[str, Callable[[int], Strategy]] = {
    "random": lambda mutants: Strategy(),
    "art": lambda mutants: Adaptive(),
    "intensify": lambda mutants: KernelDensity(intensify=True),
    "diversify": lambda mutants: KernelDensity(intensify=False),
    "switch": lambda mutants: Switching(max(SWITCH_AT_NONE + SWITCH_PER_MUTANT * mutants, EARLIEST_SWITCH)),
}
DEFAULT = "switch"
