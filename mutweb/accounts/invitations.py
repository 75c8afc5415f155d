"""Invitations by link. Only a digest of the link's secret is stored, so it can be shown just once."""

import secrets
from datetime import timedelta

from django.db import transaction
from django.db.models import F
from django.utils import timezone

from mutweb.accounts import audit, roles, teams, tokens
from mutweb.accounts.models import Invitation, Membership, Role, Team, User
from mutweb.accounts.refusal import Refused

DEFAULT_DAYS = 7
MOST_DAYS = 30
MOST_USES = 100
MOST_OPEN = 100

UNUSABLE = "This invitation is unknown, used up, revoked or expired. Ask an owner of the team for a new link."


@transaction.atomic
def create(
    team: Team, actor: User, role: str, note: str = "", days: int = DEFAULT_DAYS, uses: int = 1
) -> tuple[Invitation, str]:
    """The invitation, and the secret of its link."""
    teams.lock(team.pk)
    roles.require(actor, team.pk, Role.OWNER)
    if Invitation.usable().filter(team=team).count() >= MOST_OPEN:
        raise Refused(f"A team can have {MOST_OPEN} open invitations. Revoke some first.")
    secret = secrets.token_urlsafe(32)
    invitation = team.invitations.create(
        role=role,
        note=note,
        digest=tokens.digest(secret),
        uses_left=uses,
        created_by=actor,
        expires_at=timezone.now() + timedelta(days=days),
    )
    audit.record(team.pk, actor, "invitation.created", invitation)
    return invitation, secret


@transaction.atomic
def revoke(invitation: Invitation, actor: User) -> None:
    teams.lock(invitation.team_id)
    roles.require(actor, invitation.team_id, Role.OWNER)
    audit.record(invitation.team_id, actor, "invitation.revoked", invitation)
    invitation.delete()


def find(secret: str) -> Invitation | None:
    return Invitation.usable().filter(digest=tokens.digest(secret)).first()


def gives_more(invitation: Invitation, user: User) -> bool:
    held = Membership.objects.filter(team=invitation.team, user=user).first()
    return not (held and roles.reaches(Role(held.role), Role(invitation.role)))


@transaction.atomic
def accept(invitation: Invitation, user: User) -> None:
    """It never lowers a role, and is not used up by someone to whom it gives nothing."""
    tokens.require_whole_account(user)
    teams.lock(invitation.team_id)
    if not gives_more(invitation, user):
        return
    if not Invitation.usable().filter(pk=invitation.pk).update(uses_left=F("uses_left") - 1):
        raise Refused(UNUSABLE)
    Membership.objects.update_or_create(team=invitation.team, user=user, defaults={"role": invitation.role})
    audit.record(invitation.team_id, user, "invitation.accepted", invitation)
