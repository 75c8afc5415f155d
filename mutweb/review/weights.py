"""What votes say about each operator in a project."""

from collections import Counter
from dataclasses import dataclass
from datetime import datetime

from django.db.models import Count
from django.utils import timezone

from mutweb.projects.models import Project
from mutweb.review.estimate import Belief
from mutweb.review.models import Choice, QuietFix
from mutweb.review.pool import Pool
from mutweb_engine.catalog import OPERATORS

_QUIET = "quiet"
_MOMENTS = 24


@dataclass(frozen=True)
class ContextStanding:
    context: str
    please_fix: int
    not_useful: int
    quiet_fixes: int
    weight: float


@dataclass(frozen=True)
class Standing:
    """The counts are the project's own. The weight draws on its team and the installation too."""

    operator: str
    please_fix: int
    not_useful: int
    weight: float
    analysis: str | None
    explanation: str | None
    quiet_fixes: int = 0
    contexts: tuple[ContextStanding, ...] = ()

    @property
    def votes(self) -> int:
        return self.please_fix + self.not_useful + self.quiet_fixes


def weight(please_fix: int, not_useful: int) -> float:
    """Of fresh votes by different people, with none elsewhere: 1 with no votes, and between 0 and 2."""
    return Belief().after(please_fix, not_useful).weight


def standings(project: Project) -> list[Standing]:
    """Every operator in the catalogue, and any other that has votes. The most voted on come first."""
    estimate, counts = Pool(project).estimate(), _counts(project)

    def numbers(operator: str, context: str | None) -> tuple[int, int, int, float]:
        fix, useless, quiet = (counts[operator, context, kind] for kind in (*Choice.values, _QUIET))
        return fix, useless, quiet, estimate.belief(operator, context).weight

    found = []
    for operator in {*OPERATORS, *(operator for operator, _, _ in counts)}:
        described = OPERATORS.get(operator)
        fix, useless, quiet, mean = numbers(operator, None)
        found.append(
            Standing(
                operator,
                fix,
                useless,
                mean,
                analysis=described.analysis if described else None,
                explanation=described.explanation if described else None,
                quiet_fixes=quiet,
                contexts=tuple(
                    ContextStanding(context, *numbers(operator, context))
                    for context in estimate.contexts(operator)
                ),
            )
        )
    return sorted(found, key=lambda each: (-each.votes, each.operator))


def weights_of(project: Project) -> dict[str, float]:
    """Of the operators that the project itself has voted on."""
    return {each.operator: each.weight for each in standings(project) if each.votes}


def history(project: Project, operator: str) -> list[tuple[datetime, float]]:
    """The weight from just before the project's first vote until now, by the votes that still stand."""
    pool, now = Pool(project, operator), timezone.now()
    voted = pool.own_moments()
    if not voted:
        return []
    step = (now - voted[0]) / _MOMENTS
    # Even steps show the fading between votes.
    even = [voted[0] + step * number for number in range(-1, _MOMENTS)]
    moments = sorted({*even, now, *voted[:: len(voted) // _MOMENTS + 1]})
    return [(moment, pool.estimate(moment).belief(operator).weight) for moment in moments]


def _counts(project: Project) -> Counter[tuple[str, str | None, str]]:
    """By operator, context and kind of vote. The context None holds an operator's totals."""
    votes = project.votes.values_list("operator", "context", "choice").annotate(count=Count("pk"))
    quiet = QuietFix.counted().filter(project=project).values_list("operator", "context")
    rows = [*votes, *((op, context, _QUIET, n) for op, context, n in quiet.annotate(count=Count("pk")))]
    counts: Counter[tuple[str, str | None, str]] = Counter()
    for operator, context, kind, count in rows:
        counts[operator, context, kind] += count
        counts[operator, None, kind] += count
    return counts
