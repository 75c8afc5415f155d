"""What a project's votes say about each operator."""

from dataclasses import dataclass

from django.db.models import Count, Q

from mutweb.projects.models import Project
from mutweb.review.models import Choice
from mutweb_engine.catalog import OPERATORS

#: Imagined votes of each kind, so that one real vote moves a weight only a little.
_PRIOR_VOTES = 2


@dataclass(frozen=True)
class Standing:
    operator: str
    please_fix: int
    not_useful: int
    weight: float
    analysis: str | None
    explanation: str | None


def weight(please_fix: int, not_useful: int) -> float:
    """Twice the smoothed share of Please fix: 1 with no votes, and always between 0 and 2."""
    return 2 * (please_fix + _PRIOR_VOTES) / (please_fix + not_useful + 2 * _PRIOR_VOTES)


def standings(project: Project) -> list[Standing]:
    """Every operator in the catalogue, and any other that has votes. The most voted on come first."""
    counted = project.votes.values_list("operator").annotate(
        please_fix=Count("pk", filter=Q(choice=Choice.PLEASE_FIX)),
        not_useful=Count("pk", filter=Q(choice=Choice.NOT_USEFUL)),
    )
    votes = dict.fromkeys(OPERATORS, (0, 0)) | {name: (fix, useless) for name, fix, useless in counted}
    found = [_standing(name, *counts) for name, counts in votes.items()]
    return sorted(found, key=lambda each: (-each.please_fix - each.not_useful, each.operator))


def weights_of(project: Project) -> dict[str, float]:
    return {each.operator: each.weight for each in standings(project) if each.please_fix or each.not_useful}


def _standing(operator: str, please_fix: int, not_useful: int) -> Standing:
    described = OPERATORS.get(operator)
    return Standing(
        operator,
        please_fix,
        not_useful,
        weight(please_fix, not_useful),
        analysis=described.analysis if described else None,
        explanation=described.explanation if described else None,
    )
