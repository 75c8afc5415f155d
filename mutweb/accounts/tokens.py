"""API tokens. Only a digest is stored, so a token can be shown just once."""

import hashlib
import secrets
from datetime import datetime, timedelta

from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.utils import timezone

from mutweb.accounts import audit
from mutweb.accounts.models import ApiToken, Scope, User

MOST_DAYS = 3650
#: Noting every use would make each read a write.
_USE_NOTED_EVERY = timedelta(minutes=1)


def digest(token: str) -> str:
    # A token is random and long, so it needs no salt and no slow hash.
    return hashlib.sha256(token.encode()).hexdigest()


@transaction.atomic
def issue(
    user: User,
    name: str,
    *,
    scope: str = Scope.FULL,
    team_id: int | None = None,
    project_id: int | None = None,
    expires_at: datetime | None = None,
) -> str:
    """`project_id` goes with its team's id. A token made through another ends no later than that one."""
    require_whole_account(user)
    if user.token and user.token.expires_at:
        expires_at = min(expires_at or user.token.expires_at, user.token.expires_at)
    token = f"mutweb_{secrets.token_urlsafe(32)}"
    user.tokens.create(
        name=name,
        digest=digest(token),
        scope=scope,
        team_id=team_id,
        project_id=project_id,
        expires_at=expires_at,
    )
    if team_id:
        audit.record(team_id, user, "token.created", f"{name} ({scope})")
    return token


def expiry_after(days: int | None) -> datetime | None:
    return timezone.now() + timedelta(days=days) if days else None


@transaction.atomic
def revoke(token: ApiToken) -> None:
    if token.team_id:
        audit.record(token.team_id, token.user, "token.revoked", token)
    token.delete()


def owner_of(token: str) -> User | None:
    """Its user, narrowed to what it reaches. None if it is unknown, revoked or expired."""
    found = ApiToken.objects.filter(digest=digest(token), user__is_active=True).select_related("user").first()
    if found is None or found.has_expired:
        return None
    now = timezone.now()
    if found.last_used_at is None or now - found.last_used_at > _USE_NOTED_EVERY:
        found.last_used_at = now
        ApiToken.objects.filter(pk=found.pk).update(last_used_at=now)
    found.user.act_through(found)
    return found.user


def require_whole_account(user: User) -> None:
    """For what belongs to no one team, or could widen a token: tokens, the password, joining teams."""
    if user.token and (user.token.scope != Scope.FULL or user.token.team_id):
        raise PermissionDenied("This takes a full token that is not limited to a team or a project.")
