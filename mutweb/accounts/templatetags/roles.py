from django import template

from mutweb.accounts import roles
from mutweb.accounts.models import Role
from mutweb.accounts.signed_in import user_of

register = template.Library()


@register.simple_tag(takes_context=True)
def has_role(context: template.RequestContext, team_id: int, least: str) -> bool:
    """`{% has_role project.team_id "member" as may_vote %}`. It asks the database once a team and request."""
    known = vars(context.request).setdefault("roles_by_team", {})
    if team_id not in known:
        known[team_id] = roles.role_of(user_of(context.request), team_id)
    return roles.reaches(known[team_id], Role(least))
