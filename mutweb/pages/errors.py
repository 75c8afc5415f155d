from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    if request.path.startswith("/api/"):
        return JsonResponse({"detail": "There is no such route. docs/api.md lists them."}, status=404)
    context = {
        "cause": "There is no such page, or it belongs to a team that you are not in.",
        "next_step": "Check the address, or ask an owner of that team for an invitation.",
    }
    return render(request, "error.html", context, status=404)


def stale_form(request: HttpRequest, reason: str = "") -> HttpResponse:
    context = {
        "cause": f"The form could not be accepted. {reason}",
        "next_step": "Go back, reload the page and try again. Behind a proxy, set MUTWEB_PUBLIC_URL.",
    }
    return render(request, "error.html", context, status=403)


def forbidden(request: HttpRequest, exception: Exception) -> HttpResponse:
    return explain(request, str(exception) or "You may not do that. Ask an owner of the team.", status=403)


def explain(request: HttpRequest, message: str, status: int) -> HttpResponse:
    """`message` is a sentence that gives the cause, then the next step."""
    cause, stop, next_step = message.partition(". ")
    return render(request, "error.html", {"cause": cause + stop, "next_step": next_step}, status=status)
