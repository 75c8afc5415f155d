from django.contrib.auth.decorators import login_not_required
from django.db import Error as DatabaseError
from django.http import HttpRequest, JsonResponse
from django.views.decorators.http import require_safe

from mutweb.runs.models import Run
from mutweb.runs.nudges import broker_answers


@login_not_required
@require_safe
def health(request: HttpRequest) -> JsonResponse:
    parts = {"database": _database_answers(), "broker": broker_answers()}
    return JsonResponse(parts, status=200 if all(parts.values()) else 503)


def _database_answers() -> bool:
    try:
        Run.objects.exists()
    except DatabaseError:
        return False
    return True
