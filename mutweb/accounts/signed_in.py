from django.conf import settings
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest
from django.shortcuts import get_object_or_404

from mutweb.accounts import roles
from mutweb.accounts.models import Role, Team, User


def user_of(request: HttpRequest) -> User:
    """The user behind a view that only signed-in users reach."""
    if not isinstance(request.user, User):
        raise PermissionDenied
    return request.user


def team_for(request: HttpRequest, pk: int, least: Role = Role.VIEWER) -> Team:
    """404 for an outsider, and 403 for a member under that role."""
    team = get_object_or_404(Team.visible_to(user_of(request)), pk=pk)
    if least != Role.VIEWER:
        roles.require(user_of(request), team.pk, least)
    return team


def site_url(request: HttpRequest) -> str:
    """This server's address, with no final slash."""
    return str(settings.PUBLIC_URL) or request.build_absolute_uri("/").removesuffix("/")
