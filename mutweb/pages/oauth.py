"""The exchange with a provider, by django-allauth. Import this only where a provider is configured.

allauth speaks the protocol. Its own accounts, sign-up and pages are not used: `Outcome` stops it once the
provider has answered.
"""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NoReturn

from allauth.socialaccount.adapter import DefaultSocialAccountAdapter
from allauth.socialaccount.providers.base.constants import AuthError, AuthProcess
from allauth.socialaccount.providers.github.views import GitHubOAuth2Adapter
from allauth.socialaccount.providers.gitlab.views import GitLabOAuth2Adapter
from allauth.socialaccount.providers.oauth2.views import OAuth2CallbackView
from allauth.socialaccount.providers.openid_connect.views import OpenIDConnectOAuth2Adapter
from django.http import HttpRequest, HttpResponse
from django.urls import reverse

from mutweb.accounts import identities
from mutweb.accounts.identities import Visitor
from mutweb.accounts.refusal import Refused
from mutweb.accounts.signed_in import site_url
from mutweb.provider_settings import Provider
from mutweb.runs.storable import storable_text

_log = logging.getLogger(__name__)


class _Answered(Exception):
    def __init__(self, login: Any) -> None:
        self.login = login


class Outcome(DefaultSocialAccountAdapter):
    def pre_social_login(self, request: HttpRequest, sociallogin: Any) -> NoReturn:
        raise _Answered(sociallogin)

    def on_authentication_error(
        self,
        request: HttpRequest,
        provider: Any,
        error: Any = None,
        exception: Any = None,
        extra_context: Any = None,
    ) -> NoReturn:
        if error == AuthError.CANCELLED:
            raise Refused(
                f"You cancelled signing in through {provider.app.name}. Try again, or use a password."
            )
        if "state" not in extra_context:
            raise Refused("That sign-in has expired, or began in another browser. Start it again.")
        raise _failed(provider.app.name, exception)


class _ReturningHere:
    provider_id: str

    def get_callback_url(self, request: HttpRequest, app: Any) -> str:
        return site_url(request) + reverse("provider-callback", args=[self.provider_id])


class _GitHub(_ReturningHere, GitHubOAuth2Adapter):
    def __init__(self, request: HttpRequest) -> None:
        super().__init__(request)
        url = identities.providers()["github"].url
        if url != self.web_url:
            self.authorize_url = f"{url}/login/oauth/authorize"
            self.access_token_url = f"{url}/login/oauth/access_token"
            self.profile_url = f"{url}/api/v3/user"


class _GitLab(_ReturningHere, GitLabOAuth2Adapter):
    pass


class _OpenId(_ReturningHere, OpenIDConnectOAuth2Adapter):
    def __init__(self, request: HttpRequest, provider_id: str = "oidc") -> None:
        super().__init__(request, provider_id)


_ADAPTERS: dict[str, Any] = {"github": _GitHub, "gitlab": _GitLab, "oidc": _OpenId}


def begin(request: HttpRequest, provider: Provider, purpose: dict[str, Any]) -> HttpResponse:
    """Sends them to the provider. `purpose` waits in the session, and `finish` gives it back."""
    with _speaking_to(provider):
        remote = _ADAPTERS[provider.key](request).get_provider()
        remote.oauth2_adapter_class = _ADAPTERS[provider.key]
        answer: HttpResponse = remote.redirect(request, AuthProcess.LOGIN, data=purpose)
        return answer


def finish(request: HttpRequest, provider: Provider) -> tuple[Visitor, dict[str, Any]]:
    try:
        with _speaking_to(provider):
            OAuth2CallbackView.adapter_view(_ADAPTERS[provider.key])(request)
    except _Answered as answered:
        login = answered.login
        name = storable_text(login.user.username or login.user.email.partition("@")[0])[:150]
        return Visitor(provider, login.account.uid, name), login.state["data"]
    raise _failed(provider.name, None)


@contextmanager
def _speaking_to(provider: Provider) -> Iterator[None]:
    try:
        yield
    # allauth lets these through when the provider is down or its answer lacks a part.
    except (OSError, LookupError, ValueError, TypeError, AttributeError) as error:
        raise _failed(provider.name, error) from error


def _failed(name: str, error: Exception | None) -> Refused:
    # An address's query can hold an access token.
    _log.warning("Signing in through %s failed: %s", name, repr(error).partition("?")[0][:500])
    return Refused(
        f"{name} did not confirm who you are. Try again. If it fails again, an administrator can find the "
        "cause in the server's log."
    )
