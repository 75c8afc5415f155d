"""A team's projects side by side, and what waits to be fixed. Nothing here is counted by person."""

from django.core.paginator import Paginator
from django.db.models import Count
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from mutweb.accounts.signed_in import team_for
from mutweb.pages.standing import standings
from mutweb.scores import fixes, history
from mutweb.scores.activity import activity
from mutweb.scores.models import Scoring

PROJECTS_PER_PAGE = 50
FIXES_PER_PAGE = 50
_TREND_RUNS = 20
_LISTED = 8


@require_safe
def team(request: HttpRequest, pk: int) -> HttpResponse:
    shown = team_for(request, pk)
    ids = list(shown.projects.values_list("pk", flat=True))
    page = Paginator(shown.projects.select_related("scoring"), PROJECTS_PER_PAGE).get_page(
        request.GET.get("page")
    )
    projects = {project.pk: project for project in page}
    trends, items = history.trends(projects, _TREND_RUNS), fixes.open_items(ids)
    open_counts = dict(items.order_by().values_list("project").annotate(count=Count("pk")))
    context = {
        "team": shown,
        "page": page,
        "trend_runs": _TREND_RUNS,
        "rows": [
            (project, standings(trends[pk], Scoring.of(project).threshold), open_counts.get(pk, 0))
            for pk, project in projects.items()
        ],
        "moves": [
            (move, projects[move.point.project_id]) for move in history.moves(trends.values(), _LISTED)
        ],
        "fixes": list(items[:_LISTED]),
        "fix_count": sum(open_counts.values()),
        "activity": activity(ids),
    }
    return render(request, "scores/team.html", context)


@require_safe
def open_fixes(request: HttpRequest, pk: int) -> HttpResponse:
    shown = team_for(request, pk)
    projects = list(shown.projects.all())
    chosen = next((project for project in projects if str(project.pk) == request.GET.get("project")), None)
    items = fixes.open_items([project.pk for project in ([chosen] if chosen else projects)])
    page = Paginator(items, FIXES_PER_PAGE).get_page(request.GET.get("page"))
    return render(request, "scores/fixes.html", {"team": shown, "chosen": chosen, "page": page})
