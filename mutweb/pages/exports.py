"""A run's result as a file to download."""

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.views.decorators.http import require_safe

from mutweb.accounts.signed_in import user_of
from mutweb.runs.models import Run, State


@require_safe
def export(request: HttpRequest, pk: int, format: str) -> HttpResponse:
    get_object_or_404(Run.visible_to(user_of(request)), pk=pk, state=State.DONE)
    raise Http404
