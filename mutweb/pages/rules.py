"""The reference of mutweb's own rules, and the rules that a project's votes propose."""

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods, require_safe

from mutweb.accounts.signed_in import user_of
from mutweb.projects.access import project_for
from mutweb.review import decisions, rules
from mutweb_contract.findings import Status
from mutweb_engine import catalog
from mutweb_engine.described import Rule
from mutweb_engine.selection import DOUBTS
from mutweb_engine.steering import Mute
from mutweb_engine.survivors import PATTERNS

_EFFECTS = {
    Status.SUPPRESSED: ("Suppressed", "Nobody would test it. It gets no comment, and is in no score."),
    Status.EQUIVALENT: ("Equivalent", "It is run. If it survives, it is left out of the score."),
    Status.SURVIVED: ("Doubtful", "If it survives, it counts in the score, but seldom gets a comment."),
}


class DecisionForm(forms.Form):
    decision = forms.ChoiceField(choices=[("accept", "Accept"), ("withdraw", "Withdraw")])
    operator = forms.CharField(required=False, empty_value=None)
    context = forms.CharField(required=False, empty_value=None)
    callee = forms.CharField(required=False, empty_value=None)


@require_safe
def reference(request: HttpRequest) -> HttpResponse:
    fates = {pattern.name: pattern.status for pattern in PATTERNS} | dict.fromkeys(DOUBTS, Status.SURVIVED)

    def giving(status: Status) -> list[Rule]:
        return [rule for name, rule in catalog.RULES.items() if fates.get(name, Status.SUPPRESSED) is status]

    groups = [(title, effect, giving(status)) for status, (title, effect) in _EFFECTS.items()]
    return render(request, "learning/reference.html", {"groups": groups})


@require_http_methods(["GET", "HEAD", "POST"])
def project_rules(request: HttpRequest, pk: int) -> HttpResponse:
    user = user_of(request)
    project = project_for(request, pk)
    refusal, status = "", 200
    if request.method == "POST":
        form = DecisionForm(request.POST)
        if not rules.may_decide(user, project):
            refusal, status = rules.NOT_ALLOWED, 403
        elif not form.is_valid():
            refusal, status = "That names no rule. Use a button on this page.", 400
        else:
            decision, mute = form.cleaned_data.pop("decision"), Mute(**form.cleaned_data)
            if decision == "withdraw":
                decisions.withdraw(project, mute, user)
            if decision == "withdraw" or decisions.accept(project, mute, user):
                return redirect("project-rules", project.pk)
            refusal, status = rules.NOT_PROPOSED, 409
    context = {
        "project": project,
        "refusal": refusal,
        "proposals": rules.proposals(project),
        "accepted": project.accepted_rules.select_related("accepted_by"),
    }
    return render(request, "learning/rules.html", context, status=status)
