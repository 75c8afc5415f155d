"""The buttons that cancel, repeat and pause runs."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from mutweb.accounts.refusal import Refused
from mutweb.accounts.signed_in import user_of
from mutweb.oversight import controls
from mutweb.projects.access import project_for
from mutweb.runs.access import visible_run
from mutweb_engine.errors import UsageError


@require_POST
def cancel(request: HttpRequest, pk: int) -> HttpResponse:
    run = visible_run(request, pk)
    try:
        controls.cancel(run, user_of(request))
    except Refused as refusal:
        messages.warning(request, str(refusal))
    else:
        messages.success(request, f"Run #{run.pk} is cancelled.")
    return redirect("queue") if request.POST.get("from") == "queue" else redirect(run)


@require_POST
def rerun(request: HttpRequest, pk: int) -> HttpResponse:
    run = visible_run(request, pk)
    try:
        return redirect(controls.rerun(run, user_of(request)))
    except UsageError as error:
        messages.warning(request, f"{error.cause} {error.next_step}")
        return redirect(run)


@require_POST
def pause(request: HttpRequest, pk: int, paused: bool) -> HttpResponse:
    project = project_for(request, pk)
    controls.set_paused(project, user_of(request), paused)
    if not paused:
        messages.success(request, "Runs start by themselves again.")
    return redirect(project)
