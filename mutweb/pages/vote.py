from django import forms
from django.http import HttpRequest, HttpResponse, HttpResponseBadRequest
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from mutweb.accounts import roles
from mutweb.accounts.models import Role
from mutweb.accounts.signed_in import user_of
from mutweb.pages.middleware import is_htmx, local_path
from mutweb.review import votes
from mutweb.review.models import REASON_CHARACTERS, Choice
from mutweb.runs.models import StoredFinding

UNDO = "undo"


class ReasonForm(forms.Form):
    reason = forms.CharField(max_length=REASON_CHARACTERS, required=False)


@require_POST
def vote(request: HttpRequest, key: int) -> HttpResponse:
    user = user_of(request)
    finding = get_object_or_404(StoredFinding.visible_to(user).defer("test_ids"), pk=key)
    roles.require(user, finding.run.project.team_id, Role.MEMBER)
    choice = request.POST.get("vote", "")
    form = ReasonForm(request.POST)
    if not form.is_valid():
        return HttpResponseBadRequest(
            f"Give a reason of at most {REASON_CHARACTERS} characters of plain text."
        )
    if choice == UNDO:
        votes.undo(finding, user)
    elif choice in Choice.values:
        votes.cast(
            finding, user, Choice(choice), form.cleaned_data["reason"] if "reason" in request.POST else None
        )
    else:
        return HttpResponseBadRequest("Choose Please fix, Not useful or Undo.")

    back = local_path(request.POST.get("next", "")) or finding.run.get_absolute_url()
    if not is_htmx(request):
        return redirect(f"{back}#finding-{finding.pk}")
    context = {
        "finding": finding,
        "tally": votes.tally_of(finding, user),
        "back": back,
        "undone": choice == UNDO,
    }
    return render(request, "run/vote.html", context)
