"""Starts the runs that projects' schedules call for. Any number of workers may do so at once."""

from contextlib import suppress
from datetime import timedelta

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from mutweb.projects.models import Project, Schedule
from mutweb.runs import lifecycle
from mutweb.runs.models import UNFINISHED, Run, Trigger

_PERIODS = {Schedule.DAILY: timedelta(days=1), Schedule.WEEKLY: timedelta(weeks=1)}


def submit_due() -> None:
    for schedule in _PERIODS:
        for project_id in list(_due(schedule).values_list("pk", flat=True)):
            with transaction.atomic(), suppress(lifecycle.TooManyRuns):
                # Asked again once the row is held: another worker may have started the run meanwhile.
                list(Project.objects.select_for_update(no_key=True).filter(pk=project_id))
                if project := _due(schedule).filter(pk=project_id).first():
                    lifecycle.submit(
                        project, None, project.default_branch or "HEAD", trigger=Trigger.SCHEDULE
                    )


def _due(schedule: Schedule) -> QuerySet[Project]:
    since = timezone.now() - _PERIODS[schedule]
    recent = Q(trigger=Trigger.SCHEDULE, created_at__gt=since) | Q(state__in=UNFINISHED)
    busy = Run.objects.filter(recent, project=OuterRef("pk"), base="")
    # A new project's first run is its maker's to start.
    return Project.objects.filter(~Exists(busy), schedule=schedule, paused=False, created_at__lt=since)
