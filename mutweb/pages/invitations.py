"""Making invitations, and joining a team through one."""

from typing import Any

from django import forms
from django.contrib import messages
from django.contrib.auth import login
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.forms import BaseUserCreationForm
from django.db import IntegrityError, transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods, require_POST

from mutweb import limits
from mutweb.accounts import identities, invitations
from mutweb.accounts.models import Invitation, Role, User
from mutweb.accounts.signed_in import site_url, team_for, user_of
from mutweb.pages.account import PASSWORD_HELP
from mutweb.pages.errors import explain

_TAKEN = "That name is taken. If it is yours, sign in instead."


class InvitationForm(forms.Form):
    role = forms.ChoiceField(choices=Role.choices, initial=Role.MEMBER)
    note = forms.CharField(
        max_length=limits.NAME_CHARACTERS, required=False, help_text="Whom it is for. Only owners see it."
    )
    days = forms.IntegerField(
        label="Days until it expires",
        min_value=1,
        max_value=invitations.MOST_DAYS,
        initial=invitations.DEFAULT_DAYS,
    )
    uses = forms.IntegerField(
        label="People who can use it", min_value=1, max_value=invitations.MOST_USES, initial=1
    )


class SignUpForm(BaseUserCreationForm):  # type: ignore[type-arg]
    class Meta:
        model = User
        fields = ["username"]
        field_classes = BaseUserCreationForm.Meta.field_classes
        help_texts = {"username": "Letters, digits and @ . + - _"}

    def __init__(self, data: Any) -> None:
        super().__init__(data)
        self.fields["password1"].help_text = PASSWORD_HELP
        self.fields["password2"].help_text = ""

    def clean_username(self) -> str:
        username: str = self.cleaned_data["username"]
        if identities.is_taken(username):
            raise forms.ValidationError(_TAKEN)
        return username


@never_cache
@require_http_methods(["GET", "HEAD", "POST"])
def team_invitations(request: HttpRequest, pk: int) -> HttpResponse:
    team = team_for(request, pk, Role.OWNER)
    form, link = InvitationForm(request.POST if request.method == "POST" else None), None
    if form.is_valid():
        _, secret = invitations.create(team, user_of(request), **form.cleaned_data)
        form, link = InvitationForm(), site_url(request) + reverse("join", args=[secret])
    context = {
        "team": team,
        "form": form,
        "new_link": link,
        "invitations": Invitation.usable().filter(team=team),
    }
    return render(request, "teams/invitations.html", context, status=400 if form.errors else 200)


@require_POST
def revoke(request: HttpRequest, pk: int, invitation_id: int) -> HttpResponse:
    team = team_for(request, pk, Role.OWNER)
    invitations.revoke(get_object_or_404(team.invitations, pk=invitation_id), user_of(request))
    messages.success(request, "The invitation is revoked.")
    return redirect("team-invitations", team.pk)


@login_not_required
@never_cache
@require_http_methods(["GET", "HEAD", "POST"])
def join(request: HttpRequest, secret: str) -> HttpResponse:
    """Mail scanners and previews follow links, so only a POST joins."""
    if not (invitation := invitations.find(secret)):
        return explain(request, invitations.UNUSABLE, status=404)
    user, joins = request.user, request.method == "POST"
    if isinstance(user, User):
        if joins:
            invitations.accept(invitation, user)
            return welcome(request, invitation)
        offer = {"invitation": invitation, "gives_more": invitations.gives_more(invitation, user)}
        return render(request, "teams/join.html", offer)

    form = SignUpForm(request.POST if joins else None)
    if form.is_valid():
        try:
            with transaction.atomic():
                invitations.accept(invitation, form.save())
        except IntegrityError:
            form.add_error("username", _TAKEN)
        else:
            login(request, form.instance)
            return welcome(request, invitation)
    context = {"invitation": invitation, "secret": secret, "form": form, "providers": identities.providers()}
    return render(request, "teams/join.html", context, status=400 if form.errors else 200)


def welcome(request: HttpRequest, invitation: Invitation) -> HttpResponse:
    messages.success(request, f"You are in {invitation.team}, as {request.user}.")
    return redirect("home")
