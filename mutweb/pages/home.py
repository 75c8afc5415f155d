from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from mutweb.accounts.models import Team
from mutweb.accounts.signed_in import user_of
from mutweb.projects.models import Project
from mutweb.runs.models import Run, Trigger
from mutweb.scores import history

RECENT_RUNS = 15


@require_safe
def home(request: HttpRequest) -> HttpResponse:
    user = user_of(request)
    latest = history.latest_summaries(Project.visible_to(user))
    teams = [
        (team, [(project, latest.get(project.pk)) for project in team.projects.all()])
        for team in Team.visible_to(user).prefetch_related("projects")
    ]
    context = {
        "teams": teams,
        "runs": Run.visible_to(user).exclude(trigger=Trigger.SCREENING)[:RECENT_RUNS],
    }
    return render(request, "home.html", context)
