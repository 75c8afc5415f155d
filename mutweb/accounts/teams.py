"""Making teams and changing who is in them. Each change checks its actor's role and is audited."""

from django.db import transaction
from django.db.models import QuerySet
from django.shortcuts import get_object_or_404

from mutweb.accounts import audit, roles, tokens
from mutweb.accounts.models import Membership, Role, Team, User
from mutweb.accounts.refusal import Refused


@transaction.atomic
def create(name: str, maker: User) -> Team:
    tokens.require_whole_account(maker)
    team = Team.objects.create(name=name)
    Membership.objects.create(team=team, user=maker, role=Role.OWNER)
    audit.record(team.pk, maker, "team.created", name)
    return team


@transaction.atomic
def rename(team: Team, actor: User, name: str) -> None:
    roles.require(actor, team.pk, Role.OWNER)
    if name != team.name:
        audit.record(team.pk, actor, "team.renamed", f"from {team.name} to {name}")
        team.name = name
        team.save(update_fields=["name"])


@transaction.atomic
def delete(team: Team, actor: User) -> None:
    lock(team.pk)
    roles.require(actor, team.pk, Role.OWNER)
    if team.projects.exists():
        raise Refused("This team has projects, so it cannot be deleted. Hand it to another owner instead.")
    team.delete()


def lock(team_id: int) -> None:
    """Changes to one team's people take turns, so two owners cannot each leave it to the other."""
    get_object_or_404(Team.objects.select_for_update(), pk=team_id)


@transaction.atomic
def add(team: Team, actor: User, user: User, role: Role) -> bool:
    """False, with nothing changed, if they are in it already. Nobody gives a role above their own."""
    lock(team.pk)
    roles.require(actor, team.pk, Role.OWNER if role == Role.OWNER else Role.MAINTAINER)
    _, joined = Membership.objects.get_or_create(team=team, user=user, defaults={"role": role})
    if joined:
        audit.record(team.pk, actor, "member.added", f"{user} as {role}")
    return joined


@transaction.atomic
def set_role(team: Team, actor: User, user_id: int, role: Role) -> Membership:
    lock(team.pk)
    roles.require(actor, team.pk, Role.OWNER)
    membership = membership_of(team, user_id)
    if membership.role != role:
        _step_down(membership)
        audit.record(team.pk, actor, "member.changed", f"{membership.user} from {membership.role} to {role}")
        membership.role = role
        membership.save(update_fields=["role"])
    return membership


@transaction.atomic
def remove(team: Team, actor: User, user_id: int) -> None:
    """Anyone may remove themselves."""
    lock(team.pk)
    leaves = actor.pk == user_id
    if not leaves:
        roles.require(actor, team.pk, Role.OWNER)
    membership = membership_of(team, user_id)
    _step_down(membership)
    membership.user.tokens.filter(team=team).delete()
    audit.record(team.pk, actor, "member.left" if leaves else "member.removed", membership.user)
    membership.delete()


def memberships(team: Team) -> QuerySet[Membership]:
    return team.membership_set.select_related("user").order_by("user__username")


def membership_of(team: Team, user_id: int) -> Membership:
    return get_object_or_404(memberships(team), user__in=User.objects.filter(pk=user_id))


def _step_down(membership: Membership) -> None:
    if membership.role != Role.OWNER:
        return
    owners = membership.team.membership_set.filter(role=Role.OWNER, user__is_active=True)
    if not owners.exclude(pk=membership.pk).exists():
        raise Refused(f"{membership.user} is the team's last owner. Make someone else an owner first.")
    # Or they could come back through a link of their own.
    membership.team.invitations.filter(created_by=membership.user).delete()
