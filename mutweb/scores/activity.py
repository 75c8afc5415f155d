"""How review is going, by project and never by person."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import timedelta
from statistics import median

from django.db.models import Count, Q
from django.utils import timezone

from mutweb.review.models import Choice, Vote
from mutweb.scores.measures import share
from mutweb.scores.models import Summary

DAYS = 90


@dataclass(frozen=True)
class Activity:
    days: int
    #: Comments that got a vote, and those among them with at least as many Please fix as Not useful.
    voted: int
    useful: int
    #: Pushes that got a comment, and how long they waited for it.
    pushes: int
    median_seconds: float | None
    slow_seconds: float | None

    @property
    def useful_share(self) -> float | None:
        return share(self.useful, self.voted)


def activity(project_ids: Iterable[int], days: int = DAYS) -> Activity:
    projects, since = list(project_ids), timezone.now() - timedelta(days=days)
    votes = Vote.objects.filter(project__in=projects, cast_at__gte=since).values("project", "fingerprint")
    counted = votes.annotate(cast=Count("pk"), fix=Count("pk", filter=Q(choice=Choice.PLEASE_FIX)))
    useful = [2 * fix >= cast for cast, fix in counted.values_list("cast", "fix")]
    changes = Summary.objects.filter(project__in=projects, whole=False, run__created_at__gte=since)
    waits = sorted(each for each in changes.values_list("seconds_to_comment", flat=True) if each is not None)
    return Activity(
        days,
        voted=len(useful),
        useful=sum(useful),
        pushes=len(waits),
        median_seconds=median(waits) if waits else None,
        # Nine in ten waited no longer.
        slow_seconds=waits[(9 * len(waits) - 1) // 10] if waits else None,
    )
