"""Narrowing one run's findings, with the same parameters on the page and in the API."""

from typing import Any

import django_filters
from django.db.models import Case, Exists, OuterRef, QuerySet, When

from mutweb import limits
from mutweb.accounts.signed_in import user_of
from mutweb.review.models import Choice, Vote
from mutweb.runs.models import Run, StoredFinding
from mutweb_contract.findings import Status

#: What needs a reader comes first.
STATUS_ORDER = [
    *(Status.SURVIVED, Status.VIOLATED, Status.NO_COVERAGE, Status.ERROR, Status.SKIPPED, Status.KILLED),
    *(Status.TIMEOUT, Status.HELD, Status.EQUIVALENT, Status.SUPPRESSED, Status.DISCARDED),
]
VOTE_CHOICES = [
    ("none", "No vote yet"),
    ("any", "Voted on"),
    ("mine", "Voted on by me"),
    ("not_mine", "Not voted on by me"),
    *Choice.choices,
]


class FindingFilter(django_filters.FilterSet):
    status = django_filters.ChoiceFilter(choices=[(status.value, status.value) for status in Status])
    operator = django_filters.CharFilter(lookup_expr="iexact", max_length=limits.NAME_CHARACTERS)
    analysis = django_filters.CharFilter(lookup_expr="iexact", max_length=limits.NAME_CHARACTERS)
    path = django_filters.CharFilter(
        lookup_expr="icontains", max_length=limits.ADDRESS_CHARACTERS, help_text="Any part of the path."
    )
    file = django_filters.CharFilter("path", strip=False, help_text="The whole path.")
    vote = django_filters.ChoiceFilter(choices=VOTE_CHOICES, method="by_vote")
    commented = django_filters.BooleanFilter()

    class Meta:
        model = StoredFinding
        fields: list[str] = []

    def by_vote(self, found: QuerySet[StoredFinding], _: str, wanted: str) -> Any:
        votes = Vote.objects.filter(project=OuterRef("run__project"), fingerprint=OuterRef("fingerprint"))
        if wanted in Choice.values:
            votes = votes.filter(choice=wanted)
        elif wanted in ("mine", "not_mine"):
            assert self.request
            votes = votes.filter(user=user_of(self.request))
        return found.filter(~Exists(votes) if wanted in ("none", "not_mine") else Exists(votes))


def in_browsing_order(run: Run) -> QuerySet[StoredFinding]:
    rank = Case(*(When(status=status.value, then=index) for index, status in enumerate(STATUS_ORDER)))
    return run.findings.order_by("-commented", rank, "path", "line", "id")
