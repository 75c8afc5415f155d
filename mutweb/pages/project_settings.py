"""A project's schedule, thresholds, badge and digest."""

from django import forms
from django.contrib import messages
from django.core.exceptions import ValidationError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods, require_POST

from mutweb import limits
from mutweb.accounts.models import Role
from mutweb.accounts.signed_in import site_url, user_of
from mutweb.projects.access import project_for
from mutweb.projects.models import Schedule
from mutweb.scores import digests, options
from mutweb.scores.models import Digest, Scoring


class SettingsForm(forms.Form):
    default_branch = forms.CharField(
        max_length=limits.REF_CHARACTERS,
        required=False,
        help_text="The branch to score. Empty means the repository's own.",
    )
    schedule = forms.ChoiceField(
        choices=Schedule.choices, help_text="A run reuses each verdict that still holds."
    )
    score_on_merge = forms.BooleanField(required=False, help_text="Score each push that the forge tells of.")
    change_threshold = forms.FloatField(
        label="Threshold for a change",
        min_value=0,
        max_value=100,
        required=False,
        help_text="In percent. A pull request's status fails under this test strength.",
    )
    project_threshold = forms.FloatField(
        label="Threshold for the project",
        min_value=0,
        max_value=100,
        required=False,
        help_text="Under it the default branch fails, as does a change that is under it too.",
    )
    digest_emails = forms.CharField(
        label="Weekly digest by e-mail",
        max_length=options.RECIPIENTS_CHARACTERS,
        required=False,
        widget=forms.Textarea({"rows": 2}),
        help_text=f"Up to {options.MOST_RECIPIENTS} addresses. Sent on Mondays at {digests.HOUR}:00 UTC.",
    )
    digest_webhook = forms.CharField(
        label="Weekly digest by webhook",
        max_length=limits.ADDRESS_CHARACTERS,
        required=False,
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
        help_text="An incoming webhook of Slack, or one like it. Empty keeps the present one.",
    )
    remove_webhook = forms.BooleanField(label="Remove the webhook", required=False)


@require_http_methods(["GET", "HEAD", "POST"])
def settings(request: HttpRequest, pk: int) -> HttpResponse:
    project, user = project_for(request, pk, Role.MAINTAINER), user_of(request)
    form = SettingsForm(request.POST if request.method == "POST" else None, initial=options.current(project))
    sending = list(project.digests.all())
    if not any(digest.channel == Digest.Channel.WEBHOOK for digest in sending):
        del form.fields["remove_webhook"]
    if not hasattr(project, "connection"):
        del form.fields["change_threshold"]
    if form.is_valid():
        asked = dict(form.cleaned_data)
        if not asked.pop("remove_webhook", False) and not asked["digest_webhook"]:
            del asked["digest_webhook"]
        try:
            options.save(project, user, options.changes(project, user, asked), site_url(request))
        except ValidationError as error:
            form.add_error(None, error)
        else:
            messages.success(request, "The settings are saved.")
            return redirect("project-settings", pk)
    context = {
        "project": project,
        "form": form,
        "digests": sending,
        "badge_path": Scoring.of(project).badge_path,
        "site_url": site_url(request),
    }
    return render(request, "scores/settings.html", context, status=400 if form.errors else 200)


@require_POST
def set_badge(request: HttpRequest, pk: int) -> HttpResponse:
    options.set_badge(
        project_for(request, pk, Role.MAINTAINER), user_of(request), on="off" not in request.POST
    )
    return redirect("project-settings", pk)


@require_POST
def try_digest(request: HttpRequest, pk: int) -> HttpResponse:
    if digests.send_soon(project_for(request, pk, Role.MAINTAINER)):
        messages.success(request, "A worker will send the digest in a few seconds.")
    else:
        messages.warning(request, digests.CANNOT_SEND_NOW)
    return redirect("project-settings", pk)
