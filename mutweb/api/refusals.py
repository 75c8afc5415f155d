"""mutweb's own refusals, as answers of the API."""

from typing import Any

from django.core import exceptions
from rest_framework.exceptions import ValidationError
from rest_framework.fields import get_error_detail
from rest_framework.response import Response
from rest_framework.views import exception_handler

from mutweb.accounts.refusal import Refused
from mutweb.connecting.probe import Busy
from mutweb.runs.lifecycle import TooManyRuns


def answer(error: Exception, context: dict[str, Any]) -> Response | None:
    if isinstance(error, Refused):
        return Response({"detail": str(error), **error.facts}, status=409)
    if isinstance(error, TooManyRuns | Busy):
        return Response({"detail": f"{error.cause} {error.next_step}"}, status=429)
    if isinstance(error, exceptions.ValidationError):
        error = ValidationError(get_error_detail(error))
    return exception_handler(error, context)
