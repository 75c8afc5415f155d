"""Accepting and withdrawing rules on a user's word, with a record of it."""

from django.db import transaction

from mutweb.accounts import audit
from mutweb.accounts.models import User
from mutweb.projects.models import Project
from mutweb.review import rules
from mutweb_engine.steering import Mute


@transaction.atomic
def accept(project: Project, mute: Mute, user: User) -> bool:
    """False when votes do not propose it."""
    if mute in rules.mutes(project):
        return True
    if accepted := rules.accept(project, mute, user):
        audit.record(project.team_id, user, "rule.accepted", f"{project}: {mute}")
    return accepted


@transaction.atomic
def withdraw(project: Project, mute: Mute, user: User) -> None:
    if mute in rules.mutes(project):
        rules.withdraw(project, mute)
        audit.record(project.team_id, user, "rule.withdrawn", f"{project}: {mute}")
