from django import forms
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_http_methods

from mutweb import limits
from mutweb.accounts.signed_in import user_of
from mutweb.projects.models import Project
from mutweb.projects.validators import validate_ref
from mutweb.review import rules, weights
from mutweb.runs import lifecycle

RUNS_PER_PAGE = 20


class RunForm(forms.Form):
    head = forms.CharField(
        max_length=limits.REF_CHARACTERS,
        validators=[validate_ref],
        initial="HEAD",
        help_text="A branch, a tag or a commit.",
    )
    base = forms.CharField(
        max_length=limits.REF_CHARACTERS,
        validators=[validate_ref],
        required=False,
        help_text="Leave it empty to score the whole project.",
    )
    matrix = forms.BooleanField(
        label="Kill matrix", required=False, help_text="Find every test that kills each mutant. Slower."
    )


@require_http_methods(["GET", "HEAD", "POST"])
def project(request: HttpRequest, pk: int) -> HttpResponse:
    user = user_of(request)
    shown = get_object_or_404(Project.visible_to(user), pk=pk)
    form = RunForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        try:
            return redirect(lifecycle.submit(shown, user, **form.cleaned_data))
        except lifecycle.TooManyRuns as error:
            form.add_error(None, f"{error.cause} {error.next_step}")
    standings = weights.standings(shown)
    context = {
        "project": shown,
        "form": form,
        "page": Paginator(shown.runs.all(), RUNS_PER_PAGE).get_page(request.GET.get("page")),
        "voted": [each for each in standings if each.votes],
        "unvoted": [each for each in standings if not each.votes],
        "proposals": rules.proposals(shown),
        "accepted": shown.accepted_rules.count(),
    }
    return render(request, "project.html", context, status=400 if form.errors else 200)
