"""A score over time, as the parts of an SVG that is 100 units each way."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import groupby
from typing import Any, NamedTuple

#: More would run together, and each is a link.
_MOST_DOTS = 60
_AXIS_STEP = 10


class Sample(NamedTuple):
    moment: datetime
    #: None breaks the line.
    value: float | None
    interval: tuple[float, float] | None
    #: What a dot stands for.
    subject: Any = None


@dataclass(frozen=True)
class Trend:
    line: str
    #: A bar for each sampled score's confidence interval.
    whiskers: str
    dots: list[tuple[str, Sample]]
    threshold: str | None
    #: The axis, from its top.
    levels: tuple[int, int, int]
    first: Sample
    last: Sample


def trend(samples: Sequence[Sample], threshold: float | None = None) -> Trend | None:
    """The samples are in order of time. None when nothing was measured."""
    measured = [sample for sample in samples if sample.value is not None]
    if not measured:
        return None
    values = [
        value for each in measured for value in (each.value, *(each.interval or ())) if value is not None
    ]
    values += [] if threshold is None else [threshold]
    bottom = min(_AXIS_STEP * math.floor(min(values) / _AXIS_STEP), 100 - _AXIS_STEP)
    top = max(_AXIS_STEP * math.ceil(max(values) / _AXIS_STEP), bottom + _AXIS_STEP)
    start, seconds = measured[0].moment, (measured[-1].moment - measured[0].moment).total_seconds()

    def height(value: float) -> str:
        return f"{100 * (top - value) / (top - bottom):.1f}"

    def place(sample: Sample, value: float | None) -> str:
        across = (sample.moment - start).total_seconds() / seconds if seconds else 1
        return f"{100 * across:.1f} {height(value or 0)}"

    stretches = [list(each) for is_gap, each in groupby(samples, lambda one: one.value is None) if not is_gap]
    return Trend(
        line="".join(f"M{'L'.join(place(one, one.value) for one in each)}h0" for each in stretches),
        whiskers="".join(
            f"M{place(one, one.interval[0])}V{height(one.interval[1])}" for one in measured if one.interval
        ),
        dots=[(place(one, one.value), one) for one in measured[-_MOST_DOTS:] if one.subject],
        threshold=None if threshold is None else height(threshold),
        levels=(top, (top + bottom) // 2, bottom),
        first=measured[0],
        last=measured[-1],
    )
