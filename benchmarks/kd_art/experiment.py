"""Chooses tests for one subject by each strategy, and counts the mutants that they kill."""

import ast
import math
import time
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from benchmarks.kd_art import subjects
from mutweb_engine.mutants import mutants_of
from mutweb_engine.source import Source
from mutweb_engine.suggestions.strategies import CANDIDATES, Strategy

TRIALS, TESTS = 20, 500

#: For each parameter, its least and greatest value. Whole bounds mean whole numbers.
DOMAINS: dict[str, list[tuple[float, float]]] = {
    "erfc": [(-30.0, 30.0)],
    "kolmogorov": [(-5.0, 15.0)],
    "bessel_j0": [(-1000.0, 1000.0)],
    "legendre": [(-2, 30), (-2, 30), (-1.2, 1.2)],
    "airy": [(-200.0, 200.0)],
    "triangle": [(-2, 30)] * 3,
    "upper_gamma": [(-1.0, 20.0), (-1.0, 40.0)],
    "advisory": [(0, 12000), (0, 12000), (-3000, 3000), (-100, 1200), (0, 10), (0, 1000), (0, 1000), (0, 1)],
}


class Subject:
    def __init__(self, name: str) -> None:
        text = Path(subjects.__file__).read_text()
        node = next(each for each in ast.parse(text).body if getattr(each, "name", "") == name)
        source = Source("subject.py", f"import math\n{ast.get_source_segment(text, node)}\n".encode())
        self.name, self._original = name, getattr(subjects, name)
        self.mutants = [_function(mutant.content(), name) for mutant in mutants_of(source)]

    def trial(self, number: int) -> "Trial":
        points = np.random.default_rng(number).random((TESTS * CANDIDATES, len(DOMAINS[self.name])))

        @cache
        def case(index: int) -> tuple[list[float], Any]:
            arguments = [
                _scaled(*pair) for pair in zip(points[index].tolist(), DOMAINS[self.name], strict=True)
            ]
            return arguments, _outcome(self._original, arguments)

        @cache
        def kills(index: int, mutant: int) -> bool:
            arguments, expected = case(index)
            found = _outcome(self.mutants[mutant], arguments)
            both_floats = isinstance(found, float) and isinstance(expected, float)
            return not (math.isclose(found, expected, rel_tol=1e-9) if both_floats else found == expected)

        return Trial(points, kills, len(self.mutants))


class Trial:
    """5,000 candidates, the same for every strategy."""

    def __init__(self, points: NDArray[np.float64], kills: Callable[[int, int], bool], mutants: int) -> None:
        self._points, self._kills, self._mutants = points, kills, mutants

    def run(self, strategy: Strategy) -> tuple[list[float], float]:
        """The share of mutants killed after each test, and the seconds that choosing took."""
        alive, curve, seconds = list(range(self._mutants)), [], 0.0
        for start in range(0, len(self._points), CANDIDATES):
            began = time.process_time()
            index = start + strategy.choose(self._points[start : start + CANDIDATES])
            strategy.tried(self._points[index])
            seconds += time.process_time() - began
            left = [mutant for mutant in alive if not self._kills(index, mutant)]
            if len(left) < len(alive):
                began = time.process_time()
                strategy.killed(self._points[index])
                seconds += time.process_time() - began
            alive = left
            curve.append(1 - len(alive) / self._mutants)
        return curve, seconds


def _function(content: bytes, name: str) -> Any:
    scope: dict[str, Any] = {}
    exec(content, scope)
    return scope[name]


def _scaled(share: float, bounds: tuple[float, float]) -> float:
    low, high = bounds
    return math.floor(low + share * (high - low + 1)) if isinstance(low, int) else low + share * (high - low)


def _outcome(function: Any, arguments: list[float]) -> Any:
    try:
        return function(*arguments)
    except Exception as error:
        return type(error)
