from collections.abc import Callable

from django.http import HttpRequest, HttpResponse, JsonResponse

from mutweb import limits

Handler = Callable[[HttpRequest], HttpResponse]


def refuse_large_bodies(get_response: Handler) -> Handler:
    """Django's own limit answers 400, and not before the body is read."""

    def middleware(request: HttpRequest) -> HttpResponse:
        length = str(request.META.get("CONTENT_LENGTH", ""))
        if length.isdecimal() and int(length) > limits.REQUEST_BYTES:
            detail = f"The request's body is too large. Send at most {limits.REQUEST_BYTES} bytes."
            return JsonResponse({"detail": detail}, status=413)
        return get_response(request)

    return middleware
