"""A project's score comes from whole-project runs alone: a change's score covers only its own lines."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import islice, pairwise
from typing import NamedTuple

from django.db.models import F, OuterRef, Q, QuerySet, Subquery, Window
from django.db.models.functions import RowNumber

from mutweb.projects.models import Project
from mutweb.runs.models import Run
from mutweb.scores.measures import SCORES, TEST_STRENGTH, Score
from mutweb.scores.models import Summary

HISTORY_LENGTH = 1000
#: A smaller step reads as zero on a page.
_LEAST_MOVE = 0.05
_NEWEST_FIRST = ("-moment", "-run_id")


class Point(NamedTuple):
    """One commit of a trend."""

    project_id: int
    run_id: int
    moment: datetime
    commit: str
    title: str
    pull_number: int | None
    low: float | None
    high: float | None
    test_strength: float | None
    model_test_strength: float | None
    model_behaviour: float | None
    data_quality: float | None

    def value(self, score: Score) -> float | None:
        found: float | None = getattr(self, score.name)
        return found

    def interval(self, score: Score) -> tuple[float, float] | None:
        if score is not TEST_STRENGTH or self.low is None or self.high is None:
            return None
        return self.low, self.high


_COLUMNS = (
    *("project_id", "run_id", "moment", "run__head_commit", "run__title", "run__pull_number"),
    *("test_strength_low", "test_strength_high", *SCORES),
)


@dataclass(frozen=True)
class Move:
    """A commit that changed a score, against the scored commit before it."""

    point: Point
    changes: dict[Score, float]


def scored() -> QuerySet[Summary]:
    """Newest first. Once a project names its default branch, runs of other branches are left out."""
    on_default = Q(branch="") | Q(project__default_branch="") | Q(branch=F("project__default_branch"))
    return Summary.objects.filter(on_default, whole=True).order_by(*_NEWEST_FIRST)


def is_latest(summary: Summary) -> bool:
    return scored().filter(project=summary.project_id).first() == summary


def latest_summaries(projects: QuerySet[Project]) -> dict[int, Summary]:
    """By project id. A project that was never scored is absent."""
    newest = Subquery(scored().filter(project=OuterRef("pk")).values("pk")[:1])
    found = Summary.objects.filter(pk__in=projects.annotate(newest=newest).values("newest"))
    return {summary.project_id: summary for summary in found.select_related("run")}


def latest(projects: QuerySet[Project]) -> dict[int, Run]:
    return {project_id: summary.run for project_id, summary in latest_summaries(projects).items()}


def summaries(projects: QuerySet[Project]) -> list[Summary]:
    """Oldest first."""
    return list(scored().filter(project__in=projects).select_related("run")[:HISTORY_LENGTH])[::-1]


def history(projects: QuerySet[Project]) -> list[Run]:
    return [summary.run for summary in summaries(projects)]


def trends(project_ids: Iterable[int], length: int = HISTORY_LENGTH) -> defaultdict[int, list[Point]]:
    """By project id, from its newest `length` runs: oldest first, with the last run of each commit."""
    rank = Window(RowNumber(), partition_by="project_id", order_by=_NEWEST_FIRST)
    ranked = scored().filter(project__in=list(project_ids)).annotate(rank=rank).filter(rank__lte=length)
    by_commit: dict[tuple[int, str | int], Point] = {}
    for point in map(Point._make, ranked.values_list(*_COLUMNS)):
        key = (point.project_id, point.commit or point.run_id)
        newer = by_commit.setdefault(key, point)
        if point.pull_number and not newer.pull_number:
            # A scheduled run of a merged commit does not know its pull request.
            by_commit[key] = newer._replace(pull_number=point.pull_number, title=point.title)
    found: defaultdict[int, list[Point]] = defaultdict(list)
    for point in reversed(by_commit.values()):
        found[point.project_id].append(point)
    return found


def change(before: Point, after: Point, score: Score) -> float | None:
    """None unless both were measured. Zero where it is tiny, or sampling alone could explain it."""
    old, new = before.value(score), after.value(score)
    if old is None or new is None:
        return None
    (old_low, old_high), (low, high) = (
        before.interval(score) or (old, old),
        after.interval(score) or (new, new),
    )
    overlap = low <= old_high and old_low <= high
    return 0.0 if overlap or abs(new - old) < _LEAST_MOVE else new - old


def moves(each_trend: Iterable[Sequence[Point]], most: int | None = None) -> list[Move]:
    """Newest first."""
    pairs = [pair for trend in each_trend for pair in pairwise(trend)]
    pairs.sort(key=lambda pair: (pair[1].moment, pair[1].run_id), reverse=True)
    steps = (
        Move(after, {score: step for score in SCORES.values() if (step := change(before, after, score))})
        for before, after in pairs
    )
    return list(islice((move for move in steps if move.changes), most))
