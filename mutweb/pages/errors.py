from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    if request.path.startswith("/api/"):
        return JsonResponse({"detail": "There is no such route. docs/api.md lists them."}, status=404)
    context = {
        "cause": "There is no such page, or it belongs to a team that you are not in.",
        "next_step": "Check the address, or ask a member of that team to add you.",
    }
    return render(request, "error.html", context, status=404)


def stale_form(request: HttpRequest, reason: str = "") -> HttpResponse:
    context = {
        "cause": f"The form could not be accepted. {reason}",
        "next_step": "Go back, reload the page and try again. Behind a proxy, set MUTWEB_PUBLIC_URL.",
    }
    return render(request, "error.html", context, status=403)
