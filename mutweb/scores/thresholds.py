"""The project's threshold, in the commit statuses of its default branch and of its changes."""

import logging
from datetime import timedelta
from typing import Any

from django.db.models import F
from django.utils import timezone

from mutweb.forges.errors import ForgeError
from mutweb.forges.kinds import forge_of
from mutweb.forges.models import Connection, PullRequest
from mutweb.forges.records import CommitStatus
from mutweb.forges.summary import percent
from mutweb.runs.models import Run, Trigger
from mutweb.scores import history
from mutweb.scores.models import Scoring, Summary
from mutweb_engine.errors import MutwebError

logger = logging.getLogger(__name__)

#: The waits double, so the last comes about four hours after the first.
_STATUS_ATTEMPTS = 8
_FIRST_RETRY = timedelta(minutes=2)


def objection(run: Run, **_: Any) -> str | None:
    """While the project is under its threshold, a change must reach it. So one that helps never fails."""
    threshold, strength = _threshold(run.project_id), run.scores.get("test_strength")
    if threshold is None or strength is None or strength >= threshold:
        return None
    # An upload is only its sender's word, and must not lift what a maintainer has set.
    measured = history.scored().filter(project=run.project_id).exclude(run__trigger=Trigger.UPLOAD)
    whole = measured.values_list("test_strength", flat=True).first()
    if whole is None or whole >= threshold:
        return None
    return (
        f"Test strength is {percent(strength)} here and {percent(whole)} in the project, "
        f"whose threshold is {threshold:g}%."
    )


def owe_status(summary: Summary) -> None:
    # An upload's commit and results are only its sender's word.
    is_own = summary.whole and summary.run.head_commit and summary.run.trigger != Trigger.UPLOAD
    if is_own and _threshold(summary.project_id) is not None:
        owed = history.scored().filter(pk=summary.pk, project__connection__silent=False)
        owed.update(status_due_at=timezone.now())


def send_due_statuses() -> None:
    for summary in (
        Summary.objects.filter(status_due_at__lte=timezone.now()).select_related("run").order_by("pk")
    ):
        same = Summary.objects.filter(pk=summary.pk)
        is_last = summary.status_attempts + 1 >= _STATUS_ATTEMPTS
        retry_at = None if is_last else timezone.now() + _FIRST_RETRY * 2**summary.status_attempts
        # Booking the next try is the claim, so a worker that dies here loses nothing.
        unclaimed = same.filter(status_due_at=summary.status_due_at)
        if unclaimed.update(status_due_at=retry_at, status_attempts=F("status_attempts") + 1):
            try:
                _send(summary)
            except MutwebError as error:
                logger.warning("The status of run %s was not sent: %s", summary.pk, error.cause)
                if isinstance(error, ForgeError):
                    continue
            same.update(status_due_at=None)


def _send(summary: Summary) -> None:
    connection = Connection.objects.filter(project=summary.project_id, silent=False).first()
    threshold, run = _threshold(summary.project_id), summary.run
    if not connection or threshold is None:
        return
    commit, page = run.head_commit, connection.link(run.get_absolute_url())
    # The status there is the pull request's own, and a run by hand must not replace it.
    if run.trigger == Trigger.MANUAL and connection.pulls.filter(is_open=True, head=commit).exists():
        return
    if summary.test_strength is None:
        status = CommitStatus(commit, "error", "Could not measure the project: no mutant was judged.", page)
    else:
        said = f"The project's test strength is {percent(summary.test_strength)}"
        if summary.test_strength_low is not None and summary.test_strength_high is not None:
            said += (
                f" (sampled: {percent(summary.test_strength_low)} to {percent(summary.test_strength_high)})"
            )
        if summary.test_strength < threshold:
            status = CommitStatus(commit, "failure", f"{said}, under the threshold of {threshold:g}%.", page)
        else:
            status = CommitStatus(commit, "success", f"{said}.", page)
    with forge_of(connection) as forge:
        # A forge asks of the pull request only whether it comes from a fork.
        forge.set_status(PullRequest(from_fork=False), status)


def _threshold(project_id: int) -> float | None:
    return Scoring.objects.filter(project=project_id).values_list("threshold", flat=True).first()
