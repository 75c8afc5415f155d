from django import forms
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods

from mutweb import limits
from mutweb.accounts.models import Role
from mutweb.accounts.signed_in import user_of
from mutweb.pages.standing import standings
from mutweb.projects.access import project_for
from mutweb.projects.validators import validate_ref
from mutweb.review import rules, weights
from mutweb.runs import lifecycle
from mutweb.runs.filters import RunFilter
from mutweb.scores import fixes, history
from mutweb.scores.activity import activity
from mutweb.scores.measures import TEST_STRENGTH
from mutweb.scores.models import Scoring

RUNS_PER_PAGE = 20
_LISTED = 5
#: How many of the newest scored runs a chart may show.
_SPANS = (30, 100, history.HISTORY_LENGTH)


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
    starts = request.method == "POST"
    shown = project_for(request, pk, Role.MEMBER if starts else Role.VIEWER)
    form = RunForm(request.POST if starts else None, initial={"head": shown.default_branch or "HEAD"})
    if form.is_valid():
        try:
            return redirect(lifecycle.submit(shown, user_of(request), **form.cleaned_data))
        except lifecycle.TooManyRuns as error:
            form.add_error(None, f"{error.cause} {error.next_step}")
    span = next((each for each in _SPANS if str(each) == request.GET.get("span")), _SPANS[1])
    points = history.trends([pk], span)[pk]
    scores = standings(points, Scoring.of(shown).threshold)
    runs, items = RunFilter(request.GET, shown.runs.all()), fixes.open_items([pk])
    operators = weights.standings(shown)
    context = {
        "project": shown,
        "form": form,
        "scores": scores.values(),
        "charted": scores.get(request.GET.get("score", ""), scores[TEST_STRENGTH.name]),
        "latest": points[-1] if points else None,
        "span": span,
        "spans": _SPANS,
        "moves": [(move, None) for move in history.moves([points], _LISTED)],
        "fixes": list(items[:_LISTED]),
        "fix_count": items.count(),
        "activity": activity([pk]),
        "run_filter": runs.form,
        "page": Paginator(runs.qs, RUNS_PER_PAGE).get_page(request.GET.get("page")),
        "voted": [each for each in operators if each.votes],
        "unvoted": [each for each in operators if not each.votes],
        "proposals": rules.proposals(shown),
        "accepted": shown.accepted_rules.count(),
    }
    return render(request, "project.html", context, status=400 if form.errors else 200)
