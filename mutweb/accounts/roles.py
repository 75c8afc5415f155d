"""Who may do what in a team. Look the object up through `visible_to` first, so that outsiders get 404."""

from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet

from mutweb.accounts.models import Membership, Role, Team, User


def role_of(user: User, team_id: int) -> Role | None:
    if user.token and user.token.team_id not in (None, team_id):
        return None
    if user.stands_as_owner:
        return Role.OWNER
    role = Membership.objects.filter(team_id=team_id, user=user).values_list("role", flat=True).first()
    return Role(role) if role else None


def reaches(role: Role | None, least: Role) -> bool:
    return role is not None and Role.values.index(role) >= Role.values.index(least)


def has_role(user: User, team_id: int, least: Role) -> bool:
    return reaches(role_of(user, team_id), least)


def teams_where(user: User, least: Role) -> QuerySet[Team]:
    """Those that they see whole, with that role or a higher one."""
    if user.stands_as_owner:
        return Team.visible_to(user)
    held = Membership.objects.filter(user=user, role__in=[role for role in Role if reaches(role, least)])
    return Team.visible_to(user).filter(pk__in=held.values("team"))


def require(user: User, team_id: int, least: Role) -> None:
    if not has_role(user, team_id, least):
        raise PermissionDenied(f"This takes the role {least} or a higher one. Ask an owner of the team.")
