"""API tokens. Only a digest is stored, so a token can be shown just once."""

import hashlib
import secrets

from mutweb.accounts.models import ApiToken, User


def digest(token: str) -> str:
    # A token is random and long, so it needs no salt and no slow hash.
    return hashlib.sha256(token.encode()).hexdigest()


def issue(user: User, name: str) -> str:
    token = f"mutweb_{secrets.token_urlsafe(32)}"
    ApiToken.objects.create(user=user, name=name, digest=digest(token))
    return token


def owner_of(token: str) -> User | None:
    return User.objects.filter(tokens__digest=digest(token), is_active=True).first()
