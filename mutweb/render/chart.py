"""A value over time, as the path of an SVG that is 100 units each way."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime


@dataclass(frozen=True)
class StepChart:
    path: str
    start: datetime
    first: float
    last: float


def step_chart(points: Sequence[tuple[datetime, float]], top: float) -> StepChart | None:
    """The points are in order of time, and each value holds until the next. The axis runs from 0 to `top`."""
    if not points:
        return None
    (start, first), (end, last) = points[0], points[-1]
    seconds = (end - start).total_seconds() or 1

    def height(value: float) -> str:
        return f"{100 * (1 - value / top):.1f}"

    steps = (
        f"H{100 * (when - start).total_seconds() / seconds:.1f}V{height(value)}" for when, value in points
    )
    return StepChart(f"M0 {height(first)}{''.join(steps)}H100", start, first, last)
