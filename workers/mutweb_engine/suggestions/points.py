"""A script's place in the space of inputs, where the strategies measure distance."""

import math
import re
import zlib
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from mutweb_contract.probe_messages import Script
from mutweb_engine.suggestions.strategies import Points

_DIMENSIONS = 32
_TOKEN = re.compile(
    r"""('(?:\\.|[^'\\\n])*'|"(?:\\.|[^"\\\n])*")|(?<![\w.])(-?\d+(?:\.\d+)?(?:e-?\d+)?)|(\w+)"""
)


def points_of(scripts: Sequence[Script]) -> Points:
    """Numbers count by their size and strings by their length and letters, each at its own place."""
    points = [[0.0] * _DIMENSIONS for _ in scripts]
    for point, script in zip(points, scripts, strict=True):
        for place, token in enumerate(_TOKEN.findall(script.body)):
            size, index, weight = _features(*token)
            point[place % _DIMENSIONS] += size
            point[index] += weight
    return (np.tanh(points) + 1) / 2  # type: ignore[no-any-return]


@lru_cache(10_000)
def _features(string: str, number: str, word: str) -> tuple[float, int, float]:
    if number:
        return math.asinh(max(min(float(number), 1e12), -1e12)) / 4, 0, 0
    digest = zlib.crc32((word or "".join(sorted(set(string)))).encode(errors="replace"))
    return math.asinh(len(string)) / 4, digest % _DIMENSIONS, 0.4 if digest & 1024 else -0.4
