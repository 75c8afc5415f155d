"""A project's operators: their votes, weights and history."""

from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from mutweb import limits
from mutweb.projects.access import project_for
from mutweb.render.chart import step_chart
from mutweb.review import weights
from mutweb_engine.contexts import CONTEXTS


@require_safe
def operators(request: HttpRequest, pk: int) -> HttpResponse:
    """All of them, or the one that `?name=` gives."""
    project = project_for(request, pk)
    standings, name = weights.standings(project), request.GET.get("name")
    if not name:
        return render(request, "learning/operators.html", {"project": project, "standings": standings})
    standing = next((each for each in standings if each.operator == name), None)
    if standing is None:
        raise Http404
    votes = project.votes.filter(operator=name).select_related("user", "finding").order_by("-cast_at")
    votes = votes.defer("finding__detail", "finding__test_ids")
    context = {
        "project": project,
        "standing": standing,
        "contexts": [(each, CONTEXTS.get(each.context)) for each in standing.contexts],
        "chart": step_chart(weights.history(project, name), top=2),
        "page": Paginator(votes, limits.NOTES_PER_PAGE).get_page(request.GET.get("page")),
    }
    return render(request, "learning/operator.html", context)
