"""Narrowing a project's runs, with the same parameters on the page and in the API."""

from typing import Any

import django_filters
from django.db.models import Q, QuerySet

from mutweb.runs.models import Run, State, Trigger


class RunFilter(django_filters.FilterSet):
    search = django_filters.CharFilter(method="by_words", label="Title, branch or commit")
    state = django_filters.ChoiceFilter(choices=State.choices, label="State", empty_label="Any")
    trigger = django_filters.ChoiceFilter(choices=Trigger.choices, label="Started by", empty_label="Any")
    scope = django_filters.ChoiceFilter(
        choices=[("change", "A change"), ("project", "The whole project")],
        method="by_scope",
        label="Scope",
        empty_label="Any",
    )

    def filter_queryset(self, queryset: QuerySet[Run]) -> Any:
        """Screenings can come by the thousand, so they are listed only when asked for."""
        is_asked = self.form.cleaned_data.get("trigger") == Trigger.SCREENING
        return super().filter_queryset(queryset if is_asked else queryset.exclude(trigger=Trigger.SCREENING))

    def by_words(self, runs: QuerySet[Run], _: str, words: str) -> Any:
        return runs.filter(
            Q(title__icontains=words) | Q(head__icontains=words) | Q(head_commit__istartswith=words)
        )

    def by_scope(self, runs: QuerySet[Run], _: str, scope: str) -> Any:
        return runs.filter(base="") if scope == "project" else runs.exclude(base="")
