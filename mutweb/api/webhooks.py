from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, JsonResponse
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_POST

from mutweb import limits
from mutweb.accounts.signed_in import site_url
from mutweb.api.middleware import too_large
from mutweb.forges import deliveries
from mutweb.forges.models import Connection
from mutweb.projects.encryption import WrongKey
from mutweb.runs.lifecycle import TooManyRuns


@csrf_exempt
@login_not_required
@require_POST
def webhook(request: HttpRequest, pk: int) -> JsonResponse:
    if not (connection := Connection.objects.filter(pk=pk).first()):
        return _answer(404, "No project has this webhook. Copy the address from the project's page.")
    # Not `request.body`, which has the limit of every other route.
    body = request.read(limits.WEBHOOK_BYTES + 1)
    if len(body) > limits.WEBHOOK_BYTES:
        return too_large(limits.WEBHOOK_BYTES)
    try:
        return _answer(202, deliveries.receive(connection, request.headers, body, site_url(request)))
    except deliveries.BadSignature:
        return _answer(401, "The signature is missing or wrong. Give the forge the project's webhook secret.")
    except deliveries.Malformed as error:
        return _answer(400, f"The body is malformed: {error}.")
    except (TooManyRuns, WrongKey) as error:
        return _answer(429 if isinstance(error, TooManyRuns) else 503, f"{error.cause} {error.next_step}")


def _answer(status: int, detail: str) -> JsonResponse:
    return JsonResponse({"detail": detail}, status=status)
