"""The administrator that an installation starts with."""

from django.db import transaction

from mutweb import installation
from mutweb.accounts import tokens
from mutweb.accounts.models import ApiToken, User

USERNAME = "admin"
PASSWORD_FILE = "admin-password"
_TOKEN_NAME = "MUTWEB_ADMIN_TOKEN"


@transaction.atomic
def ensure_administrator() -> tuple[User, bool]:
    """The administrator, and whether this call made it."""
    user, created = User.objects.get_or_create(username=USERNAME, defaults={"is_superuser": True})
    if created:
        user.set_password(installation.ensure_secret(PASSWORD_FILE, entropy_bytes=12))
        user.save()
    return user, created


def generated_password(user: User) -> str | None:
    """None once it has been changed, or its file removed."""
    password = installation.read_secret(PASSWORD_FILE)
    return password if password and user.check_password(password) else None


@transaction.atomic
def set_startup_token(user: User, token: str) -> None:
    """Make this the user's token, in place of one that an earlier start was given."""
    digest = tokens.digest(token)
    user.tokens.filter(name=_TOKEN_NAME).exclude(digest=digest).delete()
    ApiToken.objects.update_or_create(digest=digest, defaults={"user": user, "name": _TOKEN_NAME})
