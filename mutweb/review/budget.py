"""Shares a run's time among its shards, which may run side by side or in turn."""

from django.db.models import Q
from django.utils import timezone

from mutweb.review.models import Allowance
from mutweb.runs.models import Run, State

#: Split among the shards and kept for each, so that one that starts late still judges something.
_RESERVED = 0.25


def seconds_for(run: Run, shard: str) -> float | None:
    """None for a run that was prepared before runs had budgets."""
    now, stored = timezone.now(), Allowance.objects.filter(run=run)
    # The first shard starts the clock, and starts it anew if its worker was lost.
    stored.filter(Q(started_at=None) | Q(first_shard=shard)).update(first_shard=shard, started_at=now)
    allowance = stored.first()
    if allowance is None or allowance.started_at is None:
        return None
    others = list(run.jobs.exclude(analysis__in=["", shard]).values_list("state", flat=True))
    least = allowance.budget_seconds * _RESERVED / (len(others) + 1)
    spent = max((now - allowance.started_at).total_seconds(), 0)
    return max(allowance.budget_seconds - spent - least * others.count(State.QUEUED), least)
