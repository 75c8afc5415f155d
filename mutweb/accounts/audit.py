"""The record of who changed what in a team."""

from mutweb.accounts.models import AuditEvent, User


def record(team_id: int, actor: User, action: str, subject: object = "") -> None:
    """`action` is a noun and a verb, such as `project.created`. Never pass a secret as the subject."""
    AuditEvent.objects.create(team_id=team_id, actor=actor.username, action=action, subject=str(subject))
