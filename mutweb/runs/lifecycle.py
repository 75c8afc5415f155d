"""How a run starts and ends. Whoever changes a run or its jobs locks the run's row first."""

from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from mutweb import limits
from mutweb.accounts.models import User
from mutweb.projects.models import Project
from mutweb.runs import findings
from mutweb.runs.models import UNFINISHED, Job, Run, Screening, State, Trigger
from mutweb.runs.models import UNSANDBOXED_WARNING as UNSANDBOXED_WARNING
from mutweb.runs.nudges import nudge
from mutweb.runs.signals import run_concluding, run_done, run_ended, run_requested
from mutweb.runs.storable import storable_text
from mutweb_engine.errors import MutwebError, UsageError


class TooManyRuns(UsageError):
    def __init__(self) -> None:
        super().__init__(
            f"This project already has {limits.UNFINISHED_RUNS_PER_PROJECT} unfinished runs.",
            "Wait for some to finish, and check that a worker is running.",
        )


class NotTrusted(UsageError):
    def __init__(self) -> None:
        super().__init__(
            "This project is not trusted, and this worker has no sandbox to run its code in.",
            "Ask an administrator to set up bubblewrap on the worker, or to mark the project as trusted.",
        )


@transaction.atomic
def submit(
    project: Project,
    user: User | None,
    head: str,
    base: str = "",
    title: str = "",
    *,
    matrix: bool = False,
    series: str = "",
    trigger: Trigger = Trigger.MANUAL,
    pull_number: int | None = None,
) -> Run:
    # Screenings have a limit of their own, so that a busy service never holds up a review.
    alike = Q(trigger=Trigger.SCREENING) if trigger == Trigger.SCREENING else ~Q(trigger=Trigger.SCREENING)
    if project.runs.filter(alike, state__in=UNFINISHED).count() >= limits.UNFINISHED_RUNS_PER_PROJECT:
        raise TooManyRuns
    series = series or (f"{base}..{head}" if base else "")
    run = Run.objects.create(
        project=project,
        submitted_by=user,
        head=head,
        base=base,
        title=title,
        series=series,
        matrix=matrix,
        trigger=trigger,
        pull_number=pull_number,
    )
    if user:
        run_requested.send(Run, run=run)
    nudge(Job.objects.create(run=run))
    return run


def lock(run_id: int) -> Run:
    return Run.objects.select_for_update().get(pk=run_id)


def conclude_if_complete(run: Run) -> None:
    if not run.jobs.exclude(state=State.DONE).exists():
        run_concluding.send(Run, run=run)
        run.state, run.finished_at, run.scores = State.DONE, timezone.now(), findings.scores_of(run)
        run.save()
        run_done.send(Run, run=run)
        _announce_end(run)


def fail(run: Run, error: MutwebError) -> None:
    run.error_cause = storable_text(error.cause)
    run.error_next_step = storable_text(error.next_step)
    run.error_output = storable_text(error.output[-limits.FAILURE_OUTPUT_CHARACTERS :])
    _abandon(run, State.FAILED)


@transaction.atomic
def cancel(run_id: int, reason: str, *, by_hand: bool = False) -> None:
    """Does nothing to a run that has ended."""
    run = lock(run_id)
    if run.is_unfinished:
        run.error_cause, run.cancelled_by_hand = reason, by_hand
        _abandon(run, State.CANCELLED)


def _abandon(run: Run, state: State) -> None:
    """End the run with no score. Its other jobs find their leases gone, and stop."""
    run.state, run.finished_at = state, timezone.now()
    run.save()
    run.jobs.filter(state__in=UNFINISHED).update(state=State.CANCELLED, lease=None)
    run.findings.all().delete()
    run.model_results.all().delete()
    Screening.objects.filter(run=run).update(inputs=None)
    _announce_end(run)


def _announce_end(run: Run) -> None:
    transaction.on_commit(lambda: run_ended.send(Run, run=run), robust=True)
