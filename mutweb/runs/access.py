from django.http import HttpRequest
from django.shortcuts import get_object_or_404

from mutweb.accounts.signed_in import user_of
from mutweb.runs.models import Run


def visible_run(request: HttpRequest, pk: int) -> Run:
    return get_object_or_404(Run.visible_to(user_of(request)), pk=pk)
