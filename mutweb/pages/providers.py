"""Signing in through GitHub, GitLab or OpenID Connect, and linking such an account to one's own."""

from django.contrib import messages
from django.contrib.auth import login
from django.contrib.auth.decorators import login_not_required
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import redirect
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET, require_POST

from mutweb.accounts import identities, invitations
from mutweb.accounts.models import Invitation
from mutweb.accounts.refusal import Refused
from mutweb.accounts.signed_in import user_of
from mutweb.pages.invitations import welcome
from mutweb.pages.middleware import local_path
from mutweb.provider_settings import Provider


@login_not_required
@require_POST
def sign_in(request: HttpRequest, key: str) -> HttpResponse:
    provider, secret = _configured(key), request.POST.get("invitation")
    from mutweb.pages import oauth

    invitation = invitations.find(secret) if secret else None
    if secret and not invitation:
        raise Refused(invitations.UNUSABLE)
    back = local_path(request.POST.get("next", "")) or "/"
    return oauth.begin(request, provider, {"next": back, "invitation": invitation and invitation.pk})


@require_POST
def link(request: HttpRequest, key: str) -> HttpResponse:
    provider = _configured(key)
    from mutweb.pages import oauth

    return oauth.begin(request, provider, {"link_to": user_of(request).pk})


@login_not_required
@never_cache
@require_GET
def callback(request: HttpRequest, key: str) -> HttpResponse:
    provider = _configured(key)
    from mutweb.pages import oauth

    visitor, purpose = oauth.finish(request, provider)
    if "link_to" in purpose:
        if purpose["link_to"] != request.user.pk:
            raise Refused("You are no longer signed in as the user who began this. Start it again.")
        identities.link(visitor, user_of(request))
        messages.success(request, f"You can now sign in through {provider.name}.")
        return redirect("account")

    invitation = Invitation.usable().filter(pk=purpose["invitation"]).first()
    if purpose["invitation"] and not invitation:
        raise Refused(invitations.UNUSABLE)
    login(request, identities.admit(visitor, invitation))
    return welcome(request, invitation) if invitation else HttpResponseRedirect(purpose["next"])


def _configured(key: str) -> Provider:
    if key not in identities.providers():
        raise Http404
    return identities.providers()[key]
