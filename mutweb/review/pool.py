"""The votes and quiet fixes that bear on a project: its own, its team's and the installation's."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import datetime, timedelta

from django.db.models import IntegerField, Q, Value
from django.utils import timezone

from mutweb.projects.models import Project
from mutweb.review.estimate import HALF_LIFE_DAYS, Estimate, Ring, Signal
from mutweb.review.models import Choice, QuietFix, Vote
from mutweb_engine.catalog import OPERATORS
from mutweb_engine.contexts import CONTEXTS

#: The newest votes, and as many quiet fixes, that are read from each ring.
MOST_SIGNALS = 5000
#: By then a vote is worth a thousandth.
_MEMORY = timedelta(days=10 * HALF_LIFE_DAYS)


class Pool:
    def __init__(self, project: Project, operator: str | None = None) -> None:
        self._dated = list(_dated_signals(project, Q() if operator is None else Q(operator=operator)))

    def estimate(self, at: datetime | None = None) -> Estimate:
        now = at or timezone.now()
        # Whole days, so that weights hold still between votes.
        return Estimate(
            replace(signal, age_days=max((now - when).days, 0))
            for when, signal in self._dated
            if at is None or when <= at
        )

    def own_moments(self) -> list[datetime]:
        return sorted(when for when, signal in self._dated if signal.ring is Ring.PROJECT)


def _dated_signals(project: Project, wanted: Q) -> Iterator[tuple[datetime, Signal]]:
    own, team = Q(project=project), Q(project__team=project.team_id)
    # From other teams come only numbers, under names that mutweb itself defines.
    public = Q(operator__in=list(OPERATORS), context__in=["", *CONTEXTS])
    rings = [
        (Ring.PROJECT, own, "project"),
        (Ring.TEAM, team & ~own, "project"),
        (Ring.INSTALLATION, ~team & public, "project__team"),
    ]
    quiet = QuietFix.counted().annotate(choice=Value(Choice.PLEASE_FIX), user=Value(None, IntegerField()))
    for ring, where, source in rings:
        for table in (Vote.objects.all(), quiet):
            recent = table.filter(where, wanted, cast_at__gt=timezone.now() - _MEMORY).order_by("-cast_at")
            rows: Iterable[tuple[datetime, str, str, str, int | None, int]]
            rows = recent.values_list("cast_at", "operator", "context", "choice", "user", source)[
                :MOST_SIGNALS
            ]
            for when, operator, context, choice, person, origin in rows:
                useful = choice == Choice.PLEASE_FIX
                yield when, Signal(operator, context or None, useful, person, 0, ring, origin)
