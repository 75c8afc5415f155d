"""What every page of a run has around it."""

from typing import Any

from django.http import HttpRequest
from django.shortcuts import get_object_or_404

from mutweb.accounts import roles
from mutweb.accounts.models import Role
from mutweb.accounts.signed_in import user_of
from mutweb.runs.models import Run, State

EXPORTS = {"html": "One HTML file", "stryker": "Stryker JSON", "sarif": "SARIF", "csv": "CSV"}


def finished_run(request: HttpRequest, pk: int) -> Run:
    return get_object_or_404(Run.visible_to(user_of(request)), pk=pk, state=State.DONE)


def frame_of(request: HttpRequest, run: Run) -> dict[str, Any]:
    may_act = roles.has_role(user_of(request), run.project.team_id, Role.MEMBER)
    return {"run": run, "may_act": may_act, "exports": EXPORTS}
