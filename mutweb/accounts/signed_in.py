from django.core.exceptions import PermissionDenied
from django.http import HttpRequest

from mutweb.accounts.models import User


def user_of(request: HttpRequest) -> User:
    """The user behind a view that only signed-in users reach."""
    if not isinstance(request.user, User):
        raise PermissionDenied
    return request.user
