"""Connecting a project: its address, a test of it, the webhook, and the first run."""

from dataclasses import asdict

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods

from mutweb.accounts.models import Role
from mutweb.accounts.signed_in import site_url, user_of
from mutweb.connecting.probe import Busy, Outcome, probe
from mutweb.forges.models import Connection, Kind
from mutweb.pages.connect_form import ConnectForm
from mutweb.pages.project import RunForm
from mutweb.projects import encryption
from mutweb.projects.access import project_for
from mutweb.runs import lifecycle

#: What the test found, for the page that follows it.
_JUST_CONNECTED = "just-connected"


@never_cache
@require_http_methods(["GET", "HEAD", "POST"])
def connect(request: HttpRequest) -> HttpResponse:
    kind = next((each for each in Kind if each == request.GET.get("kind")), None)
    data = request.POST if request.method == "POST" else None
    form = ConnectForm(user_of(request), kind, data, {"team": request.GET.get("team")})
    outcome = Outcome()
    if form.is_valid():
        try:
            if "untested" not in request.POST:
                outcome = probe(form.cleaned_data["repository"], form.is_trusted, form.forge_fields)
        except Busy as error:
            form.add_error(None, f"{error.cause} {error.next_step}")
        if outcome.ok and not form.errors:
            project = form.save(site_url(request), outcome.default_branch)
            connection = Connection.objects.filter(project=project).first()
            secret = connection.encrypted_webhook_secret if connection else ""
            request.session[_JUST_CONNECTED] = {"project": project.pk, "secret": secret, **asdict(outcome)}
            return redirect("connected", project.pk)
    context = {"form": form, "kind": kind, "kinds": list(Kind), "outcome": outcome}
    return render(request, "connect/form.html", context, status=400 if form.is_bound else 200)


@never_cache
@require_http_methods(["GET", "HEAD", "POST"])
def connected(request: HttpRequest, pk: int) -> HttpResponse:
    user = user_of(request)
    project = project_for(request, pk, Role.MAINTAINER)
    found = request.session.get(_JUST_CONNECTED, {})
    found = found if found.get("project") == pk else {}
    data = request.POST if request.method == "POST" else None
    form = RunForm(data, initial={"head": found.get("default_branch") or "HEAD"})
    for name in ("head", "base"):
        form.fields[name].widget.attrs["list"] = "branches"
    if form.is_valid():
        try:
            return redirect(lifecycle.submit(project, user, **form.cleaned_data))
        except lifecycle.TooManyRuns as error:
            form.add_error(None, f"{error.cause} {error.next_step}")
    connection = Connection.objects.filter(project=project).first()
    # Only to whoever has just set it: the API never gives a secret back either.
    is_theirs = connection and found.get("secret") == connection.encrypted_webhook_secret
    context = {
        "project": project,
        "connection": connection,
        "secret": encryption.decrypt(found["secret"]) if is_theirs else None,
        "outcome": found,
        "form": form,
    }
    return render(request, "connect/connected.html", context, status=400 if form.errors else 200)
