"""Who may do what in a team. Look the object up through `visible_to` first, so that outsiders get 404."""

from django.core.exceptions import PermissionDenied

from mutweb.accounts.models import Membership, Role, User


def role_of(user: User, team_id: int) -> Role | None:
    if user.is_superuser:
        return Role.OWNER
    role = Membership.objects.filter(team_id=team_id, user=user).values_list("role", flat=True).first()
    return Role(role) if role else None


def reaches(role: Role | None, least: Role) -> bool:
    return role is not None and Role.values.index(role) >= Role.values.index(least)


def has_role(user: User, team_id: int, least: Role) -> bool:
    return reaches(role_of(user, team_id), least)


def require(user: User, team_id: int, least: Role) -> None:
    if not has_role(user, team_id, least):
        raise PermissionDenied(f"This takes the role {least} or a higher one. Ask an owner of the team.")
