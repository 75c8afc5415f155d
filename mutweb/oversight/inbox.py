"""What waits for one user. Nothing is stored: an item goes when the thing that it asks for is done."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta

from django.db import models
from django.db.models import Count, Exists, Max, OuterRef, Q
from django.urls import reverse
from django.utils import timezone

from mutweb.accounts.models import Role, User
from mutweb.accounts.roles import teams_where
from mutweb.forges.models import PullRequest
from mutweb.projects.models import Project
from mutweb.review.models import Choice, Vote
from mutweb.runs.models import Run, State, StoredFinding, Trigger

#: Nothing tells when a change that has no pull request is finished with.
KEPT_FOR = timedelta(days=14)
MOST_RUNS = 300
MOST_FORKS = 100


class Need(models.TextChoices):
    APPROVE = "approve", "Approve"
    REVIEW = "review", "Review"
    FIX = "fix", "Fix"
    FAILED = "failed", "Failed"


@dataclass(frozen=True)
class Item:
    need: Need
    project: Project
    title: str
    #: The page on which to act.
    path: str
    since: datetime
    run: Run | None = None
    #: The comments concerned.
    comments: int | None = None


def items_for(user: User) -> list[Item]:
    """The newest first."""
    maintained = set(teams_where(user, Role.MAINTAINER).values_list("pk", flat=True))
    items = [*_forks(maintained), *_about_runs(user, maintained)]
    return sorted(items, key=lambda item: item.since, reverse=True)


def _forks(maintained: set[int]) -> Iterator[Item]:
    waiting = PullRequest.objects.filter(
        Q(is_draft=False) | Q(connection__drafts=True),
        connection__project__team__in=maintained,
        is_open=True,
        from_fork=True,
        approved_by="",
    )
    for pull in waiting.select_related("connection__project").order_by("-id")[:MOST_FORKS]:
        title, connection = f"#{pull.number} {pull.title}", pull.connection
        since = pull.changed_at or pull.active_at
        yield Item(Need.APPROVE, connection.project, title, connection.get_absolute_url(), since)


def _about_runs(user: User, maintained: set[int]) -> Iterator[Item]:
    runs = _current_runs(user)
    # Every survivor of a whole project is a comment, which waits only for whoever asked for the run.
    reviewed = [
        run.pk for run in runs if run.state == State.DONE and (run.base or run.submitted_by_id == user.pk)
    ]
    counts = _comments_by_run(reviewed)
    for run in runs:
        is_mine, since = run.submitted_by_id == user.pk, run.finished_at or run.created_at
        unanswered, to_fix = counts.get(run.pk, (0, 0))
        if unanswered:
            yield Item(Need.REVIEW, run.project, str(run), run.get_absolute_url(), since, run, unanswered)
        if to_fix and is_mine:
            path = f"{reverse('run-findings', args=[run.pk])}?vote=please_fix&commented=true"
            yield Item(Need.FIX, run.project, str(run), path, since, run, to_fix)
        is_automatic = run.submitted_by_id is None
        if run.state == State.FAILED and (is_mine or (is_automatic and run.project.team_id in maintained)):
            yield Item(Need.FAILED, run.project, str(run), run.get_absolute_url(), since, run)


def _current_runs(user: User) -> list[Run]:
    """Each open pull request's run, and the last recent run of every other change and of each project."""
    teams = teams_where(user, Role.MEMBER)
    of_pulls = PullRequest.objects.filter(connection__project__team__in=teams, is_open=True).values("run")
    recent = Run.objects.filter(project__team__in=teams, created_at__gt=timezone.now() - KEPT_FOR).exclude(
        trigger=Trigger.SCREENING
    )
    others = recent.filter(Q(series="") | Q(series__contains="..")).exclude(state=State.CANCELLED)
    last = others.order_by().values("project", "series").annotate(last=Max("pk")).values("last")
    current = Run.objects.filter(Q(pk__in=of_pulls) | Q(pk__in=last), state__in=[State.DONE, State.FAILED])
    return list(
        current.select_related("project").defer("weights", "error_output").order_by("-id")[:MOST_RUNS]
    )


def _comments_by_run(run_ids: list[int]) -> dict[int, tuple[int, int]]:
    """How many have no vote, and how many a Please fix."""
    votes = Vote.objects.filter(project=OuterRef("run__project"), fingerprint=OuterRef("fingerprint"))
    comments = StoredFinding.objects.filter(run__in=run_ids, commented=True).values_list("run")
    rows = comments.annotate(
        unanswered=Count("pk", filter=~Exists(votes)),
        to_fix=Count("pk", filter=Exists(votes.filter(choice=Choice.PLEASE_FIX))),
    )
    return {run: (unanswered, to_fix) for run, unanswered, to_fix in rows}
