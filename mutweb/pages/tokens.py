from typing import Any

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods, require_POST

from mutweb import limits
from mutweb.accounts import tokens as stored
from mutweb.accounts.models import Scope, Team
from mutweb.accounts.signed_in import user_of
from mutweb.projects.models import Project

TOKENS_PER_PAGE = 50

#: Each place's name and its arguments to `issue`, by the form's value for it.
Places = dict[str, tuple[str, dict[str, Any]]]


class TokenForm(forms.Form):
    name = forms.CharField(max_length=limits.NAME_CHARACTERS, help_text="What will use it, such as CI.")
    scope = forms.ChoiceField(
        choices=Scope.choices,
        initial=Scope.FULL,
        required=False,
        help_text="Upload and run can read, start, cancel and re-run runs, and upload reports.",
    )
    days = forms.IntegerField(
        label="Days until it expires",
        min_value=1,
        max_value=stored.MOST_DAYS,
        required=False,
        help_text="Empty means never.",
    )

    field_order = ["name", "scope", "place", "days"]

    def __init__(self, *args: Any, places: Places | None = None, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        named = sorted(((key, name) for key, (name, _) in (places or {}).items()), key=lambda each: each[1])
        self.fields["place"] = forms.ChoiceField(
            label="Reaches", required=False, choices=[("", "All my teams"), *named]
        )
        self.order_fields(self.field_order)


@never_cache
@require_http_methods(["GET", "HEAD", "POST"])
def tokens(request: HttpRequest) -> HttpResponse:
    user = user_of(request)
    projects = {project.pk: project for project in Project.visible_to(user)}
    places: Places = {f"team-{team.pk}": (team.name, {"team_id": team.pk}) for team in Team.visible_to(user)}
    for pk, each in projects.items():
        places[f"project-{pk}"] = (f"{each.team} / {each}", {"team_id": each.team_id, "project_id": pk})

    form, new_token = TokenForm(request.POST if request.method == "POST" else None, places=places), None
    if form.is_valid():
        asked = form.cleaned_data
        new_token = stored.issue(
            user,
            asked["name"],
            scope=asked["scope"] or Scope.FULL,
            expires_at=stored.expiry_after(asked["days"]),
            **(places[asked["place"]][1] if asked["place"] else {}),
        )
    page = Paginator(user.tokens.select_related("team"), TOKENS_PER_PAGE).get_page(request.GET.get("page"))
    context = {
        "form": TokenForm(places=places) if new_token else form,
        "new_token": new_token,
        "page": page,
        "tokens": [(token, projects.get(token.project_id or 0)) for token in page],
    }
    return render(request, "tokens.html", context, status=400 if form.errors else 200)


@require_POST
def revoke(request: HttpRequest, pk: int) -> HttpResponse:
    stored.revoke(get_object_or_404(user_of(request).tokens, pk=pk))
    messages.success(request, "The token is revoked.")
    return redirect("tokens")
