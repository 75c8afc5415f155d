"""Where one of a project's scores stands, as a page shows it."""

from collections.abc import Sequence
from dataclasses import dataclass

from mutweb.render.trend import Sample, Trend, trend
from mutweb.scores import history
from mutweb.scores.history import Point
from mutweb.scores.measures import SCORES, TEST_STRENGTH, Score


@dataclass(frozen=True)
class Standing:
    score: Score
    points: Sequence[Point]
    threshold: float | None

    @property
    def value(self) -> float | None:
        return self.points[-1].value(self.score) if self.points else None

    @property
    def interval(self) -> tuple[float, float] | None:
        return self.points[-1].interval(self.score) if self.points else None

    @property
    def change(self) -> float | None:
        """Over all the points."""
        first = next((point for point in self.points if point.value(self.score) is not None), None)
        return history.change(first, self.points[-1], self.score) if first else None

    @property
    def is_under(self) -> bool:
        return self.threshold is not None and self.value is not None and self.value < self.threshold

    def chart(self) -> Trend | None:
        samples = [
            Sample(each.moment, each.value(self.score), each.interval(self.score), each)
            for each in self.points
        ]
        return trend(samples, self.threshold)

    def spark(self) -> Trend | None:
        return trend([Sample(each.moment, each.value(self.score), None) for each in self.points])


def standings(points: Sequence[Point], threshold: float | None) -> dict[str, Standing]:
    return {
        name: Standing(score, points, threshold if score is TEST_STRENGTH else None)
        for name, score in SCORES.items()
    }
