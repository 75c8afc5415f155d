"""A project's forge: its webhook, its options and its open pull requests."""

from django import forms
from django.core.paginator import Paginator
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_http_methods, require_POST

from mutweb.accounts import audit
from mutweb.accounts.models import Role
from mutweb.accounts.signed_in import user_of
from mutweb.forges import approvals, pulls
from mutweb.forges.kinds import forge_of
from mutweb.forges.models import Connection
from mutweb.projects.access import project_for

PULLS_PER_PAGE = 30


class OptionsForm(forms.Form):
    silent = forms.BooleanField(required=False, help_text="Run every pull request, and post nothing.")
    drafts = forms.BooleanField(label="Run drafts", required=False, help_text="Otherwise a draft waits.")
    threshold = forms.FloatField(
        min_value=0,
        max_value=100,
        required=False,
        help_text="The commit status fails under this test strength, in percent. Empty makes it advisory.",
    )


@require_http_methods(["GET", "HEAD", "POST"])
def forge(request: HttpRequest, pk: int) -> HttpResponse:
    connection = _connection(request, pk, Role.MAINTAINER if request.method == "POST" else Role.VIEWER)
    initial = {name: getattr(connection, name) for name in OptionsForm.base_fields}
    form = OptionsForm(request.POST if request.method == "POST" else None, initial=initial)
    if form.is_valid():
        with transaction.atomic():
            Connection.objects.filter(pk=pk).update(**form.cleaned_data)
            pulls.apply_options(Connection.objects.get(pk=pk))
            if form.has_changed():
                changes = ", ".join(f"{name} = {form.cleaned_data[name]}" for name in form.changed_data)
                project = connection.project
                audit.record(project.team_id, user_of(request), "forge.changed", f"{project}: {changes}")
        return redirect(f"{connection.get_absolute_url()}?saved")
    listed = connection.pulls.filter(is_open=True).select_related("run")
    page = Paginator(listed, PULLS_PER_PAGE).get_page(request.GET.get("page"))
    context = {
        "project": connection.project,
        "connection": connection,
        "form": form,
        "saved": "saved" in request.GET and not form.errors,
        "page": page,
        "pulls": [(pull, forge_of(connection).url_of(pull.number)) for pull in page],
    }
    return render(request, "forge/forge.html", context, status=400 if form.errors else 200)


@require_POST
def approve(request: HttpRequest, pk: int, number: int) -> HttpResponse:
    connection = _connection(request, pk, Role.MAINTAINER)
    approvals.approve(get_object_or_404(connection.pulls, number=number), user_of(request))
    return redirect(connection)


@require_POST
def rerun(request: HttpRequest, pk: int, number: int) -> HttpResponse:
    connection = _connection(request, pk, Role.MEMBER)
    pulls.run_again(get_object_or_404(connection.pulls, number=number))
    return redirect(connection)


def _connection(request: HttpRequest, pk: int, least: Role) -> Connection:
    project = project_for(request, pk, least)
    return get_object_or_404(Connection.objects.select_related("project__team"), project=project)
