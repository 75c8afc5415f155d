"""Which pull requests are due for a visit, and a worker's hold on one. The row is the whole queue."""

import uuid
from datetime import timedelta

from django.conf import settings
from django.db.models import Expression, Q, QuerySet
from django.db.models.functions import Coalesce, Now
from django.utils import timezone

from mutweb import limits
from mutweb.forges.models import PullRequest
from mutweb.runs.leases import LeaseLost

_LONGEST_RETRY_SECONDS = 600
_SHORTEST_POLL_SECONDS, _LONGEST_POLL_SECONDS = 10, 900
_POLLED_FOR = timedelta(days=30)


class Hold:
    def __init__(self, pull_id: int, lease: uuid.UUID) -> None:
        self.pull_id = pull_id
        self._lease = lease

    @classmethod
    def take(cls) -> "Hold | None":
        """On the one that has been due longest, or whose holder has died."""
        due = PullRequest.objects.filter(Q(due_at__lte=Now(), lease=None) | Q(lease_ends_at__lt=Now()))
        unpaused = due.filter(connection__paused_until__lte=timezone.now())
        for pull_id in unpaused.order_by("due_at").values_list("pk", flat=True)[:10]:
            lease = uuid.uuid4()
            # Without the join, so that Postgres checks the condition again after waiting for the row.
            if due.filter(pk=pull_id).update(lease=lease, lease_ends_at=_lease_end(), due_at=None):
                return cls(pull_id, lease)
        return None

    def renew(self) -> None:
        if not self._held().update(lease_ends_at=_lease_end()):
            raise LeaseLost

    def release(
        self, wait: float | None, *, failures: int = 0, problem: str = "", firm: bool = False
    ) -> None:
        """A wake-up that came during the visit wins over `wait` seconds, unless that is `firm`."""
        ended: dict[str, object] = {"lease": None, "lease_ends_at": None}
        if wait is not None:
            later = Now() + timedelta(seconds=wait)
            # A lease that is left to run out keeps later wake-ups away as well.
            ended = {"lease_ends_at": later} if firm else ended | {"due_at": Coalesce("due_at", later)}
        self._held().update(**ended, failures=failures, problem=problem)

    def _held(self) -> QuerySet[PullRequest]:
        return PullRequest.objects.filter(pk=self.pull_id, lease=self._lease)


def retry_seconds(pull: PullRequest) -> float | None:
    return None if _is_forgotten(pull) else min(2 * 1.4 ** min(pull.failures, 50), _LONGEST_RETRY_SECONDS)


def poll_seconds(pull: PullRequest) -> float | None:
    """Reactions send no webhook. Most come soon after something else has happened."""
    quiet = (timezone.now() - pull.active_at).total_seconds()
    return (
        None if _is_forgotten(pull) else min(max(quiet / 20, _SHORTEST_POLL_SECONDS), _LONGEST_POLL_SECONDS)
    )


def _is_forgotten(pull: PullRequest) -> bool:
    return timezone.now() - pull.active_at > _POLLED_FOR


def _lease_end() -> Expression:
    # It must outlast one request, or two workers could post the same comment.
    return Now() + timedelta(seconds=max(settings.LEASE_SECONDS, 3 * limits.FORGE_ANSWER_SECONDS))
