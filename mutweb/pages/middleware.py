from collections.abc import Callable
from typing import Any

from django.contrib.auth.middleware import LoginRequiredMiddleware
from django.http import HttpRequest, HttpResponseBase
from django.utils.deprecation import MiddlewareMixin
from django.utils.http import url_has_allowed_host_and_scheme
from django_htmx.http import HttpResponseClientRefresh

from mutweb.accounts.refusal import Refused
from mutweb.pages.errors import explain


def is_htmx(request: HttpRequest) -> bool:
    return request.headers.get("HX-Request") == "true"


def local_path(address: str) -> str | None:
    """The address, if it stays on this server."""
    stays = address.startswith("/") and url_has_allowed_host_and_scheme(address, allowed_hosts=None)
    return address if stays and address.isprintable() else None


class RefusalMiddleware(MiddlewareMixin):
    def process_exception(self, request: HttpRequest, exception: Exception) -> HttpResponseBase | None:
        return explain(request, str(exception), status=409) if isinstance(exception, Refused) else None


class SignInRequiredMiddleware(LoginRequiredMiddleware):
    """Every view needs a signed-in user unless it says otherwise."""

    def process_view(
        self,
        request: HttpRequest,
        view_func: Callable[..., HttpResponseBase],
        view_args: tuple[Any, ...],
        view_kwargs: dict[Any, Any],
    ) -> HttpResponseBase | None:
        refusal = super().process_view(request, view_func, view_args, view_kwargs)
        # htmx would follow the redirect, and put the sign-in page inside a card.
        return HttpResponseClientRefresh() if refusal and is_htmx(request) else refusal
