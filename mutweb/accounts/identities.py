"""Accounts at sign-in providers. One is found by its provider's id for it alone, never by name or e-mail."""

import re
from dataclasses import dataclass

from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet

from mutweb.accounts import administrator, invitations
from mutweb.accounts.models import Identity, Invitation, User
from mutweb.accounts.refusal import Refused
from mutweb.provider_settings import Provider


@dataclass(frozen=True)
class Visitor:
    """Someone whom a provider vouches for."""

    provider: Provider
    subject: str
    name: str

    @property
    def key(self) -> dict[str, str]:
        return {"provider": self.provider.key, "server": self.provider.url, "subject": self.subject}


def providers() -> dict[str, Provider]:
    return dict(settings.SIGN_IN_PROVIDERS)


def is_taken(username: str) -> bool:
    # The first administrator is found by name, and may not have been made yet.
    return (
        username.lower() == administrator.USERNAME or User.objects.filter(username__iexact=username).exists()
    )


@transaction.atomic
def admit(visitor: Visitor, invitation: Invitation | None) -> User:
    """The user that they sign in as. Only an invitation makes a new one."""
    if identity := Identity.objects.filter(**visitor.key).first():
        user = identity.user
    elif invitation:
        user = User.objects.create_user(_free_name(visitor.name))
        link(visitor, user)
    else:
        raise Refused(
            f"No account here is linked to that {visitor.provider.name} account. If you have one, sign in "
            "another way and link it on your account page. If not, ask a team's owner for an invitation."
        )
    if not user.is_active:
        raise Refused("This account is disabled. Ask an administrator.")
    if invitation:
        invitations.accept(invitation, user)
    return user


def link(visitor: Visitor, user: User) -> None:
    identity, _ = Identity.objects.get_or_create(**visitor.key, defaults={"user": user, "name": visitor.name})
    if identity.user != user:
        raise Refused(
            f"That {visitor.provider.name} account is linked to another user here. Unlink it there first."
        )


@transaction.atomic
def unlink(identity: Identity) -> None:
    user = User.objects.select_for_update().get(pk=identity.user_id)
    if not user.has_usable_password() and not _working(user).exclude(pk=identity.pk).exists():
        raise Refused("You would have no way left to sign in. Set a password first.")
    identity.delete()


def _working(user: User) -> QuerySet[Identity]:
    return user.identities.filter(server__in=[provider.url for provider in providers().values()])


def _free_name(wanted: str) -> str:
    stem = re.sub(r"[^\w.@+-]+", "-", User.normalize_username(wanted)).strip("-")[:140] or "user"
    name, number = stem, 1
    while is_taken(name):
        number += 1
        name = f"{stem}-{number}"
    return name
