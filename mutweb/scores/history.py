"""A project's score comes from whole-project runs alone: a change's score covers only its own lines."""

from django.db.models import OuterRef, QuerySet, Subquery

from mutweb.projects.models import Project
from mutweb.runs.models import Run, State

HISTORY_LENGTH = 1000


def _scored_runs() -> QuerySet[Run]:
    return Run.objects.filter(state=State.DONE, base="").order_by("-id")


def latest(projects: QuerySet[Project]) -> dict[int, Run]:
    """By project id. A project that was never scored is absent."""
    newest = Subquery(_scored_runs().filter(project=OuterRef("pk")).values("pk")[:1])
    runs = Run.objects.filter(pk__in=projects.annotate(newest=newest).values("newest"))
    return {run.project_id: run for run in runs}


def history(projects: QuerySet[Project]) -> list[Run]:
    """Oldest first."""
    return list(_scored_runs().filter(project__in=projects)[:HISTORY_LENGTH])[::-1]
