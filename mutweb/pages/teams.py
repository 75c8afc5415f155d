"""Making a team, and its members, settings and audit log."""

from typing import Any

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse, HttpResponseBadRequest
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from mutweb import limits
from mutweb.accounts import roles, teams
from mutweb.accounts.audit_filter import AuditFilter
from mutweb.accounts.models import Role, User
from mutweb.accounts.signed_in import team_for, user_of

ROWS_PER_PAGE = 50


class TeamForm(forms.Form):
    name = forms.CharField(max_length=limits.NAME_CHARACTERS)


class MemberForm(forms.Form):
    username = forms.CharField(max_length=150, help_text="Someone who has an account here.")

    def __init__(self, data: Any, own_role: Role | None) -> None:
        super().__init__(data)
        choices = [(role.value, role.label) for role in Role if roles.reaches(own_role, role)]
        self.fields["role"] = forms.ChoiceField(choices=choices, initial=Role.MEMBER)

    def clean_username(self) -> User:
        name = User.normalize_username(self.cleaned_data["username"])
        alike = list(User.objects.filter(username__iexact=name, is_active=True))
        exact = [user for user in alike if user.username == name]
        if len(exact or alike) != 1:
            raise forms.ValidationError("Nobody has that username. An owner can send them an invitation.")
        return (exact or alike)[0]


@require_http_methods(["GET", "HEAD", "POST"])
def new_team(request: HttpRequest) -> HttpResponse:
    form = TeamForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        team = teams.create(form.cleaned_data["name"], user_of(request))
        messages.success(request, f"You made {team}, and you own it.")
        return redirect("team-members", team.pk)
    return render(request, "teams/new.html", {"form": form}, status=400 if form.errors else 200)


@require_http_methods(["GET", "HEAD", "POST"])
def members(request: HttpRequest, pk: int) -> HttpResponse:
    user, adds = user_of(request), request.method == "POST"
    team = team_for(request, pk, Role.MAINTAINER if adds else Role.VIEWER)
    form = MemberForm(request.POST if adds else None, roles.role_of(user, team.pk))
    if form.is_valid():
        added = form.cleaned_data["username"]
        if teams.add(team, user, added, Role(form.cleaned_data["role"])):
            messages.success(request, f"{added} is now in the team.")
            return redirect("team-members", team.pk)
        form.add_error("username", f"{added} is in the team already.")
    page = Paginator(teams.memberships(team), ROWS_PER_PAGE).get_page(request.GET.get("page"))
    context = {"team": team, "form": form, "page": page, "roles": Role.choices}
    return render(request, "teams/members.html", context, status=400 if form.errors else 200)


@require_POST
def set_role(request: HttpRequest, pk: int, user_id: int) -> HttpResponse:
    team = team_for(request, pk, Role.OWNER)
    if (role := request.POST.get("role")) not in Role.values:
        return HttpResponseBadRequest("Choose one of the listed roles.")
    changed = teams.set_role(team, user_of(request), user_id, Role(role))
    messages.success(request, f"The role of {changed.user} is now {role}.")
    return redirect("team-members", team.pk)


@require_http_methods(["GET", "HEAD", "POST"])
def remove(request: HttpRequest, pk: int, user_id: int) -> HttpResponse:
    leaves = user_of(request).pk == user_id
    team = team_for(request, pk, Role.VIEWER if leaves else Role.OWNER)
    member = teams.membership_of(team, user_id).user
    if request.method != "POST":
        return render(request, "teams/remove.html", {"team": team, "member": member, "leaves": leaves})
    teams.remove(team, user_of(request), user_id)
    messages.success(request, f"You left {team}." if leaves else f"{member} is no longer in the team.")
    return redirect("home") if leaves else redirect("team-members", team.pk)


@require_http_methods(["GET", "HEAD", "POST"])
def settings(request: HttpRequest, pk: int) -> HttpResponse:
    team = team_for(request, pk, Role.OWNER)
    form = TeamForm(request.POST if request.method == "POST" else None, initial={"name": team.name})
    if form.is_valid():
        teams.rename(team, user_of(request), form.cleaned_data["name"])
        messages.success(request, "The name is saved.")
        return redirect("team-settings", team.pk)
    return render(
        request, "teams/settings.html", {"team": team, "form": form}, status=400 if form.errors else 200
    )


@require_POST
def delete(request: HttpRequest, pk: int) -> HttpResponse:
    team = team_for(request, pk)
    teams.delete(team, user_of(request))
    messages.success(request, f"{team} is deleted.")
    return redirect("home")


@require_safe
def audit_log(request: HttpRequest, pk: int) -> HttpResponse:
    team = team_for(request, pk, Role.OWNER)
    chosen = AuditFilter(request.GET, team.audit_events.all())
    events = chosen.qs if chosen.is_valid() else team.audit_events.none()
    context = {
        "team": team,
        "form": chosen.form,
        "is_filtered": chosen.form.has_changed(),
        "page": Paginator(events, ROWS_PER_PAGE).get_page(request.GET.get("page")),
    }
    return render(request, "teams/audit.html", context, status=400 if chosen.errors else 200)
