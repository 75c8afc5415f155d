"""A fork's approval by one of mutweb's own users."""

from django.db import transaction

from mutweb.accounts import audit
from mutweb.accounts.models import User
from mutweb.forges import pulls
from mutweb.forges.models import PullRequest


@transaction.atomic
def approve(pull: PullRequest, user: User) -> PullRequest:
    if pull.from_fork and not pull.approved_by:
        audit.record(pull.connection.project.team_id, user, "fork.approved", pull)
    return pulls.approve(pull, user.username)
